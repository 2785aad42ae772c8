package runner

import (
	"slices"
	"time"

	"github.com/solocron/solocron/jobs"
	"github.com/solocron/solocron/scheduler/internal/model"
)

// hurriedGrace is how long a command lives once the shutdown's patience is over.
const hurriedGrace = 500 * time.Millisecond

// Close refuses further runs. It can be called once.
func (r *Runner) Close() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.draining.Store(true)
	if len(r.runs) == 0 {
		close(r.idle)
	}
}

// Idle returns a channel that closes once the runner is closed and has no run left.
func (r *Runner) Idle() <-chan struct{} { return r.idle }

// Drain follows Close. It gives the runs patience to end, and then stops them.
// Closing hurry cuts the waits short.
//
// It returns the runs that would not stop, which the process's exit will end. It
// does not give up on a command that has its lock, since that could outlive the exit.
func (r *Runner) Drain(patience time.Duration, hurry <-chan struct{}) (left []*Run) {
	if n := r.Count(); n > 0 {
		r.config.Log.Info("draining", "running", n, "drain", max(patience, 0))
	}
	for _, run := range r.Runs() {
		if run.Live.Cause == model.ByService { // It would never end by itself.
			run.Lease.Stop(jobs.ErrShutdown)
		}
	}
	r.awaitIdle(patience, hurry)

	var grace time.Duration
	for _, run := range r.Runs() {
		run.Lease.Stop(jobs.ErrShutdown)
		grace = max(grace, run.Job.StopGrace)
	}
	r.awaitIdle(grace+time.Second, hurry)

	r.killAt.Set(time.Now().Add(hurriedGrace))
	r.awaitIdle(hurriedGrace+2*time.Second, nil)

	for slices.ContainsFunc(r.monitors(), (*monitor).outlivesReplica) {
		r.awaitIdle(time.Second, nil)
	}
	left = r.Runs()
	for _, run := range left {
		r.config.Log.Error("the task does not stop; its lock is renewed until it does, or the process exits", "job", run.Job.Name, "run", run.Live.ID)
	}
	return left
}

func (r *Runner) awaitIdle(limit time.Duration, hurry <-chan struct{}) {
	select {
	case <-r.idle:
	case <-hurry:
	case <-time.After(limit):
	}
}
