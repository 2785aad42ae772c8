package scheduler

import (
	"errors"
	"slices"

	"github.com/solocron/solocron/jobs"
	"github.com/solocron/solocron/scheduler/internal/jobset"
)

// A Middleware wraps a job's task, to trace, log or measure its runs. It is called once
// for each job that is given to the replica, and what it returns is run under the job's lock.
//
// The wrapper must give next its own context, or one derived from it, since that is
// how a task learns that its lock is lost. The job keeps all that follows from its
// own task, such as its default timeout. A job's Cleanup is not wrapped.
type Middleware func(next jobs.Task) jobs.Task

// wrap puts the replica's middleware around the tasks of jobs that have been compiled, and so
// have their traits already.
func (s *Scheduler) wrap(compiled ...*jobset.Job) error {
	for _, j := range compiled {
		for _, middleware := range slices.Backward(s.config.Middleware) {
			if j.Task = middleware(j.Task); j.Task == nil {
				return &JobError{Job: j.Name, Setting: "task", Err: errors.New("a Middleware returned nil for it")}
			}
		}
	}
	return nil
}
