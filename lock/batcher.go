package lock

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"sync"
	"time"

	"github.com/solocron/solocron/internal/lease"
)

const (
	// maxInFlight is how many calls may be in flight at once. With two, Redis works
	// on one while the client builds the next.
	maxInFlight = 2
	// callTimeout is when a call counts as lost, whatever go-redis's timeouts.
	callTimeout = 2 * time.Second
	// maxConfirm bounds the wait for Redis replicas.
	maxConfirm = time.Second
)

var errNoReply = fmt.Errorf("%w within %v", ErrUnreachable, callTimeout)

// A verb is what a request asks for. places.lua knows the numbers.
type verb int

const (
	release verb = iota // A release also takes the token out of the queue.
	try
	wait
)

// A request is one lock's part in a call of a script.
type request struct {
	verb  verb
	grant *lease.Grant // The batcher reads only its Lock, Token, Holder, TTL and KeepUntil.

	done  chan struct{} // This is closed once the fields below are set.
	sent  time.Time
	reply string
	place int // The reply is about this place, if the lock is a semaphore.
	err   error
}

// A batcher sends a request at once if it can. Otherwise it queues the request,
// and sends the queue as one batch when a call returns.
type batcher struct {
	script  *script
	space   *lease.Space
	inbox   string
	timeout sharedTimeout

	mu       sync.Mutex
	queue    []*request
	inFlight int
}

// send starts a request. It is done within a few callTimeouts.
func (b *batcher) send(verb verb, grant *lease.Grant) *request {
	r := &request{verb: verb, grant: grant, done: make(chan struct{})}
	b.mu.Lock()
	defer b.mu.Unlock()
	b.queue = append(b.queue, r)
	if b.inFlight < maxInFlight {
		b.inFlight++
		go b.drain(nil)
	}
	return r
}

// sendInline is send for a caller who will wait for the request whatever
// happens. If the batcher is idle, the caller's goroutine makes the call, which
// saves waking a thread.
func (b *batcher) sendInline(verb verb, grant *lease.Grant) *request {
	b.mu.Lock()
	if b.inFlight > 0 {
		b.mu.Unlock()
		return b.send(verb, grant)
	}
	b.inFlight++
	b.mu.Unlock()

	r := &request{verb: verb, grant: grant, done: make(chan struct{})}
	if b.exec([]*request{r}) {
		if batch := b.nextBatch(); len(batch) > 0 {
			go b.drain(batch)
		}
	}
	return r
}

// drain sends batch, if there is one, and then the queue until it is empty.
func (b *batcher) drain(batch []*request) {
	growStack()
	for len(batch) == 0 || b.exec(batch) {
		if len(batch) > 1 {
			// Yielding lets the callers that were just answered join the next batch.
			runtime.Gosched()
		}
		if batch = b.nextBatch(); len(batch) == 0 {
			return
		}
	}
}

// growStack gives a new goroutine the stack that go-redis needs, while it has no frames
// to move. To grow in steps in the depths of a call would cost a lone caller a tenth.
//
//go:noinline
func growStack() {
	var room [6 << 10]byte
	runtime.KeepAlive(&room)
}

// nextBatch takes requests off the queue. If there are none, it gives up the
// caller's place among the calls in flight.
func (b *batcher) nextBatch() []*request {
	b.mu.Lock()
	defer b.mu.Unlock()
	n := min(len(b.queue), lease.BatchSize)
	if b.script.fit != nil {
		n = b.script.fit(b.queue[:n])
	}
	batch := b.queue[:n:n]
	if b.queue = b.queue[n:]; len(b.queue) == 0 {
		b.queue = nil
	}
	if n == 0 {
		b.inFlight--
	}
	return batch
}

// exec makes one call and completes its requests. It returns false if the call
// timed out, in which case failAll has completed them: go-redis may ignore the
// context, and keep this goroutine in its read for much longer.
func (b *batcher) exec(batch []*request) bool {
	// The scripts expect the releases first. The acquires keep their order.
	slices.SortStableFunc(batch, func(x, y *request) int { return int(min(x.verb, try) - min(y.verb, try)) })
	call := b.encode(batch)
	sent := time.Now()
	ctx := b.timeout.from(sent)
	stopTimeout := context.AfterFunc(ctx, func() { b.failAll(batch) })
	reply, err := b.space.Eval(ctx, b.script.lua, call)
	if !stopTimeout() {
		return false
	}
	unconfirmed := errors.Is(err, lease.ErrUnconfirmed)
	err = classify(err)
	for i, r := range batch {
		if err == nil || unconfirmed {
			if r.sent, r.reply = sent, reply[i]; b.script.decode != nil {
				r.place, r.reply = b.script.decode(r.reply)
			}
		}
		// Only a grant needs to be confirmed by Redis replicas.
		if !unconfirmed || r.verb != release && !isBusy(r.reply) {
			r.err = err
		}
		close(r.done)
	}
	return true
}

// failAll fails a call that timed out, and every request queued behind it. In an
// outage, each batch would otherwise wait for a timeout of its own.
func (b *batcher) failAll(batch []*request) {
	b.mu.Lock()
	batch, b.queue = slices.Concat(batch, b.queue), nil
	b.inFlight--
	b.mu.Unlock()
	for _, r := range batch {
		r.err = errNoReply
		close(r.done)
	}
}

func (b *batcher) encode(batch []*request) *lease.Call {
	call := b.script.encode(b.space, &b.inbox, batch)
	call.Once = true
	for _, r := range batch {
		if r.verb != release {
			call.Confirm = min(cmp.Or(call.Confirm, maxConfirm), r.grant.TTL/6)
		}
	}
	return call
}
