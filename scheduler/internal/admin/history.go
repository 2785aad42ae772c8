package admin

import (
	"context"
	"slices"

	"github.com/solocron/solocron/internal/runstatus"
	"github.com/solocron/solocron/scheduler/internal/model"
	"github.com/solocron/solocron/scheduler/internal/store"
)

// Histories returns at least the newest n records of each job, in one round trip.
func (a *Admin) Histories(ctx context.Context, n int, jobs ...string) ([]store.JobHistory, error) {
	jobs = slices.Clone(jobs) // The read can outlive this call, and the caller may then reuse its list.
	return store.Get(ctx, store.ReadTimeout, func(ctx context.Context) ([]store.JobHistory, error) { return a.store.Histories(ctx, n, jobs...) })
}

// Record returns a run by its id, from the moment it is queued, and the id of the attempt before it if the history still has one.
func (a *Admin) Record(ctx context.Context, runID string) (r model.Record, previous string, err error) {
	histories, err := a.Histories(ctx, store.AllRecords, model.JobOf(runID))
	if err != nil {
		return r, "", err
	}
	r, found := histories[0].Find(runID)
	if !found {
		r, err = store.Get(ctx, store.ReadTimeout, func(ctx context.Context) (model.Record, error) { return a.store.Archived(ctx, runID) })
		if err == nil && r.ID == "" {
			err = noSuchRun(runID)
		}
		return r, "", err
	}
	for _, earlier := range histories[0].Records {
		if earlier.Retry == runID {
			previous = earlier.ID
		}
	}
	return r, previous, nil
}

// Joined returns the runs that have used a run's success, of the jobs that need it. The
// run's own record cannot name them, since it was written first.
func (a *Admin) Joined(ctx context.Context, runID string) (ids []string, err error) {
	j := a.jobs.Get(model.JobOf(runID))
	if j == nil {
		return nil, nil
	}
	dependents := a.jobs.Dependents(j)
	histories, err := a.Histories(ctx, store.AllRecords, dependents[:min(len(dependents), model.MaxChildren)]...)
	for _, h := range histories {
		for _, item := range slices.Concat(h.State.Queue, h.State.Awaiting) {
			h.Records = append(h.Records, item.Record(runstatus.Queued))
		}
		for _, r := range h.Records {
			if r.Attempt == 1 && slices.Contains(r.Parents, runID) {
				ids = append(ids, r.ID)
			}
		}
	}
	return ids, err
}
