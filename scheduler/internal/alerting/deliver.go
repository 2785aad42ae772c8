package alerting

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"github.com/solocron/solocron/internal/delivery"
	"github.com/solocron/solocron/internal/retryafter"
	"github.com/solocron/solocron/scheduler/internal/clock"
	"github.com/solocron/solocron/scheduler/internal/events"
	"github.com/solocron/solocron/scheduler/internal/jobset"
	"github.com/solocron/solocron/scheduler/internal/model"
	"github.com/solocron/solocron/scheduler/internal/store"
)

const (
	// The wait before an entry's next attempt is its age, within these bounds.
	minRetryWait, maxRetryWait = time.Second, 5 * time.Minute
	// failureGap follows a notifier's failed attempt. It spares the server and the
	// log, and keeps the part of the outbox that waits for retries short.
	failureGap = time.Second

	// An entry is not tried again once it is as old as these.
	alertLife, pingLife = 24 * time.Hour, 2 * time.Minute
)

var (
	errNoNotifier = errors.New("no replica has this notifier")
	errStalePing  = errors.New("it is too old to send")
)

func lifeOf(e *store.OutboxEntry) time.Duration {
	if e.Notifier == "" {
		return pingLife
	}
	return alertLife
}

// isStale reports whether the entry's last attempt should be well past.
func isStale(e *store.OutboxEntry, now model.Millis) bool {
	return now.Sub(e.Time) > lifeOf(e)+time.Minute
}

// A deliverer works through the entries of one destination.
type deliverer struct {
	Config
	// orphaned says that no replica can send them.
	orphaned bool
	// failure is the error of the latest attempt.
	failure error
}

// deliverAll leaves the rest of a job's entries to the replica that took an earlier one or,
// for a notifier that wants them in order, until an earlier one has been delivered.
func (d *deliverer) deliverAll(ctx context.Context, entries []*store.OutboxEntry, r *report) {
	taken := map[string]bool{}
	for _, e := range entries {
		if taken[e.Job] {
			continue
		}
		reason, cause := d.hopeless(e)
		var notifier jobset.Notifier
		if cause == nil {
			if notifier = d.awaitTurn(ctx, e); notifier.Send == nil {
				return
			}
		}
		held, err := d.hold(ctx, *e, deliveryHold)
		switch {
		case errors.Is(err, store.ErrEntryTaken):
			taken[e.Job] = true
			continue
		case errors.Is(err, store.ErrEntryGone):
		case err != nil:
			return
		case cause != nil:
			d.giveUp(ctx, held, reason, cause)
		default:
			r.attempted = true
			d.deliver(ctx, notifier, held)
			taken[e.Job] = notifier.Ordered && d.failure != nil
		}
		// An entry that waits for a retry comes back with the next read.
		r.gone = append(r.gone, e)
	}
}

// hopeless returns why an entry is given up without an attempt, or a nil error.
func (d *deliverer) hopeless(e *store.OutboxEntry) (events.DropReason, error) {
	switch now := d.Clock.Now(); {
	case e.Notifier == "" && isStale(e, now):
		// Pings come with every run: at a server that hangs, they would pile up for good.
		return events.DropPing, errStalePing
	case d.orphaned:
		return events.DropNoNotifier, errNoNotifier
	case e.Notifier != "" && d.failure != nil && now.Sub(e.Time) >= alertLife:
		// So would alerts that come faster than attempts time out.
		return events.DropFailed, fmt.Errorf("it is a day old, and the notifier still fails: %w", d.failure)
	}
	return "", nil
}

// awaitTurn returns the entry's notifier when it may be called, or else the zero value.
// It looks the notifier up each time, since a reload may have mended it.
func (d *deliverer) awaitTurn(ctx context.Context, e *store.OutboxEntry) (none jobset.Notifier) {
	j := d.Jobs.Get(e.Job)
	if e.Notifier == "" {
		if j == nil || j.Ping == "" {
			return none
		}
		return pinger(j.Ping)
	}
	if d.failure != nil && clock.Sleep(ctx, failureGap) != nil {
		return none
	}
	// A refusal that cannot be read is no reason to hold an alert back.
	if refusal, _ := d.refusal(ctx, e.Notifier); rests(refusal, d.Clock.Now()) {
		return none
	}
	if j == nil || j.Notifiers[e.Notifier].Send == nil {
		if j = d.Jobs.WithNotifier(e.Notifier); j == nil {
			return none
		}
	}
	return j.Notifiers[e.Notifier]
}

// deliver makes one attempt at an entry that this replica holds, and stores what follows from it.
func (d *deliverer) deliver(ctx context.Context, notifier jobset.Notifier, e store.OutboxEntry) {
	e, err := d.attempt(ctx, notifier, e)
	if err != nil && ctx.Err() != nil {
		return // the replica is stopping, which is no fault of the notifier
	}
	if e.Notifier != "" {
		d.Events.Emit(events.Event{Kind: events.AlertAttempted, Notifier: e.Notifier, Err: err})
	}
	log, what := d.about(e)
	if d.failure = nil; err == nil {
		log.Debug("delivered " + what)
		d.discard(ctx, e)
		return
	}
	var reached []string
	if partial, ok := errors.AsType[*delivery.PartialError](err); ok {
		if reached = partial.Reached; partial.Final {
			d.giveUp(ctx, e, events.DropRecipientRefused, err)
			return
		}
	}

	d.failure = err
	reason := events.DropPing
	if e.Notifier != "" {
		reason = events.DropFailed
		d.noteRefusal(ctx, &e.Alert, err)
	}
	age := d.Clock.Now().Sub(e.Time)
	if age >= lifeOf(&e) || e.Kind == model.PingStart { // a late start tells nothing
		d.giveUp(ctx, e, reason, err)
		return
	}
	wait := retryWait(err, age)
	log.Warn("could not deliver "+what+"; trying again", "error", err, "in", min(wait, maxRest).Round(time.Second))
	// If this fails, the entry comes free when its hold runs out.
	_, _ = d.hold(ctx, e, min(wait, maxRetryWait), reached...)
}

// retryWait returns the wait after a failed attempt at an alert of some age.
func retryWait(err error, age time.Duration) time.Duration {
	return max(cmp.Or(retryafter.Of(err), min(age.Abs(), maxRetryWait)), minRetryWait)
}

// giveUp ends an entry that this replica holds, so the cluster logs and counts it once.
func (d *deliverer) giveUp(ctx context.Context, e store.OutboxEntry, reason events.DropReason, cause error) {
	log, what := d.about(e)
	level := slog.LevelError
	if e.Kind == model.PingStart {
		level = slog.LevelWarn
	}
	log.Log(ctx, level, "gave up on "+what, "reason", string(reason), "raised", e.Time.Time(), "error", cause)
	d.Events.Emit(events.Event{Kind: events.AlertDropped, Notifier: e.Notifier, Dropped: reason, Err: cause})
	d.discard(ctx, e)
}

// about returns the log of an entry, and what to call the entry there.
func (d *deliverer) about(e store.OutboxEntry) (log *slog.Logger, what string) {
	if e.Notifier == "" {
		return d.Log.With("job", e.Job, "ping", string(e.Kind)), "a ping"
	}
	return d.Log.With("job", e.Job, "alert", string(e.Kind), "notifier", e.Notifier), "an alert"
}

// hold keeps an entry from other replicas.
func (d *deliverer) hold(ctx context.Context, e store.OutboxEntry, length time.Duration, reached ...string) (store.OutboxEntry, error) {
	until := d.Clock.Now().Add(length)
	return store.Get(ctx, store.CallTimeout, func(ctx context.Context) (store.OutboxEntry, error) {
		return d.Store.Hold(ctx, e, until, reached...)
	})
}

// discard tries a few times. If it fails the alert goes out again, which is the better mistake.
func (d *deliverer) discard(ctx context.Context, e store.OutboxEntry) {
	for range 3 {
		err := store.Do(ctx, store.CallTimeout, func(ctx context.Context) error { return d.Store.Discard(ctx, e) })
		if err == nil || clock.Sleep(ctx, time.Second) != nil {
			return
		}
	}
}
