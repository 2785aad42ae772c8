package scheduler

import (
	"context"
	"strings"
	"time"

	"github.com/solocron/solocron/internal/jobname"
	"github.com/solocron/solocron/scheduler/internal/admin"
	"github.com/solocron/solocron/scheduler/internal/model"
)

// maxActor bounds the bytes of an actor's name, which each of their runs carries.
const maxActor = 256

// WithActor returns a context whose requests are made in someone's name. The audit trail,
// and the runs and pauses that they ask for, have its first 256 bytes as By. The handler of
// package web takes it from a request's context, unless one of its own tokens was sent.
func WithActor(ctx context.Context, name string) context.Context {
	return admin.WithActor(ctx, strings.ToValidUTF8(name[:min(len(name), maxActor)], "\uFFFD"))
}

// AuditEntry tells who did what, and when.
type AuditEntry struct {
	Time    time.Time   `json:"time"` // by Redis's clock
	By      string      `json:"by"`   // empty if that is not known: see WithActor
	Action  AuditAction `json:"action"`
	Job     string      `json:"job"`           // empty for what is not one job's
	Key     string      `json:"key,omitempty"` // of an instance, whose Job is the bare name
	RunID   string      `json:"run_id,omitempty"`
	Lock    string      `json:"lock,omitempty"`
	Replica string      `json:"replica"` // the one that took the request, or has the config
	Detail  string      `json:"detail"`  // for people; its words may change
}

// AuditAction is a kind of entry in the audit trail. A later release may add to them.
type AuditAction string

// The actions.
const (
	AuditTrigger        = AuditAction(model.AuditTrigger)
	AuditBackfill       = AuditAction(model.AuditBackfill)
	AuditPause          = AuditAction(model.AuditPause)
	AuditResume         = AuditAction(model.AuditResume)
	AuditCancel         = AuditAction(model.AuditCancel)
	AuditRevoke         = AuditAction(model.AuditRevoke)
	AuditForget         = AuditAction(model.AuditForget)
	AuditRestore        = AuditAction(model.AuditRestore)
	AuditPutSchedule    = AuditAction(model.AuditPutSchedule)
	AuditDeleteSchedule = AuditAction(model.AuditDeleteSchedule)
	AuditConfig         = AuditAction(model.AuditConfig) // a job or a rule of access was added, changed or removed
)

// An AuditQuery selects entries of the audit trail, newest first.
type AuditQuery struct {
	// Limit defaults to 100, and is at most 1,000.
	Limit int
	// Cursor is as the previous page returned it.
	Cursor string
	Since  time.Time
	// Job is a job, with all its instances, or one instance, job@key.
	Job    string
	By     string
	Action AuditAction
}

// Audit returns a page of the audit trail and, unless it is the last, the next one's
// cursor. A page that selects by Job or By may be short and not the last.
func (s *Scheduler) Audit(ctx context.Context, q AuditQuery) (entries []AuditEntry, next string, err error) {
	limit, err := pageLimit(q.Limit)
	if err != nil {
		return nil, "", err
	}
	actions := model.AuditActions()
	if action := model.AuditAction(q.Action); action != "" {
		if err := oneOf(action, actions...); err != nil {
			return nil, "", admin.Refuse(ErrInvalid, "action "+err.Error())
		}
		actions = []model.AuditAction{action}
	}
	found, next, err := s.admin.Audit(ctx, admin.AuditQuery{Limit: limit, Cursor: q.Cursor, Since: q.Since, Actions: actions, Job: q.Job, By: q.By})
	entries = make([]AuditEntry, len(found))
	for i, e := range found {
		job, key := jobname.Split(e.Job)
		entries[i] = AuditEntry{
			Time: time.UnixMicro(e.Micros).UTC(), By: e.By, Action: AuditAction(e.Action), Job: job, Key: key,
			RunID: e.Run, Lock: e.Lock, Replica: e.Replica, Detail: e.Detail,
		}
	}
	return entries, next, err
}
