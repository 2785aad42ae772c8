package cmd

import (
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/solocron/solocron/internal/cli/client"
	"github.com/solocron/solocron/internal/schedule"
)

func (a *app) backfillCommand() *cobra.Command {
	c := &cobra.Command{
		Use:   "backfill JOB --from TIME --to TIME",
		Short: "Run a job's past ticks again, in order",
		Long: `Queue a run for each of a job's ticks from one time through another, at most 1,000.
A date stands for that whole day in the job's time zone.
They run in order, one at a time, each told its own tick. "solocron cancel --backfill" stops them.`,
		Example: `  solocron backfill report --from 2026-01-01 --to 2026-01-07 --dry-run
  solocron backfill report --from 2026-01-01T00:00:00Z --to 2026-01-01T12:00:00Z`,
		Args: oneJob,
	}
	asJSON := jsonFlag(c)
	from := timeOrDateFlag(c, "from", "the `time` to start from, in RFC 3339, or the first date")
	to := timeOrDateFlag(c, "to", "the `time` to end with, in RFC 3339, or the last date")
	dryRun := c.Flags().Bool("dry-run", false, "count the ticks, show the first and the last, and queue nothing")
	_ = c.MarkFlagRequired("from")
	_ = c.MarkFlagRequired("to")
	return remote(c, func(api *client.Client, args []string) error {
		if *dryRun {
			return previewBackfill(c, api, *asJSON, args[0], *from, *to)
		}
		queued, err := api.Backfill(c.Context(), args[0], *from, *to)
		if err != nil {
			return err
		}
		return report(c, *asJSON, queued, "queued "+counted(queued.Ticks, "tick")+" of "+args[0])
	})
}

func previewBackfill(c *cobra.Command, api *client.Client, asJSON bool, name, from, to string) error {
	ticks, err := api.PreviewBackfill(c.Context(), name, from, to)
	if err != nil {
		return err
	}
	job, err := api.Job(c.Context(), name)
	if err != nil {
		return err
	}
	zone, err := schedule.LoadZone(job.Timezone)
	if err != nil {
		return err
	}
	return report(c, asJSON, ticks, fmt.Sprintf("would queue %s of %s, from %s through %s",
		counted(ticks.Count, "tick"), name, ticks.First.In(zone).Format(time.RFC3339), ticks.Last.In(zone).Format(time.RFC3339)))
}

// timeOrDateFlag adds a flag whose text the replica reads, since that knows the job's zone.
func timeOrDateFlag(c *cobra.Command, name, usage string) *string {
	value := new(string)
	c.Flags().Func(name, usage, func(text string) error {
		_, timeErr := time.Parse(time.RFC3339, text)
		if _, dateErr := time.Parse(time.DateOnly, text); timeErr != nil && dateErr != nil {
			return errors.New("it must be a time with its offset, such as 2026-01-31T02:30:00Z, or a date, such as 2026-01-31")
		}
		*value = text
		return nil
	})
	return value
}
