package scheduler_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/solocron/solocron/jobs"
	"github.com/solocron/solocron/scheduler"
	"github.com/solocron/solocron/solocrontest"
)

func TestMiddlewareLeavesAJobItsTraits(t *testing.T) {
	t.Parallel()
	set := []scheduler.Job{
		{Name: "request", Task: jobs.HTTP{URL: "http://localhost"}},
		{Name: "command", Task: jobs.Command{Script: "true", User: "nobody"}},
	}
	timeLeft := make(chan time.Duration, 1)
	standIn := func(jobs.Task) jobs.Task {
		return jobs.Func(func(ctx context.Context, _ jobs.Run) error {
			deadline, _ := ctx.Deadline()
			timeLeft <- time.Until(deadline)
			return nil
		})
	}
	plain := start(t, solocrontest.Redis(t), scheduler.Config{}, set...)
	wrapped := start(t, solocrontest.Redis(t), scheduler.Config{Middleware: []scheduler.Middleware{standIn}}, set...)
	ready(t, plain, wrapped)

	wrapped.await(t, wrapped.trigger(t, "request"), scheduler.RunSucceeded)
	if left := <-timeLeft; left <= 0 || left > time.Minute {
		t.Errorf("a request had %v, want its default of a minute", left)
	}
	hash := func(r *replica) string {
		status, err := r.Status(t.Context())
		must(t, err)
		return status.Replicas[0].ConfigHash
	}
	if hash(plain) != hash(wrapped) {
		t.Error("middleware changes the config's hash")
	}
	definition, _ := wrapped.Definition("command")
	if _, isCommand := definition.Task.(jobs.Command); !isCommand || !wrapped.RunsAsOtherUser() {
		t.Error("middleware hides a command")
	}
}

func TestMiddlewareWrapsEveryTaskInOrder(t *testing.T) {
	t.Parallel()
	calls := make(chan string, 10)
	layer := func(name string) scheduler.Middleware {
		return func(next jobs.Task) jobs.Task {
			return jobs.Func(func(ctx context.Context, run jobs.Run) error {
				calls <- name + run.Key
				return fmt.Errorf("%s: %w", name, next.Run(ctx, run))
			})
		}
	}
	r := start(t, solocrontest.Redis(t), scheduler.Config{Middleware: []scheduler.Middleware{layer("outer"), layer("inner")}})
	must(t, r.Add(scheduler.Job{
		Name: "sync", Each: scheduler.Each{Keys: []string{"1"}},
		Task: jobs.Func(func(context.Context, jobs.Run) error { return &jobs.ExitError{Code: 3} }),
	}))
	ready(t, r)
	run := r.await(t, r.trigger(t, "sync@1"), scheduler.RunFailed)
	if got := []string{<-calls, <-calls}; !slices.Equal(got, []string{"outer1", "inner1"}) || run.ExitCode == nil || *run.ExitCode != 3 {
		t.Errorf("got %q and %+v", got, run)
	}
}

func TestNilMiddleware(t *testing.T) {
	t.Parallel()
	rdb := solocrontest.Redis(t)
	if _, err := scheduler.New(rdb, scheduler.Config{Middleware: []scheduler.Middleware{nil}}); !errors.Is(err, scheduler.ErrInvalid) {
		t.Errorf("New: got %v", err)
	}
	s, err := scheduler.New(rdb, scheduler.Config{Middleware: []scheduler.Middleware{func(jobs.Task) jobs.Task { return nil }}})
	must(t, err)
	job := scheduler.Job{Name: "job", Task: succeed}
	for _, err := range []error{s.Add(job), s.Replace([]scheduler.Job{job})} {
		if !errors.Is(err, scheduler.ErrInvalid) {
			t.Errorf("got %v", err)
		}
	}
}
