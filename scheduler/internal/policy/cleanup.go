package policy

import (
	"time"

	"github.com/solocron/solocron/internal/runstatus"
	"github.com/solocron/solocron/scheduler/internal/model"
)

// This file is about a job's cleanup, which must succeed between a run that was cut
// short and the next. It runs as any item does, but waits apart from the queue, so
// that nothing which drops queued work can drop it.

// A cleanup that fails is tried again for ever, after the job's backoff within these bounds.
const minCleanupBackoff, maxCleanupBackoff = time.Second, 5 * time.Minute

func cleans(item model.Item) bool { return item.Cause == model.ByCleanup }

// registerCleanup notes in the state that the job has a cleanup, so that a replica
// with another config knows that too.
func (d *decision) registerCleanup() {
	if !d.job.HasCleanup || d.st.Cleanup != nil {
		return
	}
	// If the job is older than Redis's last loss, so may the note have been.
	epoch := d.View.Epoch
	if d.ConfigSince <= d.recovered() {
		epoch = 0
	}
	d.st.Cleanup, d.Dirty = &model.Cleanup{Epoch: epoch}, true
}

// reviewCleanup waives the cleanup of a job that no longer has one, and calls for
// one if Redis may have lost word of a run that was cut short.
func (d *decision) reviewCleanup() {
	st := d.st
	switch {
	case st.Cleanup == nil || st.Run != nil:
	case !d.job.HasCleanup && !d.Drifting:
		if owed := st.Cleanup.Owed; owed != nil {
			d.notRun(*owed, runstatus.Canceled, "the job no longer has a cleanup")
		}
		st.Cleanup, d.Dirty = nil, true
	case d.inDoubt(st.Cleanup.Epoch):
		d.oweCleanup(d.View.Horizon-d.View.Horizon%1000, "loss", d.job.ParamsWith(nil))
	}
	d.Able = d.Able && (d.job.HasCleanup || d.st.OwedCleanup() == nil)
}

func (d *decision) oweCleanup(tick Millis, origin string, params map[string]string) {
	item := model.Item{ID: d.newRunID(d.job.Name), Origin: origin, Tick: tick, Attempt: 1, Cause: model.ByCleanup, Params: params, Ready: d.Now, Epoch: d.View.Epoch}
	d.st.Cleanup, d.Dirty = &model.Cleanup{Epoch: d.View.Epoch, Owed: &item, Since: d.Now}, true
}

// setOwed changes which attempt at the cleanup waits.
func (d *decision) setOwed(item *model.Item) {
	if d.st.Cleanup != nil {
		cleanup := *d.st.Cleanup
		cleanup.Owed = item
		d.st.Cleanup = &cleanup
	}
}

// settleCleanup follows the end of any run, a cleanup's too.
func (d *decision) settleCleanup(run *model.LiveRun, r *model.Record) {
	switch {
	case d.st.Cleanup == nil:
	case cleans(run.Item) && r.Status != runstatus.Succeeded && r.Status != runstatus.Skipped:
		next := run.Item
		next.ID, next.Attempt, next.Epoch = d.newRunID(d.job.Name), run.Attempt+1, d.View.Epoch
		next.Ready = d.Now.Add(min(max(d.job.backoff(run.Attempt), minCleanupBackoff), maxCleanupBackoff))
		d.setOwed(&next)
		if run.Attempt == 1 {
			// Even a job that is failing already tells of this, since it now runs no more.
			d.st.Failing = false
			d.failed("its cleanup has not succeeded, and it does not run until that has: "+r.Error, *r)
		}
	case d.cutShort || !endedByItself(r.Status):
		d.oweCleanup(run.Tick, run.ID, run.Params)
	case !d.inDoubt(run.Epoch):
		// Nothing was owed when this run began, and no other has run since.
		d.st.Cleanup = &model.Cleanup{Epoch: d.View.Epoch}
	}
}

// tellOfStrandedCleanup alerts if a cleanup is owed that no replica will start.
func (d *decision) tellOfStrandedCleanup() {
	if owed := d.st.OwedCleanup(); owed != nil && d.off() && !d.st.Failing {
		d.failed("its cleanup has not run, and waits until the job is enabled or added again", owed.Record(runstatus.Queued))
		d.Dirty = d.Dirty || d.st.Failing
	}
}
