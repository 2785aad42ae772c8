package lock

import (
	"context"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/google/uuid"
	"github.com/redis/go-redis/v9"

	"github.com/solocron/solocron/internal/lease"
)

const (
	// subscribeAfter spares a brief lease the cost of a subscription.
	subscribeAfter = 200 * time.Millisecond
	// idleAfter is how long a subscription outlasts its last use, at the least.
	idleAfter = 500 * time.Millisecond
)

// A listener is a client's one subscription, open while the client has waiters
// or leases. It passes offers to the waiters, and has the watchdog check a lease
// that may have been revoked. Messages can be lost, so only speed depends on it.
type listener struct {
	space    *lease.Space
	watchdog *lease.Watchdog
	inbox    string // Offers to this client are published on this channel.
	closing  <-chan struct{}
	urgent   chan struct{}
	tasks    sync.WaitGroup

	// checks counts the occasions on which a lease may have been revoked.
	checks atomic.Int64

	mu      sync.Mutex
	waiters map[string]chan offer // The key is the waiter's token.
	used    bool                  // A waiter or a lease has come since the last stopIfIdle.
	running bool
}

func newListener(space *lease.Space, watchdog *lease.Watchdog, closing <-chan struct{}) *listener {
	return &listener{
		space: space, watchdog: watchdog, inbox: space.Key("inbox:" + uuid.NewString()), closing: closing,
		urgent: make(chan struct{}, 1), waiters: map[string]chan offer{},
	}
}

// An offer says that a waiter has been granted its lock. Any that is of no use,
// such as the zero value, means "ask again".
type offer struct {
	fence int64
	place int // This is 0 unless the lock is a semaphore.
}

// addWaiter returns a channel for the offers to token.
func (l *listener) addWaiter(token string) chan offer {
	offers := make(chan offer, 1)
	l.mu.Lock()
	defer l.mu.Unlock()
	l.waiters[token] = offers
	l.start()
	return offers
}

func (l *listener) removeWaiter(token string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	delete(l.waiters, token)
}

// subscribeNow skips the subscribeAfter delay, because a caller is waiting for
// an offer.
func (l *listener) subscribeNow() {
	select {
	case l.urgent <- struct{}{}:
	default:
	}
}

// watch listens for the revocation of a lease that the watchdog has just
// adopted. checks is the value of l.checks from before the lock was requested.
// If that has changed, a message may have come before the watchdog knew the
// lease, so the lease is checked now.
func (l *listener) watch(name string, checks int64) {
	l.mu.Lock()
	l.start()
	l.mu.Unlock()
	if l.checks.Load() != checks {
		l.watchdog.Check(name)
	}
}

// wait returns when the subscription is closed. No acquire may be in progress.
func (l *listener) wait() { l.tasks.Wait() }

// start starts the listener, or notes that the running one is still in use. The
// caller holds l.mu.
func (l *listener) start() {
	l.used = l.running
	if !l.running {
		l.running = true
		l.tasks.Go(l.run)
	}
}

// stopIfIdle reports whether the listener is idle. If it is, run must return,
// and the next start begins a new one.
func (l *listener) stopIfIdle() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.running, l.used = l.used || len(l.waiters) > 0 || l.watchdog.Len() > 0, false
	return !l.running
}

func (l *listener) run() {
	select {
	case <-l.closing:
		return
	case <-l.urgent:
	case <-time.After(subscribeAfter):
		if l.stopIfIdle() {
			return
		}
	}

	// go-redis keeps the channels, and subscribes again after any failure.
	ctx, cancel := context.WithTimeout(context.Background(), callTimeout)
	subscription := l.space.Client.Subscribe(ctx, l.space.Hints(), l.inbox)
	cancel()
	messages := subscription.ChannelWithSubscriptions()
	defer func() {
		_ = subscription.Close()
		// The channel closes once go-redis's reader has stopped.
		for range messages {
		}
	}()

	idle := time.NewTicker(idleAfter)
	defer idle.Stop()
	for {
		select {
		case <-l.closing:
			return
		case <-idle.C:
			if l.stopIfIdle() {
				return
			}
		case message, open := <-messages:
			switch m := message.(type) {
			case *redis.Message:
				l.handleMessage(m.Payload)
			case *redis.Subscription:
				if m.Channel == l.inbox {
					l.catchUp()
				}
			}
			if !open { // The Redis client has been closed.
				return
			}
		}
	}
}

func (l *listener) handleMessage(message string) {
	switch kind, rest, _ := strings.Cut(message, " "); kind {
	case "check":
		l.checks.Add(1)
		l.watchdog.Check(rest)
	case "offer":
		token, rest, _ := strings.Cut(rest, " ")
		fence, place, limited := strings.Cut(rest, " ")
		var o offer
		if o.fence, _ = strconv.ParseInt(fence, 10, 64); limited {
			o.place, _ = strconv.Atoi(place)
		}
		l.mu.Lock()
		defer l.mu.Unlock()
		wake(l.waiters[token], o)
	}
}

// catchUp makes up for the messages from before the subscription began.
func (l *listener) catchUp() {
	l.checks.Add(1)
	l.watchdog.CheckAll()
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, offers := range l.waiters {
		wake(offers, offer{})
	}
}

// wake sends an offer to a waiter without blocking. It is safe to drop the offer
// if the channel is full, since that waiter is about to ask Redis anyway.
func wake(offers chan<- offer, o offer) {
	select {
	case offers <- o:
	default:
	}
}
