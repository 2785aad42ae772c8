package scheduler_test

import (
	"context"
	"fmt"
	"log/slog"
	"time"

	"github.com/solocron/solocron/internal/embedded"
	"github.com/solocron/solocron/jobs"
	"github.com/solocron/solocron/scheduler"
)

func Example() {
	// A program passes its own go-redis client. Here a throwaway store stands in.
	store, err := embedded.Start()
	if err != nil {
		panic(err)
	}
	defer store.Close()

	s, err := scheduler.New(store.Client(), scheduler.Config{Name: "web-1", Logger: slog.New(slog.DiscardHandler)})
	if err != nil {
		panic(err)
	}
	ctx, stop := context.WithCancel(context.Background())
	defer stop()
	err = s.Add(scheduler.Job{
		Name:     "report",
		Schedule: []string{"@every 1s"},
		Task: jobs.Func(func(_ context.Context, run jobs.Run) error {
			fmt.Println(run.Job, "runs on", run.Replica, "as attempt", run.Attempt)
			stop()
			return s.Remove(run.Job)
		}),
	})
	if err != nil {
		panic(err)
	}
	if err := s.Run(ctx); err != nil {
		panic(err)
	}
	// Output: report runs on web-1 as attempt 1
}

func ExampleMiddleware() {
	store, err := embedded.Start()
	if err != nil {
		panic(err)
	}
	defer store.Close()

	announce := func(next jobs.Task) jobs.Task {
		return jobs.Func(func(ctx context.Context, run jobs.Run) error {
			fmt.Println(run.Job, "starts")
			err := next.Run(ctx, run)
			fmt.Println(run.Job, "ends with", err)
			return err
		})
	}
	s, err := scheduler.New(store.Client(), scheduler.Config{Middleware: []scheduler.Middleware{announce}, Logger: slog.New(slog.DiscardHandler)})
	if err != nil {
		panic(err)
	}
	ctx, stop := context.WithCancel(context.Background())
	defer stop()
	err = s.Add(scheduler.Job{
		Name:     "report",
		Schedule: []string{"@every 1s"},
		Task: jobs.Func(func(_ context.Context, run jobs.Run) error {
			stop()
			return s.Remove(run.Job)
		}),
	})
	if err != nil {
		panic(err)
	}
	if err := s.Run(ctx); err != nil {
		panic(err)
	}
	// Output:
	// report starts
	// report ends with <nil>
}

func ExampleJob_Next() {
	job := scheduler.Job{Schedule: []string{"30 2 * * *"}, Timezone: "Europe/Berlin"}
	ticks, err := job.Next(time.Date(2030, time.March, 30, 0, 0, 0, 0, time.UTC), 3)
	if err != nil {
		panic(err)
	}
	for _, tick := range ticks {
		fmt.Println(tick.Format("Jan 2 15:04 MST"))
	}
	// Output:
	// Mar 30 02:30 CET
	// Mar 31 03:00 CEST
	// Apr 1 02:30 CEST
}
