package lock

import (
	"context"
	"sync"
	"time"
)

// shareFor is how far apart the calls that share a timeout may start.
const shareFor = callTimeout / 200

// A sharedTimeout gives one context to the calls that start at about the same time.
// Setting a timer can wake a thread, which is too dear for each call of a lone caller.
type sharedTimeout struct {
	mu    sync.Mutex
	since time.Time
	ctx   context.Context
}

// from returns a context that ends callTimeout after now, or up to shareFor sooner.
func (t *sharedTimeout) from(now time.Time) context.Context {
	t.mu.Lock()
	defer t.mu.Unlock()
	if now.Sub(t.since) >= shareFor {
		ctx, cancel := context.WithDeadline(context.Background(), now.Add(callTimeout))
		_ = cancel // Its users are not counted, so the context is left to expire.
		t.since, t.ctx = now, ctx
	}
	return t.ctx
}
