package lock_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/solocron/solocron/internal/test/redistest"
	"github.com/solocron/solocron/lock"
)

func TestDoAllInOppositeOrders(t *testing.T) {
	t.Parallel()
	url := redistest.URL(t)
	ctx, cancel := context.WithTimeout(t.Context(), redistest.Patience)
	defer cancel()
	inside := map[string]*atomic.Int32{"a": {}, "b": {}, "c": {}}
	var callers sync.WaitGroup
	for _, names := range [][]string{{"a", "b"}, {"b", "c"}, {"c", "a"}, {"c", "b", "a", "c"}} {
		locks := open(t, url)
		callers.Go(func() {
			for range 20 {
				if err := locks.DoAll(ctx, names, func(_ context.Context, leases []*lock.Lease) error {
					for i, name := range names {
						if leases[i].Name() != name {
							return fmt.Errorf("lease %d is on %s", i, leases[i].Name())
						}
						if slices.Index(names, name) == i {
							defer inside[name].Add(-1)
							if inside[name].Add(1) > 1 {
								return fmt.Errorf("two hold %s", name)
							}
						}
					}
					time.Sleep(time.Millisecond)
					return nil
				}); err != nil {
					t.Errorf("%v: %v", names, err)
					return
				}
			}
		})
	}
	callers.Wait()
	wantHeld(t, open(t, url))
}

func TestDoAllIsAllOrNothing(t *testing.T) {
	t.Parallel()
	url := redistest.URL(t)
	rdb, locks, admin := connect(t, url), open(t, url, lock.WithMinHold(time.Hour)), open(t, url)
	never := func(context.Context, []*lock.Lease) error {
		t.Error("the function was called")
		return errors.New("called")
	}
	take(t, admin, "b")
	only(t, locks.DoAll(t.Context(), []string{"b", "a"}, never, lock.WithMaxWait(0)), lock.ErrHeld)
	only(t, locks.DoAll(t.Context(), []string{"b", "c\n"}, never), lock.ErrInvalid)
	only(t, locks.DoAll(t.Context(), nil, never), lock.ErrInvalid)
	only(t, locks.DoAll(t.Context(), []string{"a"}, nil), lock.ErrInvalid)
	wantHeld(t, admin, "b")

	redistest.Eventually(t, "an empty queue", func() bool { return waiters(t, rdb) == 0 })
	result := make(chan error, 1)
	go func() { result <- locks.DoAll(t.Context(), []string{"a", "b"}, never) }()
	redistest.Eventually(t, "the wait for the second lock", func() bool { return waiters(t, rdb) == 1 })
	_, err := admin.Revoke(t.Context(), "a")
	check(t, err)
	if err := receive(t, "the end of the wait", result); !errors.Is(err, lock.ErrLost) {
		t.Errorf("got %v, want the loss of the first lock", err)
	}
	wantHeld(t, admin, "b")
}

func TestDoAllEndsWithAnyOfItsLeases(t *testing.T) {
	t.Parallel()
	locks, names := open(t, redistest.URL(t)), []string{"a", "b", "c"}
	for _, name := range names {
		only(t, locks.DoAll(t.Context(), names, func(ctx context.Context, _ []*lock.Lease) error {
			_, err := locks.Revoke(t.Context(), name)
			check(t, err)
			receive(t, "the loss", ctx.Done())
			only(t, context.Cause(ctx), lock.ErrLost)
			return nil
		}), lock.ErrLost)
		wantHeld(t, locks)
	}

	defer func() {
		if recover() != "boom" {
			t.Error("the panic was swallowed")
		}
		wantHeld(t, locks)
	}()
	_ = locks.DoAll(t.Context(), names, func(context.Context, []*lock.Lease) error { panic("boom") })
}

// lead starts a Lead whose function reports each term, and lasts as long as it does.
func lead(ctx context.Context, locks *lock.Client) (terms <-chan *lock.Lease, result <-chan error) {
	began, ended := make(chan *lock.Lease, 16), make(chan error, 1)
	go func() {
		ended <- locks.Lead(ctx, "leader", func(ctx context.Context, lease *lock.Lease) error {
			began <- lease
			<-ctx.Done()
			return ctx.Err()
		})
	}()
	return began, ended
}

func TestLeadStandsAgainAfterALoss(t *testing.T) {
	t.Parallel()
	url := redistest.URL(t)
	rdb, proxy := connect(t, url), redistest.NewProxy(t, url)
	locks := open(t, proxy.URL(), lock.WithTTL(shortTTL), lock.WithMaxWait(0))
	terms, result := lead(t.Context(), locks)
	first := receive(t, "the first term", terms)
	ctx, resign := context.WithCancel(t.Context())
	rivalTerms, rivalResult := lead(ctx, open(t, url))

	proxy.Cut()
	rival := receive(t, "the rival's term", rivalTerms)
	only(t, context.Cause(first.Context()), lock.ErrLost)
	proxy.Heal()
	redistest.Eventually(t, "the old leader to stand again", func() bool { return waiters(t, rdb) == 1 })
	resign()
	only(t, receive(t, "the rival's end", rivalResult), context.Canceled)
	if second := receive(t, "the second term", terms); second.Fence() <= rival.Fence() {
		t.Errorf("fence %d follows %d", second.Fence(), rival.Fence())
	}

	_, err := locks.Revoke(t.Context(), "leader")
	check(t, err)
	receive(t, "the term after a revocation", terms)
	check(t, locks.Close())
	if err := receive(t, "the end", result); err == nil {
		t.Error("the function's error was dropped")
	}
}

func TestLeadWaitsThroughAnOutageAtItsStart(t *testing.T) {
	t.Parallel()
	server := redistest.Start(t)
	rdb := connect(t, server.URL())
	tap := tapInto(rdb)
	// Acquire would give up after four calls, and then make a few to take back its request.
	outlast := func() {
		calls := tap.calls.Load()
		redistest.Eventually(t, "more tries", func() bool { return tap.calls.Load() > calls+16 })
	}
	server.Do("CONFIG", "SET", "maxmemory", "1")
	tap.set(func(func() error) error { return io.EOF })
	terms, _ := lead(t.Context(), over(t, rdb))
	outlast()
	tap.around.Store(nil)
	outlast()
	server.Do("CONFIG", "SET", "maxmemory", "0")
	receive(t, "the term", terms)
}

func TestLeadReturns(t *testing.T) {
	t.Parallel()
	server := redistest.Start(t)
	locks := open(t, server.URL())
	ctx, cancel := context.WithTimeout(t.Context(), redistest.Patience)
	defer cancel()

	// The loss of another lock is the function's own error.
	for _, want := range []error{nil, io.EOF, lock.ErrLost} {
		if err := locks.Lead(ctx, "a", func(context.Context, *lock.Lease) error { return want }); !errors.Is(err, want) {
			t.Errorf("got %v, want %v", err, want)
		}
		wantHeld(t, locks)
	}
	only(t, locks.Lead(ctx, "", nothing), lock.ErrInvalid)
	only(t, locks.Lead(ctx, "a", nil), lock.ErrInvalid)
	only(t, locks.Lead(take(t, locks, "a").Context(), "a", nothing), lock.ErrDeadlock)
	check(t, locks.Close())
	only(t, locks.Lead(ctx, "a", nothing), lock.ErrClosed)

	closed := connect(t, server.URL())
	check(t, closed.Close())
	for _, hopeless := range []*lock.Client{open(t, "redis://nobody:wrong@"+server.Addr), over(t, closed)} {
		if err := hopeless.Lead(ctx, "a", nothing); err == nil || ctx.Err() != nil {
			t.Errorf("got %v, want a refusal", err)
		}
	}
}
