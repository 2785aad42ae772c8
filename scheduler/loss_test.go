package scheduler_test

import (
	"testing"
	"time"

	"github.com/solocron/solocron/internal/redistest"
	"github.com/solocron/solocron/scheduler"
)

func TestRedisForgets(t *testing.T) {
	t.Parallel()
	for name, lose := range map[string]func(*redistest.Server, []byte){
		"FLUSHALL":         func(s *redistest.Server, _ []byte) { s.Do("FLUSHALL") },
		"an empty restart": func(s *redistest.Server, _ []byte) { s.Restart() },
		"an old snapshot":  (*redistest.Server).Restore,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			server, release, ops := redistest.Start(t), make(chan struct{}), &inbox{}
			tick, long := &witness{t: t}, &witness{t: t, work: until(release)}
			set := []scheduler.Job{
				{Name: "tick", Schedule: everySecond, CatchUp: scheduler.CatchUpAll, Task: tick, Notify: map[string]scheduler.Notifier{"ops": ops}},
				{Name: "long", Task: long},
				{Name: "rests", Task: succeed},
			}
			a := start(t, redistest.Open(t, server.URL()), scheduler.Config{Name: "a"}, set...)
			b := start(t, redistest.Open(t, server.URL()), scheduler.Config{Name: "b"}, set...)
			ready(t, a, b)
			tick.await(1)
			snapshot := server.Snapshot()
			id := a.trigger(t, "long")
			must(t, a.Pause(t.Context(), "rests", 0, ""))
			long.await(1)
			tick.await(len(tick.seen()) + 3)

			lose(server, snapshot)
			b.awaitHistory(t, "tick", scheduler.RunUnknown, 1)
			tick.await(len(tick.seen()) + 2)
			if lock, err := b.Lock(t.Context(), "long"); err != nil || lock.RunID != id {
				t.Errorf("the running job's lock is %+v, %v", lock, err)
			}
			b.awaitState(t, "rests", scheduler.StatePaused)
			close(release)
			b.await(t, id, scheduler.RunSucceeded)
			if alerts := ops.await(t, 1); len(alerts) != 1 || alerts[0].Kind != scheduler.AlertDataLoss {
				t.Errorf("alerts are %+v", alerts)
			}
		})
	}
}

func TestRestartThatLostNothingLeavesNothingUnknown(t *testing.T) {
	t.Parallel()
	server, w := redistest.Start(t, "appendonly yes", "appendfsync always"), &witness{t: t}
	job := scheduler.Job{Name: "tick", Schedule: everySecond, CatchUp: scheduler.CatchUpAll, Task: w}
	for range 2 {
		start(t, redistest.Open(t, server.URL()), scheduler.Config{}, job)
	}
	w.await(2)
	server.Restart()
	runs := w.await(len(w.seen()) + 4)
	for i, run := range runs {
		if want := runs[0].Scheduled.Add(time.Duration(i) * time.Second); !run.Scheduled.Equal(want) {
			t.Fatalf("run %d is of tick %v, want %v", i, run.Scheduled, want)
		}
	}
}
