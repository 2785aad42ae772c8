package web

import (
	"net/http"
	"testing"
	"time"

	"github.com/solocron/solocron/internal/test/redistest"
	"github.com/solocron/solocron/scheduler"
)

func TestSchedulesAndParams(t *testing.T) {
	t.Parallel()
	digest := succeeding("digest")
	digest.Schedule, digest.Each, digest.Params = nil, scheduler.Each{Stored: true}, map[string]scheduler.Param{"email": {Required: true}}
	r := start(t, redistest.URL(t), "a", Config{}, digest, succeeding("plain")).ready()
	const schedules, email = "/api/v1/jobs/digest/schedules", `"params": {"email": "<a@example.com>"}`

	answer := r.call("PUT", schedules+"/42", `{"schedule": "0 9 * * *", "timezone": "Asia/Tokyo", "start": "2100-01-01T09:00:00+09:00", `+email+`}`, http.StatusOK)
	equal(t, "the next run", *decode[scheduler.Schedule](t, answer).NextRun, time.Date(2100, 1, 1, 0, 0, 0, 0, time.UTC))
	equal(t, "the answer to its own answer", string(r.call("PUT", schedules+"/42", string(answer), http.StatusOK)), string(answer))
	equal(t, "the schedule", string(r.call("GET", schedules+"/42", "", http.StatusOK)), string(answer))

	for body, want := range map[string]string{
		`{"schedule": "@daily"}`:                                    `param \"email\" is required`,
		`{"schedule": "@daily", "params": {"email": 7}}`:            `param \"email\" must be a JSON string`,
		`{"schedule": "@daily", "params": {"mail": "a"}}`:           `unknown param \"mail\"`,
		"{\"schedule\": \"@daily\", \"params\": {\"a\": \"\xe9\"}}": "not UTF-8",
		`{` + email + `}`: "schedule: must be",
		`{"schedule": 5}`: "schedule: must be a string, or a list",
		`{"schedule": "61 * * * *", ` + email + `}`:                                          "minute field",
		`{"schedule": "@at 2001-01-01 00:00", ` + email + `}`:                                "catch_up_window",
		`{"schedule": "@daily", "key": "43", ` + email + `}`:                                 "but the path has",
		`{"schedule": "@daily", "end": "tomorrow", ` + email + `}`:                           "end: must be an RFC 3339 time",
		`{"schedule": "@at 2100-01-01 00:00", "end": "2099-01-01T00:00:00Z", ` + email + `}`: "not between start and end",
	} {
		contains(t, r.call("PUT", schedules+"/42", body, http.StatusBadRequest), want)
	}
	contains(t, r.call("PUT", schedules+"/a%20b", `{"schedule": "@daily"}`, http.StatusBadRequest), "key: may hold")
	contains(t, r.call("PUT", "/api/v1/jobs/plain/schedules/42", `{"schedule": "@daily"}`, http.StatusBadRequest), "each: stored")

	many := `{"schedules": [{"key": "1", "schedule": "@daily", ` + email + `}, {"key": 2}, {"key": "1", "schedule": "@yearly", ` + email + `}, {"key": "3"}]}`
	contains(t, r.call("POST", schedules, many, http.StatusOK), `{"stored":2,"refused":[{"index":1,"error":"key: must be a string, not a JSON number"},{"index":3,`)
	contains(t, r.call("GET", schedules+"?limit=1", "", http.StatusOK), `"key":"1","schedule":["@yearly"]`)
	contains(t, r.call("GET", schedules+"?cursor=1", "", http.StatusOK), `{"schedules":[{"key":"42"`)

	run := r.trigger("digest@42", scheduler.RunSucceeded)
	equal(t, "the run", run.Job+" "+run.Key+" "+run.Param("email"), "digest 42 <a@example.com>")
	contains(t, r.call("POST", "/api/v1/jobs/digest@42/trigger", `{"params": {"email": null}}`, http.StatusBadRequest), `param \"email\"`)
	later := decode[map[string]string](t, r.call("POST", "/api/v1/jobs/digest@42/trigger", `{"not_before": "2099-01-01T00:00:00Z"}`, http.StatusAccepted))
	equal(t, "the postponed run's tick", r.await(later["run_id"], scheduler.RunQueued).Scheduled.Year(), 2099)
	equal(t, "the instances", *get[scheduler.JobStatus](r, "/api/v1/jobs/digest").Instances, 2)
	equal(t, "the jobs in the status", get[scheduler.Status](r, "/status").JobsTotal, 2)

	r.call("DELETE", schedules+"/42", "", http.StatusOK)
	for _, path := range []string{schedules + "/42", "/api/v1/jobs/digest@42", "/api/v1/jobs/digest@42/runs", "/api/v1/runs/" + run.ID} {
		r.call("GET", path, "", http.StatusNotFound)
	}
}
