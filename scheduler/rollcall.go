package scheduler

import (
	"context"
	"time"

	"github.com/solocron/solocron/internal/lease"
	"github.com/solocron/solocron/internal/store"
)

// enterEpoch distrusts all that the engine has read, for Redis may have
// forgotten any of it.
func (e *engine) enterEpoch(first bool) {
	if !first {
		e.log.Warn("Redis was restarted, failed over or emptied; answering the roll call", "running", e.held)
	}
	e.joined, e.sweeper = 0, sweeper{}
	for _, s := range e.slots {
		e.restart(s)
		if s.run != nil {
			s.run.putBack = true
		}
	}
}

// longestSilentLease bounds a lease on a lock that a replica which has not
// answered could hold. Our own jobs tell, if it is known to have had the same.
func (e *engine) longestSilentLease(lock string) time.Duration {
	_, longest := e.jobs.usersOf(lock)
	own := e.jobs.summary().configHash()
	for _, m := range e.members {
		if m.Seen < e.view.Opened() && (m.Strays || m.ConfigHash != own) {
			longest = max(longest, m.Keep)
		}
	}
	return longest
}

// configSince returns since when some member has had our jobs. If Redis has lost
// their states, their ticks since then are owed a record, whoever writes it.
func (e *engine) configSince() (since store.Millis) {
	own := e.jobs.summary().configHash()
	for _, m := range e.members {
		if m.ConfigHash == own {
			since = since.Sooner(m.ConfigSince)
		}
	}
	return since
}

// checkIn takes one step in answering a roll call: first each run is put back,
// and then a heartbeat carries the answer.
func (e *engine) checkIn(ctx context.Context) error {
	var batch []*slot
	for _, s := range e.slots {
		if s.run != nil && s.run.putBack {
			if batch = append(batch, s); len(batch) == lease.BatchSize {
				break
			}
		}
	}
	if len(batch) > 0 {
		return e.step(ctx, batch)
	}
	return e.beat(ctx)
}
