package cmd

import (
	"cmp"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/solocron/solocron/internal/cli/client"
	"github.com/solocron/solocron/scheduler"
)

func (a *app) cancelCommand() *cobra.Command {
	c := &cobra.Command{
		Use:   "cancel JOB",
		Short: "Stop a job's run, and drop what it has queued",
		Long: `Stop a job's run, on whichever replica it is, and drop its queued and postponed runs and retries.
The run has its stop_grace to end. Later ticks run as usual; "solocron pause" stops those.
The bare name of a job covers all its instances.`,
		Example: `  solocron cancel backup`,
		Args:    oneJob,
	}
	asJSON := jsonFlag(c)
	runID := c.Flags().String("run", "", "cancel only the run with this `id`, and fail if it is over")
	return remote(c, func(api *client.Client, args []string) error {
		if c.Flags().Changed("run") && *runID == "" {
			return usageErrorf("--run is empty")
		}
		// This is only for the hint, and a caller may have the right to cancel and not to read.
		before, _ := api.Job(c.Context(), args[0])
		if err := api.Cancel(c.Context(), args[0], *runID); err != nil {
			return err
		}
		if before.State == scheduler.StateIdle && *runID == "" {
			fmt.Fprintln(a.stderr, "Nothing was running. 'solocron pause' stops its later ticks.")
		}
		return reportJob(c, api, *asJSON, args[0], "canceled "+cmp.Or(*runID, args[0]))
	})
}
