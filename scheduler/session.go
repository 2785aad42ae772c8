package scheduler

import (
	"context"
	"errors"
	"slices"
	"sync/atomic"
	"time"

	"github.com/solocron/solocron/internal/lease"
	"github.com/solocron/solocron/internal/redisconn"
	"github.com/solocron/solocron/internal/store"
)

// A session is what the engine knows of the namespace as a whole.
type session struct {
	view store.View
	// witness is the engine's to write, and the watchdog reads it too.
	witness atomic.Pointer[store.Witness]
	// before is the witness from before a roll call, until Redis has confirmed
	// our answer. Meanwhile members and pauses stay as they were too.
	before *store.Witness

	members       []member
	joined        store.Millis // zero until Redis lists us in this epoch
	drifted       store.Millis // until when some member may have had other jobs
	pauses        store.Pauses
	pausesVersion int64
	topFence      int64

	nextBeat time.Time
	announce bool
	saidFull bool
	// unconfirmed says that too few of Redis's replicas confirm writes, so a claim would be undone.
	unconfirmed bool
}

// ask makes one call for the engine, and learns from the view in the reply.
func ask[T any](ctx context.Context, e *engine, f func(context.Context, store.Witness) (store.View, T, error)) (T, error) {
	type reply struct {
		view   store.View
		result T
	}
	witness, sent := *e.witness.Load(), time.Now()
	r, err := callRedis(ctx, callTimeout, func(ctx context.Context) (reply, error) {
		view, result, err := f(ctx, witness)
		return reply{view, result}, err
	})
	return r.result, e.learn(r.view, sent, err)
}

// learn takes in the end of a call. It returns store.ErrStale if the reply is
// from another epoch than the request.
func (e *engine) learn(view store.View, sent time.Time, err error) error {
	if view.Epoch == 0 {
		e.observers.emit(Event{Kind: EventRedisCall, Duration: time.Since(sent), Err: err})
		return err
	}
	e.observers.emit(Event{Kind: EventRedisCall, Duration: time.Since(sent)})
	e.clock.sample(view.Now, sent)

	witness := *e.witness.Load()
	if view.Epoch != witness.Epoch {
		if e.before == nil {
			e.before = new(witness)
		}
		e.enterEpoch(witness.Epoch == 0)
		witness.Epoch, err = view.Epoch, store.ErrStale
	} else if e.before == nil {
		witness.Seen = view.Written
	}
	e.view = view
	e.witness.Store(&witness)
	return err
}

// admittedAt returns when the roll call has closed, and every other member has
// had time to hear of this one. Only then can a loss not hide what it does.
func (e *engine) admittedAt() store.Millis { return max(e.view.Closes, e.joined.Add(e.settle)) }

func (e *engine) admitted() bool { return e.joined != 0 && e.clock.now() >= e.admittedAt() }

// beat sends a heartbeat, with the answer to a roll call if one is owed.
func (e *engine) beat(ctx context.Context) error {
	b := store.Beat{ID: e.id, About: e.about(), Keep: e.longestLease(), Announce: e.announce, Grace: takeoverGrace, Confirm: confirmTimeout}
	b.About.ConfigSince = b.About.ConfigSince.Sooner(e.configSince()) // so that it outlives the oldest replica
	b.About.Drifted = e.drifted
	if e.before != nil {
		b.CheckIn = &store.CheckIn{Before: *e.before, Fence: e.topFence, Pauses: e.pauses}
		for _, m := range e.members {
			b.CheckIn.Members = append(b.CheckIn.Members, m.Member)
		}
	}
	pulse, err := ask(ctx, e, func(ctx context.Context, w store.Witness) (store.View, store.Pulse, error) {
		return e.store.Heartbeat(ctx, w, b)
	})
	if e.unconfirmed = errors.Is(err, lease.ErrUnconfirmed); err != nil && !e.unconfirmed {
		return err
	}
	if e.before != nil {
		e.before, e.pausesVersion = nil, -1
		e.witness.Store(&store.Witness{Epoch: e.view.Epoch, Seen: e.view.Written})
	}
	e.announce, e.saidFull = false, b.About.Full
	e.setMembers(pulse.Members, b.About.ConfigHash)

	// The next beat comes just after the next due time, to take over if need be.
	wait := heartbeat
	if pulse.NextDue != 0 {
		wait = min(wait, e.clock.until(pulse.NextDue.Add(takeoverDelay)))
	}
	if e.sweep(pulse.Overdue) {
		wait = 0
	}
	e.nextBeat = time.Now().Add(max(wait, heartbeat/4))

	e.janitor.brief(briefing{e.view, e.drifting()})
	if pulse.Alerts {
		e.courier.bell.ring()
	}
	return err
}

func (s *Scheduler) about() store.About {
	totals := s.jobs.summary()
	about := store.About{
		Name: s.config.Name, Version: s.config.Version, Labels: s.config.Labels,
		Started: store.At(s.clock.at(s.created)), ClockOffset: s.clock.offset().Milliseconds(),
		Running: s.runs.count(), Full: s.room() <= 0, Draining: s.runs.closed(),
		ConfigHash: totals.configHash(), ConfigSince: store.At(s.clock.at(totals.since)),
	}
	about.Strays = slices.ContainsFunc(s.runs.all(), func(r *run) bool {
		j := s.jobs.get(r.job.Name)
		return j == nil || j.Lock != r.job.Lock || j.LockTTL < r.job.LockTTL
	})
	if text := s.configError.Load(); text != nil {
		about.ConfigError = *text
	}
	return about
}

// longestLease bounds the TTL of any lease that this replica holds or could take.
func (e *engine) longestLease() time.Duration {
	return max(e.jobs.summary().longestTTL, e.runs.longestTTL(), heartbeat)
}

// readPauses learns the pauses, and revisits the jobs whose pause has changed.
func (e *engine) readPauses(ctx context.Context) error {
	pauses, err := ask(ctx, e, e.store.Pauses)
	if err != nil {
		return err
	}
	old := e.pauses
	e.pauses, e.pausesVersion = pauses, e.view.Paused
	for name, s := range e.slots {
		if old.Of(name) != pauses.Of(name) {
			e.revisit(s, laneChore)
		}
	}
	return nil
}

// renew is the watchdog's call. It runs beside the engine, so that no burst of
// claims can hold it up.
func (e *engine) renew(ctx context.Context, leases []*lease.Lease) ([]lease.Verdict, error) {
	witness, sent := *e.witness.Load(), time.Now()
	view, verdicts, err := e.store.Renew(ctx, witness, e.id, leases)
	e.observers.emit(Event{Kind: EventRedisCall, Duration: time.Since(sent), Err: redisconn.Explain(err)})
	if err == nil {
		e.observers.emit(Event{Kind: EventRenewed, Leases: len(leases)})
	}
	if view.Epoch > witness.Epoch {
		e.mail.post(func(m *mail) { m.beat = true })
	}
	return verdicts, err
}
