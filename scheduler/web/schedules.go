package web

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"slices"

	"github.com/solocron/solocron/scheduler"
)

// scheduleBody is a schedule as it is put. It takes all that an answer has, so that one can be sent back.
type scheduleBody struct {
	Job      string          `json:"job"`
	Key      string          `json:"key"`
	Schedule expressions     `json:"schedule"`
	Timezone string          `json:"timezone"`
	Params   params          `json:"params"`
	Start    string          `json:"start"`
	End      string          `json:"end"`
	NextRun  json.RawMessage `json:"next_run"`
}

func (b scheduleBody) parse(job string) (scheduler.Schedule, error) {
	if b.Job != "" && b.Job != job {
		return scheduler.Schedule{}, invalid("job: is %.140q, but this is put for %q", b.Job, job)
	}
	start, startErr := parseTime("start", b.Start)
	end, endErr := parseTime("end", b.End)
	return scheduler.Schedule{Key: b.Key, Schedule: b.Schedule, Timezone: b.Timezone, Params: b.Params, Start: start, End: end}, errors.Join(startErr, endErr)
}

// expressions is a list, for which one text can stand.
type expressions []string

func (e *expressions) UnmarshalJSON(data []byte) error {
	if data[0] == '"' {
		data = slices.Concat([]byte("["), data, []byte("]"))
	}
	if json.Unmarshal(data, (*[]string)(e)) != nil {
		return invalid("schedule: must be a string, or a list of them")
	}
	return nil
}

func (h *handler) putSchedule(ctx context.Context, w http.ResponseWriter, r *http.Request) error {
	var body scheduleBody
	if err := readBody(w, r, &body); err != nil {
		return err
	}
	job, key := r.PathValue("job"), r.PathValue("key")
	if body.Key = cmp.Or(body.Key, key); body.Key != key {
		return invalid("key: is %.140q, but the path has %.140q", body.Key, key)
	}
	schedule, err := body.parse(job)
	if err == nil {
		schedule, err = h.scheduler.PutSchedule(ctx, job, schedule)
	}
	return writeResult(w, schedule, err)
}

// A refusedSchedule is one of a list that was not stored.
type refusedSchedule struct {
	Index int    `json:"index"`
	Error string `json:"error"`
}

func (h *handler) putSchedules(ctx context.Context, w http.ResponseWriter, r *http.Request) error {
	var body struct {
		Schedules []json.RawMessage `json:"schedules"`
	}
	if err := readBody(w, r, &body); err != nil {
		return err
	}
	if len(body.Schedules) == 0 || len(body.Schedules) > maxLimit {
		return invalid("schedules: must be a list of 1 to %d, not %d", maxLimit, len(body.Schedules))
	}
	job, errs := r.PathValue("job"), make([]error, len(body.Schedules))
	var schedules []scheduler.Schedule
	var indexes []int
	for i, data := range body.Schedules {
		var one scheduleBody
		var schedule scheduler.Schedule
		if errs[i] = decodeObject(data, "a schedule", &one); errs[i] == nil {
			schedule, errs[i] = one.parse(job)
		}
		if errs[i] == nil {
			schedules, indexes = append(schedules, schedule), append(indexes, i)
		}
	}
	refusals, err := h.scheduler.PutSchedules(ctx, job, schedules)
	if err != nil {
		return err
	}
	for i, refusal := range refusals {
		errs[indexes[i]] = refusal
	}

	refused := []refusedSchedule{}
	for i, err := range errs {
		if err != nil {
			refused = append(refused, refusedSchedule{i, err.Error()})
		}
	}
	return writeJSON(w, http.StatusOK, struct {
		Stored  int               `json:"stored"`
		Refused []refusedSchedule `json:"refused"`
	}{len(errs) - len(refused), refused})
}

func (h *handler) schedule(ctx context.Context, w http.ResponseWriter, r *http.Request) error {
	schedule, err := h.scheduler.Schedule(ctx, r.PathValue("job"), r.PathValue("key"))
	return writeResult(w, schedule, err)
}

func (h *handler) schedules(ctx context.Context, w http.ResponseWriter, r *http.Request) error {
	page, err := readPage(r.URL.Query())
	if err != nil {
		return err
	}
	schedules, next, err := h.scheduler.Schedules(ctx, r.PathValue("job"), page)
	return writeResult(w, struct {
		Schedules  []scheduler.Schedule `json:"schedules"`
		NextCursor string               `json:"next_cursor"`
	}{schedules, next}, err)
}

func (h *handler) deleteSchedule(ctx context.Context, w http.ResponseWriter, r *http.Request) error {
	return serveAction(w, r, func() error { return h.scheduler.DeleteSchedule(ctx, r.PathValue("job"), r.PathValue("key")) })
}
