package main

import (
	"context"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"

	"github.com/solocron/solocron/internal/test/redistest"
	"github.com/solocron/solocron/scheduler"
)

func TestDigest(t *testing.T) {
	cron, err := scheduler.New(redistest.Client(t), scheduler.Config{Logger: slog.New(slog.DiscardHandler)})
	if err != nil {
		t.Fatal(err)
	}
	sent := make(chan digest, 2) // The second place is for a real tick, should the test run at that time of day.
	if err := cron.Add(digestJob(func(_ context.Context, d digest) error { sent <- d; return nil })); err != nil {
		t.Fatal(err)
	}
	var running sync.WaitGroup
	t.Cleanup(running.Wait)
	running.Go(func() { _ = cron.Run(t.Context()) })
	if err := cron.WaitReady(t.Context()); err != nil {
		t.Fatal(err)
	}

	for _, c := range []struct {
		method, query string
		code          int
		answer        string
	}{
		{"PUT", "at=09:05&zone=Asia/Tokyo&email=a@example.com", http.StatusOK, "at 09:05 JST"},
		{"PUT", "at=09:05&zone=Asia/Tokio&email=a@example.com", http.StatusBadRequest, "unknown time zone"},
		{"PUT", "at=09:05&zone=Asia/Tokyo&email=nobody", http.StatusBadRequest, `param "email"`},
		{"PUT", "at=nine", http.StatusBadRequest, "time of day"},
		{"GET", "", http.StatusOK, "at 09:05 JST"},
		{"POST", "", http.StatusOK, "succeeded"},
		{"DELETE", "", http.StatusOK, "no more"},
		{"GET", "", http.StatusNotFound, "no instance"},
	} {
		w := httptest.NewRecorder()
		routes(cron).ServeHTTP(w, httptest.NewRequestWithContext(t.Context(), c.method, "/customers/42/digest?"+c.query, nil))
		if w.Code != c.code || !strings.Contains(w.Body.String(), c.answer) {
			t.Fatalf("%s %s: got %d %q, want %d %q", c.method, c.query, w.Code, w.Body, c.code, c.answer)
		}
	}
	if d := <-sent; d.customer != "42" || d.email != "a@example.com" {
		t.Errorf("the digest is %+v", d)
	}
}
