// Package runner executes a replica's runs, uploads their output, and drains
// them at a shutdown.
//
// It decides nothing. It is given a run whose lease has been granted, and hands
// back a Result, which never changes. Each run has a goroutine of its own, and its
// lease is renewed for as long as that lives.
package runner

import (
	"log/slog"
	"maps"
	"math"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/solocron/solocron/internal/capacity"
	"github.com/solocron/solocron/internal/deadline"
	"github.com/solocron/solocron/internal/lease"
	"github.com/solocron/solocron/scheduler/internal/clock"
	"github.com/solocron/solocron/scheduler/internal/events"
	"github.com/solocron/solocron/scheduler/internal/jobset"
	"github.com/solocron/solocron/scheduler/internal/model"
)

// Config is what a Runner needs.
type Config struct {
	Namespace, Replica string
	// MaxRunning is how many runs may execute at once, or zero for no limit.
	MaxRunning int
	// System is how many commands the operating system allows, or zero for no limit.
	System capacity.Limit
	// QuietOutput keeps the runs' output out of the log.
	QuietOutput bool

	Uploader *Uploader
	Clock    *clock.Clock
	Events   *events.Emitter
	Log      *slog.Logger
}

// A Runner holds the runs whose tasks are executing. It is safe for concurrent use.
type Runner struct {
	config Config
	budget budget
	// killAt is when every command must be dead. It is far off until a shutdown's end.
	killAt deadline.Moving

	// These can be read without the mutex, as the engine does for every claim.
	count    atomic.Int64
	draining atomic.Bool
	// watchDue says that a timer will call watchRuns.
	watchDue atomic.Bool

	mu   sync.Mutex
	runs map[*Run]*monitor
	idle chan struct{} // closes when a drain has no run left
}

// New returns a Runner with no runs.
func New(config Config) *Runner {
	r := &Runner{config: config, budget: budget{limit: config.System, log: config.Log}, runs: map[*Run]*monitor{}, idle: make(chan struct{})}
	r.killAt.Set(time.Now().AddDate(100, 0, 0))
	return r
}

// Start executes a run under its lease, and calls done when the task has
// returned. It returns nil, and starts nothing, once a drain has begun.
func (r *Runner) Start(job *jobset.Job, live *model.LiveRun, l *lease.Lease, done func(Result)) *Run {
	run := &Run{Job: job, Live: live, Lease: l}
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.Draining() {
		return nil
	}
	m := &monitor{config: &r.config, run: run}
	r.runs[run] = m
	r.count.Add(1)
	r.budget.take(job.Descriptors)
	if !r.watchDue.Swap(true) {
		time.AfterFunc(watchAfter, r.watchRuns)
	}
	go r.execute(run, m, done)
	return run
}

func (r *Runner) remove(run *Run) {
	r.mu.Lock()
	defer r.mu.Unlock()
	delete(r.runs, run)
	if r.count.Add(-1) == 0 && r.Draining() {
		close(r.idle)
	}
}

// Count returns how many runs are executing.
func (r *Runner) Count() int { return int(r.count.Load()) }

// Draining reports whether the runner refuses further runs.
func (r *Runner) Draining() bool { return r.draining.Load() }

// Room returns how many more runs may start now. It is at most a batch if there is no limit.
func (r *Runner) Room() int {
	if r.config.MaxRunning == 0 {
		return min(r.free(), lease.BatchSize)
	}
	return r.free()
}

// Share returns how many more runs may start, up to a batch, of a job whose stored instances
// have some. They leave a quarter of the room that they could have, so that they hold up no other job.
func (r *Runner) Share(has int) int {
	free := min(r.free(), math.MaxInt32)
	return min(free-(free+has)/4, lease.BatchSize)
}

func (r *Runner) free() int {
	room, _ := r.budget.room()
	switch {
	case r.Draining():
		return 0
	case r.config.MaxRunning == 0:
		return room
	}
	return min(room, r.config.MaxRunning-r.Count())
}

// SystemLimit names the operating system's limit if that leaves no room, or is empty.
func (r *Runner) SystemLimit() string {
	if room, limit := r.budget.room(); room <= 0 {
		return limit
	}
	return ""
}

// Runs returns the runs that are executing, in no order.
func (r *Runner) Runs() []*Run {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.AppendSeq(make([]*Run, 0, len(r.runs)), maps.Keys(r.runs))
}

func (r *Runner) monitors() []*monitor {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.AppendSeq(make([]*monitor, 0, len(r.runs)), maps.Values(r.runs))
}
