//go:build unix

package main

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"time"

	"github.com/solocron/solocron/jobs"
	"github.com/solocron/solocron/scheduler"
)

const poolPlaces, poolJobs = 10, 1010

// poolJobList has jobs that run only when triggered, and share a pool if places is not 0.
func poolJobList(places int, task func(i int) jobs.Func) []scheduler.Job {
	list := make([]scheduler.Job, poolJobs)
	for i := range list {
		if list[i] = (scheduler.Job{Name: jobName(i), Task: task(i)}); places > 0 {
			list[i].Pool = scheduler.Pool{Name: "heavy", Limit: places}
		}
	}
	return list
}

// A crowd is three replicas whose jobs are all triggered, and share a pool of that many places.
// With no places they have no pool and nothing to do.
type crowd int

func (places crowd) run(ctx context.Context, b *bench) (sample, error) {
	replicas, err := b.startReplicas(ctx, 3, spec{Addr: b.redis.addr, Role: rolePool, Jobs: int(places)})
	defer killAll(replicas)
	if err != nil {
		return nil, err
	}
	if err := errors.Join(places.trigger(ctx, b), awaitRest(ctx, b.redis.admin)); err != nil {
		return nil, err
	}
	// The window has a renewal of each lease.
	idle, err := measure(ctx, b.redis.admin, func() error { return sleep(ctx, max(b.window, 10*time.Second)) })
	result := sample{idleCalls: idle.commands / idle.wall.Seconds(), redisCPU: ms(idle.redisCPU) / idle.wall.Seconds()}
	if err != nil || places == 0 {
		return result, err
	}

	for _, r := range replicas {
		err = errors.Join(err, r.Encode(true))
	}
	if err := errors.Join(err, sleep(ctx, time.Second), awaitRest(ctx, b.redis.admin)); err != nil {
		return nil, err
	}
	var starts, ends []time.Time
	for _, r := range replicas {
		var spans [][2]time.Time
		if err := errors.Join(r.Encode(true), r.Decode(&spans)); err != nil {
			return nil, err
		}
		for _, span := range spans {
			starts, ends = append(starts, span[0]), append(ends, span[1])
		}
	}
	slices.SortFunc(starts, time.Time.Compare)
	slices.SortFunc(ends, time.Time.Compare)
	var gaps []float64
	result[overlaps] = 0
	for i, start := range starts[min(int(places), len(starts)):] {
		if gaps = append(gaps, ms(start.Sub(ends[i]))); start.Before(ends[i]) {
			result[overlaps]++
		}
	}
	result[missed], result[placeTaken] = 100*float64(poolJobs-len(starts))/poolJobs, median(gaps)
	return result, nil
}

func (places crowd) trigger(ctx context.Context, b *bench) error {
	if places == 0 {
		return nil
	}
	cron, err := scheduler.New(b.redis.admin, scheduler.Config{Logger: slog.New(slog.DiscardHandler)})
	if err != nil {
		return err
	}
	err = cron.Replace(poolJobList(int(places), func(int) jobs.Func { return doNothing }))
	for i := 0; i < poolJobs && err == nil; i++ {
		_, err = cron.Trigger(ctx, jobName(i), time.Time{})
	}
	return err
}

// runCrowd is a replica's side of crowd.run. Its runs last until it is told to go on, and from then 50 to 59 ms each.
func runCrowd(ctx context.Context, s spec, parent pipe) error {
	goOn, spans := make(chan struct{}), make(chan [2]time.Time, poolJobs)
	list := poolJobList(s.Jobs, func(i int) jobs.Func {
		return func(ctx context.Context, _ jobs.Run) error {
			began := time.Now()
			<-goOn
			err := sleep(ctx, time.Duration(50+i%10)*time.Millisecond)
			spans <- [2]time.Time{began, time.Now()}
			return err
		}
	})
	if _, _, err := runSolocron(ctx, s.Addr, list); err != nil {
		return err
	}
	if err := errors.Join(parent.Encode(true), parent.Decode(new(bool))); err != nil {
		return err
	}
	close(goOn)
	if err := parent.Decode(new(bool)); err != nil {
		return err
	}
	seen := make([][2]time.Time, len(spans))
	for i := range seen {
		seen[i] = <-spans
	}
	return parent.Encode(seen)
}
