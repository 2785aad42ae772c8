package lock_test

import (
	"strings"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/solocron/solocron/internal/test/redistest"
	"github.com/solocron/solocron/lock"
)

// The first grant of a namespace is never lone.lua's, so each case starts with one.
func TestALoneAcquireHeedsTheNamespace(t *testing.T) {
	t.Parallel()
	now := time.Now()
	later := now.Add(time.Hour)
	for name, c := range map[string]struct {
		meta []any
		want func(*lock.Lease, error) bool
	}{
		"a fence ahead of the clock": {[]any{"fence", later.UnixMicro()}, func(l *lock.Lease, err error) bool {
			return err == nil && l.Fence() > later.UnixMicro()
		}},
		"a clock that has stepped back": {[]any{"step_from", later.UnixMilli(), "step_to", now.UnixMilli()}, func(l *lock.Lease, err error) bool {
			return err == nil && l.Fence() >= later.Truncate(time.Second).UnixMicro()
		}},
		"a roll call": {[]any{"gate", later.UnixMilli()}, func(_ *lock.Lease, err error) bool { return err != nil }},
		"a later format": {[]any{"format", 2}, func(_ *lock.Lease, err error) bool {
			return err != nil && strings.Contains(err.Error(), "format 2")
		}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			rdb := connect(t, redistest.URL(t))
			locks := over(t, rdb)
			check(t, take(t, locks, "a").Release(t.Context()))
			check(t, rdb.HSet(t.Context(), prefix+"meta", c.meta...).Err())
			if lease, err := locks.TryAcquire(t.Context(), "a"); !c.want(lease, err) {
				t.Errorf("TryAcquire gave the lease %v and the error %v", lease != nil, err)
			}
		})
	}
}

// A real waiter would race for the free lock, so this one is only written into the queue.
func TestALoneAcquireDoesNotPassAWaiter(t *testing.T) {
	t.Parallel()
	rdb, ctx := connect(t, redistest.URL(t)), t.Context()
	locks := over(t, rdb)
	check(t, take(t, locks, "a").Release(ctx))
	const arrival, never = "1700000000000000", "9000000000000"
	entry := `{"arrival":"` + arrival + `","expires":"` + never + `","ttl":"60000","who":"- first","channel":"none"}`
	check(t, rdb.ZAdd(ctx, prefix+"queue", redis.Z{Member: "a\x00" + arrival + "ticket"}).Err())
	check(t, rdb.HSet(ctx, prefix+"waiters", "a\x00ticket", entry).Err())
	check(t, rdb.HSet(ctx, prefix+"meta", "queued", never).Err())
	_, err := locks.TryAcquire(ctx, "a")
	only(t, err, lock.ErrHeld)
}
