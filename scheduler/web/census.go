package web

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/solocron/solocron/internal/schedule"
	"github.com/solocron/solocron/internal/scope"
	"github.com/solocron/solocron/scheduler"
)

const (
	// A job is read again once its entry is older than censusFresh.
	censusFresh = 500 * time.Millisecond
	// A census that nobody has asked for in censusLife starts over.
	censusLife = 2 * time.Minute
	// censusSprint is how many jobs one poll reads of those that have no entry yet.
	censusSprint = 5 * maxLimit
)

// A census remembers how each of the cluster's jobs stood, so that the dashboard can count
// and filter any number of them while each poll reads only some. It has every job, whoever
// asks, so its users apply the caller's scope.
type census struct {
	mu sync.Mutex
	// names is as the scheduler lists them, and sorted as the dashboard does. Neither is ever modified.
	names, sorted []string
	entries       map[string]censusEntry
	// turn is the index of the name that is read next.
	turn int
	used time.Time
}

// A censusEntry has nothing that depends on who has read the job.
type censusEntry struct {
	state   scheduler.State
	service bool
	// failed is when the job's failure ended, or zero if it has none.
	failed time.Time
	read   time.Time
}

func entryOf(job scheduler.JobStatus) censusEntry {
	entry := censusEntry{state: job.State, service: schedule.IsAlways(job.Schedule), read: time.Now()}
	if run := job.Failure; run != nil {
		entry.failed = *cmp.Or(run.FinishedAt, &run.Scheduled)
	}
	return entry
}

// is reports whether a job belongs under one of the dashboard's filters.
func (e censusEntry) is(filter string) bool {
	return filter == "" || filter == string(e.state) || filter == failing && !e.failed.IsZero() || filter == services && e.service
}

// compareNames orders names without regard to case.
func compareNames(a, b string) int {
	return cmp.Or(strings.Compare(strings.ToLower(a), strings.ToLower(b)), strings.Compare(a, b))
}

// list returns the names of the jobs that the caller may read, in the dashboard's order. The slice must not be modified.
func (c *census) list(ctx context.Context, s *scheduler.Scheduler) ([]string, error) {
	names, err := s.JobNames(scope.With(ctx, nil))
	if err != nil {
		return nil, err
	}
	return scope.Of(ctx).Filter(c.adopt(names)), nil
}

func (c *census) adopt(names []string) (sorted []string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if time.Since(c.used) > censusLife {
		c.entries = map[string]censusEntry{}
	}
	if c.used = time.Now(); !slices.Equal(names, c.names) {
		c.names, c.sorted = names, slices.SortedFunc(slices.Values(names), compareNames)
		for name := range c.entries {
			if _, listed := slices.BinarySearch(names, name); !listed {
				delete(c.entries, name)
			}
		}
	}
	return c.sorted
}

// note takes in jobs that have just been read. It must follow a call of list.
func (c *census) note(jobs []scheduler.JobStatus) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, job := range jobs {
		c.entries[job.Name] = entryOf(job)
	}
}

// advance reads the jobs whose turn it is.
func (c *census) advance(ctx context.Context, s *scheduler.Scheduler) error {
	for names := range slices.Chunk(c.due(), maxLimit) {
		jobs, err := s.JobsNamed(scope.With(ctx, nil), names)
		if err != nil {
			return err
		}
		c.note(jobs)
	}
	return nil
}

// due picks the jobs that have never been read, those that were running, and the next of the others.
func (c *census) due() []string {
	c.mu.Lock()
	defer c.mu.Unlock()
	var unread, running, others []string
	start, stale := c.turn, time.Now().Add(-censusFresh)
	for i := range c.sorted {
		at := (start + i) % len(c.sorted)
		name := c.sorted[at]
		switch entry, known := c.entries[name]; {
		case !known:
			unread = append(unread, name)
		case entry.read.After(stale):
		case entry.state == scheduler.StateRunning && len(running) < maxLimit:
			running = append(running, name)
		case len(others) < maxLimit:
			others, c.turn = append(others, name), at+1
		}
	}
	return slices.Concat(unread[:min(len(unread), censusSprint)], running, others)
}

// entry returns what is known of a job.
func (c *census) entry(name string) (censusEntry, bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	entry, known := c.entries[name]
	return entry, known
}
