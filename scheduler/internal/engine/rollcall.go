package engine

import (
	"context"

	"github.com/solocron/solocron/internal/lease"
	"github.com/solocron/solocron/scheduler/internal/store"
)

// This file is a replica's side of the roll call. epoch.lua and heartbeat.lua are
// Redis's side, and docs/architecture.md gives the rules with their reasons.

// enterEpoch distrusts all that the loop has read, for Redis may have forgotten any of it.
func (l *loop) enterEpoch(first bool) {
	if !first {
		l.Log.Warn("Redis was restarted, failed over or emptied, or its clock has stepped; answering the roll call", "running", l.slots.runs)
	}
	l.scan = overdueScan{}
	l.rewindFeeds()
	for _, s := range l.slots.byName {
		l.slots.restart(s, l.Clock.Now())
		s.epochChanged()
	}
}

// checkIn takes one step in answering a roll call: first each run is put back,
// and then a heartbeat carries the answer.
func (l *loop) checkIn(ctx context.Context) error {
	var batch []*slot
	for _, s := range l.slots.byName {
		if s.phase == restoring {
			if batch = append(batch, s); len(batch) == lease.BatchSize {
				break
			}
		}
	}
	if len(batch) > 0 {
		return l.step(ctx, batch)
	}
	return l.beat(ctx)
}

func (s *session) owesCheckIn() bool { return s.before != nil }

// checkIn returns the answer to the roll call, or nil if none is owed.
func (s *session) checkIn() *store.CheckIn {
	if !s.owesCheckIn() {
		return nil
	}
	return &store.CheckIn{Before: *s.before, Fence: s.topFence, Members: s.members, Pauses: s.pauses}
}

// checkedIn follows a heartbeat that Redis has taken. If that carried an answer,
// the watermark moves again, and the pauses are read afresh.
func (s *session) checkedIn() {
	if s.owesCheckIn() {
		s.before, s.pausesVersion = nil, -1
		s.watermark.Store(new(s.view.Watermark()))
	}
}

// noteAwaited looks at every job again when a member that was awaited has
// answered late, or has been taken for dead.
func (l *loop) noteAwaited() {
	view, awaited := l.session.view, 0
	for _, m := range l.session.members {
		if view.Now < view.SilentUntil && m.MissedRollCall(view) {
			awaited++
		}
	}
	if awaited < l.awaited {
		l.slots.revisitAll()
	}
	l.awaited = awaited
}
