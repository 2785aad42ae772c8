package cmd

import (
	"strings"
	"testing"
	"time"

	"github.com/solocron/solocron/scheduler"
)

var tableNow = time.Date(2030, 1, 2, 12, 0, 0, 0, time.UTC)

func fromNow(d time.Duration) *time.Time { return new(tableNow.Add(d)) }

func TestStatusTable(t *testing.T) {
	var out strings.Builder
	err := printStatus(&out, scheduler.Status{
		Namespace: "shop", Now: tableNow, JobsTotal: 1200, Drift: true,
		Redis: scheduler.RedisStatus{OK: true, Mode: "sentinel", Warnings: []string{"nothing is saved"}},
		Pause: &scheduler.Pause{Since: *fromNow(-time.Minute), Until: fromNow(26 * time.Hour), Reason: "move\x1b[2J"},
		Blockers: []scheduler.Blocker{
			{Cause: "a roll call", Since: *fromNow(-time.Second), Until: fromNow(time.Second), AllJobs: true, JobsTotal: 1200, Remedy: "wait"},
			{Cause: "no\nroom", Since: *fromNow(-time.Hour), Jobs: []string{"a", "b"}, JobsTotal: 5, Replicas: []string{"web-1"}, Remedy: "add one"},
		},
		Replicas: []scheduler.Replica{
			{Name: "web-1", Version: "v1", Running: 1, StartedAt: *fromNow(-time.Hour), SeenAt: tableNow, ConfigHash: "aa", ConfigError: "one\ntwo"},
			{Name: "web-2", Silent: true, StartedAt: *fromNow(-time.Hour), SeenAt: *fromNow(-9 * time.Second), ConfigHash: "bb"},
		},
		Jobs: []scheduler.JobStatus{{
			Name: "backup", Schedule: []string{"30 2 * * *"}, Timezone: "Europe/Oslo", State: scheduler.StateRunning, NextRun: fromNow(13*time.Hour + 1830*time.Second),
			Lock: &scheduler.Lock{Holder: "web-1", AcquiredAt: *fromNow(-40 * time.Second), ExpiresAt: *fromNow(21 * time.Second)},
		}, {
			Name: "report", Timezone: "UTC", State: scheduler.StateIdle, Reason: "it has no schedule",
			LastRun: &scheduler.Run{Status: scheduler.RunFailed, FinishedAt: fromNow(-90 * time.Second), Error: "exit\rstatus 3"},
		}},
	})
	const want = `Namespace shop on sentinel Redis: 2 of 1200 jobs, 2 replicas
Warning: all jobs were paused 1m ago, and resume in 1d2h: move�[2J
Warning: the replicas have different jobs; see their CONFIG
Warning: web-1 keeps its old config: one two
Warning: nothing is saved

Held up: a roll call
  jobs      all
  since     1s ago; ends in 1s
  way out   wait

Held up: no room
  jobs      a, b and 3 more
  replicas  web-1
  since     1h ago
  way out   add one

JOB     SCHEDULE                STATE    HOLDER  LAST RUN          NEXT TICK  NOTE
backup  30 2 * * * Europe/Oslo  running  web-1   -                 in 13h30m  locked 40s ago, lease ends in 21s
report  when triggered          idle     -       failed 1m30s ago  -          exit status 3

REPLICA  STATE   RUNNING  STARTED  SEEN    VERSION  CONFIG
web-1    live    1        1h ago   now     v1       aa
web-2    silent  0        1h ago   9s ago  -        bb
`
	if err != nil || out.String() != want {
		t.Errorf("error %v, output:\n%s\nwant:\n%s", err, &out, want)
	}
}

func TestStatusShowsNoTickThatFallsInAPause(t *testing.T) {
	for until, want := range map[*time.Time]string{nil: "-", fromNow(2 * time.Hour): "-", fromNow(time.Minute): "in 1h"} {
		job := scheduler.JobStatus{NextRun: fromNow(time.Hour), Pause: &scheduler.Pause{Until: until}}
		if got := nextTickCell(job, tableNow).Text; got != want {
			t.Errorf("paused until %v: got %q, want %q", until, got, want)
		}
	}
}

func TestHistoryTable(t *testing.T) {
	var out strings.Builder
	err := historyTable([]scheduler.Run{
		{ID: "a-2", Scheduled: *fromNow(-2 * time.Minute), Through: fromNow(0), Ticks: 3, Status: scheduler.RunSkipped, Cause: scheduler.CauseSchedule, Error: "still running"},
		{ID: "a-1", Scheduled: *fromNow(-3 * time.Minute), Ticks: 1, Status: scheduler.RunRunning, Cause: scheduler.CauseSchedule, Attempt: 1, Replica: "web-1", StartedAt: fromNow(-3 * time.Minute)},
	}, false, time.FixedZone("", 3600), tableNow).Print(&out)
	const want = `TICK                       STATUS   STARTED  TOOK  REPLICA  CAUSE     ATTEMPT  RUN  REASON
2030-01-02T12:58:00+01:00  skipped  -        -     -        schedule  -        -    3 ticks, through 2030-01-02T13:00:00+01:00: still running
2030-01-02T12:57:00+01:00  running  3m ago   3m    web-1    schedule  1        a-1
`
	if err != nil || out.String() != want {
		t.Errorf("error %v, output:\n%s\nwant:\n%s", err, &out, want)
	}
}
