package engine

import (
	"context"
	"errors"
	"time"

	"github.com/solocron/solocron/internal/lease"
	"github.com/solocron/solocron/scheduler/internal/model"
	"github.com/solocron/solocron/scheduler/internal/policy"
	"github.com/solocron/solocron/scheduler/internal/store"
)

// step is the whole path of a tick, for a batch of jobs at once. A tick takes it
// twice: when its timer fires, to be claimed and started, and when its task has
// returned, to be recorded. A slot that is not done with is back on the agenda.
func (l *loop) step(ctx context.Context, slots []*slot) (err error) {
	// 1. Read the states that we do not have. A job's first choice usually has
	// the one that it wrote last.
	if err := l.load(ctx, slots); err != nil {
		l.slots.agenda.addAll(slots, laneChore)
		return err
	}

	for obstacles := map[*slot]policy.Obstacle{}; len(slots) > 0; {
		// 2. Let policy decide what becomes of each job.
		facts := l.facts()
		proposals, batch := l.decide(slots, facts, obstacles)
		if len(proposals) == 0 {
			break
		}

		// 3. Commit the decisions in one call. Redis applies each only if the job's
		// state is still the one that it was decided on.
		var results []store.Result
		results, err = l.session.commit(ctx, batch)
		confirmed := !errors.Is(err, lease.ErrUnconfirmed)
		if err != nil && confirmed {
			l.retryLater(proposals, err)
			return err
		}

		// 4. Act on the answers.
		slots = nil
		now := l.Clock.Now()
		for i, p := range proposals {
			s, result := p.slot, results[i]
			switch {
			case p.overtaken(result):
				// Another replica came first. Its state is in the answer.
				s.unanswered = p.Plan
				s.claimFailed()
				l.receive(s, store.Loaded{State: result.Conflict, Err: result.Err})
				l.slots.agenda.add(s, laneClaim)
			case result.Blocked != 0:
				// A live lease is in the way. Back to 2, knowing that.
				s.claimFailed()
				slots, obstacles[s] = append(slots, s), p.obstacle(result.Blocked, l.session.view.Now, now)
			case result.PoolFull:
				// So is a full pool.
				s.claimFailed()
				slots, obstacles[s] = append(slots, s), policy.Obstacle{PoolFull: true}
			default:
				l.applied(p)
				l.advance(p, facts.Local, confirmed, now)
				l.spares.put(p.Plan, p.Old)
			}
		}
	}

	// 5. If we have run out of room, or have some again, the others should know soon.
	if full := l.Runner.Room() <= 0; full != l.heartbeat.saidFull && len(l.session.members) > 1 {
		l.heartbeat.sendSoon()
	}
	return err
}

// advance moves a slot to its next phase, once Redis has applied its plan.
func (l *loop) advance(p proposal, decided time.Time, confirmed bool, now model.Millis) {
	switch s := p.slot; s.phase {
	case claiming:
		if !confirmed || !l.start(p, decided) {
			s.claimFailed()
			l.slots.agenda.add(s, laneClaim) // the next step finds the claim, and undoes it
			return
		}
	case unconfirmed:
		s.claimVoided()
	case restoring:
		s.runRestored()
		l.engine.watchdog.Check(s.run.Lease.Lock) // a program may have been first to an empty Redis
		l.slots.agenda.add(s, laneFinish)
		return
	case finishing:
		l.slots.runRecorded(s)
	}
	l.scheduleNextStep(p, now)
}

// start hands a granted claim to the watchdog and the runner. It reports false if
// the grant came too late to be trusted, or the replica has begun to drain. The
// decision precedes the grant, so the lease is trusted from then.
func (l *loop) start(p proposal, decided time.Time) bool {
	live := p.New.Run
	p.Grant.Fence = live.Fence
	grant := lease.Grant{
		Lock: live.Lock, Token: p.Grant.Token, Run: live.ID, Holder: l.Name,
		Fence: live.Fence, TTL: p.Grant.TTL, Sent: decided, Epoch: live.Epoch, Pool: live.Pool,
	}
	if !grant.Fresh() {
		return false
	}
	held := l.engine.watchdog.Adopt(l.runContext, grant)
	run := l.Runner.Start(p.slot.job, live, held, l.onRunEnd)
	if run == nil {
		held.Drop(context.Canceled)
		return false
	}
	l.slots.runStarted(p.slot, &attempt{Run: run, lease: p.Grant})
	l.session.topFence = max(l.session.topFence, live.Fence)
	return true
}

// retryLater follows a commit that failed as a whole, and may have been applied.
func (l *loop) retryLater(proposals []proposal, err error) {
	// Failures go to the last lane, where they cannot keep finishes from a Redis
	// that takes nothing else.
	lane := laneChore
	if errors.Is(err, store.ErrStale) {
		lane = laneClaim
	}
	for _, p := range proposals {
		p.slot.unanswered = p.Plan
		p.slot.claimFailed()
		l.slots.revisit(p.slot, lane)
	}
}

// scheduleNextStep sets a slot's timer for whatever its plan leaves to do.
func (l *loop) scheduleNextStep(p proposal, now model.Millis) {
	s, wake := p.slot, p.Wake
	if s.visitor {
		l.afterVisit(p, now)
		return
	}
	ours := s.run != nil || l.session.isFirstChoice(s, now)
	switch {
	case p.Strayed: // It is now its feed's to hand out.
	case p.Deferred:
		if l.Runner.Room() <= 0 && !s.absent() && !l.Runner.Draining() {
			l.slots.deferUntilRoom(s)
		}
		if wake <= now {
			wake = 0
		}
	case p.Dirty && p.New.Due != 0 && p.New.Due <= now:
		l.slots.agenda.add(s, laneClaim)
	case !p.Dirty && !ours && now >= l.session.view.SilentUntil:
		// The job is another's, and the index of due times will tell us if that one
		// fails. While a silent member holds jobs back they may be missing from it.
		wake = 0
	}
	if l.slots.dropIfDone(s) {
		return
	}
	l.slots.timers.set(s, s.tick, wake)
	if !ours && s.lane == 0 {
		s.state = nil // it would be stale by the time that it is needed
	}
}
