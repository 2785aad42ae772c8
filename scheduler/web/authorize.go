package web

import (
	"errors"
	"net/http"
)

// An Authorizer decides what a request may do, by the program's own logins.
type Authorizer interface {
	// Authorize returns nil to allow an operation, and ErrForbidden if the caller is
	// known but has no such right. Any other error says that the caller is not known, and is
	// answered with 401. The caller sees the error's text.
	//
	// A request that lists jobs, runs or locks asks once for each job, and leaves out
	// those that it may not read. One that follows output asks again as it goes on. So
	// do slow work once, in middleware, and keep its result in the request's context.
	// Authorize must be safe for concurrent use, and must not read the body.
	//
	// To name the caller in the audit trail, have the middleware use [scheduler.WithActor].
	Authorize(r *http.Request, op Operation) error
}

// AuthorizerFunc makes a function an Authorizer. Like any function, it cannot be compared.
type AuthorizerFunc func(r *http.Request, op Operation) error

// Authorize calls f.
func (f AuthorizerFunc) Authorize(r *http.Request, op Operation) error { return f(r, op) }

// ErrForbidden is how an Authorizer refuses a caller whom it knows.
var ErrForbidden = errors.New("forbidden")

// An Operation is what a request needs the right to do.
type Operation struct {
	Action Action
	// Job is the name of a job, which need not exist, and stands for all its instances too.
	// It is empty for what is not one job's: the replicas, programs' locks, the pause of
	// all jobs, and the warnings, which can name any job.
	Job string
}

// An Action is a kind of right. None implies another, and later releases may add to them.
type Action string

// The actions.
const (
	ActionRead     Action = "read"     // every GET, which includes runs' output
	ActionRun      Action = "run"      // trigger and backfill
	ActionControl  Action = "control"  // pause, resume, cancel, revoke and forget
	ActionSchedule Action = "schedule" // put and delete stored schedules
)
