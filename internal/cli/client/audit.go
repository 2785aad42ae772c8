package client

import (
	"context"

	"github.com/solocron/solocron/scheduler"
)

// Trail is entries of the audit trail, newest first.
type Trail struct {
	Entries []scheduler.AuditEntry `json:"entries"`
	Next    string                 `json:"next_cursor"` // Next is empty if there are no more.
}

func (t Trail) extent() (int, string) { return len(t.Entries), t.Next }

// Audit returns the newest entries that a query selects. With no Limit, those are all.
func (c *Client) Audit(ctx context.Context, q scheduler.AuditQuery) (Trail, error) {
	all := Trail{Entries: []scheduler.AuditEntry{}}
	fields := map[string]string{"since": timestamp(q.Since), "job": q.Job, "by": q.By, "action": string(q.Action)}
	for page, err := range pages[Trail](ctx, c, "/api/v1/audit", q.Limit, fields) {
		if err != nil {
			return Trail{}, err
		}
		all = Trail{append(all.Entries, page.Entries...), page.Next}
	}
	return all, nil
}
