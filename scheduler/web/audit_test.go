package web

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/solocron/solocron/internal/test/redistest"
	"github.com/solocron/solocron/scheduler"
)

type trailPage struct {
	Entries    []scheduler.AuditEntry `json:"entries"`
	NextCursor string                 `json:"next_cursor"`
}

// trail reads the requests in the audit trail, two to a page, and lists them oldest first.
func (r *replica) trail(query string) (lines string) {
	r.t.Helper()
	for cursor := ""; ; {
		page := get[trailPage](r, "/api/v1/audit?limit=2&cursor="+cursor+"&"+query)
		for _, e := range page.Entries {
			if e.Action != scheduler.AuditConfig {
				lines = strings.Join(strings.Fields(fmt.Sprintln(e.By, e.Action, e.Job, e.Key)), " ") + ", " + lines
			}
		}
		if cursor = page.NextCursor; cursor == "" {
			return strings.TrimSuffix(lines, ", ")
		}
	}
}

func TestEachRequestThatTakesEffectIsInTheTrail(t *testing.T) {
	t.Parallel()
	digest, hourly := succeeding("digest"), succeeding("hourly")
	digest.Schedule, digest.Each, hourly.Schedule = nil, scheduler.Each{Stored: true}, []string{"0 0 1 1 *"}
	r := start(t, redistest.URL(t), "web-1", Config{}, exporting(nil), digest, hourly).ready()
	guarded := Handler(r.Scheduler, Config{Token: "all"})
	asToken := func(method, path, body string, code int) []byte {
		t.Helper()
		answer := header("Authorization", "Bearer all").send(guarded, method, "/api/v1"+path, body)
		equal(t, path, answer.Code, code)
		return answer.Body.Bytes()
	}
	ann := scheduler.WithActor(t.Context(), "ann")

	run := r.await(decode[map[string]string](t, asToken("POST", "/jobs/export/trigger", "", http.StatusAccepted))["run_id"], scheduler.RunRunning)
	asToken("POST", "/jobs/export/trigger", "", http.StatusConflict)
	must(t, r.Revoke(ann, "export"))
	equal(t, "the run's by", r.await(run.ID, scheduler.RunCanceled).By, "http.token")
	must(t, r.Pause(ann, "export", time.Hour, "a move"))
	paused := get[scheduler.JobStatus](r, "/api/v1/jobs/export")
	equal(t, "the pause's by", paused.Pause.By, "ann")
	contains(t, paused.Reason, "paused: a move (by ann, until ")
	must(t, r.Cancel(ann, "export"))
	asToken("POST", "/jobs/hourly/backfill", `{"from": "2020-01-01T00:00:00Z", "to": "2021-01-01T00:00:00Z"}`, http.StatusAccepted)
	for range 2 {
		asToken("PUT", "/jobs/digest/schedules/42", `{"schedule": "30 2 29 2 *"}`, http.StatusOK)
	}
	must(t, r.Pause(ann, "digest@42", 0, ""))
	asToken("DELETE", "/jobs/digest/schedules/42", "", http.StatusOK)
	r.call("POST", "/api/v1/resume", "", http.StatusOK)

	const ofDigest = "http.token put_schedule digest 42, ann pause digest 42, http.token delete_schedule digest 42"
	for query, want := range map[string]string{
		"":                           "http.token trigger export, ann revoke export, ann pause export, ann cancel export, http.token backfill hourly, " + ofDigest + ", resume",
		"job=digest":                 ofDigest,
		"job=digest@43":              "",
		"by=ann&job=digest@42":       "ann pause digest 42",
		"action=pause":               "ann pause export, ann pause digest 42",
		"since=2200-01-01T00:00:00Z": "",
	} {
		equal(t, query, r.trail(query), want)
	}
	entry := get[trailPage](r, "/api/v1/audit?action=revoke").Entries[0]
	if entry.RunID != run.ID || entry.Lock != "export" || entry.Replica != "web-1" || entry.Time.Before(*run.StartedAt) {
		t.Errorf("the revoke of %+v left %+v", run, entry)
	}
	equal(t, "detail", get[trailPage](r, "/api/v1/audit?action=pause&job=export").Entries[0].Detail, "for 1h: a move")
	r.call("GET", "/api/v1/audit?action=paws", "", http.StatusBadRequest)
	r.call("GET", "/api/v1/audit?cursor=x", "", http.StatusBadRequest)
}
