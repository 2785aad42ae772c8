package web

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/solocron/solocron/internal/test/redistest"
	"github.com/solocron/solocron/jobs"
	"github.com/solocron/solocron/scheduler"
)

var untilStopped = jobs.Func(func(ctx context.Context, _ jobs.Run) error { <-ctx.Done(); return ctx.Err() })

func (r *replica) status(job string) scheduler.JobStatus {
	r.t.Helper()
	return get[scheduler.JobStatus](r, "/api/v1/jobs/"+job)
}

func (r *replica) awaitStatus(job, what string, ok func(scheduler.JobStatus) bool) (status scheduler.JobStatus) {
	r.t.Helper()
	redistest.Eventually(r.t, job+": "+what, func() bool { status = r.status(job); return ok(status) })
	return status
}

func TestOnlyASuccessEndsAFailure(t *testing.T) {
	t.Parallel()
	var mended atomic.Bool
	task := jobs.Func(func(_ context.Context, run jobs.Run) error {
		if mended.Load() || run.Key == "us" {
			return nil
		}
		return errors.New("broken")
	})
	r := start(t, redistest.URL(t), "web-1", Config{},
		scheduler.Job{Name: "fails", Schedule: []string{"* * * * * *"}, Task: task},
		scheduler.Job{Name: "misses", Schedule: []string{"* * * * * *"}, Task: task, RunOn: map[string]string{"name": "absent"}},
		scheduler.Job{Name: "serves", Schedule: []string{"@always"}, Task: task},
		scheduler.Job{Name: "family", Each: scheduler.Each{Keys: []string{"eu", "us"}}, Task: task},
	).ready()
	r.trigger("family@eu", scheduler.RunFailed)
	r.trigger("family@us", scheduler.RunSucceeded)
	want := map[string]scheduler.RunStatus{"fails": scheduler.RunFailed, "misses": scheduler.RunMissed, "serves": scheduler.RunFailed, "family": scheduler.RunFailed}
	for job := range want {
		r.awaitStatus(job, "a failure", func(s scheduler.JobStatus) bool { return s.Failure != nil })
	}

	r.call("POST", "/api/v1/pause", "", 200)
	for _, job := range []string{"fails", "misses"} {
		redistest.Eventually(t, "a skip of "+job, func() bool {
			return get[page](r, "/api/v1/jobs/"+job+"/runs").Runs[0].Status == scheduler.RunSkipped
		})
	}
	for job, status := range want {
		if failure := r.status(job).Failure; failure == nil || failure.Status != status && job != "fails" {
			t.Errorf("the failure of %s is %+v, want one that is %s", job, failure, status)
		}
	}
	equal(t, "jobs failing", get[clusterView](r, "/view/cluster").Counts[failing], len(want))
	equal(t, "failing, as released, of the job that misses", r.status("misses").Failing, false)

	mended.Store(true)
	r.call("POST", "/api/v1/resume", "", 200)
	r.trigger("family@eu", scheduler.RunSucceeded)
	must(t, r.Set(scheduler.Job{Name: "misses", Schedule: []string{"* * * * * *"}, Task: task}))
	for _, job := range []string{"fails", "misses", "family"} {
		r.awaitStatus(job, "no failure", func(s scheduler.JobStatus) bool { return s.Failure == nil })
	}
	equal(t, "a service that keeps ending has none", r.status("serves").Failure == nil, false)
}

func TestACleanupDoesNotEndAnInstancesFailure(t *testing.T) {
	t.Parallel()
	r := start(t, redistest.URL(t), "web-1", Config{}, scheduler.Job{
		Name: "export", Each: scheduler.Each{Keys: []string{"eu"}}, Task: untilStopped, Timeout: time.Second, Cleanup: succeeding("").Task,
	}).ready()
	run := r.trigger("export@eu", scheduler.RunTimedOut)
	redistest.Eventually(t, "the cleanup", func() bool { return len(get[page](r, "/api/v1/jobs/export/runs?status=succeeded").Runs) == 1 })
	for _, name := range []string{"export", "export@eu"} {
		if failure := r.status(name).Failure; failure == nil || failure.ID != run.ID {
			t.Errorf("the failure of %s is %+v", name, failure)
		}
	}
}

func TestResumeAndCancelSayWhatTheyDid(t *testing.T) {
	t.Parallel()
	r := start(t, redistest.URL(t), "web-1", Config{}, exporting(nil)).ready()
	const job, nothing, done = "/api/v1/jobs/export", `{"ok":true,"changed":false}`, `{"ok":true,"changed":true}`
	for _, path := range []string{job + "/resume", job + "/cancel", "/api/v1/resume"} {
		contains(t, r.call("POST", path, "", 200), nothing)
	}
	run := r.trigger("export", scheduler.RunRunning)
	contains(t, r.call("POST", job+"/cancel", "", 200), done)
	r.await(run.ID, scheduler.RunCanceled)

	r.call("POST", job+"/pause", `{"reason": "its own"}`, 200)
	r.call("POST", "/api/v1/pause", `{"for": "1h"}`, 200)
	contains(t, r.call("POST", "/api/v1/resume", "", 200), done)
	r.call("POST", "/api/v1/pause", `{"for": "1h"}`, 200)
	own := r.status("export").Pause
	equal(t, "its own pause", fmt.Sprintln(own.Scope, own.Reason, own.Until), "export its own <nil>\n")
	contains(t, r.call("POST", job+"/resume", "", 200), `"changed":true,"paused":true`)
	contains(t, r.call("POST", job+"/resume", "", 200), `"changed":false,"paused":true`)
	equal(t, "scope of the pause that is left", r.status("export").Pause.Scope, "*")
}

func TestABackfillByDatesIsShownAndStopped(t *testing.T) {
	t.Parallel()
	release := make(chan struct{})
	task := jobs.Func(func(ctx context.Context, _ jobs.Run) error {
		select {
		case <-release:
		case <-ctx.Done():
		}
		return ctx.Err()
	})
	r := start(t, redistest.URL(t), "web-1", Config{},
		scheduler.Job{Name: "report", Schedule: []string{"30 0,23 * 2,11 *"}, Timezone: "America/Sao_Paulo", Task: task, Params: map[string]scheduler.Param{"mode": {}}},
	).ready()
	const job = "/api/v1/jobs/report"
	for query, want := range map[string]string{
		"from=2020-02-01&to=2020-02-03":                `{"ticks":6,"first":"2020-02-01T03:30:00Z","last":"2020-02-04T02:30:00Z"}`,
		"from=2020-02-01T12:00:00+01:00&to=2020-02-01": `{"ticks":1,"first":"2020-02-02T02:30:00Z","last":"2020-02-02T02:30:00Z"}`,
		// The clocks went from 00:00 to 01:00 on this day.
		"from=2018-11-04&to=2018-11-04": `{"ticks":2,"first":"2018-11-04T03:00:00Z","last":"2018-11-05T01:30:00Z"}`,
	} {
		contains(t, r.call("GET", job+"/backfill?"+query, "", 200), want)
	}
	contains(t, r.call("GET", job+"/backfill?from=2020-02-30&to=2020-03-01", "", 400), "from: must be a date")
	contains(t, r.call("POST", job+"/cancel", `{"backfill": true}`, 409), "no backfill")
	contains(t, r.call("POST", job+"/cancel", `{"backfill": "yes"}`, 400), "true or false")

	r.call("POST", job+"/trigger", `{"not_before": "2200-01-01T00:00:00Z", "params": {"mode": "late"}}`, 202)
	contains(t, r.call("POST", job+"/backfill", `{"from": "2020-02-01", "to": "2020-02-03"}`, 202), `"ticks":6`)
	release <- struct{}{}
	release <- struct{}{}
	status := r.awaitStatus("report", "the third run", func(s scheduler.JobStatus) bool { return s.Backfill.Done == 2 && s.State == scheduler.StateRunning })
	equal(t, "total", status.Backfill.Total, 6)
	equal(t, "ticks that wait", status.Queue[len(status.Queue)-2].Ticks, 3)

	r.call("POST", job+"/cancel", `{"backfill": true}`, 200)
	status = r.awaitStatus("report", "no backfill", func(s scheduler.JobStatus) bool { return s.Backfill == nil })
	equal(t, "the last run", status.LastRun.Status, scheduler.RunCanceled)
	left := status.Queue[len(status.Queue)-1]
	equal(t, "what is left", fmt.Sprint(left.Param("mode"), left.NotBefore.Year()), "late2200")
}

func TestInstancesArePagedBothWays(t *testing.T) {
	t.Parallel()
	keys := strings.Fields("a b b1 b2 b3 b4 c")
	r := start(t, redistest.URL(t), "web-1", Config{}, succeeding("plain"),
		scheduler.Job{Name: "listed", Each: scheduler.Each{Keys: keys}, Task: untilStopped},
		scheduler.Job{Name: "stored", Each: scheduler.Each{Stored: true}, Task: untilStopped},
	).ready()
	for _, key := range keys {
		r.call("PUT", "/api/v1/jobs/stored/schedules/"+key, `{"schedule": "30 2 29 2 *"}`, 200)
	}
	r.call("GET", "/api/v1/jobs/plain/instances", "", 400)
	for _, job := range []string{"listed", "stored"} {
		turn := func(cursor, want string) scheduler.InstancePage {
			t.Helper()
			page := get[scheduler.InstancePage](r, "/api/v1/jobs/"+job+"/instances?limit=2&prefix=b&cursor="+url.QueryEscape(cursor))
			got := ""
			for _, instance := range page.Instances {
				got += instance.Key + " "
			}
			equal(t, job+" at "+cursor, fmt.Sprint(got, page.Previous != "", page.Next != ""), want)
			return page
		}
		last := turn(turn(turn("", "b b1 false true").Next, "b2 b3 true true").Next, "b4 true false")
		turn(turn(last.Previous, "b2 b3 true true").Previous, "b b1 false true")
	}
}

func TestTheListOfJobsIgnoresCaseAndGoesBack(t *testing.T) {
	t.Parallel()
	s := idle(t)
	for i := range 2*jobsShown + 1 {
		must(t, s.Add(succeeding(fmt.Sprintf("%c%03d", "jJ"[i%2], i))))
	}
	h := Handler(s, Config{Authorize: allowing(func(op Operation) bool { return op.Action == ActionRead || op == Operation{ActionRun, "J001"} })})
	turn := func(cursor string) jobsView {
		return decode[jobsView](t, caller{}.send(h, "GET", "/view/jobs?cursor="+url.QueryEscape(cursor), "").Body.Bytes())
	}
	third := turn(turn(turn("").NextCursor).NextCursor)
	equal(t, "the third page", third.Jobs[0].Name+third.NextCursor, "j100")
	first := turn(turn(third.PrevCursor).PrevCursor)
	equal(t, "the first page", first.PrevCursor+first.Jobs[0].Name+first.Jobs[1].Name, "j000J001")
	equal(t, "what may be done with one job", first.Jobs[0].abilities, abilities{})
	equal(t, "and with another", first.Jobs[1].abilities, abilities{CanRun: true})
}

func TestTheCensusComesRoundToEveryJob(t *testing.T) {
	t.Parallel()
	var all []scheduler.Job
	for i := range 3 * maxLimit {
		all = append(all, scheduler.Job{Name: fmt.Sprintf("a%04d", i), Task: untilStopped})
	}
	s := idle(t)
	must(t, s.Replace(all))
	h := Handler(s, Config{Token: "all", Authorize: allowing(func(op Operation) bool { return strings.HasPrefix(op.Job, "a000") })})
	view := func(c caller) clusterView {
		return decode[clusterView](t, c.send(h, "GET", "/view/cluster", "").Body.Bytes())
	}
	admin := header("Authorization", "Bearer all")
	redistest.Eventually(t, "all to be counted", func() bool { return view(admin).Counted == len(all) })
	must(t, s.Pause(t.Context(), all[len(all)-1].Name, 0, ""))
	var counts map[string]int
	for range len(all) / maxLimit {
		time.Sleep(censusFresh) // as the page does, so that every entry is due again
		counts = view(admin).Counts
	}
	equal(t, "jobs paused", counts["paused"], 1)
	equal(t, "a team's counts", fmt.Sprint(view(caller{}).Counts), "map[idle:10]")
}

func TestRunsAndJobsShowTheirLinks(t *testing.T) {
	t.Parallel()
	flaky := scheduler.Job{Name: "load", Retries: 1, Backoff: time.Millisecond, Then: []string{"report"}, OnFailure: []string{"page"}, OutputLimit: -1}
	flaky.Task = jobs.Func(func(_ context.Context, run jobs.Run) error {
		if run.Attempt == 1 {
			return errors.New("once")
		}
		return nil
	})
	join := scheduler.Job{Name: "send", Needs: []string{"report"}, Task: untilStopped}
	r := start(t, redistest.URL(t), "web-1", Config{}, flaky, succeeding("report"), succeeding("page"), join, succeeding("alone")).ready()
	first := r.trigger("load", scheduler.RunFailed)
	retry := r.await(first.RetryID, scheduler.RunSucceeded)
	equal(t, "the attempt before", retry.RetryOf, first.ID)
	equal(t, "exit code", *retry.ExitCode, 0)
	equal(t, "the child's parent", (*r.await((*retry.Children)[0], scheduler.RunSucceeded).Parent)[0], retry.ID)
	r.awaitStatus("send", "a run", func(s scheduler.JobStatus) bool { return s.State == scheduler.StateRunning })

	graph := get[graphView](r, "/view/graph?job=send")
	equal(t, "edges", fmt.Sprint(graph.Edges), "[{load report then} {load page on_failure} {report send needs}]")
	equal(t, "the first node", fmt.Sprintln(graph.NodesTotal, graph.Nodes[0].Name, graph.Nodes[0].State), "4 send running\n")
	equal(t, "nodes of a job on its own", get[graphView](r, "/view/graph?job=alone").NodesTotal, 0)

	address := "/view/jobs/load/runs/" + retry.ID
	equal(t, "keeps_output", get[runView](r, address).Job.KeepsOutput, false)
	r.call("GET", "/view/jobs/report/runs/"+retry.ID, "", 404)
	must(t, r.Remove("load"))
	redistest.Eventually(t, "the job to be gone", func() bool { return get[runView](r, address).Job == nil })
	equal(t, "the run of a removed job", get[runView](r, address).Run.ID, retry.ID)
}

func TestAPoolShowsItsHoldersAndQueue(t *testing.T) {
	t.Parallel()
	job := scheduler.Job{Name: "train", Each: scheduler.Each{Keys: []string{"a", "b", "c"}}, Pool: scheduler.Pool{Name: "gpu", Limit: 1}, Task: untilStopped}
	r := start(t, redistest.URL(t), "web-1", Config{}, job).ready()
	holder := r.trigger("train@a", scheduler.RunRunning)
	var pool scheduler.PoolStatus
	for i, name := range []string{"train@b", "train@c"} {
		r.trigger(name, scheduler.RunQueued)
		redistest.Eventually(t, name+" to wait", func() bool { pool = get[scheduler.Status](r, "/status").Pools[0]; return pool.Waiting == i+1 })
	}
	equal(t, "the pool", fmt.Sprintln(pool.Holders, pool.Queue[0].Job, pool.Queue[1].Job), "["+holder.ID+"] train@b train@c\n")
}

func TestARestartedReplicaIsShownOnce(t *testing.T) {
	t.Parallel()
	redisURL, job := redistest.URL(t), succeeding("backup")
	job.LockTTL = time.Hour
	proxy := redistest.NewProxy(t, redisURL)
	start(t, proxy.URL(), "web-1", Config{}, job).ready()
	proxy.Cut()
	defer proxy.Heal()
	r := start(t, redisURL, "web-1", Config{}, job).ready()
	var view clusterView
	redistest.Eventually(t, "the first to fall silent", func() bool { view = get[clusterView](r, "/view/cluster"); return len(view.Restarted) == 1 })
	equal(t, "replicas in the dashboard", len(view.Replicas), 1)
	equal(t, "replicas in /status", len(get[scheduler.Status](r, "/status").Replicas), 2)
}

func TestAReadOnlyRedisIsToldApart(t *testing.T) {
	t.Parallel()
	s, err := scheduler.New(redistest.Open(t, redistest.Start(t).StartReplica().URL()), scheduler.Config{Logger: slog.New(slog.DiscardHandler)})
	must(t, err)
	contains(t, caller{}.send(Handler(s, Config{}), "GET", "/view/cluster", "").Body.String(), `"read_only":true`)
}
