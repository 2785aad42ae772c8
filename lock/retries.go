package lock

import (
	"context"
	"errors"
	"time"
)

const (
	firstRetryPause = 10 * time.Millisecond
	maxRetryPause   = 500 * time.Millisecond

	// Someone who waits for the result is told after this many quick failures,
	// or after half as many timeouts.
	maxFailures = 4
)

// retries counts failures in a row.
type retries struct{ failures int }

// next counts a failure. It returns the pause before the next try, and whether
// a caller should be kept waiting for that.
func (r *retries) next(err error) (pause time.Duration, more bool) {
	pause = min(firstRetryPause<<min(2*r.failures, 10), maxRetryPause)
	if r.failures++; errors.Is(err, errNoReply) || errors.Is(err, context.DeadlineExceeded) {
		r.failures++
	}
	return pause, r.failures < maxFailures
}
