package scheduler

import (
	"context"
	"fmt"
	"math"
	"strconv"
	"time"

	"github.com/solocron/solocron/internal/store"
)

// A HistoryQuery selects records, newest first.
type HistoryQuery struct {
	Limit  int       // 100; at most 1,000
	Cursor string    // as the previous page returned it
	Since  time.Time // leaves out what had ended before
	Status RunStatus
}

// History returns a page of a job's records and, unless it is the last, the
// next one's cursor.
func (s *Scheduler) History(ctx context.Context, job string, q HistoryQuery) (runs []Run, next string, err error) {
	limit, before, err := q.bounds()
	if err != nil {
		return nil, "", err
	}
	dossiers, err := s.dossiers(ctx, -1, job)
	if err != nil {
		return nil, "", err
	}
	// A job that has been removed keeps its history for a while.
	if len(dossiers[0].Records) == 0 {
		if _, err := s.lookUp(ctx, job); err != nil {
			return nil, "", err
		}
	}
	runs = []Run{}
	for _, r := range dossiers[0].Records {
		if r.Seq >= before || q.Status != "" && r.Status != string(q.Status) || r.Finished != 0 && r.Finished.Time().Before(q.Since) {
			continue
		}
		if len(runs) == limit {
			return runs, strconv.FormatInt(r.Seq+1, 10), nil
		}
		runs = append(runs, newRun(job, r))
	}
	return runs, "", nil
}

func (q HistoryQuery) bounds() (limit int, before int64, err error) {
	if err := oneOf(q.Status, RunRunning, RunSucceeded, RunFailed, RunTimedOut, RunCanceled,
		RunInterrupted, RunLost, RunSkipped, RunMissed, RunUnknown); q.Status != "" && err != nil {
		return 0, 0, refuse(ErrInvalid, "status "+err.Error())
	}
	before = math.MaxInt64
	if q.Cursor != "" {
		if before, err = strconv.ParseInt(q.Cursor, 10, 64); err != nil {
			return 0, 0, refuse(ErrInvalid, "the cursor is not one that a page of history gave")
		}
	}
	limit, err = pageLimit(q.Limit)
	return limit, before, err
}

// Recent returns the newest n records of each of up to 1,000 jobs, in one round trip.
func (s *Scheduler) Recent(ctx context.Context, jobs []string, n int) (map[string][]Run, error) {
	if n < 1 || len(jobs) > maxListed {
		return nil, refuse(ErrInvalid, fmt.Sprintf("ask for at least one record, of at most %d jobs", maxListed))
	}
	dossiers, err := s.dossiers(ctx, n, jobs...)
	if err != nil {
		return nil, err
	}
	recent := make(map[string][]Run, len(jobs))
	for i, d := range dossiers {
		runs := make([]Run, min(n, len(d.Records)))
		for k := range runs {
			runs[k] = newRun(jobs[i], d.Records[k])
		}
		recent[jobs[i]] = runs
	}
	return recent, nil
}

// Record returns a run by its id, from the moment it is queued.
func (s *Scheduler) Record(ctx context.Context, runID string) (Run, error) {
	r, found, err := s.find(ctx, runID, -1)
	if err != nil {
		return Run{}, err
	} else if !found {
		return Run{}, noSuchRun(runID)
	}
	return newRun(store.JobOf(runID), r), nil
}

// find looks for a run among its job's newest records, or all if depth is negative.
func (s *Scheduler) find(ctx context.Context, runID string, depth int) (r store.Record, found bool, err error) {
	dossiers, err := s.dossiers(ctx, depth, store.JobOf(runID))
	if err == nil {
		r, found = dossiers[0].Find(runID)
	}
	return r, found, err
}

func (s *Scheduler) dossiers(ctx context.Context, n int, jobs ...string) ([]store.Dossier, error) {
	return callRedis(ctx, readTimeout, func(ctx context.Context) ([]store.Dossier, error) { return s.store.Dossiers(ctx, n, jobs...) })
}

func noSuchRun(id string) error {
	return refuse(ErrNotFound, fmt.Sprintf("there is no run %q; its record may have left the job's history", id))
}

func newRun(job string, r store.Record) Run {
	run := Run{
		ID: r.ID, Job: job, Scheduled: r.Tick.Time(), Through: timeOrNil(r.Through), Ticks: r.More + 1,
		Attempt: r.Attempt, Cause: Cause(r.Cause), Status: RunStatus(r.Status), Replica: r.Replica, Fence: r.Fence,
		StartedAt: timeOrNil(r.Started), FinishedAt: timeOrNil(r.Finished), ExitCode: r.Exit, Error: r.Error, RetryID: r.Retry,
	}
	if r.Status == store.Queued {
		run.Through, run.Ticks = nil, 1 // the id is that of its first tick's run
	}
	return run
}
