package jobs_test

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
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
