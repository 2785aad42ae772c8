package lock

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/google/uuid"
	"github.com/redis/go-redis/v9"

	"github.com/solocron/solocron/internal/lease"
)

const (
	// gatePoll is how often a waiter asks during a roll call, whose end no message announces.
	gatePoll = 250 * time.Millisecond
	// leaveWait is how long a caller who gives up waits for Redis to be told.
	leaveWait = 50 * time.Millisecond
)

var errSlow = fmt.Errorf("%w within a third of the TTL", ErrUnreachable)

// TryAcquire takes the named lock if it is free and nobody waits for it. If
// not, the error is ErrHeld. A name is any text of up to 512 bytes with no
// control characters.
//
// ctx bounds the call and not the lease, which lasts until it is released.
func (c *Client) TryAcquire(ctx context.Context, name string, options ...Option) (*Lease, error) {
	return c.acquire(ctx, name, options, attempt{verb: try})
}

// Acquire takes the named lock, after all who were waiting for it already.
//
// ctx bounds the wait and not the lease; when it ends the error wraps its own.
// Acquire fails if Redis cannot be reached at the start. Once in the queue it
// waits through an outage.
func (c *Client) Acquire(ctx context.Context, name string, options ...Option) (*Lease, error) {
	return c.acquire(ctx, name, options, attempt{verb: wait})
}

// Do waits for the named lock as Acquire does, calls f, and releases the lock,
// even if f panics. The context that f is given ends with ctx, and with the
// lease.
//
// The error is f's, joined with ErrLost if the lease ended before f did. A
// release that merely does not reach Redis is not a failure of the work, and is
// retried in the background.
func (c *Client) Do(ctx context.Context, name string, f func(context.Context, *Lease) error, options ...Option) (err error) {
	l, err := c.acquire(ctx, name, options, attempt{verb: wait, scoped: true})
	if err != nil {
		return err
	}
	defer func() {
		if lost := l.Release(context.WithoutCancel(ctx)); errors.Is(lost, ErrLost) {
			err = errors.Join(err, lost)
		}
		c.setScoped(l.held, false)
	}()
	return f(l.Context(), l)
}

// An attempt is one call's effort to get a lock, all under one token.
type attempt struct {
	verb   verb
	scoped bool // the lease lasts as long as Do's function

	grant  lease.Grant
	offers chan int64 // see listener.expect
	last   *request
	busy   *busy // Redis's latest answer, if it has given one
	outage error // the latest failure since then
}

func (c *Client) acquire(ctx context.Context, name string, options []Option, a attempt) (*Lease, error) {
	s, err := c.settingsFor(name, options)
	switch {
	case err != nil:
		return nil, err
	case ctx.Err() != nil:
		return nil, named(name, ctx.Err())
	case !c.enter(&c.acquiring):
		return nil, named(name, ErrClosed)
	}
	defer c.acquiring.Done()

	a.grant = lease.Grant{Lock: name, Token: uuid.NewString(), Holder: s.holder, TTL: s.ttl.Truncate(time.Millisecond)}
	if a.verb == wait {
		a.offers = c.listener.expect(a.grant.Token)
		defer c.listener.forget(a.grant.Token)
	}
	checks := c.listener.checks.Load()
	if err := c.obtain(ctx, &a); err != nil {
		if !errors.Is(err, ErrHeld) {
			c.abandon(&a)
		}
		return nil, err
	}

	if !a.scoped {
		ctx = context.WithoutCancel(ctx)
	}
	l := &Lease{client: c, held: c.dog.Adopt(ctx, a.grant)}
	if a.scoped {
		c.setScoped(l.held, true)
	}
	c.listener.watch(name, checks)
	return l, nil
}

func (c *Client) settingsFor(name string, options []Option) (settings, error) {
	s := c.settings
	if err := c.checkName(name); err != nil || len(options) == 0 {
		return s, err
	}
	if s = s.with(options); s.namespace != c.settings.namespace || s.waitReplicas != c.settings.waitReplicas {
		return s, invalid("WithNamespace and WithWaitReplicas are for New, not for one lock")
	}
	return s, s.check()
}

func (c *Client) checkName(name string) error {
	if c.invalid != nil {
		return c.invalid
	}
	return checkText("lock", name)
}

// obtain completes a.grant.
func (c *Client) obtain(ctx context.Context, a *attempt) error {
	send := c.batcher.send
	if ctx.Done() == nil {
		send = c.batcher.run
	}
	var failures retries
	for {
		a.last = send(a.verb, &a.grant)
		select {
		case <-a.last.done:
		case <-ctx.Done():
			return a.interrupted(ctx.Err())
		case <-c.closing:
			return a.interrupted(ErrClosed)
		}

		var pause time.Duration
		switch a.outage = a.read(); {
		case a.outage != nil:
			var more bool
			if pause, more = failures.next(a.outage); !more && a.busy == nil || errors.Is(a.outage, redis.ErrClosed) {
				return named(a.grant.Lock, a.outage)
			}
		case !isBusy(a.last.reply):
			return nil
		case a.verb == try:
			return a.busy.err
		default:
			failures, pause = retries{}, a.busy.pause
			c.listener.hurry()
		}

		select {
		case fence := <-a.offers:
			if a.accept(fence) && c.settings.waitReplicas == 0 {
				return nil
			}
		case <-time.After(pause):
		case <-ctx.Done():
			return a.interrupted(ctx.Err())
		case <-c.closing:
			return a.interrupted(ErrClosed)
		}
	}
}

// read takes in the answer to the last request.
func (a *attempt) read() (err error) {
	r := a.last
	switch {
	case r.err != nil:
		return r.err
	case isBusy(r.reply):
		a.busy, err = parseBusy(a.grant.Lock, r)
		return err
	}
	a.grant.Sent, a.grant.FirstTTL = r.sent, 0
	if a.grant.Fence, err = strconv.ParseInt(r.reply, 10, 64); err == nil && !a.grant.Fresh() {
		return errSlow
	}
	return err
}

// accept reports whether an offer can be used without asking Redis again. Its
// TTL began after the last request was sent only if that request was turned
// away before the offer was made. The fences tell: a message can be held up for
// so long that its offer has expired and the waiter has queued again.
func (a *attempt) accept(fence int64) bool {
	if a.outage != nil || fence <= a.busy.fence {
		return false
	}
	a.grant.Fence, a.grant.Sent, a.grant.FirstTTL = fence, a.last.sent, lease.OfferTTL
	return a.grant.Fresh()
}

// interrupted explains a wait that was cut short. It is not ErrHeld, so that a
// caller can tell the two apart, but it says who was in the way.
func (a *attempt) interrupted(cause error) error {
	switch {
	case a.outage != nil:
		return named(a.grant.Lock, fmt.Errorf("%w; %w", cause, a.outage))
	case a.busy != nil:
		return fmt.Errorf("%s: %w", a.busy.err.Error(), cause)
	}
	return named(a.grant.Lock, cause)
}

// abandon gives up the attempt's place in the queue, and whatever it may have
// been granted unawares.
func (c *Client) abandon(a *attempt) {
	left := make(chan struct{})
	c.releasing.Go(func() {
		defer close(left)
		<-a.last.done // or the release could overtake it
		c.discard(&a.grant)
	})
	select {
	case <-left:
	case <-time.After(leaveWait):
	}
}

// busy is Redis's answer to an acquire that got nothing.
type busy struct {
	err   error         // ErrHeld, and why
	fence int64         // any later offer has a higher one
	pause time.Duration // until it is worth asking again
}

func isBusy(reply string) bool { return strings.HasPrefix(reply, "busy ") }

func parseBusy(name string, r *request) (*busy, error) {
	fields := strings.SplitN(r.reply, " ", 5)
	var fence, now, until int64
	if _, err := fmt.Sscanf(r.reply, "busy %d %d %d", &fence, &now, &until); err != nil {
		return nil, err
	}
	left := time.Duration(min(until-now+1, lease.PollEvery.Milliseconds())) * time.Millisecond
	if fields[4] == "" {
		return &busy{named(name, errRollCall), fence, min(left, gatePoll)}, nil
	}
	holder, err := lease.ParseHolder(name, fields[4], fields[3])
	if err != nil {
		return nil, err
	}
	if until < now { // someone has taken the TTL off the key
		left = lease.PollEvery
	}
	return &busy{&HeldError{publicHolder(holder)}, fence, left}, nil
}
