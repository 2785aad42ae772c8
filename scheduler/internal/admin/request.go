package admin

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/solocron/solocron/scheduler/internal/jobset"
	"github.com/solocron/solocron/scheduler/internal/model"
	"github.com/solocron/solocron/scheduler/internal/policy"
	"github.com/solocron/solocron/scheduler/internal/store"
)

// Trigger queues a run for the tick at, or else for the second in which it may start.
func (a *Admin) Trigger(ctx context.Context, name string, at, notBefore time.Time, params map[string]string) (runID string, err error) {
	entry := a.newEntry(ctx, model.AuditTrigger, name, strings.TrimPrefix(timeDetail(", for the tick ", at)+timeDetail(", not before ", notBefore), ", "))
	item, err := a.enqueue(ctx, entry, params, func(_ *jobset.Job, now model.Millis) (model.Item, error) {
		item := model.Item{Cause: model.ByHand, Tick: model.At(at), Ready: now}
		if !notBefore.IsZero() {
			item.Ready = max(model.At(notBefore.Add(time.Millisecond-1)), now)
		}
		if at.IsZero() {
			item.Tick = item.Ready / 1000 * 1000
		} else if item.Tick <= 0 || item.Tick > now {
			return item, Refuse(ErrInvalid, "the tick must lie between 1970 and now, and "+at.Format(time.RFC3339)+" does not; not_before starts a run later")
		}
		return item, nil
	})
	if err != nil {
		return "", err
	}
	a.logOf(ctx).Info("job triggered", "job", name, "run", item.ID)
	return item.ID, nil
}

// takesRequests returns an error if nobody can ask for a run of the job, whatever it is doing.
func takesRequests(j *jobset.Job, st *model.State) error {
	if j.Service {
		return Refuse(ErrInvalid, fmt.Sprintf("job %q is a service, which is kept running: cancel restarts it, and pause stops it", j.Name))
	}
	return mustExist(j, st)
}

// enqueue queues the item that newItem makes for an entry's job, and returns it with its id.
func (a *Admin) enqueue(ctx context.Context, entry model.AuditEntry, params map[string]string, newItem func(*jobset.Job, model.Millis) (model.Item, error)) (model.Item, error) {
	entry.Run = model.RunID(entry.Job, store.NewID())
	return amend(ctx, a, entry.Job, entry, func(j *jobset.Job, st *model.State, facts policy.Facts) (*policy.Plan, model.Item, error) {
		item, err := newItem(j, facts.Now)
		if err = cmp.Or(takesRequests(j, st), err); err != nil {
			return nil, item, err
		}
		item.ID, item.By, item.Params = entry.Run, entry.By, j.ParamsWith(params)
		if err := j.CheckParams(item.Params); err != nil {
			return nil, item, Refuse(ErrInvalid, fmt.Sprintf("job %q: %v", j.Name, err))
		}
		plan, err := policy.Trigger(&j.Job, st, facts, item)
		if err != nil {
			err = Refuse(ErrConflict, fmt.Sprintf("job %q cannot run now: %v", j.Name, err))
		}
		return plan, item, err
	})
}

// Cancel stops the run of a job, or those of all its instances, and drops what is queued.
func (a *Admin) Cancel(ctx context.Context, name string) error {
	j, err := a.lookUp(ctx, name)
	if err != nil {
		return err
	}
	targets := []*jobset.Job{j}
	if j.IsFamily() {
		if targets, err = a.busyInstances(ctx, j); err != nil {
			return err
		}
	}
	entry := a.newEntry(ctx, model.AuditCancel, name, "all of its work")
	cancel := func(target *jobset.Job, st *model.State, facts policy.Facts) (*policy.Plan, struct{}, error) {
		switch {
		case st.Busy():
		case j.IsFamily():
			return nil, struct{}{}, nil
		case target.Each == model.EachStored:
			return nil, struct{}{}, mustExist(target, st)
		}
		plan, err := policy.Cancel(&target.Job, st, facts, entry.ID)
		return plan, struct{}{}, err
	}
	if err := a.amendAll(ctx, targets, entry, cancel); err != nil {
		return err
	}
	a.logOf(ctx).Info("job canceled", "job", name)
	return nil
}

// CancelRun stops one run, or drops it if it waits.
func (a *Admin) CancelRun(ctx context.Context, runID string) error {
	name := model.JobOf(runID)
	if name == "" {
		return noSuchRun(runID)
	}
	entry := a.newEntry(ctx, model.AuditCancel, name, "")
	entry.Run = runID
	_, err := amend(ctx, a, name, entry, func(j *jobset.Job, st *model.State, facts policy.Facts) (*policy.Plan, struct{}, error) {
		plan, err := policy.CancelRun(&j.Job, st, facts, entry.ID, runID)
		if err != nil {
			err = Refuse(ErrConflict, fmt.Sprintf("run %q cannot be canceled: %v", runID, err))
		}
		return plan, struct{}{}, err
	})
	if err == nil {
		a.logOf(ctx).Info("run canceled", "job", name, "run", runID)
	}
	return err
}

// busyInstances returns at least those of a family's instances that have a run or waiting work.
func (a *Admin) busyInstances(ctx context.Context, family *jobset.Job) (instances []*jobset.Job, err error) {
	keys, err := store.Get(ctx, controlTimeout, func(ctx context.Context) ([]string, error) {
		switch family.Each {
		case model.EachStored:
			return a.store.BusyKeys(ctx, family.Name)
		case model.EachReplica:
			return a.store.Keys(ctx, family.Name, family.Each, "", maxHosts)
		}
		return family.Keys, nil
	})
	for _, key := range keys {
		if instance := family.Instance(key); instance != nil {
			instances = append(instances, instance)
		}
	}
	return instances, err
}
