package maintenance

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"slices"
	"time"

	"github.com/solocron/solocron/internal/duration"
	"github.com/solocron/solocron/scheduler/internal/jobset"
	"github.com/solocron/solocron/scheduler/internal/model"
	"github.com/solocron/solocron/scheduler/internal/policy"
	"github.com/solocron/solocron/scheduler/internal/store"
)

const stallCheckEvery = 10 * time.Second

// A StallWatcher alerts when a job's stored instances go without a step. Only a replica
// that can start one takes its step, so they cannot tell of that themselves.
type StallWatcher struct {
	member string
	store  *store.Store
	jobs   *jobset.Set
	log    *slog.Logger

	pace pace
	// told has the jobs whose stall has been told of, until they have nothing overdue.
	told map[string]bool
}

// NewStallWatcher returns the watcher of the replica whose id is member.
func NewStallWatcher(member string, s *store.Store, jobs *jobset.Set, log *slog.Logger) *StallWatcher {
	return &StallWatcher{member: member, store: s, jobs: jobs, log: log, told: map[string]bool{}}
}

// Do looks at each job's index, if this is the first of the live members that have its jobs.
func (w *StallWatcher) Do(ctx context.Context, cluster Cluster) {
	summary := w.jobs.Summary()
	earlier := func(m model.Member) bool {
		return m.ID < w.member && m.ConfigHash == summary.ConfigHash() && !m.Silent(cluster.Now)
	}
	// After a start, replicas get the time to catch up by themselves.
	if !summary.Stored || time.Since(summary.Since) < stallCheckEvery || slices.ContainsFunc(cluster.Members, earlier) {
		return
	}
	w.pace.do(ctx, stallCheckEvery, basis{}, func(ctx context.Context) error {
		for _, j := range w.jobs.Families() {
			if err := w.watch(ctx, j, cluster.Now); err != nil {
				return err
			}
		}
		return nil
	})
}

func (w *StallWatcher) watch(ctx context.Context, j *jobset.Job, now model.Millis) error {
	if j.Each != model.EachStored || j.Disabled {
		return nil
	}
	limit := min(j.Window, cmp.Or(j.Silence, j.Window))
	stocks, err := w.store.Stocks(ctx, now.Add(-limit), []string{j.Name})
	if err != nil {
		return err
	}
	overdue := stocks[j.Name].Overdue
	if overdue > 0 && !w.told[j.Name] {
		reason := fmt.Sprintf("no replica has taken up %d of its stored schedules for %s; the status says why", overdue, duration.Format(limit))
		if err := w.store.Raise(ctx, j.Alerts([]policy.Notice{{Kind: model.AlertMissed, Reason: reason}}, now, w.member)); err != nil {
			return err
		}
		w.log.Error(reason, "job", j.Name)
	}
	w.told[j.Name] = overdue > 0
	return nil
}
