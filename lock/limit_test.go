package lock_test

import (
	"context"
	"errors"
	"io"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/solocron/solocron/internal/test/redistest"
	"github.com/solocron/solocron/lock"
)

func heldLocks(t *testing.T, locks *lock.Client) []string {
	t.Helper()
	holders, err := locks.List(t.Context())
	check(t, err)
	var names []string
	for _, holder := range holders {
		names = append(names, holder.Lock)
	}
	return names
}

func wantHeld(t *testing.T, locks *lock.Client, want ...string) {
	t.Helper()
	if got := heldLocks(t, locks); !slices.Equal(got, want) {
		t.Fatalf("%q are held, want %q", got, want)
	}
}

func TestLimitBoundsTheHolders(t *testing.T) {
	t.Parallel()
	embedded, err := redistest.Embedded(t).Share()
	check(t, err)
	for name, url := range map[string]string{"server": redistest.URL(t), "embedded": embedded} {
		t.Run(name, func(t *testing.T) {
			clients := []*lock.Client{open(t, url), open(t, url)}
			limits := []int{2, 5, 1000} // The last fills a call by itself.
			winners := make([]atomic.Int32, len(limits))
			var tries sync.WaitGroup
			for i := range 24 {
				tries.Go(func() {
					if _, err := clients[i%2].TryAcquire(t.Context(), strconv.Itoa(i%3), lock.WithLimit(limits[i%3])); err == nil {
						winners[i%3].Add(1)
					} else if !errors.Is(err, lock.ErrHeld) {
						t.Error(err)
					}
				})
			}
			tries.Wait()
			for i, limit := range limits {
				if got := int(winners[i].Load()); got != min(limit, 8) {
					t.Errorf("%d of 8 callers got one of %d places", got, limit)
				}
			}
		})
	}
}

func TestPlacesGoToWaitersInOrder(t *testing.T) {
	t.Parallel()
	url := redistest.URL(t)
	rdb := connect(t, url)
	clients := []*lock.Client{open(t, url, lock.WithLimit(3)), open(t, url, lock.WithLimit(3))}
	leases := fill(t, clients[0], "a", 3)
	var queue []<-chan outcome
	for i := range 9 {
		queue = append(queue, enqueue(t.Context(), t, rdb, clients[i%2], "a"))
	}
	for i, waiter := range queue {
		last := leases[2*i%3]
		check(t, last.Release(t.Context()))
		wantHeld(t, clients[0], "a#1", "a#2", "a#3") // The release itself has handed the place on.
		_, err := clients[0].TryAcquire(t.Context(), "a")
		only(t, err, lock.ErrHeld)
		next := receive(t, "the next in line", waiter).must(t)
		if next.Place() != last.Place() || next.Fence() <= last.Fence() {
			t.Errorf("place %d with fence %d follows place %d with %d", next.Place(), next.Fence(), last.Place(), last.Fence())
		}
		leases[2*i%3] = next
	}
}

func TestPlacesSurviveDeaths(t *testing.T) {
	t.Parallel()
	url, two := redistest.URL(t), lock.WithLimit(2)
	rdb, doomed, locks := connect(t, url), redistest.NewProxy(t, url), open(t, url, two)
	living := take(t, locks, "a")
	dead := take(t, open(t, doomed.URL(), two), "a", lock.WithTTL(shortTTL))
	enqueue(t.Context(), t, rdb, open(t, doomed.URL(), two), "a", lock.WithTTL(time.Hour))
	ctx, cancel := context.WithCancel(t.Context())
	quitter := enqueue(ctx, t, rdb, locks, "a", lock.WithTTL(time.Hour))
	last := enqueue(t.Context(), t, rdb, locks, "a")

	doomed.Cut()
	cancel()
	only(t, receive(t, "the quitter", quitter).err, context.Canceled)
	if next := receive(t, "the last waiter", last).must(t); next.Place() != dead.Place() {
		t.Errorf("the waiter has place %d, not the dead holder's", next.Place())
	}
	only(t, context.Cause(dead.Context()), lock.ErrLost)
	check(t, living.Release(t.Context()))
}

func TestOnlyTheFirstWaiterAsksAtEachExpiry(t *testing.T) {
	t.Parallel()
	const limit = 30
	url := redistest.URL(t)
	rdb, tapped, locks := connect(t, url), connect(t, url), open(t, url, lock.WithLimit(limit))
	tap := tapInto(tapped)
	fill(t, open(t, url, lock.WithTTL(time.Hour)), "a", limit)
	var ahead []<-chan outcome
	for range limit - 1 {
		ahead = append(ahead, enqueue(t.Context(), t, rdb, locks, "a"))
	}
	enqueue(t.Context(), t, rdb, over(t, tapped), "a", lock.WithLimit(limit))

	// As after a death, all places but one expire one after another, over 3 s.
	for i, key := range rdb.Keys(t.Context(), prefix+"lock:*").Val()[1:] {
		rdb.Set(t.Context(), key, "dead h 1 1 0 - dead", 2*time.Second+time.Duration(i)*100*time.Millisecond)
	}
	start, calls := time.Now(), tap.calls.Load()
	for _, waiter := range ahead {
		receive(t, "a dead holder's place", waiter).must(t)
	}
	if n := tap.calls.Load() - calls; n > 4+int64(time.Since(start)/time.Second) {
		t.Errorf("the last waiter made %d calls in %v", n, time.Since(start))
	}
}

func TestUnheardGrantTakesOnePlace(t *testing.T) {
	t.Parallel()
	url := redistest.URL(t)
	rdb, other := connect(t, url), open(t, url, lock.WithLimit(3))
	tap, locks := tapInto(rdb), over(t, rdb, lock.WithLimit(3), lock.WithTTL(time.Hour))
	first := take(t, other, "a")
	tap.once(func(send func() error) error {
		return errors.Join(send(), first.Release(t.Context()), io.ErrUnexpectedEOF)
	})
	take(t, locks, "a")
	wantHeld(t, other, "a#2")

	tap.set(func(send func() error) error { return errors.Join(send(), io.ErrUnexpectedEOF) })
	_, err := locks.TryAcquire(t.Context(), "a")
	only(t, err, lock.ErrUnreachable)
	redistest.Eventually(t, "the place to be free", func() bool { return len(heldLocks(t, other)) == 1 })
}

func TestSemaphoreIsApartFromLocksThatLookAlike(t *testing.T) {
	t.Parallel()
	url := redistest.URL(t)
	rdb, locks := connect(t, url), open(t, url)
	leases := fill(t, locks, "a", 2)
	take(t, locks, "a", lock.WithLimit(1))
	take(t, locks, "a#1")
	fill(t, locks, "a#2", 2)
	waiter := enqueue(t.Context(), t, rdb, locks, "a#2", lock.WithLimit(2))
	check(t, leases[1].Release(t.Context()))
	wantHeld(t, locks, "a", "a#1", "a#1", "a#2#1", "a#2#2")
	if len(waiter) > 0 {
		t.Error("a waiter was given the place of another semaphore")
	}

	fill(t, locks, "pool/heavy", 2)
	if keys := rdb.Keys(t.Context(), prefix+"lock:pool/*").Val(); len(keys) > 0 {
		t.Errorf("%q could be a pool's", keys)
	}
}

func TestCallersWithDifferentLimits(t *testing.T) {
	t.Parallel()
	url := redistest.URL(t)
	rdb, low, high := connect(t, url), open(t, url, lock.WithLimit(2)), open(t, url, lock.WithLimit(3))
	leases := fill(t, low, "a", 2)
	third := take(t, high, "a")
	_, err := high.TryAcquire(t.Context(), "a")
	only(t, err, lock.ErrHeld)

	// The third place is of no use to the first waiter, and nobody may overtake it.
	first, second := enqueue(t.Context(), t, rdb, low, "a"), enqueue(t.Context(), t, rdb, high, "a")
	check(t, third.Release(t.Context()))
	_, err = high.TryAcquire(t.Context(), "a")
	only(t, err, lock.ErrHeld)
	wantHeld(t, low, "a#1", "a#2")

	check(t, leases[0].Release(t.Context()))
	if a, b := receive(t, "the first", first).must(t), receive(t, "the second", second).must(t); a.Place() != 1 || b.Place() != 3 {
		t.Errorf("the waiters have places %d and %d", a.Place(), b.Place())
	}
}

// The TTL is too long for a renewal to bring the news.
func TestInspectAndRevokeAPlace(t *testing.T) {
	t.Parallel()
	url, name := redistest.URL(t), strings.Repeat("x", 512)
	locks, admin := open(t, url, lock.WithTTL(time.Hour), lock.WithHolder("worker")), open(t, url)
	leases := fill(t, locks, name, 2)
	take(t, locks, "a")
	wantHeld(t, admin, "a", name+"#1", name+"#2")
	_, err := admin.Holder(t.Context(), name)
	only(t, err, lock.ErrFree)
	_, err = admin.TryAcquire(t.Context(), name, lock.WithLimit(2))
	if held, ok := errors.AsType[*lock.HeldError](err); !ok || held.Holder.Name != "worker" || !strings.HasPrefix(held.Holder.Lock, name+"#") {
		t.Errorf("%q does not name a holder", err)
	}

	holder, err := admin.Revoke(t.Context(), name+"#2")
	if check(t, err); holder.Fence != leases[1].Fence() || holder.Lock != name+"#2" || leases[1].Name() != name {
		t.Errorf("revoked %+v", holder)
	}
	receive(t, "the loss", leases[1].Context().Done())
	_, err = admin.TryAcquire(t.Context(), name, lock.WithLimit(2))
	only(t, err, lock.ErrHeld)
	only(t, leases[1].Release(t.Context()), lock.ErrLost)
	check(t, leases[0].Context().Err())
	check(t, locks.Close())
	wantHeld(t, admin)
}

func TestNoPlaceIsGrantedDuringARollCall(t *testing.T) {
	t.Parallel()
	url := redistest.URL(t)
	rdb, locks := connect(t, url), open(t, url, lock.WithLimit(2))
	lease := take(t, locks, "a")
	rdb.HSet(t.Context(), prefix+"meta", "gate", time.Now().Add(time.Hour).UnixMilli())
	_, err := locks.TryAcquire(t.Context(), "a")
	if only(t, err, lock.ErrHeld); !strings.Contains(err.Error(), "finding out who holds what") {
		t.Errorf("%q does not say why", err)
	}
	waiter := enqueue(t.Context(), t, rdb, locks, "a")
	check(t, lease.Release(t.Context()))
	wantHeld(t, locks)
	rdb.HDel(t.Context(), prefix+"meta", "gate")
	receive(t, "the waiter", waiter).must(t)
}

func TestAHolderOfEveryPlaceDoesNotWaitForItself(t *testing.T) {
	t.Parallel()
	url := redistest.URL(t)
	rdb, locks := connect(t, url), open(t, url, lock.WithLimit(2))
	ctx, cancel := context.WithTimeout(t.Context(), redistest.Patience)
	defer cancel()
	check(t, locks.Do(ctx, "a", func(ctx context.Context, _ *lock.Lease) error {
		other := take(t, locks, "a", lock.WithTTL(time.Hour))
		waiter := enqueue(ctx, t, rdb, locks, "a")
		check(t, other.Release(ctx))
		check(t, receive(t, "a second place", waiter).must(t).Release(ctx))

		return locks.Do(ctx, "a", func(ctx context.Context, _ *lock.Lease) error {
			only(t, locks.Do(ctx, "a", nothing), lock.ErrDeadlock)
			return nil
		})
	}))
}

func TestPlacesAndHoldsOnAStrictServer(t *testing.T) {
	t.Parallel()
	manual, err := os.ReadFile("../docs/redis.md")
	check(t, err)
	acl := []any{"ACL", "SETUSER", "least", "on", ">secret", "resetchannels", "~" + prefix + "*", "&" + prefix + "*"}
	for _, right := range regexp.MustCompile(`(?m)^  \+.*`).FindAllString(string(manual), -1) {
		for command := range strings.FieldsSeq(strings.TrimSuffix(right, `\`)) {
			acl = append(acl, command)
		}
	}
	server := redistest.Start(t)
	server.Do(acl...)
	locks := over(t, redistest.Managed(connect(t, "redis://least:secret@"+server.Addr)), lock.WithLimit(2))
	kept, lease := take(t, locks, "a", lock.WithMinHold(time.Hour)), take(t, locks, "a")
	waiter := enqueue(t.Context(), t, server.Client(), locks, "a")

	server.Do("CONFIG", "SET", "maxmemory", "1")
	check(t, kept.Release(t.Context()))
	check(t, lease.Release(t.Context()))
	server.Do("CONFIG", "SET", "maxmemory", "0")
	receive(t, "the waiter", waiter).must(t)
	_, err = locks.Revoke(t.Context(), "a#1")
	check(t, err)
	wantHeld(t, locks, "a#2")
}

func TestPlacesWaitForRedisReplicas(t *testing.T) {
	t.Parallel()
	master := redistest.Start(t)
	replica := master.StartReplica()
	locks := open(t, master.URL(), lock.WithWaitReplicas(1), lock.WithLimit(2))
	leases := fill(t, locks, "a", 2)
	replica.Freeze()
	_, err := locks.TryAcquire(t.Context(), "a", lock.WithTTL(shortTTL))
	only(t, err, lock.ErrHeld)
	check(t, leases[0].Release(t.Context()))
	_, err = locks.TryAcquire(t.Context(), "a", lock.WithTTL(shortTTL))
	only(t, err, lock.ErrUnreachable)
}
