package engine

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/solocron/solocron/internal/lease"
	"github.com/solocron/solocron/scheduler/internal/clock"
	"github.com/solocron/solocron/scheduler/internal/jobset"
	"github.com/solocron/solocron/scheduler/internal/model"
	"github.com/solocron/solocron/scheduler/internal/runner"
	"github.com/solocron/solocron/scheduler/internal/store"
)

// retryPause is the wait after a call to Redis has failed.
const retryPause = 100 * time.Millisecond

// A loop is the state of the engine's goroutine.
type loop struct {
	*Config
	engine     *Engine
	runContext context.Context
	onRunEnd   func(runner.Result)

	session   session
	heartbeat heartbeat
	slots     slotTable
	spares    spares
	scan      overdueScan
	feeds     map[string]*feed
	// reserved is when the feeds were last read.
	reserved time.Time
	parser   jobset.Parser
	outage   outage
	leaving  bool
	// awaited counts the members that missed the roll call, while jobs wait for them.
	awaited int
	// busyAt is when the loop was last roused.
	busyAt time.Time
}

func newLoop(runContext context.Context, e *Engine) *loop {
	l := &loop{Config: &e.config, engine: e, runContext: runContext, feeds: map[string]*feed{}, busyAt: time.Now()}
	l.slots = slotTable{byName: map[string]*slot{}, visitors: map[string]int{}}
	l.session = session{self: l.ID, store: l.Store, clock: l.Clock, events: l.Events, watermark: &e.watermark, onEpoch: l.enterEpoch}
	l.onRunEnd = func(r runner.Result) { e.mailbox.post(func(m *mail) { m.ended = append(m.ended, &r) }) }
	return l
}

// run works until the replica has left the cluster, or ctx is done.
func (l *loop) run(ctx context.Context) {
	timer := time.NewTimer(0)
	defer timer.Stop()
	for ctx.Err() == nil {
		l.read(l.engine.mailbox.collect())
		worked, err := l.turn(ctx)
		if l.leaving && !worked && l.slots.runs == 0 {
			l.leave(ctx)
			return
		}
		switch {
		case errors.Is(err, store.ErrStale):
			l.heartbeat.sendNow()
		case err != nil:
			l.engine.readiness.set(err)
			l.outage.failed(l.Log, err)
			l.heartbeat.sendNow()            // only an answer may end the outage
			_ = clock.Sleep(ctx, retryPause) // the loop's condition sees to the error
		default:
			l.reportReady()
			if worked {
				l.rouse()
			} else {
				l.sleep(ctx, timer)
			}
		}
	}
	l.Log.Warn("left without recording every run; the cluster will record them as lost", "runs", l.slots.runs)
}

// turn does the most urgent piece of work, and reports whether there was any.
func (l *loop) turn(ctx context.Context) (worked bool, err error) {
	if l.session.owesCheckIn() {
		err = l.checkIn(ctx)
		return err == nil, err
	}
	if l.heartbeat.due() {
		err = l.beat(ctx)
		// A Redis that is out of memory refuses heartbeats but lets runs finish, so
		// the turn goes on if there are runs to finish. It also goes on if the
		// heartbeat was only unconfirmed, which stops claims and nothing else.
		toFinish := l.slots.runs != l.Runner.Count() && !l.session.owesCheckIn()
		if err != nil && !toFinish && !l.heartbeat.unconfirmed {
			return false, err
		}
	}
	if l.session.pausesChanged() {
		pausesErr := l.readPauses(ctx)
		return pausesErr == nil, pausesErr
	}
	if !l.session.admitted() {
		return false, err
	}
	l.fireTimers()
	if wants := l.dueFeeds(); err == nil && len(wants) > 0 {
		if err = l.reserve(ctx, wants); errors.Is(err, store.ErrStale) {
			return false, err
		}
	}
	if batch := l.slots.agenda.take(lease.BatchSize); len(batch) > 0 {
		return true, cmp.Or(err, l.step(ctx, batch))
	}
	if err == nil && l.scan.remaining > 0 {
		return true, l.scanOlder(ctx)
	}
	return false, err
}

func (l *loop) reportReady() {
	l.outage.succeeded(l.Log)
	if l.session.admitted() {
		l.engine.readiness.set(nil)
	} else {
		l.engine.readiness.set(errJoining)
	}
}

// sleep waits until there is something to do.
func (l *loop) sleep(ctx context.Context, timer *time.Timer) {
	wait := time.Until(l.heartbeat.next)
	if !l.session.admitted() {
		wait = min(wait, l.Clock.Until(l.session.admittedAt()))
	} else if next := l.nextTimer(); next != 0 {
		wait = min(wait, l.Clock.Until(next))
	}
	timer.Reset(wait)
	select {
	case <-timer.C:
	case <-l.engine.mailbox.arrived:
		l.rouse()
	case <-ctx.Done():
	}
}

// nextTimer returns the earliest time of a slot or of a feed that has room, or zero.
func (l *loop) nextTimer() (next model.Millis) {
	if len(l.slots.timers) > 0 {
		next = l.slots.timers[0].next()
	}
	for _, f := range l.feeds {
		if now := l.Clock.Now(); f.next > now || l.roomFor(f, now) > 0 {
			next = next.Sooner(max(f.next, now))
		}
	}
	return next
}

// fireTimers puts on the agenda each job whose time has come. Only a job's first
// choice acts on a tick.
func (l *loop) fireTimers() {
	now, timers := l.Clock.Now(), &l.slots.timers
	for len(*timers) > 0 && (*timers)[0].next() <= now {
		s := (*timers)[0]
		tick, wake := s.tick, s.wake
		if tick != 0 && tick <= now {
			tick = s.job.NextDue(now)
			if l.session.isFirstChoice(s, now) {
				l.slots.agenda.add(s, laneClaim)
			}
		}
		if wake != 0 && wake <= now {
			wake = 0
			l.slots.agenda.add(s, laneClaim)
		}
		timers.set(s, tick, wake)
	}
}

func (l *loop) read(m mail) {
	if m.replaced {
		m.changed = slices.AppendSeq(l.Jobs.Residents(), maps.Keys(l.slots.byName))
	}
	for _, name := range m.changed {
		if l.slots.update(name, l.Jobs.Resident(name), l.Clock.Now()) {
			l.OnJobChange(name)
		}
	}
	if m.replaced || len(m.changed) > 0 {
		l.updateFeeds()
	}
	l.session.saw(m.wrote)
	for _, result := range m.ended {
		l.slots.runEnded(result)
	}
	l.slots.undefer(l.Runner.Room())
	for _, name := range m.hinted {
		if f := l.feedOf(name); f != nil {
			f.next = 0
		} else if s := l.slots.byName[name]; s != nil && l.session.isFirstChoice(s, l.Clock.Now()) {
			l.slots.revisit(s, laneClaim)
		}
	}
	for _, name := range m.called {
		l.answerCall(name)
	}
	if m.beat || m.announce {
		l.heartbeat.sendNow()
		l.heartbeat.announce = l.heartbeat.announce || m.announce
	}
	l.leaving = l.leaving || m.leave
}

// answerCall has a job claim the place that its pool keeps for it, if we are its first choice.
func (l *loop) answerCall(name string) {
	s, now := l.slots.byName[name], l.Clock.Now()
	if s == nil && l.feedOf(name) != nil {
		if job := l.Jobs.Get(name); job != nil && l.session.isFirstChoice(newSlot(job), now) {
			s = l.slots.visit(job)
		}
	}
	if s != nil && l.session.isFirstChoice(s, now) {
		l.slots.revisit(s, laneClaim)
	}
}

// readPauses learns the pauses, and revisits the jobs whose pause has changed.
func (l *loop) readPauses(ctx context.Context) error {
	old := l.session.pauses
	if err := l.session.readPauses(ctx); err != nil {
		return err
	}
	l.rewindFeeds()
	for name, s := range l.slots.byName {
		if old.Of(name) != l.session.pauses.Of(name) {
			l.slots.revisit(s, laneChore)
		}
	}
	return nil
}

func (l *loop) leave(ctx context.Context) {
	if l.session.joined == 0 {
		return
	}
	if err := store.Do(ctx, store.CallTimeout, func(ctx context.Context) error { return l.Store.Leave(ctx, l.ID) }); err != nil {
		l.Log.Warn("could not leave the cluster; it will notice the silence", "error", err)
	}
}
