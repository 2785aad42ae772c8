package runner

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"runtime/debug"
	"slices"
	"strconv"
	"time"

	"github.com/google/uuid"

	"github.com/solocron/solocron/internal/deadline"
	"github.com/solocron/solocron/internal/far"
	"github.com/solocron/solocron/internal/guardian"
	"github.com/solocron/solocron/internal/jobname"
	"github.com/solocron/solocron/internal/lease"
	"github.com/solocron/solocron/internal/output"
	"github.com/solocron/solocron/internal/runstatus"
	"github.com/solocron/solocron/jobs"
	"github.com/solocron/solocron/scheduler/internal/jobset"
	"github.com/solocron/solocron/scheduler/internal/model"
)

// A Run is an attempt at a tick on this replica. Its fields never change.
type Run struct {
	Job   *jobset.Job
	Live  *model.LiveRun
	Lease *lease.Lease
}

// AliveUntil returns a local time until which the run may execute, and no other may take
// its place. A far command can be alive after its deadline has been pulled in.
func (r *Run) AliveUntil() time.Time { return deadline.From(r.Lease.Context()).Latest() }

// IsFar reports whether the run has had a command that can outlive the replica.
func (r *Run) IsFar() bool { return deadline.From(r.Lease.Context()).Promised() }

func (r *Run) task() jobs.Task {
	if r.Live.Cause == model.ByCleanup {
		return r.Job.Cleanup
	}
	return r.Job.Task
}

// checkParams refuses what does not suit the job as it is now. So nothing in Redis
// can give a task a value that its config forbids.
func (r *Run) checkParams() error {
	if r.Live.Cause == model.ByCleanup { // It must run in any case, and params leaves out what does not suit.
		return nil
	}
	return r.Job.Params.Check(r.Live.Params)
}

// params returns every param that the job declares, or nil if it has none.
func (r *Run) params() *jobs.Params {
	if len(r.Job.Params) == 0 {
		return nil
	}
	return new(jobs.Params(r.Job.Params.Complete(r.Live.Params)))
}

// parent describes the runs that this one follows, or is nil if there are none.
func (r *Run) parent() *jobs.Parent {
	ids := r.Live.Parents()
	if len(ids) == 0 {
		return nil
	}
	parent := &jobs.Parent{IDs: slices.Clone(ids), Status: string(r.Live.ParentStatus())}
	for _, id := range ids {
		parent.Jobs = append(parent.Jobs, model.JobOf(id))
	}
	return parent
}

// A Result is the end of a run.
type Result struct {
	Run     *Run
	Outcome model.Outcome
	// Output is the run's stored output, if that is small enough to go with its
	// record. Otherwise the Uploader sees to it.
	Output []byte
}

// execute is a run's goroutine.
func (r *Runner) execute(run *Run, m *monitor, done func(Result)) {
	ctx, job := guardian.WithObserver(deadline.Add(run.Lease.Context(), &r.killAt), m), run.Job
	r.config.Events.Started(ctx, job.Name, run.Live, max(-r.config.Clock.Until(run.Live.Ready), 0))
	if job.Timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeoutCause(ctx, job.Timeout, errTimedOut)
		defer cancel()
		m.watch(ctx)
	}
	capture := output.New(max(job.OutputLimit, 0), r.lineLogger(run))
	upload := r.config.Uploader.begin(run, capture)

	err := errors.New("the task called runtime.Goexit")
	defer func() {
		if p := recover(); p != nil {
			err = fmt.Errorf("panic: %v", p)
			fmt.Fprintf(capture.Stderr(), "%v\n\n%s", err, debug.Stack())
		}
		m.unwatch()
		cause := deadline.Cause(ctx)
		if cause != nil && run.Live.Cause == model.ByService && isSuccess(err) {
			err = cause // A service is never done, and one that ends by itself waits out its backoff.
		}
		result := Result{Run: run, Outcome: run.applyExitCodes(outcomeOf(err, cause, run.Lease.Loss(), job.Timeout))}
		result.Outcome.Error, result.Outcome.Finished = m.annotate(result.Outcome.Error), r.config.Clock.Now()
		result.Outcome.Used = m.usage()
		// A function that returns its command's error may have done other work before it.
		var shortage error
		if job.IsCommand && guardian.IsShortage(err) {
			shortage, result.Outcome.NotStarted = err, true
			r.config.Log.Warn("run could not start, and is queued again", "job", job.Name, "run", run.Live.ID, "reason", err)
		}
		r.budget.give(job.Descriptors, shortage)
		capture.Close()
		result.Output = r.config.Uploader.finish(ctx, upload)
		if result.Outcome.Status == runstatus.Lost && !errors.Is(err, far.ErrLinkLost) {
			r.config.Events.LeaseLost(ctx, job.Name, run.Live, result.Outcome.Error)
		}
		r.remove(run)
		done(result)
	}()

	// A replica that was frozen since the claim may no longer hold the lock.
	switch unfit := run.checkParams(); {
	case ctx.Err() != nil:
		err = context.Cause(ctx)
	case !run.Lease.Trusted():
		err = deadline.ErrPassed
	case unfit != nil:
		err = unfit
	default:
		err = run.task().Run(ctx, r.describe(run, capture))
	}
}

func (r *Runner) lineLogger(run *Run) func(stream, text string) {
	log := r.config.Log
	if r.config.QuietOutput || !log.Enabled(run.Lease.Context(), slog.LevelInfo) {
		return nil
	}
	return func(stream, text string) { log.Info(text, "job", run.Job.Name, "run", run.Live.ID, "stream", stream) }
}

// describe returns what a task is told of its run.
func (r *Runner) describe(run *Run, capture *output.Capture) jobs.Run {
	job, live := run.Job, run.Live
	// Users' servers store these keys, so what goes into them never changes.
	origin := r.config.Namespace + " " + job.Name + " " + strconv.FormatInt(int64(live.Tick), 10) + " " + live.Origin
	name, key := jobname.Split(job.Name)
	return jobs.Run{
		ID: live.ID, Job: name, Key: key, Params: run.params(), Namespace: r.config.Namespace, Scheduled: live.Tick.Time().In(job.Zone),
		Attempt: live.Attempt, Fence: live.Fence, Replica: r.config.Replica, Parent: run.parent(),
		IdempotencyKey: uuid.NewSHA1(uuid.Nil, []byte(origin)).String(),
		StopGrace:      max(job.StopGrace, 0),
		Output:         capture.Stdout(), ErrOutput: capture.Stderr(),
	}
}
