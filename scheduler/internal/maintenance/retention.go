package maintenance

import (
	"context"
	"log/slog"
	"sync"
	"time"

	"github.com/solocron/solocron/scheduler/internal/jobset"
	"github.com/solocron/solocron/scheduler/internal/model"
	"github.com/solocron/solocron/scheduler/internal/store"
)

// forgetAfter is how long a job's data outlasts the last replica that had the job.
const forgetAfter = 30 * 24 * time.Hour

// speakingTime is enough for every replica to say which jobs it has.
const speakingTime = time.Minute

// Retention tells Redis which jobs this replica has, and deletes the data of
// those that none has had for 30 days.
type Retention struct {
	store *store.Store
	jobs  *jobset.Set
	log   *slog.Logger

	remembering, forgetting pace

	mu      sync.Mutex
	changed []string
}

// NewRetention returns the retention of the jobs in a set.
func NewRetention(s *store.Store, jobs *jobset.Set, log *slog.Logger) *Retention {
	// The first deletion waits until replicas that start together have all spoken.
	return &Retention{store: s, jobs: jobs, log: log, forgetting: pace{last: time.Now().Add(speakingTime - time.Hour)}}
}

// JobChanged notes a job that was added, changed or removed, so that it need not
// wait for the hourly round. Any goroutine may call it.
func (r *Retention) JobChanged(name string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.changed = append(r.changed, name)
}

// Do remembers and forgets, each once an hour.
func (r *Retention) Do(ctx context.Context, cluster Cluster) {
	r.mu.Lock()
	changed := r.changed
	r.changed = nil
	r.mu.Unlock()

	remember := func(names []string) func(context.Context) error {
		return func(ctx context.Context) error { return r.store.Remember(ctx, cluster.Now, names) }
	}
	if len(changed) > 0 && time.Since(r.remembering.last) < time.Hour && store.Do(ctx, choreTimeout, remember(changed)) != nil {
		r.remembering = pace{} // the full round makes up for it
	}
	r.remembering.do(ctx, time.Hour, basis{epoch: cluster.Epoch}, func(ctx context.Context) error { return remember(r.names())(ctx) })

	// A replica that cannot vouch for its own jobs must not delete any. After a roll
	// call the time may be another, by which the others' jobs look old until they speak.
	if time.Since(r.remembering.last) < 2*time.Hour && cluster.Now.Sub(cluster.RollCallEnd) >= speakingTime {
		r.forgetting.do(ctx, time.Hour, basis{}, func(ctx context.Context) error { return r.forget(ctx, cluster.Now) })
	}
}

// names has no stored instance, since those outlive their job. A family's own name keeps its pause.
func (r *Retention) names() []string {
	names := r.jobs.Residents()
	for _, family := range r.jobs.Families() {
		names = append(names, family.Name)
	}
	return names
}

func (r *Retention) forget(ctx context.Context, now model.Millis) error {
	forgotten, err := r.store.Forget(ctx, now.Add(-forgetAfter))
	for _, job := range forgotten {
		r.log.Info("deleted the history of a job that no replica has had for 30 days", "job", job)
	}
	return err
}
