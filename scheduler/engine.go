package scheduler

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/cespare/xxhash/v2"

	"github.com/solocron/solocron/internal/lease"
	"github.com/solocron/solocron/internal/store"
)

// retryPause is the wait after a call to Redis has failed.
const retryPause = 100 * time.Millisecond

// The engine is the one goroutine that claims and finishes. It has one call to
// Redis out at a time, and drops a reply that comes after it has given up on
// it, so it never hears of events out of order. Whatever comes due during a
// call rides in the next.
type engine struct {
	*Scheduler
	session
	sweeper
	outage

	runContext context.Context
	dog        *lease.Watchdog
	outputs    *outputs
	courier    *courier
	janitor    *janitor

	slots    map[string]*slot
	timers   timers
	agenda   agenda
	deferred []*slot // they wait for room to run, longest first
	held     int     // slots with a run
	leaving  bool
}

func newEngine(runContext context.Context, s *Scheduler) *engine {
	e := &engine{
		Scheduler: s, runContext: runContext, slots: map[string]*slot{},
		outputs: newOutputs(s), courier: newCourier(s), janitor: newJanitor(s),
	}
	e.witness.Store(&store.Witness{})
	e.dog = lease.NewWatchdog(e.renew)
	s.setReady(errJoining)
	return e
}

// run works until the replica has left the cluster, or ctx is done.
func (e *engine) run(ctx context.Context) {
	timer := time.NewTimer(0)
	defer timer.Stop()
	for ctx.Err() == nil {
		e.read(e.mail.collect())
		worked, err := e.turn(ctx)
		if e.leaving && !worked && e.held == 0 {
			e.leave(ctx)
			return
		}
		if errors.Is(err, store.ErrStale) {
			e.nextBeat = time.Time{}
			continue
		}
		e.report(err)
		if err != nil {
			_ = sleep(ctx, retryPause) // the loop's condition sees to the error
		} else if !worked {
			timer.Reset(e.idleFor())
			select {
			case <-timer.C:
			case <-e.mail.bell:
			case <-ctx.Done():
			}
		}
	}
	e.log.Warn("left without recording every run; the cluster will record them as lost", "runs", e.held)
}

// turn does the most urgent piece of work, and reports whether there was any.
func (e *engine) turn(ctx context.Context) (worked bool, err error) {
	if e.before != nil {
		err = e.checkIn(ctx)
		return err == nil, err
	}
	if !time.Now().Before(e.nextBeat) {
		// A Redis that is out of memory refuses heartbeats, but lets runs finish.
		if err = e.beat(ctx); err != nil && !e.unconfirmed && (e.held == e.runs.count() || e.before != nil) {
			return false, err
		}
	}
	if e.view.Paused != e.pausesVersion {
		pausesErr := e.readPauses(ctx)
		return pausesErr == nil, pausesErr
	}
	if !e.admitted() {
		return false, err
	}
	e.fireTimers()
	if batch := e.agenda.take(lease.BatchSize); len(batch) > 0 {
		return true, cmp.Or(err, e.step(ctx, batch))
	}
	if err == nil && e.below > 0 {
		return true, e.sweepOn(ctx)
	}
	return false, err
}

// idleFor returns how long there is nothing to do.
func (e *engine) idleFor() time.Duration {
	wait := time.Until(e.nextBeat)
	if !e.admitted() {
		return min(wait, e.clock.until(e.admittedAt()))
	}
	if len(e.timers) > 0 {
		wait = min(wait, e.clock.until(e.timers[0].next()))
	}
	return wait
}

func (e *engine) fireTimers() {
	now := e.clock.now()
	for len(e.timers) > 0 && e.timers[0].next() <= now {
		s := e.timers[0]
		tick, wake := s.tick, s.wake
		if tick != 0 && tick <= now {
			tick = s.job.policy.NextDue(now)
			if e.isFirstChoice(s, now) {
				e.agenda.add(s, laneClaim)
			}
		}
		if wake != 0 && wake <= now {
			wake = 0
			e.agenda.add(s, laneClaim)
		}
		e.timers.set(s, tick, wake)
	}
}

func (e *engine) read(m mail) {
	if m.replaced {
		m.changed = slices.AppendSeq(slices.Clone(e.jobs.names()), maps.Keys(e.slots))
	}
	for _, name := range m.changed {
		e.adopt(name)
	}
	for _, r := range m.ended {
		r.ended = true
		e.agenda.add(e.slots[r.job.Name], laneFinish)
	}
	e.makeRoom()
	for _, name := range m.hinted {
		if s := e.slots[name]; s != nil && e.isFirstChoice(s, e.clock.now()) {
			e.revisit(s, laneClaim)
		}
	}
	if m.beat || m.announce {
		e.nextBeat, e.announce = time.Time{}, e.announce || m.announce
	}
	e.leaving = e.leaving || m.leave
}

// adopt brings a slot in line with the set of jobs.
func (e *engine) adopt(name string) {
	j, s := e.jobs.get(name), e.slots[name]
	switch {
	case j == nil && (s == nil || s.removed):
		return
	case j == nil:
		s.job, s.removed = s.job.retired(), true
	case s == nil:
		s = &slot{job: j, hash: xxhash.Sum64String(name)}
		e.slots[name] = s
	default:
		same := !s.removed && s.job.fingerprint == j.fingerprint
		s.job, s.removed = j, false
		if same {
			return
		}
	}
	e.janitor.note(name)
	e.restart(s)
}

// restart sets a slot's timer afresh, and has its state read and put right.
func (e *engine) restart(s *slot) {
	e.timers.set(s, s.job.policy.NextDue(e.clock.now()), 0)
	e.revisit(s, laneChore)
}

// revisit asks for a step on a fresh reading of the job's state.
func (e *engine) revisit(s *slot, l lane) {
	s.state, s.lockBusy = nil, 0
	e.agenda.add(s, l)
}

// room returns how many more runs this replica may start.
func (s *Scheduler) room() int {
	switch {
	case s.runs.closed():
		return 0
	case s.config.MaxRunning == 0:
		return lease.BatchSize
	}
	return s.config.MaxRunning - s.runs.count()
}

// makeRoom gives the places that runs have left to jobs that wait for one.
func (e *engine) makeRoom() {
	if len(e.deferred) == 0 {
		return
	}
	n := min(e.room(), len(e.deferred))
	for _, s := range e.deferred[:n] {
		s.deferred = false
		e.revisit(s, laneClaim)
	}
	e.deferred = e.deferred[n:]
}

func (e *engine) leave(ctx context.Context) {
	if e.joined == 0 {
		return
	}
	if err := tellRedis(ctx, callTimeout, func(ctx context.Context) error { return e.store.Leave(ctx, e.id) }); err != nil {
		e.log.Warn("could not leave the cluster; it will notice the silence", "error", err)
	}
}
