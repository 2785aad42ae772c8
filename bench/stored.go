//go:build unix

package main

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"runtime"
	"slices"
	"strconv"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"
	"github.com/redis/go-redis/v9"

	"github.com/solocron/solocron/jobs"
	"github.com/solocron/solocron/scheduler"
	"github.com/solocron/solocron/scheduler/metrics"
	"github.com/solocron/solocron/scheduler/web"
)

// digest is the job whose instances are stored.
func digest(task jobs.Func) scheduler.Job {
	return scheduler.Job{Name: "digest", Each: scheduler.Each{Stored: true}, Params: map[string]scheduler.Param{"email": {Required: true}}, Task: task}
}

func doNothing(context.Context, jobs.Run) error { return nil }

func customer(i int, expr, zone string) scheduler.Schedule {
	key := strconv.Itoa(i)
	return scheduler.Schedule{Key: key, Schedule: []string{expr}, Timezone: zone, Params: map[string]string{"email": "customer-" + key + "@example.com"}}
}

// notSoon is a daily schedule in a zone with daylight saving, whose next tick is over an hour away.
func notSoon(i int) scheduler.Schedule {
	return customer(i, fmt.Sprintf("%d %d * * *", i%60, (time.Now().UTC().Hour()+4+i/60%18)%24), "Europe/Berlin")
}

// store puts n schedules, and returns how many bytes each takes in Redis.
func (b *bench) store(ctx context.Context, n int, schedule func(int) scheduler.Schedule) (float64, error) {
	cron, err := scheduler.New(b.redis.admin, scheduler.Config{Logger: slog.New(slog.DiscardHandler)})
	if err != nil {
		return 0, err
	}
	if err := cron.Add(digest(doNothing)); err != nil {
		return 0, err
	}
	// The first is put alone, so that what Redis needs only once is not counted.
	if _, err := cron.PutSchedule(ctx, "digest", schedule(0)); err != nil {
		return 0, err
	}
	before := b.redis.memory(ctx)
	err = putAll(ctx, cron, 1, n, schedule)
	return (b.redis.memory(ctx) - before) / float64(n-1), err
}

// putAll puts the schedules that are numbered from first to n-1.
func putAll(ctx context.Context, cron *scheduler.Scheduler, first, n int, schedule func(int) scheduler.Schedule) error {
	for ; first < n; first += 1000 {
		batch := make([]scheduler.Schedule, min(1000, n-first))
		for i := range batch {
			batch[i] = schedule(first + i)
		}
		refusals, err := cron.PutSchedules(ctx, "digest", batch)
		if err := errors.Join(append(refusals, err)...); err != nil {
			return err
		}
	}
	return nil
}

// storedSchedules is three replicas with that many, of which none comes due.
type storedSchedules int

func (n storedSchedules) run(ctx context.Context, b *bench) (result sample, err error) {
	size, err := b.store(ctx, int(n), notSoon)
	if err != nil {
		return nil, err
	}
	runtime.GC() // so that this process is at rest
	replicas, err := b.startReplicas(ctx, 3, spec{Addr: b.redis.addr, Role: roleStored})
	defer killAll(replicas)
	if err != nil {
		return nil, err
	}
	idle, err := measure(ctx, b.redis.admin, func() error { return sleep(ctx, b.window) })
	if err := errors.Join(err, replicas[0].Encode(true), replicas[0].Decode(&result)); err != nil {
		return nil, err
	}
	result[redisPerSchedule], result[idleCalls] = size, idle.commands/idle.wall.Seconds()
	return result, nil
}

// runStored is a replica's side of storedSchedules.run.
func runStored(ctx context.Context, s spec, parent pipe) error {
	began, cpu := time.Now(), processCPU()
	cron, _, err := runSolocron(ctx, s.Addr, []scheduler.Job{digest(doNothing)})
	if err != nil {
		return err
	}
	result := sample{ready: ms(time.Since(began)), startCPU: ms(processCPU() - cpu)}
	if err := errors.Join(sleep(ctx, time.Second), parent.Encode(true), parent.Decode(new(bool))); err != nil {
		return err
	}
	result[heap] = liveHeap() / 1e6

	registry := prometheus.NewRegistry()
	registry.MustRegister(metrics.Collector(cron))
	var statusErr, metricsErr error
	result[statusTime], statusErr = timeGet(ctx, web.Handler(cron, web.Config{}), "/status", 201)
	result[metricsTime], metricsErr = timeGet(ctx, promhttp.HandlerFor(registry, promhttp.HandlerOpts{}), "/metrics", 201)
	return errors.Join(statusErr, metricsErr, parent.Encode(result))
}

// A burst is three replicas with many runs due in one second, and a job that ticks each second.
type burst struct {
	runs   int
	stored bool
}

func (c burst) run(ctx context.Context, b *bench) (sample, error) {
	// The tick must be known beforehand, so it leaves time to set up.
	at := time.Now().Add(8*time.Second + time.Duration(c.runs)*100*time.Microsecond).UTC().Truncate(time.Second)
	s := spec{Addr: b.redis.addr, Role: roleBurst}
	if c.stored {
		if _, err := b.store(ctx, c.runs, func(i int) scheduler.Schedule { return customer(i, dailyAt(at), "UTC") }); err != nil {
			return nil, err
		}
	} else {
		s.Jobs, at = c.runs, at.Add(time.Duration(c.runs)*150*time.Microsecond).Truncate(time.Second)
	}
	s.At, s.Profile = at, b.profilePath("")
	replicas, err := b.startReplicas(ctx, 3, s)
	defer killAll(replicas)
	if err := errors.Join(err, awaitRest(ctx, b.redis.admin), b.redis.admin.SlowLogReset(ctx).Err()); err != nil {
		return nil, err
	}
	if time.Until(at) < 0 {
		return nil, errors.New("the machine is too slow to set up before the tick")
	}
	before := b.redis.memory(ctx)
	if err := errors.Join(sleep(ctx, time.Until(at)+time.Second), awaitRest(ctx, b.redis.admin)); err != nil {
		return nil, err
	}

	result, counts := sample{historyPerRun: (b.redis.memory(ctx) - before) / float64(c.runs)}, make([]int, c.runs)
	for _, r := range replicas {
		var t testimony
		if err := errors.Join(r.Encode(true), r.Decode(&t)); err != nil {
			return nil, err
		}
		for _, s := range t.Starts {
			if s.Job < 0 {
				result[bystanderLate] = max(result[bystanderLate], float64(s.Late))
			} else {
				counts[s.Job], result[burstTime] = counts[s.Job]+1, max(result[burstTime], float64(s.Late))
			}
		}
	}
	share := func(match func(int) bool) float64 {
		return 100 * float64(c.runs-len(slices.DeleteFunc(slices.Clone(counts), match))) / float64(c.runs)
	}
	result[missed], result[twice] = share(func(n int) bool { return n == 0 }), share(func(n int) bool { return n > 1 })
	result[runRate] = 1000 * float64(c.runs) / result[burstTime]
	result[longest], err = b.redis.longestScript(ctx)
	return result, err
}

func dailyAt(t time.Time) string { return t.UTC().Format("5 4 15") + " * * *" }

// awaitRest waits, for as long as it takes, for a second in which Redis does next to nothing.
func awaitRest(ctx context.Context, admin *redis.Client) error {
	for {
		if used, err := measure(ctx, admin, func() error { return sleep(ctx, time.Second) }); err != nil || used.commands < 400 {
			return err
		}
	}
}

// runBurst is a replica's side of burst.run. The job that ticks each second has the number -1.
func runBurst(ctx context.Context, s spec, parent pipe) error {
	w := &witness{from: s.At, seconds: 3600}
	list := []scheduler.Job{digest(func(_ context.Context, run jobs.Run) error {
		i, err := strconv.Atoi(run.Key)
		w.saw(i, run.Scheduled, time.Now())
		return err
	})}
	for i := -1; i < s.Jobs; i++ {
		job := scheduler.Job{Name: jobName(i), Schedule: []string{dailyAt(s.At)}, Task: jobs.Func(func(_ context.Context, run jobs.Run) error {
			w.saw(i, run.Scheduled, time.Now())
			return nil
		})}
		if i < 0 { // No tick of it is dropped, so a wait cannot hide.
			job.Schedule, job.CatchUp = []string{eachSecond}, scheduler.CatchUpAll
		}
		list = append(list, job)
	}
	if _, _, err := runSolocron(ctx, s.Addr, list); err != nil {
		return err
	}
	if err := errors.Join(parent.Encode(true), profiled(s.Profile, func() error { return parent.Decode(new(bool)) })); err != nil {
		return err
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	return parent.Encode(testimony{Starts: w.starts})
}
