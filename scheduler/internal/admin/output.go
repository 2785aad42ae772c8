package admin

import (
	"context"
	"io"
	"math"

	"github.com/solocron/solocron/internal/output"
	"github.com/solocron/solocron/scheduler/internal/clock"
	"github.com/solocron/solocron/scheduler/internal/model"
	"github.com/solocron/solocron/scheduler/internal/store"
)

// Output writes what is kept of a run's output.
func (a *Admin) Output(ctx context.Context, runID string, w io.Writer) error {
	if _, _, err := a.Record(ctx, runID); err != nil {
		return err
	}
	return a.printOutput(ctx, runID, output.NewPrinter(w))
}

// Follow writes a run's output as it comes, and returns when the run has ended.
func (a *Admin) Follow(ctx context.Context, runID string, w io.Writer) error {
	r, _, err := a.Record(ctx, runID)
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
