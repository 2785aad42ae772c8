package scheduler

import (
	"time"

	"github.com/solocron/solocron/scheduler/internal/events"
)

// An Event is something that this replica did or saw.
type Event struct {
	Kind EventKind
	// Run is set for EventStarted, EventRecorded and EventLeaseLost.
	Run Run
	// Leases is how many leases an EventRenewed renewed.
	Leases int
	// Duration is the round trip of an EventRedisCall, or how late an
	// EventStarted is, not counting its jitter.
	Duration time.Duration
	// Err is why an EventRedisCall, an EventReloaded or an EventAlertAttempted
	// failed, or what led to an EventAlertDropped.
	Err error
	// Notifier is the name of an alert's notifier. It is empty for a ping.
	Notifier string
	// Dropped is the reason of an EventAlertDropped.
	Dropped DropReason
}

// EventKind says which fields of an Event are set. Later releases may add kinds.
type EventKind string

// The kinds of event.
const (
	// EventStarted is a run that starts on this replica.
	EventStarted EventKind = "started"
	// EventRecorded is an outcome that this replica recorded: a run's end, or
	// ticks that did not run. Run.Ticks counts only the ticks just recorded.
	EventRecorded EventKind = "recorded"
	// EventRenewed is a batch of leases renewed.
	EventRenewed EventKind = "renewed"
	// EventLeaseLost is a run of this replica that was stopped for want of its lease.
	EventLeaseLost EventKind = "lease_lost"
	// EventRedisCall is one round trip to Redis.
	EventRedisCall EventKind = "redis_call"
	// EventReloaded is a change of the whole set of jobs, or a failed one.
	EventReloaded EventKind = "reloaded"
	// EventAlertAttempted is one attempt to deliver an alert to a notifier.
	EventAlertAttempted EventKind = "alert_attempted"
	// EventAlertDropped is an alert or a ping that was given up.
	EventAlertDropped EventKind = "alert_dropped"
)

// Observe calls f with each event, as Config.OnEvent is called, until stop is.
func (s *Scheduler) Observe(f func(Event)) (stop func()) {
	return s.events.Observe(func(e events.Event) {
		event := Event{Kind: EventKind(e.Kind), Leases: e.Leases, Duration: e.Duration, Err: e.Err, Notifier: e.Notifier, Dropped: DropReason(e.Dropped)}
		if e.Job != "" {
			event.Run = newRun(e.Job, e.Record, nil)
		}
		f(event)
	})
}
