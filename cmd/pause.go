package cmd

import (
	"errors"
	"time"

	"github.com/spf13/cobra"

	"github.com/solocron/solocron/internal/client"
	"github.com/solocron/solocron/internal/duration"
)

func (a *app) pauseCommand() *cobra.Command {
	c := &cobra.Command{
		Use:   "pause JOB|--all",
		Short: "Stop a job's ticks, or those of all jobs",
		Long: `Stop a job's ticks on every replica. A run that has started goes on, and the ticks
that pass are not made up for. --all is a switch of its own, apart from each job's.`,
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

// reportJob prints the sentence, or as JSON the job as it now stands.
func reportJob(c *cobra.Command, api *client.Client, asJSON bool, name, sentence string) error {
	job, err := api.Job(c.Context(), name)
	if err != nil && asJSON {
		return err
	}
	return report(c, asJSON, job, sentence)
}

// reportCluster prints the sentence, or as JSON the cluster as it now stands.
func reportCluster(c *cobra.Command, api *client.Client, asJSON bool, sentence string) error {
	status, err := api.Status(c.Context())
	if err != nil && asJSON {
		return err
	}
	return report(c, asJSON, status, sentence)
}
