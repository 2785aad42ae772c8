package policy

import (
	"fmt"
	"slices"
	"time"

	"github.com/solocron/solocron/internal/duration"
	"github.com/solocron/solocron/internal/runstatus"
	"github.com/solocron/solocron/scheduler/internal/model"
)

// This file is about a job that is kept running. It is one more source of items: a
// service that has no run has one item queued, which takes the path of any other.

const (
	// The wait before a restart is the job's backoff, which doubles within these bounds.
	minRestartWait, maxRestartWait = 100 * time.Millisecond, 5 * time.Minute

	// A run that lasts steadyAfter resets that wait. After crashLoop shorter ones in a row, the job is failing.
	steadyAfter = time.Minute
	crashLoop   = 3

	// recoveredAfter is long, so that a service that dies every few minutes alerts only once.
	recoveredAfter = 10 * time.Minute
)

func serves(item model.Item) bool { return item.Cause == model.ByService }

// serving reports whether the live run is that of a service.
func (d *decision) serving() bool { return d.st.Run != nil && serves(d.st.Run.Item) }

// reviewService stops a service's run that should not go on, and tells of one that has recovered.
func (d *decision) reviewService() {
	st := d.st
	if !d.job.Service && slices.ContainsFunc(st.Queue, serves) {
		st.Queue, d.Dirty = slices.DeleteFunc(st.Queue, serves), true
	}
	pause, paused := d.pauses().Holding(d.Now)
	switch {
	case !d.serving():
	case paused:
		d.stop(PauseReason(pause))
	case d.Outdated && d.job.Presence != Present:
		d.stop("the job was removed")
	case d.Outdated && d.job.Disabled:
		d.stop("the job was disabled")
	case d.Outdated:
		d.stop("the job has changed")
	case st.Run.ID == d.Alive && d.recoveryAt() != 0 && d.Now >= d.recoveryAt():
		d.notice(model.AlertRecovery, "it has run for "+duration.Format(recoveredAfter), st.Run.Record(runstatus.Running))
		st.Failing, st.Silent, d.Dirty = false, false, true
	}
}

// recoveryAt returns when a service that has alerted will have run long enough, or zero.
func (d *decision) recoveryAt() Millis {
	if !d.serving() || !d.st.Failing && !d.st.Silent {
		return 0
	}
	return d.st.Run.Started.Add(recoveredAfter)
}

// admitService queues the next run of a service, unless it has one. A config that
// is newer than the last run's end may have mended it, and so ends the backoff.
func (d *decision) admitService() {
	switch i := slices.IndexFunc(d.st.Queue, serves); {
	case i < 0 && !d.serving():
		d.queueService(1, d.Now)
	case i >= 0 && d.st.Queue[i].Ready > d.Now && d.st.Success < d.ConfigSince:
		// The item is replaced, since after a loss one that is not yet ready is taken never to have run.
		attempt := d.st.Queue[i].Attempt
		d.st.Queue = slices.Delete(d.st.Queue, i, i+1)
		d.queueService(attempt, d.Now)
	}
}

func (d *decision) queueService(attempt int, ready Millis) {
	if !d.job.Service || d.off() {
		return
	}
	id := d.newRunID(d.job.Name)
	d.st.Queue, d.Dirty = append(d.st.Queue, model.Item{
		ID: id, Origin: id, Tick: ready - ready%1000, Attempt: attempt, Cause: model.ByService,
		Params: d.job.ParamsWith(nil), Ready: ready, Epoch: d.View.Epoch,
	}), true
}

// restart follows the end of a service's run. One that was stopped, or whose replica
// went, starts again at once. Attempt counts the runs in a row that have ended early.
func (d *decision) restart(run *model.LiveRun, r *model.Record) {
	if !endedByItself(r.Status) || run.Stop != "" {
		return
	}
	attempt := 1
	if r.Finished.Sub(r.Started) < steadyAfter {
		attempt = run.Attempt + 1
	}
	wait := min(doubled(max(d.job.Backoff, minRestartWait), attempt-1), max(d.job.Backoff, maxRestartWait))
	d.queueService(attempt, r.Finished.Add(max(wait, min(d.retryAfter, maxBackoff))))
}

// judgeService tells of a service's failure. To end is no success for it, so only running on can mend that.
func (d *decision) judgeService(r model.Record) {
	d.st.Success = max(d.st.Success, r.Finished)
	switch {
	case r.Status.IsFailure() && r.Status != runstatus.Interrupted:
		d.failed(r.Error, r)
	case endedByItself(r.Status) && r.Attempt >= crashLoop && r.Finished.Sub(r.Started) < steadyAfter:
		d.failed(fmt.Sprintf("it should keep running, but has ended within %s %d times in a row", duration.Format(steadyAfter), r.Attempt), r)
	}
}
