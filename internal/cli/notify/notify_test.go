package notify

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/solocron/solocron/internal/retryafter"
	"github.com/solocron/solocron/scheduler"
)

const dashboard = "https://ops.example/cron/"

func failed() scheduler.Alert {
	tick := time.Date(2030, 1, 2, 2, 30, 0, 0, time.UTC)
	end := tick.Add(90 * time.Second)
	return scheduler.Alert{
		ID: "a1", Kind: scheduler.AlertFailure, Namespace: "default", Job: "résumé", Time: end,
		Reason: "exit status 3", Output: "<!channel> ```*disk* full\n",
		Run: &scheduler.Run{
			ID: "résumé-1", Job: "résumé", Scheduled: tick, Attempt: 2, Cause: scheduler.CauseSchedule,
			Status: scheduler.RunFailed, Replica: "web-2", Fence: 7, StartedAt: &tick, FinishedAt: &end,
			ExitCode: new(3), Error: "exit status 3", Ticks: 1,
		},
	}
}

type constructor func(url, externalURL string) (scheduler.Notifier, error)

func plainWebhook(url, externalURL string) (scheduler.Notifier, error) {
	return Webhook(WebhookOptions{URL: url}, externalURL)
}

// deliver returns the request in which a notifier sends the alert, and its body.
func deliver(t *testing.T, build constructor, alert scheduler.Alert) (req *http.Request, body []byte) {
	t.Helper()
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		req = r
		body, _ = io.ReadAll(r.Body)
	}))
	defer server.Close()
	n, err := build(strings.Replace(server.URL, "//", "//me:pw@", 1), dashboard)
	if err != nil {
		t.Fatal(err)
	}
	if err := n.Notify(t.Context(), alert); err != nil {
		t.Fatal(err)
	}
	return req, body
}

func TestWebhookBody(t *testing.T) {
	req, body := deliver(t, plainWebhook, failed())
	const want = `{"id":"a1","kind":"failure","namespace":"default","job":"résumé","time":"2030-01-02T02:31:30Z","reason":"exit status 3",` +
		`"run":{"id":"résumé-1","job":"résumé","scheduled":"2030-01-02T02:30:00Z","attempt":2,"cause":"schedule","status":"failed",` +
		`"replica":"web-2","fence":7,"started_at":"2030-01-02T02:30:00Z","finished_at":"2030-01-02T02:31:30Z","exit_code":3,"error":"exit status 3","ticks":1},` +
		`"output":"\u003c!channel\u003e ` + "```" + `*disk* full\n","summary":"résumé failed",` +
		`"url":"https://ops.example/cron/#/jobs/r%C3%A9sum%C3%A9/runs/r%C3%A9sum%C3%A9-1"}`
	if string(body) != want {
		t.Errorf("body:\n%s\nwant:\n%s", body, want)
	}
	_, password, _ := req.BasicAuth()
	if req.Method != http.MethodPost || password != "pw" || req.Header.Get("Idempotency-Key") != "a1" || req.Header.Get("Content-Type") != "application/json" {
		t.Errorf("request: %s %v", req.Method, req.Header)
	}
}

func TestSlackKeepsTextLiteralAndShort(t *testing.T) {
	alert := failed()
	alert.Namespace = "<!here>"
	alert.Reason = strings.Repeat("é", 9000)
	alert.Output = strings.Repeat("é", 9000) + alert.Output
	_, body := deliver(t, Slack, alert)
	var message struct {
		Text   string
		Blocks []richText
	}
	if err := json.Unmarshal(body, &message); err != nil {
		t.Fatal(err)
	}
	if want := "résumé failed (&lt;!here&gt;)"; message.Text != want {
		t.Errorf("text = %q, want %q", message.Text, want)
	}
	section, box := message.Blocks[0].Elements[0].Elements, message.Blocks[0].Elements[1].Elements
	if got := section[2].URL; got != link(dashboard, alert) {
		t.Errorf("link = %q", got)
	}
	if box[0].Type != "text" || !strings.HasSuffix(box[0].Text, failed().Output) {
		t.Errorf("the end of the output is not literal text: %+v", box)
	}
	for _, node := range append(section, box...) {
		if n := len([]rune(node.Text)); n > 3000 {
			t.Errorf("a text of %d characters", n)
		}
	}
}

func TestSummaryAndLink(t *testing.T) {
	for _, c := range []struct {
		alert         scheduler.Alert
		summary, page string
	}{
		{scheduler.Alert{Kind: scheduler.AlertFailure, Job: "a", Run: &scheduler.Run{ID: "a-1", Status: scheduler.RunTimedOut}}, "a timed out", "#/jobs/a/runs/a-1"},
		{scheduler.Alert{Kind: scheduler.AlertFailure, Job: "a", Run: &scheduler.Run{Status: scheduler.RunLost}}, "a was lost", "#/jobs/a"},
		{scheduler.Alert{Kind: scheduler.AlertMissed, Job: "a", Run: &scheduler.Run{Ticks: 4}}, "a missed 4 ticks", "#/jobs/a"},
		{scheduler.Alert{Kind: scheduler.AlertMissed, Job: "a", Run: &scheduler.Run{Status: scheduler.RunUnknown, Ticks: 1}}, "a may not have run", "#/jobs/a"},
		{scheduler.Alert{Kind: scheduler.AlertMissed, Job: "a", Run: &scheduler.Run{Status: scheduler.RunUnknown, Ticks: 4}}, "a may not have run 4 ticks", "#/jobs/a"},
		{scheduler.Alert{Kind: scheduler.AlertSkipped, Job: "a", Run: &scheduler.Run{Ticks: 1}}, "a skipped a tick", "#/jobs/a"},
		{scheduler.Alert{Kind: scheduler.AlertSilence, Job: "a"}, "a has not succeeded in time", "#/jobs/a"},
		{scheduler.Alert{Kind: scheduler.AlertRecovery, Job: "a", Namespace: "shop"}, "a recovered (shop)", "#/jobs/a"},
		{scheduler.Alert{Kind: scheduler.AlertDataLoss}, "Redis may have lost writes", ""},
	} {
		if got := summary(c.alert); got != c.summary {
			t.Errorf("summary = %q, want %q", got, c.summary)
		}
		if got := link(dashboard, c.alert); got != dashboard+c.page {
			t.Errorf("%s: link = %q", c.summary, got)
		}
		if got := link("", c.alert); got != "" {
			t.Errorf("%s: link with no dashboard = %q", c.summary, got)
		}
	}
}

func TestHTTPErrorsHoldNoSecret(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Query().Get("answer") {
		case "missing":
			http.Error(w, "no route for "+r.URL.Path, http.StatusNotFound)
		case "redirect":
			http.Redirect(w, r, "/login", http.StatusFound)
		case "nothing":
			panic(http.ErrAbortHandler)
		}
	}))
	defer server.Close()
	for _, build := range []constructor{plainWebhook, Slack} {
		for url, want := range map[string]string{
			server.URL + "/s3cret?answer=missing":  "404 Not Found",
			server.URL + "/s3cret?answer=redirect": "302 Found",
			server.URL + "/s3cret?answer=nothing":  "EOF",
			"hooks.example/s3cret":                 "not an HTTP URL",
			"https://hooks.example/s3cret%zz":      "not an HTTP URL",
			"":                                     "not an HTTP URL",
		} {
			n, err := build(url, "")
			if err == nil {
				err = n.Notify(t.Context(), failed())
			}
			if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "s3cret") {
				t.Errorf("%s: error %v, want %q and no secret", url, err, want)
			}
		}
	}
}

func TestRetryAfterIsPassedOn(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Retry-After", "30")
		w.WriteHeader(http.StatusTooManyRequests)
	}))
	defer server.Close()
	for _, build := range []constructor{plainWebhook, Slack} {
		n, _ := build(server.URL, "")
		if err := n.Notify(t.Context(), failed()); retryafter.Of(err) != 30*time.Second {
			t.Errorf("%v asks for a wait of %v", err, retryafter.Of(err))
		}
	}
}

func TestWebhookStopsWithItsContext(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {
		cancel()
		<-t.Context().Done()
	}))
	t.Cleanup(server.Close)
	n, _ := plainWebhook(server.URL, "")
	if err := n.Notify(ctx, failed()); !errors.Is(err, context.Canceled) {
		t.Errorf("error = %v", err)
	}
}
