package lease

import (
	"cmp"
	"context"
	"errors"
	"sync/atomic"
	"time"

	"github.com/solocron/solocron/internal/deadline"
	"github.com/solocron/solocron/internal/taskerr"
)

// The causes with which the watchdog ends a lease's context.
var (
	// ErrExpired means that the lease's renewals went unconfirmed for too long.
	ErrExpired = errors.New("the lease could not be renewed in time")
	// ErrGone means that the lock has vanished or has another holder.
	ErrGone = errors.New("the lock is no longer ours")
	// ErrRevoked means that Redis refuses to renew the lease.
	ErrRevoked = errors.New("the lock was revoked")
	// ErrStopAsked means that the work should stop. The lease is still renewed, so
	// the work can take its time.
	ErrStopAsked = taskerr.ErrCanceled
)

// These durations must agree with OFFER_TTL and PATIENCE in lease.lua.
const (
	// OfferTTL bounds the first TTL of a lock that is handed to a waiter.
	OfferTTL = 3 * time.Second
	// PollEvery is how often a waiter must ask again, to keep its place in the queue
	// and to find an offer whose message was lost.
	PollEvery = 2 * time.Second
)

// A Grant is a lock as Redis gave it.
type Grant struct {
	Lock, Token string
	Run, Holder string
	Fence       int64
	TTL         time.Duration

	// Sent is a moment, on the monotonic clock, known to precede the grant.
	Sent time.Time
	// FirstTTL is the TTL that the grant came with, if that is less than TTL.
	FirstTTL time.Duration
	// KeepUntil is the end of a program's minimum hold, which a release leaves standing.
	KeepUntil time.Time

	// Epoch is the scheduler's epoch at the time of the grant. It is 0 for a
	// program.
	Epoch int64
	// Pool is that in which a run has a place, which is renewed with its lock.
	Pool string
}

// Fresh reports whether the grant's first renewal is still to come due. Work
// should not start on a grant that took longer to arrive: ask for it again.
func (g *Grant) Fresh() bool { return time.Since(g.Sent) < g.firstTTL()/3 }

func (g *Grant) firstTTL() time.Duration {
	if g.FirstTTL > 0 {
		return min(g.FirstTTL, g.TTL)
	}
	return g.TTL
}

// A Lease is a grant that a watchdog keeps alive.
type Lease struct {
	Grant

	// Restored is the latest epoch in which Redis has confirmed the lease.
	Restored atomic.Int64

	ctx      context.Context
	cancel   context.CancelCauseFunc
	deadline deadline.Moving
	watchdog *Watchdog
	outer    *Lease // This is the lease under which this one was taken, or nil.

	// The fields below are guarded by watchdog.mu.
	timer    *time.Timer
	cancelAt time.Time // The context ends at this time, unless a renewal is confirmed.
	renewing bool      // A renewal is queued in watchdog.due, or in flight.
	recheck  bool      // A hint came during that renewal, so another must follow.
	ended    bool
	loss     error
}

// Context is done when the work must stop, and carries the deadline by which
// it must be dead.
func (l *Lease) Context() context.Context { return l.ctx }

// Trusted reports whether the lock is certain not to have expired.
func (l *Lease) Trusted() bool { return time.Now().Before(l.deadline.At()) }

// Loss returns ErrExpired, ErrGone or ErrRevoked if the lease was lost, and
// otherwise nil.
func (l *Lease) Loss() error {
	l.watchdog.mu.Lock()
	defer l.watchdog.mu.Unlock()
	return l.loss
}

// Stop ends the context. The lease is renewed for as long as the work takes to stop.
func (l *Lease) Stop(cause error) { l.cancel(cause) }

// Drop ends the context and the renewals. It is for the caller to release the lock.
func (l *Lease) Drop(cause error) {
	l.watchdog.mu.Lock()
	defer l.watchdog.mu.Unlock()
	l.end(cause)
}

func (l *Lease) end(cause error) {
	if l.ended {
		return
	}
	l.ended = true
	l.timer.Stop()
	if l.watchdog.leases[l.Lock] == l {
		delete(l.watchdog.leases, l.Lock)
	}
	l.cancel(cause)
}

func (l *Lease) lose(cause error) {
	l.loss = cause
	l.end(cmp.Or(l.watchdog.LossCause, cause))
}

// shortenDeadline moves the deadline to at most grace from now.
func (l *Lease) shortenDeadline(grace time.Duration) {
	if soon := time.Now().Add(grace); soon.Before(l.deadline.At()) {
		l.deadline.Set(soon)
	}
}

// trust extends the lease, given that Redis set a TTL at some time after sent.
// It returns when the next renewal is due.
func (l *Lease) trust(sent time.Time, ttl time.Duration) time.Time {
	l.deadline.Set(sent.Add(ttl - ttl/10))
	l.cancelAt = sent.Add(ttl - ttl/5)

	// Due times are rounded down to a thirtieth of the TTL, so that leases of about
	// the same age are renewed in one call.
	due := sent.Add(ttl / 3)
	return due.Add(-due.Sub(l.watchdog.started) % (ttl / 30))
}

// onTimer starts the lease's next renewal, or ends the lease if it is too late
// for that.
func (l *Lease) onTimer() {
	l.watchdog.mu.Lock()
	defer l.watchdog.mu.Unlock()
	switch {
	case l.ended:
	case !time.Now().Before(l.cancelAt):
		l.lose(ErrExpired)
	default:
		l.watchdog.enqueue(l)
	}
}
