package web

import (
	"context"
	"net/http"

	"github.com/solocron/solocron/internal/outline"
	"github.com/solocron/solocron/scheduler"
)

func (h *handler) healthz(_ context.Context, w http.ResponseWriter, _ *http.Request) error {
	return writeOK(w, nil)
}

func (h *handler) readyz(_ context.Context, w http.ResponseWriter, _ *http.Request) error {
	return writeOK(w, h.scheduler.Ready())
}

func (h *handler) status(ctx context.Context, w http.ResponseWriter, _ *http.Request) error {
	status, err := h.scheduler.Status(ctx)
	if err != nil {
		return writeJSON(w, http.StatusServiceUnavailable, struct {
			Error string `json:"error"`
			scheduler.Status
		}{err.Error(), status})
	}
	return writeJSON(w, http.StatusOK, status)
}

func (h *handler) jobs(ctx context.Context, w http.ResponseWriter, r *http.Request) error {
	page, err := readPage(r.URL.Query())
	if err != nil {
		return err
	}
	jobs, next, err := h.scheduler.Jobs(ctx, page)
	return writeResult(w, struct {
		Jobs       []scheduler.JobStatus `json:"jobs"`
		NextCursor string                `json:"next_cursor"`
	}{orEmpty(jobs), next}, err)
}

func (h *handler) job(ctx context.Context, w http.ResponseWriter, r *http.Request) error {
	job, err := h.scheduler.Job(ctx, r.PathValue("job"))
	return writeResult(w, job, err)
}

func (h *handler) instances(ctx context.Context, w http.ResponseWriter, r *http.Request) error {
	query := r.URL.Query()
	limit, err := parseLimit(query.Get("limit"))
	if err != nil {
		return err
	}
	page, err := h.scheduler.Instances(ctx, r.PathValue("job"), scheduler.InstanceQuery{Limit: limit, Cursor: query.Get("cursor"), Prefix: query.Get("prefix")})
	return writeResult(w, page, err)
}

func (h *handler) runs(ctx context.Context, w http.ResponseWriter, r *http.Request) error {
	return writeRuns(w, r, func(query scheduler.HistoryQuery) ([]scheduler.Run, string, error) {
		return h.scheduler.History(ctx, r.PathValue("job"), query)
	})
}

func (h *handler) allRuns(ctx context.Context, w http.ResponseWriter, r *http.Request) error {
	return writeRuns(w, r, func(query scheduler.HistoryQuery) ([]scheduler.Run, string, error) {
		return h.scheduler.AllHistory(ctx, query)
	})
}

func writeRuns(w http.ResponseWriter, r *http.Request, read func(scheduler.HistoryQuery) ([]scheduler.Run, string, error)) error {
	query, err := readHistoryQuery(r.URL.Query())
	if err != nil {
		return err
	}
	runs, next, err := read(query)
	return writeResult(w, struct {
		Runs       []scheduler.Run `json:"runs"`
		NextCursor string          `json:"next_cursor"`
	}{orEmpty(runs), next}, err)
}

func (h *handler) run(ctx context.Context, w http.ResponseWriter, r *http.Request) error {
	run, err := h.scheduler.Record(ctx, r.PathValue("id"))
	return writeResult(w, run, err)
}

func serveOutline(ctx context.Context, w http.ResponseWriter, _ *http.Request) error {
	source := outline.FromContext(ctx)
	if source == nil {
		return refuse(http.StatusNotFound, "this replica's jobs come from a program, and not from a config")
	}
	config, err := source()
	if err != nil {
		return refuse(http.StatusInternalServerError, "the config has no outline: %v", err)
	}
	return writeJSON(w, http.StatusOK, config)
}

func (h *handler) locks(ctx context.Context, w http.ResponseWriter, _ *http.Request) error {
	locks, err := h.scheduler.Locks(ctx)
	return writeResult(w, map[string][]scheduler.Lock{"locks": orEmpty(locks)}, err)
}

func (h *handler) lock(ctx context.Context, w http.ResponseWriter, r *http.Request) error {
	lock, err := h.scheduler.Lock(ctx, r.PathValue("name"))
	return writeResult(w, lock, err)
}
