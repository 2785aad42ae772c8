package scheduler

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/solocron/solocron/internal/policy"
	"github.com/solocron/solocron/internal/store"
)

const (
	// controlTimeout bounds a request, which may have to wait out a roll call.
	controlTimeout = 5 * time.Second

	maxBackfill = 1000
)

// Trigger queues a run of a job and returns its id. The run is told at as its
// tick, or the present second if at is zero. It is ErrConflict if the job is
// paused or disabled, or running under OverlapSkip.
func (s *Scheduler) Trigger(ctx context.Context, name string, at time.Time) (runID string, err error) {
	runID = store.NewRunID(name)
	err = s.amend(ctx, name, func(j *job, st *store.State, facts policy.Facts) (*policy.Plan, error) {
		item := store.Item{ID: runID, Cause: store.ByHand, Tick: facts.Now / 1000 * 1000}
		if !at.IsZero() {
			if item.Tick = store.At(at); item.Tick > facts.Now || item.Tick <= 0 {
				return nil, refuse(ErrInvalid, "the tick must lie between 1970 and now, and "+at.Format(time.RFC3339)+" does not")
			}
		}
		return enqueue(j, st, facts, item)
	})
	if err != nil {
		return "", err
	}
	s.log.Info("job triggered", "job", name, "run", runID)
	return runID, nil
}

// Backfill queues a job's past ticks from one time through another, at most
// 1,000, to run again in order. It returns how many there are.
func (s *Scheduler) Backfill(ctx context.Context, name string, from, to time.Time) (ticks int, err error) {
	if from.Unix() <= 0 || to.Before(from) {
		return 0, refuse(ErrInvalid, "from must lie after 1970, and not after to")
	}
	item := store.Item{ID: store.NewRunID(name), Cause: store.ByBackfill}
	err = s.amend(ctx, name, func(j *job, st *store.State, facts policy.Facts) (*policy.Plan, error) {
		ticks = 0
		schedule := j.policy.Schedule
		for tick := schedule.Next(from.Add(-1)); !tick.IsZero() && !tick.After(to) && store.At(tick) <= facts.Now; tick = schedule.Next(tick) {
			if ticks++; ticks == 1 {
				item.Tick = store.At(tick)
			} else if item.Through, item.More = store.At(tick), int64(ticks-1); ticks > maxBackfill {
				return nil, refuse(ErrInvalid, fmt.Sprintf("the job has more than %d ticks in that time; backfill it in parts", maxBackfill))
			}
		}
		if ticks == 0 {
			return nil, refuse(ErrInvalid, "the job has no past tick in that time")
		}
		return enqueue(j, st, facts, item)
	})
	if err != nil {
		return 0, err
	}
	s.log.Info("backfill queued", "job", name, "from", from, "to", to, "ticks", ticks)
	return ticks, nil
}

func enqueue(j *job, st *store.State, facts policy.Facts, item store.Item) (*policy.Plan, error) {
	plan, err := policy.Trigger(&j.policy, st, facts, item)
	if err != nil {
		return nil, refuse(ErrConflict, fmt.Sprintf("job %q cannot run now: %v", j.Name, err))
	}
	return plan, nil
}

// Cancel stops a job's run, which is not retried, and drops what is queued.
func (s *Scheduler) Cancel(ctx context.Context, name string) error {
	id := store.NewID()
	err := s.amend(ctx, name, func(j *job, st *store.State, facts policy.Facts) (*policy.Plan, error) {
		return policy.Cancel(&j.policy, st, facts, id)
	})
	if err == nil {
		s.log.Info("job canceled", "job", name)
	}
	return err
}

type amendment func(*job, *store.State, policy.Facts) (*policy.Plan, error)

// errAgain is an amendment that something came in the way of.
var errAgain = errors.New("the job's state kept changing")

// amend changes a job's state from outside the engine.
func (s *Scheduler) amend(ctx context.Context, name string, decide amendment) error {
	j, err := s.lookUp(ctx, name)
	if err != nil {
		return err
	}
	return tellRedis(ctx, controlTimeout, func(ctx context.Context) error {
		var sent int64
		for {
			err := s.tryAmend(ctx, j, decide, &sent)
			_, refused := errors.AsType[*refusal](err)
			_, answered := errors.AsType[redis.Error](err)
			// Once a commit is out, only an answer can say whether it was applied.
			again := errors.Is(err, errAgain) || err != nil && sent != 0 && !refused && !answered
			if !again || sleep(ctx, retryPause/4) != nil {
				return err
			}
		}
	})
}

// tryAmend notes in sent the epoch in which it has sent a commit.
func (s *Scheduler) tryAmend(ctx context.Context, j *job, decide amendment, sent *int64) error {
	view, pauses, err := s.store.Pauses(ctx, store.Witness{})
	switch {
	case err != nil:
		return err
	case view.Now < view.Closes:
		return errAgain
	case *sent != 0 && view.Epoch != *sent:
		return refuse(ErrConflict, "Redis was restarted or lost data during the request, which may have taken effect; see the job's history")
	}
	witness := store.Witness{Epoch: view.Epoch, Seen: view.Written}
	_, loaded, err := s.store.Load(ctx, witness, j.Name)
	if err != nil {
		return err
	} else if loaded[0].Err != nil {
		return loaded[0].Err
	}
	plan, err := decide(j, loaded[0].State, policy.Facts{Now: view.Now, View: view, Pauses: pauses})
	if err != nil || !plan.Dirty {
		return err
	}

	*sent = view.Epoch
	_, results, err := s.store.Commit(ctx, witness, store.Batch{Changes: []*store.Change{&plan.Change}, Version: view.Version})
	switch {
	case errors.Is(err, store.ErrStale), err == nil && results[0].Conflict != nil:
		return errAgain
	case err != nil:
		return err
	}
	s.publishOutcomes(j.Name, plan.Outcomes)
	return results[0].Err
}

// Revoke takes a lock from whoever holds it, a job or a program. The holder is
// told to stop, and the lock frees when it has, or at its TTL.
func (s *Scheduler) Revoke(ctx context.Context, name string) error {
	holder, err := s.holder(ctx, name)
	if err == nil {
		err = tellRedis(ctx, controlTimeout, func(ctx context.Context) error { return s.store.Revoke(ctx, holder) })
	}
	if err == nil {
		s.log.Warn("lock revoked", "lock", name, "holder", holder.Name, "fence", holder.Fence)
	}
	return err
}
