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

// Config says who may use the handler. With no token, a server that listens on
// loopback is open to its own machine, and any other serves only /status and
// the two probes.
type Config struct {
	// Token is the bearer token that allows everything.
	Token string
	// ReadToken is the bearer token that allows only GET.
	ReadToken string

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
		scheduler: s,
		gate:      newGate(config, external, s.RunsAsOtherUser),
		prefix:    strings.TrimRight(external.Path, "/"),
		mux:       http.NewServeMux(),
		followers: make(chan struct{}, maxFollowers),
	}
	allowed := map[string][]string{}
	for _, route := range h.routes() {
		h.mux.Handle(route.method+" "+route.path, h.guarded(route.audience, route.serve))
		allowed[route.path] = append(allowed[route.path], route.method)
	}
	for path, methods := range allowed {
		h.mux.Handle(path, h.guarded(readers, wrongMethod(methods...)))
	}
	return h
}

type handler struct {
	scheduler *scheduler.Scheduler
	gate      *gate
	prefix    string
	mux       *http.ServeMux
	// followers is a semaphore that bounds the open streams of output.
	followers chan struct{}
}

type route struct {
	method, path string
	audience     audience
	serve        endpoint
}

// An endpoint either answers, or returns the error to answer with. Its context
// is the request's, cut to requestTimeout.
type endpoint func(context.Context, http.ResponseWriter, *http.Request) error

func (h *handler) routes() []route {
	return []route{
		{"GET", "/healthz", anyone, h.healthz},
		{"GET", "/readyz", anyone, h.readyz},
		{"GET", "/status", monitors, h.status},
		{"GET", "/openapi.yaml", readers, serveOpenAPI},

		{"GET", "/api/v1/jobs", readers, h.jobs},
		{"GET", "/api/v1/jobs/{job}", readers, h.job},
		{"GET", "/api/v1/jobs/{job}/runs", readers, h.runs},
		{"GET", "/api/v1/jobs/{job}/schedules", readers, h.schedules},
		{"GET", "/api/v1/jobs/{job}/schedules/{key}", readers, h.schedule},
		{"GET", "/api/v1/runs/{id}", readers, h.run},
		{"GET", "/api/v1/runs/{id}/output", readers, h.output},
		{"GET", "/api/v1/locks", readers, h.locks},
		{"GET", "/api/v1/locks/{name...}", readers, h.lock},

		{"POST", "/api/v1/jobs/{job}/trigger", operators, h.trigger},
		{"POST", "/api/v1/jobs/{job}/backfill", operators, h.backfill},
		{"POST", "/api/v1/jobs/{job}/pause", operators, h.pause},
		{"POST", "/api/v1/jobs/{job}/resume", operators, h.resume},
		{"POST", "/api/v1/jobs/{job}/cancel", operators, h.cancel},
		{"POST", "/api/v1/jobs/{job}/schedules", operators, h.putSchedules},
		{"PUT", "/api/v1/jobs/{job}/schedules/{key}", operators, h.putSchedule},
		{"DELETE", "/api/v1/jobs/{job}/schedules/{key}", operators, h.deleteSchedule},
		{"POST", "/api/v1/pause", operators, h.pauseAll},
		{"POST", "/api/v1/resume", operators, h.resumeAll},
		{"POST", "/api/v1/locks/{name...}", operators, h.revoke},
		{"POST", "/api/v1/replicas/{replica}/forget", operators, h.forget},

		// The dashboard's own, which may change with any release.
		{"GET", "/{$}", visitors, h.page},
		{"GET", "/ui/{file}", visitors, serveAsset},
		{"POST", "/login", visitors, h.gate.login},
		{"POST", "/logout", visitors, h.gate.logout},
		{"GET", "/view/cluster", readers, compressed(h.clusterView)},
		{"GET", "/view/jobs", readers, compressed(h.jobsView)},
		{"GET", "/view/jobs/{job}", readers, compressed(h.jobView)},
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
		h.guarded(readers, noRoute).ServeHTTP(w, r)
	}
}

// knows reports whether r's path is a route as it stands. The mux would
// redirect an unclean one out of its prefix, or from the lock "a//b" to "a/b".
func (h *handler) knows(r *http.Request) bool {
	_, pattern := h.mux.Handler(r)
	return pattern != "" && path.Clean(r.URL.EscapedPath()) == r.URL.EscapedPath()
}

func (h *handler) guarded(audience audience, serve endpoint) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		ctx, cancel := context.WithTimeout(r.Context(), requestTimeout)
		defer cancel()
		err := h.gate.admit(r, audience)
		if err == nil {
			err = serve(ctx, w, r)
		}
		if err != nil {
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
