// Package policy decides what becomes of a job's ticks. It is pure: from a
// job's settings, its state and the facts of the moment it makes a plan, which
// the store applies only if the state is still the same.
//
// Every plan keeps three invariants:
//
//   - The mark only moves forward, and each tick that it passes is either
//     queued or recorded, in the same change.
//   - An item leaves the queue only as the live run or as a record.
//   - There is at most one live run, and it ends only as a record.
package policy

import (
	"slices"
	"time"

	"github.com/solocron/solocron/internal/lease"
	"github.com/solocron/solocron/internal/schedule"
	"github.com/solocron/solocron/internal/store"
)

// Millis is a time on Redis's clock.
type Millis = store.Millis

// The values of Job.Overlap and Job.CatchUp.
const (
	Skip    = "skip"
	Queue   = "queue"
	Replace = "replace"

	Latest = "latest"
	All    = "all"
	None   = "none"
)

// Job is the settings that policy goes by.
type Job struct {
	Name     string
	Disabled bool

	Schedule schedule.Set
	Sources  []Source // one for each of Schedule
	Jitter   time.Duration

	Lock string
	TTL  time.Duration

	Overlap, CatchUp string
	Window           time.Duration
	Retries          int
	Backoff          time.Duration
	Then             []string
	Silence          time.Duration
	Pings            bool
	History          int
}

// A Source is one of a job's schedules.
type Source struct {
	ID    string    // equal on all replicas
	Added time.Time // when this replica took it up, by the local clock
}

// Facts is what a replica knows at the moment of a decision.
type Facts struct {
	Now     Millis
	Local   time.Time // Now, by the local clock
	View    store.View
	Pauses  store.Pauses
	Replica string

	// LongestTTL bounds any lease on the job's lock that a silent replica could hold.
	LongestTTL time.Duration
	// ConfigSince is since when some replica has had the same jobs as this one, or zero.
	ConfigSince Millis
	// Agreed is since when every replica is known to have had them.
	Agreed Millis

	// Able says whether this replica can start the job now. It is false for a disabled job.
	Able bool
	// Claim names this replica's next claim of the job. If the state has a run
	// under it, that claim was applied but its run never started.
	Claim string

	// Alive is a run whose lease is known to last until AliveUntil.
	Alive      string
	AliveUntil Millis
	// LockBusy is when the job's lock expires, if it was just found held.
	LockBusy Millis
}

// A Plan is a change to a job's state, and what follows from it.
type Plan struct {
	// The change lacks its tokens and alerts, which are not policy's to know.
	store.Change

	Dirty bool // false if there is nothing to commit
	Start bool // grant the lock to New.Run, and start it
	Free  bool // release the lock of this replica's run, or of its unstarted claim

	Outcomes []store.Record // all that was just recorded; of a streak, only the new ticks
	Notices  []Notice

	Wake     Millis // when there is next something to do, other than a tick
	Deferred bool   // something is due that this replica is not able to start
}

// A Notice is an occasion to tell someone.
type Notice struct {
	Kind   string
	Reason string
	Record *store.Record
}

// The kinds of notice. The first five are alerts, and the rest pings.
const (
	Failure  = "failure"
	Missed   = "missed"
	Skipped  = "skipped"
	Silence  = "silence"
	Recovery = "recovery"

	Began  = "began"
	Passed = "passed"
	Failed = "failed"
)

// A decision is a plan in the making.
type decision struct {
	*Plan
	Facts
	job *Job
	st  *store.State

	brandNew bool // neither Redis nor a run of ours says that the job was ever in use
}

func decide(job *Job, old *store.State, facts Facts) decision {
	st := new(*old)
	st.Queue = slices.Clone(old.Queue)
	plan := &Plan{Change: store.Change{Job: job.Name, Old: old, New: st, History: job.History}}
	return decision{Plan: plan, Facts: facts, job: job, st: st}
}

// Step does whatever is due for a job: it gives up on a run whose lease has
// expired, settles the ticks that have come, and starts what can start.
func Step(job *Job, old *store.State, facts Facts) *Plan {
	d := decide(job, old, facts)
	if until := d.heldUntil(); d.Now < until {
		d.Wake = until
		return d.Plan
	}
	d.brandNew = old.Rev == ""
	d.register()
	d.reap()
	d.doubt()
	d.admitTicks()
	d.admitInbox()
	d.start()
	d.watchSilence()
	return d.done()
}

// heldUntil returns when any lease of a replica that missed the roll call has
// run out. Until then the job could be running there.
func (d *decision) heldUntil() Millis {
	return min(d.View.Quiet, max(d.View.Opened(), d.View.Heard).Add(d.LongestTTL))
}

// done works out when the job is next due.
func (d *decision) done() *Plan {
	st := d.st
	var due Millis
	if st.Run != nil {
		due = st.Run.Expires
	}
	if len(st.Inbox) > 0 {
		due = due.Sooner(st.Inbox[0].Ready)
	}
	pause, paused := d.Pauses.Holding(d.job.Name, d.Now)
	switch {
	case len(st.Queue) == 0 || st.Run != nil:
	case paused:
		due = due.Sooner(pause.Until)
	case d.LockBusy != 0:
		due = due.Sooner(min(d.LockBusy, d.Now.Add(lease.PollEvery)))
	default:
		due = due.Sooner(max(st.Queue[0].Ready, 1))
	}
	d.Wake = due.Sooner(d.silenceAt())

	st.Due = d.Wake
	if tick := d.next(st.Mark); tick != 0 {
		st.Due = st.Due.Sooner(d.job.dueAt(tick))
	}
	if st.Blocked != "" && (len(st.Queue) == 0 || st.Run != nil || paused) {
		d.Leave, st.Blocked, d.Dirty = st.Blocked, "", true
	}
	d.Dirty = d.Dirty || st.Due != d.Old.Due
	d.Deferred = !d.Able && st.Due != 0 && st.Due <= d.Now
	d.Hint = d.Deferred && (d.Free || d.Reap != nil)
	return d.Plan
}

// remember adds a stamp to a list that keeps the newest few, for a while.
func remember(stamps []store.Stamp, stamp store.Stamp, most int, life time.Duration) []store.Stamp {
	stamps = append(forget(stamps, stamp.At.Add(-life)), stamp)
	return stamps[max(len(stamps)-most, 0):]
}

// forget returns the stamps since a time, safe to append to.
func forget(stamps []store.Stamp, since Millis) []store.Stamp {
	for len(stamps) > 0 && stamps[0].At < since {
		stamps = stamps[1:]
	}
	return slices.Clip(stamps)
}

func indexOf(stamps []store.Stamp, id string) int {
	return slices.IndexFunc(stamps, func(s store.Stamp) bool { return s.ID == id })
}
