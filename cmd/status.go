package cmd

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/solocron/solocron/internal/cli/client"
	"github.com/solocron/solocron/internal/cli/table"
	"github.com/solocron/solocron/internal/schedule"
	"github.com/solocron/solocron/scheduler"
)

func (a *app) statusCommand() *cobra.Command {
	c := &cobra.Command{
		Use:   "status [JOB]",
		Short: "Show the jobs, who holds each lock, and the replicas",
		Long: `Show what each job is doing and why, who holds its lock, and the replicas.
With JOB, only the jobs whose names contain it. Fails if the replica cannot reach Redis.`,
		Example: `  solocron status
  solocron status backup --url http://cron-2:7676
  solocron status --state waiting --json`,
		Args: cobra.MaximumNArgs(1),
	}
	asJSON := jsonFlag(c)
	state := choiceFlag(c, "state", "only jobs in this state",
		scheduler.StateIdle, scheduler.StateRunning, scheduler.StateWaiting, scheduler.StatePaused, scheduler.StateDisabled)
	return remote(c, func(api *client.Client, args []string) error {
		status, err := api.Status(c.Context())
		if err == nil && status.Redis.OK && (len(args) > 0 || *state != "") {
			status.Jobs, err = matchingJobs(c.Context(), api, strings.Join(args, ""), *state)
		}
		if err != nil {
			return err
		}
		if *asJSON {
			err = printJSON(a.stdout, status)
		} else {
			err = printStatus(a.stdout, status)
		}
		if err == nil && !status.Redis.OK {
			verb := "reach"
			if status.Redis.ReadOnly {
				verb = "write to"
			}
			err = fmt.Errorf("%s cannot %s Redis, and starts nothing: %s", status.Replica, verb, status.Redis.Error)
		}
		return err
	})
}

func matchingJobs(ctx context.Context, api *client.Client, match string, state scheduler.State) ([]scheduler.JobStatus, error) {
	jobs, err := api.Jobs(ctx, match, state)
	if err != nil || len(jobs) > 0 || state != "" {
		return jobs, err
	}
	// A stored instance is in no list. For any other name, the error suggests the nearest.
	job, err := api.Job(ctx, match)
	return append(jobs, job), err
}

func printStatus(w io.Writer, status scheduler.Status) error {
	if !status.Redis.OK {
		trouble := "out of reach"
		if status.Redis.ReadOnly {
			trouble = "read-only"
		}
		fmt.Fprintf(w, "Redis is %s. This is only what %s still runs.\n\n", trouble, table.Clean(status.Replica))
		printBlockers(w, status)
		return jobTable(status.Jobs, status.Now).Print(w)
	}
	jobs := counted(status.JobsTotal, "job")
	if len(status.Jobs) < status.JobsTotal {
		jobs = fmt.Sprintf("%d of %s", len(status.Jobs), jobs)
	}
	status.Replicas = slices.DeleteFunc(slices.Clone(status.Replicas), func(r scheduler.Replica) bool { return r.Restarted })
	// There are none in the status of a caller who may read only some jobs.
	if len(status.Replicas) > 0 {
		jobs += ", " + counted(len(status.Replicas), "replica")
	}
	fmt.Fprintln(w, table.Clean(fmt.Sprintf("Namespace %s on %s Redis: %s", status.Namespace, status.Redis.Mode, jobs)))
	for _, pool := range status.Pools {
		line := fmt.Sprintf("Pool %s: %d of %s taken", pool.Name, pool.Running, counted(pool.Limit, "place"))
		if pool.Waiting > 0 {
			line += fmt.Sprintf(", %d waiting", pool.Waiting)
		}
		fmt.Fprintln(w, table.Clean(line))
	}
	for _, warning := range statusWarnings(status) {
		fmt.Fprintln(w, "Warning:", table.Clean(warning))
	}
	fmt.Fprintln(w)
	printBlockers(w, status)
	err := jobTable(status.Jobs, status.Now).Print(w)
	if len(status.Replicas) == 0 {
		return err
	}
	fmt.Fprintln(w)
	return errors.Join(err, replicaTable(status.Replicas, status.Now).Print(w))
}

func statusWarnings(status scheduler.Status) (warnings []string) {
	if pause := status.Pause; pause != nil {
		warning := "all jobs were paused " + relative(pause.Since, status.Now)
		if pause.By != "" {
			warning += " by " + pause.By
		}
		if pause.Until != nil {
			warning += ", and resume " + relative(*pause.Until, status.Now)
		}
		if pause.Reason != "" {
			warning += ": " + pause.Reason
		}
		warnings = append(warnings, warning)
	}
	if status.Drift {
		warnings = append(warnings, "the replicas have different jobs; see their CONFIG")
	}
	for _, replica := range status.Replicas {
		if replica.ConfigError != "" {
			warnings = append(warnings, replica.Name+" keeps its old config: "+replica.ConfigError)
		}
	}
	return append(warnings, status.Redis.Warnings...)
}

func printBlockers(w io.Writer, status scheduler.Status) {
	for _, b := range status.Blockers {
		detail := func(label, text string) {
			if text != "" {
				fmt.Fprintf(w, "  %-9s %s\n", label, table.Clean(text))
			}
		}
		jobs, since := strings.Join(b.Jobs, ", "), relative(b.Since, status.Now)
		if b.AllJobs {
			jobs = "all"
		} else if more := b.JobsTotal - len(b.Jobs); more > 0 {
			jobs += fmt.Sprintf(" and %d more", more)
		}
		if b.Until != nil {
			since += "; ends " + relative(*b.Until, status.Now)
		}
		fmt.Fprintln(w, "Held up:", table.Clean(b.Cause))
		detail("jobs", jobs)
		detail("replicas", strings.Join(b.Replicas, ", "))
		detail("since", since)
		detail("way out", b.Remedy)
		fmt.Fprintln(w)
	}
}

func jobTable(jobs []scheduler.JobStatus, now time.Time) *table.Table {
	styles := map[scheduler.State]table.Style{
		scheduler.StateRunning: table.Cyan, scheduler.StateWaiting: table.Yellow,
		scheduler.StatePaused: table.Yellow, scheduler.StateDisabled: table.Faint,
	}
	t := table.New("JOB", "SCHEDULE", "STATE", "HOLDER", "LAST RUN", "NEXT TICK", "NOTE")
	for _, job := range jobs {
		holder, last, note := nothing, nothing, ""
		// An idle job's schedule already says why it is idle, so its note is left for
		// its last error.
		if job.State != scheduler.StateIdle {
			note = job.Reason
		}
		if progress := job.Backfill; progress != nil {
			note = strings.TrimPrefix(fmt.Sprintf("%s; backfill: %d of %d done", note, progress.Done, progress.Total), "; ")
		}
		if lock := job.Lock; lock != nil {
			holder = table.Plain(lock.Holder)
			note = cmp.Or(note, fmt.Sprintf("locked %s, lease ends %s", relative(lock.AcquiredAt, now), relative(lock.ExpiresAt, now)))
		}
		if run := job.Failure; run != nil && (job.LastRun == nil || run.ID != job.LastRun.ID) {
			note = cmp.Or(note, fmt.Sprintf("%s %s: %s", run.Status, timeCell(run.FinishedAt, now).Text, run.Error))
		}
		if run := job.LastRun; run != nil {
			last = statusCell(run.Status)
			last.Text += " " + timeCell(run.FinishedAt, now).Text
			note = cmp.Or(note, run.Error)
		}
		when := cmp.Or(strings.Join(job.Schedule, "; "), "when triggered")
		if job.Instances != nil && len(job.Schedule) == 0 {
			when = counted(*job.Instances, "instance")
		}
		if len(job.Schedule) > 0 && job.Timezone != "UTC" {
			when += " " + job.Timezone
		}
		if len(job.Schedule) > 0 {
			when += schedule.DescribeExceptions(job.Except, schedule.Shift(job.Shift))
		}
		if needs := strings.Join(job.Needs, ", "); needs != "" && len(job.Schedule) == 0 {
			when = "after " + needs
		} else if needs != "" {
			when += ", after " + needs
		}
		t.Add(table.Plain(job.Name), table.Plain(when), table.Cell{Text: string(job.State), Style: styles[job.State]},
			holder, last, nextTickCell(job, now), table.Plain(note))
	}
	return t
}

// nextTickCell leaves out a tick that falls in a pause, since that will not run.
func nextTickCell(job scheduler.JobStatus, now time.Time) table.Cell {
	if pause := job.Pause; pause != nil && job.NextRun != nil && (pause.Until == nil || job.NextRun.Before(*pause.Until)) {
		return nothing
	}
	return timeCell(job.NextRun, now)
}

func replicaTable(replicas []scheduler.Replica, now time.Time) *table.Table {
	t := table.New("REPLICA", "STATE", "RUNNING", "STARTED", "SEEN", "VERSION", "CONFIG")
	for _, r := range replicas {
		state := table.Cell{Text: "live", Style: table.Green}
		if r.Silent {
			state = table.Cell{Text: "silent", Style: table.Red}
		} else if r.Draining {
			state = table.Cell{Text: "draining", Style: table.Yellow}
		}
		t.Add(table.Plain(r.Name), state, table.Plain(strconv.Itoa(r.Running)), timeCell(&r.StartedAt, now),
			timeCell(&r.SeenAt, now), table.Plain(cmp.Or(r.Version, "-")), table.Plain(r.ConfigHash))
	}
	return t
}
