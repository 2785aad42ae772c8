package scheduler_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/solocron/solocron/internal/test/redistest"
	"github.com/solocron/solocron/jobs"
	"github.com/solocron/solocron/scheduler"
)

const year = 365 * 24 * time.Hour

// failOnFridays writes its run's id.
var failOnFridays = jobs.Func(func(_ context.Context, run jobs.Run) error {
	if fmt.Fprint(run.Output, run.ID); run.Scheduled.Weekday() == time.Friday {
		return errors.New("it is Friday")
	}
	return nil
})

func daily(job scheduler.Job) scheduler.Job {
	job.Schedule, job.Task = []string{time.Now().UTC().Add(-time.Hour).Format("4 15") + " * * *"}, failOnFridays
	return job
}

// runWeeks backfills some weeks of a daily job, and waits for the last run.
func (r *replica) runWeeks(t *testing.T, job string, weeks int) {
	t.Helper()
	from, began := time.Date(2020, 1, 1, 0, 0, 0, 0, time.UTC), time.Now().Truncate(time.Millisecond)
	to := from.AddDate(0, 0, 7*weeks).Add(-time.Second)
	_, err := r.Backfill(t.Context(), job, from, to)
	must(t, err)
	redistest.Eventually(t, "the backfill of "+job+" ends", func() bool {
		runs, _, _ := r.History(t.Context(), job, scheduler.HistoryQuery{Limit: 1, Since: began})
		return len(runs) == 1 && runs[0].FinishedAt != nil && to.Sub(runs[0].Scheduled) < 24*time.Hour
	})
}

// readAll pages through a job's records, or through all jobs' if job is empty, and checks their order.
func (r *replica) readAll(t *testing.T, job string, q scheduler.HistoryQuery) (all []scheduler.Run) {
	t.Helper()
	seen := map[string]bool{}
	for {
		runs, next, err := r.AllHistory(t.Context(), q)
		if job != "" {
			runs, next, err = r.History(t.Context(), job, q)
		}
		must(t, err)
		for _, run := range runs {
			if seen[run.ID] || len(all) > 0 && run.StartedAt.After(*all[len(all)-1].StartedAt) || q.Status != "" && run.Status != q.Status {
				t.Fatalf("%+v comes twice, out of order or unasked", run)
			}
			all, seen[run.ID] = append(all, run), true
		}
		if q.Cursor = next; next == "" {
			return all
		} else if len(runs) != q.Limit {
			t.Fatalf("a page that is not the last has %d records", len(runs))
		}
	}
}

func TestAllHistory(t *testing.T) {
	t.Parallel()
	set := []scheduler.Job{
		daily(scheduler.Job{Name: "long", History: 2, HistoryFor: year}),
		daily(scheduler.Job{Name: "shards", History: 2, HistoryFor: year, Each: scheduler.Each{Keys: []string{"eu", "us"}}}),
		{Name: "stored", Each: scheduler.Each{Stored: true}, Task: succeed},
	}
	const short = 35 // This is more than one round trip reads.
	for i := range short {
		set = append(set, daily(scheduler.Job{Name: fmt.Sprint("short", i)}))
	}
	r := cluster(t, 1, set...)[0]
	r.runWeeks(t, "long", 3)
	for i := range short {
		r.runWeeks(t, fmt.Sprint("short", i), 1)
	}
	time.Sleep(10 * time.Millisecond) // Times are in milliseconds, by Redis's clock as the replica reckons it.
	middle := time.Now()
	time.Sleep(10 * time.Millisecond)
	r.runWeeks(t, "shards@eu", 2)
	r.runWeeks(t, "shards@us", 1)
	r.runWeeks(t, "long", 1)
	_, err := r.PutSchedule(t.Context(), "stored", scheduler.Schedule{Key: "a", Schedule: []string{"@yearly"}})
	must(t, err)
	r.await(t, r.trigger(t, "stored@a"), scheduler.RunSucceeded)

	for _, tt := range []struct {
		job   string
		query scheduler.HistoryQuery
		want  int
	}{
		{"", scheduler.HistoryQuery{Limit: 1000}, 7*(short+7) + 1},
		{"", scheduler.HistoryQuery{Limit: 17}, 7*(short+7) + 1},
		{"", scheduler.HistoryQuery{Limit: 3, Status: scheduler.RunFailed}, short + 7},
		{"", scheduler.HistoryQuery{Limit: 5, Since: middle}, 7*4 + 1},
		{"", scheduler.HistoryQuery{Limit: 5, Status: scheduler.RunMissed}, 0},
		{"long", scheduler.HistoryQuery{Limit: 4}, 7 * 4},
		{"long", scheduler.HistoryQuery{Limit: 1, Status: scheduler.RunFailed, Since: middle}, 1},
		{"shards", scheduler.HistoryQuery{Limit: 4}, 7 * 3},
		{"shards@eu", scheduler.HistoryQuery{Limit: 4, Status: scheduler.RunSucceeded}, 6 * 2},
	} {
		if got := r.readAll(t, tt.job, tt.query); len(got) != tt.want {
			t.Errorf("%q %+v has %d records, and not %d", tt.job, tt.query, len(got), tt.want)
		}
	}
	oldest := r.readAll(t, "long", scheduler.HistoryQuery{Limit: 100})[7*4-1]
	r.await(t, oldest.ID, scheduler.RunSucceeded)
	_, _, err = r.AllHistory(t.Context(), scheduler.HistoryQuery{Cursor: "x"})
	wantError(t, err, scheduler.ErrInvalid, "cursor")
}

func TestADurationKeepsRecordsUntilTheyAreOld(t *testing.T) {
	t.Parallel()
	rdb := redistest.Client(t)
	r := start(t, rdb, scheduler.Config{}, daily(scheduler.Job{Name: "a"}))
	ready(t, r)
	count := func() int { return len(r.readAll(t, "a", scheduler.HistoryQuery{Limit: 100})) }
	archived := func(n int) {
		t.Helper()
		redistest.Eventually(t, fmt.Sprint(n, " archived records"), func() bool {
			listed := func(status string) int64 {
				return rdb.ZCard(t.Context(), "solocron:{default}:listings:"+status+":a").Val()
			}
			return rdb.HLen(t.Context(), "solocron:{default}:archive:a").Val() == int64(n) && listed("succeeded")+listed("failed") == int64(n)
		})
	}
	r.runWeeks(t, "a", 1)
	must(t, r.Set(daily(scheduler.Job{Name: "a", HistoryFor: year})))
	archived(7)

	// A count deletes nothing that was archived, and archives nothing more.
	must(t, r.Set(daily(scheduler.Job{Name: "a", History: 1})))
	redistest.Eventually(t, "the history is cut", func() bool { return rdb.LLen(t.Context(), "solocron:{default}:history:a").Val() == 1 })
	if n := count(); n != 7 {
		t.Errorf("%d records are left", n)
	}
	r.runWeeks(t, "a", 1)
	archived(7)

	must(t, r.Set(daily(scheduler.Job{Name: "a", History: 1, HistoryFor: time.Millisecond})))
	archived(0)
	if n := count(); n > 2 {
		t.Errorf("%d records are left, besides the last success and failure", n)
	}
}

func TestADurationKeepsWhatAHigherCountKept(t *testing.T) {
	t.Parallel()
	rdb := redistest.Client(t)
	r := start(t, rdb, scheduler.Config{}, daily(scheduler.Job{Name: "a"}))
	ready(t, r)
	r.runWeeks(t, "a", 1)
	must(t, r.Set(scheduler.Job{Name: "a", Task: succeed, History: 2, HistoryFor: year}))
	runs := 7
	redistest.Eventually(t, "a run cuts the history", func() bool {
		r.await(t, r.trigger(t, "a"), scheduler.RunSucceeded)
		runs++
		return rdb.LLen(t.Context(), "solocron:{default}:history:a").Val() == 2
	})
	if n := len(r.readAll(t, "a", scheduler.HistoryQuery{Limit: 100})); n != runs {
		t.Errorf("%d of %d records are left", n, runs)
	}
}

func TestOutputHistory(t *testing.T) {
	t.Parallel()
	r := cluster(t, 1, daily(scheduler.Job{Name: "a", OutputHistory: 3}))[0]
	r.runWeeks(t, "a", 2)
	runs := r.readAll(t, "a", scheduler.HistoryQuery{Limit: 100})
	awaitOutputs := func(n int) {
		t.Helper()
		redistest.Eventually(t, fmt.Sprint("only the newest ", n, " runs have output"), func() bool {
			return !slices.ContainsFunc(runs, func(run scheduler.Run) bool {
				var output strings.Builder
				must(t, r.Output(t.Context(), run.ID, &output))
				return (output.String() == run.ID) != slices.Contains(runs[:n], run)
			})
		})
	}
	awaitOutputs(3)
	must(t, r.Set(daily(scheduler.Job{Name: "a", OutputHistory: 1})))
	awaitOutputs(1)
}
