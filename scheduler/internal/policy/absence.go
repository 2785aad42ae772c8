package policy

import (
	"cmp"
	"time"

	"github.com/solocron/solocron/internal/runstatus"
	"github.com/solocron/solocron/scheduler/internal/model"
)

// This file is about jobs that have been disabled or removed. What they had
// waiting ends in a record, so that nothing stale runs if they come back.

// unknownWindow stands in for the catch_up_window of a job that no replica has,
// if its state is from the first release and does not give it.
const unknownWindow = 24 * time.Hour

// off reports whether no live replica will start the job.
func (d *decision) off() bool { return d.job.Disabled && !d.Drifting }

// standDown is the step of a disabled job.
func (d *decision) standDown() *Plan {
	const reason = "the job was disabled"
	if !d.off() {
		return d.done()
	}
	if len(d.st.Queue) > 0 && retry(d.st.Queue[0]) {
		d.failed("its last attempt failed, and "+reason+" before the retry", d.st.Queue[0].Record(runstatus.Canceled))
	}
	d.dropAll(runstatus.Canceled, reason)
	d.forgetSuccesses()
	d.closeSchedules(d.Now, runstatus.Canceled, reason)
	return d.done()
}

// awaitReturn is the step of a job that this replica no longer has. Its work
// keeps for a catch_up_window, as it would through an outage.
func (d *decision) awaitReturn() *Plan {
	st := d.st
	switch {
	case d.job.Presence == Removed && (st.Absence == nil || !st.Absence.Removed):
		st.Absence, d.Dirty = &model.Absence{Since: d.Now, Removed: true}, true
	case st.Absence == nil:
		st.Absence, d.Dirty = &model.Absence{Since: d.Now.Sooner(d.AgreedSince)}, true
	}

	// If the job's replicas may only be down, its run is left for them to find
	// lost: a stand-in can neither retry it nor alert.
	end := st.Absence.Since.Add(cmp.Or(time.Duration(st.Window)*time.Millisecond, unknownWindow))
	reaps := st.Absence.Removed || d.Now > end
	if reaps {
		d.reap()
		d.doubt()
	}
	d.reviewService()

	// The due time is left to any replica that still has the job.
	if !d.Drifting {
		if d.Now > end {
			d.dropAll(absenceRecord(st.Absence))
		}
		if st.Due <= d.Now {
			st.Due = 0
		}
		if len(st.Queue)+len(st.Inbox)+len(st.Postponed)+len(st.Awaiting) > 0 || st.Run != nil && !reaps {
			st.Due = st.Due.Sooner(end + 1)
		}
		st.Due = st.Due.Sooner(d.hostDue())
		d.leaveLine()
		d.dropTicket()
	}
	if st.Run != nil && reaps {
		st.Due, d.Wake = st.Due.Sooner(st.Run.Expires), st.Run.Expires
	}
	d.Dirty = d.Dirty || st.Due != d.Old.Due
	d.tellOfUnknown()
	d.tellOfStrandedCleanup()
	return d.Plan
}

// endAbsence deals with a job that has come back. A short absence is an outage
// like any other, and a long one is not caught up.
func (d *decision) endAbsence() {
	absence := d.st.Absence
	if absence == nil {
		return
	}
	d.st.Absence, d.Dirty = nil, true
	if d.job.Each == model.EachStored { // The note is from when the config listed the key.
		return
	}
	back := d.Now
	if len(d.job.Adoptions) > 0 {
		back = d.inUseSince(d.job.Adoptions[0])
	}
	if back.Sub(absence.Since) <= d.job.Window {
		return
	}

	status, reason := absenceRecord(absence)
	d.dropAll(status, reason)
	d.forgetSuccesses()
	if absence.Removed {
		back = absence.Since // the ticks since then were never due
	}
	d.closeSchedules(back, status, reason)
	d.st.Success, d.st.Silent = 0, false
	d.register()
}

// absenceRecord returns how work ends that has outlasted an absence. Unless the
// job is known to have been removed, its replicas may be down, which calls for an alert.
func absenceRecord(a *model.Absence) (runstatus.Status, string) {
	if a.Removed {
		return runstatus.Canceled, "the job was removed"
	}
	return runstatus.Missed, "no replica had the job for longer than its catch_up_window"
}

// closeSchedules records the ticks up to a time, and takes the schedules out of use.
func (d *decision) closeSchedules(through Millis, status runstatus.Status, reason string) {
	if len(d.st.Schedules) > 0 {
		d.doubtTicks(through)
		d.recordTicks(through, status, reason)
		d.st.Schedules, d.Dirty = nil, true
	}
}
