package web

import (
	"context"
	"errors"
	"net/http"
	"strings"
	"time"

	"github.com/solocron/solocron/internal/duration"
	"github.com/solocron/solocron/internal/far"
	"github.com/solocron/solocron/scheduler"
	"github.com/solocron/solocron/scheduler/internal/model"
)

func (h *handler) trigger(ctx context.Context, w http.ResponseWriter, r *http.Request) error {
	var body struct {
		At        string `json:"at"`
		NotBefore string `json:"not_before"`
		Params    params `json:"params"`
	}
	if err := readBody(w, r, &body); err != nil {
		return err
	}
	at, atErr := parseTime("at", body.At)
	notBefore, notBeforeErr := parseTime("not_before", body.NotBefore)
	if err := errors.Join(atErr, notBeforeErr); err != nil {
		return err
	}
	id, err := h.scheduler.TriggerWith(ctx, r.PathValue("job"), scheduler.TriggerOptions{At: at, NotBefore: notBefore, Params: body.Params})
	if err != nil {
		return err
	}
	return writeJSON(w, http.StatusAccepted, map[string]string{"run_id": id})
}

func (h *handler) pause(ctx context.Context, w http.ResponseWriter, r *http.Request) error {
	return pauseWith(w, r, func(d time.Duration, reason string) error {
		return h.scheduler.Pause(ctx, r.PathValue("job"), d, reason)
	})
}

func (h *handler) pauseAll(ctx context.Context, w http.ResponseWriter, r *http.Request) error {
	return pauseWith(w, r, func(d time.Duration, reason string) error {
		return h.scheduler.PauseAll(ctx, d, reason)
	})
}

func pauseWith(w http.ResponseWriter, r *http.Request, pause func(time.Duration, string) error) error {
	var body struct {
		For    string `json:"for"`
		Reason string `json:"reason"`
	}
	err := readBody(w, r, &body)
	if err != nil {
		return err
	}
	var d time.Duration
	if body.For != "" {
		if d, err = duration.Parse(body.For); err != nil {
			return invalid("for: %.200v", err)
		}
		if d <= 0 {
			return invalid("for: must be more than zero; leave it out to pause until resumed")
		}
	}
	return writeOK(w, pause(d, body.Reason))
}

// An outcome answers a request that succeeds even if it finds nothing to do.
type outcome struct {
	OK bool `json:"ok"`
	// Changed is nil if it cannot be told.
	Changed *bool `json:"changed,omitempty"`
	// Paused says that a job that was resumed is still held by a wider pause.
	Paused bool `json:"paused,omitempty"`
}

func (h *handler) resume(ctx context.Context, w http.ResponseWriter, r *http.Request) error {
	if err := readBody(w, r, &struct{}{}); err != nil {
		return err
	}
	name, answer := r.PathValue("job"), outcome{OK: true}
	if before, err := h.scheduler.Job(ctx, name); err == nil {
		answer.Changed = new(before.Pause != nil && before.Pause.Scope == name)
	}
	if err := h.scheduler.Resume(ctx, name); err != nil {
		return err
	}
	after, _ := h.scheduler.Job(ctx, name) // The pause has ended, whatever becomes of this.
	answer.Paused = after.Pause != nil
	return writeJSON(w, http.StatusOK, answer)
}

func (h *handler) resumeAll(ctx context.Context, w http.ResponseWriter, r *http.Request) error {
	if err := readBody(w, r, &struct{}{}); err != nil {
		return err
	}
	answer := outcome{OK: true}
	if before, err := h.scheduler.Status(ctx); err == nil {
		answer.Changed = new(before.Pause != nil)
	}
	return writeResult(w, answer, h.scheduler.ResumeAll(ctx))
}

func (h *handler) cancel(ctx context.Context, w http.ResponseWriter, r *http.Request) error {
	var body struct {
		RunID    *string `json:"run_id"`
		Backfill bool    `json:"backfill"`
	}
	err := readBody(w, r, &body)
	if err != nil {
		return err
	}
	name, changed := r.PathValue("job"), new(true)
	switch {
	case body.RunID != nil && body.Backfill:
		err = invalid("give run_id or backfill, not both")
	case body.RunID != nil:
		err = h.cancelRun(ctx, name, *body.RunID)
	case body.Backfill:
		err = h.scheduler.CancelBackfill(ctx, name)
	default:
		changed = h.hasWork(ctx, name)
		err = h.scheduler.Cancel(ctx, name)
	}
	return writeResult(w, outcome{OK: true, Changed: changed}, err)
}

func (h *handler) cancelRun(ctx context.Context, job, runID string) error {
	// The caller's right is over the job in the path.
	if !hasRun(job, runID) {
		return invalid("run_id: %.300q is no run of %q", runID, job)
	}
	return h.scheduler.CancelRun(ctx, runID)
}

// hasRun reports whether an id is that of a run of a job, or of one of its instances.
func hasRun(job, runID string) bool {
	owner := model.JobOf(runID)
	return owner == job || jobNamed(owner) == job
}

// hasWork reports whether a job has a run or a queue. It returns nil if it cannot tell, as for instances that may have queues.
func (h *handler) hasWork(ctx context.Context, name string) *bool {
	job, err := h.scheduler.Job(ctx, name)
	busy := job.State == scheduler.StateRunning || job.Queued > 0
	if err != nil || job.Instances != nil && !busy {
		return nil
	}
	return &busy
}

// forget has longer than other requests, since it waits out the replica's far commands.
func (h *handler) forget(_ context.Context, w http.ResponseWriter, r *http.Request) error {
	ctx, cancel := context.WithTimeout(r.Context(), requestTimeout+far.MaxAfterlife)
	defer cancel()
	control := http.NewResponseController(w) // A writer that cannot set deadlines keeps those of its server.
	_ = control.SetWriteDeadline(time.Now().Add(writeTimeout + far.MaxAfterlife))
	_ = control.SetReadDeadline(time.Now().Add(writeTimeout + far.MaxAfterlife))
	return serveAction(w, r, func() error { return h.scheduler.ForgetReplica(ctx, r.PathValue("replica")) })
}

// revoke finds its own suffix, because a lock's name may hold slashes and some
// proxies unescape them.
func (h *handler) revoke(ctx context.Context, w http.ResponseWriter, r *http.Request) error {
	name, ok := strings.CutSuffix(r.PathValue("name"), "/revoke")
	if !ok || !strings.HasSuffix(r.URL.EscapedPath(), "/revoke") {
		return wrongMethod(http.MethodGet)(ctx, w, r)
	}
	// The right that is needed is over the holder's job, which only Redis knows. To a caller who
	// lacks it the lock looks free, and the answer then depends on the name alone.
	permit := permitOf(ctx)
	ctx = permit.confine(ctx, ActionControl)
	var body struct {
		Fence *int64 `json:"fence"`
	}
	err := readBody(w, r, &body)
	if err == nil && body.Fence == nil {
		err = h.scheduler.Revoke(ctx, name)
	} else if err == nil {
		err = h.scheduler.RevokeFence(ctx, name, *body.Fence)
	}
	if err != nil && !permit.may(ActionControl, jobNamed(name)) {
		return permit.check(Operation{ActionControl, jobNamed(name)})
	}
	return writeOK(w, err)
}

// serveAction serves an operation that takes no arguments. It refuses any, so that
// {"job": "backup"} sent to /api/v1/resume does not resume everything.
func serveAction(w http.ResponseWriter, r *http.Request, operation func() error) error {
	if err := readBody(w, r, &struct{}{}); err != nil {
		return err
	}
	return writeOK(w, operation())
}
