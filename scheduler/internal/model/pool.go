package model

// A Pool is a limit on how many runs of its jobs execute at once. The zero value is none.
type Pool struct {
	Name  string
	Limit int
}

// PoolBound returns the name under which TTLs has the bound for a pool. No job or job's lock can have it.
func PoolBound(pool string) string { return "pool/" + pool }

// A Ticket is a job's claim to the next free place in a pool.
type Ticket struct {
	Pool string `json:"pool"`
	// Since orders the tickets. It stays the same until the job has started.
	Since Millis `json:"since"`
	// InLine says that the job does nothing more until Redis calls it.
	InLine bool `json:"in_line,omitempty"`
}

// PoolLimits returns the limits that hold for a replica's pools: the lowest that any member has for each.
func (ms Members) PoolLimits(own map[string]int) map[string]int {
	if len(own) == 0 {
		return nil
	}
	limits := make(map[string]int, len(own))
	for name, limit := range own {
		limits[name] = ms.PoolLimit(Pool{name, limit})
	}
	return limits
}

// PoolLimit returns the lowest of a pool's limit and those that the members have for it.
func (ms Members) PoolLimit(pool Pool) int {
	limit := pool.Limit
	for i := range ms {
		if theirs, has := ms[i].Pools[pool.Name]; has {
			limit = min(limit, theirs)
		}
	}
	return limit
}
