package cmd

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/solocron/solocron/internal/cli/config"
	"github.com/solocron/solocron/internal/cli/notify"
)

func (a *app) notifyCommand() *cobra.Command {
	c := &cobra.Command{Use: "notify", Short: "Try a notifier"}
	c.AddCommand(a.notifyTestCommand())
	return c
}

func (a *app) notifyTestCommand() *cobra.Command {
	c := &cobra.Command{
		Use:   "test NAME",
		Short: "Send a trial alert to one of the config's notifiers",
		Long: `Send a trial alert to one of the config's notifiers, once, from this machine.
It needs no replica and no Redis. At PagerDuty it opens an incident, which pages.`,
		Example: `  solocron notify test pager -c jobs.yaml`,
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) != 1 {
				return errors.New("name one notifier")
			}
			return nil
		},
	}
	settingFlags(c)
	c.RunE = func(c *cobra.Command, args []string) error {
		name, path := args[0], configPath(c)
		loaded, err := config.Load(path, config.Options{Funcs: a.funcs, Expand: func(key string) bool {
			return strings.HasPrefix(key+".", "notifiers."+name+".") || key == "http.external_url" || key == "redis.namespace"
		}})
		if err != nil {
			return configError(err)
		}
		notifier, known := loaded.Notifiers[name]
		if !known {
			return usageErrorf("%s has no notifier %q; it has %q", path, name, slices.Sorted(maps.Keys(loaded.Notifiers)))
		}
		if err := notifier.Notify(c.Context(), notify.Trial(cmp.Or(namespaceSetting.value(c), loaded.Redis.Namespace))); err != nil {
			return fmt.Errorf("%s did not take the alert: %w", name, err)
		}
		_, err = fmt.Fprintln(a.stdout, "sent a trial alert to", name)
		return err
	}
	return c
}
