package lock_test

import (
	"context"
	"errors"
	"flag"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/redis/go-redis/v9/logging"

	"github.com/solocron/solocron/internal/test/redistest"
	"github.com/solocron/solocron/lock"
)

const (
	prefix = "solocron:{default}:"
	// shortTTL is for tests that wait for one to pass. It leaves a busy machine
	// most of a second for each renewal.
	shortTTL = 2 * time.Second
)

func TestMain(m *testing.M) {
	logging.Disable()
	_ = flag.Set("test.parallel", "8") // these tests mostly wait; the command line can still override it
	m.Run()
}

// connect returns a client with go-redis's defaults, which ignore a context's
// deadline and send a command again when its reply is lost.
func connect(t testing.TB, url string) *redis.Client {
	t.Helper()
	options, err := redis.ParseURL(url)
	check(t, err)
	rdb := redis.NewClient(options)
	t.Cleanup(func() { _ = rdb.Close() })
	return rdb
}

func open(t testing.TB, url string, options ...lock.Option) *lock.Client {
	t.Helper()
	return over(t, connect(t, url), options...)
}

func over(t testing.TB, rdb redis.UniversalClient, options ...lock.Option) *lock.Client {
	locks := lock.New(rdb, options...)
	t.Cleanup(func() { _ = locks.Close() })
	return locks
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// only demands that err is want, and none of the other kinds.
func only(t testing.TB, err, want error) {
	t.Helper()
	for _, kind := range []error{
		lock.ErrHeld, lock.ErrLost, lock.ErrFree, lock.ErrUnreachable, lock.ErrDeadlock, lock.ErrInvalid, lock.ErrClosed, context.Canceled, want,
	} {
		if errors.Is(err, kind) != errors.Is(want, kind) {
			t.Fatalf("got the error %q, want %q and no other kind", err, want)
		}
	}
}

func take(t testing.TB, locks *lock.Client, name string, options ...lock.Option) *lock.Lease {
	t.Helper()
	lease, err := locks.TryAcquire(t.Context(), name, options...)
	check(t, err)
	return lease
}

// fill takes every place of a lock.
func fill(t testing.TB, locks *lock.Client, name string, limit int) []*lock.Lease {
	t.Helper()
	leases := make([]*lock.Lease, limit)
	for i := range leases {
		leases[i] = take(t, locks, name, lock.WithLimit(limit))
	}
	return leases
}

// eachKind runs a test on a plain lock, and on a semaphore.
func eachKind(t *testing.T, test func(t *testing.T, limit int)) {
	for kind, limit := range map[string]int{"plain": 1, "semaphore": 2} {
		t.Run(kind, func(t *testing.T) {
			t.Parallel()
			test(t, limit)
		})
	}
}

func receive[T any](t testing.TB, what string, c <-chan T) T {
	t.Helper()
	select {
	case v := <-c:
		return v
	case <-time.After(redistest.Patience):
		t.Fatalf("timed out waiting for %s", what)
		panic("unreachable")
	}
}

// renewed waits until a lock has been renewed n times.
func renewed(t testing.TB, locks *lock.Client, name string, n int) {
	t.Helper()
	redistest.Eventually(t, "renewals", func() bool {
		holder, err := locks.Holder(t.Context(), name)
		check(t, err)
		return holder.Renewals >= n
	})
}

type outcome struct {
	lease *lock.Lease
	err   error
}

func (o outcome) must(t testing.TB) *lock.Lease {
	t.Helper()
	check(t, o.err)
	return o.lease
}

// enqueue starts an Acquire, and returns once it is in the queue.
func enqueue(ctx context.Context, t testing.TB, rdb *redis.Client, locks *lock.Client, name string, options ...lock.Option) <-chan outcome {
	t.Helper()
	before := waiters(t, rdb)
	result := make(chan outcome, 1)
	go func() {
		lease, err := locks.Acquire(ctx, name, options...)
		result <- outcome{lease, err}
	}()
	redistest.Eventually(t, "a place in the queue", func() bool { return waiters(t, rdb) > before })
	return result
}

// enqueueFirmly is enqueue for a waiter that is to meet an outage. It returns once the
// waiter has asked again, since one that has yet to hear of its place gives up.
func enqueueFirmly(t testing.TB, rdb *redis.Client, locks *lock.Client, name string) <-chan outcome {
	t.Helper()
	result := enqueue(t.Context(), t, rdb, locks, name)
	entry := func() string { return rdb.HGet(t.Context(), prefix+"meta", "queued").Val() }
	first := entry()
	redistest.Eventually(t, "the waiter's next request", func() bool { return entry() != first })
	return result
}

func waiters(t testing.TB, rdb *redis.Client) int64 {
	return rdb.ZCard(t.Context(), prefix+"queue").Val()
}

func subscribed(t testing.TB, rdb *redis.Client, n int64) {
	t.Helper()
	redistest.Eventually(t, "subscriptions", func() bool {
		return rdb.PubSubNumSub(t.Context(), prefix+"hints").Val()[prefix+"hints"] == n
	})
}

// A tap counts a client's script calls, and can interfere with them.
type tap struct {
	calls  atomic.Int64
	around atomic.Pointer[func(send func() error) error]
}

func tapInto(rdb *redis.Client) *tap {
	t := &tap{}
	rdb.AddHook(t)
	return t
}

func (t *tap) set(around func(send func() error) error) { t.around.Store(&around) }

// once interferes with the next call only.
func (t *tap) once(around func(send func() error) error) {
	t.set(func(send func() error) error {
		t.around.Store(nil)
		return around(send)
	})
}

func (*tap) DialHook(next redis.DialHook) redis.DialHook { return next }

func (*tap) ProcessPipelineHook(next redis.ProcessPipelineHook) redis.ProcessPipelineHook {
	return next
}

func (t *tap) ProcessHook(next redis.ProcessHook) redis.ProcessHook {
	return func(ctx context.Context, cmd redis.Cmder) error {
		if !strings.EqualFold(cmd.Name(), "evalsha") {
			return next(ctx, cmd)
		}
		t.calls.Add(1)
		if around := t.around.Load(); around != nil {
			return (*around)(func() error { return next(ctx, cmd) })
		}
		return next(ctx, cmd)
	}
}
