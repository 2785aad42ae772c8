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

// Audit returns the newest entries that a query selects. With no Limit, those are all.
func (c *Client) Audit(ctx context.Context, q scheduler.AuditQuery) (Trail, error) {
	all := Trail{Entries: []scheduler.AuditEntry{}}
	for {
		limit := pageSize
		if q.Limit > 0 {
			limit = min(limit, q.Limit-len(all.Entries))
		}
		page, err := get[Trail](ctx, c, "/api/v1/audit?"+
			query(limit, map[string]string{"since": timestamp(q.Since), "job": q.Job, "by": q.By, "action": string(q.Action), "cursor": all.Next}))
		if err != nil {
			return Trail{}, err
		}
		all = Trail{append(all.Entries, page.Entries...), page.Next}
		if all.Next == "" || q.Limit > 0 && len(all.Entries) >= q.Limit {
			return all, nil
		}
	}
}
