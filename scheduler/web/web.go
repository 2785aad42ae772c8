// Package web serves a scheduler's HTTP API and its dashboard. Any replica
// answers for the whole cluster, and no route can change what a job executes.
//
// The handler bounds the time and the body of each request. Timeouts for
// headers and idle connections belong to the [http.Server]. A request that
// follows a run's output lasts as long as the run, so give
// [http.Server.Shutdown] a deadline.
package web

import (
	"context"
	"net/http"
	"net/url"
	"path"
	"strings"
	"time"

	"github.com/solocron/solocron/scheduler"
)

// Config says who may use the handler. With no token and no Authorize, a server that
// listens on loopback is open to its own machine, and any other serves only /status
// and the two probes.
type Config struct {
	// Token is the bearer token that allows everything.
	Token string
	// ReadToken is the bearer token that allows only GET.
	ReadToken string
	// Authorize decides for each request that has neither token. Only the two probes and
	// the dashboard's own files are served without it.
	Authorize Authorizer

	// ExternalURL is where people reach the handler through a proxy, such as
	// "https://ops.example.com/cron". Its host and origin are trusted, and its
	// path is accepted as a prefix of every route.
	ExternalURL string
}

const (
	// requestTimeout bounds the time to read a body and to hear from Redis.
	requestTimeout = 10 * time.Second
	// writeTimeout bounds the time for the client to take what is sent.
	writeTimeout = 30 * time.Second
	maxBody      = 1 << 20
	maxFollowers = 64

	contentSecurityPolicy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
		"base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'"
)

// Handler returns the API and the dashboard of s. To mount it under a prefix,
// wrap it in [http.StripPrefix].
func Handler(s *scheduler.Scheduler, config Config) http.Handler {
	external, err := url.Parse(config.ExternalURL)
	if err != nil {
		// An empty URL trusts nobody.
		external = &url.URL{}
	}
	h := &handler{
		scheduler:   s,
		gate:        newGate(config, external, s.RunsAsOtherUser),
		externalURL: config.ExternalURL,
		prefix:      strings.TrimRight(external.Path, "/"),
		mux:         http.NewServeMux(),
		followers:   make(chan struct{}, maxFollowers),
	}
	allowed := map[string][]string{}
	for _, route := range h.routes() {
		h.mux.Handle(route.method+" "+route.path, h.guarded(route.need, route.serve))
		allowed[route.path] = append(allowed[route.path], route.method)
	}
	for path, methods := range allowed {
		h.mux.Handle(path, h.guarded(list, wrongMethod(methods...)))
	}
	return h
}

type handler struct {
	scheduler   *scheduler.Scheduler
	gate        *gate
	externalURL string
	prefix      string
	mux         *http.ServeMux
	// followers is a semaphore that bounds the open streams of output.
	followers chan struct{}
	census    census
}

type route struct {
	method, path string
	need         need
	serve        endpoint
}

// An endpoint either answers, or returns the error to answer with. Its context
// is the request's, cut to requestTimeout, and confined to the jobs that the caller may read.
type endpoint func(context.Context, http.ResponseWriter, *http.Request) error

var (
	probe          = need{over: theProbes}
	download       = need{over: theFiles}
	visit          = need{over: theLogin}
	list           = need{ActionRead, eachJob}
	readJob        = need{ActionRead, theJob}
	runJob         = need{ActionRun, theJob}
	controlJob     = need{ActionControl, theJob}
	scheduleJob    = need{ActionSchedule, theJob}
	controlCluster = need{ActionControl, theCluster}
)

func (h *handler) routes() []route {
	return []route{
		{"GET", "/healthz", probe, h.healthz},
		{"GET", "/readyz", probe, h.readyz},
		{"GET", "/status", need{ActionRead, theStatus}, h.status},
		{"GET", "/openapi.yaml", list, serveOpenAPI},

		{"GET", "/api/v1/jobs", list, h.jobs},
		{"GET", "/api/v1/jobs/{job}", readJob, h.job},
		{"GET", "/api/v1/jobs/{job}/runs", readJob, h.runs},
		{"GET", "/api/v1/jobs/{job}/instances", readJob, h.instances},
		{"GET", "/api/v1/jobs/{job}/backfill", readJob, h.previewBackfill},
		{"GET", "/api/v1/jobs/{job}/schedules", readJob, h.schedules},
		{"GET", "/api/v1/jobs/{job}/schedules/{key}", readJob, h.schedule},
		{"GET", "/api/v1/runs", list, h.allRuns},
		{"GET", "/api/v1/runs/{id}", readJob, h.run},
		{"GET", "/api/v1/runs/{id}/output", readJob, h.output},
		{"GET", "/api/v1/outline", need{ActionRead, theCluster}, serveOutline},
		{"GET", "/api/v1/locks", list, h.locks},
		{"GET", "/api/v1/locks/{name...}", list, h.lock},
		{"GET", "/api/v1/audit", list, h.audit},

		{"POST", "/api/v1/jobs/{job}/trigger", runJob, h.trigger},
		{"POST", "/api/v1/jobs/{job}/backfill", runJob, h.backfill},
		{"POST", "/api/v1/jobs/{job}/pause", controlJob, h.pause},
		{"POST", "/api/v1/jobs/{job}/resume", controlJob, h.resume},
		{"POST", "/api/v1/jobs/{job}/cancel", controlJob, h.cancel},
		{"POST", "/api/v1/jobs/{job}/schedules", scheduleJob, h.putSchedules},
		{"PUT", "/api/v1/jobs/{job}/schedules/{key}", scheduleJob, h.putSchedule},
		{"DELETE", "/api/v1/jobs/{job}/schedules/{key}", scheduleJob, h.deleteSchedule},
		{"POST", "/api/v1/pause", controlCluster, h.pauseAll},
		{"POST", "/api/v1/resume", controlCluster, h.resumeAll},
		{"POST", "/api/v1/locks/{name...}", need{ActionControl, eachJob}, h.revoke},
		{"POST", "/api/v1/replicas/{replica}/forget", controlCluster, h.forget},

		// The dashboard's own, which may change with any release.
		{"GET", "/{$}", download, h.page},
		{"GET", "/ui/{file}", download, serveAsset},
		{"POST", "/login", visit, h.login},
		{"GET", "/login", visit, h.toIssuer},
		{"GET", "/callback", visit, h.fromIssuer},
		{"POST", "/logout", visit, h.logout},
		{"GET", "/view/login", visit, compressed(h.loginView)},
		{"GET", "/view/cluster", list, compressed(h.clusterView)},
		{"GET", "/view/jobs", list, compressed(h.jobsView)},
		{"GET", "/view/jobs/{job}", readJob, compressed(h.jobView)},
		{"GET", "/view/jobs/{job}/runs/{id}", readJob, compressed(h.runView)},
		{"GET", "/view/graph", list, compressed(h.graphView)},
	}
}

func (h *handler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	header := w.Header()
	header.Set("Content-Security-Policy", contentSecurityPolicy)
	header.Set("X-Content-Type-Options", "nosniff")
	header.Set("Referrer-Policy", "same-origin")
	header.Set("Cache-Control", "no-store")

	// A writer that cannot set deadlines keeps those of its server.
	control := http.NewResponseController(w)
	_ = control.SetWriteDeadline(time.Now().Add(writeTimeout))
	if r.ContentLength != 0 {
		_ = control.SetReadDeadline(time.Now().Add(requestTimeout))
	}

	if !h.knows(r) && h.prefix != "" && strings.HasPrefix(r.URL.Path+"/", h.prefix+"/") {
		http.StripPrefix(h.prefix, http.HandlerFunc(h.dispatch)).ServeHTTP(w, r)
		return
	}
	h.dispatch(w, r)
}

func (h *handler) dispatch(w http.ResponseWriter, r *http.Request) {
	switch {
	case r.URL.Path == "":
		// The page's links are relative, so its address must end in a slash.
		requested, _, _ := strings.Cut(r.RequestURI, "?")
		w.Header().Set("Location", "./"+path.Base(requested)+"/")
		w.WriteHeader(http.StatusTemporaryRedirect)
	case h.knows(r):
		h.mux.ServeHTTP(w, r)
	default:
		h.guarded(list, noRoute).ServeHTTP(w, r)
	}
}

// knows reports whether r's path is a route as it stands. The mux would
// redirect an unclean one out of its prefix, or from the lock "a//b" to "a/b".
func (h *handler) knows(r *http.Request) bool {
	_, pattern := h.mux.Handler(r)
	return pattern != "" && path.Clean(r.URL.EscapedPath()) == r.URL.EscapedPath()
}

func (h *handler) guarded(need need, serve endpoint) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		permit, err := h.gate.admit(r, need)
		if err != nil {
			writeError(w, h.gate.guardOf(r).Throttle(w, r, err))
			return
		}
		if permit != nil && permit.caller != nil {
			r = r.WithContext(scheduler.WithActor(r.Context(), permit.caller.Name))
		}
		ctx, cancel := context.WithTimeout(r.Context(), requestTimeout)
		defer cancel()
		if permit != nil {
			ctx = permit.confine(context.WithValue(ctx, permitKey{}, permit), ActionRead)
		}
		if err := serve(ctx, w, r); err != nil {
			writeError(w, err)
		}
	})
}

func noRoute(_ context.Context, _ http.ResponseWriter, r *http.Request) error {
	return refuse(http.StatusNotFound, "there is no route %q; /openapi.yaml lists them", r.URL.Path)
}

func wrongMethod(allowed ...string) endpoint {
	return func(_ context.Context, w http.ResponseWriter, r *http.Request) error {
		w.Header().Set("Allow", strings.Join(allowed, ", "))
		return refuse(http.StatusMethodNotAllowed, "%q takes %s, not %s", r.URL.Path, strings.Join(allowed, " or "), r.Method)
	}
}
