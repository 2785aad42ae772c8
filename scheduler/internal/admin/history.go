package admin

import (
	"context"
	"io"
	"math"
	"slices"

	"github.com/solocron/solocron/internal/output"
	"github.com/solocron/solocron/internal/runstatus"
	"github.com/solocron/solocron/scheduler/internal/clock"
	"github.com/solocron/solocron/scheduler/internal/model"
	"github.com/solocron/solocron/scheduler/internal/store"
)

// Histories returns at least the newest n records of each job, in one round trip.
func (a *Admin) Histories(ctx context.Context, n int, jobs ...string) ([]store.JobHistory, error) {
	jobs = slices.Clone(jobs) // The read can outlive this call, and the caller may then reuse its list.
	return store.Get(ctx, store.ReadTimeout, func(ctx context.Context) ([]store.JobHistory, error) { return a.store.Histories(ctx, n, jobs...) })
}

// Record returns a run by its id, from the moment it is queued.
func (a *Admin) Record(ctx context.Context, runID string) (model.Record, error) {
	r, _, err := a.Attempt(ctx, runID)
	return r, err
}

// Attempt is Record, with the id of the attempt before the run if the history still has one.
func (a *Admin) Attempt(ctx context.Context, runID string) (r model.Record, previous string, err error) {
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

// Output writes what is kept of a run's output.
func (a *Admin) Output(ctx context.Context, runID string, w io.Writer) error {
	if _, err := a.Record(ctx, runID); err != nil {
		return err
	}
	return a.printOutput(ctx, runID, output.NewPrinter(w))
}

// Follow writes a run's output as it comes, and returns when the run has ended.
func (a *Admin) Follow(ctx context.Context, runID string, w io.Writer) error {
	r, err := a.Record(ctx, runID)
	if err != nil {
		return err
	}
	for ended, printer := r.Status.Ended(), output.NewPrinter(w); ; {
		// A run's last output is saved no later than its end, so reading the
		// output after the record misses none.
		if err := a.printOutput(ctx, runID, printer); err != nil || ended {
			return err
		}
		if err := clock.Sleep(ctx, store.OutputEvery); err != nil {
			return err
		}
		// A run that has not ended is in the job's state, so no history need be read.
		histories, err := a.Histories(ctx, 0, model.JobOf(runID))
		if err != nil {
			return err
		}
		r, found := histories[0].Find(runID)
		ended = !found || r.Status.Ended()
	}
}

// printOutput brings a printer up to what the run has written by now.
func (a *Admin) printOutput(ctx context.Context, runID string, printer *output.Printer) error {
	type page struct {
		output.Piece
		total int64
	}
	for goal := int64(math.MaxInt64); printer.Offset() < goal; {
		offset := printer.Offset()
		p, err := store.Get(ctx, store.ReadTimeout, func(ctx context.Context) (page, error) {
			piece, total, err := a.store.ReadOutput(ctx, runID, offset)
			return page{piece, total}, err
		})
		if err != nil {
			return err
		}
		if err := printer.Print(p.Piece); err != nil || len(p.Data) == 0 {
			return err
		}
		goal = min(goal, p.total)
	}
	return nil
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
