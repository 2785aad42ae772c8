// Package solocrontest runs jobs and locks in tests, with no server.
//
// Its store is in memory, and runs the same scripts as Redis would. Inside a
// [testing/synctest] bubble, time.Sleep moves the schedule on, and a replica does no
// work while it is idle, so the test of a daily job takes milliseconds:
//
//	synctest.Test(t, func(t *testing.T) { // It is midnight UTC on Saturday, 2000-01-01.
//		s := solocrontest.Run(t, job)
//		time.Sleep(24 * time.Hour)
//		runs, _, err := s.History(t.Context(), job.Name, scheduler.HistoryQuery{})
//	})
//
// A bubble's clock does not wait for a real process or socket, so test a
// jobs.Command or a jobs.HTTP outside one, with Trigger and Wait.
package solocrontest

import (
	"context"
	"log/slog"
	"testing"

	"github.com/redis/go-redis/v9"

	"github.com/solocron/solocron/internal/embedded"
	"github.com/solocron/solocron/internal/redisconn"
	"github.com/solocron/solocron/scheduler"
)

// Redis returns a client of a new, empty store, for lock.New and scheduler.New.
// Both are closed when the test ends.
func Redis(t testing.TB) *redis.Client {
	t.Helper()
	store, err := embedded.Start()
	if err != nil {
		t.Fatal(err)
	}
	rdb := redisconn.ForTest(store.Client())
	t.Cleanup(func() {
		_ = rdb.Close()
		store.Close()
	})
	return rdb
}

// Run starts a replica with the jobs on a new store, and returns it when it is ready.
// It logs to the test's output. When the test ends, its runs are stopped and awaited.
//
// For another Config, such as one with Middleware, pass [Redis] to scheduler.New.
func Run(t testing.TB, jobs ...scheduler.Job) *scheduler.Scheduler {
	t.Helper()
	s, err := scheduler.New(Redis(t), scheduler.Config{
		Name: "test", Drain: -1, MuteWarnings: redisconn.WarningKinds(), Logger: slog.New(slog.NewTextHandler(t.Output(), nil)),
	})
	if err == nil {
		err = s.Replace(jobs)
	}
	if err != nil {
		t.Fatal(err)
	}
	ctx, stop := context.WithCancel(context.Background())
	ended := make(chan error, 1)
	go func() { ended <- s.Run(ctx) }()
	t.Cleanup(func() {
		stop()
		if err := <-ended; err != nil {
			t.Error(err)
		}
	})
	if err := s.WaitReady(t.Context()); err != nil {
		t.Fatal(err)
	}
	return s
}
