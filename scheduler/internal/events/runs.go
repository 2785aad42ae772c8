package events

import (
	"context"
	"log/slog"
	"time"

	"github.com/solocron/solocron/internal/runstatus"
	"github.com/solocron/solocron/scheduler/internal/model"
	"github.com/solocron/solocron/scheduler/internal/policy"
)

// Started tells of a run that starts on this replica, and how late.
func (e *Emitter) Started(ctx context.Context, job string, run *model.LiveRun, late time.Duration) {
	r := run.Record(runstatus.Running)
	if e.log.Enabled(ctx, slog.LevelInfo) {
		e.log.LogAttrs(ctx, slog.LevelInfo, "run started", runAttrs(job, r)...)
	}
	e.Emit(Event{Kind: Started, Job: job, Record: r, Duration: late})
}

// LeaseLost tells of a run that was stopped for want of its lease. It does not
// wait for the run's record, since Redis is likely to be away.
func (e *Emitter) LeaseLost(ctx context.Context, job string, run *model.LiveRun, reason string) {
	r := run.Record(runstatus.Lost)
	r.Error = reason
	e.log.LogAttrs(ctx, slog.LevelError, "lease lost; the run was stopped", append(runAttrs(job, r), slog.String("reason", reason))...)
	e.Emit(Event{Kind: LeaseLost, Job: job, Record: r})
}

// Recorded tells of the records that this replica has committed.
func (e *Emitter) Recorded(job string, records []model.Record) {
	for _, r := range records {
		e.logRecord(job, r)
		e.Emit(Event{Kind: Recorded, Job: job, Record: r})
	}
}

func (e *Emitter) logRecord(job string, r model.Record) {
	ctx, level := context.Background(), r.Status.Level()
	switch {
	case r.Status == runstatus.Skipped && policy.IsPauseReason(r.Error):
		level = slog.LevelDebug
	case r.Status == runstatus.Skipped && r.Started != 0: // the task's own word
		level = slog.LevelInfo
	case r.Status == runstatus.Succeeded && r.Error != "": // something of it was cut short
		level = slog.LevelWarn
	}
	if !e.log.Enabled(ctx, level) {
		return
	}
	subject, attrs := "run ", runAttrs(job, r)
	if r.Started == 0 {
		subject = "tick "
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
	e.log.LogAttrs(ctx, level, subject+string(r.Status), attrs...)
}

func runAttrs(job string, r model.Record) []slog.Attr {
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
	if r.Cause != model.BySchedule {
		attrs = append(attrs, slog.String("cause", string(r.Cause)))
	}
	return attrs
}
