package runner

import (
	"context"
	"log/slog"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/solocron/solocron/internal/lease"
	"github.com/solocron/solocron/internal/runstatus"
	"github.com/solocron/solocron/jobs"
	"github.com/solocron/solocron/scheduler/internal/clock"
	"github.com/solocron/solocron/scheduler/internal/events"
	"github.com/solocron/solocron/scheduler/internal/jobset"
	"github.com/solocron/solocron/scheduler/internal/model"
)

func TestDrain(t *testing.T) {
	const patience, grace, last = 15 * time.Second, 10 * time.Second, hurriedGrace + 2*time.Second
	obeys := func(ctx context.Context, _ jobs.Run) error {
		<-ctx.Done()
		return ctx.Err()
	}
	lasts := func(d time.Duration) jobs.Func {
		return func(context.Context, jobs.Run) error {
			time.Sleep(d)
			return nil
		}
	}
	for name, tt := range map[string]struct {
		task      jobs.Func
		hurried   bool
		took      time.Duration
		status    runstatus.Status
		abandoned bool
	}{
		"a task that ends in time":    {lasts(time.Second), false, time.Second, runstatus.Succeeded, false},
		"a task that stops when told": {obeys, false, patience, runstatus.Interrupted, false},
		"a task that needs its grace": {lasts(patience + grace), false, patience + grace, runstatus.Interrupted, false},
		"a task that does not stop":   {lasts(time.Minute), false, patience + grace + time.Second + last, runstatus.Interrupted, true},
		"a hurried task that stops":   {obeys, true, 0, runstatus.Interrupted, false},
		"a hurried task that goes on": {lasts(time.Minute), true, last, runstatus.Interrupted, true},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				var text strings.Builder
				log := slog.New(slog.NewTextHandler(&text, nil))
				r := New(Config{Uploader: NewUploader(nil, nil), Clock: &clock.Clock{}, Events: events.NewEmitter(log), Log: log})
				watchdog := lease.NewWatchdog(nil) // no renewal comes due within the test
				defer watchdog.Close(nil)
				held := watchdog.Adopt(t.Context(), lease.Grant{Lock: "lock", TTL: time.Hour, Sent: time.Now()})
				job := &jobset.Job{Task: tt.task, StopGrace: grace, OutputLimit: -1}
				job.Zone = time.UTC
				results, hurry := make(chan Result, 1), make(chan struct{})
				r.Start(job, &model.LiveRun{}, held, func(result Result) { results <- result })
				if synctest.Wait(); tt.hurried {
					close(hurry)
				}

				began := time.Now()
				r.Close()
				r.Drain(patience, hurry)
				if took := time.Since(began); took != tt.took {
					t.Errorf("the drain took %v, want %v", took, tt.took)
				}
				if got := (<-results).Outcome.Status; got != tt.status {
					t.Errorf("the run is %s, want %s", got, tt.status)
				}
				if strings.Contains(text.String(), "the task does not stop") != tt.abandoned {
					t.Errorf("the log has %q", text.String())
				}
			})
		})
	}
}

func TestAClosedRunnerStartsNothingAndDrainsAtOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r, began := New(Config{MaxRunning: 2}), time.Now()
		r.Close()
		if run := r.Start(nil, nil, nil, nil); run != nil || r.Room() != 0 {
			t.Errorf("the runner started %v, and has room for %d", run, r.Room())
		}
		if r.Drain(time.Hour, nil); time.Since(began) != 0 {
			t.Errorf("the drain took %v", time.Since(began))
		}
	})
}
