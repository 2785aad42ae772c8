package scheduler

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"runtime/debug"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/google/uuid"

	"github.com/solocron/solocron/internal/deadline"
	"github.com/solocron/solocron/internal/duration"
	"github.com/solocron/solocron/internal/lease"
	"github.com/solocron/solocron/internal/output"
	"github.com/solocron/solocron/internal/policy"
	"github.com/solocron/solocron/internal/store"
	"github.com/solocron/solocron/jobs"
)

// The causes with which the scheduler ends a run's context, beside the lease's own.
var (
	errTimedOut    = fmt.Errorf("the job's timeout passed: %w", context.DeadlineExceeded)
	errInterrupted = errors.New("the replica shut down")
)

// A run is an attempt at a tick on this replica, from its claim until its end is recorded.
type run struct {
	job    *job
	live   *store.Live
	lease  *lease.Lease
	output *output.Capture

	saving sync.Mutex
	saved  int64 // how much of the output Redis has

	// The run's goroutine writes these, and then posts the run as ended.
	result     policy.Outcome
	lastOutput []byte

	// These are the engine's.
	ended, finishSent, putBack bool
}

// outcome is for the engine to call.
func (r *run) outcome() policy.Outcome {
	if !r.ended {
		return policy.Outcome{}
	}
	o := r.result
	o.Sent = r.finishSent
	return o
}

// trustedUntil returns a time that the run's lock is certain to last until.
func (s *Scheduler) trustedUntil(r *run) store.Millis {
	return store.At(s.clock.at(deadline.From(r.lease.Context()).At()))
}

// start runs a granted claim, unless the replica has begun to drain.
func (e *engine) start(s *slot, live *store.Live, grant lease.Grant) bool {
	r := &run{job: s.job, live: live, lease: e.dog.Adopt(e.runContext, grant)}
	r.output = output.New(max(r.job.OutputLimit, 0), e.lineLogger(r))
	if !e.runs.add(r) {
		r.lease.Drop(errInterrupted)
		return false
	}
	s.run, e.held, e.topFence = r, e.held+1, max(e.topFence, grant.Fence)
	go e.execute(r)
	return true
}

// dropRun lets go of a run. Its lease was renewed until now, so that a slow
// Finish does not get it taken for lost.
func (e *engine) dropRun(s *slot) {
	s.run.lease.Drop(context.Canceled)
	s.run, e.held = nil, e.held-1
}

func (e *engine) lineLogger(r *run) func(stream, text string) {
	if e.config.QuietOutput || !e.log.Enabled(e.runContext, slog.LevelInfo) {
		return nil
	}
	return func(stream, text string) {
		e.log.Info(text, "job", r.job.Name, "run", r.live.ID, "stream", stream)
	}
}

// execute is a run's goroutine. The runSet stands for its owner.
func (e *engine) execute(r *run) {
	e.publishStart(r)
	if r.job.Timeout > 0 {
		defer time.AfterFunc(r.job.Timeout, func() { r.lease.Stop(errTimedOut) }).Stop()
	}

	err := errors.New("the task called runtime.Goexit")
	defer func() {
		if p := recover(); p != nil {
			err = fmt.Errorf("panic: %v", p)
			fmt.Fprintf(r.output.Stderr(), "%v\n\n%s", err, debug.Stack())
		}
		r.result = r.judge(err)
		r.result.Finished = e.clock.now()
		r.output.Close()
		e.outputs.finish(e.runContext, r)
		if r.result.Status == store.Lost {
			e.publishLoss(r)
		}
		e.runs.remove(r)
		e.mail.post(func(m *mail) { m.ended = append(m.ended, r) })
	}()

	// A replica that was frozen since the claim may no longer hold the lock.
	if ctx := r.lease.Context(); ctx.Err() != nil {
		err = context.Cause(ctx)
	} else if !r.lease.Trusted() {
		err = deadline.ErrPassed
	} else {
		err = r.job.Task.Run(ctx, e.describe(r))
	}
}

func (e *engine) describe(r *run) jobs.Run {
	origin := e.config.Namespace + " " + r.job.Name + " " + strconv.FormatInt(int64(r.live.Tick), 10) + " " + r.live.Origin
	return jobs.Run{
		ID: r.live.ID, Job: r.job.Name, Scheduled: r.live.Tick.Time().In(r.job.zone),
		Attempt: r.live.Attempt, Fence: r.live.Fence, Replica: e.config.Name,
		IdempotencyKey: uuid.NewSHA1(uuid.Nil, []byte(origin)).String(),
		StopGrace:      max(r.job.StopGrace, 0),
		Output:         r.output.Stdout(), ErrOutput: r.output.Stderr(),
	}
}

// judge turns a task's error into an outcome. A task that ended by itself is
// taken at its word, whatever became of its lease meanwhile.
func (r *run) judge(err error) policy.Outcome {
	if err == nil {
		return policy.Outcome{Status: store.Succeeded, Exit: new(0)}
	}
	o := policy.Outcome{Status: store.Failed, Error: errorText(err)}
	if exit, ok := errors.AsType[*jobs.ExitError](err); ok {
		o.Exit = &exit.Code
	}

	cause := context.Cause(r.lease.Context())
	if cause == nil && errors.Is(err, deadline.ErrPassed) {
		cause = lease.ErrExpired
	}
	if cause == nil || !errors.Is(err, cause) && !errors.Is(err, context.Canceled) && !errors.Is(err, deadline.ErrPassed) {
		return o
	}
	o.Error = cause.Error()
	switch {
	case errors.Is(cause, errTimedOut):
		o.Status, o.Error = store.TimedOut, "stopped at its timeout of "+duration.Format(r.job.Timeout)
	case errors.Is(cause, errInterrupted):
		o.Status = store.Interrupted
	case errors.Is(cause, lease.ErrStopAsked), errors.Is(cause, lease.ErrRevoked):
		o.Status = store.Canceled
	default:
		o.Status = store.Lost
	}
	return o
}

// errorText returns an error's text, cut to a size that is fit to store.
func errorText(err error) string {
	const limit = 2000
	text := err.Error()
	if len(text) > limit {
		text = text[:limit] + "…"
	}
	return strings.ToValidUTF8(text, "\uFFFD")
}
