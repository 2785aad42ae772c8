package jobs

import (
	"cmp"
	"errors"
	"time"

	"github.com/solocron/solocron/internal/retryafter"
	"github.com/solocron/solocron/internal/taskerr"
)

// The causes with which a run's context ends, as [context.Cause] gives them. At the
// job's timeout the cause is [context.DeadlineExceeded] instead, by [errors.Is].
var (
	// ErrShutdown means that the replica is shutting down. The run keeps its lock while it stops.
	ErrShutdown = taskerr.ErrShutdown
	// ErrCanceled means that a person or a later run has asked for the stop or, for
	// a service, a pause or a change of its job. The run keeps its lock while it stops.
	ErrCanceled = taskerr.ErrCanceled
	// ErrLost means that the lock was lost or revoked. Another run may start at any
	// moment, so write nothing more.
	ErrLost = taskerr.ErrLost
)

// Completed is what a task returns to say that all its work is done, though it has
// been told to stop. The run then succeeds, and is not retried.
var Completed = errors.New("completed") //nolint:errname,revive,staticcheck // Like fs.SkipDir, it is no failure.

// Skip returns an error that has the run recorded as skipped, with a reason. No
// retry, chained job or alert follows.
func Skip(reason string) error { return &taskerr.SkipError{Reason: cmp.Or(reason, "skipped")} }

// Permanent returns an error that is err, and after which the run is not retried.
// If err is nil, so is the result.
func Permanent(err error) error { return taskerr.Permanent(err) }

// RetryAfter returns an error that is err, and that asks for a wait of at least d
// before the next attempt. It adds no attempt to those that the job has. A task
// may return it, and so may a notifier. If err is nil, so is the result.
func RetryAfter(d time.Duration, err error) error { return retryafter.Wrap(d, err) }
