package admin

import (
	"errors"
	"fmt"

	"github.com/solocron/solocron/internal/jobname"
	"github.com/solocron/solocron/scheduler/internal/jobset"
	"github.com/solocron/solocron/scheduler/internal/model"
)

// The kinds of refusal. Package scheduler exports and explains them.
var (
	ErrNotFound = errors.New("not found")
	ErrConflict = errors.New("conflict")
	ErrInvalid  = errors.New("invalid request")
)

// A refusal is one of the errors above, in words of its own.
type refusal struct {
	kind    error
	message string
}

func (r *refusal) Error() string { return r.message }
func (r *refusal) Unwrap() error { return r.kind }

// Refuse returns an error that matches kind, and whose text is only the message.
func Refuse(kind error, message string) error { return &refusal{kind, message} }

// NoSuchJob returns an ErrNotFound that suggests the nearest of the known names.
func NoSuchJob(name string, known []string) error {
	return Refuse(ErrNotFound, jobname.Unknown(name, known))
}

func noSuchInstance(job, key string) error {
	return Refuse(ErrNotFound, fmt.Sprintf("job %q has no instance %.140q", job, key))
}

// mustExist returns ErrNotFound for a stored instance that was never put, or has been deleted.
func mustExist(j *jobset.Job, st *model.State) error {
	if j.Each == model.EachStored && j.Key != "" && st.Spec == nil && !st.TooNew() {
		return noSuchInstance(j.Family.Name, j.Key)
	}
	return nil
}

func noSuchRun(id string) error {
	return Refuse(ErrNotFound, fmt.Sprintf("there is no run %q; its record may have left the job's history", id))
}
