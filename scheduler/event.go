package scheduler

import (
	"slices"
	"sync"
	"sync/atomic"
	"time"
)

// An Event is something that this replica did or saw.
type Event struct {
	Kind     EventKind
	Run      Run           // EventStarted, EventRecorded, EventLeaseLost
	Leases   int           // EventRenewed
	Duration time.Duration // EventRedisCall: the round trip; EventStarted: how late, jitter aside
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

// Observe calls f with each event, as Config.OnEvent is called, until stop is.
func (s *Scheduler) Observe(f func(Event)) (stop func()) {
	s.observers.update(func(list []*func(Event)) []*func(Event) { return append(list, &f) })
	return func() {
		s.observers.update(func(list []*func(Event)) []*func(Event) {
			return slices.DeleteFunc(list, func(other *func(Event)) bool { return other == &f })
		})
	}
}

// observers is a list that is copied on write, since events are far more
// frequent than observers.
type observers struct {
	mu   sync.Mutex
	list atomic.Pointer[[]*func(Event)]
}

func (o *observers) all() []*func(Event) {
	if list := o.list.Load(); list != nil {
		return *list
	}
	return nil
}

func (o *observers) update(change func([]*func(Event)) []*func(Event)) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.list.Store(new(change(slices.Clone(o.all()))))
}

func (o *observers) emit(event Event) {
	for _, f := range o.all() {
		(*f)(event)
	}
}
