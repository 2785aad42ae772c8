package cmd

import (
	"bytes"
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log"
	"log/slog"
	"net"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/solocron/solocron/internal/access"
	"github.com/solocron/solocron/internal/capacity"
	"github.com/solocron/solocron/internal/cli/config"
	"github.com/solocron/solocron/internal/cli/oidc"
	"github.com/solocron/solocron/internal/outline"
	"github.com/solocron/solocron/scheduler"
	"github.com/solocron/solocron/scheduler/web"
)

// A server is a replica's HTTP server, with what a reload can change of it.
type server struct {
	log            *slog.Logger
	guard          *access.Guard
	privateMetrics atomic.Bool
	certificate    certificate

	// started outlines the config of the replica's start, and inForce its latest. Neither is made until it is asked for.
	started outline.Source
	inForce atomic.Pointer[outline.Source]

	// The issuer is kept while its options stay, since it has the keys that outlast its outage.
	oidc   oidc.Options
	issuer access.Issuer
}

func newServer(loaded *config.Config, log *slog.Logger) *server {
	s := &server{log: log, guard: access.NewGuard(access.Policy{}), certificate: certificate{log: log}}
	s.apply(loaded)
	s.started = *s.inForce.Load()
	return s
}

// apply puts a config in force, for open streams and logged-in browsers too.
func (s *server) apply(loaded *config.Config) {
	s.inForce.Store(new(outline.Source(sync.OnceValues(loaded.Source.Outline))))
	settings := loaded.Settings
	h := settings.HTTP
	if h.OIDC != s.oidc {
		if s.oidc, s.issuer = h.OIDC, nil; h.OIDC.Issuer != "" {
			s.issuer = oidc.New(h.OIDC)
		}
	}
	s.guard.Set(access.Policy{Rules: append(access.TokenRules(h.Token, h.ReadToken), settings.Access...), Issuer: s.issuer})
	s.privateMetrics.Store(h.Metrics == config.MetricsPrivate)
	if h.UsesTLS() {
		s.certificate.use(h.TLS)
	}
}

// outline returns what the replica goes by: its latest config, but for the settings that it reads only at its start.
func (s *server) outline() (*outline.Outline, error) {
	started, startErr := s.started()
	latest, err := (*s.inForce.Load())()
	if err := cmp.Or(startErr, err); err != nil {
		return nil, err
	}
	merged := *latest
	merged.AtStart = started.AtStart
	return &merged, nil
}

// start begins to serve. stop gives open requests a second to finish, and returns when the server has ended.
func (s *server) start(replica *scheduler.Scheduler, settings config.HTTP) (url string, stop func(), err error) {
	if settings.Listen == config.ListenOff {
		return config.ListenOff, func() {}, nil
	}
	listener, err := net.Listen("tcp", settings.Listen)
	if err != nil {
		return "", nil, fmt.Errorf("%w; pick another address with --listen, such as --listen 127.0.0.1:7677, or --listen off", err)
	}
	base := outline.NewContext(access.NewContext(context.Background(), s.guard), s.outline)
	server := &http.Server{
		Addr:              listener.Addr().String(), // The handler reads this to know who can reach it.
		Handler:           s.handler(replica, settings.ExternalURL),
		BaseContext:       func(net.Listener) context.Context { return base },
		ErrorLog:          log.New(serverLog{s.log}, "", 0),
		ReadHeaderTimeout: 10 * time.Second,
		ReadTimeout:       30 * time.Second,
		WriteTimeout:      30 * time.Second, // The handler extends this while it streams output.
		IdleTimeout:       2 * time.Minute,
		MaxHeaderBytes:    64 << 10,
		ConnState:         newConnectionCap(capacity.Read().Connections()).connState,
	}
	if settings.UsesTLS() {
		// HTTP/2 is not offered, since one connection could then hold any number of requests.
		listener = tls.NewListener(listener, &tls.Config{GetCertificate: s.certificate.get})
	}
	var serving sync.WaitGroup
	serving.Go(func() {
		if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
			s.log.Error("the HTTP server has stopped", "error", err)
		}
	})
	settings.Listen = listener.Addr().String()
	return localURL(settings), func() {
		ctx, cancel := context.WithTimeout(context.Background(), time.Second)
		defer cancel()
		if server.Shutdown(ctx) != nil {
			// This cuts off the clients that still follow the output of another replica's
			// run.
			_ = server.Close()
		}
		serving.Wait()
	}, nil
}

func (s *server) handler(replica *scheduler.Scheduler, externalURL string) http.Handler {
	scrape := metricsHandler(replica, s.guard, s.privateMetrics.Load)
	api := web.Handler(replica, web.Config{ExternalURL: externalURL})
	prefix := ""
	if external, err := url.Parse(externalURL); err == nil {
		prefix = strings.TrimRight(external.Path, "/")
	}
	// A ServeMux would redirect paths that it finds unclean, as one with a lock's
	// name can be.
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/metrics" || r.URL.Path == prefix+"/metrics" {
			scrape.ServeHTTP(w, r)
		} else {
			api.ServeHTTP(w, r)
		}
	})
}

// serverLog takes the complaints of net/http.
type serverLog struct{ log *slog.Logger }

func (l serverLog) Write(line []byte) (int, error) {
	level := slog.LevelWarn
	if bytes.Contains(line, []byte("TLS handshake error")) { // Each TCP probe of a load balancer causes one.
		level = slog.LevelDebug
	}
	l.log.Log(context.Background(), level, string(bytes.TrimSpace(line)))
	return len(line), nil
}

// localURL is how this machine reaches a server, or "" if that is off.
func localURL(server config.HTTP) string {
	host, port, err := net.SplitHostPort(server.Listen)
	if err != nil {
		return ""
	}
	if host == "" || net.ParseIP(host).IsUnspecified() {
		host = "127.0.0.1"
	}
	if server.UsesTLS() {
		return "https://" + net.JoinHostPort(host, port)
	}
	return "http://" + net.JoinHostPort(host, port)
}
