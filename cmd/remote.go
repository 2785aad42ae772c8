package cmd

import (
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/solocron/solocron/internal/client"
	"github.com/solocron/solocron/internal/table"
	"github.com/solocron/solocron/scheduler"
)

// remote makes c a command that works through a replica, and whose argument
// completes to a job's name.
func remote(c *cobra.Command, run func(api *client.Client, args []string) error) *cobra.Command {
	replicaFlags(c)
	c.ValidArgsFunction = completeJob
	c.RunE = func(c *cobra.Command, args []string) error {
		if slices.Contains(args, "") {
			return usageErrorf("the job's name is empty")
		}
		api, err := connect(c)
		if err != nil {
			return err
		}
		return advise(run(api, args))
	}
	return c
}

func connect(c *cobra.Command) (*client.Client, error) {
	url, token, err := replicaSettings(c)
	if err != nil {
		return nil, err
	}
	api, err := client.New(url, token)
	if err != nil {
		return nil, usageError(err)
	}
	return api, nil
}

// advise fits an error for a terminal, and adds what to do about it.
func advise(err error) error {
	if err == nil {
		return nil
	}
	code, text := exitCode(err), table.Clean(err.Error())
	switch refusal, refused := errors.AsType[*client.Error](err); {
	case errors.Is(err, client.ErrUnreachable):
		text += "\nIs a replica running there? Name another with --url or SOLOCRON_URL."
	case refused && refusal.Code == http.StatusUnauthorized:
		text += "\nGive the token with --token, SOLOCRON_TOKEN, or -c and the replica's config file."
	case errors.Is(err, scheduler.ErrInvalid):
		code = exitUsage
	}
	return &exitError{code, errors.New(text)}
}

// oneJob is the Args of a command that needs a job.
func oneJob(_ *cobra.Command, args []string) error {
	if len(args) != 1 {
		return fmt.Errorf("name one job, not %d", len(args))
	}
	return nil
}

func completeJob(c *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
	api, err := connect(c)
	if err != nil || len(args) > 0 {
		return nil, cobra.ShellCompDirectiveNoFileComp
	}
	jobs, _ := api.Jobs(c.Context(), typed, "") // with no replica there is nothing to offer
	var names []string
	for _, job := range jobs {
		if strings.HasPrefix(job.Name, typed) {
			names = append(names, cobra.CompletionWithDesc(job.Name, table.Clean(job.Description)))
		}
	}
	return names, cobra.ShellCompDirectiveNoFileComp
}

// report prints an order's result as JSON, or else the sentence.
func report[T any](c *cobra.Command, asJSON bool, result T, sentence string) error {
	if asJSON {
		return printJSON(c.OutOrStdout(), result)
	}
	_, err := fmt.Fprintln(c.OutOrStdout(), table.Clean(sentence))
	return err
}

// choice is a flag that takes one of a few words.
type choice[T ~string] struct {
	chosen T
	words  []string
}

func choiceFlag[T ~string](c *cobra.Command, name, usage string, values ...T) *T {
	flag := &choice[T]{}
	for _, value := range values {
		flag.words = append(flag.words, string(value))
	}
	c.Flags().Var(flag, name, usage+": "+strings.Join(flag.words, ", "))
	_ = c.RegisterFlagCompletionFunc(name, cobra.FixedCompletions(flag.words, cobra.ShellCompDirectiveNoFileComp))
	return &flag.chosen
}

func (f *choice[T]) String() string { return string(f.chosen) }
func (f *choice[T]) Type() string   { return "word" }

func (f *choice[T]) Set(word string) error {
	if !slices.Contains(f.words, word) {
		return fmt.Errorf("it must be one of %s", strings.Join(f.words, ", "))
	}
	f.chosen = T(word)
	return nil
}

// timeFlag adds a flag that takes an instant, and is zero unless given.
func timeFlag(c *cobra.Command, name, usage string) *time.Time {
	t := new(time.Time)
	c.Flags().Func(name, usage, func(text string) (err error) {
		if *t, err = time.Parse(time.RFC3339, text); err != nil {
			return errors.New("it must be a time with its offset, such as 2030-01-31T02:30:00Z or 2030-01-31T02:30:00+01:00")
		}
		return nil
	})
	return t
}
