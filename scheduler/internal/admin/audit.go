package admin

import (
	"context"
	"log/slog"
	"math"
	"strconv"
	"time"

	"github.com/solocron/solocron/internal/jobname"
	"github.com/solocron/solocron/internal/scope"
	"github.com/solocron/solocron/scheduler/internal/model"
	"github.com/solocron/solocron/scheduler/internal/store"
)

// maxAuditReads bounds the batches that one page reads in search of entries.
const maxAuditReads = 20

type actorKey struct{}

// WithActor returns a context whose requests are made by someone.
func WithActor(ctx context.Context, name string) context.Context {
	return context.WithValue(ctx, actorKey{}, name)
}

// Actor returns who makes a context's requests, or "" if that is not known.
func Actor(ctx context.Context) string {
	name, _ := ctx.Value(actorKey{}).(string)
	return name
}

// logOf returns the log for a request.
func (a *Admin) logOf(ctx context.Context) *slog.Logger {
	if name := Actor(ctx); name != "" {
		return a.log.With("by", name)
	}
	return a.log
}

// newEntry returns the audit trail's entry for a request.
func (a *Admin) newEntry(ctx context.Context, action model.AuditAction, job, detail string) model.AuditEntry {
	return model.AuditEntry{ID: store.NewID(), Action: action, By: Actor(ctx), Replica: a.jobs.Replica, Job: job, Detail: detail}
}

// timeDetail returns some words and a time, or nothing if that is zero.
func timeDetail(words string, t time.Time) string {
	if t.IsZero() {
		return ""
	}
	return words + t.UTC().Format(time.RFC3339)
}

// An AuditQuery selects entries, newest first.
type AuditQuery struct {
	Limit   int
	Cursor  string
	Since   time.Time
	Actions []model.AuditAction
	Job, By string
}

// Audit returns a page of the audit trail and, unless it is the last, the next one's cursor.
func (a *Admin) Audit(ctx context.Context, q AuditQuery) (found []model.AuditEntry, next string, err error) {
	before := int64(math.MaxInt64)
	if q.Cursor != "" {
		if before, err = strconv.ParseInt(q.Cursor, 10, 64); err != nil || before < 0 {
			return nil, "", Refuse(ErrInvalid, "the cursor is not one that a page of the audit trail gave")
		}
	}
	visible, batch := scope.Of(ctx), MaxListed
	if visible == nil && q.Job == "" && q.By == "" {
		batch = q.Limit + 1
	}
	for range maxAuditReads {
		entries, err := store.Get(ctx, store.ReadTimeout, func(ctx context.Context) ([]model.AuditEntry, error) {
			return a.store.AuditEntries(ctx, q.Actions, q.Since.UnixMicro(), before, batch)
		})
		if err != nil {
			return nil, "", err
		}
		for _, entry := range entries {
			if q.matches(entry) && visible.Has(entry.Job) {
				if len(found) == q.Limit {
					return found, strconv.FormatInt(found[q.Limit-1].Micros, 10), nil
				}
				found = append(found, entry)
			}
			before = entry.Micros
		}
		if len(entries) < batch {
			return found, "", nil
		}
	}
	return found, strconv.FormatInt(before, 10), nil
}

// matches takes a job's entries for those of each of its instances, and the other way round.
func (q AuditQuery) matches(entry model.AuditEntry) bool {
	job, _ := jobname.Split(entry.Job)
	asked, _ := jobname.Split(q.Job)
	return (q.By == "" || entry.By == q.By) && (q.Job == "" || q.Job == entry.Job || q.Job == job || asked == entry.Job)
}
