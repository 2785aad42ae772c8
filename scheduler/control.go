package scheduler

import (
	"context"
	"maps"
	"time"

	"github.com/solocron/solocron/scheduler/internal/admin"
)

// Trigger queues a run of a job and returns its id. The run is told at as its
// tick, or the present second if at is zero. It is ErrConflict if the job is
// paused or disabled, or running under OverlapSkip.
//
// As with every request, if ctx ends or Redis does not answer, the error leaves
// open whether the request took effect.
func (s *Scheduler) Trigger(ctx context.Context, name string, at time.Time) (runID string, err error) {
	return s.TriggerWith(ctx, name, TriggerOptions{At: at})
}

// TriggerOptions says more of a run that is triggered. The zero value asks for one now.
type TriggerOptions struct {
	// At is the tick that the run is told, which must not be in the future. It defaults
	// to the second in which the run may start.
	At time.Time
	// NotBefore has the run wait in Redis until then, holding up no tick. When its time
	// comes, it waits for any run or pause of the job. A job can have 100 such runs.
	NotBefore time.Time
	// Params holds values for Job.Params. They override a stored instance's own.
	Params map[string]string
}

// TriggerWith is Trigger with options. It is ErrInvalid if a param is unknown, missing
// or ill-formed, or if the job has instances and name is not that of one, job@key.
func (s *Scheduler) TriggerWith(ctx context.Context, name string, options TriggerOptions) (runID string, err error) {
	if err := checkTime("not_before", options.NotBefore); err != nil {
		return "", admin.Refuse(ErrInvalid, err.Error())
	}
	return s.admin.Trigger(ctx, name, options.At, options.NotBefore, maps.Clone(options.Params))
}

// Backfill queues a job's past ticks from one time through another, at most
// 1,000, to run again in order. It returns how many there are.
func (s *Scheduler) Backfill(ctx context.Context, name string, from, to time.Time) (ticks int, err error) {
	return s.admin.Backfill(ctx, name, from, to)
}

// Ticks sums up the ticks of a backfill.
type Ticks struct {
	Count int       `json:"ticks"`
	First time.Time `json:"first"`
	Last  time.Time `json:"last"`
}

// PreviewBackfill returns the ticks that Backfill would queue, and changes nothing.
func (s *Scheduler) PreviewBackfill(ctx context.Context, name string, from, to time.Time) (Ticks, error) {
	item, err := s.admin.PreviewBackfill(ctx, name, from, to)
	if err != nil {
		return Ticks{}, err
	}
	return Ticks{int(item.Total), item.Tick.Time(), max(item.Tick, item.Through).Time()}, nil
}

// CancelBackfill is Cancel for only the runs of a job's backfills, and those that another job's
// backfill has chained. It is ErrConflict if there are none.
func (s *Scheduler) CancelBackfill(ctx context.Context, name string) error {
	return s.admin.CancelBackfill(ctx, name)
}

// Cancel stops a job's run, which is not retried, and drops what is queued or
// postponed. As with Pause and History, the bare name of a job covers all its instances.
func (s *Scheduler) Cancel(ctx context.Context, name string) error { return s.admin.Cancel(ctx, name) }

// CancelRun stops one run, or drops it if it has not started, and leaves the job's other
// work. It is ErrConflict if the run is over.
func (s *Scheduler) CancelRun(ctx context.Context, runID string) error {
	return s.admin.CancelRun(ctx, runID)
}

// Revoke takes a lock from whoever holds it, a job or a program. The holder is
// told to stop, and the lock frees when it has, or at its TTL.
func (s *Scheduler) Revoke(ctx context.Context, name string) error {
	return s.admin.Revoke(ctx, name, 0)
}

// RevokeFence is Revoke for one grant of the lock. It is ErrConflict if that is over,
// so a late request cannot hit the next holder.
func (s *Scheduler) RevokeFence(ctx context.Context, name string, fence int64) error {
	if fence <= 0 {
		return admin.Refuse(ErrInvalid, "fence must be more than zero")
	}
	return s.admin.Revoke(ctx, name, fence)
}

// Pause keeps a job from starting for d, or until it is resumed if d is zero. A
// run in progress goes on, and ticks are recorded as skipped.
func (s *Scheduler) Pause(ctx context.Context, name string, d time.Duration, reason string) error {
	return s.admin.Pause(ctx, name, d, reason)
}

// PauseAll pauses every job, present and future, apart from any job's own pause.
func (s *Scheduler) PauseAll(ctx context.Context, d time.Duration, reason string) error {
	return s.admin.PauseAll(ctx, d, reason)
}

// Resume ends a job's own pause. The ticks that it skipped are not caught up.
func (s *Scheduler) Resume(ctx context.Context, name string) error { return s.admin.Resume(ctx, name) }

// ResumeAll ends the pause of all jobs, and leaves each job's own.
func (s *Scheduler) ResumeAll(ctx context.Context) error { return s.admin.ResumeAll(ctx) }

// ForgetReplica vouches that a silent replica, given by its name or id, is dead.
// Nothing waits for it any longer, and its runs are recorded as lost. If it is
// only cut off, a job may then run twice at once. If it has commands in containers,
// over SSH or in pods, the call first waits for their end, which takes up to 31 seconds.
// The instances that have its name are removed, even if it has long left the cluster.
//
// It returns ErrConflict for a live replica, or a name that several silent ones have.
func (s *Scheduler) ForgetReplica(ctx context.Context, nameOrID string) error {
	return s.admin.ForgetReplica(ctx, nameOrID)
}
