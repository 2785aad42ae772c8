package scheduler

import (
	"errors"
	"sync"

	"github.com/solocron/solocron/internal/jobname"
	"github.com/solocron/solocron/scheduler/internal/admin"
	"github.com/solocron/solocron/scheduler/internal/events"
	"github.com/solocron/solocron/scheduler/internal/jobset"
)

// definitions is a replica's jobs as they were given, with their defaults. Its
// mutex also keeps changes to the compiled set in order.
type definitions struct {
	sync.RWMutex
	byName map[string]*Job
}

// Add gives this replica a job, before Run or during it. No other replica gets the
// job, and it is not stored: each that is to run it must add it, at each start.
//
// Its Then, OnFailure and Needs may name jobs that are yet to be added. While no replica has
// one that should follow, the run's record says so. The error joins a *JobError for each fault.
// It is ErrInvalid, or ErrConflict if this replica has a job of that name.
func (s *Scheduler) Add(j Job) error { return s.put(j, false) }

// Set is Add, but replaces a job of the same name in one step, so that no tick falls
// between the two. A run in progress goes on. After an error the old job stays.
func (s *Scheduler) Set(j Job) error { return s.put(j, true) }

func (s *Scheduler) put(j Job, replace bool) error {
	j = j.normalized()
	compiled, faults := compile(&j, s.config.Namespace, new(jobset.Parser))
	if len(faults) > 0 {
		return joinFaults(faults)
	}
	if err := s.wrap(compiled); err != nil {
		return err
	}

	d := &s.definitions
	d.Lock()
	defer d.Unlock()
	if d.byName[j.Name] != nil && !replace {
		return &JobError{Job: j.Name, Setting: "name", Err: admin.Refuse(ErrConflict, errNameTaken.Error())}
	}
	if faults := checkNotifiers(&j, ErrConflict, func(name string) *Job { return s.otherWithNotifier(name, j.Name) }); len(faults) > 0 {
		return joinFaults(faults)
	}
	if faults := graphWith(&s.jobs, compiled).check(compiled, map[string]bool{}); len(faults) > 0 {
		return faults[0]
	}
	if d.byName == nil {
		d.byName = map[string]*Job{}
	}
	d.byName[j.Name] = &j
	s.engine.JobChanged(j.Name, s.jobs.Put(compiled))
	s.trimmer.Wake()
	return nil
}

// otherWithNotifier returns one of the jobs but one that have a notifier, or nil. Its caller has locked the definitions.
func (s *Scheduler) otherWithNotifier(name, but string) *Job {
	switch j := s.jobs.WithNotifier(name); {
	case j == nil:
		return nil
	case j.Name != but:
		return s.definitions.byName[j.Name]
	}
	for _, j := range s.definitions.byName {
		if j.Name != but && j.Notify[name] != nil {
			return j
		}
	}
	return nil
}

var errNameTaken = errors.New("is used twice")

// Remove takes a job from this replica. A run in progress goes on, and other
// replicas that have the job still run it: Pause stops it on all of them.
func (s *Scheduler) Remove(name string) error {
	d := &s.definitions
	d.Lock()
	defer d.Unlock()
	if d.byName[name] == nil {
		return admin.NoSuchJob(name, s.jobs.Names())
	}
	delete(d.byName, name)
	s.engine.JobChanged(name, s.jobs.Remove(name))
	return nil
}

// Replace makes jobs this replica's whole set or, if any has a fault, changes
// nothing. Runs in progress go on, also those of a job that is gone.
func (s *Scheduler) Replace(jobs []Job) error {
	byName, compiled, faults := compileAll(jobs, s.config.Namespace)
	if len(faults) > 0 {
		return joinFaults(faults)
	}
	if err := s.wrap(compiled...); err != nil {
		return err
	}
	s.definitions.Lock()
	s.definitions.byName = byName
	s.jobs.Replace(compiled)
	s.definitions.Unlock()

	s.engine.JobsReplaced()
	s.trimmer.Wake()
	if s.started.Load() {
		s.events.Emit(events.Event{Kind: events.Reloaded})
	}
	return nil
}

// ReportConfigError shows in the status, until the next Replace, that this
// replica could not load a newer config. err must hold no secret.
func (s *Scheduler) ReportConfigError(err error) {
	s.engine.ConfigFailed(err)
	s.events.Emit(events.Event{Kind: events.Reloaded, Err: err})
}

// Definition returns one of this replica's jobs, with its defaults written
// out. An instance has that of its job. Its slices and maps must not be modified.
func (s *Scheduler) Definition(name string) (Job, bool) {
	s.definitions.RLock()
	defer s.definitions.RUnlock()
	job, _ := jobname.Split(name)
	if j := s.definitions.byName[job]; j != nil {
		return *j, true
	}
	return Job{}, false
}

// RunsAsOtherUser reports whether any job runs a command as another user, who
// could then reach whatever this replica offers on loopback.
func (s *Scheduler) RunsAsOtherUser() bool { return s.jobs.Summary().OtherUser }
