package jobset

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/solocron/solocron/internal/jobname"
	"github.com/solocron/solocron/scheduler/internal/model"
)

// A Set is the jobs of one replica. It is safe for concurrent use, and the zero
// value is empty.
type Set struct {
	// Replica and Labels describe the replica, and are set before any job is added.
	Replica string
	Labels  map[string]string

	mu      sync.RWMutex
	byName  map[string]*Job
	summary Summary
	// These two are nil until they are asked for.
	sorted   []string
	ttls     *model.TTLs
	families []*Job
	// sharers has the jobs that name a lock other than their own, by that lock.
	sharers map[string]lockUsers
	// notifiers has one of the jobs that have a notifier, by the notifier's name.
	notifiers map[string]*Job
	// needing has the jobs that need a job, by its bare name.
	needing map[string][]*Job
	pools   map[string]poolUse
	// archiving has the jobs that keep their records for a time.
	archiving map[string]bool
}

// A poolUse is what the jobs of one pool add up to.
type poolUse struct {
	lowestLimit int
	longestTTL  time.Duration
}

type lockUsers struct {
	jobs       []string
	longestTTL time.Duration
}

// A Summary is what a set's jobs add up to.
type Summary struct {
	hash uint64
	// Since is when the hash last changed.
	Since                   time.Time
	ShortestTTL, LongestTTL time.Duration
	// OtherUser says that some job runs as another user.
	OtherUser bool
	// Far says that some job has a transport.
	Far bool
	// Stored says that some job has stored instances.
	Stored bool
	// Service says that some job is a service.
	Service bool
}

// ConfigHash is equal on all replicas that have the same jobs.
func (s Summary) ConfigHash() string { return fmt.Sprintf("%016x", s.hash) }

// Put adds a job, or replaces the one of its name. It returns the residents that this may change.
func (s *Set) Put(j *Job) (changed []string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.byName == nil {
		s.reset(map[string]*Job{})
	}
	old := s.byName[j.Name]
	j.inherit(old)
	if s.byName[j.Name] = j; old != nil {
		s.reset(s.byName)
	} else {
		s.index(j)
		s.summary.Since = time.Now()
	}
	return s.appendResidents(s.appendResidents(nil, old), j)
}

// Remove takes a job out of the set, and returns the residents that go with it.
func (s *Set) Remove(name string) (changed []string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	changed = s.appendResidents(nil, s.byName[name])
	delete(s.byName, name)
	s.reset(s.byName)
	return changed
}

// Replace makes jobs the whole set.
func (s *Set) Replace(jobs []*Job) {
	s.mu.Lock()
	defer s.mu.Unlock()
	byName := make(map[string]*Job, len(jobs))
	for _, j := range jobs {
		j.inherit(s.byName[j.Name])
		byName[j.Name] = j
	}
	s.reset(byName)
}

func (s *Set) reset(byName map[string]*Job) {
	old := s.summary
	s.byName, s.sorted, s.ttls, s.summary = byName, nil, nil, Summary{Since: time.Now()}
	s.families, s.sharers, s.notifiers = nil, map[string]lockUsers{}, map[string]*Job{}
	s.needing, s.pools, s.archiving = map[string][]*Job{}, map[string]poolUse{}, map[string]bool{}
	for _, j := range byName {
		s.index(j)
	}
	if s.summary.hash == old.hash {
		s.summary.Since = old.Since
	}
}

func (s *Set) index(j *Job) {
	s.sorted, s.ttls = nil, nil
	sum := &s.summary
	sum.hash += j.Fingerprint
	sum.LongestTTL, sum.OtherUser = max(sum.LongestTTL, j.TTL), sum.OtherUser || j.OtherUser
	sum.Far = sum.Far || len(j.Transports) > 0
	if sum.ShortestTTL == 0 || j.TTL < sum.ShortestTTL {
		sum.ShortestTTL = j.TTL
	}
	if j.IsFamily() {
		s.families = append(s.families, j)
	}
	sum.Stored, sum.Service = sum.Stored || j.Each == model.EachStored, sum.Service || j.Service
	s.indexNeeds(j)
	if j.HistoryFor > 0 {
		s.archiving[j.Name] = true
	}
	if pool, use := j.Pool, s.pools[j.Pool.Name]; pool.Name != "" {
		s.pools[pool.Name] = poolUse{min(cmp.Or(use.lowestLimit, pool.Limit), pool.Limit), max(use.longestTTL, j.TTL)}
	}
	for name := range j.Notifiers {
		s.notifiers[name] = j
	}
	if j.Lock != j.Name {
		users := s.sharers[j.Lock]
		s.sharers[j.Lock] = lockUsers{append(users.jobs, j.Name), max(users.longestTTL, j.TTL)}
	}
}

// Definition returns the job or the family that has a bare name, or nil.
func (s *Set) Definition(name string) *Job {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return s.byName[name]
}

// Summary returns what the jobs add up to.
func (s *Set) Summary() Summary {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return s.summary
}

// Names returns the bare names of the jobs and the families, in order. The slice must not be modified.
func (s *Set) Names() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.sorted == nil {
		s.sorted = slices.Sorted(maps.Keys(s.byName))
	}
	return s.sorted
}

// UsersOf returns the jobs that take a lock, and the longest of their TTLs.
func (s *Set) UsersOf(lock string) (names []string, longestTTL time.Duration) {
	s.mu.RLock()
	defer s.mu.RUnlock()
	users := s.sharers[lock]
	names, longestTTL = slices.Clip(users.jobs), users.longestTTL
	job, _ := jobname.Split(lock)
	if j := s.byName[job]; j != nil && (j.Lock == lock && lock == job || lock != job && j.Lock == OwnLocks(job)) {
		names, longestTTL = append(names, lock), max(longestTTL, j.TTL)
	}
	return names, longestTTL
}

// Pools returns the lowest limit that any job gives each pool, or nil if none has one.
func (s *Set) Pools() map[string]int {
	s.mu.RLock()
	defer s.mu.RUnlock()
	if len(s.pools) == 0 {
		return nil
	}
	limits := make(map[string]int, len(s.pools))
	for name, use := range s.pools {
		limits[name] = use.lowestLimit
	}
	return limits
}

// PoolOf returns a job's pool with the lowest limit that any job gives it, and the longest of their TTLs.
func (s *Set) PoolOf(j *Job) (model.Pool, time.Duration) {
	s.mu.RLock()
	defer s.mu.RUnlock()
	use := s.pools[j.Pool.Name]
	return model.Pool{Name: j.Pool.Name, Limit: cmp.Or(use.lowestLimit, j.Pool.Limit)}, use.longestTTL
}

// Notifiers returns the names of every job's notifiers, in order.
func (s *Set) Notifiers() []string {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return slices.Sorted(maps.Keys(s.notifiers))
}

// WithNotifier returns one of the jobs that have a notifier, or nil.
func (s *Set) WithNotifier(name string) *Job {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return s.notifiers[name]
}
