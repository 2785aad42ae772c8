// Package delivery is what the built-in notifiers and the outbox say to each
// other, beyond the one method that every notifier has.
package delivery

import (
	"context"
	"time"
)

// Terms is how a notifier wants its alerts. The zero value suits most.
type Terms struct {
	// Timeout bounds an attempt, in place of the usual limit.
	Timeout time.Duration
	// Kinds lists those of the jobs' alerts that it gets. If it is nil, it gets all.
	Kinds []string
	// Ordered holds an alert back until its job's earlier ones are delivered or given up.
	Ordered bool
}

// TermsOf returns what a notifier's Terms method does, if it has one.
func TermsOf(notifier any) Terms {
	if particular, ok := notifier.(interface{ Terms() Terms }); ok {
		return particular.Terms()
	}
	return Terms{}
}

// A PartialError reports an attempt that reached only some of an alert's recipients.
type PartialError struct {
	// Reached names the recipients that this attempt reached. Later attempts
	// learn of them through their context, on whichever replica they are made.
	Reached []string
	// Final says that the others have refused for good.
	Final bool
	Err   error
}

func (e *PartialError) Error() string { return e.Err.Error() }
func (e *PartialError) Unwrap() error { return e.Err }

type reachedKey struct{}

// WithReached returns a context that names the recipients who have the alert.
func WithReached(ctx context.Context, recipients []string) context.Context {
	return context.WithValue(ctx, reachedKey{}, recipients)
}

// Reached returns the recipients that earlier attempts reached.
func Reached(ctx context.Context) []string {
	recipients, _ := ctx.Value(reachedKey{}).([]string)
	return recipients
}
