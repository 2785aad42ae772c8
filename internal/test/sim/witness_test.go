package sim

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/solocron/solocron/internal/deadline"
	"github.com/solocron/solocron/internal/jobname"
	"github.com/solocron/solocron/jobs"
	"github.com/solocron/solocron/scheduler"
)

// A job is a scheduler's job, and how its runs behave.
type job struct {
	scheduler.Job
	every time.Duration // whole seconds that divide a minute, or 0 for no schedule

	// work says how long a run takes and whether it fails. If nil, it succeeds in a millisecond.
	work func(jobs.Run) (time.Duration, bool)
}

// cleanupSuffix is added to a job's name in the sightings of its cleanup.
const cleanupSuffix = "'s cleanup"

func (w *world) define(j job) scheduler.Job {
	if j.every > 0 && !j.Each.Stored {
		j.Schedule = j.schedule()
	}
	j.Name, _, _ = strings.Cut(j.Name, "@")
	j.History, j.StopGrace = 1000, cmp.Or(j.StopGrace, second)
	j.Notify = map[string]scheduler.Notifier{"ledger": &w.ledger}
	work := func(ctx context.Context, run jobs.Run, suffix string) error {
		length, fails := ms, false
		if j.work != nil && !w.calm.Load() {
			length, fails = j.work(run)
		} else if j.isService() && suffix == "" {
			length = day
		}
		name := jobname.Instance(run.Job, run.Key)
		run.Job = name + suffix
		pool := j.Pool
		if suffix != "" {
			pool = scheduler.Pool{}
		}
		seen := w.witness.started(cmp.Or(j.Lock, name), pool, run)
		err := linger(ctx, length, run.StopGrace)
		if err == nil && fails {
			err = errFailed
		}
		w.witness.ended(seen, err)
		return err
	}
	j.Task = jobs.Func(func(ctx context.Context, run jobs.Run) error { return work(ctx, run, "") })
	if w.cleans && j.work != nil {
		j.Cleanup = jobs.Func(func(ctx context.Context, run jobs.Run) error {
			// Two losses can call for cleanups of one tick.
			run.IdempotencyKey = run.ID
			return work(ctx, run, cleanupSuffix)
		})
	}
	return j.Job
}

var errFailed = errors.New("failed")

// linger works as the worst of commands does: asked to stop, it goes on until
// its guardian would kill it, at the end of its grace or of its lease.
func linger(ctx context.Context, length, grace time.Duration) error {
	done, asked := time.After(length), ctx.Done()
	var killed <-chan time.Time
	moved, unfollow := deadline.Follow(ctx)
	defer unfollow()
	for {
		at, _ := deadline.Earliest(ctx)
		select {
		case <-done:
			return nil
		case <-moved:
		case <-asked:
			asked, killed = nil, time.After(grace)
		case <-killed:
			return ctx.Err()
		case <-time.After(time.Until(at)):
			return deadline.ErrPassed
		}
	}
}

// A sighting is a run as its task saw it.
type sighting struct {
	jobs.Run
	lock string
	pool scheduler.Pool
	at   time.Time
	over bool
	// whole says that it ended by itself.
	whole bool
	err   error
}

func (s *sighting) String() string {
	return fmt.Sprintf("%s (tick %s, attempt %d) on %s", s.ID, clock(s.Scheduled), s.Attempt, s.Replica)
}

// The witness checks each run, as it starts, against all before it.
type witness struct {
	world *world

	mu   sync.Mutex
	runs []*sighting
	dead map[string]bool // replicas
}

func newWitness(w *world) *witness { return &witness{world: w, dead: map[string]bool{}} }

func (w *witness) started(lock string, pool scheduler.Pool, run jobs.Run) *sighting {
	w.mu.Lock()
	defer w.mu.Unlock()
	s := &sighting{Run: run, lock: lock, pool: pool, at: w.world.server.now(), over: w.dead[run.Replica]}
	if s.over {
		return s
	}
	w.world.note("start %v", s)
	if s.at.Before(s.Scheduled) {
		w.world.violated("never early", "%v", s)
	}
	for _, earlier := range w.runs {
		switch {
		case earlier.lock != lock && earlier.Job != s.Job:
		case earlier.ID == s.ID, earlier.IdempotencyKey == s.IdempotencyKey && earlier.Attempt == s.Attempt:
			w.world.violated("once per tick", "%v repeats %v", s, earlier)
		case !earlier.over:
			w.world.violated("never two at once", "%v overlaps %v", s, earlier)
		case earlier.Fence >= s.Fence:
			w.world.violated("fenced", "%v has fence %d, and %v had %d", s, s.Fence, earlier, earlier.Fence)
		}
	}
	if left := w.uncleaned(s.Job); w.world.cleans && left != nil && !strings.HasSuffix(s.Job, cleanupSuffix) {
		w.world.violated("a cleanup comes between", "%v follows %v, which was cut short", s, left)
	}
	w.checkPool(s)
	w.checkParents(s)
	w.runs = append(w.runs, s)
	return s
}

// uncleaned returns a job's last run, if that was cut short and no cleanup has succeeded since.
func (w *witness) uncleaned(name string) *sighting {
	for _, s := range slices.Backward(w.runs) {
		switch {
		case s.Job == name && s.whole, s.Job == name+cleanupSuffix && s.whole && s.err == nil:
			return nil
		case s.Job == name && slices.ContainsFunc(w.world.jobs, func(j job) bool {
			return (j.Name == s.Job || jobname.Instance(j.Name, s.Key) == s.Job) && j.work != nil
		}):
			return s
		}
	}
	return nil
}

func (w *witness) ended(s *sighting, err error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if !s.over {
		s.over, s.whole, s.err = true, err == nil || errors.Is(err, errFailed), err
		w.world.note("end   %s: %v", s.ID, err)
	}
}

// bury ends the runs of a replica that has crashed.
func (w *witness) bury(replica string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.dead[replica] = true
	for _, s := range w.runs {
		s.over = s.over || s.Replica == replica
	}
}

// seen returns a job's runs so far.
func (w *witness) seen(job string) []sighting {
	w.mu.Lock()
	defer w.mu.Unlock()
	runs := each(w.runs, func(s *sighting) sighting { return *s })
	return slices.DeleteFunc(runs, func(s sighting) bool { return s.Job != job })
}
