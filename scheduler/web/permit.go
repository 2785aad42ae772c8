package web

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"sync"

	"github.com/solocron/solocron/internal/access"
	"github.com/solocron/solocron/internal/scope"
)

// A permit is a request's rights. It asks its Authorizer once for each operation.
type permit struct {
	request *http.Request
	// authorizer is nil if everything is allowed.
	authorizer Authorizer
	// caller is nil unless the guard knows who it is.
	caller *access.Caller

	mu      sync.Mutex
	answers map[Operation]error
}

// rulesOf is the Authorizer of a caller whom the guard knows.
func rulesOf(caller *access.Caller) Authorizer {
	return AuthorizerFunc(func(_ *http.Request, op Operation) error {
		if !caller.May(access.Action(op.Action), op.Job) {
			return ErrForbidden
		}
		return nil
	})
}

// ask returns the Authorizer's answer. The scheduler asks from goroutines of its own,
// where a panic would end the program.
func (p *permit) ask(op Operation) (err error) {
	if p.authorizer == nil {
		return nil
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	err, asked := p.answers[op]
	if asked {
		return err
	}
	defer func() {
		if value := recover(); value != nil {
			err = refuse(http.StatusInternalServerError, "the Authorizer panicked: %v", value)
		}
		p.answers[op] = err
	}()
	return p.authorizer.Authorize(p.request, op)
}

func (p *permit) may(action Action, job string) bool { return p.ask(Operation{action, job}) == nil }

// check returns the answer to give if the operation is not allowed.
func (p *permit) check(op Operation) error {
	switch err := p.ask(op); {
	case err == nil, statusCode(err) == http.StatusInternalServerError:
		return err
	case !errors.Is(err, ErrForbidden):
		return refuse(http.StatusUnauthorized, "%v", err)
	case p.caller == nil:
		return refuse(http.StatusForbidden, "%v: this needs %s", err, describeRight(op))
	}
	return refuse(http.StatusForbidden, "%s lacks %s", p.caller.Name, describeRight(op))
}

func describeRight(op Operation) string {
	if op.Job == "" {
		return fmt.Sprintf("the right %q over the whole cluster", op.Action)
	}
	return fmt.Sprintf("the right %q over the job %q", op.Action, op.Job)
}

// confine returns a context in which the scheduler shows only the jobs that an action is allowed on.
func (p *permit) confine(ctx context.Context, action Action) context.Context {
	// A rule that is for the cluster is for every job too.
	if p.authorizer == nil || p.caller != nil && p.may(action, "") {
		return scope.With(ctx, nil)
	}
	return scope.With(ctx, func(job string) bool { return p.may(action, job) })
}

type permitKey struct{}

// permitOf returns the permit in an endpoint's context. A route for visitors has none.
func permitOf(ctx context.Context) *permit { return ctx.Value(permitKey{}).(*permit) }
