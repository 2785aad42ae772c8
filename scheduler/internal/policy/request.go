package policy

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/solocron/solocron/internal/runstatus"
	"github.com/solocron/solocron/scheduler/internal/model"
)

// A request that is re-sent is recognised while it is among this many, for this long.
const mostRequests, requestLife = 32, time.Minute

var errDisabled = errors.New("disabled")

// Trigger queues a run, or a backfill's runs, or postpones a run that is not ready.
// The error says why the job's state forbids it.
func Trigger(job *Job, old *model.State, facts Facts, item model.Item) (*Plan, error) {
	return ask(job, old, facts, item.ID, func(d *decision) error {
		item.Origin, item.Attempt, item.Ready, item.Epoch = item.ID, 1, max(item.Ready, d.Now), d.View.Epoch
		if item.Ready > d.Now {
			return d.postpone(item)
		}
		return d.request(item)
	})
}

func (d *decision) postpone(item model.Item) error {
	postponed := d.st.Postponed
	switch {
	case d.job.Disabled:
		return errDisabled
	case len(postponed) >= maxQueue:
		return fmt.Errorf("%d runs are postponed already; for more, use each: stored and @at", len(postponed))
	}
	d.st.Postponed = append(slices.Clone(postponed), item)
	slices.SortStableFunc(d.st.Postponed, func(a, b model.Item) int { return cmp.Compare(a.Ready, b.Ready) })
	return nil
}

// Cancel stops the live run and drops what is queued.
func Cancel(job *Job, old *model.State, facts Facts, id string) (*Plan, error) {
	const reason = "canceled on request"
	return ask(job, old, facts, id, func(d *decision) error {
		d.stop(reason)
		d.dropAll(runstatus.Canceled, reason)
		return nil
	})
}

// ErrNoBackfill is a job that has nothing of a backfill to cancel.
var ErrNoBackfill = errors.New("no backfill is running or queued")

// CancelBackfill is Cancel for only what stems from a backfill, the job's own or that of a job which it follows.
func CancelBackfill(job *Job, old *model.State, facts Facts, id string) (*Plan, error) {
	const reason = "the backfill was canceled on request"
	stems := func(item model.Item) bool { return item.Began().Backfill != "" }
	return ask(job, old, facts, id, func(d *decision) error {
		if old.Run != nil && stems(old.Run.Item) {
			d.stop(reason)
		} else if !slices.ContainsFunc(old.Waiting(), stems) {
			return ErrNoBackfill
		}
		d.drop(stems, runstatus.Canceled, reason)
		d.st.Inbox = d.without(slices.Clone(old.Inbox), stems, runstatus.Canceled, reason)
		return nil
	})
}

// WriteOff ends now the lease of a run whose member is known to be dead. The
// job's next step then finds the run lost.
func WriteOff(job *Job, old *model.State, facts Facts, member string) *Plan {
	d := decide(job, old, facts)
	if old.Run != nil && model.ClaimedBy(old.Run.Claim, member) {
		run := *old.Run
		run.Expires = d.Now
		d.st.Run, d.Reap = &run, &model.Reap{Run: &run, Proof: model.ReplicaDead}
		d.stepSoon()
	}
	return d.Plan
}

// ask applies a person's request once. Any replica may take one, even for a job
// that it does not have, so it leaves all else to the job's next step.
func ask(job *Job, old *model.State, facts Facts, id string, apply func(*decision) error) (*Plan, error) {
	d := decide(job, old, facts)
	if indexOf(old.Requests, id) >= 0 {
		return d.Plan, nil
	}
	if err := apply(&d); err != nil {
		return nil, err
	}
	d.st.Requests = remember(old.Requests, model.Stamp{ID: id, At: d.Now}, mostRequests, requestLife)
	d.stepSoon()
	return d.Plan, nil
}

// stepSoon leaves what follows from a change to the job's next step, and calls for one.
func (d *decision) stepSoon() {
	d.st.Due, d.st.Parked, d.Dirty, d.Hint = d.Old.Due.Sooner(d.Now), false, true, true
}

// request queues an item that does not come from the schedule.
func (d *decision) request(item model.Item) error {
	queue, limit := d.st.Queue, maxQueue
	if item.Series {
		limit = maxSeries
	}
	pause, paused := d.pauses().Holding(d.Now)
	switch {
	case d.job.Disabled:
		return errDisabled
	case d.job.Service:
		return errors.New("it is a service, which is kept running")
	case paused && !item.Series && (!chained(item) || slices.ContainsFunc(queue, chained)):
		// A person can be told of the pause. A chain cannot, so its first run waits.
		return errors.New(PauseReason(pause))
	case len(queue) >= limit:
		return fmt.Errorf("%d runs are queued already", len(queue))
	case paused || d.inSeries(item):
	case d.job.Overlap == Skip && (d.busy() || len(queue) > 0):
		return errors.New("a run is in progress or waits to start (overlap: skip)")
	default:
		d.replace("replaced by a later run")
	}
	d.st.Queue = append(d.st.Queue, item)
	return nil
}
