package cmd

import (
	"cmp"

	"github.com/spf13/cobra"

	"github.com/solocron/solocron/internal/cli/client"
)

func (a *app) cancelCommand() *cobra.Command {
	c := &cobra.Command{
		Use:   "cancel JOB",
		Short: "Stop a job's run, and drop what it has queued",
		Long: `Stop a job's run, on whichever replica it is, and drop its queued and postponed runs and retries.
The run has its stop_grace to end. Later ticks run as usual; "solocron pause" stops those.
The bare name of a job covers all its instances.`,
		Example: `  solocron cancel backup
  solocron cancel report --backfill`,
		Args: oneJob,
	}
	asJSON := jsonFlag(c)
	backfill := c.Flags().Bool("backfill", false, "cancel only the runs of backfills, and fail if there are none")
	runID := c.Flags().String("run", "", "cancel only the run with this `id`, and fail if it is over")
	c.MarkFlagsMutuallyExclusive("backfill", "run")
	return remote(c, func(api *client.Client, args []string) error {
		if c.Flags().Changed("run") && *runID == "" {
			return usageErrorf("--run is empty")
		}
		if *backfill {
			if err := api.CancelBackfill(c.Context(), args[0]); err != nil {
				return err
			}
			return reportJob(c, api, *asJSON, args[0], "canceled the backfill of "+args[0])
		}
		outcome, err := api.Cancel(c.Context(), args[0], *runID)
		if err != nil {
			return err
		}
		if outcome.Changed == nil && *runID == "" {
			return reportJob(c, api, *asJSON, args[0], "canceled whatever "+args[0]+" had running or queued")
		}
		if outcome.Needless() {
			return reportJob(c, api, *asJSON, args[0], "nothing to cancel of "+args[0]+"; 'solocron pause' stops its later ticks")
		}
		return reportJob(c, api, *asJSON, args[0], "canceled "+cmp.Or(*runID, args[0]))
	})
}
