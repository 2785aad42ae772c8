package admin

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"strings"
	"time"

	"github.com/solocron/solocron/internal/jobname"
	"github.com/solocron/solocron/internal/lease"
	"github.com/solocron/solocron/scheduler/internal/jobset"
	"github.com/solocron/solocron/scheduler/internal/model"
	"github.com/solocron/solocron/scheduler/internal/policy"
	"github.com/solocron/solocron/scheduler/internal/store"
)

// maxExpressions bounds the list in one stored schedule.
const maxExpressions = 32

// A Stored is a stored schedule, or why it could not be put.
type Stored struct {
	Key  string
	Spec *model.Spec
	// NextDue is zero if it has no more ticks.
	NextDue model.Millis
	Err     error
}

// PutSchedules stores schedules in order, and returns them as they then stand. After an
// error, any of them may have been stored.
func (a *Admin) PutSchedules(ctx context.Context, job string, puts []Stored) ([]Stored, error) {
	family, err := a.lookUp(ctx, job)
	if err != nil {
		return nil, err
	}
	if !family.IsFamily() || family.Each != model.EachStored {
		return nil, notStored(job)
	}
	var parser jobset.Parser
	results, made := make([]Stored, len(puts)), make([]*amendment[Stored], len(puts))
	for start, end := 0, 0; start < len(puts); start = end {
		r, keys := &round[Stored]{Admin: a, ofSchedules: true}, map[string]bool{}
		for ; end < len(puts) && len(keys) < lease.BatchSize && !keys[puts[end].Key]; end++ {
			keys[puts[end].Key] = true
			if after, err := specify(&parser, family, puts[end]); err != nil {
				made[end] = &amendment[Stored]{err: Refuse(ErrInvalid, err.Error())}
			} else {
				made[end] = putAmendment(after)
				made[end].entry = a.newEntry(ctx, model.AuditPutSchedule, after.Name, describeSpec(after.Spec))
				r.pending = append(r.pending, made[end])
			}
		}
		if len(r.pending) > 0 {
			if err := r.commit(ctx); err != nil {
				return nil, err
			}
		}
	}
	for i, m := range made {
		results[i], results[i].Err = m.result, m.err
	}
	return results, nil
}

// specify checks a put, and returns the instance as it would be.
func specify(parser *jobset.Parser, family *jobset.Job, put Stored) (*jobset.Job, error) {
	if put.Err != nil {
		return nil, put.Err
	}
	spec := *put.Spec
	spec.Timezone = cmp.Or(spec.Timezone, family.Timezone)
	if err := jobname.Check(put.Key); err != nil {
		return nil, fmt.Errorf("key: %w", err)
	}
	switch {
	case len(spec.Schedule) == 0 || len(spec.Schedule) > maxExpressions:
		return nil, fmt.Errorf("schedule: must be an expression, or a list of 1 to %d", maxExpressions)
	case spec.End != 0 && spec.End < spec.Start:
		return nil, errors.New("end: must not be before start")
	}
	if err := family.CheckParams(spec.Params); err != nil {
		return nil, err
	}
	instance, err := parser.Admit(family.Instance(put.Key), spec)
	if err != nil {
		return nil, err
	}
	for i, s := range instance.Schedule {
		if !s.OneOff().IsZero() && s.Next(time.Unix(0, 0)).IsZero() {
			return nil, fmt.Errorf("schedule: %q is not between start and end", spec.Schedule[i])
		}
	}
	return instance, nil
}

// describeSpec leaves out the params, which may be personal, and which a delete must take away.
func describeSpec(spec *model.Spec) string {
	text := fmt.Sprintf("%.500s in %s", strings.Join(spec.Schedule, "; "), spec.Timezone)
	if spec.Start != 0 {
		text += timeDetail(", from ", spec.Start.Time())
	}
	if spec.End != 0 {
		text += timeDetail(", through ", spec.End.Time())
	}
	return text
}

func putAmendment(after *jobset.Job) *amendment[Stored] {
	return &amendment[Stored]{job: after, plan: func(before *jobset.Job, st *model.State, facts policy.Facts) (*policy.Plan, Stored, error) {
		plan, err := policy.Put(&before.Job, &after.Job, st, facts)
		if err != nil {
			return nil, Stored{}, Refuse(ErrInvalid, err.Error())
		}
		return plan, Stored{Key: after.Key, Spec: plan.New.Spec, NextDue: after.NextRun(plan.New, facts.Now)}, nil
	}}
}

// DeleteSchedule deletes a stored instance, even if no replica has its job.
func (a *Admin) DeleteSchedule(ctx context.Context, job, key string) error {
	family, err := a.storedFamily(ctx, job)
	if err != nil {
		return err
	}
	instance := family.Instance(key)
	if instance == nil {
		return noSuchInstance(job, key)
	}
	found := false // is kept across tries, since the next may find the work of one whose reply was lost
	_, err = (&round[struct{}]{Admin: a, ofSchedules: true}).commitOne(ctx, &amendment[struct{}]{
		job: instance, entry: a.newEntry(ctx, model.AuditDeleteSchedule, instance.Name, ""),
		plan: func(j *jobset.Job, st *model.State, facts policy.Facts) (*policy.Plan, struct{}, error) {
			if found = found || st.Rev != "" && !st.Deleted; !found {
				return nil, struct{}{}, noSuchInstance(job, key)
			}
			return policy.Delete(&j.Job, st, facts), struct{}{}, nil
		},
	})
	if err == nil {
		a.logOf(ctx).Info("schedule deleted", "job", instance.Name)
	}
	return err
}

// Schedule returns a stored schedule.
func (a *Admin) Schedule(ctx context.Context, job, key string) (Stored, error) {
	family, err := a.storedFamily(ctx, job)
	if err != nil {
		return Stored{}, err
	}
	found, err := a.readSchedules(ctx, family, []string{key})
	if err != nil {
		return Stored{}, err
	} else if len(found) == 0 {
		return Stored{}, noSuchInstance(job, key)
	}
	return found[0], nil
}

// Schedules returns the stored schedules that follow a key and, unless they are the last, the key that they end with.
func (a *Admin) Schedules(ctx context.Context, job, after string, limit int) (found []Stored, last string, err error) {
	family, err := a.storedFamily(ctx, job)
	if err != nil {
		return nil, "", err
	}
	keys, err := store.Get(ctx, store.ReadTimeout, func(ctx context.Context) ([]string, error) {
		return a.store.Keys(ctx, job, model.EachStored, after, limit+1)
	})
	if err != nil {
		return nil, "", err
	}
	if len(keys) > limit {
		keys, last = keys[:limit], keys[limit-1]
	}
	found, err = a.readSchedules(ctx, family, keys)
	return found, last, err
}

// readSchedules leaves out the keys that have none.
func (a *Admin) readSchedules(ctx context.Context, family *jobset.Job, keys []string) ([]Stored, error) {
	return store.Get(ctx, store.ReadTimeout, func(ctx context.Context) (found []Stored, err error) {
		var instances []*jobset.Job
		for _, key := range keys {
			if instance := family.Instance(key); instance != nil {
				instances = append(instances, instance)
			}
		}
		view, loaded, err := a.store.Load(ctx, model.Watermark{}, namesOf(instances)...)
		var parser jobset.Parser
		for i, l := range loaded {
			if l.Err != nil {
				return nil, Refuse(ErrConflict, fmt.Sprintf("job %q: %v", instances[i].Name, l.Err))
			} else if l.State.Spec == nil {
				continue
			}
			stored := Stored{Key: instances[i].Key, Spec: l.State.Spec}
			if j, err := parser.WithSpec(instances[i], l.State.Spec); err == nil { // One that this replica cannot parse is still shown.
				stored.NextDue = j.NextRun(l.State, view.Now)
			}
			found = append(found, stored)
		}
		return found, err
	})
}

// storedFamily returns a job that has stored instances, or a stand-in if Redis has some
// and no replica has the job.
func (a *Admin) storedFamily(ctx context.Context, job string) (*jobset.Job, error) {
	family, err := a.lookUp(ctx, job)
	switch {
	case err == nil && family.IsFamily() && family.Each == model.EachStored:
		return family, nil
	case err == nil:
		err = notStored(job)
	case !errors.Is(err, ErrNotFound):
		return nil, err
	}
	keys, readErr := store.Get(ctx, store.ReadTimeout, func(ctx context.Context) ([]string, error) {
		return a.store.Keys(ctx, job, model.EachStored, "", 1)
	})
	if len(keys) == 0 {
		return nil, cmp.Or(readErr, err)
	}
	return &jobset.Job{Job: policy.Job{Name: job, Lock: jobset.OwnLocks(job), Each: model.EachStored, Format: model.InstanceFormat, History: math.MaxInt32}}, nil
}

func notStored(job string) error {
	return Refuse(ErrInvalid, fmt.Sprintf("%q is not a job with each: stored", job))
}

func namesOf(jobs []*jobset.Job) []string {
	names := make([]string, len(jobs))
	for i, j := range jobs {
		names[i] = j.Name
	}
	return names
}
