package lock

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/redis/go-redis/v9"
)

// maxNames bounds the locks of one DoAll, which takes them one by one.
const maxNames = 1000

var errNilFunction = invalid("the function is nil")

// Do waits for the named lock as Acquire does, calls f, and releases the lock,
// even if f panics. ctx bounds the work as well as the wait: the context that f
// is given ends with ctx, and with the lease. WithMaxWait bounds only the wait.
//
// The error is f's, joined with ErrLost if the lease ended before f did. A
// release that merely does not reach Redis is not a failure of the work, and is
// retried in the background.
func (c *Client) Do(ctx context.Context, name string, f func(context.Context, *Lease) error, options ...Option) (err error) {
	if f == nil {
		return errNilFunction
	}
	s, err := c.settingsFor(options, name)
	if err != nil {
		return err
	}
	l, err := c.acquire(ctx, name, s, attempt{verb: wait, scoped: true, waitUntil: s.waitUntil()})
	if err != nil {
		return err
	}
	defer func() { err = joinLoss(err, l.endScope(ctx)) }()
	l.keepFor(s.minHold)
	return f(l.Context(), l)
}

// DoAll is Do for up to 1,000 locks at once. f gets the lease of names[i] in
// leases[i], and a context that ends when any of them is lost. A name may repeat.
//
// Every caller takes its locks in the order of their names, so calls of DoAll never
// wait for each other in a circle. It holds the earlier locks while it waits for a
// later one. If it cannot have them all, it releases those and does not call f.
func (c *Client) DoAll(ctx context.Context, names []string, f func(ctx context.Context, leases []*Lease) error, options ...Option) (err error) {
	if f == nil {
		return errNilFunction
	}
	if len(names) == 0 || len(names) > maxNames {
		return invalid("DoAll takes 1 to %d names, not %d", maxNames, len(names))
	}
	s, err := c.settingsFor(options, names...)
	if err != nil {
		return err
	}
	byName, waitUntil := map[string]*Lease{}, s.waitUntil()
	for _, name := range slices.Compact(slices.Sorted(slices.Values(names))) {
		l, failure := c.acquire(ctx, name, s, attempt{verb: wait, scoped: true, waitUntil: waitUntil})
		if failure != nil {
			return failure
		}
		defer func() { err = joinLoss(err, l.endScope(ctx)) }()
		byName[name], ctx = l, l.Context()
	}
	leases := make([]*Lease, len(names))
	for i, name := range names {
		leases[i] = byName[name]
		leases[i].keepFor(s.minHold)
	}
	return f(ctx, leases)
}

// Lead runs f on one instance of a program at a time. It is Do that does not give
// up: it waits through an outage, at the start too, and ignores WithMaxWait. When
// the lease is lost, f's context ends; once f has returned, Lead drops its error,
// stands again at the back of the queue, and calls f anew in its turn.
//
// If f returns with the lease intact, Lead releases the lock and returns f's error.
// It also returns when ctx ends, when the client is closed, and for an error that
// waiting cannot cure, such as ErrInvalid or a wrong password.
func (c *Client) Lead(ctx context.Context, name string, f func(context.Context, *Lease) error, options ...Option) error {
	if f == nil {
		return errNilFunction
	}
	s, err := c.settingsFor(options, name)
	if err != nil {
		return err
	}
	for {
		if again, err := c.stand(ctx, name, s, f); !again {
			return err
		}
		select {
		case <-time.After(maxRetryPause):
		case <-ctx.Done():
			return withLockName(name, ctx.Err())
		case <-c.closing:
			return withLockName(name, ErrClosed)
		}
	}
}

// stand waits for one term as leader and serves it. It reports whether to stand again.
func (c *Client) stand(ctx context.Context, name string, s settings, f func(context.Context, *Lease) error) (again bool, err error) {
	l, err := c.acquire(ctx, name, s, attempt{verb: wait, scoped: true})
	if err != nil {
		return ctx.Err() == nil && isOutage(err), err
	}
	defer func() { again = l.endScope(ctx) != nil }()
	l.keepFor(s.minHold)
	return false, f(l.Context(), l)
}

// passingRefusals are Redis's answers while it starts, fails over, or is full or busy.
// Redis 6.2 puts other words before one that comes from within a script.
var passingRefusals = []string{
	"LOADING ", "READONLY ", "MASTERDOWN ", "CLUSTERDOWN ", "TRYAGAIN ", "MOVED ", "ASK ", "UNBLOCKED ",
	"NOREPLICAS ", "MISCONF ", "OOM ", "BUSY ", "max number of clients",
}

// isOutage reports whether an acquire failed for a reason that may pass by itself.
func isOutage(err error) bool {
	if refusal, ok := errors.AsType[redis.Error](err); ok {
		return slices.ContainsFunc(passingRefusals, func(words string) bool { return strings.Contains(refusal.Error(), words) })
	}
	return errors.Is(err, ErrUnreachable) && !errors.Is(err, redis.ErrClosed)
}

// endScope releases a lease whose function has returned. It returns an error only
// if the lease was lost.
func (l *Lease) endScope(ctx context.Context) error {
	defer l.client.setScoped(l.held, false)
	if err := l.Release(context.WithoutCancel(ctx)); errors.Is(err, ErrLost) {
		return err
	}
	return nil
}

// joinLoss is errors.Join, but returns err itself if nothing was lost.
func joinLoss(err, loss error) error {
	if loss == nil {
		return err
	}
	return errors.Join(err, loss)
}
