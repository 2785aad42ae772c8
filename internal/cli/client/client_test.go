package client

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/solocron/solocron/scheduler"
)

// serve returns a client of handler, by a URL with a password and a path prefix.
func serve(t *testing.T, handler http.HandlerFunc) *Client {
	t.Helper()
	server := httptest.NewServer(http.StripPrefix("/cron", handler))
	t.Cleanup(server.Close)
	c, err := New(strings.Replace(server.URL, "http://", "me:s3cret@", 1)+"/cron/#/jobs/a", "token\n")
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func answer(code int, body string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Location", "https://cron.example/")
		w.WriteHeader(code)
		fmt.Fprint(w, body)
	}
}

func TestOrdersReachTheirJobAlone(t *testing.T) {
	var got string
	c := serve(t, func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		got = fmt.Sprintf("%s %s %s %s", r.Method, r.RequestURI, r.Header.Get("Authorization"), body)
		fmt.Fprint(w, "{}")
	})
	if err := c.Pause(t.Context(), "../é?", time.Hour, ""); err != nil {
		t.Fatal(err)
	}
	if want := `POST /cron/api/v1/jobs/..%2F%C3%A9%3F/pause Bearer token {"for":"1h0m0s"}`; got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

func TestErrorsNameTheCause(t *testing.T) {
	for want, handler := range map[string]http.HandlerFunc{
		"no job named a":                        answer(http.StatusNotFound, `{"error": "no job named a"}`),
		"/cron redirects to https://cron.":      answer(http.StatusMovedPermanently, ""),
		"solocron replica does (502 Bad Gatewa": answer(http.StatusBadGateway, "<html>"),
		"solocron replica does (200 OK, text/h": answer(http.StatusOK, "<html>"),
		"no answer from http://me:xxxxx@127.0.": func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) },
	} {
		_, err := serve(t, handler).Cancel(t.Context(), "a", "")
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "s3cret") {
			t.Errorf("error %v, want %q and no secret", err, want)
		}
		if got := errors.Is(err, scheduler.ErrNotFound); got != (want == "no job named a") {
			t.Errorf("%v: is ErrNotFound: %t", err, got)
		}
	}
}

func TestStatusWithoutRedisIsStillAStatus(t *testing.T) {
	c := serve(t, answer(http.StatusServiceUnavailable, `{"error": "refused", "replica": "a", "redis": {"ok": false}, "jobs": [{"name": "backup"}]}`))
	if status, err := c.Status(t.Context()); err != nil || status.Redis.OK || len(status.Jobs) != 1 {
		t.Errorf("status %+v, error %v", status, err)
	}
	if _, err := serve(t, answer(http.StatusOK, `{"status": "up"}`)).Status(t.Context()); err == nil {
		t.Error("another service's answer passed for a status")
	}
}

func TestHistoryFollowsShortPages(t *testing.T) {
	pages := map[string]string{
		"":  `{"runs": [{"id": "1"}], "next_cursor": "b"}`,
		"b": `{"runs": [], "next_cursor": "c"}`,
		"c": `{"runs": [{"id": "2"}], "next_cursor": "d"}`,
		"d": `{"runs": [{"id": "3"}], "next_cursor": ""}`,
	}
	c := serve(t, func(w http.ResponseWriter, r *http.Request) { fmt.Fprint(w, pages[r.FormValue("cursor")]) })
	for limit, want := range map[int]string{0: "3 ", 2: "2 d"} {
		history, err := c.History(t.Context(), "a", Filter{Limit: limit})
		if got := fmt.Sprint(len(history.Runs), " ", history.Next); err != nil || got != want {
			t.Errorf("limit %d: got %q, %v; want %q", limit, got, err, want)
		}
	}
}

func TestOutputThatBreaksOffIsAnError(t *testing.T) {
	c := serve(t, func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, "half")
		w.(http.Flusher).Flush()
		panic(http.ErrAbortHandler)
	})
	var out strings.Builder
	if err := c.Output(t.Context(), "a-1", true, &out); err == nil || out.String() != "half" {
		t.Errorf("output %q, error %v", &out, err)
	}
}
