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

// A listener is a client's one subscription, open while it has waiters or
// leases. It hears of offers to the first and of the revocation of the second.
// Messages get lost, so nothing depends on it but speed.
type listener struct {
	space   *lease.Space
	dog     *lease.Watchdog
	inbox   string // the channel for offers
	closing <-chan struct{}
	urgent  chan struct{}
	tasks   sync.WaitGroup

	// checks counts the occasions on which a lease may have been revoked.
	checks atomic.Int64

	mu      sync.Mutex
	waiters map[string]chan int64 // by token
	used    bool                  // since the last look
	running bool
}

func newListener(space *lease.Space, dog *lease.Watchdog, closing <-chan struct{}) *listener {
	return &listener{
		space: space, dog: dog, inbox: space.Key("inbox:" + uuid.NewString()), closing: closing,
		urgent: make(chan struct{}, 1), waiters: map[string]chan int64{},
	}
}

// expect returns a channel for the fence of an offer to token. Any value that
// is of no use as an offer, such as 0, means "ask again".
func (l *listener) expect(token string) chan int64 {
	offers := make(chan int64, 1)
	l.mu.Lock()
	defer l.mu.Unlock()
	l.waiters[token] = offers
	l.start()
	return offers
}

// forget undoes expect.
func (l *listener) forget(token string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	delete(l.waiters, token)
}

// hurry opens the subscription now, for someone is waiting.
func (l *listener) hurry() {
	select {
	case l.urgent <- struct{}{}:
	default:
	}
}

// watch listens for the revocation of a lease that the watchdog has just
// adopted. checks is the count from before it was asked for: a message that
// came in between found no lease.
func (l *listener) watch(name string, checks int64) {
	l.mu.Lock()
	l.start()
	l.mu.Unlock()
	if l.checks.Load() != checks {
		l.dog.Check(name)
	}
}

// wait returns when the subscription is closed. No acquire may be in progress.
func (l *listener) wait() { l.tasks.Wait() }

func (l *listener) start() {
	l.used = l.running
	if !l.running {
		l.running = true
		l.tasks.Go(l.run)
	}
}

// retire reports whether the listener is idle, and if so lets another start.
func (l *listener) retire() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.running, l.used = l.used || len(l.waiters) > 0 || l.dog.Len() > 0, false
	return !l.running
}

func (l *listener) run() {
	select {
	case <-l.closing:
		return
	case <-l.urgent:
	case <-time.After(subscribeAfter):
		if l.retire() {
			return
		}
	}

	// go-redis keeps the channels, and subscribes again after any failure.
	ctx, cancel := context.WithTimeout(context.Background(), flightTimeout)
	subscription := l.space.Client.Subscribe(ctx, l.space.Hints(), l.inbox)
	cancel()
	messages := subscription.ChannelWithSubscriptions()
	defer func() {
		_ = subscription.Close()
		for range messages { // go-redis's reader has stopped when this ends
		}
	}()

	idle := time.NewTicker(idleAfter)
	defer idle.Stop()
	for {
		select {
		case <-l.closing:
			return
		case <-idle.C:
			if l.retire() {
				return
			}
		case message, open := <-messages:
			switch m := message.(type) {
			case *redis.Message:
				l.hear(m.Payload)
			case *redis.Subscription:
				if m.Channel == l.inbox {
					l.catchUp()
				}
			}
			if !open { // the Redis client has been closed
				return
			}
		}
	}
}

func (l *listener) hear(message string) {
	switch kind, rest, _ := strings.Cut(message, " "); kind {
	case "check":
		l.checks.Add(1)
		l.dog.Check(rest)
	case "offer":
		token, number, _ := strings.Cut(rest, " ")
		fence, _ := strconv.ParseInt(number, 10, 64)
		l.mu.Lock()
		defer l.mu.Unlock()
		wake(l.waiters[token], fence)
	}
}

// catchUp makes up for the messages from before the subscription began.
func (l *listener) catchUp() {
	l.checks.Add(1)
	l.dog.CheckAll()
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, offers := range l.waiters {
		wake(offers, 0)
	}
}

// wake may drop the fence: a waiter with a wake-up pending is about to ask Redis.
func wake(offers chan<- int64, fence int64) {
	select {
	case offers <- fence:
	default:
	}
}
