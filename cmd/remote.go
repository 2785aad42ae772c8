package cmd

import (
	"cmp"
	"crypto/tls"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/solocron/solocron/internal/cli/client"
	"github.com/solocron/solocron/internal/cli/table"
	"github.com/solocron/solocron/internal/tlsfiles"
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
		return withAdvice(run(api, args))
	}
	return c
}

// replicaFlags gives a command -c, --url, --token and --ca-file, which connect reads.
func replicaFlags(c *cobra.Command) { settingFlags(c, urlSetting, tokenSetting, caFileSetting) }

// connect returns a client of the replica that the flags, the variables or the config name.
func connect(c *cobra.Command) (*client.Client, error) {
	settings, err := sectionSettings(c, "http", listenSetting, tokenSetting)
	if err != nil {
		return nil, err
	}
	server := settings.HTTP
	url := cmp.Or(urlSetting.value(c), localURL(server), server.ExternalURL)
	if url == "" {
		return nil, usageErrorf("http.listen is off: name a replica that serves HTTP with --url")
	}
	api, err := client.New(url, cmp.Or(server.Token, server.ReadToken))
	if err != nil {
		return nil, usageError(err)
	}
	if path, source := caFileSetting.given(c); path != "" {
		roots, err := tlsfiles.Roots(path)
		if err != nil {
			return nil, usageErrorf("%s: %w", source, err)
		}
		api.UseTLS(&tls.Config{RootCAs: roots})
	} else if server.UsesTLS() && url == localURL(server) {
		pinned, err := tlsfiles.Pin(server.TLS.CertFile)
		if err != nil {
			return nil, usageErrorf("http.tls.cert_file: %w", err)
		}
		api.UseTLS(pinned)
	}
	return api, nil
}

// withAdvice makes an error safe to print on a terminal, and adds what to do
// about it.
func withAdvice(err error) error {
	if err == nil {
		return nil
	}
	code, text := exitCode(err), table.Clean(err.Error())
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
	switch refusal, refused := errors.AsType[*client.Error](err); {
	case untrusted:
		text += "\nGive a private authority with --ca-file or SOLOCRON_CA_FILE, and in --url a name that the certificate has."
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

// jobOrAll makes c take either a job or --all.
func jobOrAll(c *cobra.Command, usage string) *bool {
	all := c.Flags().Bool("all", false, usage)
	c.Args = func(_ *cobra.Command, args []string) error {
		if *all && len(args) == 0 || !*all && len(args) == 1 {
			return nil
		}
		return errors.New("name one job, or else give --all")
	}
	return all
}

func completeJob(c *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
	api, err := connect(c)
	if err != nil || len(args) > 0 {
		return nil, cobra.ShellCompDirectiveNoFileComp
	}
	jobs, _ := api.Jobs(c.Context(), typed, "") // With no replica there is nothing to offer.
	var names []string
	for _, job := range jobs {
		if strings.HasPrefix(job.Name, typed) {
			names = append(names, cobra.CompletionWithDesc(job.Name, table.Clean(job.Description)))
		}
	}
	return names, cobra.ShellCompDirectiveNoFileComp
}

// report prints a command's result as JSON, or else prints the sentence.
func report[T any](c *cobra.Command, asJSON bool, result T, sentence string) error {
	if asJSON {
		return printJSON(c.OutOrStdout(), result)
	}
	_, err := fmt.Fprintln(c.OutOrStdout(), table.Clean(sentence))
	return err
}

// reportJob prints the sentence, or as JSON the job as it now stands.
func reportJob(c *cobra.Command, api *client.Client, asJSON bool, name, sentence string) (err error) {
	var job scheduler.JobStatus
	if asJSON {
		if job, err = api.Job(c.Context(), name); err != nil {
			return err
		}
	}
	return report(c, asJSON, job, sentence)
}

// reportCluster prints the sentence, or as JSON the cluster as it now stands.
func reportCluster(c *cobra.Command, api *client.Client, asJSON bool, sentence string) (err error) {
	var status scheduler.Status
	if asJSON {
		if status, err = api.Status(c.Context()); err != nil {
			return err
		}
	}
	return report(c, asJSON, status, sentence)
}
