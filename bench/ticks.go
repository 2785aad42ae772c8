//go:build unix

package main

import (
	"context"
	"log"
	"math"
	"strconv"
	"sync"
	"time"
)

const (
	// A warm-up lets the replicas meet, and each job have its first runs.
	warmUp, warmUpPerJob = 2 * time.Second, 200 * time.Microsecond
	// lead puts a window's edges just before a tick, when all is quiet.
	lead = 20 * time.Millisecond
	// linger is how long after its window a late run still counts.
	linger = time.Second
)

// A cluster is replica processes whose jobs tick each second and do nothing.
type cluster struct {
	product        string
	replicas, jobs int
	delay          time.Duration
}

// A start is one run, as its job saw it.
type start struct {
	Job, Second int32 // the tick's, in the window
	Late        float32
}

// A testimony is what one replica saw of the window.
type testimony struct {
	Starts []start
	CPU    time.Duration
}

// A witness notes runs from inside their jobs, at the price of an append.
type witness struct {
	mu      sync.Mutex
	from    time.Time
	seconds int32
	starts  []start
}

func (w *witness) saw(job int, tick, now time.Time) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if second := tick.Unix() - w.from.Unix(); second >= 0 && second < int64(w.seconds) {
		w.starts = append(w.starts, start{int32(job), int32(second), float32(ms(now.Sub(tick)))})
	}
}

// runTicking is a replica's side of cluster.run.
func runTicking(ctx context.Context, s spec, parent pipe) error {
	w := &witness{seconds: int32(s.Window.Seconds())}
	w.starts = make([]start, 0, s.Jobs*int(w.seconds))
	begin := startSolocron
	if s.Product == gocron {
		begin = startGocron
	}
	if err := begin(ctx, s, w); err != nil {
		return err
	}
	var from time.Time
	if err := parent.Encode(true); err != nil {
		return err
	}
	if err := parent.Decode(&from); err != nil {
		return err
	}
	w.mu.Lock()
	w.from = from
	w.mu.Unlock()

	time.Sleep(time.Until(from) - lead)
	cpu := processCPU()
	if err := profiled(s.Profile, func() error {
		time.Sleep(time.Until(from.Add(s.Window)) - lead)
		cpu = processCPU() - cpu
		return nil
	}); err != nil {
		return err
	}
	time.Sleep(linger)
	w.mu.Lock()
	defer w.mu.Unlock()
	return parent.Encode(testimony{w.starts, cpu})
}

func (c cluster) run(ctx context.Context, b *bench) (sample, error) {
	s := spec{Product: c.product, Addr: b.redis.addr, Jobs: c.jobs, Window: b.window}
	if c.delay > 0 {
		addr, stop, err := startLink(s.Addr, c.delay)
		if err != nil {
			return nil, err
		}
		defer stop()
		s.Addr = addr
	}
	replicas := make([]*replica, c.replicas)
	for i := range replicas {
		if c.product != gocron {
			s.Profile = b.profilePath("." + strconv.Itoa(c.jobs) + "-jobs.replica-" + strconv.Itoa(i+1))
		}
		r, err := b.startReplica(ctx, s)
		if err != nil {
			return nil, err
		}
		defer r.kill()
		replicas[i] = r
	}
	for _, r := range replicas {
		if err := r.Decode(new(bool)); err != nil {
			return nil, err
		}
	}
	from := time.Now().Add(warmUp + time.Duration(c.jobs)*warmUpPerJob + time.Second).Truncate(time.Second)
	for _, r := range replicas {
		if err := r.Encode(from); err != nil {
			return nil, err
		}
	}

	if err := sleep(ctx, time.Until(from)-lead); err != nil {
		return nil, err
	}
	used, err := measure(ctx, b.redis.admin, func() error { return sleep(ctx, time.Until(from.Add(b.window))-lead) })
	if err != nil {
		return nil, err
	}
	testimonies := make([]testimony, len(replicas))
	for i, r := range replicas {
		if err := r.Decode(&testimonies[i]); err != nil {
			return nil, err
		}
	}
	result := tally(testimonies, c.jobs, b.window, used.redisCPU)
	result[longest], err = b.redis.longestScript(ctx)
	return result, err
}

// tally counts each tick's runs. A tick's lateness is that of its first run.
func tally(testimonies []testimony, jobs int, window, redis time.Duration) sample {
	ticks := jobs * int(window.Seconds())
	runs, first := make([]int, ticks), make([]float64, ticks)
	var cpu time.Duration
	for _, t := range testimonies {
		cpu += t.CPU
		for _, s := range t.Starts {
			tick := int(s.Second)*jobs + int(s.Job)
			if runs[tick]++; runs[tick] == 1 || float64(s.Late) < first[tick] {
				first[tick] = float64(s.Late)
			}
		}
	}
	var late []float64
	doubled := 0
	for tick, n := range runs {
		if n > 0 {
			late = append(late, first[tick])
		}
		if n > 1 {
			doubled++
		}
	}
	return sample{
		missed: 100 * float64(ticks-len(late)) / float64(ticks), twice: 100 * float64(doubled) / float64(ticks),
		lateMedian: median(late), lateP99: quantile(late, .99),
		replicaCPU: ms(cpu) / window.Seconds(), redisCPU: ms(redis) / window.Seconds(), totalCPU: ms(cpu+redis) / window.Seconds(),
		redisPerRun: us(redis) / float64(len(late)), replicaPerRun: us(cpu) / float64(len(late)),
	}
}

// highestRateOf is a search for the most jobs that a product holds.
type highestRateOf string

// run bisects, and returns the sample of the highest rate that held.
func (product highestRateOf) run(ctx context.Context, b *bench) (sample, error) {
	best, low, high := sample{}, 0, 50_000
	for range 5 {
		jobs := int(math.Round(float64(low+high)/1000)) * 500
		if err := b.redis.reset(ctx); err != nil {
			return nil, err
		}
		s, err := cluster{string(product), 3, jobs, 0}.run(ctx, b)
		if err != nil {
			return nil, err
		}
		log.Printf("%s, %d jobs: %s%% missed, %s%% twice, p99 %s ms", product, jobs, figure(s[missed]), figure(s[twice]), figure(s[lateP99]))
		if s[missed] == 0 && s[twice] == 0 && s[lateP99] < 1000 {
			best, low = s, jobs
		} else {
			high = jobs
		}
	}
	best[highestRate] = float64(low)
	return best, nil
}
