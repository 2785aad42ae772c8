package lock_test

import (
	"context"
	"strings"
	"testing"
	"time"

	"github.com/solocron/solocron/internal/test/redistest"
	"github.com/solocron/solocron/lock"
)

func TestMinHoldOutlastsTheReleaseAndTheClient(t *testing.T) {
	t.Parallel()
	eachKind(t, func(t *testing.T, limit int) {
		url := redistest.URL(t)
		locks, admin := open(t, url, lock.WithLimit(limit), lock.WithMinHold(time.Hour)), open(t, url)
		released := take(t, locks, "released")
		check(t, released.Release(t.Context()))
		only(t, context.Cause(released.Context()), context.Canceled)
		check(t, locks.Do(t.Context(), "done", nothing))
		check(t, locks.DoAll(t.Context(), []string{"all"}, func(context.Context, []*lock.Lease) error { return nil }))
		check(t, locks.Lead(t.Context(), "led", nothing))
		take(t, locks, "closed")
		check(t, locks.Close())

		holders, err := admin.List(t.Context())
		if check(t, err); len(holders) != 5 {
			t.Fatalf("held: %+v", holders)
		}
		for _, h := range holders {
			if hold := h.ExpiresAt.Sub(h.AcquiredAt); (hold - time.Hour).Abs() > redistest.Patience {
				t.Errorf("%s is kept for %v", h.Lock, hold)
			}
			_, err := admin.Revoke(t.Context(), h.Lock)
			check(t, err)
		}
		wantHeld(t, admin)
	})
}

func TestMinHoldDelaysEachWaiter(t *testing.T) {
	t.Parallel()
	eachKind(t, func(t *testing.T, limit int) {
		const hold = 300 * time.Millisecond
		url := redistest.URL(t)
		rdb, locks := connect(t, url), open(t, url, lock.WithLimit(limit), lock.WithMinHold(hold), lock.WithTTL(time.Hour))
		start := time.Now()
		lease := fill(t, locks, "a", limit)[0]
		first, second := enqueue(t.Context(), t, rdb, locks, "a"), enqueue(t.Context(), t, rdb, locks, "a")
		for i, waiter := range []<-chan outcome{first, second} {
			check(t, lease.Release(t.Context()))
			if lease = receive(t, "the waiter", waiter).must(t); time.Since(start) < time.Duration(i+1)*hold {
				t.Errorf("waiter %d had the lock after %v", i, time.Since(start))
			}
		}
	})
}

// Otherwise a waiter would learn of a short hold's end only at its next poll.
func TestMinHoldTellsTheFirstWaiter(t *testing.T) {
	t.Parallel()
	eachKind(t, func(t *testing.T, limit int) {
		url := redistest.URL(t)
		rdb, locks := connect(t, url), open(t, url, lock.WithLimit(limit), lock.WithMinHold(time.Hour))
		lease := fill(t, locks, "a", limit)[0]
		enqueue(t.Context(), t, rdb, locks, "a")
		inboxes := rdb.PSubscribe(t.Context(), prefix+"inbox:*")
		defer inboxes.Close()
		_, err := inboxes.Receive(t.Context())
		check(t, err)
		check(t, lease.Release(t.Context()))
		if message := receive(t, "a message", inboxes.Channel()).Payload; !strings.HasSuffix(message, " 0") {
			t.Errorf("the waiter was told %q", message)
		}
	})
}

func TestLateRenewalDoesNotShortenMinHold(t *testing.T) {
	t.Parallel()
	url := redistest.URL(t)
	rdb, admin := connect(t, url), open(t, url)
	tap, locks := tapInto(rdb), over(t, rdb, lock.WithTTL(3*shortTTL), lock.WithMinHold(time.Hour))
	lease := take(t, locks, "a")
	renewed(t, admin, "a", 1)
	landed := make(chan error, 1)
	tap.once(func(renew func() error) error {
		released := lease.Release(t.Context())
		defer func() { landed <- released }()
		return renew()
	})
	check(t, receive(t, "the renewal", landed))
	if ttl := rdb.PTTL(t.Context(), prefix+"lock:a").Val(); ttl < time.Minute {
		t.Errorf("the lock is kept for %v", ttl)
	}
}

func TestMinHoldKeepsOnlyALockThatIsStillOurs(t *testing.T) {
	t.Parallel()
	url := redistest.URL(t)
	locks, other := open(t, url, lock.WithMinHold(time.Hour)), open(t, url)
	revoked, replaced := take(t, locks, "revoked"), take(t, locks, "replaced")
	_, err := other.Revoke(t.Context(), "revoked")
	check(t, err)
	receive(t, "the loss", revoked.Context().Done())
	only(t, revoked.Release(t.Context()), lock.ErrLost)

	connect(t, url).Del(t.Context(), prefix+"lock:replaced")
	next := take(t, other, "replaced")
	only(t, replaced.Release(t.Context()), lock.ErrLost)
	check(t, next.Release(t.Context()))

	check(t, take(t, locks, "outlived", lock.WithMinHold(time.Nanosecond)).Release(t.Context()))
	wantHeld(t, other)
}
