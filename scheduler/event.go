package scheduler

import "time"

// An Event is something that this replica did or saw.
type Event struct {
	Kind     EventKind
	Run      Run           // EventStarted, EventRecorded, EventLeaseLost
	Leases   int           // EventRenewed
	Duration time.Duration // EventRedisCall
	Err      error         // EventRedisCall, EventReloaded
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
)
