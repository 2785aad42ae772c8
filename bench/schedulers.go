//go:build unix

package main

import (
	"context"
	"log"
	"log/slog"
	"strconv"
	"time"

	"github.com/bsm/redislock"
	peer "github.com/go-co-op/gocron/v2"
	"github.com/redis/go-redis/v9"

	"github.com/solocron/solocron/internal/redisconn"
	"github.com/solocron/solocron/jobs"
	"github.com/solocron/solocron/scheduler"
)

const (
	eachSecond = "* * * * * *"
	lockTTL    = 30 * time.Second
)

func jobName(i int) string { return "job-" + strconv.Itoa(i) }

// runSolocron is runOn with a client of its own.
func runSolocron(ctx context.Context, addr string, list []scheduler.Job) (s *scheduler.Scheduler, stop func(), err error) {
	rdb, err := redisconn.Open(redisconn.Options{URL: addr})
	if err != nil {
		return nil, nil, err
	}
	return runOn(ctx, rdb, list)
}

// runOn starts a scheduler with every default, history included, but with
// no log, as gocron has none. stop waits for it, and closes rdb.
func runOn(ctx context.Context, rdb redis.UniversalClient, list []scheduler.Job) (s *scheduler.Scheduler, stop func(), err error) {
	if s, err = scheduler.New(rdb, scheduler.Config{Logger: slog.New(slog.DiscardHandler)}); err != nil {
		return nil, nil, err
	}
	if err := s.Replace(list); err != nil {
		return nil, nil, err
	}
	ctx, cancel := context.WithCancel(ctx)
	done := make(chan struct{})
	go func() {
		defer close(done)
		if err := s.Run(ctx); err != nil {
			log.Print("solocron: ", err)
		}
		_ = rdb.Close()
	}()
	stop = func() { cancel(); <-done }
	if err := await(ctx, s.Ready); err != nil {
		stop()
		return nil, nil, err
	}
	return s, stop, nil
}

// startSolocron runs until the process is killed.
func startSolocron(ctx context.Context, s spec, w *witness) error {
	_, _, err := runSolocron(ctx, s.Addr, tickingJobs(s.Jobs, w))
	return err
}

func tickingJobs(n int, w *witness) []scheduler.Job {
	list := make([]scheduler.Job, n)
	for i := range list {
		list[i] = scheduler.Job{Name: jobName(i), Schedule: []string{eachSecond}, Task: jobs.Func(func(_ context.Context, run jobs.Run) error {
			w.saw(i, run.Scheduled, time.Now())
			return nil
		})}
	}
	return list
}

// startGocron runs until the process is killed. gocron does not tell a job its
// tick, so a run counts for the second in which it starts: its lateness is never
// over a second, and a later one shows as a tick missed.
func startGocron(_ context.Context, s spec, w *witness) error {
	locker := gocronLocker{redislock.New(redis.NewClient(&redis.Options{Addr: s.Addr}))}
	cron, err := peer.NewScheduler(peer.WithDistributedLocker(locker), peer.WithLocation(time.UTC))
	if err != nil {
		return err
	}
	for i := range s.Jobs {
		task := peer.NewTask(func() {
			now := time.Now()
			w.saw(i, now.Truncate(time.Second), now)
		})
		if _, err := cron.NewJob(peer.CronJob(eachSecond, true), task, peer.WithName(jobName(i))); err != nil {
			return err
		}
	}
	cron.Start()
	return nil
}

type gocronLocker struct{ client *redislock.Client }

func (l gocronLocker) Lock(ctx context.Context, key string) (peer.Lock, error) {
	held, err := l.client.Obtain(ctx, key, lockTTL, nil)
	if err != nil {
		return nil, err
	}
	return gocronLock{held}, nil
}

type gocronLock struct{ held *redislock.Lock }

func (l gocronLock) Unlock(ctx context.Context) error { return l.held.Release(ctx) }
