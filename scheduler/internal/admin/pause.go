package admin

import (
	"context"
	"fmt"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/solocron/solocron/internal/duration"
	"github.com/solocron/solocron/scheduler/internal/clock"
	"github.com/solocron/solocron/scheduler/internal/jobset"
	"github.com/solocron/solocron/scheduler/internal/model"
	"github.com/solocron/solocron/scheduler/internal/policy"
	"github.com/solocron/solocron/scheduler/internal/store"
)

const maxReason = 500

// Pause keeps a job from starting for d, or until it is resumed if d is zero.
func (a *Admin) Pause(ctx context.Context, name string, d time.Duration, reason string) error {
	j, err := a.lookUp(ctx, name)
	if err != nil {
		return err
	}
	return a.pause(ctx, j, d, reason)
}

// PauseAll is Pause for every job.
func (a *Admin) PauseAll(ctx context.Context, d time.Duration, reason string) error {
	return a.pause(ctx, allJobs(), d, reason)
}

// Resume ends a job's own pause.
func (a *Admin) Resume(ctx context.Context, name string) error {
	j, err := a.lookUp(ctx, name)
	if err != nil {
		return err
	}
	return a.resume(ctx, j)
}

// ResumeAll ends the pause of all jobs.
func (a *Admin) ResumeAll(ctx context.Context) error { return a.resume(ctx, allJobs()) }

func (a *Admin) pause(ctx context.Context, j *jobset.Job, d time.Duration, reason string) error {
	if d < 0 || utf8.RuneCountInString(reason) > maxReason {
		return Refuse(ErrInvalid, fmt.Sprintf("a pause cannot have a negative length, or a reason of over %d characters", maxReason))
	}
	length := "until resumed"
	detail := length
	if d > 0 {
		length = duration.Format(d)
		detail = "for " + length
	}
	if reason != "" {
		detail += ": " + reason
	}
	err := a.changePause(ctx, j, a.newEntry(ctx, model.AuditPause, j.Name, detail), func(p *model.Pause, now model.Millis) {
		if !p.Holds(now) {
			p.Since = now
		}
		if p.Until, p.Reason, p.By = 0, reason, Actor(ctx); d > 0 {
			p.Until = now.Add(d)
		}
	})
	if err == nil {
		a.logOf(ctx).Info("paused", "job", j.Name, "for", length, "reason", reason)
	}
	return err
}

func (a *Admin) resume(ctx context.Context, j *jobset.Job) error {
	err := a.changePause(ctx, j, a.newEntry(ctx, model.AuditResume, j.Name, ""), func(p *model.Pause, now model.Millis) {
		if p.Holds(now) {
			p.Until = now
		}
	})
	if err == nil {
		a.logOf(ctx).Info("resumed", "job", j.Name)
	}
	return err
}

func (a *Admin) changePause(ctx context.Context, j *jobset.Job, entry model.AuditEntry, change func(*model.Pause, model.Millis)) error {
	if j.Each == model.EachStored && !j.IsFamily() {
		return a.changeOwnPause(ctx, j.Name, entry, change)
	}
	scope := j.Name
	if scope == model.AllJobs {
		entry.Job, entry.Detail = "", strings.TrimSpace("all jobs "+entry.Detail)
	}
	return store.Do(ctx, controlTimeout, func(ctx context.Context) error {
		for {
			view, pauses, err := a.store.Pauses(ctx, model.Watermark{})
			if err != nil {
				return err
			}
			if view.Now >= view.RollCallEnd {
				p := pauses[scope]
				change(&p, view.Now)
				p.Changed = max(view.Now, p.Changed+1)
				return a.store.SetPause(ctx, scope, p, entry)
			}
			// Replicas are still putting back the pauses that they knew.
			if err := clock.Sleep(ctx, view.RollCallEnd.Sub(view.Now)); err != nil {
				return err
			}
		}
	})
}

// changeOwnPause is changePause for a stored instance, which keeps its pause in its state.
func (a *Admin) changeOwnPause(ctx context.Context, name string, entry model.AuditEntry, change func(*model.Pause, model.Millis)) error {
	_, err := amend(ctx, a, name, entry, func(j *jobset.Job, st *model.State, facts policy.Facts) (*policy.Plan, struct{}, error) {
		p := model.Applying{}.With(st)[0]
		change(&p, facts.Now)
		return policy.SetPause(&j.Job, st, facts, p), struct{}{}, mustExist(j, st)
	})
	return err
}

// allJobs stands for every job, as the scope of a pause.
func allJobs() *jobset.Job { return &jobset.Job{Job: policy.Job{Name: model.AllJobs}} }
