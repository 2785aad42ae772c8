package policy

import (
	"cmp"
	"encoding/binary"
	"slices"
	"time"

	"github.com/cespare/xxhash/v2"

	"github.com/solocron/solocron/scheduler/internal/model"
)

// A decision is a plan in the making.
type decision struct {
	*Plan
	Facts
	job *Job
	st  *model.State

	// brandNew says that neither Redis nor a run of ours knows of the job.
	brandNew bool
	ids      uint64 // how many the decision has made
	// retryAfter is the least wait that the run being ended calls for before its retry.
	retryAfter time.Duration
	// cutShort says that something killed that run, though its status is failed.
	cutShort bool
	// final says that no retry would mend that run's failure.
	final bool
}

func decide(job *Job, old *model.State, facts Facts) decision {
	plan := facts.Spare
	if plan == nil {
		plan = &Plan{Change: model.Change{New: new(model.State)}}
	}
	st := plan.New
	*st = *old
	st.Queue, st.Format = slices.Clone(old.Queue), max(old.Format, job.Format)
	st.Called = false
	st.Window = cmp.Or(job.Window.Milliseconds(), old.Window)
	*plan = Plan{
		Change:   model.Change{Job: job.Name, Each: job.Each, Old: old, New: st, History: job.History, Records: plan.Records[:0]},
		Outcomes: plan.Outcomes[:0],
	}
	return decision{Plan: plan, Facts: facts, job: job, st: st}
}

// Step does whatever is due for a job.
func Step(job *Job, old *model.State, facts Facts) *Plan {
	d := decide(job, old, facts)
	if job.Format > facts.Format {
		return d.Plan
	}
	if d.Now < d.HeldUntil {
		return d.hold()
	}
	if job.Presence != Present && old.Spec != nil {
		return d.handOver()
	}
	d.brandNew = old.Rev == ""
	d.register()
	if job.Presence != Present {
		return d.awaitReturn()
	}

	// First, what can no longer be relied on is recorded.
	d.reap()
	d.doubt()
	d.endAbsence()
	if gone := d.trackHost(); gone {
		return d.retire()
	}
	d.reviewService()
	d.reviewCleanup()
	d.reviewFormat()
	if job.Disabled {
		return d.standDown()
	}

	// Then each source of due work queues its items, or records why not.
	d.admitTicks(job.frontier(d.Now))
	d.admitSuccesses()
	d.admitInbox()
	d.admitPostponed()
	d.admitService()

	// From the queue on, all work takes one path.
	d.reviewParams()
	d.start()
	d.watchShortage()
	d.watchSilence()
	return d.done()
}

// reviewFormat opens a state to older replicas again, once nothing in it or in its job needs a later one.
func (d *decision) reviewFormat() {
	st := d.st
	if st.Format <= d.job.Format || d.Drifting || st.Cleanup != nil || st.Spec != nil || st.Unknown != nil {
		return
	}
	if st.Ticket != nil || st.Run != nil && st.Run.Pool != "" || len(st.Awaiting)+len(st.Reported)+len(st.Unused) > 0 {
		return
	}
	tooNew := func(item model.Item) bool { return len(item.Params) > 0 || serves(item) }
	if (st.Run == nil || !tooNew(st.Run.Item)) && !slices.ContainsFunc(slices.Concat(st.Queue, st.Postponed), tooNew) {
		st.Format, d.Dirty = d.job.Format, true
	}
}

// hold decides nothing about a job that may be running unseen, but still tells
// of its silence.
func (d *decision) hold() *Plan {
	d.Wake = d.HeldUntil
	if d.st.Success != 0 {
		d.watchSilence()
		d.Wake = d.Wake.Sooner(d.silenceAt())
	}
	return d.Plan
}

// done works out when the job is next due.
func (d *decision) done() *Plan {
	st := d.st
	if d.job.Disabled && d.job.Presence == Present && st.Success != 0 {
		// Silence is counted afresh from when the job is enabled again.
		st.Success, st.Silent, d.Dirty = 0, false, true
	}

	d.admitService()
	d.reviewTicket()

	due := d.needsDue()
	if st.Run != nil {
		due = due.Sooner(st.Run.Expires)
	}
	if len(st.Inbox) > 0 {
		due = due.Sooner(st.Inbox[0].Ready)
	}
	if len(st.Postponed) > 0 && !d.job.Disabled {
		due = due.Sooner(st.Postponed[0].Ready)
	}
	pause, paused := d.pauseOfNext()
	next := st.Next()
	nextInLine := next != nil && st.Run == nil && (!d.off() || !cleans(*next))
	switch {
	case !nextInLine, st.InLine():
	case paused:
		due = due.Sooner(pause.Until)
	case d.RetryLockAt != 0:
		due = due.Sooner(d.RetryLockAt)
	default:
		due = due.Sooner(max(next.Ready, 1))
	}
	d.Wake = due.Sooner(d.silenceAt()).Sooner(d.hostDue())

	st.Due = d.Wake
	if tick := d.next(st.Mark); tick != 0 {
		st.Due = st.Due.Sooner(d.job.dueAt(tick))
	}
	if !nextInLine || paused {
		d.leaveLine()
	}
	if d.job.Each == model.EachStored {
		d.settleStored(nextInLine && paused)
	}
	d.Dirty = d.Dirty || st.Due != d.Old.Due || d.Old.Called
	d.Deferred = !d.Able && !st.Parked && st.Due != 0 && st.Due <= d.Now
	d.Hint = d.Deferred && (d.Unlock || d.Reap != nil)
	d.tellOfUnknown()
	d.tellOfStrandedCleanup()
	return d.Plan
}

// leaveLine gives up the job's place in the queue for its lock, if it has one.
func (d *decision) leaveLine() {
	if d.st.WaitsFor != "" {
		d.Leave, d.st.WaitsFor, d.Dirty = d.st.WaitsFor, "", true
	}
}

// newRunID derives the id of a run from the seed.
func (d *decision) newRunID(job string) string {
	d.ids++
	var input [16]byte
	binary.BigEndian.PutUint64(input[:], d.Seed)
	binary.BigEndian.PutUint64(input[8:], d.ids)
	return model.RunID(job, model.FormatID(xxhash.Sum64(input[:])))
}
