package web

import (
	"context"
	"net/http"

	"github.com/solocron/solocron/scheduler"
)

func (h *handler) audit(ctx context.Context, w http.ResponseWriter, r *http.Request) error {
	query := r.URL.Query()
	page, err := readHistoryQuery(query)
	if err != nil {
		return err
	}
	job := query.Get("job")
	if job != "" {
		if err := permitOf(ctx).check(Operation{ActionRead, jobNamed(job)}); err != nil {
			return err
		}
	}
	entries, next, err := h.scheduler.Audit(ctx, scheduler.AuditQuery{
		Limit: page.Limit, Cursor: page.Cursor, Since: page.Since, Job: job, By: query.Get("by"), Action: scheduler.AuditAction(query.Get("action")),
	})
	return writeResult(w, struct {
		Entries    []scheduler.AuditEntry `json:"entries"`
		NextCursor string                 `json:"next_cursor"`
	}{entries, next}, err)
}
