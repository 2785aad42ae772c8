package web

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/solocron/solocron/internal/test/redistest"
	"github.com/solocron/solocron/scheduler"
)

type page struct {
	Jobs       []scheduler.JobStatus
	Runs       []scheduler.Run
	Locks      []scheduler.Lock
	NextCursor string `json:"next_cursor"`
}

func TestReports(t *testing.T) {
	t.Parallel()
	r := start(t, redistest.URL(t), "web-1", Config{}, succeeding("backup"), failingJob("счёт:1"), exporting(nil)).ready()
	r.call("GET", "/healthz", "", 200)
	r.call("GET", "/readyz", "", 200)
	contains(t, r.call("GET", "/openapi.yaml", "", 200), "openapi: 3.1")
	equal(t, "records at first", len(get[page](r, "/api/v1/jobs/backup/runs").Runs), 0)
	equal(t, "locks at first", len(get[page](r, "/api/v1/locks").Locks), 0)

	older := r.trigger("backup", scheduler.RunSucceeded)
	newer := r.trigger("backup", scheduler.RunSucceeded)
	equal(t, "error", r.trigger("счёт:1", scheduler.RunFailed).Error, markup)
	running := r.trigger("export", scheduler.RunRunning)

	status := get[scheduler.Status](r, "/status")
	equal(t, "jobs_total", status.JobsTotal, 3)
	equal(t, "holder", status.Jobs[0].Lock.Holder, "web-1")
	equal(t, "lock's run", get[scheduler.Lock](r, "/api/v1/locks/export").RunID, running.ID)
	equal(t, "last run", get[scheduler.JobStatus](r, "/api/v1/jobs/backup").LastRun.ID, newer.ID)
	equal(t, "output", string(r.call("GET", "/api/v1/runs/"+newer.ID+"/output", "", 200)), "done\n")

	list := func(path string) string {
		var names []string
		answer := get[page](r, "/api/v1/jobs"+path)
		for _, job := range answer.Jobs {
			names = append(names, job.Name)
		}
		for _, run := range answer.Runs {
			names = append(names, run.ID)
		}
		return strings.Join(names, " ")
	}
	after := func(path string) string {
		return path + "&cursor=" + url.QueryEscape(get[page](r, "/api/v1/jobs"+path).NextCursor)
	}
	for path, want := range map[string]string{
		"?limit=2":                      "backup export",
		after("?limit=2"):               "счёт:1",
		"?q=ack":                        "backup",
		"?q=nothing":                    "",
		"?state=running":                "export",
		"/backup/runs?limit=1":          newer.ID,
		after("/backup/runs?limit=1"):   older.ID,
		"/backup/runs?status=failed":    "",
		"/backup/runs?status=succeeded": newer.ID + " " + older.ID,
		"/backup/runs?since=2001-01-01T00:00:00+01:00": newer.ID + " " + older.ID,
		"/backup/runs?since=2201-01-01T00:00:00Z":      "",
	} {
		equal(t, path, list(path), want)
	}
}

func TestControl(t *testing.T) {
	t.Parallel()
	r := start(t, redistest.URL(t), "web-1", Config{}, succeeding("backup"), exporting(nil)).ready()
	job := func() scheduler.JobStatus { return get[scheduler.JobStatus](r, "/api/v1/jobs/backup") }

	answer := r.call("POST", "/api/v1/jobs/backup/trigger", "\ufeff"+`{"at": "2020-02-29T03:30:00+01:00"}`+"\r\n", 202)
	run := r.await(decode[map[string]string](t, answer)["run_id"], scheduler.RunSucceeded)
	equal(t, "tick", run.Scheduled.Format(time.RFC3339), "2020-02-29T02:30:00Z")

	answer = r.call("POST", "/api/v1/jobs/backup/backfill", `{"from": "2016-02-29T02:30:00Z", "to": "2024-02-29T02:30:00Z"}`, 202)
	equal(t, "ticks, with both ends", decode[map[string]int](t, answer)["ticks"], 3)
	redistest.Eventually(t, "the backfill", func() bool {
		return len(get[page](r, "/api/v1/jobs/backup/runs?status=succeeded").Runs) == 4
	})

	r.call("POST", "/api/v1/jobs/backup/pause", `{"reason": "moving house"}`, 200)
	equal(t, "state", job().State, scheduler.StatePaused)
	contains(t, job().Reason, "moving house")
	r.call("POST", "/api/v1/jobs/backup/resume", "{}", 200)
	equal(t, "state", job().State, scheduler.StateIdle)

	r.call("POST", "/api/v1/pause", `{"for": "2d", "reason": "freeze"}`, 200)
	pause := get[scheduler.Status](r, "/status").Pause
	equal(t, "length", pause.Until.Sub(pause.Since).Round(time.Minute), 48*time.Hour)
	equal(t, "reason", pause.Reason, "freeze")
	r.call("POST", "/api/v1/resume", "", 200)
	equal(t, "pause", get[scheduler.Status](r, "/status").Pause, nil)

	for _, stop := range []string{"/api/v1/jobs/export/cancel", "/api/v1/locks/export/revoke"} {
		run := r.trigger("export", scheduler.RunRunning)
		r.call("POST", "/api/v1/jobs/export/trigger", "", 409)
		r.call("POST", stop, "", 200)
		r.await(run.ID, scheduler.RunCanceled)
	}
}

func TestALateCancelOrRevokeHitsNothingElse(t *testing.T) {
	t.Parallel()
	export := exporting(nil)
	export.Overlap = scheduler.OverlapQueue
	r := start(t, redistest.URL(t), "web-1", Config{}, export, succeeding("backup")).ready()
	cancel := func(job string, run scheduler.Run, code int) {
		t.Helper()
		r.call("POST", "/api/v1/jobs/"+job+"/cancel", fmt.Sprintf(`{"run_id": %q}`, run.ID), code)
	}
	revoke := func(run scheduler.Run, code int) {
		t.Helper()
		r.call("POST", "/api/v1/locks/export/revoke", fmt.Sprintf(`{"fence": %d}`, run.Fence), code)
	}
	first, dropped, last := r.trigger("export", scheduler.RunRunning), r.trigger("export", scheduler.RunQueued), r.trigger("export", scheduler.RunQueued)
	cancel("backup", first, 400)
	cancel("export", scheduler.Run{}, 400)
	revoke(scheduler.Run{}, 400)
	cancel("export", dropped, 200)
	r.await(dropped.ID, scheduler.RunCanceled)
	cancel("export", first, 200)
	r.await(first.ID, scheduler.RunCanceled)

	last = r.await(last.ID, scheduler.RunRunning)
	cancel("export", first, 409)
	revoke(first, 409)
	if job := get[scheduler.JobStatus](r, "/api/v1/jobs/export"); job.Reason != "" || job.Lock.Revoked {
		t.Errorf("the next run was hit: %+v", job)
	}
	revoke(last, 200)
	r.await(last.ID, scheduler.RunCanceled)
	revoke(last, 409)
}

func TestBadRequests(t *testing.T) {
	t.Parallel()
	r := start(t, redistest.URL(t), "web-1", Config{}, succeeding("backup")).ready()
	const job = "/api/v1/jobs/backup"
	for _, test := range []struct {
		method, path, body string
		code               int
		message            string
	}{
		{"GET", "/nothing", "", 404, "no route"},
		{"GET", "/api/v1/jobs/", "", 404, "no route"},
		{"GET", "/ui/..%2Fweb.go", "", 404, "no file"},
		{"GET", "/api/v1/jobs/bakcup", "", 404, "backup"},
		{"GET", "/api/v1/runs/x", "", 404, ""},
		{"GET", "/api/v1/runs/x/output", "", 404, ""},
		{"GET", "/api/v1/runs/x/output?follow=true", "", 404, ""},
		{"GET", "/api/v1/runs/x/output?follow=maybe", "", 400, "follow: must be true or false"},
		{"GET", "/api/v1/locks/backup", "", 404, ""},
		{"GET", job + "/trigger", "", 405, "takes POST"},
		{"DELETE", job, "", 405, "takes GET"},
		{"POST", "/api/v1/locks", "", 405, "takes GET"},
		{"POST", "/api/v1/locks/backup", "", 405, "takes GET"},
		{"POST", "/api/v1/locks/backup%2Frevoke", "", 405, "takes GET"},
		{"GET", "/api/v1/jobs?limit=0", "", 400, "limit: must be from 1 to 1000"},
		{"GET", "/api/v1/jobs?limit=1001", "", 400, "limit:"},
		{"GET", "/api/v1/jobs?state=asleep", "", 400, "idle running"},
		{"GET", job + "/runs?status=fail", "", 400, "status must be one of"},
		{"GET", job + "/runs?since=1h", "", 400, "since: must be an RFC 3339 time"},
		{"POST", job + "/trigger", `{"at": "2020-01-01T00:00:00"}`, 400, "with its offset"},
		{"POST", job + "/trigger", `{"at": "0001-01-01T00:00:00Z"}`, 400, "at:"},
		{"POST", job + "/backfill", `{"from": "2020-01-01T00:00:00Z"}`, 400, "both"},
		{"POST", job + "/backfill", `{"from": "2024-12-01T00:00:00Z", "to": "2020-01-01T00:00:00Z"}`, 400, ""},
		{"POST", job + "/pause", `{"fro": "1h"}`, 400, "unknown field"},
		{"POST", job + "/pause", `{"for": 60}`, 400, "for: must be a string"},
		{"POST", job + "/pause", `{"for": "60"}`, 400, "for:"},
		{"POST", job + "/pause", `{"for": "0s"}`, 400, "leave it out"},
		{"POST", job + "/pause", `{"for": "-1h"}`, 400, "for:"},
		{"POST", job + "/pause?for=1h", "", 400, "JSON body"},
		{"POST", job + "/pause", `for=1h`, 400, "not the JSON"},
		{"POST", job + "/pause", `{"for": "1h"`, 400, "not the JSON"},
		{"POST", job + "/pause", `[]`, 400, "JSON object"},
		{"POST", job + "/pause", `{} {"for": "1h"}`, 400, "goes on"},
		{"POST", job + "/pause", `{"reason": "` + strings.Repeat("é", 501) + `"}`, 400, "500 characters"},
		{"POST", job + "/pause", strings.Repeat(" ", maxBody+1), 413, "1 MiB"},
		{"POST", "/api/v1/pause", `{"job": "backup"}`, 400, "unknown field"},
		{"POST", "/api/v1/resume", `{"job": "backup"}`, 400, "unknown field"},
	} {
		contains(t, r.call(test.method, test.path, test.body, test.code), test.message)
	}
	equal(t, "state after all that", get[scheduler.JobStatus](r, job).State, scheduler.StateIdle)
	equal(t, "records after all that", len(get[page](r, job+"/runs").Runs), 0)
}

func (r *replica) follow(ctx context.Context, id string) (code int, body *bufio.Reader) {
	request, err := http.NewRequestWithContext(ctx, "GET", r.url+"/api/v1/runs/"+id+"/output?follow=true", nil)
	must(r.t, err)
	response, err := r.server.Client().Do(request)
	must(r.t, err)
	r.t.Cleanup(func() { response.Body.Close() })
	return response.StatusCode, bufio.NewReader(response.Body)
}

func TestFollowFromAnotherReplica(t *testing.T) {
	t.Parallel()
	redisURL, lines := redistest.URL(t), make(chan string, 1)
	export := exporting(lines)
	export.RunOn = map[string]string{"name": "worker"}
	start(t, redisURL, "worker", Config{}, export)
	r := start(t, redisURL, "front", Config{}, export).ready()
	run := r.trigger("export", scheduler.RunRunning)
	equal(t, "replica", run.Replica, "worker")

	ctx, cancel := context.WithTimeout(t.Context(), redistest.Patience)
	defer cancel()
	_, body := r.follow(ctx, run.ID)
	for _, line := range []string{"first", "second"} {
		lines <- line
		got, err := body.ReadString('\n')
		must(t, err)
		equal(t, "line", got, line+"\n")
	}
	close(lines)
	rest, err := io.ReadAll(body)
	must(t, err)
	equal(t, "the rest", string(rest), "")
}

func TestFollowersAreCapped(t *testing.T) {
	t.Parallel()
	r := start(t, redistest.URL(t), "web-1", Config{}, exporting(nil)).ready()
	id := r.trigger("export", scheduler.RunRunning).ID
	ctx, leave := context.WithTimeout(t.Context(), redistest.Patience)
	defer leave()
	for range maxFollowers {
		code, _ := r.follow(ctx, id)
		equal(t, "code below the cap", code, 200)
	}
	code, _ := r.follow(ctx, id)
	equal(t, "code at the cap", code, 429)
	r.call("GET", "/api/v1/runs/"+id+"/output", "", 200)
	leave()
	redistest.Eventually(t, "a place to come free", func() bool {
		code, _ := r.follow(t.Context(), id)
		return code == 200
	})
}

func TestWithoutRedis(t *testing.T) {
	t.Parallel()
	proxy := redistest.NewProxy(t, redistest.URL(t))
	r := start(t, proxy.URL(), "web-1", Config{}, exporting(nil)).ready()
	_, output := r.follow(t.Context(), r.trigger("export", scheduler.RunRunning).ID)
	proxy.Cut()
	defer proxy.Heal()

	if _, err := io.ReadAll(output); err == nil {
		t.Error("the output ended cleanly, as if the run had")
	}

	status := decode[scheduler.Status](t, r.call("GET", "/status", "", 503))
	equal(t, "redis.ok", status.Redis.OK, false)
	equal(t, "what still runs", status.Jobs[0].Name, "export")
	r.call("GET", "/healthz", "", 200)
	r.call("GET", "/api/v1/jobs", "", 503)
	r.call("POST", "/api/v1/pause", "", 503)
	redistest.Eventually(t, "the replica to be unready", func() bool { return r.Ready() != nil })
	r.call("GET", "/readyz", "", 503)
}

func TestViewsStayShort(t *testing.T) {
	t.Parallel()
	const secret = "https://hooks.example.com/s3cret"
	var all []scheduler.Job
	for i := range maxLimit + 10 {
		job := succeeding(fmt.Sprintf("a%04d", i))
		job.Ping = secret
		all = append(all, job)
	}
	for i := range jobsShown + 1 {
		all = append(all, failingJob(fmt.Sprintf("z%02d", i)))
	}
	r := start(t, redistest.URL(t), "web-1", Config{}, all...).ready()
	for _, job := range all[maxLimit+10:] {
		r.call("POST", "/api/v1/jobs/"+job.Name+"/trigger", "", 202)
	}
	var first jobsView
	redistest.Eventually(t, "more than a page of failures", func() bool {
		first = get[jobsView](r, "/view/jobs?state=failing")
		return first.NextCursor != ""
	})
	second := get[jobsView](r, "/view/jobs?state=failing&cursor="+url.QueryEscape(first.NextCursor))
	equal(t, "first page", len(first.Jobs), jobsShown)
	equal(t, "second page", len(second.Jobs), 1)
	equal(t, "last job", second.Jobs[0].Name, all[len(all)-1].Name)
	equal(t, "unfiltered page", len(get[jobsView](r, "/view/jobs").Jobs), jobsShown)
	cluster := get[clusterView](r, "/view/cluster")
	equal(t, "jobs in the cluster's view", len(cluster.Jobs), 0)
	equal(t, "jobs counted", cluster.Counted, len(all))
	equal(t, "jobs failing", cluster.Counts[failing], jobsShown+1)
	equal(t, "failures shown", len(cluster.Failures), failuresShown)
	equal(t, "ping shown", strings.Contains(string(r.call("GET", "/view/jobs/a0000", "", 200)), "s3cret"), false)
}

func TestPrefixOfExternalURL(t *testing.T) {
	for _, test := range []struct {
		external, path string
		code           int
		location       string
	}{
		{"https://ops.example.com/cron/", "/cron/openapi.yaml", 200, ""},
		{"https://ops.example.com/cron/", "/openapi.yaml", 200, ""},
		{"https://ops.example.com/cron", "/cron/", 200, ""},
		{"https://ops.example.com/a/cron", "/a/cron", 307, "./cron/"},
		{"https://ops.example.com/cron", "/cronhealthz", 404, ""},
		{"https://ops.example.com/ui", "/ui/main.js", 200, ""},
		{"https://ops.example.com/ui", "/ui/ui/main.js", 200, ""},
		{"", "/cron/healthz", 404, ""},
		{"", "/api/v1/locks/a//b", 404, ""},
	} {
		request := httptest.NewRequest("GET", test.path, nil)
		request.Header.Set("Authorization", "Bearer secret")
		answer := httptest.NewRecorder()
		Handler(idle(t), Config{Token: "secret", ExternalURL: test.external}).ServeHTTP(answer, request)
		equal(t, test.path+" behind "+test.external, answer.Code, test.code)
		equal(t, "Location", answer.Header().Get("Location"), test.location)
	}
}
