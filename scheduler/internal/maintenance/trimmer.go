package maintenance

import (
	"context"
	"time"

	"github.com/solocron/solocron/scheduler/internal/clock"
	"github.com/solocron/solocron/scheduler/internal/jobset"
	"github.com/solocron/solocron/scheduler/internal/model"
	"github.com/solocron/solocron/scheduler/internal/store"
)

// trimTimeout is long, since a Redis that is full has much to delete.
const trimTimeout = 10 * time.Minute

// A Trimmer frees memory when a job's limits are lowered, and as archives age. It is
// no Chore, because those follow heartbeats, which a full Redis refuses.
type Trimmer struct {
	store *store.Store
	jobs  *jobset.Set
	wake  chan struct{}
}

// NewTrimmer returns the Trimmer of the jobs in a set.
func NewTrimmer(s *store.Store, jobs *jobset.Set) *Trimmer {
	return &Trimmer{store: s, jobs: jobs, wake: make(chan struct{}, 1)}
}

// Wake says that the jobs may have changed. It never blocks.
func (t *Trimmer) Wake() {
	select {
	case t.wake <- struct{}{}:
	default:
	}
}

// Run applies the jobs' limits at the start and after each change, and tends the archives, until ctx is done.
func (t *Trimmer) Run(ctx context.Context) {
	for applied := ""; clock.Sleep(ctx, model.Heartbeat) == nil; {
		hash := t.jobs.Summary().ConfigHash()
		if hash != applied && store.Do(ctx, trimTimeout, t.apply) != nil {
			continue
		}
		applied = hash
		pause, err := store.Get(ctx, trimTimeout, t.tendArchives)
		if err != nil {
			pause = retryPause
		}
		select {
		case <-time.After(pause):
		case <-t.wake:
		case <-ctx.Done():
		}
	}
}

func (t *Trimmer) apply(ctx context.Context) error {
	var limits []store.Limits
	for _, name := range t.jobs.Residents() {
		if j := t.jobs.Get(name); j != nil {
			limits = append(limits, store.Limits{Job: name, History: j.History, Output: j.OutputLimit, Outputs: j.OutputHistory})
		}
	}
	return t.store.ApplyLimits(ctx, limits)
}
