package scheduler

import (
	"context"
	"fmt"
	"time"
	"unicode/utf8"

	"github.com/solocron/solocron/internal/duration"
	"github.com/solocron/solocron/internal/store"
)

const maxReason = 500

// Pause keeps a job from starting for d, or until it is resumed if d is zero. A
// run in progress goes on, and ticks are recorded as skipped.
func (s *Scheduler) Pause(ctx context.Context, name string, d time.Duration, reason string) error {
	if _, err := s.lookUp(ctx, name); err != nil {
		return err
	}
	return s.pause(ctx, name, d, reason)
}

// PauseAll pauses every job, present and future, apart from any job's own pause.
func (s *Scheduler) PauseAll(ctx context.Context, d time.Duration, reason string) error {
	return s.pause(ctx, store.AllJobs, d, reason)
}

// Resume ends a job's own pause. The ticks that it skipped are not caught up.
func (s *Scheduler) Resume(ctx context.Context, name string) error {
	if _, err := s.lookUp(ctx, name); err != nil {
		return err
	}
	return s.resume(ctx, name)
}

// ResumeAll ends the pause of all jobs, and leaves each job's own.
func (s *Scheduler) ResumeAll(ctx context.Context) error { return s.resume(ctx, store.AllJobs) }

func (s *Scheduler) pause(ctx context.Context, scope string, d time.Duration, reason string) error {
	if d < 0 || utf8.RuneCountInString(reason) > maxReason {
		return refuse(ErrInvalid, fmt.Sprintf("a pause cannot have a negative length, or a reason of over %d characters", maxReason))
	}
	err := s.changePause(ctx, scope, func(p *store.Pause, now store.Millis) {
		if !p.Holds(now) {
			p.Since = now
		}
		if p.Until, p.Reason = 0, reason; d > 0 {
			p.Until = now.Add(d)
		}
	})
	if err == nil {
		length := "until resumed"
		if d > 0 {
			length = duration.Format(d)
		}
		s.log.Info("paused", "job", scope, "for", length, "reason", reason)
	}
	return err
}

func (s *Scheduler) resume(ctx context.Context, scope string) error {
	err := s.changePause(ctx, scope, func(p *store.Pause, now store.Millis) {
		if p.Holds(now) {
			p.Until = now
		}
	})
	if err == nil {
		s.log.Info("resumed", "job", scope)
	}
	return err
}

func (s *Scheduler) changePause(ctx context.Context, scope string, change func(*store.Pause, store.Millis)) error {
	return tellRedis(ctx, controlTimeout, func(ctx context.Context) error {
		for {
			view, pauses, err := s.store.Pauses(ctx, store.Witness{})
			if err != nil {
				return err
			}
			// Replicas are putting back the pauses that they knew.
			if view.Now < view.Closes {
				if err := sleep(ctx, view.Closes.Sub(view.Now)); err != nil {
					return err
				}
				continue
			}
			p := pauses[scope]
			change(&p, view.Now)
			p.Changed = max(view.Now, p.Changed+1)
			return s.store.SetPause(ctx, scope, p)
		}
	})
}
