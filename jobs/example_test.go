package jobs_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"strconv"
	"time"

	"github.com/solocron/solocron/jobs"
)

func ExampleFunc() {
	task := jobs.Func(func(_ context.Context, run jobs.Run) error {
		_, err := fmt.Fprintf(run.Output, "billing for %s, attempt %d\n", run.Scheduled.Month(), run.Attempt)
		return err
	})

	// A scheduler makes this call at each tick.
	run := jobs.Run{Scheduled: time.Date(2030, time.March, 1, 0, 0, 0, 0, time.UTC), Attempt: 1, Output: os.Stdout}
	fmt.Println(task.Run(context.Background(), run))
	// Output:
	// billing for March, attempt 1
	// <nil>
}

func ExampleHTTP() {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprintln(w, r.Method, r.URL.Path, "under fence", r.Header.Get("Solocron-Fence"))
	}))
	defer server.Close()

	task := jobs.HTTP{
		URL:     server.URL + "/invoices",
		Headers: map[string]string{"Content-Type": "application/json"},
		Body:    `{"send": true}`,
	}
	fmt.Println(task.Run(context.Background(), jobs.Run{Fence: 42, Output: os.Stdout}))
	// Output:
	// POST /invoices under fence 42
	// <nil>
}

func ExampleSkip() {
	var pending []string
	task := jobs.Func(func(context.Context, jobs.Run) error {
		if len(pending) == 0 {
			return jobs.Skip("no invoices are pending") // The run is recorded as skipped, for this reason.
		}
		return nil
	})
	fmt.Println(task.Run(context.Background(), jobs.Run{}))
	// Output: no invoices are pending
}

func ExamplePermanent() {
	task := jobs.Func(func(_ context.Context, run jobs.Run) error {
		_, err := strconv.Atoi(run.Param("customer"))
		return jobs.Permanent(err) // A retry would get the same param.
	})
	err := task.Run(context.Background(), jobs.Run{Params: &jobs.Params{"customer": "none"}})
	fmt.Println(errors.Is(err, strconv.ErrSyntax))
	// Output: true
}

// A task asks why it is stopped, and finishes its work if it still has its lock.
func Example_causeOfAStop() {
	task := jobs.Func(func(ctx context.Context, _ jobs.Run) error {
		<-ctx.Done()
		if errors.Is(context.Cause(ctx), jobs.ErrLost) {
			return ctx.Err()
		}
		fmt.Println("saving the last batch")
		return jobs.Completed
	})

	for _, cause := range []error{jobs.ErrLost, jobs.ErrShutdown} {
		ctx, stop := context.WithCancelCause(context.Background())
		stop(cause) // as a scheduler does
		fmt.Printf("%v: completed is %t\n", cause, errors.Is(task.Run(ctx, jobs.Run{}), jobs.Completed))
	}
	// Output:
	// the run lost its lock: completed is false
	// saving the last batch
	// the replica shut down: completed is true
}
