//go:build unix

package main

import (
	"context"
	"math"
	"time"

	"github.com/bsm/redislock"
	"github.com/go-redsync/redsync/v4"
	"github.com/go-redsync/redsync/v4/redis/goredis/v9"
	"github.com/redis/go-redis/v9"
	"github.com/redis/rueidis"
	"github.com/redis/rueidis/rueidislock"

	"github.com/solocron/solocron/internal/lease"
	"github.com/solocron/solocron/lock"
)

// betweenTries is a client's pause after a release, and a polling peer's after a refusal.
const betweenTries = 10 * time.Millisecond

// A locker is a lock library. Those on go-redis get a client with its defaults.
type locker struct {
	name string
	open func(addr string) (lockClient, error)
}

type lockClient struct {
	acquire func(ctx context.Context, name string) (release func() error, err error) // waits
	close   func()
}

func lockers() []locker {
	return []locker{{solocron, openSolocron}, {"redislock", openRedislock}, {"redsync", openRedsync}, {"rueidislock", openRueidislock}}
}

func openSolocron(addr string) (lockClient, error) {
	rdb := redis.NewClient(&redis.Options{Addr: addr})
	locks := lock.New(rdb, lock.WithTTL(lockTTL))
	return lockClient{func(ctx context.Context, name string) (func() error, error) {
		held, err := locks.Acquire(ctx, name)
		return func() error { return held.Release(ctx) }, err
	}, func() { _, _ = locks.Close(), rdb.Close() }}, nil
}

func openRedislock(addr string) (lockClient, error) {
	rdb := redis.NewClient(&redis.Options{Addr: addr})
	locks, options := redislock.New(rdb), &redislock.Options{RetryStrategy: redislock.LinearBackoff(betweenTries)}
	return lockClient{func(ctx context.Context, name string) (func() error, error) {
		held, err := locks.Obtain(ctx, name, lockTTL, options)
		return func() error { return held.Release(context.Background()) }, err
	}, func() { _ = rdb.Close() }}, nil
}

func openRedsync(addr string) (lockClient, error) {
	rdb := redis.NewClient(&redis.Options{Addr: addr})
	locks := redsync.New(goredis.NewPool(rdb))
	return lockClient{func(ctx context.Context, name string) (func() error, error) {
		mutex := locks.NewMutex(name, redsync.WithExpiry(lockTTL), redsync.WithTries(math.MaxInt), redsync.WithRetryDelay(betweenTries))
		return func() error { _, err := mutex.Unlock(); return err }, mutex.LockContext(ctx)
	}, func() { _ = rdb.Close() }}, nil
}

// openRueidislock uses one key a lock, which is its fastest setting.
func openRueidislock(addr string) (lockClient, error) {
	locks, err := rueidislock.NewLocker(rueidislock.LockerOption{
		ClientOption: rueidis.ClientOption{InitAddress: []string{addr}},
		KeyMajority:  1, KeyValidity: lockTTL, NoLoopTracking: true, TryNextAfter: time.Second,
	})
	return lockClient{func(ctx context.Context, name string) (func() error, error) {
		_, release, err := locks.WithContext(ctx, name)
		return func() error { release(); return nil }, err
	}, func() { locks.Close() }}, err
}

// uncancelable is solocron with a context that cannot end. It then calls Redis
// on the caller's goroutine, as redislock always does.
func uncancelable() locker {
	return locker{noCancel, func(addr string) (lockClient, error) {
		client, err := openSolocron(addr)
		return lockClient{func(_ context.Context, name string) (func() error, error) {
			return client.acquire(context.Background(), name)
		}, client.close}, err
	}}
}

// cancelableRedislock is redislock with what it takes to return when the context
// ends, though Redis hangs: a second goroutine.
func cancelableRedislock() locker {
	return locker{withCancel, func(addr string) (lockClient, error) {
		client, err := openRedislock(addr)
		return lockClient{func(ctx context.Context, name string) (func() error, error) {
			return lease.Await(ctx, func() (func() error, error) { return client.acquire(ctx, name) })
		}, client.close}, err
	}}
}

// inProcess is the best that a fair lock can do: a channel serves its senders in order.
func inProcess() locker {
	turn := make(chan struct{}, 1)
	return locker{fifo, func(string) (lockClient, error) {
		return lockClient{func(context.Context, string) (func() error, error) {
			turn <- struct{}{}
			return func() error { <-turn; return nil }, nil
		}, func() {}}, nil
	}}
}
