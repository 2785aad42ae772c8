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
	"sync"
	"time"
)

// ErrPassed reports work that was killed, or never started, because its
// deadline had passed.
var ErrPassed = errors.New("the lease was not renewed in time")

// Moving is a deadline that can be watched. It is safe for concurrent use.
type Moving struct {
	mu    sync.Mutex
	at    time.Time
	moved chan struct{}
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

// With returns a context that carries m.
func With(ctx context.Context, m *Moving) context.Context {
	return context.WithValue(ctx, key{}, m)
}

// From returns the deadline that ctx carries, or nil.
func From(ctx context.Context) *Moving {
	m, _ := ctx.Value(key{}).(*Moving)
	return m
}
