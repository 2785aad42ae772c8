package engine

import (
	"context"
	"errors"
	"time"

	"github.com/solocron/solocron/internal/lease"
	"github.com/solocron/solocron/scheduler/internal/model"
	"github.com/solocron/solocron/scheduler/internal/store"
)

const (
	// minBeatGap is the least time between two heartbeats that nobody asked for.
	minBeatGap = model.Heartbeat / 4

	// confirmTimeout bounds the wait for Redis's replicas, within a round trip.
	confirmTimeout = store.CallTimeout / 4
)

// heartbeat is when the next one goes out, and how the last one went.
type heartbeat struct {
	next time.Time
	// last is when Redis took the last one.
	last model.Millis
	// announce has the next one make the other replicas beat too.
	announce bool
	// saidFull is whether the last one said that this replica has no room.
	saidFull bool
	// unconfirmed says that too few of Redis's replicas confirmed the last one,
	// so that a claim would only be undone.
	unconfirmed bool
}

func (h *heartbeat) due() bool { return !time.Now().Before(h.next) }
func (h *heartbeat) sendNow()  { h.next = time.Time{} }

func (h *heartbeat) sendSoon() {
	if soon := time.Now().Add(minBeatGap); soon.Before(h.next) {
		h.next = soon
	}
}

// beat sends a heartbeat, with the answer to a roll call if one is owed.
func (l *loop) beat(ctx context.Context) error {
	b := store.Heartbeat{
		ID: l.ID, Info: l.engine.Info(), LongestTTL: l.longestTTL(), Announce: l.heartbeat.announce,
		Grace: takeoverGrace, Confirm: confirmTimeout, CheckIn: l.session.checkIn(),
	}
	// Each member repeats these two, so that they outlive the one that knew them first.
	b.Info.ConfigSince = b.Info.ConfigSince.Sooner(l.session.configSince(b.Info.ConfigHash))
	b.Info.DriftedUntil = l.session.driftedUntil
	b.Pools = l.session.members.PoolLimits(b.Info.Pools)

	reply, err := call(ctx, &l.session, func(ctx context.Context, w model.Watermark) (model.View, store.HeartbeatReply, error) {
		return l.Store.Beat(ctx, w, b)
	})
	if l.heartbeat.unconfirmed = errors.Is(err, lease.ErrUnconfirmed); err != nil && !l.heartbeat.unconfirmed {
		return err
	}
	l.session.checkedIn()
	format := l.session.members.Format()
	l.session.setMembers(reply.Members, b.Info.ConfigHash)
	if l.session.members.Format() > format {
		// An older replica has left, and may have put off the due times of what it could not see.
		l.slots.revisitAll()
	}
	l.noteAwaited()
	l.noteOwnSilence()
	l.watchServices()
	l.heartbeat.announce, l.heartbeat.saidFull = false, b.Info.Full

	// The next beat comes just after the next due time, to take over if need be.
	if reply.AlertsDue || len(reply.Overdue.Entries) > 0 {
		l.rouse()
	}
	wait := l.pace()
	if reply.NextDue != 0 {
		wait = min(wait, l.Clock.Until(reply.NextDue.Add(takeoverDelay)))
	}
	if lookAgain := l.scanNewest(reply.Overdue); lookAgain {
		wait = 0
	}
	l.heartbeat.next = time.Now().Add(max(wait, minBeatGap))

	l.OnHeartbeat(l.session.view, reply.Members)
	if reply.AlertsDue {
		l.OnAlertsDue()
	}
	return err
}

// longestTTL bounds the TTL of any lease that this replica holds or could take.
func (l *loop) longestTTL() time.Duration {
	longest := max(l.Jobs.Summary().LongestTTL, model.Heartbeat)
	for _, run := range l.Runner.Runs() {
		longest = max(longest, run.Lease.TTL)
	}
	return longest
}
