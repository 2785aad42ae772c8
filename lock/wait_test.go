package lock_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"
	"time"

	"github.com/solocron/solocron/internal/test/redistest"
	"github.com/solocron/solocron/lock"
)

func TestWaitersAreServedInOrder(t *testing.T) {
	t.Parallel()
	url := redistest.URL(t)
	rdb := connect(t, url)
	clients := []*lock.Client{open(t, url), open(t, url), open(t, url)}
	lease := take(t, clients[0], "a")
	var queue []<-chan outcome
	for i := range 12 {
		queue = append(queue, enqueue(t.Context(), t, rdb, clients[i%3], "a"))
	}
	subscribed(t, rdb, 3)
	for _, waiter := range queue {
		check(t, lease.Release(t.Context()))
		_, err := clients[0].TryAcquire(t.Context(), "a")
		only(t, err, lock.ErrHeld) // nobody jumps the queue
		next := receive(t, "the next in line", waiter).must(t)
		if next.Fence() <= lease.Fence() {
			t.Errorf("fence %d follows %d", next.Fence(), lease.Fence())
		}
		lease = next
	}
}

func TestReleaseWakesTheWaiter(t *testing.T) {
	t.Parallel()
	url := redistest.URL(t)
	rdb, first, second := connect(t, url), open(t, url), open(t, url)
	lease := take(t, first, "a")
	// By polling, the turns would take twice the deadline.
	ctx, cancel := context.WithTimeout(t.Context(), 20*time.Second)
	defer cancel()
	for range 20 {
		waiter := enqueue(ctx, t, rdb, second, "a")
		check(t, lease.Release(ctx))
		lease = receive(t, "the waiter", waiter).must(t)
		first, second = second, first
	}
	redistest.Eventually(t, "the full TTL", func() bool { return rdb.PTTL(ctx, prefix+"lock:a").Val() > 10*time.Second })
}

func TestWaitingIsQuiet(t *testing.T) {
	t.Parallel()
	eachKind(t, func(t *testing.T, limit int) {
		url := redistest.URL(t)
		fill(t, open(t, url, lock.WithHolder("user-7")), "a", limit)
		rdb := connect(t, url)
		tap := tapInto(rdb)
		ctx, cancel := context.WithTimeout(t.Context(), 5*time.Second)
		defer cancel()
		_, err := over(t, rdb).Acquire(ctx, "a", lock.WithLimit(limit))
		if only(t, err, context.DeadlineExceeded); !strings.Contains(err.Error(), "user-7") {
			t.Errorf("%q does not name the holder", err)
		}
		if n := tap.calls.Load(); n > 5 {
			t.Errorf("5 s of waiting took %d calls", n)
		}
	})
}

func TestMaxWait(t *testing.T) {
	t.Parallel()
	eachKind(t, func(t *testing.T, limit int) {
		url := redistest.URL(t)
		rdb, locks := connect(t, url), open(t, url, lock.WithLimit(limit))
		check(t, locks.Do(t.Context(), "a", func(ctx context.Context, _ *lock.Lease) error {
			fill(t, locks, "b", limit)
			for _, patience := range []time.Duration{0, 1500 * time.Millisecond} {
				start := time.Now()
				_, err := locks.Acquire(t.Context(), "b", lock.WithMaxWait(patience))
				if _, held := errors.AsType[*lock.HeldError](err); !held || !errors.Is(err, context.DeadlineExceeded) || time.Since(start) < patience {
					t.Errorf("after %v of %v: %v", time.Since(start), patience, err)
				}
			}
			return ctx.Err() // The work has outlasted its own maximum wait.
		}, lock.WithMaxWait(0)))

		check(t, locks.Close()) // waits until Redis has been told
		if n := waiters(t, rdb) + rdb.SCard(t.Context(), prefix+"held").Val(); n != 0 {
			t.Errorf("%d waiters and locks are left", n)
		}
	})
}

func TestMaxWaitEndsInAnOutage(t *testing.T) {
	t.Parallel()
	rdb := connect(t, redistest.URL(t))
	tapInto(rdb).set(func(func() error) error {
		<-t.Context().Done()
		return io.EOF
	})
	_, err := over(t, rdb).Acquire(t.Context(), "a", lock.WithMaxWait(0))
	if only(t, err, lock.ErrUnreachable); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("%q does not say that the wait was up", err)
	}
}

func TestQueueSurvivesDeaths(t *testing.T) {
	t.Parallel()
	url := redistest.URL(t)
	rdb, doomed := connect(t, url), redistest.NewProxy(t, url)
	take(t, open(t, doomed.URL()), "a", lock.WithTTL(shortTTL))
	enqueue(t.Context(), t, rdb, open(t, doomed.URL()), "a", lock.WithTTL(time.Hour))
	ctx, cancel := context.WithCancel(t.Context())
	quitter := enqueue(ctx, t, rdb, open(t, url), "a", lock.WithTTL(time.Hour))
	last := enqueue(t.Context(), t, rdb, open(t, url), "a")

	doomed.Cut() // the holder and the first waiter
	cancel()
	only(t, receive(t, "the quitter", quitter).err, context.Canceled)
	receive(t, "the last waiter", last).must(t)
}

func TestWaiterWhoQuitsAtItsTurnPassesItOn(t *testing.T) {
	t.Parallel()
	url := redistest.URL(t)
	rdb, slow := connect(t, url), connect(t, url)
	locks, tap := open(t, url), tapInto(slow)
	lease := take(t, locks, "a")
	ctx, cancel := context.WithCancel(t.Context())
	quitter := enqueue(ctx, t, rdb, over(t, slow), "a", lock.WithTTL(time.Hour))
	next := enqueue(t.Context(), t, rdb, locks, "a")

	// Its next request takes the lock up for the full hour, but it has gone.
	tap.once(func(send func() error) error {
		if err := lease.Release(t.Context()); err != nil {
			t.Error(err)
		}
		err := send()
		cancel()
		only(t, (<-quitter).err, context.Canceled)
		return err
	})
	receive(t, "the next waiter", next).must(t)
}

func TestStaleOfferIsNotTaken(t *testing.T) {
	t.Parallel()
	url := redistest.URL(t)
	rdb, tapped := connect(t, url), connect(t, url)
	tap := tapInto(tapped)
	lease := take(t, open(t, url), "a")
	waiter := enqueue(t.Context(), t, rdb, over(t, tapped), "a")
	redistest.Eventually(t, "the request that follows the subscription", func() bool { return tap.calls.Load() >= 2 })

	// This is the message of an offer that expired before the holder's grant.
	token := strings.TrimPrefix(rdb.HKeys(t.Context(), prefix+"waiters").Val()[0], "a\x00")
	inbox := rdb.PubSubChannels(t.Context(), prefix+"inbox:*").Val()
	calls := tap.calls.Load()
	for _, channel := range inbox {
		rdb.Publish(t.Context(), channel, fmt.Sprint("offer ", token, " ", lease.Fence()-1))
	}
	redistest.Eventually(t, "the waiter to ask", func() bool { return tap.calls.Load() > calls })
	check(t, lease.Release(t.Context()))
	if next := receive(t, "the waiter", waiter).must(t); next.Fence() <= lease.Fence() {
		t.Error("the waiter took a lock that another held")
	}
}

func TestWaiterNeedsNoMessages(t *testing.T) {
	t.Parallel()
	server := redistest.Start(t)
	server.Do("ACL", "SETUSER", "deaf", "on", ">secret", "~*", "+@all", "-@pubsub")
	locks := open(t, "redis://deaf:secret@"+server.Addr)
	lease := take(t, locks, "a")
	waiter := enqueueFirmly(t, server.Client(), locks, "a")
	check(t, lease.Release(t.Context()))
	receive(t, "the waiter", waiter).must(t)
}

func TestNothingIsGrantedDuringARollCall(t *testing.T) {
	t.Parallel()
	url := redistest.URL(t)
	rdb, locks := connect(t, url), open(t, url)
	lease := take(t, locks, "a")
	rdb.HSet(t.Context(), prefix+"meta", "gate", time.Now().Add(time.Hour).UnixMilli())

	_, err := locks.TryAcquire(t.Context(), "free")
	if only(t, err, lock.ErrHeld); !strings.Contains(err.Error(), "finding out who holds what") {
		t.Errorf("%q does not say why", err)
	}
	holder, err := locks.Holder(t.Context(), "a")
	check(t, err)
	_, err = locks.TryAcquire(t.Context(), "a")
	if held, ok := errors.AsType[*lock.HeldError](err); !ok || held.Holder.Fence != lease.Fence() || held.Holder.ExpiresAt.Sub(holder.ExpiresAt).Abs() > time.Minute {
		t.Errorf("%#v does not name the holder %+v", err, holder)
	}
	first, second := enqueue(t.Context(), t, rdb, locks, "a"), enqueue(t.Context(), t, rdb, locks, "a")
	check(t, lease.Release(t.Context()))
	_, err = locks.Holder(t.Context(), "a")
	only(t, err, lock.ErrFree)

	rdb.HDel(t.Context(), prefix+"meta", "gate")
	check(t, receive(t, "the first waiter", first).must(t).Release(t.Context()))
	receive(t, "the second waiter", second).must(t)
}
