// Package deadline carries, in a context, the moment by which guarded work
// must be dead. Unlike a context's own deadline it moves: each renewal of a
// lease pushes it out, and a loss pulls it in.
//
// It is the only link between the code that holds leases and the code that
// runs commands, so neither imports the other.
package deadline

import (
	"context"
	"errors"
	"iter"
	"sync"
	"time"
)

// ErrPassed reports work that was killed, or never started, because its
// deadline had passed.
var ErrPassed = errors.New("the lease was not renewed in time")

// Moving is a deadline that can be watched. It is safe for concurrent use.
type Moving struct {
	mu sync.Mutex
	at time.Time
	// promised is the latest time that has been passed on to where it cannot be pulled in.
	promised time.Time
	moved    chan struct{}
}

// Set moves the deadline and wakes its watchers.
func (m *Moving) Set(at time.Time) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.at = at
	if m.moved != nil {
		close(m.moved)
		m.moved = nil
	}
}

// At returns the deadline.
func (m *Moving) At() time.Time {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.at
}

// Latest returns when the work is sure to be dead: at the deadline, or later if
// that was promised before the deadline was pulled in.
func (m *Moving) Latest() time.Time {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.promised.After(m.at) {
		return m.promised
	}
	return m.at
}

// Promised reports whether Promise has been called for the deadline.
func (m *Moving) Promised() bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	return !m.promised.IsZero()
}

// Promise notes in each deadline of ctx that work may live until a time, however they move.
func Promise(ctx context.Context, until time.Time) {
	for m := range all(ctx) {
		m.mu.Lock()
		if until.After(m.promised) {
			m.promised = until
		}
		m.mu.Unlock()
	}
}

// Watch returns the deadline and a channel that closes when it next moves.
func (m *Moving) Watch() (time.Time, <-chan struct{}) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.moved == nil {
		m.moved = make(chan struct{})
	}
	return m.at, m.moved
}

type key struct{}

// A carrier is a context with one more deadline than its outer carrier, which may be nil.
type carrier struct {
	context.Context
	deadline *Moving
	outer    *carrier
}

func (c *carrier) Value(k any) any {
	if k == (key{}) {
		return c
	}
	return c.Context.Value(k)
}

func innermost(ctx context.Context) *carrier {
	c, _ := ctx.Value(key{}).(*carrier)
	return c
}

// With returns a context that carries m. It keeps the deadlines of ctx too,
// since work under two leases must be dead by the earlier one. It drops them if
// ctx can never end, because such work is meant to outlive those leases.
func With(ctx context.Context, m *Moving) context.Context {
	if ctx.Done() == nil {
		return &carrier{Context: ctx, deadline: m}
	}
	return Add(ctx, m)
}

// Add is With for a context that is known to be able to end. It saves making that context's channel.
func Add(ctx context.Context, m *Moving) context.Context {
	return &carrier{Context: ctx, deadline: m, outer: innermost(ctx)}
}

func all(ctx context.Context) iter.Seq[*Moving] {
	return func(yield func(*Moving) bool) {
		c := innermost(ctx)
		for c != nil && yield(c.deadline) {
			c = c.outer
		}
	}
}

// From returns the deadline that ctx was given last, or nil.
func From(ctx context.Context) *Moving {
	if c := innermost(ctx); c != nil {
		return c.deadline
	}
	return nil
}

// Earliest returns the first of the deadlines that ctx carries, if it has any.
func Earliest(ctx context.Context) (at time.Time, ok bool) {
	for m := range all(ctx) {
		if t := m.At(); !ok || t.Before(at) {
			at, ok = t, true
		}
	}
	return at, ok
}

// Follow returns a channel that has a value whenever one of the deadlines that
// ctx carries has moved, until stop is called.
func Follow(ctx context.Context) (moves <-chan struct{}, stop func()) {
	moved, stopped := make(chan struct{}, 1), make(chan struct{})
	var followers sync.WaitGroup
	for m := range all(ctx) {
		_, next := m.Watch()
		followers.Go(func() {
			for {
				select {
				case <-stopped:
					return
				case <-next:
					_, next = m.Watch()
				}
				select {
				case moved <- struct{}{}:
				default:
				}
			}
		})
	}
	return moved, func() {
		close(stopped)
		followers.Wait()
	}
}

// Cause is context.Cause for work that has just returned. A connection that was
// given the context's own deadline can time out before the context's timer has
// fired, so once that deadline has passed, Cause waits for the timer.
func Cause(ctx context.Context) error {
	if at, ok := ctx.Deadline(); ok && ctx.Done() != nil && !time.Now().Before(at) {
		<-ctx.Done()
	}
	return context.Cause(ctx)
}
