package notify

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/solocron/solocron/internal/delivery"
	"github.com/solocron/solocron/internal/retryafter"
	"github.com/solocron/solocron/scheduler"
)

const routingKey = "0123456789abcdef0123456789abcdef"

// eventsAPI keeps the open incidents by the rules of PagerDuty's Events API v2.
func eventsAPI(t *testing.T) (url string, open map[string]bool) {
	open = map[string]bool{}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var e struct {
			Key     string `json:"routing_key"`
			Action  string `json:"event_action"`
			Dedup   string `json:"dedup_key"`
			Payload struct {
				Summary, Source, Severity string
				Timestamp                 time.Time
			}
		}
		valid := json.NewDecoder(http.MaxBytesReader(w, r.Body, 512_000)).Decode(&e) == nil && e.Key == routingKey && e.Dedup != "" && len(e.Dedup) <= 255
		switch p := e.Payload; {
		case valid && e.Action == "resolve":
			delete(open, e.Dedup)
		case valid && e.Action == "trigger" && p.Summary != "" && len(p.Summary) <= 1024 && p.Source != "" && slices.Contains([]string{"critical", "error", "warning", "info"}, p.Severity):
			open[e.Dedup] = true
		default:
			w.WriteHeader(http.StatusBadRequest)
			return
		}
		w.WriteHeader(http.StatusAccepted)
	}))
	t.Cleanup(server.Close)
	return server.URL, open
}

func TestARecoveryResolvesItsOwnIncident(t *testing.T) {
	url, open := eventsAPI(t)
	pager, err := PagerDuty(PagerDutyOptions{Key: routingKey + "\n", URL: url}, dashboard)
	if err != nil || !delivery.TermsOf(Only(pager, nil)).Ordered {
		t.Fatal("no notifier that is ordered:", err)
	}
	long := strings.Repeat("é", 128)
	for i, step := range []struct {
		kind                scheduler.AlertKind
		namespace, job, key string
		open                int
	}{
		{"failure", "default", "a", "", 1},
		{"silence", "default", "a", "", 1},
		{"failure", "shop", "a", "", 2},
		{"failure", "default", long, long + "1", 3},
		{"failure", "default", long, long + "2", 4},
		{"missed", "default", "a", "", 5},
		{"outage", "default", "", "", 6},
		{"outage", "default", "", "", 6},
		{"outage_over", "default", "", "", 5},
		{"recovery", "default", "a", "", 4},
		{"recovery", "default", "a", "", 4},
		{"recovery", "default", long, long + "1", 3},
		{"data_loss", "default", "", "", 4},
	} {
		alert := failed()
		alert.Kind, alert.Namespace, alert.Job, alert.Key, alert.Reason = step.kind, step.namespace, step.job, step.key, strings.Repeat("é", 1000)
		if err := pager.Notify(t.Context(), alert); err != nil || len(open) != step.open {
			t.Fatalf("step %d: %v; these are open: %v", i, err, open)
		}
	}
}

func TestPagerDutyIsLeftAloneAfterAWrongKey(t *testing.T) {
	url, _ := eventsAPI(t)
	pager, _ := PagerDuty(PagerDutyOptions{Key: "hunter2", URL: url}, "")
	if err := pager.Notify(t.Context(), failed()); retryafter.Of(err) != badEventRest || strings.Contains(err.Error(), "hunter2") {
		t.Errorf("got %v", err)
	}
}

func TestAWaitInTheBodyOfA429(t *testing.T) {
	for body, want := range map[string]time.Duration{
		`{"message": "You are being rate limited.", "retry_after": 1.5}`: 1500 * time.Millisecond,
		`{"ok": false, "parameters": {"retry_after": 40}}`:               40 * time.Second,
		`{"retry_after": 1e300}`:                                         time.Hour,
		`<html>`:                                                         0,
	} {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { http.Error(w, body, http.StatusTooManyRequests) }))
		hook, _ := plainWebhook(server.URL, "")
		if err := hook.Notify(t.Context(), failed()); err == nil || retryafter.Of(err) != want {
			t.Errorf("%s: got %v and a wait of %v", body, err, retryafter.Of(err))
		}
		server.Close()
	}
}
