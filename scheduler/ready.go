package scheduler

import (
	"context"
	"errors"
	"slices"
	"time"
)

var (
	errNotRunning = errors.New("the scheduler is not running")
	errJoining    = errors.New("joining the cluster")
	errDraining   = errors.New("draining")
)

// Ready returns nil if this replica is able to take runs, or else why not.
func (s *Scheduler) Ready() error {
	if s.runs.closed() {
		return errDraining
	}
	return *s.unready.Load()
}

func (s *Scheduler) setReady(err error) {
	if old := s.unready.Load(); old == nil || *old != nil || err != nil {
		s.unready.Store(new(err))
	}
}

// trouble returns what Redis does that keeps this replica from taking runs, if anything.
func (s *Scheduler) trouble() error {
	if err := *s.unready.Load(); !errors.Is(err, errJoining) && !errors.Is(err, errNotRunning) {
		return err
	}
	return nil
}

// An outage is a series of failed calls with no long gap between them.
type outage struct {
	began, lastFailure time.Time
	logged             []string
}

// report keeps Ready true to the last turn, and logs an outage's start and end.
func (e *engine) report(err error) {
	if err != nil {
		e.fail(err)
		return
	}
	if !e.began.IsZero() && time.Since(e.lastFailure) > heartbeat*3/4 {
		e.log.Info("Redis is back", "outage", e.lastFailure.Sub(e.began).Round(time.Millisecond)+retryPause)
		e.outage = outage{}
	}
	if e.admitted() {
		e.setReady(nil)
	} else {
		e.setReady(errJoining)
	}
}

func (e *engine) fail(err error) {
	e.setReady(err)
	e.nextBeat = time.Time{} // only an answer may end the outage
	if e.lastFailure = time.Now(); e.began.IsZero() {
		e.began = e.lastFailure
	}
	// A network error's text varies with the port, so a few are enough.
	if text := err.Error(); len(e.logged) < 3 && !slices.Contains(e.logged, text) && !errors.Is(err, context.Canceled) {
		e.logged = append(e.logged, text)
		e.log.Error("cannot use Redis; nothing starts until it is back", "error", err)
	}
}
