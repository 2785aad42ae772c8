package policy

import (
	"slices"
	"time"

	"github.com/solocron/solocron/internal/store"
)

const (
	maxBackoff = time.Hour

	// A replica can correct the record of a run that was given up for dead, while
	// it is among this many, for this long.
	mostReaped, reapedLife = 8, 24 * time.Hour
)

// start makes the head of the queue the live run, if it can start now.
func (d *decision) start() {
	st := d.st
	for d.Able && st.Run == nil && len(st.Queue) > 0 && d.outdated(st.Queue[0]) {
		d.notRun(st.Queue[0], store.Missed, "the schedule changed while it was queued")
		st.Queue = st.Queue[1:]
	}
	if len(st.Queue) == 0 || d.job.Disabled {
		return
	}
	if pause, paused := d.Pauses.Holding(d.job.Name, d.Now); paused {
		d.drop(scheduled, store.Skipped, PauseReason(pause))
		return
	}
	// A change frees a lock or takes one, never both: who is next is the lock's to say.
	if st.Run != nil || st.Queue[0].Ready > d.Now || !d.Able || d.Free || d.Reap != nil {
		return
	}
	d.Dirty = true
	if d.LockBusy != 0 {
		st.Blocked = d.job.Lock
		return
	}
	run := &store.Live{
		Item: d.pop(), Seq: d.newRecord(), Replica: d.Replica, Claim: d.Claim,
		Lock: d.job.Lock, Started: d.Now, Expires: d.Now.Add(d.job.TTL),
	}
	run.Epoch = d.View.Epoch
	st.Run, d.Start = run, true
	d.ping(Began)
}

// outdated reports whether an item has several ticks that the schedule no longer gives.
func (d *decision) outdated(item store.Item) bool {
	if item.More == 0 {
		return false
	}
	if item.Origin == "" {
		count, last := d.span(item.Tick, item.Through)
		return count != item.More || last != item.Through
	}
	count, last := d.job.Schedule.Span(item.Tick.Time(), item.Through.Time())
	return count != item.More || store.At(last) != item.Through
}

// pop takes the first tick of the first item out of the queue.
func (d *decision) pop() store.Item {
	st := d.st
	head, rest := st.Queue[0], st.Queue[0]
	st.Queue = st.Queue[1:]
	if head.More == 0 {
		return head
	}
	head.Through, head.More = 0, 0

	rest.ID, rest.More = store.NewRunID(d.job.Name), rest.More-1
	if rest.Origin == "" {
		rest.Tick = d.next(head.Tick)
	} else {
		rest.Tick = store.At(d.job.Schedule.Next(head.Tick.Time()))
	}
	if rest.More == 0 {
		rest.Through = 0
	}
	st.Queue = slices.Insert(st.Queue, 0, rest)
	return head
}

// reap deals with a live run that is not known to be executing.
func (d *decision) reap() {
	st, run := d.st, d.st.Run
	if run == nil {
		return
	}
	restored := d.inDoubt(run.Epoch)
	switch {
	case run.Claim == d.Claim:
		d.unclaim()
	case run.ID == d.Alive && d.AliveUntil > d.Now:
		if run.Expires <= d.Now {
			alive := *run
			alive.Expires = d.AliveUntil
			st.Run, d.Dirty = &alive, true
		}
	case restored:
		d.Reap = &store.Reap{Run: run, Restored: true}
		d.giveUp(store.Unknown, reasonOrphaned)
	case run.Expires <= d.Now:
		d.Reap = &store.Reap{Run: run}
		d.giveUp(store.Lost, "the lease of "+run.Replica+" ran out")
	}
}

// unclaim undoes a claim of this replica that was not confirmed in time, and
// so never started.
func (d *decision) unclaim() {
	st, run := d.st, d.st.Run
	st.Run, d.Free, d.Dirty = nil, true, true
	if run.Stop != "" {
		d.notRun(run.Item, store.Canceled, run.Stop)
	} else {
		st.Queue = slices.Insert(st.Queue, 0, run.Item)
	}
}

// giveUp ends the live run without word from its replica.
func (d *decision) giveUp(status, reason string) {
	run := d.st.Run
	r := run.Record(status)
	r.Finished, r.Error = d.Now, reason
	d.end(run, &r)
	d.st.Reaped = remember(d.st.Reaped, store.Stamp{ID: run.ID, At: d.Now, Retry: r.Retry}, mostReaped, reapedLife)
}

// end records the live run, and queues what follows it.
func (d *decision) end(run *store.Live, r *store.Record) {
	d.st.Run = nil
	switch {
	case r.Status == store.Succeeded:
		d.chain(run)
	case d.inDoubt(run.Epoch): // its retry may have run already
	case failed(r.Status) && run.Stop == "" && run.Attempt <= d.job.Retries:
		next := run.Item
		next.ID, next.Attempt, next.Epoch = store.NewRunID(d.job.Name), run.Attempt+1, d.View.Epoch
		next.Ready = r.Finished.Add(d.job.backoff(run.Attempt))
		d.st.Queue, r.Retry = slices.Insert(d.st.Queue, 0, next), next.ID
	}
	d.ran(*r)
}

// backoff returns the wait after a failed attempt.
func (j *Job) backoff(attempt int) time.Duration {
	wait := j.Backoff
	for ; attempt > 1 && wait > 0 && wait < maxBackoff; attempt-- {
		wait = min(2*wait, maxBackoff)
	}
	return wait
}

// chain triggers the jobs that follow a run. If the run is in doubt so are they,
// and each records that it may have run already.
func (d *decision) chain(run *store.Live) {
	ready, epoch := d.Now, d.View.Epoch
	if d.inDoubt(run.Epoch) {
		ready, epoch = min(run.Started, d.View.Horizon), run.Epoch
	}
	for _, job := range d.job.Then {
		d.Chains = append(d.Chains, store.Chain{Job: job, Item: store.Item{
			ID: store.NewRunID(job), Origin: run.ID, Tick: run.Tick, Attempt: 1,
			Cause: store.ByChain, Ready: ready, Epoch: epoch,
		}})
	}
}

// An Outcome is how a run ended, as its own replica saw it.
type Outcome struct {
	Status   string
	Error    string
	Exit     *int
	Finished Millis

	// Sent says that a Finish of this run may have been applied already.
	Sent bool
}

// Finish records the end of a run of this replica, and releases its lock.
func Finish(job *Job, old *store.State, facts Facts, run *store.Live, o Outcome) *Plan {
	d := decide(job, old, facts)
	d.register()
	d.Free, d.Dirty = true, true

	r := run.Record(o.Status)
	r.Finished, r.Exit, r.Error = max(o.Finished, run.Started), o.Exit, o.Error
	live, reaped := old.Run, indexOf(old.Reaped, run.ID)
	switch {
	case live != nil && live.ID == run.ID && live.Claim == run.Claim:
		if o.Status == store.Canceled && live.Stop != "" {
			r.Error = live.Stop
		}
		d.end(live, &r)
	case reaped >= 0:
		d.correct(run, r, reaped)
	case !o.Sent:
		d.ran(r)
	}
	return d.done()
}

// correct records the true end of a run that was given up for dead.
func (d *decision) correct(run *store.Live, r store.Record, reaped int) {
	st := d.st
	r.Retry = st.Reaped[reaped].Retry
	st.Reaped = slices.Delete(slices.Clone(st.Reaped), reaped, reaped+1)
	if r.Status == store.Lost {
		return
	}
	if r.Status == store.Succeeded {
		if len(st.Queue) > 0 && st.Queue[0].ID == r.Retry {
			st.Queue, r.Retry = st.Queue[1:], ""
		}
		// A retry that has started will chain for itself.
		if r.Retry == "" {
			d.chain(run)
		}
	}
	d.ran(r)
}
