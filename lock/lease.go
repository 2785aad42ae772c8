package lock

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/solocron/solocron/internal/lease"
)

// A Lease is a held lock. It is renewed until it is released or lost, and is
// safe for concurrent use.
type Lease struct {
	client *Client
	held   *lease.Lease

	once   sync.Once
	result error
}

// Name returns the lock's name, as it was given.
func (l *Lease) Name() string {
	if place, ok := lease.PlaceOf(l.held.Lock); ok {
		return place.Semaphore
	}
	return l.held.Lock
}

// Place returns which of a semaphore's places the lease has, from 1 to its limit.
// For a plain lock it is 1.
func (l *Lease) Place() int {
	place, _ := lease.PlaceOf(l.held.Lock)
	return max(place.Number, 1)
}

// Fence returns a number that is higher than that of any earlier grant of the
// lock or, under WithLimit, of the place.
func (l *Lease) Fence() int64 { return l.held.Fence }

// keepFor starts the minimum hold. It must be called before the lease is handed out.
func (l *Lease) keepFor(minHold time.Duration) {
	if minHold > 0 {
		l.held.KeepUntil = time.Now().Add(minHold)
	}
}

// Context is done when the work must stop. Its context.Cause is ErrLost after a
// loss, ErrClosed after the client's Close, and context.Canceled after Release.
// It has the values of the context that the lock was acquired with, and under
// Do it also ends with that context.
func (l *Lease) Context() context.Context { return l.held.Context() }

// Release ends the lease and hands the lock to the next waiter. Call it after
// a loss too, once the work has stopped: a revoked lock then frees at once.
//
// Release works even if ctx is already done. It gives up only when a deadline
// that was still ahead passes, or when Redis keeps failing (two timeouts at
// most). The error is ErrLost if the lease had ended. After any other error, the
// release is retried in the background. Further calls return the same result.
func (l *Lease) Release(ctx context.Context) error {
	l.once.Do(func() {
		if err := l.release(ctx); err != nil {
			l.result = withLockName(lease.DisplayName(l.held.Lock), err)
		}
	})
	return l.result
}

func (l *Lease) release(ctx context.Context) error {
	c := l.client
	if c.track(&c.releasing) {
		defer c.releasing.Done()
	}
	l.held.Drop(nil)
	trusted := l.held.Trusted()

	owned, uncertain, err := c.release(ctx, &l.held.Grant)
	if err != nil && c.track(&c.releasing) {
		go func() {
			defer c.releasing.Done()
			c.discard(&l.held.Grant)
		}()
	}
	switch loss := l.held.Loss(); {
	case loss != nil:
		return fmt.Errorf("%w: %w", ErrLost, loss)
	case owned:
		return nil
	case !trusted:
		return fmt.Errorf("%w: %w", ErrLost, lease.ErrExpired)
	case err == nil && !uncertain:
		return fmt.Errorf("%w: %w", ErrLost, lease.ErrGone)
	}
	return err
}

// release frees the grant's lock, and reports whether the grant still owned it.
// If uncertain is true, it may have even when owned is false: an earlier try,
// whose reply was lost, may have freed the lock.
func (c *Client) release(ctx context.Context, grant *lease.Grant) (owned, uncertain bool, err error) {
	var timeout <-chan time.Time
	send := (*batcher).sendInline
	if at, ok := ctx.Deadline(); ok && ctx.Err() == nil && time.Now().Before(at) {
		timeout, send = time.After(time.Until(at)), (*batcher).send
	}
	var failures retries
	for {
		r := send(c.batcherFor(grant), release, grant)
		select {
		case <-r.done:
		case <-timeout:
			return false, true, context.DeadlineExceeded
		}
		if r.err == nil {
			return r.reply == "1", uncertain, nil
		}
		uncertain = uncertain || errors.Is(r.err, ErrUnreachable)
		pause, more := failures.next(r.err)
		if !more {
			return false, uncertain, r.err
		}
		select {
		case <-time.After(pause):
		case <-timeout:
			return false, uncertain, r.err
		}
	}
}

// discard releases what a token may hold or wait for. It tries until Redis
// answers, the TTL makes that needless, or the client closes.
func (c *Client) discard(grant *lease.Grant) {
	var failures retries
	for end := time.Now().Add(max(grant.TTL, lease.OfferTTL)); time.Now().Before(end); {
		r := c.batcherFor(grant).send(release, grant)
		if <-r.done; r.err == nil || errors.Is(r.err, redis.ErrClosed) {
			return
		}
		pause, _ := failures.next(r.err)
		select {
		case <-time.After(pause):
		case <-c.closing:
			return
		}
	}
}
