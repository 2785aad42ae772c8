package scheduler

import (
	"context"
	"fmt"
	"slices"

	"github.com/solocron/solocron/internal/scope"
	"github.com/solocron/solocron/scheduler/internal/admin"
)

// A Page selects jobs, in the order of their names.
type Page struct {
	// Limit defaults to 100, and is at most 1,000.
	Limit int
	// Cursor is as the previous page returned it.
	Cursor string
	// Match is a part of the name, in any case.
	Match string
	State State
}

// Jobs returns a page of the cluster's jobs and, unless it is the last, the
// next one's cursor. A page that selects by state may be short and not the last.
func (s *Scheduler) Jobs(ctx context.Context, page Page) (jobs []JobStatus, next string, err error) {
	limit, err := pageLimit(page.Limit)
	if err != nil {
		return nil, "", err
	}
	if err := oneOf(page.State, StateIdle, StateRunning, StateWaiting, StatePaused, StateDisabled); page.State != "" && err != nil {
		return nil, "", admin.Refuse(ErrInvalid, "state "+err.Error())
	}
	found, next, err := s.admin.Jobs(ctx, admin.JobQuery{Limit: limit, After: page.Cursor, Match: page.Match, Activity: admin.Activity(page.State)})
	if err != nil {
		return nil, "", err
	}
	return newJobStatuses(found, scope.Of(ctx)), next, nil
}

func pageLimit(limit int) (int, error) {
	if limit < 0 {
		return 0, admin.Refuse(ErrInvalid, "limit must not be negative")
	} else if limit == 0 {
		return 100, nil
	}
	return min(limit, admin.MaxListed), nil
}

// Job returns the status of a job that any replica has.
func (s *Scheduler) Job(ctx context.Context, name string) (JobStatus, error) {
	status, err := s.admin.Job(ctx, name)
	if err != nil {
		return JobStatus{}, err
	}
	job := newJobStatus(status, scope.Of(ctx))
	job.Queue = newQueue(status, scope.Of(ctx))
	return job, nil
}

// JobNames returns the names of all that Jobs lists, in order, without reading their states.
func (s *Scheduler) JobNames(ctx context.Context) ([]string, error) {
	names, err := s.admin.Names(ctx)
	return slices.Clone(names), err
}

// JobsNamed returns the status of each of up to 1,000 jobs or instances, and leaves out those that do not exist.
func (s *Scheduler) JobsNamed(ctx context.Context, names []string) ([]JobStatus, error) {
	if len(names) > admin.MaxListed {
		return nil, admin.Refuse(ErrInvalid, fmt.Sprintf("ask for at most %d jobs", admin.MaxListed))
	}
	found, err := s.admin.JobsNamed(ctx, names)
	if err != nil {
		return nil, err
	}
	return newJobStatuses(found, scope.Of(ctx)), nil
}

// Locks returns every held lock of the namespace, programs' locks too, by name.
func (s *Scheduler) Locks(ctx context.Context) ([]Lock, error) {
	holders, err := s.admin.Holders(ctx)
	locks := make([]Lock, len(holders))
	for i, holder := range holders {
		locks[i] = newLock(holder)
	}
	return locks, err
}

// Lock returns a held lock, or ErrNotFound if it is free.
func (s *Scheduler) Lock(ctx context.Context, name string) (Lock, error) {
	holder, err := s.admin.Holder(ctx, name)
	return newLock(holder), err
}
