package cmd

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/spf13/cobra"

	"github.com/solocron/solocron/internal/duration"
)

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
		if *t, err = time.Parse(time.RFC3339, text); err != nil || t.IsZero() {
			return errors.New("it must be a time with its offset, such as 2030-01-31T02:30:00Z or 2030-01-31T02:30:00+01:00")
		}
		return nil
	})
	return t
}

// sinceFlag adds --since, for a list of some things.
func sinceFlag(c *cobra.Command, since *time.Time, things string) {
	c.Flags().Func("since", "only "+things+" of the last `duration`, such as 12h or 7d, or since an RFC 3339 time", func(text string) (err error) {
		if *since, err = time.Parse(time.RFC3339, text); err == nil {
			return nil
		}
		d, err := duration.Parse(text)
		if err != nil {
			return fmt.Errorf("%w; a time such as 2030-01-31T02:30:00Z will do too", err)
		}
		*since = time.Now().Add(-d)
		return nil
	})
}

// paramFlag adds -p, and returns the map that it fills.
func paramFlag(c *cobra.Command) map[string]string {
	params := map[string]string{}
	c.Flags().FuncP("param", "p", "a param, as `NAME=VALUE`; may be repeated", func(text string) error {
		name, value, ok := strings.Cut(text, "=")
		switch _, given := params[name]; {
		case !ok || name == "":
			return errors.New("it must be NAME=VALUE")
		case given:
			return fmt.Errorf("%s is given twice", name)
		case !utf8.ValidString(text):
			return errors.New("it must be UTF-8 text")
		}
		params[name] = value
		return nil
	})
	return params
}
