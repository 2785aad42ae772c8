package engine

import (
	"math/rand/v2"
	"slices"
	"time"

	"github.com/google/uuid"

	"github.com/solocron/solocron/internal/lease"
	"github.com/solocron/solocron/scheduler/internal/jobset"
	"github.com/solocron/solocron/scheduler/internal/model"
	"github.com/solocron/solocron/scheduler/internal/policy"
	"github.com/solocron/solocron/scheduler/internal/store"
)

// A proposal is a plan for one slot, on its way to Redis.
type proposal struct {
	*policy.Plan
	slot *slot
}

// overtaken reports whether the job's state was no longer the one decided on.
func (p proposal) overtaken(r store.Result) bool {
	// A call that was sent twice conflicts with its own first copy. For most plans
	// the next step finds nothing left to do. But a put-back always writes, so to
	// try it again could go on for ever.
	if p.slot.phase == restoring && r.Conflict != nil && r.Conflict.Rev == p.New.Rev {
		return false
	}
	return r.Conflict != nil || r.Err != nil
}

// obstacle describes the lease that was in the way of the plan, which was answered
// at a time. A lease that was alive then is not asked about again at once.
func (p proposal) obstacle(expiry, answered, now model.Millis) policy.Obstacle {
	if expiry > answered || p.Start {
		expiry = max(expiry, now.Add(retryPause))
	}
	if p.Start {
		// A job that waits for a lock must ask again in time to keep its place.
		return policy.Obstacle{RetryLockAt: min(expiry, now.Add(lease.PollEvery))}
	}
	return policy.Obstacle{Alive: p.Reap.Run.ID, AliveUntil: expiry}
}

// decide makes a plan for each slot, and returns those that change something.
func (l *loop) decide(slots []*slot, facts policy.Facts, obstacles map[*slot]policy.Obstacle) ([]proposal, store.Batch) {
	batch := store.Batch{Member: l.ID, Changes: make([]*model.Change, 0, len(slots))}
	// Runs are put back while the roll call is open. All else waits for its end,
	// and holds only for the view that it was decided on.
	if !l.session.owesCheckIn() {
		if l.session.pausesChanged() || !l.session.admitted() { // the last reply has just said so
			l.slots.agenda.addAll(slots, laneClaim)
			return nil, batch
		}
		batch.Decided, batch.Version, batch.Joined = facts.Now, facts.View.Version, l.session.joined
	}

	proposals, room, claims := make([]proposal, 0, len(slots)), l.Runner.Room(), false
	for _, s := range slots {
		// A draining replica only sees out its own runs and claims.
		if s.state == nil || s.phase == idle && l.Runner.Draining() {
			if s.visitor {
				l.slots.dropIfDone(s)
			}
			continue
		}
		// Runs differ in what they take, so the room that is left is known only once
		// this batch's claims have started.
		if room <= 0 && s.phase == idle && claims {
			l.slots.agenda.add(s, laneClaim)
			continue
		}
		facts.Able, facts.Obstacle, facts.Spare = room > 0 && !l.heartbeat.unconfirmed, obstacles[s], l.spares.take()
		p := proposal{Plan: l.plan(s, facts), slot: s}
		if !p.Dirty {
			l.scheduleNextStep(p, facts.Now)
			l.spares.put(p.Plan, p.New)
			continue
		}
		if p.Start {
			room, claims, batch.Confirm = room-1, true, confirmTimeout
		}
		proposals, batch.Changes = append(proposals, p), append(batch.Changes, &p.Change)
	}
	return proposals, batch
}

// facts returns the facts that hold for every job.
func (l *loop) facts() policy.Facts {
	local, hash := time.Now(), l.Jobs.Summary().ConfigHash()
	since := l.session.configSince(hash)
	return policy.Facts{
		Now: l.Clock.At(local), Local: local, View: l.session.view, Pauses: l.session.pauses, Replica: l.Name,
		Format: l.session.members.Format(), ConfigSince: since, AgreedSince: max(since, l.session.driftedUntil),
		Drifting: l.session.drifting(hash), Joined: l.session.joined,
	}
}

// plan asks policy what the slot's phase calls for, and adds the leases and the
// alerts, which are not policy's to know.
func (l *loop) plan(s *slot, facts policy.Facts) *policy.Plan {
	if s.job.Each == model.EachStored {
		_ = l.respecify(s) // receive has found that the schedule parses, and the job may have changed since
		facts.Able = facts.Able && l.feedOf(s.job.Name) != nil
	}
	job, run := s.job, s.run
	s.lastStep, facts.Seed = facts.Now, rand.Uint64()
	facts.Able = facts.Able && !job.Disabled && job.RunsOn(l.Name, l.Labels) && (run == nil || run.result != nil)
	if !facts.Able && run == nil {
		facts.Shortage = l.session.placement.shortage(job)
	}
	facts.HostAway, facts.Followers = l.session.hostIsAway(job), l.followers(job, facts.Drifting)
	facts.Needs, facts.Outdated = job.Needed(l.Jobs.Definition), s.outdated()
	if len(facts.Needs) > 0 {
		facts.Reach = l.Jobs.Reach
	}
	if facts.Now < facts.View.SilentUntil {
		facts.HeldUntil, _ = l.Jobs.HeldUntil(job, facts.View, l.session.members)
	}
	var trusted bool
	if run != nil {
		until := run.AliveUntil()
		if trusted = time.Until(until) > 0; trusted {
			facts.Alive, facts.AliveUntil = run.Live.ID, l.Clock.At(until)
		}
	}

	var plan *policy.Plan
	switch s.phase {
	case restoring:
		vouch := trusted && !run.finishSent
		if plan = policy.PutBack(&job.Job, s.state, facts, run.Live, vouch); vouch {
			plan.Restore = run.lease
		}
	case finishing:
		facts.Dependents = l.Jobs.Dependents(job)
		plan = policy.Finish(&job.Job, s.state, facts, run.Live, run.result.Outcome, run.finishSent)
		plan.Release, plan.Output, run.finishSent = run.lease, run.result.Output, true
	default:
		plan = l.planStep(s, facts)
	}
	plan.Alerts = job.Alerts(plan.Notices, facts.Now, l.ID)
	// A visitor leaves neither a reservation nor a claim behind. If it cannot start what
	// is due, the reservation runs out, so that it is not handed the same at once.
	plan.Reindex = s.reserved && !plan.Deferred
	plan.Dirty = plan.Dirty || plan.Reindex || s.visitor && s.phase == unconfirmed
	return plan
}

// followers returns Facts.Followers. While replicas differ, another may have a job that this one lacks.
func (l *loop) followers(job *jobset.Job, drifting bool) map[string][]string {
	entries := slices.Concat(job.Then, job.OnFailure)
	if len(entries) == 0 {
		return nil
	}
	followers := make(map[string][]string, len(entries))
	for _, entry := range entries {
		if !drifting || l.Jobs.Get(entry) != nil {
			followers[entry] = l.Jobs.Followers(job, entry)
		}
	}
	return followers
}

// planStep plans for whatever is due, which may be to claim the job, or to undo
// an unconfirmed claim.
func (l *loop) planStep(s *slot, facts policy.Facts) *policy.Plan {
	c := s.claim
	if s.phase != unconfirmed {
		c.id = model.ClaimID(l.ID, store.NewID())
	}
	facts.Claim = c.id
	plan := policy.Step(&s.job.Job, s.state, facts)
	if plan.Unlock {
		run := s.state.Run
		plan.Release = &model.Lease{Lock: run.Lock, Run: run.ID, Token: c.token, Pool: model.Pool{Name: run.Pool}}
	}
	if plan.Start {
		if c.token == "" {
			c.token = uuid.NewString()
		}
		s.claimSent(c)
		plan.Grant = &model.Lease{Lock: s.job.Lock, Token: c.token, Run: plan.New.Run.ID, Holder: l.Name, TTL: s.job.TTL}
		if plan.New.Run.Pool != "" {
			pool, _ := l.Jobs.PoolOf(s.job)
			plan.Grant.Pool = model.Pool{Name: pool.Name, Limit: l.session.members.PoolLimit(pool)}
		}
	}
	return plan
}
