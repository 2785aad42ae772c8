package cmd

import (
	"errors"
	"time"

	"github.com/spf13/cobra"

	"github.com/solocron/solocron/internal/cli/client"
	"github.com/solocron/solocron/internal/duration"
)

func (a *app) pauseCommand() *cobra.Command {
	c := &cobra.Command{
		Use:   "pause JOB|--all",
		Short: "Stop a job's ticks, or those of all jobs",
		Long: `Stop a job's ticks on every replica. A run that has started goes on, but a service is stopped.
The ticks that pass are not made up for. --all is a switch of its own, apart from each job's.`,
		Example: `  solocron pause backup --for 2h --reason "moving the database"
  solocron pause --all`,
	}
	asJSON := jsonFlag(c)
	all := jobOrAll(c, "pause the whole cluster")
	reason := c.Flags().String("reason", "", "a `text` for those who see the pause")
	var length time.Duration
	c.Flags().Func("for", "resume by itself after this `duration`, such as 30m or 2d (default never)", func(text string) (err error) {
		if length, err = duration.Parse(text); err == nil && length == 0 {
			return errors.New("it must be more than zero; leave it out to pause until resumed")
		}
		return err
	})
	return remote(c, func(api *client.Client, args []string) error {
		until := " until resumed"
		if length > 0 {
			until = " for " + duration.Format(length)
		}
		if *all {
			if err := api.PauseAll(c.Context(), length, *reason); err != nil {
				return err
			}
			return reportCluster(c, api, *asJSON, "paused all jobs"+until)
		}
		if err := api.Pause(c.Context(), args[0], length, *reason); err != nil {
			return err
		}
		return reportJob(c, api, *asJSON, args[0], "paused "+args[0]+until)
	})
}
