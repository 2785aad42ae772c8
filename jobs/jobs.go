package jobs

import (
	"context"
	"errors"
	"io"
	"maps"
	"strconv"
	"strings"
	"time"

	"github.com/solocron/solocron/internal/deadline"
	"github.com/solocron/solocron/internal/guardian"
)

// A Task is the work of a job.
type Task interface {
	// Run does the work once. It stops when ctx is done, and returns only when
	// nothing of the work is left: the job's lock is released straight after.
	// The job's timeout, if it has one, is ctx's deadline.
	Run(ctx context.Context, run Run) error
}

// Run tells a task which attempt at which tick it is.
type Run struct {
	ID  string
	Job string
	// Key names the job's instance. It is empty if the job has no instances.
	Key string
	// Params is nil unless the job declares some. Param reads one.
	Params *Params
	// Namespace is that of the replica's cluster.
	Namespace string
	// Scheduled is the tick, in the job's time zone.
	Scheduled time.Time
	// Attempt counts from 1.
	Attempt int
	// Fence is higher for each grant of the job's lock.
	Fence int64
	// Replica is the name of the replica that runs the task.
	Replica string
	// Parent is nil unless the run follows others.
	Parent *Parent

	// IdempotencyKey is equal across retries, and new for each tick and trigger.
	IdempotencyKey string

	// StopGrace is how long the task may take to stop once its context is done.
	StopGrace time.Duration

	// Output and ErrOutput are logged and kept with the run. They never block
	// and are safe for concurrent use.
	Output, ErrOutput io.Writer
}

// Parent describes the runs that a run follows: one, or one of each job that its own needs.
type Parent struct {
	// Jobs has the job, or job@key, of each of IDs.
	Jobs, IDs []string
	// Status is "succeeded", or else how the run failed, such as "timed_out".
	Status string
}

// Params is the text that travels with a run, by name.
type Params map[string]string

// Param returns a param's value, or "" if it has none.
func (r Run) Param(name string) string { return r.params()[name] }

func (r Run) params() Params {
	if r.Params == nil {
		return nil
	}
	return *r.Params
}

// placeholders is what each {{NAME}} in a request stands for.
func (r Run) placeholders() map[string]string {
	told := r.variables()
	values := map[string]string{"key": r.Key, "date": told["SOLOCRON_DATE"], "scheduled": told["SOLOCRON_SCHEDULED"], "run_id": r.ID}
	maps.Copy(values, r.params())
	return values
}

// variables is what a command or a request is told about its run.
func (r Run) variables() map[string]string {
	variables := map[string]string{
		"SOLOCRON_JOB":       r.Job,
		"SOLOCRON_RUN_ID":    r.ID,
		"SOLOCRON_SCHEDULED": r.Scheduled.UTC().Format(time.RFC3339),
		"SOLOCRON_DATE":      r.Scheduled.Format(time.DateOnly),
		"SOLOCRON_ATTEMPT":   strconv.Itoa(r.Attempt),
		"SOLOCRON_FENCE":     strconv.FormatInt(r.Fence, 10),
		"SOLOCRON_REPLICA":   r.Replica,
	}
	if r.Key != "" {
		variables["SOLOCRON_KEY"] = r.Key
	}
	if p := r.Parent; p != nil {
		variables["SOLOCRON_PARENT_JOB"], variables["SOLOCRON_PARENT_RUN_ID"] = strings.Join(p.Jobs, " "), strings.Join(p.IDs, " ")
		variables["SOLOCRON_PARENT_STATUS"] = p.Status
	}
	return variables
}

// ExitError reports a command that ended with a status other than 0.
type ExitError struct {
	// Code is the exit status, or 128 plus the number of the signal that ended the command.
	Code int
	// Signal is a name such as "SIGKILL". It is empty if the command exited by itself.
	Signal string
}

func (e *ExitError) Error() string { return (*guardian.ExitError)(e).Error() }

// Func is a task written in Go.
type Func func(ctx context.Context, run Run) error

// Validate reports a nil function.
func (f Func) Validate() error {
	if f == nil {
		return errors.New("the function is nil")
	}
	return nil
}

// Run calls f. Like a command, a function that returns after it was told to stop
// counts as stopped, since it may have left its work half done, unless it returns [Completed].
func (f Func) Run(ctx context.Context, run Run) error {
	if err := f.Validate(); err != nil {
		return err
	}
	err := f(ctx, run)
	if cause := deadline.Cause(ctx); cause != nil && !errors.Is(err, cause) && !errors.Is(err, Completed) {
		return errors.Join(cause, err)
	}
	return err
}
