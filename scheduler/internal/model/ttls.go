package model

import (
	"time"

	"github.com/solocron/solocron/internal/jobname"
)

// MaxNamedTTLs keeps a heartbeat small, however many jobs its replica has.
const MaxNamedTTLs = 64

// TTLs bounds the leases that a replica holds or could take. If it misses a roll
// call, each job and each lock waits only for its own bound. All are in milliseconds.
type TTLs struct {
	// Named is by the name of a job or of a lock, or by PoolBound.
	Named map[string]int64 `json:"named,omitempty"`
	// Other is for any name that Named lacks.
	Other int64 `json:"other"`
}

// Of returns the bound for a job, an instance or a lock.
func (t *TTLs) Of(name string) time.Duration {
	job, _ := jobname.Split(name)
	return time.Duration(max(t.Named[name], t.Named[job], t.Other)) * time.Millisecond
}

// Raise makes the bound for a name at least ttl.
func (t *TTLs) Raise(name string, ttl time.Duration) {
	_, named := t.Named[name]
	switch {
	case ttl <= t.Of(name):
	case named || len(t.Named) < MaxNamedTTLs:
		t.Named[name] = ttl.Milliseconds()
	default:
		// The shortest of them all gives up its name.
		shortest := name
		t.Named[name] = ttl.Milliseconds()
		for other, bound := range t.Named {
			if bound < t.Named[shortest] {
				shortest = other
			}
		}
		t.Other = max(t.Other, t.Named[shortest])
		delete(t.Named, shortest)
	}
}
