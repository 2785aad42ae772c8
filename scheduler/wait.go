package scheduler

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/solocron/solocron/internal/runstatus"
	"github.com/solocron/solocron/scheduler/internal/clock"
)

// A wait looks again after a pause that doubles, within these bounds.
const minPoll, maxPoll = 2 * time.Millisecond, 250 * time.Millisecond

// Wait waits until a run and its retries have ended, wherever they are, and returns the
// last attempt. A run that did not succeed is no error: see its Status. Wait outlasts an
// outage of Redis, and returns ErrNotFound if the run has no record.
func (s *Scheduler) Wait(ctx context.Context, runID string) (Run, error) {
	for pause := minPoll; ; pause = min(2*pause, maxPoll) {
		run, err := s.Record(ctx, runID)
		switch {
		case errors.Is(err, ErrNotFound):
			return Run{}, err
		case err == nil && run.RetryID != "":
			runID, pause = run.RetryID, minPoll
			continue
		case err == nil && runstatus.Status(run.Status).Ended():
			return run, nil
		}
		if err := clock.Sleep(ctx, pause); err != nil {
			return Run{}, err
		}
	}
}

// WaitReady waits until this replica is able to take runs. If ctx ends first, the
// error says what Ready does too.
func (s *Scheduler) WaitReady(ctx context.Context) error {
	for pause := minPoll; ; pause = min(2*pause, maxPoll/10) {
		reason := s.Ready()
		if reason == nil {
			return nil
		}
		if err := clock.Sleep(ctx, pause); err != nil {
			return fmt.Errorf("%w: %w", err, reason)
		}
	}
}
