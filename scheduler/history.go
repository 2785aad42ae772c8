package scheduler

import (
	"context"
	"fmt"
	"io"
	"time"

	"github.com/solocron/solocron/internal/runstatus"
	"github.com/solocron/solocron/internal/scope"
	"github.com/solocron/solocron/scheduler/internal/admin"
	"github.com/solocron/solocron/scheduler/internal/model"
)

// A HistoryQuery selects records, newest first.
type HistoryQuery struct {
	// Limit defaults to 100, and is at most 1,000.
	Limit int
	// Cursor is as the previous page returned it.
	Cursor string
	// Since leaves out what had ended before it.
	Since  time.Time
	Status RunStatus
}

// History returns a page of a job's records and, unless it is the last, the next one's cursor.
// For a job with instances and no HistoryFor, those are of about the last 5,000 runs of them all.
func (s *Scheduler) History(ctx context.Context, job string, q HistoryQuery) (runs []Run, next string, err error) {
	return q.page(ctx, func(q admin.RecordQuery) ([]admin.Entry, string, error) { return s.admin.History(ctx, job, q) })
}

// AllHistory is History across all jobs, by when each record began. Of a job's stored
// instances it has about the last 5,000 runs.
func (s *Scheduler) AllHistory(ctx context.Context, q HistoryQuery) (runs []Run, next string, err error) {
	return q.page(ctx, func(q admin.RecordQuery) ([]admin.Entry, string, error) { return s.admin.AllHistory(ctx, q) })
}

// page checks the query, and has read answer it.
func (q HistoryQuery) page(ctx context.Context, read func(admin.RecordQuery) ([]admin.Entry, string, error)) (runs []Run, next string, err error) {
	status := runstatus.Status(q.Status)
	if err := oneOf(status, runstatus.Recorded()...); status != "" && err != nil {
		return nil, "", admin.Refuse(ErrInvalid, "status "+err.Error())
	}
	limit, err := pageLimit(q.Limit)
	if err != nil {
		return nil, "", err
	}
	entries, next, err := read(admin.RecordQuery{Limit: limit, Cursor: q.Cursor, Since: q.Since, Status: status})
	if err != nil {
		return nil, "", err
	}
	return newRuns(entries, scope.Of(ctx)), next, nil
}

func newRuns(entries []admin.Entry, visible scope.Scope) []Run {
	runs := make([]Run, len(entries))
	for i, e := range entries {
		runs[i] = newRun(e.Job, e.Record, visible)
	}
	return runs
}

// Recent returns the newest n records of each of up to 1,000 jobs, in one round trip and
// a few more for each job with instances.
func (s *Scheduler) Recent(ctx context.Context, jobs []string, n int) (map[string][]Run, error) {
	if n < 1 || len(jobs) > admin.MaxListed {
		return nil, admin.Refuse(ErrInvalid, fmt.Sprintf("ask for at least one record, of at most %d jobs", admin.MaxListed))
	}
	histories, err := s.admin.Histories(ctx, n, jobs...)
	if err != nil {
		return nil, err
	}
	recent := make(map[string][]Run, len(jobs))
	for i, history := range histories {
		runs := make([]Run, min(n, len(history.Records)))
		for k := range runs {
			runs[k] = newRun(jobs[i], history.Records[k], scope.Of(ctx))
		}
		if j := s.jobs.Get(jobs[i]); j != nil && j.IsFamily() {
			entries, err := s.admin.Recent(ctx, j.Name, min(n, admin.MaxListed))
			if err != nil {
				return nil, err
			}
			runs = newRuns(entries, scope.Of(ctx))
		}
		recent[jobs[i]] = runs
	}
	return recent, nil
}

// Record returns a run by its id, from the moment it is queued.
func (s *Scheduler) Record(ctx context.Context, runID string) (Run, error) {
	r, previous, err := s.admin.Record(ctx, runID)
	if err != nil {
		return Run{}, err
	}
	if r.Status == runstatus.Succeeded {
		joined, err := s.admin.Joined(ctx, runID)
		if err != nil {
			return Run{}, err
		}
		r.Children = append(r.Children, joined...)
	}
	run := newRun(model.JobOf(runID), r, scope.Of(ctx))
	run.RetryOf = previous
	return run, nil
}

// Output writes what is kept of a run's output: all of it, or its start and its end.
func (s *Scheduler) Output(ctx context.Context, runID string, w io.Writer) error {
	return s.admin.Output(ctx, runID, w)
}

// Follow writes a run's output as it comes, wherever the run is, and returns
// when it has ended. It waits for a run that is queued.
func (s *Scheduler) Follow(ctx context.Context, runID string, w io.Writer) error {
	return s.admin.Follow(ctx, runID, w)
}
