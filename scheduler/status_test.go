package scheduler_test

import (
	"context"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/redis/go-redis/v9"

	"github.com/solocron/solocron/internal/embedded"
	"github.com/solocron/solocron/internal/test/redistest"
	"github.com/solocron/solocron/scheduler"
)

func (r *replica) awaitBlocker(t *testing.T, kind scheduler.BlockerKind) (found scheduler.Blocker) {
	t.Helper()
	redistest.Eventually(t, "a blocker of the kind "+string(kind), func() bool {
		status, _ := r.Status(t.Context())
		for _, found = range status.Blockers {
			if found.Kind == kind {
				return true
			}
		}
		return false
	})
	return found
}

func idleJobs(n int) []scheduler.Job {
	set := make([]scheduler.Job, n)
	for i := range set {
		set[i] = scheduler.Job{Name: fmt.Sprint("idle-", i), Task: succeed}
	}
	return set
}

func TestStatusFindsWorkThatWaitsForRoomAmongMoreJobsThanItLists(t *testing.T) {
	t.Parallel()
	r := start(t, redistest.Open(t, redistest.Start(t).URL()), scheduler.Config{Name: "a", MaxRunning: 1}, append(idleJobs(1000),
		scheduler.Job{Name: "long", Task: &witness{t: t, work: untilStopped}}, scheduler.Job{Name: "waits", Task: succeed})...)
	ready(t, r)
	r.await(t, r.trigger(t, "long"), scheduler.RunRunning)
	r.trigger(t, "waits")
	if b := r.awaitBlocker(t, scheduler.BlockedByFullReplicas); !slices.Equal(b.Jobs, []string{"waits"}) || !slices.Equal(b.Replicas, []string{"a"}) {
		t.Errorf("the blocker is %+v", b)
	}
}

func TestStatusSaysSinceWhenRedisIsAway(t *testing.T) {
	t.Parallel()
	proxy := redistest.NewProxy(t, redistest.URL(t))
	r := start(t, redistest.Open(t, proxy.URL()), scheduler.Config{})
	ready(t, r)
	before, err := r.Status(t.Context())
	must(t, err)
	proxy.Cut()
	defer proxy.Heal()
	if b := r.awaitBlocker(t, scheduler.BlockedByRedis); !b.Since.After(before.Replicas[0].StartedAt) {
		t.Errorf("the outage is said to have begun at %v, when the replica started", b.Since)
	}
}

func TestStatusSaysThatAnEmbeddedStoresFolderHasGone(t *testing.T) {
	t.Parallel()
	folder, away := filepath.Join(t.TempDir(), "data"), filepath.Join(t.TempDir(), "away")
	store, err := embedded.Open(folder)
	must(t, err)
	t.Cleanup(store.Close)
	r := start(t, store.Client(), scheduler.Config{})
	ready(t, r)
	must(t, os.Rename(folder, away))
	defer func() { must(t, os.Rename(away, folder)) }()

	var b scheduler.Blocker
	redistest.Eventually(t, "the blocker names the cause", func() bool {
		b = r.awaitBlocker(t, scheduler.BlockedByRedis)
		return strings.Contains(b.Cause, "file is gone")
	})
	if strings.Contains(b.Cause, "free space") || strings.Contains(b.Remedy, "Redis") || !strings.Contains(b.Remedy, "folder") {
		t.Errorf("the blocker is %+v", b)
	}
}

// roundTrips is a hook that counts them.
type roundTrips struct{ atomic.Int32 }

func (*roundTrips) DialHook(next redis.DialHook) redis.DialHook { return next }

func (n *roundTrips) ProcessHook(next redis.ProcessHook) redis.ProcessHook {
	return func(ctx context.Context, cmd redis.Cmder) error {
		n.Add(1)
		return next(ctx, cmd)
	}
}

func (n *roundTrips) ProcessPipelineHook(next redis.ProcessPipelineHook) redis.ProcessPipelineHook {
	return func(ctx context.Context, cmds []redis.Cmder) error {
		n.Add(1)
		return next(ctx, cmds)
	}
}

func TestStatusOfAThousandJobsTakesAFewRoundTrips(t *testing.T) {
	t.Parallel()
	var trips roundTrips
	rdb := redistest.Open(t, redistest.Start(t).URL())
	rdb.AddHook(&trips)
	s, err := scheduler.New(rdb, scheduler.Config{Logger: slog.New(slog.DiscardHandler)})
	must(t, err)
	must(t, s.Replace(idleJobs(1000)))
	// The first call also connects, loads a script and inspects the server.
	_, err = s.Status(t.Context())
	must(t, err)

	trips.Store(0)
	status, err := s.Status(t.Context())
	if err != nil || len(status.Jobs) != 1000 || trips.Load() > 5 {
		t.Errorf("%d jobs in %d round trips, error %v", len(status.Jobs), trips.Load(), err)
	}
}
