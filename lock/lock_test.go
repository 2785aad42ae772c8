package lock_test

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"
	"go.uber.org/goleak"

	"github.com/solocron/solocron/internal/test/redistest"
	"github.com/solocron/solocron/lock"
)

func TestAcquireInspectRelease(t *testing.T) {
	t.Parallel()
	locks, ctx := open(t, redistest.URL(t)), t.Context()
	const name, user = "stock: {42} é *", "Zoë van der Berg"
	lease := take(t, locks, name, lock.WithHolder(user), lock.WithTTL(time.Minute))

	holder, err := locks.Holder(ctx, name)
	check(t, err)
	if ttl := holder.ExpiresAt.Sub(holder.AcquiredAt).Round(10 * time.Second); holder.Lock != name ||
		holder.Name != user || holder.Fence != lease.Fence() || holder.RunID != "" || ttl != time.Minute {
		t.Errorf("holder = %+v", holder)
	}
	_, err = locks.TryAcquire(ctx, name, lock.WithHolder(user))
	only(t, err, lock.ErrHeld)
	if held, ok := errors.AsType[*lock.HeldError](err); !ok || held.Holder.Fence != lease.Fence() || !strings.Contains(err.Error(), user) {
		t.Errorf("the error %q does not name the holder", err)
	}
	take(t, locks, "other")
	if list, err := locks.List(ctx); err != nil || len(list) != 2 || list[0].Lock != "other" || list[1].Lock != name {
		t.Errorf("List = %+v, %v", list, err)
	}

	check(t, lease.Release(ctx))
	only(t, context.Cause(lease.Context()), context.Canceled)
	_, err = locks.Holder(ctx, name)
	only(t, err, lock.ErrFree)
	next := take(t, locks, name)
	check(t, lease.Release(ctx))
	if holder, err := locks.Holder(ctx, name); err != nil || holder.Fence != next.Fence() || next.Fence() <= lease.Fence() {
		t.Errorf("after fences %d and %d the holder is %+v, %v", lease.Fence(), next.Fence(), holder, err)
	}
}

func TestOneOfManyGetsTheLock(t *testing.T) {
	t.Parallel()
	url := redistest.URL(t)
	clients := []*lock.Client{open(t, url), open(t, url), open(t, url), open(t, url)}
	for round := range 10 {
		var winners atomic.Int32
		var tries sync.WaitGroup
		for i := range 32 {
			tries.Go(func() {
				if _, err := clients[i%4].TryAcquire(t.Context(), strconv.Itoa(round)); err == nil {
					winners.Add(1)
				} else if !errors.Is(err, lock.ErrHeld) {
					t.Error(err)
				}
			})
		}
		if tries.Wait(); winners.Load() != 1 {
			t.Fatalf("%d callers got the lock", winners.Load())
		}
	}
}

func TestLeaseOutlastsItsTTLAndItsContext(t *testing.T) {
	t.Parallel()
	locks := open(t, redistest.URL(t))
	type key struct{}
	ctx, cancel := context.WithCancel(context.WithValue(t.Context(), key{}, "kept"))
	lease, err := locks.Acquire(ctx, "a", lock.WithTTL(shortTTL))
	check(t, err)
	cancel()
	renewed(t, locks, "a", 4)
	if lease.Context().Err() != nil || lease.Context().Value(key{}) != "kept" {
		t.Errorf("the lease's context ended (%v), or lost its values", context.Cause(lease.Context()))
	}
	check(t, lease.Release(ctx))
	take(t, locks, "a")
}

func TestReleaseLeavesAnothersLockAlone(t *testing.T) {
	t.Parallel()
	url := redistest.URL(t)
	first, second := open(t, url, lock.WithHolder("same")), open(t, url, lock.WithHolder("same"))
	stale := take(t, first, "a")
	connect(t, url).Del(t.Context(), prefix+"lock:a")
	current := take(t, second, "a")
	only(t, stale.Release(t.Context()), lock.ErrLost)
	check(t, current.Release(t.Context()))
}

func TestRenewalLeavesAnothersLockAlone(t *testing.T) {
	t.Parallel()
	url := redistest.URL(t)
	rdb, locks := connect(t, url), open(t, url, lock.WithTTL(shortTTL))
	deleted, taken := take(t, locks, "deleted"), take(t, locks, "taken")
	rdb.Del(t.Context(), prefix+"lock:deleted", prefix+"lock:taken")
	take(t, open(t, url), "taken", lock.WithTTL(time.Hour))
	for _, lease := range []*lock.Lease{deleted, taken} {
		receive(t, "the loss", lease.Context().Done())
		if cause := context.Cause(lease.Context()); cause != lock.ErrLost { //nolint:errorlint // callers may compare
			t.Errorf("the cause is %v", cause)
		}
	}
	if rdb.Exists(t.Context(), prefix+"lock:deleted").Val() != 0 || rdb.PTTL(t.Context(), prefix+"lock:taken").Val() < time.Minute {
		t.Error("a lost lease wrote to its lock")
	}
}

func TestDo(t *testing.T) {
	t.Parallel()
	locks := open(t, redistest.URL(t))
	free := func() {
		t.Helper()
		_, err := locks.Holder(t.Context(), "a")
		only(t, err, lock.ErrFree)
	}

	failure := errors.New("failure")
	only(t, locks.Do(t.Context(), "a", func(context.Context, *lock.Lease) error { return failure }), failure)
	free()

	func() {
		defer func() {
			if recover() != "boom" {
				t.Error("the panic was swallowed")
			}
		}()
		_ = locks.Do(t.Context(), "a", func(context.Context, *lock.Lease) error { panic("boom") })
	}()
	free()

	outer, cancel := context.WithCancel(t.Context())
	check(t, locks.Do(outer, "a", func(ctx context.Context, _ *lock.Lease) error {
		cancel()
		receive(t, "the cancellation", ctx.Done())
		renewed(t, locks, "a", 2) // the function is still at work
		return nil
	}, lock.WithTTL(shortTTL)))
	free()

	only(t, locks.Do(t.Context(), "a", func(ctx context.Context, _ *lock.Lease) error {
		_, err := locks.Revoke(ctx, "a")
		if !errors.Is(err, context.Canceled) {
			check(t, err)
		}
		receive(t, "the loss", ctx.Done())
		return nil
	}), lock.ErrLost)
	free()
}

// The TTL is too long for a renewal to bring the news.
func TestRevokeTellsTheHolderAndWaitsForIt(t *testing.T) {
	t.Parallel()
	for _, when := range []string{"before the subscription", "during it", "before the grant arrives"} {
		t.Run(when, func(t *testing.T) {
			t.Parallel()
			url := redistest.URL(t)
			rdb, admin := connect(t, url), open(t, url)
			tap, locks := tapInto(rdb), over(t, rdb, lock.WithTTL(time.Hour), lock.WithHolder("worker"))
			revoke := func(name string) {
				if holder, err := admin.Revoke(t.Context(), name); err != nil || holder.Name != "worker" {
					t.Errorf("Revoke = %+v, %v", holder, err)
				}
			}
			var lease *lock.Lease
			if when == "before the subscription" {
				lease = take(t, locks, "a")
				revoke("a")
			} else {
				other := take(t, locks, "other")
				renewed(t, admin, "other", 1) // the subscription has begun
				if when == "during it" {
					lease = take(t, locks, "a")
					revoke("a")
				} else {
					tap.once(func(send func() error) error {
						err := send()
						revoke("a")
						revoke("other")
						<-other.Context().Done() // so both messages have been heard
						return err
					})
					lease = take(t, locks, "a")
				}
			}
			receive(t, "the loss", lease.Context().Done())
			_, err := admin.TryAcquire(t.Context(), "a")
			only(t, err, lock.ErrHeld)
			only(t, lease.Release(t.Context()), lock.ErrLost)
			_, err = admin.Revoke(t.Context(), "a")
			only(t, err, lock.ErrFree)
		})
	}
}

func TestClose(t *testing.T) {
	t.Parallel()
	url := redistest.URL(t)
	rdb, other := connect(t, url), open(t, url)
	locks := lock.New(rdb)
	lease := take(t, locks, "held")
	take(t, other, "busy")
	waiter := enqueue(t.Context(), t, rdb, locks, "busy")

	check(t, locks.Do(t.Context(), "scoped", func(ctx context.Context, _ *lock.Lease) error {
		check(t, locks.Close())
		only(t, context.Cause(ctx), lock.ErrClosed)
		_, err := other.TryAcquire(t.Context(), "scoped")
		only(t, err, lock.ErrHeld)
		return nil
	}))
	only(t, context.Cause(lease.Context()), lock.ErrClosed)
	only(t, receive(t, "the waiter", waiter).err, lock.ErrClosed)
	if n := waiters(t, rdb); n != 0 {
		t.Errorf("%d waiters are left", n)
	}
	take(t, other, "held")
	take(t, other, "scoped")
	only(t, lease.Release(t.Context()), lock.ErrLost)
	_, err := locks.TryAcquire(t.Context(), "new")
	only(t, err, lock.ErrClosed)
	check(t, locks.Close())
	check(t, rdb.Ping(t.Context()).Err())
}

func TestNamespacesAreApart(t *testing.T) {
	t.Parallel()
	url := redistest.URL(t)
	take(t, open(t, url), "a")
	take(t, open(t, url, lock.WithNamespace("other")), "a")
	_, err := open(t, url, lock.WithNamespace("default")).TryAcquire(t.Context(), "a")
	only(t, err, lock.ErrHeld)
}

func TestInvalidSettings(t *testing.T) {
	t.Parallel()
	rdb := connect(t, redistest.URL(t))
	for _, c := range []struct {
		name         string
		client, call []lock.Option
		want         string
	}{
		{name: "", want: "lock's name"},
		{name: "a\x00b", want: "control characters"},
		{name: "\xff", want: "UTF-8"},
		{name: strings.Repeat("x", 513), want: "512 bytes"},
		{name: "a", call: []lock.Option{lock.WithHolder("a\nb")}, want: "holder's name"},
		{name: "a", call: []lock.Option{lock.WithTTL(30)}, want: "30ns, and must be at least 100ms"},
		{name: "a", call: []lock.Option{lock.WithLimit(0)}, want: "from 1 to 1000"},
		{name: "a", call: []lock.Option{lock.WithLimit(1001)}, want: "from 1 to 1000"},
		{name: "a", call: []lock.Option{lock.WithMinHold(-1)}, want: "minimum hold"},
		{name: "a", call: []lock.Option{lock.WithMaxWait(-1)}, want: "maximum wait"},
		{name: "a", call: []lock.Option{lock.WithNamespace("b")}, want: "for New"},
		{name: "a", client: []lock.Option{lock.WithNamespace("{b}")}, want: "braces"},
		{name: "a", client: []lock.Option{lock.WithWaitReplicas(-1)}, want: "negative"},
	} {
		_, err := over(t, rdb, c.client...).Acquire(t.Context(), c.name, c.call...)
		if only(t, err, lock.ErrInvalid); !strings.Contains(err.Error(), c.want) {
			t.Errorf("%q lacks %q", err, c.want)
		}
	}
}

func TestNilArguments(t *testing.T) {
	t.Parallel()
	for _, rdb := range []redis.UniversalClient{nil, (*redis.Client)(nil), (*redis.ClusterClient)(nil)} {
		locks := lock.New(rdb)
		_, err := locks.Acquire(t.Context(), "a")
		only(t, err, lock.ErrInvalid)
		_, err = locks.Revoke(t.Context(), "a")
		only(t, err, lock.ErrInvalid)
		_, err = locks.List(t.Context())
		only(t, err, lock.ErrInvalid)
		check(t, locks.Close())
	}
	only(t, over(t, redistest.Embedded(t).Client()).Do(t.Context(), "a", nil), lock.ErrInvalid)
}

func TestRoundTrips(t *testing.T) {
	t.Parallel()
	rdb := connect(t, redistest.URL(t))
	tap, locks := tapInto(rdb), over(t, rdb)
	redistest.Eventually(t, "a cycle of two calls", func() bool { // one may coincide with the subscription's check
		tap.calls.Store(0)
		check(t, take(t, locks, "a").Release(t.Context()))
		return tap.calls.Load() == 2
	})

	// Callers who arrive while calls are out share the next.
	const callers = 100
	tap.set(func(send func() error) error {
		time.Sleep(50 * time.Millisecond)
		return send()
	})
	var all sync.WaitGroup
	for i := range callers {
		all.Go(func() {
			if _, err := locks.TryAcquire(t.Context(), strconv.Itoa(i)); err != nil {
				t.Error(err)
			}
		})
	}
	if all.Wait(); tap.calls.Load() > callers/2 {
		t.Errorf("%d callers took %d calls", callers, tap.calls.Load())
	}
}

// It is not parallel, so that every goroutine is its own. The clients stay open.
func TestCanceledAcquiresLeaveNothing(t *testing.T) {
	url := redistest.URL(t)
	rdb := connect(t, url)
	check(t, rdb.Ping(t.Context()).Err())
	clients := []*lock.Client{over(t, rdb, lock.WithTTL(time.Hour)), over(t, rdb, lock.WithTTL(time.Hour))}
	before := goleak.IgnoreCurrent()

	var callers sync.WaitGroup
	var granted, canceled atomic.Int32
	for i := range 32 {
		callers.Go(func() {
			random := rand.New(rand.NewPCG(1, uint64(i)))
			for range 64 {
				ctx, cancel := context.WithTimeout(t.Context(), time.Microsecond<<random.IntN(17))
				lease, err := clients[i%2].Acquire(ctx, fmt.Sprint(random.IntN(8)))
				if cancel(); err == nil {
					granted.Add(1)
					err = lease.Release(ctx)
				}
				if errors.Is(err, context.DeadlineExceeded) {
					canceled.Add(1)
				} else if err != nil {
					t.Error(err)
				}
			}
		})
	}
	if callers.Wait(); granted.Load() == 0 || canceled.Load() == 0 {
		t.Errorf("%d were granted and %d canceled, want some of each", granted.Load(), canceled.Load())
	}
	redistest.Eventually(t, "only the fence counter to be left", func() bool {
		return slices.Equal(rdb.Keys(t.Context(), "*").Val(), []string{prefix + "meta"})
	})
	redistest.Eventually(t, "the goroutines to end", func() bool {
		leak := goleak.Find(before) // which lists the embedded store's connections too
		return leak == nil || !strings.Contains(leak.Error(), "solocron/lock.") &&
			!strings.Contains(leak.Error(), "internal/lease.") && !strings.Contains(leak.Error(), "go-redis")
	})
}

func TestLinksOnlyRedisAndUUID(t *testing.T) {
	t.Parallel()
	modules := func(packages ...string) []string {
		args := append([]string{"list", "-deps", "-f", "{{with .Module}}{{.Path}}{{end}}"}, packages...)
		out, err := exec.CommandContext(t.Context(), redistest.NeedTool(t, "go"), args...).Output()
		check(t, err)
		return strings.Fields(string(out))
	}
	allowed := append(modules("github.com/redis/go-redis/v9", "github.com/google/uuid"), "github.com/solocron/solocron")
	for _, module := range modules(".") {
		if !slices.Contains(allowed, module) {
			t.Errorf("the package links %s", module)
		}
	}
}
