package lock

import (
	"context"
	_ "embed"
	"sync"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/solocron/solocron/internal/lease"
)

var (
	//go:embed renew.lua
	renewSource string
	renewScript = lease.NewScript(renewSource)
)

// A Client takes and inspects the locks of one namespace. It is safe for
// concurrent use. An idle client has no goroutine and no subscription.
type Client struct {
	settings settings
	invalid  error // This says what is wrong with the settings, if anything.

	space    *lease.Space
	watchdog *lease.Watchdog
	listener *listener

	plain, places, keeps *batcher // Each has a script of its own.

	closing   chan struct{}
	acquiring sync.WaitGroup
	releasing sync.WaitGroup

	mu     sync.Mutex
	closed bool
	scoped map[*lease.Lease]bool // These are the leases that Do will release itself.
}

// New returns a client, without talking to Redis. rdb can have any go-redis
// options. If it is nil or an Option is invalid, every call returns ErrInvalid.
func New(rdb redis.UniversalClient, options ...Option) *Client {
	s := defaults().with(options)
	c := &Client{
		settings: s, invalid: s.check(), space: lease.NewSpace(rdb, s.namespace, s.waitReplicas),
		closing: make(chan struct{}), scoped: map[*lease.Lease]bool{},
	}
	if err := lease.CheckClient(rdb); err != nil {
		c.invalid = invalid("%w", err)
	}
	c.watchdog = lease.NewWatchdog(c.renew)
	c.watchdog.LossCause = ErrLost
	c.listener = newListener(c.space, c.watchdog, c.closing)
	c.plain = &batcher{script: plainScript, space: c.space, inbox: c.listener.inbox}
	c.places = &batcher{script: placesScript, space: c.space, inbox: c.listener.inbox}
	c.keeps = &batcher{script: keepScript, space: c.space}
	return c
}

// batcherFor returns the batcher that takes a grant's requests now.
func (c *Client) batcherFor(g *lease.Grant) *batcher {
	if !g.KeepUntil.IsZero() && time.Now().Before(g.KeepUntil) {
		return c.keeps
	}
	if _, ok := lease.PlaceOf(g.Lock); ok {
		return c.places
	}
	return c.plain
}

// Close ends every wait with ErrClosed, and ends the context of every lease. It
// leaves the Redis client open.
//
// Close does not wait for work under a lease, so let that end first. A lease from
// Acquire or TryAcquire is released at once, even if it is in use. A function
// that runs under Do keeps its lock until it returns or the TTL runs out.
//
// The error reports a lock that could not be released. It frees at its TTL.
func (c *Client) Close() error {
	c.mu.Lock()
	if !c.closed {
		c.closed = true
		close(c.closing)
	}
	c.mu.Unlock()
	c.acquiring.Wait()

	var releases []*request
	for _, l := range c.watchdog.Close(ErrClosed) {
		if !c.isScoped(l) {
			releases = append(releases, c.batcherFor(&l.Grant).send(release, &l.Grant))
		}
	}
	var err error
	for _, r := range releases {
		if <-r.done; r.err != nil {
			err = withLockName(lease.DisplayName(r.grant.Lock), r.err)
		}
	}
	c.releasing.Wait()
	c.listener.wait()
	return err
}

// track adds a call to those that Close waits for. It returns false, and adds
// nothing, if the client is already closed.
func (c *Client) track(calls *sync.WaitGroup) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	if !c.closed {
		calls.Add(1)
	}
	return !c.closed
}

func (c *Client) isScoped(l *lease.Lease) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.scoped[l]
}

func (c *Client) setScoped(l *lease.Lease, scoped bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if scoped {
		c.scoped[l] = true
	} else {
		delete(c.scoped, l)
	}
}

// renew is the watchdog's lease.Renewer.
func (c *Client) renew(ctx context.Context, leases []*lease.Lease) ([]lease.Verdict, error) {
	call := c.space.NewCall(len(leases), 2*len(leases))
	call.Confirm = maxConfirm
	for _, l := range leases {
		call.Keys = append(call.Keys, c.space.LockKey(l.Lock))
		call.Args = append(call.Args, l.Token, l.TTL.Milliseconds())
		call.Confirm = min(call.Confirm, l.TTL/6)
	}
	reply, err := c.space.Eval(ctx, renewScript, call)
	verdicts := make([]lease.Verdict, len(reply))
	for i, word := range reply {
		verdicts[i] = lease.Verdict(word)
	}
	return verdicts, err
}
