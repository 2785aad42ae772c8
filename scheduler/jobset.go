package scheduler

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/solocron/solocron/jobs"
)

// Add gives the replica a job, before Run or during it. Its Then may name jobs
// that are yet to be added; while no replica has one, a success only logs a
// warning for it. The error joins a *JobError for each fault.
func (s *Scheduler) Add(j Job) error {
	compiled, faults := compile(j, scheduleCache{})
	if len(faults) > 0 {
		return joinFaults(faults)
	}
	if fault := s.jobs.add(compiled); fault != nil {
		return fault
	}
	s.mail.post(func(m *mail) { m.changed = append(m.changed, j.Name) })
	return nil
}

// Remove takes a job from this replica. A run in progress goes on.
func (s *Scheduler) Remove(name string) error {
	if !s.jobs.remove(name) {
		return noSuchJob(name, s.jobs.names())
	}
	s.mail.post(func(m *mail) { m.changed = append(m.changed, name) })
	return nil
}

// Replace makes jobs the replica's whole set or, if any has a fault, changes
// nothing. Runs in progress go on, also those of a job that is gone.
func (s *Scheduler) Replace(jobs []Job) error {
	set, faults := compileAll(jobs)
	if len(faults) > 0 {
		return joinFaults(faults)
	}
	s.jobs.replace(set)
	s.configError.Store(nil)
	s.mail.post(func(m *mail) { m.replaced, m.announce = true, true })
	if s.started.Load() {
		s.observers.emit(Event{Kind: EventReloaded})
	}
	return nil
}

// ReportConfigError shows in the status, until the next Replace, that this
// replica could not load a newer config. err must hold no secret.
func (s *Scheduler) ReportConfigError(err error) {
	s.configError.Store(new(errorText(err)))
	s.mail.post(func(m *mail) { m.beat = true })
	s.observers.emit(Event{Kind: EventReloaded, Err: err})
}

// Definition returns one of this replica's jobs, with its defaults written
// out. Its slices and maps must not be modified.
func (s *Scheduler) Definition(name string) (Job, bool) {
	if j := s.jobs.get(name); j != nil {
		return j.Job, true
	}
	return Job{}, false
}

// RunsAsOtherUser reports whether any job runs a command as another user, who
// could then reach whatever this replica offers on loopback.
func (s *Scheduler) RunsAsOtherUser() bool { return s.jobs.summary().otherUser }

// A jobSet is the jobs of one replica.
type jobSet struct {
	mu     sync.RWMutex
	byName map[string]*job
	sorted []string // nil until it is asked for
	totals totals
	// sharers is the jobs that name a lock other than their own, by that lock.
	sharers   map[string]*sharers
	notifiers map[string]Notifier
}

// totals is what a set's jobs add up to.
type totals struct {
	hash                    uint64
	since                   time.Time // when the hash last changed
	shortestTTL, longestTTL time.Duration
	otherUser               bool
}

func (t totals) configHash() string { return fmt.Sprintf("%016x", t.hash) }

type sharers struct {
	jobs       []string
	longestTTL time.Duration
}

func (set *jobSet) add(j *job) *JobError {
	set.mu.Lock()
	defer set.mu.Unlock()
	if set.byName[j.Name] != nil {
		return &JobError{Job: j.Name, Setting: "name", Err: errors.New("is used twice")}
	}
	if set.byName == nil {
		set.reset(map[string]*job{})
	}
	set.byName[j.Name] = j
	if fault := findCycle(set.byName, []string{j.Name}, map[string]bool{}); fault != nil {
		delete(set.byName, j.Name)
		return fault
	}
	set.index(j)
	set.totals.since = time.Now()
	return nil
}

func (set *jobSet) remove(name string) bool {
	set.mu.Lock()
	defer set.mu.Unlock()
	if set.byName[name] == nil {
		return false
	}
	delete(set.byName, name)
	set.reset(set.byName)
	return true
}

func (set *jobSet) replace(byName map[string]*job) {
	set.mu.Lock()
	defer set.mu.Unlock()
	for name, j := range byName {
		j.succeed(set.byName[name])
	}
	set.reset(byName)
}

func (set *jobSet) reset(byName map[string]*job) {
	old := set.totals
	set.byName, set.sorted, set.totals = byName, nil, totals{since: time.Now()}
	set.sharers, set.notifiers = map[string]*sharers{}, map[string]Notifier{}
	for _, j := range byName {
		set.index(j)
	}
	if set.totals.hash == old.hash {
		set.totals.since = old.since
	}
}

func (set *jobSet) index(j *job) {
	set.sorted = nil
	t := &set.totals
	t.hash += j.fingerprint
	t.longestTTL = max(t.longestTTL, j.LockTTL)
	if t.shortestTTL == 0 || j.LockTTL < t.shortestTTL {
		t.shortestTTL = j.LockTTL
	}
	switch command := j.Task.(type) {
	case jobs.Command:
		t.otherUser = t.otherUser || command.User != ""
	case *jobs.Command:
		t.otherUser = t.otherUser || command.User != ""
	}
	maps.Copy(set.notifiers, j.Notify)
	if j.Lock != j.Name {
		if set.sharers[j.Lock] == nil {
			set.sharers[j.Lock] = &sharers{}
		}
		shared := set.sharers[j.Lock]
		shared.jobs, shared.longestTTL = append(shared.jobs, j.Name), max(shared.longestTTL, j.LockTTL)
	}
}

func (set *jobSet) get(name string) *job {
	set.mu.RLock()
	defer set.mu.RUnlock()
	return set.byName[name]
}

func (set *jobSet) summary() totals {
	set.mu.RLock()
	defer set.mu.RUnlock()
	return set.totals
}

// names returns the jobs' names in order. The slice must not be modified.
func (set *jobSet) names() []string {
	set.mu.Lock()
	defer set.mu.Unlock()
	if set.sorted == nil {
		set.sorted = slices.Sorted(maps.Keys(set.byName))
	}
	return set.sorted
}

// usersOf returns the jobs that take a lock, and the longest of their TTLs.
func (set *jobSet) usersOf(lock string) (names []string, longestTTL time.Duration) {
	set.mu.RLock()
	defer set.mu.RUnlock()
	if shared := set.sharers[lock]; shared != nil {
		names, longestTTL = slices.Clip(shared.jobs), shared.longestTTL
	}
	if j := set.byName[lock]; j != nil && j.Lock == lock {
		names, longestTTL = append(names, lock), max(longestTTL, j.LockTTL)
	}
	return names, longestTTL
}

// allNotifiers returns a copy of every job's notifiers, by name.
func (set *jobSet) allNotifiers() map[string]Notifier {
	set.mu.RLock()
	defer set.mu.RUnlock()
	return maps.Clone(set.notifiers)
}
