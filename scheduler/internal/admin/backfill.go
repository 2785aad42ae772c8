package admin

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/solocron/solocron/scheduler/internal/jobset"
	"github.com/solocron/solocron/scheduler/internal/model"
	"github.com/solocron/solocron/scheduler/internal/policy"
)

// Backfill queues a job's past ticks from one time through another, and counts them.
func (a *Admin) Backfill(ctx context.Context, name string, from, to time.Time) (ticks int, err error) {
	entry := a.newEntry(ctx, model.AuditBackfill, name, timeDetail("from ", from)+timeDetail(" through ", to))
	item, err := a.enqueue(ctx, entry, nil, func(j *jobset.Job, now model.Millis) (model.Item, error) {
		return backfillItem(j, from, to, now)
	})
	if err != nil {
		return 0, err
	}
	a.logOf(ctx).Info("backfill queued", "job", name, "from", from, "to", to, "ticks", item.Total)
	return int(item.Total), nil
}

// PreviewBackfill returns the item that Backfill would queue.
func (a *Admin) PreviewBackfill(ctx context.Context, name string, from, to time.Time) (model.Item, error) {
	return amend(ctx, a, name, model.AuditEntry{}, func(j *jobset.Job, st *model.State, facts policy.Facts) (*policy.Plan, model.Item, error) {
		item, err := backfillItem(j, from, to, facts.Now)
		return nil, item, cmp.Or(takesRequests(j, st), err)
	})
}

func backfillItem(j *jobset.Job, from, to time.Time, now model.Millis) (model.Item, error) {
	item := model.Item{Cause: model.ByBackfill}
	if from.Unix() <= 0 || to.Before(from) {
		return item, Refuse(ErrInvalid, "from must lie after 1970, and not after to")
	}
	if len(j.Schedule) == 0 && len(j.Needs) > 0 {
		return item, Refuse(ErrInvalid, "the job has no schedule: backfill the jobs that it needs, or trigger it at a past time")
	}
	for tick := j.Schedule.Next(from.Add(-1)); !tick.IsZero() && !tick.After(to) && model.At(tick) <= now; tick = j.Schedule.Next(tick) {
		if item.Tick == 0 {
			item.Tick = model.At(tick)
		} else if item.Through, item.More = model.At(tick), item.More+1; item.More >= policy.MaxBackfill {
			return item, Refuse(ErrInvalid, fmt.Sprintf("the job has more than %d ticks in that time; backfill it in parts", policy.MaxBackfill))
		}
	}
	if item.Total = item.More + 1; item.Tick == 0 {
		return item, Refuse(ErrInvalid, "the job has no past tick in that time")
	}
	return item, nil
}

// CancelBackfill stops and drops what stems from a backfill, and leaves the job's other work.
func (a *Admin) CancelBackfill(ctx context.Context, name string) error {
	entry := a.newEntry(ctx, model.AuditCancel, name, "its backfills")
	_, err := amend(ctx, a, name, entry, func(j *jobset.Job, st *model.State, facts policy.Facts) (*policy.Plan, struct{}, error) {
		plan, err := policy.CancelBackfill(&j.Job, st, facts, entry.ID)
		if errors.Is(err, policy.ErrNoBackfill) {
			err = cmp.Or(mustExist(j, st), Refuse(ErrConflict, fmt.Sprintf("job %q: %v", name, err)))
		}
		return plan, struct{}{}, err
	})
	if err == nil {
		a.logOf(ctx).Info("backfill canceled", "job", name)
	}
	return err
}

// Backfilled counts the ticks of the job's backfills that have not ended: all of them, and those that are over.
func (s *JobStatus) Backfilled() (done, total int64) {
	items := s.Waiting()
	if s.state != nil && s.state.Run != nil {
		items = append(items, s.state.Run.Item)
	}
	left, totals := map[string]int64{}, map[string]int64{}
	for _, item := range items {
		if item.Cause == model.ByBackfill {
			left[item.Origin] += item.More + 1
			totals[item.Origin] = max(totals[item.Origin], item.Total, left[item.Origin]) // The first release drops Total.
		}
	}
	for origin, n := range totals {
		done, total = done+n-left[origin], total+n
	}
	return done, total
}
