package jobset

import (
	"slices"

	"github.com/solocron/solocron/internal/jobname"
	"github.com/solocron/solocron/internal/placeholder"
	"github.com/solocron/solocron/internal/schedule"
	"github.com/solocron/solocron/scheduler/internal/model"
)

// IsFamily reports whether the job stands for its instances, and so never runs itself.
func (j *Job) IsFamily() bool { return j.Each != "" && j.Key == "" }

// OwnLocks is the Lock of a family whose instances each have their own.
func OwnLocks(job string) string { return jobname.Instance(job, "*") }

// Instance returns a family's instance, or nil if it can have none of that key. A
// stored one has no schedule until Parser.WithSpec gives it one.
func (j *Job) Instance(key string) *Job {
	if _, listed := slices.BinarySearch(j.Keys, key); !j.IsFamily() || j.Each == model.EachKey && !listed || jobname.Check(key) != nil {
		return nil
	}
	instance := *j
	instance.Name, instance.Key, instance.Family = jobname.Instance(j.Name, key), key, j
	if j.Lock == OwnLocks(j.Name) {
		instance.Lock = instance.Name
	}
	if j.Ping != "" {
		instance.Ping, _ = placeholder.FillURL(j.Ping, map[string]string{"key": key}) // A key suits any part of a URL.
	}
	if slices.ContainsFunc(j.Schedule, (*schedule.Schedule).DependsOnJob) {
		own := Job{Expressions: j.Expressions, Timezone: j.Timezone}
		// If the instance's name picks a date that does not exist or is excluded, the job's ticks serve.
		if own.Name, own.Except = instance.Name, j.Except; new(Parser).Parse(&own) == nil {
			instance.Schedule = own.Schedule
		}
	}
	return &instance
}

// Get returns a job, a family or an instance, or nil.
func (s *Set) Get(name string) *Job { return Find(name, s.Definition) }

// Find returns the job of a name, which may be an instance's, or nil. definition looks up a bare name.
func Find(name string, definition func(string) *Job) *Job {
	job, key := jobname.Split(name)
	j := definition(job)
	if j == nil || job == name {
		return j
	}
	return j.Instance(key)
}

// Archives reports whether a job or an instance keeps its records for a time.
func (s *Set) Archives(name string) bool {
	job, _ := jobname.Split(name)
	s.mu.RLock()
	defer s.mu.RUnlock()
	return s.archiving[job]
}

// Families returns the jobs that have instances, in no order. The slice must not be modified.
func (s *Set) Families() []*Job {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return s.families
}

// Resident returns a job or an instance that this replica keeps a timer for, or nil.
func (s *Set) Resident(name string) *Job {
	j := s.Get(name)
	if j == nil || j.IsFamily() || j.Each == model.EachStored || j.Each == model.EachReplica && !j.RunsOn(s.Replica, s.Labels) {
		return nil
	}
	return j
}

// Residents returns the names of all that this replica keeps a timer for, in no order.
func (s *Set) Residents() []string {
	s.mu.RLock()
	defer s.mu.RUnlock()
	names := make([]string, 0, len(s.byName))
	for _, j := range s.byName {
		names = s.appendResidents(names, j)
	}
	return names
}

func (s *Set) appendResidents(names []string, j *Job) []string {
	switch {
	case j == nil:
	case j.Each == "":
		names = append(names, j.Name)
	case j.Each == model.EachReplica && j.RunsOn(s.Replica, s.Labels) && jobname.Check(s.Replica) == nil:
		names = append(names, jobname.Instance(j.Name, s.Replica))
	default:
		for _, key := range j.Keys {
			names = append(names, jobname.Instance(j.Name, key))
		}
	}
	return names
}

// Followers returns what an entry of a job's Then triggers, or nothing if the set has no such thing.
func (s *Set) Followers(j *Job, then string) []string { return Followers(j, then, s.Definition) }

// Followers is Set.Followers for any jobs. An instance is followed by the instance of
// the same key, and a job that has none by all that the config lists.
func Followers(j *Job, then string, definition func(string) *Job) (names []string) {
	switch next := Find(then, definition); {
	case next == nil || next.Each == model.EachStored:
	case !next.IsFamily():
		return []string{then}
	case j.Key == "":
		for _, key := range next.Keys {
			names = append(names, jobname.Instance(then, key))
		}
	case next.Each == j.Each && next.Instance(j.Key) != nil:
		return []string{jobname.Instance(then, j.Key)}
	}
	return names
}
