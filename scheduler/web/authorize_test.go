package web

import (
	"bufio"
	"context"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/solocron/solocron/internal/test/redistest"
	"github.com/solocron/solocron/jobs"
	"github.com/solocron/solocron/lock"
	"github.com/solocron/solocron/scheduler"
)

var _ map[Config]bool // Config is comparable, as it was in the first release.

// rights says what each route must ask for. A new route fails the tests until it has a row here.
var rights = map[string]string{
	"GET /healthz": "nothing", "GET /readyz": "nothing",
	"GET /{$}": "any", "GET /ui/{file}": "nothing", "GET /view/login": "nothing",
	"POST /login": "nothing", "POST /logout": "nothing", "GET /login": "nothing", "GET /callback": "nothing",

	"GET /status": "any", "GET /openapi.yaml": "any", "GET /api/v1/jobs": "any", "GET /api/v1/runs": "any",
	"GET /api/v1/audit": "any", "GET /api/v1/locks": "any", "GET /api/v1/locks/{name...}": "any",
	"GET /view/cluster": "any", "GET /view/jobs": "any", "GET /view/graph": "any",

	"GET /api/v1/jobs/{job}":                 "read job",
	"GET /api/v1/jobs/{job}/runs":            "read job",
	"GET /api/v1/jobs/{job}/schedules":       "read job",
	"GET /api/v1/jobs/{job}/schedules/{key}": "read job",
	"GET /api/v1/runs/{id}":                  "read job",
	"GET /api/v1/runs/{id}/output":           "read job",
	"GET /api/v1/jobs/{job}/instances":       "read job",
	"GET /api/v1/jobs/{job}/backfill":        "read job",
	"GET /view/jobs/{job}/runs/{id}":         "read job",
	"GET /view/jobs/{job}":                   "read job",

	"POST /api/v1/jobs/{job}/trigger":           "run job",
	"POST /api/v1/jobs/{job}/backfill":          "run job",
	"POST /api/v1/jobs/{job}/pause":             "control job",
	"POST /api/v1/jobs/{job}/resume":            "control job",
	"POST /api/v1/jobs/{job}/cancel":            "control job",
	"POST /api/v1/locks/{name...}":              "control job",
	"POST /api/v1/jobs/{job}/schedules":         "schedule job",
	"PUT /api/v1/jobs/{job}/schedules/{key}":    "schedule job",
	"DELETE /api/v1/jobs/{job}/schedules/{key}": "schedule job",

	"GET /api/v1/outline":                    "read ",
	"POST /api/v1/pause":                     "control ",
	"POST /api/v1/resume":                    "control ",
	"POST /api/v1/replicas/{replica}/forget": "control ",
}

// pathFor fills a route's wildcards for a job and one of its runs.
func pathFor(r route, job, runID string) string {
	name := job
	if r.method == "POST" {
		name += "/revoke"
	}
	path := strings.NewReplacer("{$}", "", "{job}", job, "{id}", runID, "{name...}", name).Replace(r.path)
	return regexp.MustCompile(`\{\w+\}`).ReplaceAllString(path, "x")
}

func allowing(allowed func(Operation) bool) Authorizer {
	return AuthorizerFunc(func(_ *http.Request, op Operation) error {
		if !allowed(op) {
			return ErrForbidden
		}
		return nil
	})
}

func TestEveryRouteAsksForItsRight(t *testing.T) {
	t.Parallel()
	s := idle(t)
	for _, route := range new(handler).routes() {
		pattern := route.method + " " + route.path
		right, listed := rights[pattern]
		if !listed {
			t.Errorf("add %q to rights", pattern)
			continue
		}
		code := func(a Authorizer) int {
			return caller{}.send(Handler(s, Config{Authorize: a}), route.method, pathFor(route, "job@key", "job@key-0123456789abc"), "").Code
		}
		isRight := func(op Operation) bool { return string(op.Action)+" "+op.Job == right }
		stranger := code(AuthorizerFunc(func(*http.Request, Operation) error { return errors.New("who are you?") }))
		with, without := code(allowing(isRight)), code(allowing(func(op Operation) bool { return !isRight(op) }))

		if right != "nothing" {
			equal(t, pattern+" for a stranger", stranger, http.StatusUnauthorized)
			equal(t, pattern+" with its right is refused", with == http.StatusUnauthorized || with == http.StatusForbidden, false)
		}
		equal(t, pattern+" with all other rights is refused", without == http.StatusForbidden, right != "nothing" && right != "any")
	}
}

func TestTokensGoBeforeAnAuthorizer(t *testing.T) {
	t.Parallel()
	h := Handler(idle(t), Config{ReadToken: "read", Authorize: AuthorizerFunc(func(r *http.Request, _ Operation) error {
		if r.Header.Get("Authorization") == "Bearer own" {
			return nil
		}
		return errors.New("log in first")
	})})
	equal(t, "a stranger", caller{}.reach(h), probes)
	equal(t, "the read token", header("Authorization", "Bearer read").reach(h), reading)
	equal(t, "the program's own", header("Authorization", "Bearer own").reach(h), everything)
	equal(t, "from another origin", header("Authorization", "Bearer own", "Sec-Fetch-Site", "cross-site").reach(h), probes)
}

func TestANameForAllJobsNeedsTheCluster(t *testing.T) {
	t.Parallel()
	h := Handler(idle(t), Config{Authorize: allowing(func(op Operation) bool { return op.Job != "" })})
	equal(t, "code", caller{}.send(h, "POST", "/api/v1/jobs/*/resume", "").Code, http.StatusForbidden)
}

func TestAnAuthorizerThatPanicsAllowsNothing(t *testing.T) {
	t.Parallel()
	s := idle(t)
	must(t, s.Add(succeeding("backup")))
	h := Handler(s, Config{Authorize: allowing(func(op Operation) bool {
		if op.Job != "" {
			panic("a bug")
		}
		return true
	})})
	equal(t, "code", caller{}.send(h, "GET", "/api/v1/jobs/backup", "").Code, http.StatusInternalServerError)
	contains(t, caller{}.send(h, "GET", "/api/v1/jobs", "").Body.String(), `"jobs":[]`)
}

func TestWhatMayNotBeReadIsAbsent(t *testing.T) {
	t.Parallel()
	hold := jobs.Func(func(ctx context.Context, _ jobs.Run) error { <-ctx.Done(); return ctx.Err() })
	redis := redistest.NewProxy(t, redistest.URL(t))
	r := start(t, redis.URL(), "web-1", Config{},
		scheduler.Job{Name: "hidden", Task: hold},
		scheduler.Job{Name: "hidden.sharer", Task: hold, Lock: "shared"},
		scheduler.Job{Name: "hidden.stuck", Task: hold, RunOn: map[string]string{"hidden": "yes"}},
		scheduler.Job{Name: "hidden.family", Task: hold, Each: scheduler.Each{Keys: []string{"a"}}},
		scheduler.Job{Name: "ours", Task: hold, Lock: "shared", Then: []string{"hidden"}},
		scheduler.Job{Name: "ours.too", Task: hold},
	).ready()
	start(t, redis.URL(), "web-2", Config{}, succeeding("hidden.elsewhere")).ready().ReportConfigError(errors.New("jobs.hidden: a slip"))
	theirs, ours := r.trigger("hidden", scheduler.RunRunning), r.trigger("ours.too", scheduler.RunRunning)
	r.trigger("hidden.sharer", scheduler.RunRunning)
	r.trigger("hidden.stuck", scheduler.RunQueued)
	r.trigger("ours", scheduler.RunQueued)
	locks := lock.New(redistest.Open(t, redis.URL()))
	defer locks.Close()
	_, err := locks.Acquire(t.Context(), "hidden program")
	must(t, err)
	redistest.Eventually(t, "all that is to be hidden", func() bool {
		status := string(r.call("GET", "/status", "", http.StatusOK))
		return strings.Contains(status, `"kind":"labels"`) && strings.Contains(status, "a slip") && strings.Contains(status, "hidden.elsewhere")
	})

	h := Handler(r.Scheduler, Config{Authorize: allowing(func(op Operation) bool { return strings.HasPrefix(op.Job, "ours") || op.Job == "hiden" })})
	send := func(method, path string) *httptest.ResponseRecorder { return caller{}.send(h, method, path, "") }
	for _, route := range new(handler).routes() {
		if route.method != "GET" || route.need == visit || route.need == download || route.path == "/openapi.yaml" {
			continue
		}
		for _, job := range []string{"ours", "hiden"} {
			if body := send("GET", pathFor(route, job, ours.ID)).Body.String(); strings.Contains(body, "hidden") {
				t.Errorf("%s shows %s", route.path, body)
			}
		}
		// A job that is out of view cannot be told from one that does not exist.
		if rights["GET "+route.path] == "read job" || strings.Contains(route.path, "{name...}") {
			exists, absent := send("GET", pathFor(route, "hidden", theirs.ID)), send("GET", pathFor(route, "absent", "absent-0123456789abc"))
			equal(t, route.path, strings.ReplaceAll(exists.Body.String(), "hidden", "absent"), absent.Body.String())
		}
	}
	contains(t, send("GET", "/status").Body.String(), `"jobs_total":2}`)
	contains(t, send("GET", "/view/jobs").Body.String(), `"locks_total":1}`)
	contains(t, send("GET", "/api/v1/jobs?limit=1").Body.String(), `"next_cursor":"ours"`)
	contains(t, send("GET", "/api/v1/jobs/ours.two").Body.String(), `did you mean \"ours.too\"`)

	for name, want := range map[string]int{"hidden": 403, "shared": 403, "hidden%20program": 403, "free": 403, "ours.free": 404} {
		equal(t, "revoking "+name, send("POST", "/api/v1/locks/"+name+"/revoke").Code, want)
	}
	for _, held := range get[map[string][]scheduler.Lock](r, "/api/v1/locks")["locks"] {
		equal(t, held.Name+" is revoked", held.Revoked, false)
	}

	redis.Cut()
	if body := send("GET", "/status").Body.String(); strings.Contains(body, "hidden") || !strings.Contains(body, `"name":"ours.too"`) {
		t.Errorf("with no Redis, /status shows %s", body)
	}
	redis.Heal()
	redistest.Eventually(t, "our own lock to be revoked", func() bool { return send("POST", "/api/v1/locks/ours.too/revoke").Code == http.StatusOK })
}

func TestRelationsToWhatMayNotBeReadAreAbsent(t *testing.T) {
	t.Parallel()
	parent, link, join, late := succeeding("hidden.parent"), failingJob("ours.link"), succeeding("ours.join"), succeeding("ours.late")
	parent.Then, link.OnFailure = []string{"ours.link"}, []string{"hidden.child"}
	join.Schedule, join.Needs = nil, []string{"hidden.parent", "hidden.pooled"}
	late.Schedule, late.Needs, late.CatchUpWindow = []string{"@every 1s"}, []string{"hidden.pooled"}, time.Second
	pooled, waiter := exporting(nil), succeeding("ours.waiter")
	pooled.Name, pooled.Pool = "hidden.pooled", scheduler.Pool{Name: "heavy", Limit: 1}
	waiter.Pool = pooled.Pool
	r := start(t, redistest.URL(t), "web-1", Config{}, parent, link, join, late, pooled, waiter, succeeding("hidden.child")).ready()
	r.trigger("hidden.pooled", scheduler.RunRunning)
	r.trigger("ours.waiter", scheduler.RunQueued)
	linked := r.await((*r.trigger("hidden.parent", scheduler.RunSucceeded).Children)[0], scheduler.RunFailed)
	redistest.Eventually(t, "a missed tick among the failures", func() bool {
		return strings.Contains(string(r.call("GET", "/view/cluster", "", http.StatusOK)), "it needs hidden.pooled")
	})

	// One handler serves both, so that what it remembers of the first could reach the second.
	h := Handler(r.Scheduler, Config{Token: "all", Authorize: allowing(func(op Operation) bool { return strings.HasPrefix(op.Job, "ours") })})
	for _, route := range new(handler).routes() {
		for _, job := range []string{"ours.link", "ours.join", "ours.late", "ours.waiter"} {
			if path := pathFor(route, job, linked.ID); route.method == "GET" && (route.need == list || route.need == readJob || path == "/status") && path != "/openapi.yaml" {
				header("Authorization", "Bearer all").send(h, "GET", path, "")
				if body := (caller{}).send(h, "GET", path, "").Body.String(); strings.Contains(body, "hidden") {
					t.Errorf("%s shows %s", path, body)
				}
			}
		}
	}
	contains(t, caller{}.send(h, "GET", "/view/cluster", "").Body.String(), "it needs another job")
	contains(t, caller{}.send(h, "GET", "/api/v1/jobs/ours.join", "").Body.String(), "for another job to succeed")
	contains(t, caller{}.send(h, "GET", "/api/v1/audit", "").Body.String(), `"job":"ours.waiter"`)
	equal(t, "another job's trail", caller{}.send(h, "GET", "/api/v1/audit?job=hidden.parent", "").Code, http.StatusForbidden)
}

func TestAStreamEndsWithItsRight(t *testing.T) {
	t.Parallel()
	for name, later := range map[string][]string{"silent": nil, "writing": {"second"}} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			var barred atomic.Bool
			lines := make(chan string, 2)
			r := start(t, redistest.URL(t), "web-1", Config{Authorize: allowing(func(Operation) bool { return !barred.Load() })}, exporting(lines))
			run := r.ready().trigger("export", scheduler.RunRunning)
			ctx, cancel := context.WithTimeout(t.Context(), redistest.Patience)
			defer cancel()
			request, err := http.NewRequestWithContext(ctx, "GET", r.url+"/api/v1/runs/"+run.ID+"/output?follow=true", nil)
			must(t, err)
			response, err := r.server.Client().Do(request)
			must(t, err)
			defer response.Body.Close()
			lines <- "first"
			stream := bufio.NewReader(response.Body)
			first, err := stream.ReadString('\n')
			must(t, err)
			equal(t, "the first line", first, "first\n")

			barred.Store(true)
			for _, line := range later {
				lines <- line
			}
			if rest, err := io.ReadAll(stream); len(rest) > 0 || !errors.Is(err, io.ErrUnexpectedEOF) {
				t.Errorf("got %q and %v, want a stream that breaks off", rest, err)
			}
		})
	}
}
