package scheduler

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/google/uuid"

	"github.com/solocron/solocron/internal/lease"
	"github.com/solocron/solocron/internal/policy"
	"github.com/solocron/solocron/internal/redisconn"
	"github.com/solocron/solocron/internal/store"
)

// A move is a plan for one slot, on its way to Redis.
type move struct {
	*policy.Plan
	slot *slot
	kind moveKind
}

type moveKind uint8

const (
	moveStep moveKind = iota
	moveFinish
	movePutBack
)

// step reads what it must of a batch of jobs, decides on each, and commits the
// decisions in one call. A slot that is not settled by it is back on the agenda.
func (e *engine) step(ctx context.Context, slots []*slot) error {
	if err := e.load(ctx, slots); err != nil {
		for _, s := range slots {
			e.agenda.add(s, laneChore)
		}
		return err
	}

	// A lease is trusted from this moment, which precedes its grant.
	decided := time.Now()
	facts := policy.Facts{
		Now: store.At(e.clock.at(decided)), Local: decided, View: e.view, Pauses: e.pauses, Replica: e.config.Name,
		ConfigSince: e.configSince(), Agreed: max(e.configSince(), e.drifted),
	}
	batch := store.Batch{Member: e.id}
	if e.before == nil {
		if e.view.Paused != e.pausesVersion || !e.admitted() { // the load has just told us so
			for _, s := range slots {
				e.agenda.add(s, laneClaim)
			}
			return nil
		}
		batch.Decided, batch.Version, batch.Joined = facts.Now, e.view.Version, e.joined
	}

	moves, room := make([]move, 0, len(slots)), e.room()
	for _, s := range slots {
		if !e.concerns(s) {
			continue
		}
		m := e.decide(s, facts, room > 0 && !e.unconfirmed)
		if !m.Dirty {
			e.rest(m, facts.Now)
			continue
		}
		if m.Start {
			room--
			m.Grant.Sent, batch.Confirm = decided, confirmTimeout
		}
		moves, batch.Changes = append(moves, m), append(batch.Changes, &m.Change)
	}
	if len(moves) == 0 {
		return nil
	}
	return e.commit(ctx, moves, batch)
}

// load reads the states that the slots lack. One that cannot be read stays nil.
func (e *engine) load(ctx context.Context, slots []*slot) error {
	var names []string
	for _, s := range slots {
		if s.state == nil {
			names = append(names, s.job.Name)
		}
	}
	if len(names) == 0 {
		return nil
	}
	states, err := ask(ctx, e, func(ctx context.Context, w store.Witness) (store.View, []store.Loaded, error) {
		return e.store.Load(ctx, w, names...)
	})
	if err != nil {
		return err
	}
	for i, loaded := range states {
		e.heard(e.slots[names[i]], loaded.State, loaded.Err)
	}
	return nil
}

// heard takes in a job's state as Redis has it.
func (e *engine) heard(s *slot, state *store.State, err error) {
	s.state = state
	if err != nil {
		if !s.damaged {
			e.log.Error("the job cannot run", "job", s.job.Name, "error", err)
		}
		s.damaged = true
		if s.run != nil {
			s.run.putBack = false
			if s.run.ended {
				e.dropRun(s)
			}
		}
		return
	}
	if s.unsure != nil && state.Rev == s.unsure.New.Rev {
		e.publish(s.job, s.unsure)
		s.unsure = nil
	}
	if r := s.run; r != nil && state.Run != nil && state.Run.ID == r.live.ID && state.Run.Stop != "" {
		r.lease.Stop(lease.ErrStopAsked)
	}
}

// concerns reports whether there is a decision to make on a slot. A draining
// replica only sees out its own runs and claims.
func (e *engine) concerns(s *slot) bool {
	return s.state != nil && (s.run != nil || s.claim != "" || !e.runs.closed())
}

func (e *engine) decide(s *slot, facts policy.Facts, room bool) move {
	j, r := s.job, s.run
	facts.Able = room && !j.Disabled && j.runsOn(e.config.Labels) && (r == nil || r.ended)
	facts.LockBusy, facts.Alive, facts.AliveUntil = s.lockBusy, s.alive, s.aliveUntil
	s.lockBusy, s.alive, s.stepped = 0, "", facts.Now
	if facts.Now < facts.View.Quiet {
		facts.LongestTTL = e.longestSilentLease(j.Lock)
	}
	if facts.Claim = s.claim; s.claim == "" {
		facts.Claim = store.NewID()
	}
	if r != nil && r.lease.Trusted() {
		facts.Alive, facts.AliveUntil = r.live.ID, e.trustedUntil(r)
	}

	m := move{slot: s}
	switch {
	case r != nil && r.putBack:
		vouch := r.lease.Trusted() && !r.outcome().Sent
		m.kind, m.Plan = movePutBack, policy.PutBack(&j.policy, s.state, facts, r.live, vouch)
		if vouch {
			m.Restore = &r.lease.Grant
		}
	case r != nil && r.ended:
		m.kind, m.Plan = moveFinish, policy.Finish(&j.policy, s.state, facts, r.live, r.outcome())
		m.Release, m.Output, r.finishSent = &r.lease.Grant, r.lastOutput, true
		m.Chains = slices.DeleteFunc(m.Chains, func(c store.Chain) bool { return e.leadsNowhere(j, c) })
	default:
		m.Plan = policy.Step(&j.policy, s.state, facts)
		if m.Free {
			m.Release = &lease.Grant{Lock: s.state.Run.Lock, Run: s.state.Run.ID, Token: s.token}
		}
		if m.Start {
			if s.claim == "" {
				s.claim, s.token = facts.Claim, uuid.NewString()
			}
			m.Grant = &lease.Grant{
				Lock: j.Lock, Token: s.token, Run: m.New.Run.ID, Holder: e.config.Name, TTL: j.LockTTL, Epoch: e.view.Epoch,
			}
		}
	}
	m.Alerts = e.alertsFor(j, m.Notices, facts.Now)
	return m
}

// leadsNowhere reports and logs a chain to a job that no replica has. Such items
// would pile up in Redis for good.
func (e *engine) leadsNowhere(from *job, c store.Chain) bool {
	if e.jobs.get(c.Job) != nil || differ(e.members, e.jobs.summary().configHash()) {
		return false
	}
	e.log.Warn("no replica has the job that should follow", "job", from.Name, "then", c.Job)
	return true
}

func (e *engine) commit(ctx context.Context, moves []move, batch store.Batch) error {
	sent := time.Now()
	call, cancel := context.WithTimeout(ctx, callTimeout)
	view, results, err := e.store.Commit(call, *e.witness.Load(), batch)
	cancel()
	err = e.learn(view, sent, redisconn.Explain(err))

	confirmed := !errors.Is(err, lease.ErrUnconfirmed)
	if err != nil && confirmed {
		// Failures go to the back, where they cannot keep finishes from a Redis
		// that takes nothing else.
		lane := laneChore
		if errors.Is(err, store.ErrStale) {
			lane = laneClaim
		}
		for _, m := range moves {
			m.slot.unsure = m.Plan
			e.revisit(m.slot, lane)
		}
		return err
	}

	now := e.clock.now()
	for i, m := range moves {
		switch r, s := results[i], m.slot; {
		case m.kind == movePutBack && r.Conflict != nil && r.Conflict.Rev == m.New.Rev:
			// A put-back always writes, so to try again could go on for ever.
			e.applied(m, confirmed, now)
		case r.Conflict != nil || r.Err != nil:
			s.unsure = m.Plan // a re-sent call conflicts with its own first copy
			e.heard(s, r.Conflict, r.Err)
			e.agenda.add(s, laneClaim)
		case r.Blocked != 0:
			if until := max(r.Blocked, now.Add(retryPause)); m.Start {
				s.lockBusy = until
			} else {
				s.alive, s.aliveUntil = m.Reap.Run.ID, until
			}
			e.agenda.add(s, laneClaim)
		default:
			e.applied(m, confirmed, now)
		}
	}
	if full := e.room() <= 0; full != e.saidFull && len(e.members) > 1 {
		e.nextBeat = minTime(e.nextBeat, sent.Add(heartbeat/4))
	}
	return err
}

// applied does what follows from a plan that Redis has taken.
func (e *engine) applied(m move, confirmed bool, now store.Millis) {
	s := m.slot
	s.state, s.unsure = m.New, nil
	e.publish(s.job, m.Plan)
	switch {
	case m.kind == movePutBack:
		s.run.putBack = false
		e.dog.Check(s.run.lease.Lock) // a program may have been first to an empty Redis
		e.agenda.add(s, laneFinish)
		return
	case m.kind == moveFinish:
		e.dropRun(s)
	case m.Start:
		if started := confirmed && m.Grant.Fresh() && e.start(s, m.New.Run, *m.Grant); !started {
			e.agenda.add(s, laneClaim) // the next step finds the claim, and undoes it
			return
		}
	}
	// The state has a new revision, so no earlier claim can still arrive.
	s.claim, s.token = "", ""
	e.rest(m, now)
}

// rest arranges a slot's next step.
func (e *engine) rest(m move, now store.Millis) {
	s := m.slot
	ours := s.run != nil || e.isFirstChoice(s, now)
	wake := m.Wake
	switch {
	case m.Deferred:
		if e.room() <= 0 && !s.deferred && !s.removed && !e.runs.closed() {
			s.deferred, e.deferred = true, append(e.deferred, s)
		}
		if wake <= now {
			wake = 0
		}
	case m.Dirty && m.New.Due != 0 && m.New.Due <= now:
		e.agenda.add(s, laneClaim)
	case !m.Dirty && !ours && now >= e.view.Quiet: // the index has it
		wake = 0
	}
	if s.removed && s.run == nil && s.lane == 0 && !s.deferred {
		delete(e.slots, s.job.Name)
		wake = 0
	}
	e.timers.set(s, s.tick, wake)
	if !ours && s.lane == 0 {
		s.state = nil // it would be stale by the time it is needed
	}
}

func minTime(a, b time.Time) time.Time {
	if b.Before(a) {
		return b
	}
	return a
}
