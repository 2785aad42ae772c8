package scheduler

import (
	"context"
	"io"

	"github.com/solocron/solocron/internal/output"
	"github.com/solocron/solocron/internal/store"
)

// Output writes what is kept of a run's output: all of it, or its start and its end.
func (s *Scheduler) Output(ctx context.Context, runID string, w io.Writer) error {
	if _, err := s.Record(ctx, runID); err != nil {
		return err
	}
	_, err := s.copyOutput(ctx, runID, w, 0)
	return err
}

// Follow writes a run's output as it comes, wherever the run is, and returns
// when it has ended. It waits for a run that is queued.
func (s *Scheduler) Follow(ctx context.Context, runID string, w io.Writer) error {
	var offset int64
	for depth := -1; ; depth = 2 {
		// A run's last output is saved no later than its end, so this order misses none.
		r, found, err := s.find(ctx, runID, depth)
		if err != nil {
			return err
		} else if !found && depth < 0 {
			return noSuchRun(runID)
		}
		if offset, err = s.copyOutput(ctx, runID, w, offset); err != nil {
			return err
		}
		if r.Status != store.Running && r.Status != store.Queued {
			return nil
		}
		if err := sleep(ctx, outputEvery); err != nil {
			return err
		}
	}
}

func (s *Scheduler) copyOutput(ctx context.Context, runID string, w io.Writer, offset int64) (int64, error) {
	snapshot, err := s.snapshot(ctx, runID)
	if err != nil {
		return offset, err
	}
	return snapshot.WriteFrom(w, offset)
}

func (s *Scheduler) snapshot(ctx context.Context, runID string) (output.Snapshot, error) {
	return callRedis(ctx, readTimeout, func(ctx context.Context) (snapshot output.Snapshot, err error) {
		stored, err := s.store.Output(ctx, runID)
		if err == nil {
			err = snapshot.UnmarshalBinary(stored)
		}
		return snapshot, err
	})
}
