package scheduler

import (
	"log/slog"
	"time"

	"github.com/solocron/solocron/internal/policy"
	"github.com/solocron/solocron/internal/store"
)

// publish tells the log and the observers what a committed plan recorded.
func (e *engine) publish(j *job, plan *policy.Plan) {
	e.publishOutcomes(j.Name, plan.Outcomes)
	if len(plan.Alerts) > 0 {
		e.courier.bell.ring()
	}
}

func (s *Scheduler) publishOutcomes(job string, outcomes []store.Record) {
	for _, r := range outcomes {
		s.logOutcome(job, r)
		if len(s.observers.all()) > 0 {
			s.observers.emit(Event{Kind: EventRecorded, Run: newRun(job, r)})
		}
	}
}

func (s *Scheduler) logOutcome(job string, r store.Record) {
	level := slog.LevelError
	switch r.Status {
	case store.Succeeded:
		level = slog.LevelInfo
	case store.Skipped, store.Canceled, store.Interrupted, store.Missed:
		level = slog.LevelWarn
	}
	if r.Status == store.Skipped && policy.IsPauseReason(r.Error) {
		level = slog.LevelDebug
	}
	if !s.log.Enabled(s.interrupted, level) {
		return
	}
	message, attrs := "run "+r.Status, runAttrs(job, r)
	if r.Started == 0 {
		message = "tick " + r.Status
		if r.More > 0 {
			attrs = append(attrs, slog.Int64("ticks", r.More+1), slog.Time("through", r.Through.Time()))
		}
	} else {
		attrs = append(attrs, slog.Duration("took", r.Finished.Sub(r.Started)))
	}
	if r.Error != "" {
		attrs = append(attrs, slog.String("reason", r.Error))
	}
	if r.Retry != "" {
		attrs = append(attrs, slog.String("retry", r.Retry))
	}
	s.log.LogAttrs(s.interrupted, level, message, attrs...)
}

func runAttrs(job string, r store.Record) []slog.Attr {
	attrs := append(make([]slog.Attr, 0, 8), slog.String("job", job))
	if r.Started != 0 {
		attrs = append(attrs, slog.String("run", r.ID))
	}
	attrs = append(attrs, slog.String("scheduled", r.Tick.Time().Format(time.RFC3339)))
	if r.Fence != 0 {
		attrs = append(attrs, slog.Int64("fence", r.Fence))
	}
	if r.Attempt > 1 {
		attrs = append(attrs, slog.Int("attempt", r.Attempt))
	}
	if r.Cause != store.BySchedule {
		attrs = append(attrs, slog.String("cause", r.Cause))
	}
	return attrs
}

func (e *engine) publishStart(r *run) {
	if e.log.Enabled(e.runContext, slog.LevelInfo) {
		e.log.LogAttrs(e.runContext, slog.LevelInfo, "run started", runAttrs(r.job.Name, r.live.Record(store.Running))...)
	}
	if len(e.observers.all()) > 0 {
		late := max(-e.clock.until(r.live.Ready), 0)
		e.observers.emit(Event{Kind: EventStarted, Run: newRun(r.job.Name, r.live.Record(store.Running)), Duration: late})
	}
}

// publishLoss does not wait for the record, since Redis is likely to be away.
func (e *engine) publishLoss(r *run) {
	record := r.live.Record(store.Lost)
	record.Error = r.result.Error
	attrs := append(runAttrs(r.job.Name, record), slog.String("reason", record.Error))
	e.log.LogAttrs(e.runContext, slog.LevelError, "lease lost; the run was stopped", attrs...)
	e.observers.emit(Event{Kind: EventLeaseLost, Run: newRun(r.job.Name, record)})
}
