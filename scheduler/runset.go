package scheduler

import (
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"
)

// A runSet is the runs whose tasks are executing.
type runSet struct {
	mu       sync.Mutex
	runs     map[*run]struct{}
	size     atomic.Int64
	draining atomic.Bool
	idle     chan struct{} // made by close
}

func (set *runSet) add(r *run) bool {
	set.mu.Lock()
	defer set.mu.Unlock()
	if set.closed() {
		return false
	}
	if set.runs == nil {
		set.runs = map[*run]struct{}{}
	}
	set.runs[r] = struct{}{}
	set.size.Add(1)
	return true
}

func (set *runSet) remove(r *run) {
	set.mu.Lock()
	defer set.mu.Unlock()
	delete(set.runs, r)
	if set.size.Add(-1) == 0 && set.closed() {
		close(set.idle)
	}
}

// close refuses further runs, and returns a channel that closes when none is left.
func (set *runSet) close() <-chan struct{} {
	set.mu.Lock()
	defer set.mu.Unlock()
	set.draining.Store(true)
	set.idle = make(chan struct{})
	if len(set.runs) == 0 {
		close(set.idle)
	}
	return set.idle
}

func (set *runSet) closed() bool { return set.draining.Load() }
func (set *runSet) count() int   { return int(set.size.Load()) }

func (set *runSet) all() []*run {
	set.mu.Lock()
	defer set.mu.Unlock()
	return slices.AppendSeq(make([]*run, 0, len(set.runs)), maps.Keys(set.runs))
}

func (set *runSet) longestTTL() (longest time.Duration) {
	for _, r := range set.all() {
		longest = max(longest, r.lease.TTL)
	}
	return longest
}
