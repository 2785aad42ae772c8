package scheduler

import (
	"context"

	"github.com/solocron/solocron/internal/lease"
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
