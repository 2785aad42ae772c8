package lock

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strconv"
	"time"

	"github.com/google/uuid"
	"github.com/redis/go-redis/v9"

	"github.com/solocron/solocron/internal/lease"
)

const (
	// abandonWait is how long a caller who gives up waits for Redis to be told.
	abandonWait = 50 * time.Millisecond
	// firstAnswerWait is the least time that WithMaxWait leaves for Redis's first answer.
	firstAnswerWait = time.Second
)

var errSlow = fmt.Errorf("%w within a third of the TTL", ErrUnreachable)

// TryAcquire takes the named lock if it is free and nobody waits for it. If
// not, the error is ErrHeld. A name is any text of up to 512 bytes with no
// control characters.
//
// ctx bounds the call and not the lease, which lasts until it is released.
func (c *Client) TryAcquire(ctx context.Context, name string, options ...Option) (*Lease, error) {
	return c.acquireLease(ctx, name, options, try)
}

// Acquire takes the named lock, after all who were waiting for it already.
//
// ctx bounds the wait and not the lease; when it ends the error wraps its own.
// Acquire fails if Redis cannot be reached at the start. Once in the queue it
// waits through an outage.
//
// The error is ErrDeadlock if ctx comes from the lease that holds the lock, or from
// leases on all its places, since ctx would end before the lock is free. Work that
// is to follow waits with context.WithoutCancel(ctx) itself, or an unrelated context.
func (c *Client) Acquire(ctx context.Context, name string, options ...Option) (*Lease, error) {
	return c.acquireLease(ctx, name, options, wait)
}

func (c *Client) acquireLease(ctx context.Context, name string, options []Option, verb verb) (*Lease, error) {
	s, err := c.settingsFor(options, name)
	if err != nil {
		return nil, err
	}
	a := attempt{verb: verb}
	if verb == wait {
		a.waitUntil = s.waitUntil()
	}
	return c.acquire(ctx, name, s, a)
}

// An attempt is one call's effort to get a lock, all under one token.
type attempt struct {
	verb      verb
	scoped    bool      // The lease lasts only as long as a function, whose caller starts the minimum hold.
	waitUntil time.Time // WithMaxWait ends the wait at this time, unless it is zero.

	name  string
	limit int
	// grant names a semaphore's last place until the attempt has succeeded, since a
	// request is about all the places up to the one that it names.
	grant   lease.Grant
	place   int // This is the place that was granted, if the lock is a semaphore.
	offers  chan offer
	last    *request
	busy    *busyReply // This is Redis's latest refusal, or nil.
	failure error      // This is the error of the last request, or nil.
}

// lock returns the stored name of one of the lock's places. A plain lock has only itself.
func (a *attempt) lock(place int) string {
	if a.limit == 1 {
		return a.name
	}
	return lease.Place{Semaphore: a.name, Number: place}.Lock()
}

func (c *Client) acquire(ctx context.Context, name string, s settings, a attempt) (*Lease, error) {
	switch {
	case ctx.Err() != nil:
		return nil, withLockName(name, ctx.Err())
	case !c.track(&c.acquiring):
		return nil, withLockName(name, ErrClosed)
	}
	defer c.acquiring.Done()

	a.name, a.limit = name, s.limit
	a.grant = lease.Grant{Lock: a.lock(s.limit), Token: uuid.NewString(), Holder: s.holder, TTL: s.ttl.Truncate(time.Millisecond)}
	if s.limit > 1 {
		a.grant.Token += "/" + strconv.Itoa(s.limit) // places.lua reads a waiter's limit here.
	}
	if a.verb == wait {
		a.offers = c.listener.addWaiter(a.grant.Token)
		defer c.listener.removeWaiter(a.grant.Token)
	}
	checks := c.listener.checks.Load()
	if err := c.obtain(ctx, &a); err != nil {
		if a.verb == wait || !errors.Is(err, ErrHeld) {
			c.abandon(&a)
		}
		return nil, err
	}

	a.grant.Lock = a.lock(a.place)
	if !a.scoped {
		ctx = context.WithoutCancel(ctx)
	}
	l := &Lease{client: c, held: c.watchdog.Adopt(ctx, a.grant)}
	if a.scoped {
		c.setScoped(l.held, true)
	} else {
		l.keepFor(s.minHold)
	}
	c.listener.watch(a.grant.Lock, checks)
	return l, nil
}

// settingsFor checks a call's options and names, and returns its settings.
func (c *Client) settingsFor(options []Option, names ...string) (settings, error) {
	s := c.settings
	for _, name := range names {
		if err := c.checkName(name); err != nil {
			return s, err
		}
	}
	if len(options) == 0 {
		return s, nil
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

// obtain asks Redis for the lock until it is granted or the attempt must end. On
// success it has filled in a.place, and the fence and the timing of a.grant.
func (c *Client) obtain(ctx context.Context, a *attempt) error {
	b, send := c.batcherFor(&a.grant), (*batcher).send
	var patience *time.Timer
	var overdue <-chan time.Time
	if !a.waitUntil.IsZero() {
		patience = time.NewTimer(max(time.Until(a.waitUntil), firstAnswerWait))
		defer patience.Stop()
		overdue = patience.C
	} else if ctx.Done() == nil {
		send = (*batcher).sendInline
	}
	var failures retries
	for {
		a.last = send(b, a.verb, &a.grant)
		select {
		case <-a.last.done:
		case <-overdue:
			return a.overdue()
		case <-ctx.Done():
			return a.interrupted(ctx.Err())
		case <-c.closing:
			return a.interrupted(ErrClosed)
		}

		var pause time.Duration
		switch a.failure = a.readReply(); {
		case a.failure != nil:
			var more bool
			// A caller that never reached the queue gives up after a few failures. One that
			// did waits through the outage, unless the Redis client is closed.
			if pause, more = failures.next(a.failure); !more && a.busy == nil || errors.Is(a.failure, redis.ErrClosed) {
				return withLockName(a.name, a.failure)
			}
		case !isBusy(a.last.reply):
			return nil
		case a.verb == try:
			return a.busy.err
		case a.waitsForItself(ctx):
			return withLockName(a.name, ErrDeadlock)
		default:
			failures, pause = retries{}, a.busy.pause
			c.listener.subscribeNow()
			if patience != nil {
				patience.Reset(time.Until(a.waitUntil))
			}
		}

		select {
		case o := <-a.offers:
			// Redis replicas have not confirmed an offer, so with WithWaitReplicas the
			// waiter must ask again.
			if a.acceptOffer(o) && c.settings.waitReplicas == 0 {
				return nil
			}
		case <-time.After(pause):
		case <-overdue:
			return a.overdue()
		case <-ctx.Done():
			return a.interrupted(ctx.Err())
		case <-c.closing:
			return a.interrupted(ErrClosed)
		}
	}
}

// readReply records the answer to the last request. It returns an error if the
// request failed, or if its grant came too late to use.
func (a *attempt) readReply() (err error) {
	r := a.last
	switch {
	case r.err != nil:
		return r.err
	case isBusy(r.reply):
		a.busy, err = parseBusy(a.name, a.lock(r.place), r.reply)
		return err
	}
	a.place, a.grant.Sent, a.grant.FirstTTL = r.place, r.sent, 0
	if a.grant.Fence, err = strconv.ParseInt(r.reply, 10, 64); err == nil && !a.grant.Fresh() {
		return errSlow
	}
	return err
}

// waitsForItself reports whether ctx holds all that the attempt could be granted.
func (a *attempt) waitsForItself(ctx context.Context) bool {
	return lease.Within(ctx, a.busy.token) && (a.limit == 1 || lease.WithinAll(ctx, lease.Place{Semaphore: a.name, Number: a.limit}))
}

// acceptOffer reports whether an offer can be used without asking Redis again.
// The lease is timed from when the last request was sent, which is safe only if
// Redis refused that request before it made the offer. A higher fence proves
// that order. The check is needed because a message can be delayed until its
// offer has expired and the waiter has queued again.
func (a *attempt) acceptOffer(o offer) bool {
	if a.failure != nil || o.fence <= a.busy.fence {
		return false
	}
	a.place, a.grant.Fence, a.grant.Sent, a.grant.FirstTTL = o.place, o.fence, a.last.sent, lease.OfferTTL
	return a.grant.Fresh()
}

// interrupted explains a wait that was cut short. It is not ErrHeld, so that a
// caller can tell the two apart, but it says who was in the way.
func (a *attempt) interrupted(cause error) error {
	switch {
	case a.failure != nil:
		return withLockName(a.name, fmt.Errorf("%w; %w", cause, a.failure))
	case a.busy != nil:
		return fmt.Errorf("%s: %w", a.busy.err.Error(), cause)
	}
	return withLockName(a.name, cause)
}

// overdue explains a wait that WithMaxWait has ended.
func (a *attempt) overdue() error {
	if a.failure == nil && a.busy != nil {
		return fmt.Errorf("%w: %w", a.busy.err, context.DeadlineExceeded)
	}
	return withLockName(a.name, fmt.Errorf("%w; %w", context.DeadlineExceeded, cmp.Or(a.failure, ErrUnreachable)))
}

// abandon gives up the attempt's place in the queue, and releases any grant
// whose reply it did not see.
func (c *Client) abandon(a *attempt) {
	left := make(chan struct{})
	c.releasing.Go(func() {
		defer close(left)
		// The release waits for the last request, or it could reach Redis first.
		<-a.last.done
		c.discard(&a.grant)
	})
	select {
	case <-left:
	case <-time.After(abandonWait):
	}
}
