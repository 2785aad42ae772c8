package lease

import (
	"cmp"
	"context"
	"errors"
	"sync/atomic"
	"time"

	"github.com/solocron/solocron/internal/deadline"
)

// The causes with which the watchdog ends a lease's context.
var (
	// ErrExpired is a lease whose renewals went unconfirmed for too long.
	ErrExpired = errors.New("the lease could not be renewed in time")
	// ErrGone is a lease whose lock has vanished or gone to another.
	ErrGone = errors.New("the lock is no longer ours")
	// ErrRevoked is a lease that may not be renewed.
	ErrRevoked = errors.New("the lock was revoked")
	// ErrStopAsked is a lease that is still renewed, so that its work can stop in its own time.
	ErrStopAsked = errors.New("asked to stop")
)

// These match lease.lua.
const (
	// OfferTTL bounds the first TTL of a lock that is handed to a waiter.
	OfferTTL = 3 * time.Second
	// PollEvery is how often a waiter must ask again to be sure of its place,
	// and of an offer whose message was lost.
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

	// Epoch is the scheduler's, at the grant; 0 for a program.
	Epoch int64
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
	dog      *Watchdog

	// The rest is guarded by dog.mu.
	timer    *time.Timer
	doom     time.Time // when the context ends, unless a renewal is confirmed
	renewing bool      // it is in dog.due, or in flight
	recheck  bool      // a hint came meanwhile
	ended    bool
	loss     error
}

// Context is done when the work must stop, and carries the deadline by which
// it must be dead.
func (l *Lease) Context() context.Context { return l.ctx }

// Trusted reports whether the lock is certain not to have expired.
func (l *Lease) Trusted() bool { return time.Now().Before(l.deadline.At()) }

// Loss returns ErrExpired, ErrGone or ErrRevoked once the lease has ended so.
func (l *Lease) Loss() error {
	l.dog.mu.Lock()
	defer l.dog.mu.Unlock()
	return l.loss
}

// Stop ends the context. The lease is renewed for as long as the work takes to stop.
func (l *Lease) Stop(cause error) { l.cancel(cause) }

// Hurry ends the lease and brings its deadline to within grace.
func (l *Lease) Hurry(cause error, grace time.Duration) {
	l.dog.mu.Lock()
	defer l.dog.mu.Unlock()
	l.cut(grace)
	l.end(cause)
}

// Drop ends the context and the renewals. It is for the caller to release the lock.
func (l *Lease) Drop(cause error) {
	l.dog.mu.Lock()
	defer l.dog.mu.Unlock()
	l.end(cause)
}

func (l *Lease) end(cause error) {
	if l.ended {
		return
	}
	l.ended = true
	l.timer.Stop()
	if l.dog.leases[l.Lock] == l {
		delete(l.dog.leases, l.Lock)
	}
	l.cancel(cause)
}

func (l *Lease) lose(cause error) {
	l.loss = cause
	l.end(cmp.Or(l.dog.LossCause, cause))
}

// cut brings the deadline to within grace.
func (l *Lease) cut(grace time.Duration) {
	if soon := time.Now().Add(grace); soon.Before(l.deadline.At()) {
		l.deadline.Set(soon)
	}
}

// trust notes that Redis set a TTL at some time after sent, and returns when
// the next renewal is due.
func (l *Lease) trust(sent time.Time, ttl time.Duration) time.Time {
	l.deadline.Set(sent.Add(ttl - ttl/10))
	l.doom = sent.Add(ttl - ttl/5)

	// Rounding down to a grid lets leases of about one age share a call.
	due := sent.Add(ttl / 3)
	return due.Add(-due.Sub(l.dog.started) % (ttl / 30))
}

// wake runs on the lease's timer: for its next renewal, or else for its doom.
func (l *Lease) wake() {
	l.dog.mu.Lock()
	defer l.dog.mu.Unlock()
	switch {
	case l.ended:
	case !time.Now().Before(l.doom):
		l.lose(ErrExpired)
	default:
		l.dog.enqueue(l)
	}
}
