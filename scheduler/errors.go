package scheduler

import (
	"errors"
	"fmt"

	"github.com/solocron/solocron/scheduler/internal/admin"
)

// An error that is none of these means that Redis could not be reached or
// refused, that the call's context ended, or that the caller's io.Writer failed.
var (
	// ErrNotFound is a job, a run or a held lock that does not exist.
	ErrNotFound = admin.ErrNotFound
	// ErrConflict is a request that the present state forbids, such as a trigger
	// of a paused job, or an Add under a name that is in use.
	ErrConflict = admin.ErrConflict
	// ErrInvalid is a request, a job or a Config that could never work.
	ErrInvalid = admin.ErrInvalid
)

// JobError is a fault in the definition of a job. It is ErrConflict if the job
// only clashes with one that the replica has, and otherwise ErrInvalid.
type JobError struct {
	Job string
	// Setting is named as in a config file, such as "lock_ttl". The job's name is "name".
	Setting string
	// Index is that of the element at fault, if the setting is a list.
	Index int
	Err   error
}

func (e *JobError) Error() string {
	return fmt.Sprintf("job %q: %s: %v", e.Job, e.Setting, e.Err)
}

func (e *JobError) Unwrap() error { return e.Err }

// Is makes every fault ErrInvalid, unless its cause is ErrConflict.
func (e *JobError) Is(target error) bool {
	return target == ErrInvalid && !errors.Is(e.Err, ErrConflict)
}

func joinFaults(faults []*JobError) error {
	errs := make([]error, len(faults))
	for i, fault := range faults {
		errs[i] = fault
	}
	return errors.Join(errs...)
}
