package lock

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"sync"
	"time"

	"github.com/solocron/solocron/internal/lease"
)

var (
	//go:embed batch.lua
	batchSource string
	batchScript = lease.NewScript(batchSource)
)

const (
	// flights is how many calls may be out at once. With two, Redis works on
	// one while the client builds the next.
	flights = 2
	// flightTimeout is when a call counts as lost, whatever go-redis's timeouts.
	flightTimeout = 2 * time.Second
	// maxConfirm bounds the wait for Redis's replicas.
	maxConfirm = time.Second
)

var errNoReply = fmt.Errorf("%w within %v", ErrUnreachable, flightTimeout)

type verb int

const (
	release verb = iota // or leave the queue
	try
	wait
)

// A request is one lock's part in a call of batch.lua.
type request struct {
	verb  verb
	grant *lease.Grant // only what the acquire was given is read

	done  chan struct{} // closed once the rest is set
	sent  time.Time
	reply string
	err   error
}

// A batcher sends a request at once if it can, and otherwise with all that
// have arrived by the time a call returns.
type batcher struct {
	space *lease.Space
	inbox string

	mu     sync.Mutex
	queue  []*request
	flying int
}

// send starts a request. It is done within a few flightTimeouts.
func (b *batcher) send(verb verb, grant *lease.Grant) *request {
	r := &request{verb: verb, grant: grant, done: make(chan struct{})}
	b.mu.Lock()
	defer b.mu.Unlock()
	b.queue = append(b.queue, r)
	if b.flying < flights {
		b.flying++
		go b.work(nil)
	}
	return r
}

// run is send for a caller who will wait for the request whatever happens. If
// the batcher is idle it makes the call itself, which saves waking a thread.
func (b *batcher) run(verb verb, grant *lease.Grant) *request {
	b.mu.Lock()
	if b.flying > 0 {
		b.mu.Unlock()
		return b.send(verb, grant)
	}
	b.flying++
	b.mu.Unlock()

	r := &request{verb: verb, grant: grant, done: make(chan struct{})}
	if b.fly([]*request{r}) {
		if batch := b.take(); len(batch) > 0 {
			go b.work(batch)
		}
	}
	return r
}

// work flies batch, if there is one, and then the queue until it is empty.
func (b *batcher) work(batch []*request) {
	for len(batch) == 0 || b.fly(batch) {
		if len(batch) > 1 {
			runtime.Gosched() // those just answered may have more to send
		}
		if batch = b.take(); len(batch) == 0 {
			return
		}
	}
}

func (b *batcher) take() []*request {
	b.mu.Lock()
	defer b.mu.Unlock()
	n := min(len(b.queue), lease.BatchSize)
	batch := b.queue[:n:n]
	if b.queue = b.queue[n:]; len(b.queue) == 0 {
		b.queue = nil
	}
	if n == 0 {
		b.flying--
	}
	return batch
}

// fly makes one call. It returns false if that was given up meanwhile: go-redis
// may ignore the context, and then this goroutine is left to sit out the read.
func (b *batcher) fly(batch []*request) bool {
	slices.SortStableFunc(batch, func(x, y *request) int { return int(min(x.verb, try) - min(y.verb, try)) })
	call := b.encode(batch)
	ctx, cancel := context.WithTimeout(context.Background(), flightTimeout)
	defer cancel()
	inTime := context.AfterFunc(ctx, func() { b.giveUp(batch) })
	sent := time.Now()
	reply, err := b.space.Eval(ctx, batchScript, call)
	if !inTime() {
		return false
	}
	unconfirmed := errors.Is(err, lease.ErrUnconfirmed)
	err = classify(err)
	for i, r := range batch {
		// Only a grant needs the replicas.
		if err == nil || unconfirmed && (r.verb == release || isBusy(reply[i])) {
			r.sent, r.reply = sent, reply[i]
		} else {
			r.err = err
		}
		close(r.done)
	}
	return true
}

// giveUp fails a call, and all that queued behind it: in an outage they would
// otherwise wait for a timeout a batch.
func (b *batcher) giveUp(batch []*request) {
	b.mu.Lock()
	batch, b.queue = slices.Concat(batch, b.queue), nil
	b.flying--
	b.mu.Unlock()
	for _, r := range batch {
		r.err = errNoReply
		close(r.done)
	}
}

func (b *batcher) encode(batch []*request) *lease.Call {
	call := b.space.NewCall(len(batch), 2+4*len(batch))
	call.Once = true
	call.Args = append(call.Args, 0, &b.inbox)
	releases, confirm := 0, maxConfirm
	for _, r := range batch {
		g := r.grant
		call.Keys = append(call.Keys, b.space.LockKey(g.Lock))
		call.Args = append(call.Args, &g.Token)
		if r.verb == release {
			releases++
			continue
		}
		call.Args = append(call.Args, g.TTL.Milliseconds(), lease.NoRun+" "+g.Holder, r.verb == wait)
		confirm = min(confirm, g.TTL/6)
		call.Confirm = confirm
	}
	call.Args[0] = releases
	return call
}
