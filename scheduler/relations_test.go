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

var always = []string{"@always"}

func TestRelationsThatCouldNotWorkAreRefused(t *testing.T) {
	t.Parallel()
	type job = scheduler.Job
	list, a, b := scheduler.Each{Keys: []string{"eu", "us"}}, []string{"a"}, []string{"b"}
	many := scheduler.Each{}
	for i := range 257 {
		many.Keys = append(many.Keys, fmt.Sprint(i))
	}
	for want, pair := range map[string][2]job{
		`"a": needs: makes a cycle: a -> b -> a`:    {{Needs: b, OnFailure: b}, {}},
		`needs: makes a cycle: a -> a`:              {{Needs: a}, {}},
		`on_failure: makes a cycle: a -> b -> a`:    {{Then: b}, {OnFailure: a}},
		`needs: there is no job "c"`:                {{Needs: []string{"c"}}, {}},
		`keep one of the two`:                       {{Then: b}, {Needs: a}},
		`the instances of "a" come and go`:          {{Each: scheduler.Each{Replica: true}}, {Needs: a}},
		`is not for each: replica or each: stored`:  {{}, {Needs: a, Each: scheduler.Each{Stored: true}}},
		`"a" has no instance for b@us to wait for`:  {{Each: scheduler.Each{Keys: []string{"eu"}}}, {Needs: a, Each: list}},
		`names both "a" and its instance "a@eu"`:    {{Each: list}, {Needs: []string{"a", "a@eu"}}},
		`more than 256`:                             {{Each: many}, {Needs: a}},
		`passes on no params`:                       {{}, {Needs: a, Params: map[string]scheduler.Param{"id": {Required: true}}}},
		`"a" is a service`:                          {{Schedule: always}, {Then: a}},
		`then: is not for @always`:                  {{Schedule: always, Then: b}, {}},
		`must be a job's only schedule`:             {{Schedule: []string{"@always", "@daily"}}, {}},
		`pool: its limit must be from 1 to 1000`:    {{Pool: scheduler.Pool{Name: "heavy"}}, {}},
		`skip_exit_codes: must be from 1 to 255`:    {{SkipExitCodes: []int{0}}, {}},
		`final_exit_codes: 3 is in skip_exit_codes`: {{SkipExitCodes: []int{3}, FinalExitCodes: []int{3}}, {}},
	} {
		pair[0].Name, pair[1].Name, pair[0].Task, pair[1].Task = "a", "b", succeed, succeed
		if faults := scheduler.Validate(pair[:]); len(faults) != 1 || !strings.Contains(faults[0].Error(), want) {
			t.Errorf("the faults are %v, want %q", faults, want)
		}
	}

	s, err := scheduler.New(redistest.Client(t), scheduler.Config{})
	must(t, err)
	must(t, s.Add(job{Name: "a", Needs: b, Task: succeed}))
	wantError(t, s.Add(job{Name: "b", Needs: a, Task: succeed}), scheduler.ErrInvalid, "makes a cycle")
}

func TestAJoinOfInstancesKnowsItsParents(t *testing.T) {
	t.Parallel()
	list, load, report := scheduler.Each{Keys: []string{"eu", "us"}}, &witness{t: t}, &witness{t: t}
	r := cluster(t, 2,
		scheduler.Job{Name: "export", Each: list, Task: succeed},
		scheduler.Job{Name: "load", Each: list, Needs: []string{"export"}, Task: load},
		scheduler.Job{Name: "report", Needs: []string{"load"}, Task: report},
	)[0]
	export := r.trigger(t, "export@us")
	if status := r.awaitState(t, "report", scheduler.StateWaiting); status.Reason != "for load@eu to succeed" {
		t.Errorf("it waits %s", status.Reason)
	}
	r.trigger(t, "export@eu")
	run, loads := report.await(1)[0], load.seen()
	if !slices.Equal(run.Parent.Jobs, []string{"load@eu", "load@us"}) || !slices.Equal(run.Parent.IDs, []string{loads[1].ID, loads[0].ID}) {
		t.Errorf("its parent is %+v", run.Parent)
	}
	record := r.await(t, loads[0].ID, scheduler.RunSucceeded)
	if !slices.Equal(*record.Parent, []string{export}) || !slices.Equal(*record.Children, []string{run.ID}) {
		t.Errorf("the run between has the parent %v and the children %v", *record.Parent, *record.Children)
	}
}

func TestABackfillGoesThroughADiamond(t *testing.T) {
	t.Parallel()
	report := &witness{t: t}
	r := cluster(t, 2,
		scheduler.Job{Name: "top", Schedule: []string{"@daily"}, Then: []string{"left", "right"}, Task: succeed},
		scheduler.Job{Name: "left", Task: succeed},
		scheduler.Job{Name: "right", Task: succeed},
		scheduler.Job{Name: "report", Needs: []string{"left", "right"}, Task: report},
	)[0]
	must(t, r.Pause(t.Context(), "right", 0, ""))
	from := time.Date(2020, time.March, 1, 0, 0, 0, 0, time.UTC)
	_, err := r.Backfill(t.Context(), "report", from, from)
	wantError(t, err, scheduler.ErrInvalid, "backfill the jobs that it needs")
	n, err := r.Backfill(t.Context(), "top", from, from.AddDate(0, 0, 9))
	must(t, err)
	r.awaitHistory(t, "left", scheduler.RunSucceeded, n)
	must(t, r.Resume(t.Context(), "right"))
	for i, run := range report.await(n) {
		if !run.Scheduled.Equal(from.AddDate(0, 0, i)) {
			t.Errorf("run %d is for %v", i, run.Scheduled)
		}
	}
}

func TestABackfillWaitsForTheJobsThatItRunsItself(t *testing.T) {
	t.Parallel()
	daily, report := []string{"@daily"}, &witness{t: t}
	r := cluster(t, 1,
		scheduler.Job{Name: "top", Schedule: daily, Then: []string{"left", "right"}, Task: succeed},
		scheduler.Job{Name: "left", Schedule: daily, Task: succeed},
		scheduler.Job{Name: "right", Task: succeed},
		scheduler.Job{Name: "apart", Schedule: daily, Task: succeed},
		scheduler.Job{Name: "both", Needs: []string{"apart", "right"}, Task: succeed},
		scheduler.Job{Name: "report", Needs: []string{"left", "both", "right"}, Task: report},
	)[0]
	asked := map[string]int{}
	backfill := func(job string) {
		day := time.Date(2020, time.March, 1, 0, 0, 0, 0, time.UTC)
		_, err := r.Backfill(t.Context(), job, day, day)
		must(t, err)
		asked[job]++
		r.awaitHistory(t, job, scheduler.RunSucceeded, asked[job])
	}
	backfill("left")
	r.awaitState(t, "report", scheduler.StateWaiting)
	must(t, r.Cancel(t.Context(), "report"))
	r.awaitHistory(t, "report", scheduler.RunCanceled, 1)
	backfill("left")
	backfill("apart")
	must(t, r.Pause(t.Context(), "left", 0, ""))
	backfill("top")
	r.awaitHistory(t, "both", scheduler.RunSucceeded, 1)
	must(t, r.Resume(t.Context(), "left"))
	if left := r.await(t, report.await(1)[0].Parent.IDs[0], scheduler.RunSucceeded); left.Cause != scheduler.CauseChain {
		t.Errorf("the report follows %+v, which is of an earlier backfill", left)
	}
}

func TestTheStatusShowsAPool(t *testing.T) {
	t.Parallel()
	release, pool := make(chan struct{}), scheduler.Pool{Name: "heavy", Limit: 1}
	r := cluster(t, 1, scheduler.Job{Name: "a", Pool: pool, Task: until(release)}, scheduler.Job{Name: "b", Pool: scheduler.Pool{Name: "heavy", Limit: 5}, Task: succeed})[0]
	r.await(t, r.trigger(t, "a"), scheduler.RunRunning)
	id := r.trigger(t, "b")
	redistest.Eventually(t, "it waits for its pool", func() bool {
		return strings.HasPrefix(r.awaitState(t, "b", scheduler.StateWaiting).Reason, `for a place in the pool "heavy"`)
	})
	if status, err := r.Status(t.Context()); err != nil || len(status.Pools) != 1 || status.Pools[0].Limit != 1 || status.Pools[0].Running != 1 {
		t.Errorf("the pools are %+v: %v", status.Pools, err)
	}

	// A higher limit lets it in, though no run has ended.
	pool.Limit++
	must(t, r.Set(scheduler.Job{Name: "a", Pool: pool, Task: until(release)}))
	if run := r.await(t, id, scheduler.RunSucceeded); run.WaitedSeconds <= 0 {
		t.Errorf("the run is %+v", run)
	}
}

func TestAServiceFollowsItsJob(t *testing.T) {
	t.Parallel()
	task := &witness{t: t, work: untilStopped}
	service := scheduler.Job{Name: "consumer", Schedule: always, Task: task}
	r := cluster(t, 1, service)[0]
	first := task.await(1)[0]
	_, err := r.Trigger(t.Context(), "consumer", time.Time{})
	wantError(t, err, scheduler.ErrInvalid, "is a service")

	service.Revision = "2"
	must(t, r.Replace([]scheduler.Job{service}))
	second := task.await(2)[1]
	must(t, r.Pause(t.Context(), "consumer", 0, ""))
	r.awaitState(t, "consumer", scheduler.StatePaused)
	must(t, r.Resume(t.Context(), "consumer"))
	third := task.await(3)[2]
	must(t, r.Remove("consumer"))
	for id, want := range map[string]string{first.ID: "the job has changed", second.ID: "paused", third.ID: "the job was removed"} {
		if run := r.await(t, id, scheduler.RunCanceled); run.Error != want || run.Cause != scheduler.CauseService {
			t.Errorf("the run is %+v, want the reason %q", run, want)
		}
	}
}

func TestAChangeEndsAServicesBackoff(t *testing.T) {
	t.Parallel()
	service := scheduler.Job{Name: "consumer", Schedule: always, Backoff: time.Hour, Task: succeed}
	r := cluster(t, 1, service)[0]
	r.awaitHistory(t, "consumer", scheduler.RunSucceeded, 1)
	service.Revision = "2"
	must(t, r.Set(service))
	r.awaitHistory(t, "consumer", scheduler.RunSucceeded, 2)
}

func TestAServiceThatStopsGracefullyIsHandedOverWithNoBackoff(t *testing.T) {
	t.Parallel()
	task := &witness{t: t, work: func(ctx context.Context, _ jobs.Run) error {
		<-ctx.Done()
		return jobs.Completed
	}}
	replicas := cluster(t, 2, scheduler.Job{Name: "consumer", Schedule: always, Backoff: time.Hour, Task: task})
	first := task.await(1)[0]
	holder := first.Replica[0] - 'a'
	replicas[holder].stop()
	task.await(2)
	replicas[1-holder].await(t, first.ID, scheduler.RunInterrupted)
}

func TestATaskIsToldWhyItIsStopped(t *testing.T) {
	t.Parallel()
	for _, tt := range []struct {
		cause  error
		stop   func(*replica) error
		status scheduler.RunStatus
	}{
		{jobs.ErrCanceled, func(r *replica) error { return r.Cancel(t.Context(), "job") }, scheduler.RunCanceled},
		{jobs.ErrLost, func(r *replica) error { return r.Revoke(t.Context(), "job") }, scheduler.RunCanceled},
		{jobs.ErrShutdown, func(r *replica) error { r.stop(); return nil }, scheduler.RunInterrupted},
	} {
		started, causes := make(chan struct{}), make(chan error, 1)
		task := jobs.Func(func(ctx context.Context, _ jobs.Run) error {
			close(started)
			<-ctx.Done()
			causes <- context.Cause(ctx)
			return nil
		})
		r := cluster(t, 1, scheduler.Job{Name: "job", Task: task})[0]
		id := r.trigger(t, "job")
		<-started
		must(t, tt.stop(r))
		if cause := <-causes; !errors.Is(cause, tt.cause) {
			t.Errorf("the cause is %v, want %v", cause, tt.cause)
		}
		r.await(t, id, tt.status)
	}
}

func TestATaskSaysHowItEnded(t *testing.T) {
	t.Parallel()
	returning := func(err error) jobs.Func { return func(context.Context, jobs.Run) error { return err } }
	late := jobs.Func(func(ctx context.Context, _ jobs.Run) error {
		<-ctx.Done()
		return jobs.Completed
	})
	want := map[string]scheduler.RunStatus{"skip": scheduler.RunSkipped, "final": scheduler.RunFailed, "late": scheduler.RunSucceeded}
	r := cluster(t, 1,
		scheduler.Job{Name: "skip", Retries: 1, Task: returning(fmt.Errorf("sync: %w", jobs.Skip("nothing new")))},
		scheduler.Job{Name: "skip:code", Retries: 1, SkipExitCodes: []int{75}, Task: returning(&jobs.ExitError{Code: 75})},
		scheduler.Job{Name: "final", Retries: 1, Task: returning(jobs.Permanent(errors.New("no such customer")))},
		scheduler.Job{Name: "final:code", Retries: 1, FinalExitCodes: []int{64}, Task: returning(&jobs.ExitError{Code: 64})},
		scheduler.Job{Name: "late", Retries: 1, Timeout: 50 * time.Millisecond, Task: late},
	)[0]
	for _, name := range []string{"skip", "skip:code", "final", "final:code", "late"} {
		status := want[strings.TrimSuffix(name, ":code")]
		run := r.await(t, r.trigger(t, name), status)
		if job := r.awaitState(t, name, scheduler.StateIdle); run.RetryID != "" || job.Failing != (status == scheduler.RunFailed) || job.LastRun.ID != run.ID {
			t.Errorf("the run is %+v, and the job %+v", run, job)
		}
	}
}
