package policy

import (
	"slices"
	"time"

	"github.com/solocron/solocron/internal/runstatus"
	"github.com/solocron/solocron/scheduler/internal/model"
)

const (
	maxBackoff = time.Hour

	// rejoinTime is how long a replica that is no longer listed may take to record a run, once Redis is back.
	rejoinTime = 5 * model.Heartbeat

	// A replica can correct the record of a run that was given up for dead, while
	// it is among this many, for this long.
	mostReaped, reapedLife = 8, 24 * time.Hour
)

// start makes the next item the live run, if it can start now.
func (d *decision) start() {
	st := d.st
	d.skipAfterLongPause()
	for d.Able && st.Run == nil && len(st.Queue) > 0 && d.outdated(st.Queue[0]) {
		d.notRun(st.Queue[0], runstatus.Missed, "the schedule changed while it was queued")
		st.Queue = st.Queue[1:]
	}
	d.reviewTicket()
	if _, paused := d.pauseOfNext(); paused || st.Next() == nil {
		return
	}
	if st.Run != nil || st.Next().Ready > d.Now || !d.Able || st.InLine() {
		return
	}
	// A change frees a lock or takes one, never both: who is next is the lock's to say.
	if d.Unlock || d.Reap != nil {
		return
	}
	d.Dirty = true
	if d.RetryLockAt != 0 {
		st.WaitsFor = d.job.Lock
		return
	}
	pool := d.poolOf(st.Next())
	if d.PoolFull && pool != "" {
		d.joinPool()
		return
	}
	run := &model.LiveRun{
		Pool: pool, Waited: d.useTicket(st.Next()), Item: d.pop(), Seq: d.newRecord(), Replica: d.Replica, Claim: d.Claim,
		Lock: d.job.Lock, Started: d.Now, Expires: d.Now.Add(d.job.TTL),
	}
	if run.Epoch = d.View.Epoch; serves(run.Item) { // It is never late, however long it has waited.
		run.Tick, run.Ready, run.Params = d.Now-d.Now%1000, d.Now, d.job.ParamsWith(nil)
	}
	st.Run, d.Start = run, true
	if !cleans(run.Item) {
		d.ping(model.PingStart)
	}
}

// pauseOfNext returns the pause that holds up the next item, if there is one. The
// first attempt at a cleanup is the end of a run, and a pause lets runs end.
func (d *decision) pauseOfNext() (model.Pause, bool) {
	if owed := d.st.OwedCleanup(); owed != nil && !retry(*owed) {
		return model.Pause{}, false
	}
	return d.pauses().Holding(d.Now)
}

// skipAfterLongPause records the queued ticks that a pause has held up for longer
// than an outage could have. They wait out a shorter one.
func (d *decision) skipAfterLongPause() {
	for _, pause := range d.pauses() {
		if end := d.Now.Sooner(pause.Until); pause.Since != 0 && end.Sub(pause.Since) > d.job.mostLate() {
			d.drop(func(item model.Item) bool { return scheduled(item) && item.Ready <= end }, runstatus.Skipped, PauseReason(pause))
		}
	}
}

// outdated reports whether an item has several ticks that the schedule no longer gives.
func (d *decision) outdated(item model.Item) bool {
	if item.More == 0 {
		return false
	}
	if item.Origin == "" {
		count, last := d.span(item.Tick, item.Through)
		return count != item.More || last != item.Through
	}
	count, last := d.job.Schedule.Span(item.Tick.Time(), item.Through.Time())
	return count != item.More || model.At(last) != item.Through
}

// pop takes the cleanup that is owed, or else the first tick of the queue's first item.
func (d *decision) pop() model.Item {
	if owed := d.st.OwedCleanup(); owed != nil {
		d.setOwed(nil)
		return *owed
	}
	st := d.st
	head, rest := st.Queue[0], st.Queue[0]
	st.Queue = st.Queue[1:]
	if head.More == 0 {
		return head
	}
	head.Through, head.More = 0, 0

	rest.ID, rest.More = d.newRunID(d.job.Name), rest.More-1
	if rest.Origin == "" {
		rest.Tick = d.next(head.Tick)
	} else {
		rest.Tick = model.At(d.job.Schedule.Next(head.Tick.Time()))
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
	orphan := d.inDoubt(run.Epoch)
	switch {
	case run.Claim == d.Claim:
		d.unclaim()
	case run.ID == d.Alive && d.AliveUntil > d.Now:
		if run.Expires <= d.Now {
			alive := *run
			alive.Expires = d.AliveUntil
			st.Run, d.Dirty = &alive, true
		}
	case orphan:
		d.Reap = &model.Reap{Run: run, Proof: model.Orphaned}
		d.giveUp(runstatus.Unknown, d.Now, reasonOrphaned)
	case run.Expires <= d.Now:
		ended := *run
		if run.ID == d.Alive {
			ended.Expires = max(run.Expires, d.AliveUntil)
		}
		d.Reap = &model.Reap{Run: &ended, Proof: model.LeaseEnded}
		d.giveUp(runstatus.Lost, ended.Expires, "the lease of "+run.Replica+" ran out")
	}
}

// unclaim undoes a claim of this replica whose task never started, because the claim
// was not confirmed in time or the replica lacked the means.
func (d *decision) unclaim() {
	st, run := d.st, d.st.Run
	st.Run, d.Unlock, d.Dirty = nil, true, true
	switch {
	case cleans(run.Item):
		d.setOwed(&run.Item)
	case run.Stop != "":
		d.notRun(run.Item, runstatus.Canceled, run.Stop)
		if !retry(run.Item) {
			d.ping(model.PingFailure) // the claim has pinged a start
		}
	default:
		st.Queue = slices.Insert(st.Queue, 0, run.Item)
	}
}

// giveUp ends the live run without word from its replica.
func (d *decision) giveUp(status runstatus.Status, finished Millis, reason string) {
	run := d.st.Run
	r := run.Record(status)
	r.Finished, r.Error = finished, reason
	// The run may have succeeded in an outage. So its retry waits from now, and after
	// a long outage for as long as its replica needs to join again and say so.
	if d.Now.Sub(finished) > late {
		d.retryAfter = rejoinTime
	}
	d.end(run, &r, d.Now)
	d.st.Reaped = remember(d.st.Reaped, model.Stamp{ID: run.ID, At: d.Now, Retry: r.Retry}, mostReaped, reapedLife)
}

// end records the live run, and queues what follows it. A retry's backoff counts from a time.
func (d *decision) end(run *model.LiveRun, r *model.Record, from Millis) {
	d.st.Run = nil
	d.settleCleanup(run, r)
	switch {
	case cleans(run.Item):
	case serves(run.Item):
		d.restart(run, r)
	case d.inDoubt(run.Epoch): // its retry may have run already
		d.chain(run, r)
	case d.off(), d.st.Deleted, d.final, !r.Status.IsFailure(), run.Stop != "", run.Attempt > d.job.Retries:
		d.chain(run, r)
	default:
		next := run.Item
		next.ID, next.Attempt, next.Epoch = d.newRunID(d.job.Name), run.Attempt+1, d.View.Epoch
		next.Ready = from.Add(max(d.job.backoff(run.Attempt), min(d.retryAfter, maxBackoff)))
		d.st.Queue, r.Retry = slices.Insert(d.st.Queue, 0, next), next.ID
	}
	d.recordRun(*r)
}

// endedByItself reports whether a run with a status was not stopped.
func endedByItself(s runstatus.Status) bool {
	return s == runstatus.Succeeded || s == runstatus.Failed || s == runstatus.Skipped
}

// backoff returns the wait after a failed attempt.
func (j *Job) backoff(attempt int) time.Duration { return doubled(j.Backoff, attempt) }

// doubled returns a wait, doubled for each attempt after the first.
func doubled(wait time.Duration, attempt int) time.Duration {
	for ; attempt > 1 && wait > 0 && wait < maxBackoff; attempt-- {
		wait = min(2*wait, maxBackoff)
	}
	return wait
}

// Finish records the end of a run of this replica, and releases its lock.
// resent says that a Finish of this run may have been applied already.
func Finish(job *Job, old *model.State, facts Facts, run *model.LiveRun, o model.Outcome, resent bool) *Plan {
	d := decide(job, old, facts)
	d.register()
	d.Unlock, d.Dirty = true, true
	d.retryAfter, d.cutShort, d.final = o.RetryAfter, o.CutShort, o.Final

	r := run.Record(o.Status)
	r.Finished, r.Exit, r.Error, r.Used = max(o.Finished, run.Started), o.Exit, o.Error, o.Used
	live, reaped := old.Run, indexOf(old.Reaped, run.ID)
	ours := live != nil && live.ID == run.ID && live.Claim == run.Claim
	switch {
	case ours && o.NotStarted:
		d.unclaim()
	case ours:
		if o.Status == runstatus.Canceled && live.Stop != "" {
			r.Error = live.Stop
		}
		d.end(live, &r, r.Finished)
	case reaped >= 0:
		d.correct(run, r, reaped)
	case !resent:
		d.recordRun(r)
	}
	return d.done()
}

// correct records the true end of a run that was given up for dead.
func (d *decision) correct(run *model.LiveRun, r model.Record, reaped int) {
	st := d.st
	r.Retry = st.Reaped[reaped].Retry
	st.Reaped = slices.Delete(slices.Clone(st.Reaped), reaped, reaped+1)
	if r.Status == runstatus.Lost {
		return
	}
	if r.Status == runstatus.Succeeded && !cleans(run.Item) && !serves(run.Item) {
		if len(st.Queue) > 0 && st.Queue[0].ID == r.Retry {
			st.Queue, r.Retry = st.Queue[1:], ""
		}
		// A retry that has started will chain for itself.
		if r.Retry == "" {
			d.chain(run, &r)
		}
	}
	d.recordRun(r)
}
