package scheduler

import (
	"errors"
	"fmt"

	"github.com/solocron/solocron/internal/suggest"
)

// Every error of an operation that is none of these means that Redis could not
// be reached, or refused.
var (
	// ErrNotFound is a job, a run or a held lock that does not exist.
	ErrNotFound = errors.New("not found")
	// ErrConflict is a request that the job's present state forbids.
	ErrConflict = errors.New("conflict")
	// ErrInvalid is a request that could never succeed.
	ErrInvalid = errors.New("invalid request")
)

// refusal is one of the errors above, in words of its own.
type refusal struct {
	kind    error
	message string
}

func (r *refusal) Error() string { return r.message }
func (r *refusal) Unwrap() error { return r.kind }

func refuse(kind error, message string) error { return &refusal{kind, message} }

func noSuchJob(name string, known []string) error {
	message := fmt.Sprintf("there is no job %q", name)
	if nearest := suggest.Nearest(name, known); nearest != "" {
		message += fmt.Sprintf("; did you mean %q?", nearest)
	}
	return refuse(ErrNotFound, message)
}

// JobError is a fault in the definition of a job.
type JobError struct {
	Job     string
	Setting string // by its name in a config file, such as "lock_ttl"; "name" for the name
	Index   int    // of the element at fault, if the setting is a list
	Err     error
}

func (e *JobError) Error() string {
	return fmt.Sprintf("job %q: %s: %v", e.Job, e.Setting, e.Err)
}

func (e *JobError) Unwrap() error { return e.Err }
