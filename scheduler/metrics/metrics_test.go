package metrics

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/testutil/promlint"
	"github.com/redis/go-redis/v9"

	"github.com/solocron/solocron/internal/test/redistest"
	"github.com/solocron/solocron/jobs"
	"github.com/solocron/solocron/scheduler"
)

var succeed = jobs.Func(func(context.Context, jobs.Run) error { return nil })

func newScheduler(t testing.TB, rdb redis.UniversalClient, set ...scheduler.Job) (*scheduler.Scheduler, *prometheus.Registry) {
	t.Helper()
	s, err := scheduler.New(rdb, scheduler.Config{Drain: -1, Logger: slog.New(slog.DiscardHandler)})
	if err == nil {
		err = s.Replace(set)
	}
	if err != nil {
		t.Fatal(err)
	}
	registry := prometheus.NewPedanticRegistry()
	registry.MustRegister(Collector(s))
	return s, registry
}

func run(t testing.TB, s *scheduler.Scheduler) {
	t.Helper()
	done := make(chan error)
	go func() { done <- s.Run(t.Context()) }()
	t.Cleanup(func() {
		if err := <-done; err != nil {
			t.Error(err)
		}
	})
	redistest.Eventually(t, "the replica is ready", func() bool { return s.Ready() == nil })
}

// scrape returns each series by its name and label values, and a histogram's count.
func scrape(t testing.TB, registry *prometheus.Registry) map[string]float64 {
	t.Helper()
	families, err := registry.Gather()
	if err != nil {
		t.Fatal(err)
	}
	if problems, err := promlint.NewWithMetricFamilies(families).Lint(); err != nil || len(problems) > 0 {
		t.Fatal(problems, err)
	}
	series := map[string]float64{}
	for _, family := range families {
		for _, m := range family.GetMetric() {
			key := strings.TrimPrefix(family.GetName(), "solocron_")
			for _, label := range m.GetLabel() {
				key += " " + label.GetValue()
			}
			series[key] = m.GetGauge().GetValue() + m.GetCounter().GetValue() + float64(m.GetHistogram().GetSampleCount())
		}
	}
	return series
}

func expect(t *testing.T, got, want map[string]float64) {
	t.Helper()
	for key, value := range want {
		if v, ok := got[key]; !ok || v != value {
			t.Errorf("%s = %v (present: %t), want %v", key, v, ok, value)
		}
	}
}

func TestARunningReplica(t *testing.T) {
	s, registry := newScheduler(t, redistest.Client(t),
		scheduler.Job{Name: "good", Schedule: []string{"@every 1s"}, Task: succeed, ExpectSuccessEvery: time.Hour},
		scheduler.Job{Name: "bad", Task: jobs.Func(func(context.Context, jobs.Run) error { return errors.New("no") })},
		scheduler.Job{Name: "long", LockTTL: 3 * time.Second, Task: jobs.Func(func(ctx context.Context, _ jobs.Run) error { <-ctx.Done(); return nil })},
	)
	run(t, s)
	for _, job := range []string{"bad", "long"} {
		if _, err := s.Trigger(t.Context(), job, time.Time{}); err != nil {
			t.Fatal(err)
		}
	}
	redistest.Eventually(t, "a success, a failure and a renewal", func() bool {
		got := scrape(t, registry)
		return got["runs_total good succeeded"] > 0 && got["runs_total bad failed"] > 0 && got["lease_renewals_total"] > 0
	})
	s.ReportConfigError(errors.New("broken"))
	got := scrape(t, registry)
	expect(t, got, map[string]float64{
		"redis_up": 1, "scrape_complete": 1, "ready": 1, "replicas live": 1, "paused": 0, "config_drift": 0,
		"runs_total bad failed": 1, "job_failing bad": 1, "job_failing good": 0, "job_state long running": 1,
		"job_expect_success_every_seconds good": 3600, "leases_lost_total": 0, "reloads_total failed": 1, "last_reload_ok": 0,
	})
	for _, key := range []string{
		"running", "locks_held", "run_duration_seconds", "run_lateness_seconds", "redis_call_duration_seconds",
		"job_last_success_timestamp_seconds good", "job_next_tick_timestamp_seconds good", "job_lock_acquired_timestamp_seconds long",
	} {
		if got[key] <= 0 {
			t.Errorf("%s = %v", key, got[key])
		}
	}

	if err := s.Remove("bad"); err != nil {
		t.Fatal(err)
	}
	if _, ok := scrape(t, registry)["runs_total bad failed"]; ok {
		t.Error("a removed job's counter stays")
	}
	// The gauges are the cluster's, which learns of the removal from a heartbeat.
	redistest.Eventually(t, "the removed job has no series", func() bool {
		for key := range scrape(t, registry) {
			if slices.Contains(strings.Fields(key), "bad") {
				return false
			}
		}
		return true
	})
}

func TestASuccessIsNotDueWhileAJobRestsOrServes(t *testing.T) {
	const day = 24 * time.Hour
	began := time.Now().UTC()
	rest, err := scheduler.NewCalendar(scheduler.CalendarConfig{
		Name: "rest", Dates: []string{began.Add(-day).Format(time.DateOnly) + ".." + began.Add(3*day).Format(time.DateOnly)},
	})
	if err != nil {
		t.Fatal(err)
	}
	serve := jobs.Func(func(ctx context.Context, _ jobs.Run) error { <-ctx.Done(); return nil })
	s, registry := newScheduler(t, redistest.Client(t),
		scheduler.Job{Name: "plain", Schedule: []string{"@daily"}, Task: succeed, ExpectSuccessEvery: 25 * time.Hour},
		scheduler.Job{Name: "resting", Schedule: []string{"@daily"}, Task: succeed, ExpectSuccessEvery: 25 * time.Hour, Except: []scheduler.Calendar{rest}},
		scheduler.Job{Name: "service", Schedule: []string{"@always"}, Task: serve, ExpectSuccessEvery: time.Minute},
	)
	run(t, s)
	due := func(job string) time.Duration {
		return time.Unix(int64(scrape(t, registry)["job_success_due_timestamp_seconds "+job]), 0).Sub(began)
	}
	redistest.Eventually(t, "every job is in use", func() bool { return min(due("plain"), due("resting"), due("service")) > 0 })
	if plain, resting := due("plain"), due("resting"); plain.Round(time.Hour) != 25*time.Hour || resting < 3*day {
		t.Errorf("a success is due after %v, and after %v with a rest of three days", plain, resting)
	}
	first := due("service")
	redistest.Eventually(t, "the service's time moves on", func() bool { return due("service") > first })
}

func TestBlockersOfOneKindShareTheirSeries(t *testing.T) {
	onLabel := func(name, label string) scheduler.Job {
		return scheduler.Job{Name: name, Schedule: []string{"@every 1s"}, RunOn: map[string]string{label: "yes"}, Task: succeed}
	}
	s, registry := newScheduler(t, redistest.Client(t), onLabel("train", "gpu"), onLabel("render", "gpu"), onLabel("backup", "tape"))
	run(t, s)
	redistest.Eventually(t, "two blockers, of which the larger holds up two jobs", func() bool {
		got := scrape(t, registry)
		return got["blockers"] == 2 && got["blocked_jobs labels"] == 2 && got["blocked_since_timestamp_seconds labels"] > 0
	})
}

func TestTicksThatDidNotRunCountEach(t *testing.T) {
	s, _ := newScheduler(t, redistest.Embedded(t).Client(), scheduler.Job{Name: "a", Task: succeed})
	c := Collector(s).(collector)
	c.replica.observe(scheduler.Event{Kind: scheduler.EventRecorded, Run: scheduler.Run{Job: "a", Status: scheduler.RunMissed, Ticks: 7}})
	c.replica.observe(scheduler.Event{Kind: scheduler.EventLeaseLost})
	c.replica.observe(scheduler.Event{Kind: scheduler.EventRedisCall, Err: errors.New("refused")})
	registry := prometheus.NewPedanticRegistry()
	registry.MustRegister(c)
	got := scrape(t, registry)
	expect(t, got, map[string]float64{"runs_total a missed": 7, "run_duration_seconds": 0, "leases_lost_total": 1, "redis_errors_total": 1})
}

func TestAlertsAreCounted(t *testing.T) {
	s, _ := newScheduler(t, redistest.Embedded(t).Client())
	c := Collector(s).(collector)
	c.replica.observe(scheduler.Event{Kind: scheduler.EventAlertAttempted, Notifier: "chat"})
	c.replica.observe(scheduler.Event{Kind: scheduler.EventAlertAttempted, Notifier: "pager", Err: errors.New("400")})
	c.replica.observe(scheduler.Event{Kind: scheduler.EventAlertDropped, Notifier: "pager", Dropped: scheduler.DropFailed})
	registry := prometheus.NewPedanticRegistry()
	registry.MustRegister(c)
	expect(t, scrape(t, registry), map[string]float64{
		"alert_attempts_total chat succeeded": 1, "alert_attempts_total pager failed": 1,
		"alerts_dropped_total failed": 1, "alerts_dropped_total no_notifier": 0,
	})
}

func TestSchedulersShareARegistryUnderALabel(t *testing.T) {
	rdb, registry := redistest.Embedded(t).Client(), prometheus.NewPedanticRegistry()
	for namespace, paused := range map[string]bool{"shop": false, "billing": true} {
		s, err := scheduler.New(rdb, scheduler.Config{Namespace: namespace, Logger: slog.New(slog.DiscardHandler)})
		if err == nil && paused {
			err = s.PauseAll(t.Context(), 0, "")
		}
		if err != nil {
			t.Fatal(err)
		}
		registry.MustRegister(prometheus.WrapCollectorWith(prometheus.Labels{"scheduler": namespace}, Collector(s)))
	}
	expect(t, scrape(t, registry), map[string]float64{"paused shop": 0, "paused billing": 1, "running shop": 0, "running billing": 0})
}

func TestAScrapeOutlivesRedis(t *testing.T) {
	proxy := redistest.NewProxy(t, redistest.URL(t))
	proxy.Blackhole()
	// This client would wait for ever, whatever its context says.
	rdb := redis.NewClient(&redis.Options{Addr: proxy.Addr, ReadTimeout: -1})
	defer rdb.Close()
	_, registry := newScheduler(t, rdb, scheduler.Job{Name: "a", Task: succeed})
	got := scrape(t, registry)
	expect(t, got, map[string]float64{"redis_up": 0, "scrape_complete": 0, "ready": 0, "running": 0})
	if _, ok := got["job_state a idle"]; ok {
		t.Error("a job's state is reported without Redis")
	}
}

func dailyJobs(n int) []scheduler.Job {
	set := make([]scheduler.Job, n)
	for i := range set {
		set[i] = scheduler.Job{Name: fmt.Sprint("job-", i), Schedule: []string{"@daily"}, Task: succeed}
	}
	return set
}

func TestJobsBeyondTheFirstPage(t *testing.T) {
	_, registry := newScheduler(t, redistest.Open(t, redistest.Start(t).URL()), dailyJobs(1001)...)
	states := 0
	for key := range scrape(t, registry) {
		if strings.HasPrefix(key, "job_state ") {
			states++
		}
	}
	if states != 1001 {
		t.Errorf("%d jobs have a state", states)
	}
}

func BenchmarkScrape(b *testing.B) {
	for _, n := range []int{1000, 10_000} {
		b.Run(fmt.Sprint(n, "jobs"), func(b *testing.B) {
			s, registry := newScheduler(b, redistest.Client(b), dailyJobs(n)...)
			run(b, s)
			for b.Loop() {
				if _, err := registry.Gather(); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}

func BenchmarkObserveRun(b *testing.B) {
	r := newReplica(nil)
	now := time.Now()
	record := scheduler.Run{Job: "a", Attempt: 1, Cause: scheduler.CauseSchedule, Status: scheduler.RunSucceeded, StartedAt: &now, FinishedAt: &now}
	b.ReportAllocs()
	for b.Loop() {
		r.observe(scheduler.Event{Kind: scheduler.EventStarted, Run: record})
		r.observe(scheduler.Event{Kind: scheduler.EventRecorded, Run: record})
	}
}
