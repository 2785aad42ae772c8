package cmd

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/spf13/cobra"

	"github.com/solocron/solocron/internal/cli/client"
	"github.com/solocron/solocron/internal/cli/table"
	"github.com/solocron/solocron/internal/jobname"
	"github.com/solocron/solocron/scheduler"
)

func (a *app) triggerCommand() *cobra.Command {
	c := &cobra.Command{
		Use:   "trigger JOB",
		Short: "Run a job now",
		Long: `Run a job now, under its lock, on any replica, and print the run's id.

With --wait, print its output instead, stay through its retries, and fail unless it
succeeds. Interrupting the wait leaves the run alone; "solocron cancel" stops it.`,
		Example: `  solocron trigger backup
  solocron trigger backup --wait
  solocron trigger bill -p customer=42
  solocron trigger sync@eu --not-before 2030-01-31T02:30:00Z
  solocron trigger report --at 2020-01-31T02:30:00Z`,
		Args: oneJob,
	}
	asJSON := jsonFlag(c)
	at := timeFlag(c, "at", "the past `tick` that the run is told, in RFC 3339 (default now)")
	notBefore := timeFlag(c, "not-before", "have the run wait in Redis until this RFC 3339 `time`")
	params := paramFlag(c)
	wait := c.Flags().Bool("wait", false, "print the output, and fail if the run does")
	return remote(c, func(api *client.Client, args []string) error {
		triggered, err := api.Trigger(c.Context(), args[0], scheduler.TriggerOptions{At: *at, NotBefore: *notBefore, Params: params})
		if err != nil {
			return err
		}
		if !*wait {
			return report(c, *asJSON, triggered, triggered.RunID)
		}
		output := a.stdout
		if *asJSON {
			output = a.stderr
		}
		run, err := a.followAttempts(c.Context(), api, triggered.RunID, output)
		if err == nil && *asJSON {
			err = printJSON(a.stdout, run)
		}
		if err == nil && run.Status != scheduler.RunSucceeded {
			err = errors.New(runOutcome(run))
		}
		return err
	})
}

// followAttempts copies the output of a run and of its retries, and returns the last attempt.
func (a *app) followAttempts(ctx context.Context, api *client.Client, id string, output io.Writer) (scheduler.Run, error) {
	for {
		run, err := a.awaitRecord(ctx, api, id, scheduler.RunQueued)
		if err == nil && run.StartedAt != nil {
			if err = api.Output(ctx, id, true, output); err == nil {
				run, err = a.awaitRecord(ctx, api, id, scheduler.RunRunning)
			}
		}
		switch {
		case errors.Is(err, scheduler.ErrNotFound):
			return run, fmt.Errorf("run %s is gone: it was canceled before its start, or its record was dropped", id)
		case err != nil:
			return run, fmt.Errorf("lost sight of run %s, which may go on: %w", id, err)
		case run.RetryID == "":
			return run, nil
		}
		fmt.Fprintf(a.stderr, "%s; attempt %d follows\n", table.Clean(runOutcome(run)), run.Attempt+1)
		id = run.RetryID
	}
}

// awaitRecord returns a run once it no longer has the given status. If it
// stays queued for long, the user is told why.
func (a *app) awaitRecord(ctx context.Context, api *client.Client, id string, while scheduler.RunStatus) (scheduler.Run, error) {
	const slowest = time.Second
	told := ""
	for interval := 10 * time.Millisecond; ; interval = min(2*interval, slowest) {
		run, err := api.Record(ctx, id)
		if err != nil || run.Status != while {
			return run, err
		}
		if interval == slowest && run.Status == scheduler.RunQueued {
			if job, err := api.Job(ctx, jobname.Instance(run.Job, run.Key)); err == nil && told != string(job.State) {
				told = string(job.State)
				fmt.Fprintln(a.stderr, table.Clean("queued: "+jobState(job)))
			}
		}
		select {
		case <-ctx.Done():
			return run, ctx.Err()
		case <-time.After(interval):
		}
	}
}

func runOutcome(run scheduler.Run) string {
	return withReason(fmt.Sprintf("run %s %s", run.ID, run.Status), run.Error)
}

func jobState(job scheduler.JobStatus) string {
	switch job.State {
	case scheduler.StateWaiting:
		return job.Name + " is waiting " + job.Reason
	case scheduler.StatePaused:
		return job.Name + " is " + job.Reason
	}
	return withReason(fmt.Sprintf("%s is %s", job.Name, job.State), job.Reason)
}

func withReason(text, reason string) string {
	if reason == "" {
		return text
	}
	return text + ": " + reason
}
