//go:build unix

package main

import (
	"context"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"github.com/redis/go-redis/v9"
	"golang.org/x/sync/errgroup"

	"github.com/solocron/solocron/lock"
)

type lockWork func(context.Context, *bench, locker) (sample, error)

func lockContenders(work lockWork, lockers []locker) (contenders []contender) {
	for _, l := range lockers {
		contenders = append(contenders, contender{l.name, func(ctx context.Context, b *bench) (sample, error) { return work(ctx, b, l) }})
	}
	return contenders
}

// repeat has each worker call cycle for d, and returns how many cycles ended in
// that time. A wait is cut off a second later, for a peer can miss its wake-up.
func repeat(ctx context.Context, workers int, d time.Duration, cycle func(ctx context.Context, worker int) error) (float64, error) {
	end := time.Now().Add(d)
	waits, cutOff := context.WithCancel(ctx)
	defer cutOff()
	defer time.AfterFunc(d+time.Second, cutOff).Stop()
	var group errgroup.Group
	var done atomic.Int64
	for worker := range workers {
		group.Go(func() error {
			for {
				switch err := cycle(waits, worker); {
				case waits.Err() != nil:
					return ctx.Err()
				case err != nil || time.Now().After(end):
					return err
				}
				done.Add(1)
			}
		})
	}
	err := group.Wait()
	return float64(done.Load()), err
}

// timeCycles warms up, calls begin, and then measures.
func (b *bench) timeCycles(ctx context.Context, l locker, workers int, begin func(), cycle func(context.Context, int) error) (sample, error) {
	if _, err := repeat(ctx, workers, 200*time.Millisecond, cycle); err != nil {
		return nil, err
	}
	begin()
	var profile string
	if l.name == solocron {
		profile = b.profilePath("")
	}
	length := b.window * 4 / 10
	var n float64
	var used cost
	if err := profiled(profile, func() (err error) {
		used, err = measure(ctx, b.redis.admin, func() (err error) {
			n, err = repeat(ctx, workers, length, cycle)
			return err
		})
		return err
	}); err != nil {
		return nil, err
	}
	slowest, err := b.redis.longestScript(ctx)
	return sample{
		cycles: n / length.Seconds(), trips: used.reads / n,
		clientPerCycle: us(used.cpu) / n, redisPerCycle: us(used.redisCPU) / n, longest: slowest,
	}, err
}

// uncontended has goroutines share a client, and each take and release its own lock.
func uncontended(goroutines int) lockWork {
	return func(ctx context.Context, b *bench, l locker) (sample, error) {
		client, err := l.open(b.redis.addr)
		if err != nil {
			return nil, err
		}
		defer client.close()
		return b.timeCycles(ctx, l, goroutines, func() {}, func(ctx context.Context, worker int) error {
			release, err := client.acquire(ctx, strconv.Itoa(worker))
			if err != nil {
				return err
			}
			return release()
		})
	}
}

// contended has clients, each with connections of its own, share one lock.
func contended(ctx context.Context, b *bench, l locker) (sample, error) {
	clients := make([]lockClient, 64)
	for i := range clients {
		client, err := l.open(b.redis.addr)
		if err != nil {
			return nil, err
		}
		defer client.close()
		clients[i] = client
	}
	worst := make([]time.Duration, len(clients))
	var inside, together atomic.Int64
	var gaps, releases series
	var freed atomic.Pointer[time.Time]
	result, err := b.timeCycles(ctx, l, len(clients), func() { clear(worst) }, func(ctx context.Context, i int) error {
		asked := time.Now()
		release, err := clients[i].acquire(ctx, "shared")
		if worst[i] = max(worst[i], time.Since(asked)); err != nil {
			return err
		}
		if inside.Add(1) > 1 {
			together.Add(1)
		}
		if last := freed.Load(); last != nil {
			gaps.add(time.Since(*last))
		}
		time.Sleep(time.Millisecond)
		inside.Add(-1)
		done := time.Now()
		freed.Store(&done)
		err = release()
		releases.add(time.Since(done))
		time.Sleep(betweenTries)
		return err
	})
	if err != nil {
		return nil, err
	}
	result[worstWait], result[overlaps] = ms(slices.Max(worst)), float64(together.Load())
	result[handOver], result[releaseTime] = median(gaps.micros), median(releases.micros)
	return result, nil
}

// A series collects durations from many goroutines.
type series struct {
	mu     sync.Mutex
	micros []float64
}

func (s *series) add(d time.Duration) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.micros = append(s.micros, us(d))
}

func holdLeases(ctx context.Context, b *bench) (sample, error) {
	const ttl = 3 * time.Second
	rdb := redis.NewClient(&redis.Options{Addr: b.redis.addr})
	defer rdb.Close()
	locks := lock.New(rdb, lock.WithTTL(ttl))
	defer locks.Close()

	leases := make([]*lock.Lease, 10_000)
	var group errgroup.Group
	group.SetLimit(64)
	for i := range leases {
		group.Go(func() (err error) {
			leases[i], err = locks.TryAcquire(ctx, strconv.Itoa(i))
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	used, err := measure(ctx, b.redis.admin, func() error {
		return profiled(b.profilePath(""), func() error { return sleep(ctx, 2*ttl) })
	})
	if err != nil {
		return nil, err
	}
	holders, err := locks.List(ctx)
	if err != nil {
		return nil, err
	}
	renewals, lost := 0, 0
	for _, holder := range holders {
		renewals += holder.Renewals
	}
	for _, lease := range leases {
		if lease.Context().Err() != nil {
			lost++
		}
	}
	slowest, err := b.redis.longestScript(ctx)
	return sample{
		leasesLost: float64(max(lost, len(leases)-len(holders))), perCall: float64(renewals) / used.reads, longest: slowest,
		redisCPU: ms(used.redisCPU) / used.wall.Seconds(), totalCPU: ms(used.cpu+used.redisCPU) / used.wall.Seconds(),
	}, err
}
