package web

import (
	"context"
	"errors"
	"net/http"
	"time"

	"github.com/solocron/solocron/internal/schedule"
)

func (h *handler) previewBackfill(ctx context.Context, w http.ResponseWriter, r *http.Request) error {
	query := r.URL.Query()
	from, to, err := h.parsePeriod(ctx, r.PathValue("job"), queryTime(query, "from"), queryTime(query, "to"))
	if err != nil {
		return err
	}
	ticks, err := h.scheduler.PreviewBackfill(ctx, r.PathValue("job"), from, to)
	return writeResult(w, ticks, err)
}

func (h *handler) backfill(ctx context.Context, w http.ResponseWriter, r *http.Request) error {
	var body struct {
		From string `json:"from"`
		To   string `json:"to"`
	}
	if err := readBody(w, r, &body); err != nil {
		return err
	}
	from, to, err := h.parsePeriod(ctx, r.PathValue("job"), body.From, body.To)
	if err != nil {
		return err
	}
	ticks, err := h.scheduler.Backfill(ctx, r.PathValue("job"), from, to)
	if err != nil {
		return err
	}
	return writeJSON(w, http.StatusAccepted, map[string]int{"ticks": ticks})
}

// parsePeriod reads the bounds of a job's backfill, each a time or a date in the job's zone.
func (h *handler) parsePeriod(ctx context.Context, name, fromText, toText string) (from, to time.Time, err error) {
	if fromText == "" || toText == "" {
		return from, to, invalid(`a backfill needs both "from" and "to"`)
	}
	job, err := h.scheduler.Job(ctx, name)
	if err != nil {
		return from, to, err
	}
	from, _, fromErr := parseSpan("from", fromText, job.Timezone)
	_, to, toErr := parseSpan("to", toText, job.Timezone)
	return from, to, errors.Join(fromErr, toErr)
}

// parseSpan returns the first and the last instant of a date in a zone. Of a time, both are that time.
func parseSpan(field, text, timezone string) (first, last time.Time, err error) {
	if t, err := parseTime(field, text); err == nil {
		return t, t, nil
	}
	date, err := time.Parse(time.DateOnly, text)
	if err != nil {
		return first, last, invalid("%s: must be a date such as 2030-01-31, or an RFC 3339 time with its offset such as 2030-01-31T02:30:00Z, not %.60q", field, text)
	}
	zone, err := schedule.LoadZone(timezone)
	if err != nil {
		return first, last, invalid("%s: %v", field, err)
	}
	first, last = schedule.Day(date, zone)
	return first, last, nil
}
