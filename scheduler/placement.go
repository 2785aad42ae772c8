package scheduler

import (
	"context"
	"slices"
	"time"

	"github.com/cespare/xxhash/v2"

	"github.com/solocron/solocron/internal/store"
)

const (
	// A member is passed over after this long without a heartbeat.
	silentAfter = 2*heartbeat + heartbeat/2

	// The first choice has takeoverGrace to itself. The others look after
	// takeoverDelay, a little later, so that their clocks' error cannot matter.
	takeoverGrace = 150 * time.Millisecond
	takeoverDelay = 175 * time.Millisecond
	// A first choice that is busy claiming keeps its jobs for this long.
	busyGrace = 900 * time.Millisecond

	// The whole index is swept this often, for what could not be taken before.
	fullSweepEvery = 30 * time.Second
)

// A member is a replica, as of our last heartbeat.
type member struct {
	store.Member
	hash uint64
	peer bool // it is alive, and has the same jobs
}

func silent(m store.Member, now store.Millis) bool { return now.Sub(m.Seen) > silentAfter }

func (e *engine) setMembers(members []store.Member, configHash string) {
	old := e.members
	e.members = make([]member, len(members))
	for i, m := range members {
		e.members[i] = member{m, xxhash.Sum64String(m.ID), m.ConfigHash == configHash && !silent(m, e.view.Now)}
		if m.ID == e.id {
			e.joined = m.Joined
		}
		e.drifted = max(e.drifted, m.Drifted)
	}
	if differ(old, configHash) || differ(e.members, configHash) {
		e.drifted = max(e.drifted, e.view.Now.Add(silentAfter)) // a newcomer hears of it two beats late
	}
}

// drifting reports whether the members have different jobs.
func (e *engine) drifting() bool {
	return len(e.members) > 0 && differ(e.members, e.members[0].ConfigHash)
}

// differ reports whether any member has other jobs than those of a config.
func differ(members []member, configHash string) bool {
	return slices.ContainsFunc(members, func(m member) bool { return m.ConfigHash != configHash })
}

// firstChoice names, by rendezvous hashing, the peer that looks after a job: one
// that can start it or, failing that, one that can record why it does not start.
// Replicas may disagree for a moment. That costs time, and never safety.
func (e *engine) firstChoice(s *slot, now store.Millis) *member {
	var best *member
	var bestScore uint64
	for i := range e.members {
		m := &e.members[i]
		if !m.peer || m.Draining || m.Joined.Add(e.settle) > now {
			continue
		}
		score := mix(m.hash^s.hash) >> 2
		if s.job.runsOn(m.Labels) {
			score |= 1 << 63
			if !m.Full {
				score |= 1 << 62
			}
		}
		if best == nil || score > bestScore {
			best, bestScore = m, score
		}
	}
	return best
}

func (e *engine) isFirstChoice(s *slot, now store.Millis) bool {
	m := e.firstChoice(s, now)
	return m != nil && m.ID == e.id
}

// mix spreads the bits of x, so that no member wins more than its share.
func mix(x uint64) uint64 {
	x *= 0x9e3779b97f4a7c15
	x ^= x >> 32
	return x * 0x9e3779b97f4a7c15
}

// A sweeper reads the overdue part of the index from the newest entry down, so
// that old entries which nobody can take never delay a takeover.
type sweeper struct {
	below     int64        // how many entries the sweep in progress has yet to read
	floor     store.Millis // older entries were read by an earlier sweep
	nextFloor store.Millis
	fullSweep store.Millis // when the floor was last dropped
}

// sweep takes what it can of the newest overdue entries, and starts a sweep of
// the older ones. It reports whether it left any to a busy first choice.
func (e *engine) sweep(newest store.Page) (left bool) {
	if !e.admitted() {
		return false
	}
	if e.below > 0 {
		return e.takeOver(newest.Entries)
	}
	if now := e.view.Now; now.Sub(e.fullSweep) > fullSweepEvery {
		e.floor, e.fullSweep = 0, now
	}
	e.nextFloor = e.view.Now.Add(-busyGrace - heartbeat)
	if left = e.takeOver(newest.Entries); !left {
		e.advance(newest)
	}
	return left
}

func (e *engine) sweepOn(ctx context.Context) error {
	below := e.below
	page, err := callRedis(ctx, callTimeout, func(ctx context.Context) (store.Page, error) { return e.store.PageBelow(ctx, below) })
	if err == nil {
		e.takeOver(page.Entries)
		e.advance(page)
	}
	return err
}

func (e *engine) advance(page store.Page) {
	e.below = page.Below
	if e.below == 0 || len(page.Entries) > 0 && page.Entries[0].Due < e.floor {
		e.below, e.floor = 0, e.nextFloor
	}
}

func (e *engine) takeOver(entries []store.Entry) (left bool) {
	now, room, drifting := e.clock.now(), e.room(), e.drifting()
	for _, entry := range entries {
		s := e.slots[entry.Job]
		if s == nil || s.lane == laneClaim || now.Sub(entry.Due) < takeoverGrace {
			continue
		}
		first := e.firstChoice(s, now)
		ours := first != nil && first.ID == e.id
		switch {
		case s.job.Disabled && drifting: // others may have it enabled
		case room <= 0 || s.job.Disabled || !s.job.runsOn(e.config.Labels):
			if ours && now.Sub(s.stepped) > heartbeat {
				e.revisit(s, laneChore)
			}
		case !ours && first != nil && e.view.Now.Sub(first.Busy) < takeoverGrace && now.Sub(entry.Due) < busyGrace:
			left = true
		default:
			e.revisit(s, laneClaim)
		}
	}
	return left
}
