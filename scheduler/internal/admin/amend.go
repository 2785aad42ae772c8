package admin

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/solocron/solocron/internal/lease"
	"github.com/solocron/solocron/scheduler/internal/clock"
	"github.com/solocron/solocron/scheduler/internal/jobset"
	"github.com/solocron/solocron/scheduler/internal/model"
	"github.com/solocron/solocron/scheduler/internal/policy"
	"github.com/solocron/solocron/scheduler/internal/store"
)

const (
	// amendPause is the wait before an amendment is tried again.
	amendPause = 25 * time.Millisecond

	// confirmTimeout bounds the wait for Redis's replicas.
	confirmTimeout = 2 * time.Second
)

// errAgain is an amendment that something came in the way of.
var errAgain = errors.New("the job's state kept changing")

// A planner makes a plan, or none, and says what the caller is to be told. It may be called
// several times. A stored instance is given to it with the schedule that its state has.
type planner[T any] func(*jobset.Job, *model.State, policy.Facts) (*policy.Plan, T, error)

// An amendment is a change to a job's state from outside the engine.
type amendment[T any] struct {
	job  *jobset.Job
	plan planner[T]
	// entry is for the audit trail. Amendments that share one leave it there once.
	entry model.AuditEntry

	result T
	err    error
}

// A round is amendments, each of another job, that are made together.
type round[T any] struct {
	*Admin
	pending []*amendment[T]
	// ofSchedules says that they put or delete stored schedules. They can then be made twice
	// without harm, and Redis's replicas must confirm them.
	ofSchedules bool

	parser jobset.Parser
	// sentIn is the epoch in which a commit has been sent, or zero.
	sentIn int64
}

// amend commits one amendment of the job that has a name.
func amend[T any](ctx context.Context, a *Admin, name string, entry model.AuditEntry, plan planner[T]) (none T, err error) {
	j, err := a.lookUp(ctx, name)
	if err != nil {
		return none, err
	}
	if j.IsFamily() {
		return none, Refuse(ErrInvalid, fmt.Sprintf("job %q has instances: name one, as in %s@KEY", name, name))
	}
	return (&round[T]{Admin: a}).commitOne(ctx, &amendment[T]{job: j, plan: plan, entry: entry})
}

// amendAll makes the same amendment of many jobs, and returns the first error that any has.
func (a *Admin) amendAll(ctx context.Context, jobs []*jobset.Job, entry model.AuditEntry, plan planner[struct{}]) (err error) {
	for batch := range slices.Chunk(jobs, lease.BatchSize) {
		made := make([]*amendment[struct{}], len(batch))
		for i, j := range batch {
			made[i] = &amendment[struct{}]{job: j, plan: plan, entry: entry}
		}
		if err := (&round[struct{}]{Admin: a, pending: made}).commit(ctx); err != nil {
			return err
		}
		for _, m := range made {
			err = cmp.Or(err, m.err)
		}
	}
	return err
}

func (r *round[T]) commitOne(ctx context.Context, m *amendment[T]) (none T, err error) {
	r.pending = append(r.pending, m)
	if err := r.commit(ctx); err != nil {
		return none, err
	}
	return m.result, m.err
}

// commit tries until Redis has answered for each amendment. After an error they must not be read.
func (r *round[T]) commit(ctx context.Context) error {
	return store.Do(ctx, controlTimeout, func(ctx context.Context) error {
		for {
			err := r.try(ctx)
			_, refused := errors.AsType[*refusal](err)
			_, answered := errors.AsType[redis.Error](err)
			// Once a commit is out, only an answer can say whether it was applied.
			inDoubt := err != nil && r.sentIn != 0 && !refused && !answered && !errors.Is(err, lease.ErrUnconfirmed)
			if !errors.Is(err, errAgain) && !inDoubt || clock.Sleep(ctx, amendPause) != nil {
				return err
			}
		}
	})
}

// try makes one attempt at the amendments that are pending.
func (r *round[T]) try(ctx context.Context) error {
	view, pauses, err := r.store.Pauses(ctx, model.Watermark{})
	switch {
	case err != nil:
		return err
	case view.Now < view.RollCallEnd:
		return errAgain
	case r.sentIn != 0 && view.Epoch != r.sentIn && !r.ofSchedules:
		return Refuse(ErrConflict, "Redis was restarted or lost data during the request, which may have taken effect; see the job's history")
	}
	names := make([]string, len(r.pending))
	for i, m := range r.pending {
		names[i] = m.job.Name
	}
	_, loaded, err := r.store.Load(ctx, view.Watermark(), names...)
	if err != nil {
		return err
	}

	var sent []*amendment[T]
	var plans []*policy.Plan
	batch := store.Batch{Version: view.Version}
	for i, m := range r.pending {
		facts := policy.Facts{Now: view.Now, Seed: rand.Uint64(), View: view, Pauses: pauses}
		if plan := r.decide(m, loaded[i], facts); plan != nil {
			sent, plans, batch.Changes = append(sent, m), append(plans, plan), append(batch.Changes, &plan.Change)
			if batch.Audit = append(batch.Audit, model.AuditEntry{}); plan.Dirty {
				batch.Audit[len(sent)-1] = m.entry
			}
		}
	}
	if r.pending = sent; len(sent) == 0 {
		return nil
	}
	if r.sentIn = view.Epoch; r.ofSchedules {
		batch.Confirm = confirmTimeout
	}
	view, results, err := r.store.Commit(ctx, view.Watermark(), batch)
	if errors.Is(err, store.ErrStale) {
		return errAgain
	} else if err != nil {
		return err
	}

	r.onWrite(view.Watermark())
	r.pending = nil
	for i, m := range sent {
		if m.err = results[i].Err; results[i].Conflict != nil {
			r.pending, err = append(r.pending, m), errAgain
		} else if m.err == nil {
			r.events.Recorded(m.job.Name, plans[i].Outcomes)
		}
	}
	return err
}

// decide returns an amendment's plan, or nil if it has an error or nothing to commit.
func (r *round[T]) decide(m *amendment[T], loaded store.Loaded, facts policy.Facts) (plan *policy.Plan) {
	j := m.job
	if m.err = loaded.Err; m.err == nil && j.Each == model.EachStored {
		j, m.err = r.parser.WithSpec(j, loaded.State.Spec)
	}
	if errors.Is(m.err, store.ErrTooNew) {
		m.err = Refuse(ErrConflict, fmt.Sprintf("job %q: %v", m.job.Name, m.err))
	}
	if m.err == nil {
		plan, m.result, m.err = m.plan(j, loaded.State, facts)
	}
	// Redis's replicas confirm only a write. What this finds stored may have had no confirmation yet.
	if m.err != nil || plan == nil || !plan.Dirty && (!r.ofSchedules || r.store.WaitReplicas == 0) {
		return nil
	}
	plan.Alerts = j.Alerts(plan.Notices, facts.Now, r.member)
	return plan
}
