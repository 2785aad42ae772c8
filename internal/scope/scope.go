// Package scope carries, in a context, which jobs the caller of the HTTP API may see.
// The scheduler leaves the others out before it counts, pages or suggests a name.
package scope

import (
	"context"
	"slices"

	"github.com/solocron/solocron/internal/jobname"
)

// A Scope reports whether a job is in view. The empty name stands for all that is
// not one job's, such as the replicas. A nil Scope has everything.
type Scope func(job string) bool

// Has reports whether a job, or an instance, is in the scope.
func (s Scope) Has(name string) bool {
	job, _ := jobname.Split(name)
	return s == nil || s(job)
}

// HasCluster reports whether the scope has what is not one job's.
func (s Scope) HasCluster() bool { return s.Has("") }

// Filter returns those of the names that are in the scope, and leaves its argument as it is.
func (s Scope) Filter(names []string) []string {
	if s == nil {
		return names
	}
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool { return !s.Has(name) })
}

type key struct{}

// With returns a context that has a scope, which must be safe for concurrent use.
func With(ctx context.Context, s Scope) context.Context { return context.WithValue(ctx, key{}, s) }

// Of returns a context's scope, or nil.
func Of(ctx context.Context) Scope {
	s, _ := ctx.Value(key{}).(Scope)
	return s
}
