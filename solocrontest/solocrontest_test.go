package solocrontest_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/solocron/solocron/jobs"
	"github.com/solocron/solocron/scheduler"
	"github.com/solocron/solocron/solocrontest"
)

const day = 24 * time.Hour

// A diary is a task and a notifier that notes when it is called.
type diary struct {
	mu      sync.Mutex
	entries []string
}

func (d *diary) note(what string) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.entries = append(d.entries, time.Now().UTC().Format("Jan 2 15:04:05 ")+what)
}

func (d *diary) Run(_ context.Context, run jobs.Run) error {
	if d.note(run.Job + run.Key); run.Job == "flaky" && run.Attempt == 1 {
		return errors.New("not yet")
	}
	return nil
}

func (d *diary) Notify(_ context.Context, alert scheduler.Alert) error {
	d.note(string(alert.Kind))
	return nil
}

func (d *diary) expect(t *testing.T, want ...string) {
	t.Helper()
	d.mu.Lock()
	defer d.mu.Unlock()
	if !slices.Equal(d.entries, want) {
		t.Errorf("got %q, want %q", d.entries, want)
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestAnIdleReplicaMakesFewCalls(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var d diary
		s := solocrontest.Run(t,
			scheduler.Job{Name: "yearly", Schedule: []string{"0 0 1 3 *"}, Task: &d},
			scheduler.Job{Name: "digest", Each: scheduler.Each{Stored: true}, Task: &d})
		var calls atomic.Int64
		defer s.Observe(func(e scheduler.Event) {
			if e.Kind == scheduler.EventRedisCall {
				calls.Add(1)
			}
		})()
		time.Sleep(70 * day)
		d.expect(t, "Mar 1 00:00:00 yearly")
		if n := calls.Load(); n > 100 {
			t.Errorf("%d calls to Redis", n)
		}

		status, err := s.Status(t.Context())
		must(t, err)
		if len(status.Replicas) != 1 || status.Replicas[0].Silent || len(status.Blockers) > 0 {
			t.Errorf("the status is %+v", status)
		}
	})
}

func TestAnIdleReplicaIsOnTime(t *testing.T) {
	daily := []string{"0 9 * * *"}
	for name, test := range map[string]struct {
		jobs []scheduler.Job
		// act is called at noon of the first day.
		act  func(context.Context, *scheduler.Scheduler, *diary) error
		want []string
	}{
		"a retry and a chain": {
			jobs: []scheduler.Job{{Name: "flaky", Schedule: []string{"0 9 2 * *"}, Retries: 1, Backoff: time.Hour, Then: []string{"next"}}, {Name: "next"}},
			want: []string{"Jan 2 09:00:00 flaky", "Jan 2 10:00:00 flaky", "Jan 2 10:00:00 next"},
		},
		"triggers": {
			jobs: []scheduler.Job{{Name: "manual"}},
			act: func(ctx context.Context, s *scheduler.Scheduler, _ *diary) error {
				_, now := s.Trigger(ctx, "manual", time.Time{})
				_, later := s.TriggerWith(ctx, "manual", scheduler.TriggerOptions{NotBefore: time.Now().Add(day)})
				return errors.Join(now, later)
			},
			want: []string{"Jan 1 12:00:00 manual", "Jan 2 12:00:00 manual"},
		},
		"a pause that ends": {
			jobs: []scheduler.Job{{Name: "daily", Schedule: daily}},
			act: func(ctx context.Context, s *scheduler.Scheduler, _ *diary) error {
				return s.Pause(ctx, "daily", day, "")
			},
			want: []string{"Jan 1 09:00:00 daily", "Jan 3 09:00:00 daily"},
		},
		"a job that is added": {
			act: func(_ context.Context, s *scheduler.Scheduler, d *diary) error {
				return s.Add(scheduler.Job{Name: "daily", Schedule: daily, Task: d})
			},
			want: []string{"Jan 2 09:00:00 daily", "Jan 3 09:00:00 daily"},
		},
		"a stored schedule": {
			jobs: []scheduler.Job{{Name: "digest", Each: scheduler.Each{Stored: true}}},
			act: func(ctx context.Context, s *scheduler.Scheduler, _ *diary) error {
				_, err := s.PutSchedule(ctx, "digest", scheduler.Schedule{Key: "42", Schedule: daily})
				return err
			},
			want: []string{"Jan 2 09:00:00 digest42", "Jan 3 09:00:00 digest42"},
		},
		"a silence": {
			jobs: []scheduler.Job{{Name: "once", Schedule: []string{"0 9 1 * *"}, ExpectSuccessEvery: 2 * day}},
			want: []string{"Jan 1 09:00:00 once", "Jan 3 09:00:00 silence"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				var d diary
				for i := range test.jobs {
					if test.jobs[i].Task = &d; test.jobs[i].ExpectSuccessEvery > 0 {
						test.jobs[i].Notify = map[string]scheduler.Notifier{"diary": &d}
					}
				}
				s := solocrontest.Run(t, test.jobs...)
				if time.Sleep(day / 2); test.act != nil {
					must(t, test.act(t.Context(), s, &d))
				}
				time.Sleep(2 * day)
				d.expect(t, test.want...)
			})
		})
	}
}

func TestALongRunKeepsItsLockAndIsStoppedAtTheEnd(t *testing.T) {
	var stopped atomic.Bool
	synctest.Test(t, func(t *testing.T) {
		s := solocrontest.Run(t, scheduler.Job{Name: "long", LockTTL: time.Hour, Task: jobs.Func(func(ctx context.Context, run jobs.Run) error {
			fmt.Fprintln(run.Output, "working")
			<-ctx.Done()
			stopped.Store(true)
			return ctx.Err()
		})})
		id, err := s.Trigger(t.Context(), "long", time.Time{})
		must(t, err)
		time.Sleep(3 * time.Hour)
		if run, err := s.Record(t.Context(), id); err != nil || run.Status != scheduler.RunRunning || stopped.Load() {
			t.Errorf("got %+v, %v", run, err)
		}
	})
	if !stopped.Load() {
		t.Error("the run outlived its test")
	}
}
