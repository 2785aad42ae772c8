package scheduler

import (
	"sync/atomic"
	"time"

	"github.com/solocron/solocron/internal/store"
)

// A clock tells Redis's time, from its replies and the monotonic clock. It is
// never ahead of Redis, and this machine's wall clock has no say in it.
type clock struct {
	reading atomic.Pointer[reading]
}

// A reading says that Redis's clock had reached redis by local.
type reading struct {
	redis store.Millis
	local time.Time
}

func (r *reading) at(local time.Time) time.Time { return r.redis.Time().Add(local.Sub(r.local)) }

// sample learns from a reply that Redis made at some moment after sent.
func (c *clock) sample(redis store.Millis, sent time.Time) {
	latest := &reading{redis, time.Now()}
	if old := c.reading.Load(); old != nil {
		// The old reading stands if it is closer, and this reply does not disprove it.
		lead := old.at(latest.local).Sub(redis.Time())
		if lead > 0 && lead <= latest.local.Sub(sent)+time.Millisecond {
			return
		}
	}
	c.reading.Store(latest)
}

// at returns Redis's time at a local one, or the local one before any reply.
func (c *clock) at(local time.Time) time.Time {
	if r := c.reading.Load(); r != nil {
		return r.at(local)
	}
	return local
}

func (c *clock) now() store.Millis { return store.At(c.at(time.Now())) }

// until returns how long it is until Redis's clock reaches t.
func (c *clock) until(t store.Millis) time.Duration { return t.Time().Sub(c.at(time.Now())) }

// offset returns how far this machine's wall clock is ahead of Redis's.
func (c *clock) offset() time.Duration {
	now := time.Now()
	return now.Round(0).Sub(c.at(now))
}
