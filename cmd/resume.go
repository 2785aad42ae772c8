package cmd

import (
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/solocron/solocron/internal/cli/client"
	"github.com/solocron/solocron/internal/jobname"
	"github.com/solocron/solocron/scheduler"
)

func (a *app) resumeCommand() *cobra.Command {
	c := &cobra.Command{
		Use:   "resume JOB|--all",
		Short: "End a pause",
		Long: `End a job's pause; it runs again from its next tick.
--all ends the pause that "pause --all" began, and leaves each job's own in force.`,
		Example: `  solocron resume backup
  solocron resume --all`,
	}
	asJSON := jsonFlag(c)
	all := jobOrAll(c, "end the pause of the whole cluster")
	return remote(c, func(api *client.Client, args []string) error {
		// The cluster's pause, a job's and an instance's are easily confused, so ending
		// one says whether another is still in force.
		if *all {
			outcome, err := api.ResumeAll(c.Context())
			if err != nil {
				return err
			}
			if paused, _ := api.Jobs(c.Context(), "", scheduler.StatePaused); len(paused) > 0 {
				fmt.Fprintf(a.stderr, "Still paused by name: %s. See 'solocron status --state paused'.\n", counted(len(paused), "job"))
			}
			if outcome.Needless() {
				return reportCluster(c, api, *asJSON, "the cluster was not paused")
			}
			return reportCluster(c, api, *asJSON, "resumed the cluster")
		}
		outcome, err := api.Resume(c.Context(), args[0])
		if err != nil {
			return err
		}
		if status, _ := api.Status(c.Context()); status.Pause != nil {
			fmt.Fprintln(a.stderr, "The whole cluster is still paused: 'solocron resume --all' ends that.")
		}
		paused, _ := api.Jobs(c.Context(), args[0]+"@", scheduler.StatePaused)
		paused = slices.DeleteFunc(paused, func(j scheduler.JobStatus) bool {
			job, _ := jobname.Split(j.Name)
			return job != args[0] || j.Pause == nil || j.Pause.Scope != j.Name
		})
		if len(paused) > 0 {
			fmt.Fprintf(a.stderr, "Still paused by name: %s. See 'solocron status %s --state paused'.\n", counted(len(paused), "instance"), args[0])
		}
		if outcome.Needless() {
			return reportJob(c, api, *asJSON, args[0], args[0]+" had no pause of its own")
		}
		return reportJob(c, api, *asJSON, args[0], "resumed "+args[0])
	})
}
