package engine

import (
	"context"
	"sync/atomic"
	"time"

	"github.com/solocron/solocron/internal/redisconn"
	"github.com/solocron/solocron/scheduler/internal/clock"
	"github.com/solocron/solocron/scheduler/internal/events"
	"github.com/solocron/solocron/scheduler/internal/model"
	"github.com/solocron/solocron/scheduler/internal/store"
)

// A session is the loop's conversation with Redis, and what it has learned there
// of the namespace as a whole. Every call that a promise rests on goes through it.
type session struct {
	self   string // is this member's id
	store  *store.Store
	clock  *clock.Clock
	events *events.Emitter
	// onEpoch is called when a reply is from another epoch than its request.
	onEpoch func(first bool)

	view      model.View
	watermark *atomic.Pointer[model.Watermark]
	// before is the watermark from before a roll call, until Redis has confirmed
	// our check-in. Meanwhile members and pauses stay as they were too.
	before *model.Watermark

	members   model.Members
	placement placement
	// joined is zero until Redis lists us in this epoch.
	joined model.Millis
	// driftedUntil is the latest time at which some member may have had other jobs.
	driftedUntil model.Millis

	pauses        model.Pauses
	pausesVersion int64
	// topFence is the highest fence that this replica has been granted.
	topFence int64
}

// call makes one call, and learns from the view in its reply.
func call[T any](ctx context.Context, s *session, f func(context.Context, model.Watermark) (model.View, T, error)) (T, error) {
	type reply struct {
		view   model.View
		result T
	}
	watermark, sent := *s.watermark.Load(), time.Now()
	r, err := store.Get(ctx, store.CallTimeout, func(ctx context.Context) (reply, error) {
		view, result, err := f(ctx, watermark)
		return reply{view, result}, err
	})
	return r.result, s.learn(r.view, sent, err)
}

// commit is call for a batch, which Commit lets go of by itself when ctx is done.
func (s *session) commit(ctx context.Context, batch store.Batch) ([]store.Result, error) {
	sent := time.Now()
	ctx, cancel := context.WithTimeout(ctx, store.CallTimeout)
	defer cancel()
	view, results, err := s.store.Commit(ctx, *s.watermark.Load(), batch)
	return results, s.learn(view, sent, redisconn.Explain(err))
}

// learn takes in the end of a call. It returns store.ErrStale if the reply is
// from another epoch than the request.
func (s *session) learn(view model.View, sent time.Time, err error) error {
	if view.Epoch == 0 {
		s.events.Emit(events.Event{Kind: events.RedisCall, Duration: time.Since(sent), Err: err})
		return err
	}
	s.events.Emit(events.Event{Kind: events.RedisCall, Duration: time.Since(sent)})
	s.clock.Sample(view.Now, sent)

	watermark := *s.watermark.Load()
	if view.Epoch != watermark.Epoch {
		if s.before == nil {
			s.before = new(watermark)
		}
		s.joined = 0
		s.onEpoch(watermark.Epoch == 0)
		watermark.Epoch, err = view.Epoch, store.ErrStale
	} else if s.before == nil {
		watermark.Seen = view.Written
	}
	s.view = view
	s.watermark.Store(&watermark)
	return err
}

// saw takes in a write that another goroutine of this replica has seen.
func (s *session) saw(w model.Watermark) {
	if s.before != nil {
		if s.before.Epoch == w.Epoch {
			s.before.Seen = max(s.before.Seen, w.Seen)
		}
	} else if own := s.watermark.Load(); own.Epoch == w.Epoch && own.Seen < w.Seen {
		s.watermark.Store(new(w))
	}
}

// admittedAt returns when the roll call has closed, and every other member has
// had time to hear of this one. Only then can a loss not hide what it does.
func (s *session) admittedAt() model.Millis {
	return max(s.view.RollCallEnd, s.joined.Add(s.store.RollCallTime()))
}

func (s *session) admitted() bool { return s.joined != 0 && s.clock.Now() >= s.admittedAt() }

func (s *session) pausesChanged() bool { return s.view.PausesVersion != s.pausesVersion }

func (s *session) readPauses(ctx context.Context) error {
	pauses, err := call(ctx, s, s.store.Pauses)
	if err == nil {
		s.pauses, s.pausesVersion = pauses, s.view.PausesVersion
	}
	return err
}

// setMembers takes in the members of a heartbeat's reply. configHash is our own.
func (s *session) setMembers(members model.Members, configHash string) {
	for _, m := range members {
		if m.ID == s.self {
			s.joined = m.Joined
		}
		s.driftedUntil = max(s.driftedUntil, m.DriftedUntil)
	}
	if s.members.DifferFrom(configHash) || members.DifferFrom(configHash) {
		// The time lies ahead because a member that joins now needs two heartbeats to hear of it.
		s.driftedUntil = max(s.driftedUntil, s.view.Now.Add(model.SilentAfter))
	}
	s.members, s.placement = members, newPlacement(members, configHash, s.view.Now, s.store.RollCallTime())
}

// drifting reports whether another live member has other jobs than those of our config.
func (s *session) drifting(configHash string) bool {
	for i := range s.members {
		if m := &s.members[i]; m.ID != s.self && m.ConfigHash != configHash && !m.Silent(s.view.Now) {
			return true
		}
	}
	return false
}

func (s *session) isFirstChoice(of *slot, now model.Millis) bool {
	m := s.placement.firstChoice(of, now)
	return m != nil && m.ID == s.self
}

// configSince returns since when some member has had the jobs of a config. If
// Redis has lost their states, their ticks since then are owed a record, whoever writes it.
func (s *session) configSince(configHash string) (since model.Millis) {
	for i := range s.members {
		if m := &s.members[i]; m.ConfigHash == configHash {
			since = since.Sooner(m.ConfigSince)
		}
	}
	return since
}
