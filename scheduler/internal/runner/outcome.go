package runner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"time"

	"github.com/solocron/solocron/internal/deadline"
	"github.com/solocron/solocron/internal/duration"
	"github.com/solocron/solocron/internal/far"
	"github.com/solocron/solocron/internal/guardian"
	"github.com/solocron/solocron/internal/lease"
	"github.com/solocron/solocron/internal/retryafter"
	"github.com/solocron/solocron/internal/runstatus"
	"github.com/solocron/solocron/internal/taskerr"
	"github.com/solocron/solocron/jobs"
	"github.com/solocron/solocron/scheduler/internal/model"
)

var errTimedOut = fmt.Errorf("the job's timeout passed: %w", context.DeadlineExceeded)

// lastSignal is the highest number that Linux gives a signal.
const lastSignal = 64

// outcomeOf turns a task's error into an outcome. cause is why the task's context
// ended, if it has, and loss how its lease was lost. A task that ended by itself is
// taken at its word, whatever became of its lease meanwhile.
func outcomeOf(err, cause, loss error, timeout time.Duration) model.Outcome {
	if isSuccess(err) {
		return model.Outcome{Status: runstatus.Succeeded, Exit: new(0)}
	}
	o := model.Outcome{Status: runstatus.Failed, Error: model.ErrorText(err), RetryAfter: retryafter.Of(err)}
	_, o.CutShort = errors.AsType[guardian.CutShort](err)
	if exit, ok := errors.AsType[*jobs.ExitError](err); ok {
		// A shell passes on its child's death by a signal as 128 plus the signal's number.
		o.Exit, o.CutShort = &exit.Code, o.CutShort || exit.Code > 128 && exit.Code <= 128+lastSignal
	}
	_, o.Final = errors.AsType[*taskerr.PermanentError](err)
	if _, skipped := errors.AsType[*taskerr.SkipError](err); skipped {
		o.Status = runstatus.Skipped
	}
	if errors.Is(err, far.ErrLinkLost) {
		o.Status = runstatus.Lost
	}

	killed := errors.Is(err, deadline.ErrPassed)
	if cause == nil && killed {
		cause = lease.ErrExpired
	}
	if cause == nil || !killed && !resultsFrom(err, cause) {
		return o
	}
	if errors.Is(cause, jobs.ErrLost) {
		cause = cmp.Or(loss, cause)
	}
	o.Error, o.Final = cause.Error(), false
	switch {
	case errors.Is(cause, errTimedOut):
		o.Status, o.Error = runstatus.TimedOut, "stopped at its timeout of "+duration.Format(timeout)
	case errors.Is(cause, jobs.ErrShutdown):
		o.Status = runstatus.Interrupted
	case errors.Is(cause, lease.ErrStopAsked), errors.Is(cause, lease.ErrRevoked):
		o.Status = runstatus.Canceled
	default:
		o.Status = runstatus.Lost
	}
	return o
}

func isSuccess(err error) bool { return err == nil || errors.Is(err, jobs.Completed) }

// resultsFrom reports whether err is what a task gets from a context that ended
// with cause, or from a connection that was given the context's deadline.
func resultsFrom(err, cause error) bool {
	if errors.Is(err, cause) || errors.Is(err, context.Canceled) {
		return true
	}
	return errors.Is(cause, errTimedOut) && (errors.Is(err, context.DeadlineExceeded) || errors.Is(err, os.ErrDeadlineExceeded))
}

// applyExitCodes gives a command's own exit status the meaning that its job has for it.
func (r *Run) applyExitCodes(o model.Outcome) model.Outcome {
	switch {
	case o.Status != runstatus.Failed || o.Exit == nil || r.Live.Cause == model.ByCleanup:
	case slices.Contains(r.Job.SkipExitCodes, *o.Exit):
		o.Status = runstatus.Skipped
	case slices.Contains(r.Job.FinalExitCodes, *o.Exit):
		o.Final = true
	}
	return o
}
