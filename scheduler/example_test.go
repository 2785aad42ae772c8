package scheduler_test

import (
	"context"
	"fmt"
	"log/slog"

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
