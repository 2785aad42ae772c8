//go:build unix

package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strconv"
	"sync/atomic"
	"time"

	"github.com/solocron/solocron/internal/embedded"
	"github.com/solocron/solocron/jobs"
	"github.com/solocron/solocron/scheduler"
)

// runOnFolder starts a scheduler in this process, on the store in a folder.
func runOnFolder(ctx context.Context, folder string, list []scheduler.Job) (s *scheduler.Scheduler, stop func(), err error) {
	store, err := embedded.Open(folder)
	if err != nil {
		return nil, nil, err
	}
	s, stopScheduler, err := runOn(ctx, store.Client(), list)
	if err != nil {
		store.Close()
		return nil, nil, err
	}
	return s, func() { stopScheduler(); store.Close() }, nil
}

func (b *bench) folder() string { return filepath.Join(b.scratch, b.label) }

// timeFsync returns the median time to put one page on a folder's disk.
func timeFsync(folder string) (float64, error) {
	file, err := os.CreateTemp(folder, "probe")
	if err != nil {
		return 0, err
	}
	times := make([]float64, 51)
	for i := 0; i < len(times) && err == nil; i++ {
		began := time.Now()
		_, err = file.WriteAt(make([]byte, 4096), 0)
		err, times[i] = errors.Join(err, file.Sync()), ms(time.Since(began))
	}
	return median(times), errors.Join(err, file.Close(), os.Remove(file.Name()))
}

// A folderLoad is jobs that tick each second, beside stored schedules that have each run once.
type folderLoad struct{ ticking, stored int }

func (l folderLoad) run(ctx context.Context, b *bench) (sample, error) {
	var ran atomic.Int64
	w := &witness{seconds: int32(b.window.Seconds())}
	s, stop, err := runOnFolder(ctx, b.folder(), append(tickingJobs(l.ticking, w), digest(func(context.Context, jobs.Run) error {
		ran.Add(1)
		return nil
	})))
	if err != nil {
		return nil, err
	}
	defer stop()
	// A first put shows how far ahead the tick must be for the second to end before it.
	began := time.Now()
	if err := putAll(ctx, s, 0, l.stored, notSoon); err != nil {
		return nil, err
	}
	at := time.Now().Add(2*time.Second + 2*time.Since(began)).Truncate(time.Second)
	if err := putAll(ctx, s, 0, l.stored, func(i int) scheduler.Schedule { return customer(i, dailyAt(at), "UTC") }); err != nil {
		return nil, err
	} else if time.Until(at) < 0 {
		return nil, errors.New("the machine is too slow to set up before the tick")
	}
	if err := errors.Join(sleep(ctx, time.Until(at)), awaitCount(ctx, &ran, l.stored)); err != nil {
		return nil, err
	}
	burst := time.Since(at)

	from := time.Now().Add(3 * time.Second).Truncate(time.Second)
	w.mu.Lock()
	w.from = from
	w.mu.Unlock()
	err = sleep(ctx, time.Until(from))
	cpu := processCPU()
	err = errors.Join(err, sleep(ctx, b.window))
	cpu = processCPU() - cpu
	err = errors.Join(err, sleep(ctx, time.Second))
	w.mu.Lock()
	all := tally([]testimony{{w.starts, cpu}}, l.ticking, b.window, 0)
	w.mu.Unlock()
	result := sample{missed: all[missed], twice: all[twice], lateP99: all[lateP99], totalCPU: all[totalCPU], heap: liveHeap() / 1e6}
	if l.stored > 0 {
		result[burstTime] = ms(burst)
	}
	var fsyncErr error
	result[fsyncTime], fsyncErr = timeFsync(b.folder())
	return result, errors.Join(err, fsyncErr)
}

func awaitCount(ctx context.Context, count *atomic.Int64, want int) error {
	for count.Load() < int64(want) {
		before := count.Load()
		err := await(ctx, func() error {
			if count.Load() == before {
				return fmt.Errorf("the runs have stopped at %d of %d", before, want)
			}
			return nil
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// A mill is daily jobs that are run as fast as they go, by backfills. Each run writes output, and one in a hundred fails.
type mill struct {
	jobs []scheduler.Job
	ran  atomic.Int64
}

func newMill(n int, like scheduler.Job) *mill {
	m := &mill{}
	like.Schedule, like.Task = []string{dailyAt(time.Now().Add(-time.Hour))}, jobs.Func(func(_ context.Context, run jobs.Run) error {
		if fmt.Fprintln(run.Output, "a line of output from", run.ID); m.ran.Add(1)%100 == 0 {
			return &jobs.ExitError{Code: 1}
		}
		return nil
	})
	for i := range n {
		like.Name = jobName(i)
		m.jobs = append(m.jobs, like)
	}
	return m
}

// grind has each job run that many times more.
func (m *mill) grind(ctx context.Context, s *scheduler.Scheduler, each int) error {
	from := time.Date(2020, 1, 1, 0, 0, 0, 0, time.UTC)
	for ; each > 0; each -= 1000 {
		want := int(m.ran.Load())
		for _, job := range m.jobs {
			ticks, err := s.Backfill(ctx, job.Name, from, from.AddDate(0, 0, min(each, 1000)).Add(-time.Second))
			if want += ticks; err != nil {
				return err
			}
		}
		if err := errors.Join(awaitCount(ctx, &m.ran, want), sleep(ctx, 500*time.Millisecond)); err != nil {
			return err
		}
	}
	return nil
}

// soakFolder compares the file and the heap after 100,000 runs with those after half as many.
func soakFolder(ctx context.Context, b *bench) (sample, error) {
	m := newMill(100, scheduler.Job{})
	s, stop, err := runOnFolder(ctx, b.folder(), m.jobs)
	if err != nil {
		return nil, err
	}
	defer stop()
	var file, held [2]float64
	began := time.Now()
	for half := range 2 {
		err := m.grind(ctx, s, 500)
		info, statErr := os.Stat(filepath.Join(b.folder(), "solocron.db"))
		if err := errors.Join(err, statErr); err != nil {
			return nil, err
		}
		file[half], held[half] = float64(info.Size()), liveHeap()
	}
	return sample{
		runRate: float64(m.ran.Load()) / time.Since(began).Seconds(),
		heap:    held[1] / 1e6, heapGrowth: held[1] / held[0], fileSize: file[1] / 1e6, fileGrowth: file[1] / file[0],
	}, nil
}

// folderRecords is a start on a folder with that many records, each with its output.
type folderRecords int

func (n folderRecords) name() string { return strconv.Itoa(int(n)) + " records" }

func (n folderRecords) run(ctx context.Context, b *bench) (sample, error) {
	m, folder := newMill(int(n)/100, scheduler.Job{}), filepath.Join(b.scratch, n.name())
	if !embedded.Exists(folder) {
		s, stop, err := runOnFolder(ctx, folder, m.jobs)
		if err != nil {
			return nil, err
		}
		err = m.grind(ctx, s, 100)
		if stop(); err != nil {
			return nil, err
		}
	}
	runtime.GC()
	began, cpu := time.Now(), processCPU()
	_, stop, err := runOnFolder(ctx, folder, m.jobs)
	if err != nil {
		return nil, err
	}
	defer stop()
	return sample{ready: ms(time.Since(began)), startCPU: ms(processCPU() - cpu), heap: liveHeap() / 1e6}, nil
}
