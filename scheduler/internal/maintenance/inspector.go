package maintenance

import (
	"context"
	"log/slog"
	"slices"
	"sync/atomic"
	"time"

	"github.com/solocron/solocron/internal/redisconn"
	"github.com/solocron/solocron/scheduler/internal/jobset"
	"github.com/solocron/solocron/scheduler/internal/store"
)

const inspectEvery = 30 * time.Second

// An Inspector looks for risky settings of Redis, and logs each when it is new.
type Inspector struct {
	store *store.Store
	jobs  *jobset.Set
	muted []string
	log   *slog.Logger

	pace     pace
	warnings atomic.Pointer[[]redisconn.Warning]
}

// NewInspector returns an Inspector that has not looked yet, and that will say
// nothing of the muted kinds of warning.
func NewInspector(s *store.Store, jobs *jobset.Set, muted []string, log *slog.Logger) *Inspector {
	return &Inspector{store: s, jobs: jobs, muted: muted, log: log}
}

// Do looks again every so often.
func (i *Inspector) Do(ctx context.Context, cluster Cluster) {
	i.pace.do(ctx, inspectEvery, basis{cluster.Epoch, i.jobs.Summary().ConfigHash()}, i.inspect)
}

// InspectOnce looks now if the Inspector never has. Any goroutine may call it.
func (i *Inspector) InspectOnce(ctx context.Context) error {
	if i.warnings.Load() != nil {
		return nil
	}
	return i.inspect(ctx)
}

// Warnings returns the text of what was last found. Any goroutine may call it.
func (i *Inspector) Warnings() (texts []string) {
	if warnings := i.warnings.Load(); warnings != nil {
		for _, w := range *warnings {
			texts = append(texts, w.Text)
		}
	}
	return texts
}

func (i *Inspector) inspect(ctx context.Context) error {
	jobs := i.jobs.Summary()
	needs := redisconn.Needs{ShortestTTL: jobs.ShortestTTL, Disk: jobs.Stored}
	if redisconn.Mode(i.store.Client) == "embedded" {
		states, err := i.store.CountStates(ctx)
		if err != nil {
			return err
		}
		needs.States = states
	}
	found, err := redisconn.Inspect(ctx, i.store.Client, i.store.Key("meta"), needs)
	if err != nil {
		return err
	}
	found = slices.DeleteFunc(found, func(w redisconn.Warning) bool { return slices.Contains(i.muted, w.Kind) })
	old := i.warnings.Swap(&found)
	for _, w := range found {
		if old == nil || !slices.Contains(*old, w) {
			i.log.Log(ctx, w.Level(), w.Text, "kind", w.Kind)
		}
	}
	return nil
}
