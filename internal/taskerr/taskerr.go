// Package taskerr has the errors that a task and its scheduler tell each other.
// Package jobs exports what a task needs of them.
package taskerr

import "errors"

// The causes with which a run's context ends, other than its timeout.
var (
	ErrShutdown = errors.New("the replica shut down")
	ErrCanceled = errors.New("asked to stop")
	ErrLost     = errors.New("the run lost its lock")
)

// A SkipError says that a run found nothing to do.
type SkipError struct{ Reason string }

func (e *SkipError) Error() string { return e.Reason }

// A PermanentError is a failure that no retry would mend.
type PermanentError struct{ error }

// Permanent marks an error as one, unless it is nil.
func Permanent(err error) error {
	if err == nil {
		return nil
	}
	return &PermanentError{err}
}

func (e *PermanentError) Unwrap() error { return e.error }
