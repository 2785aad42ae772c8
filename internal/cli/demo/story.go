package demo

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/solocron/solocron/internal/cli/client"
	"github.com/solocron/solocron/scheduler"
)

func (d *demo) runSteps(ctx context.Context) error {
	if err := d.startReplicas(ctx); err != nil {
		return err
	}
	lock, err := d.awaitRenewedLock(ctx)
	if err != nil {
		return err
	}
	if err := d.killHolder(ctx, lock); err != nil {
		return err
	}
	if err := d.reportPulseJob(ctx); err != nil {
		return err
	}
	if err := d.start(ctx, lock.Holder, "off"); err != nil {
		return err
	}
	d.say("Starting %s again. It needs only to reach the store.", lock.Holder)
	fmt.Fprintf(d.out, `
The cluster is yours until Ctrl-C. Open http://%s/ or, in another terminal:

  export SOLOCRON_URL=http://%[1]s
  solocron status
  solocron history backup
  solocron trigger backup --wait
  solocron pause pulse --for 10s
  kill -9 %d   # bravo
  kill -9 %d   # charlie
`, d.Listen, d.replicas["bravo"].process.Pid, d.replicas["charlie"].process.Pid)
	return nil
}

func (d *demo) startReplicas(ctx context.Context) error {
	d.say("Starting the replicas alpha, bravo and charlie: three processes, one store.")
	for name, listen := range map[string]string{"alpha": d.Listen, "bravo": "off", "charlie": "off"} {
		if err := d.start(ctx, name, listen); err != nil {
			return err
		}
	}
	_, err := await(ctx, d, "three replicas",
		func() (scheduler.Status, error) { return d.api.Status(ctx) },
		func(s scheduler.Status) bool { return s.Namespace == "demo" && len(s.Replicas) == 3 })
	if err == nil {
		d.say("All three are up. Watch them at http://%s/", d.Listen)
	}
	return err
}

// awaitRenewedLock starts a backup, and returns its lock once that is older than its TTL.
func (d *demo) awaitRenewedLock(ctx context.Context) (*scheduler.Lock, error) {
	d.say("Triggering the job backup, which takes 8 s. Its lock lasts 3 s unless it is renewed.")
	if err := os.WriteFile(filepath.Join(d.dir, holdName), nil, 0o600); err != nil {
		return nil, err
	}
	_, err := await(ctx, d, "the trigger",
		func() (client.Triggered, error) { return d.api.Trigger(ctx, "backup", scheduler.TriggerOptions{}) },
		func(client.Triggered) bool { return true })
	if err != nil {
		return nil, err
	}
	backup := func() (scheduler.JobStatus, error) { return d.api.Job(ctx, "backup") }
	job, err := await(ctx, d, "the backup", backup, func(j scheduler.JobStatus) bool { return j.Lock != nil })
	if err != nil {
		return nil, err
	}
	d.say("%s took the lock. Its fence, a number that rises with each grant, is %d.", job.Lock.Holder, job.Lock.Fence)
	job, err = await(ctx, d, "renewals", backup, func(j scheduler.JobStatus) bool { return j.Lock != nil && j.Lock.Renewals >= 4 })
	if err != nil {
		return nil, err
	}
	d.say("The 3 s are over and %s still holds it: it has renewed it %d times.", job.Lock.Holder, job.Lock.Renewals)
	return job.Lock, nil
}

func (d *demo) killHolder(ctx context.Context, lock *scheduler.Lock) error {
	awaitRun := func(what, id string, wanted func(scheduler.Run) bool) (scheduler.Run, error) {
		return await(ctx, d, what, func() (scheduler.Run, error) { return d.api.Record(ctx, id) }, wanted)
	}
	d.say("Killing %s with SIGKILL. Its backup dies with it, and nobody renews the lock.", lock.Holder)
	if err := errors.Join(d.kill(lock.Holder), os.Remove(filepath.Join(d.dir, holdName))); err != nil {
		return err
	}
	killed := time.Now()
	run, err := awaitRun("the lock to run out", lock.RunID, func(r scheduler.Run) bool { return r.RetryID != "" })
	if err != nil {
		return err
	}
	d.say("The lock ran out. The run is recorded as %s, and a retry is due.", run.Status)
	if run, err = awaitRun("the retry", run.RetryID, func(r scheduler.Run) bool { return r.StartedAt != nil }); err != nil {
		return err
	}
	d.say("%s took over %.1f s after the kill, with the higher fence %d.", run.Replica, time.Since(killed).Seconds(), run.Fence)
	if run, err = awaitRun("the retry's end", run.ID, func(r scheduler.Run) bool { return r.FinishedAt != nil }); err != nil {
		return err
	}
	d.say("Attempt %d on %s: %s.", run.Attempt, run.Replica, run.Status)
	return nil
}

func (d *demo) reportPulseJob(ctx context.Context) error {
	history, err := d.api.History(ctx, "pulse", client.Filter{})
	if err != nil {
		return err
	}
	counts, ticks, repeats := map[scheduler.RunStatus]int64{}, map[int64]bool{}, 0
	for _, run := range history.Runs {
		counts[run.Status] += run.Ticks
		if ticks[run.Scheduled.Unix()] {
			repeats++
		}
		ticks[run.Scheduled.Unix()] = true
	}
	var outcomes []string
	for _, status := range slices.Sorted(maps.Keys(counts)) {
		outcomes = append(outcomes, fmt.Sprintf("%d %s", counts[status], status))
	}
	d.say("All the while, the job pulse was due each second: %s, %d run twice.", strings.Join(outcomes, ", "), repeats)
	return nil
}
