// Package runstatus is the one list of the statuses that a run can have, with
// what each means for retries, logs, alerts and colours. The scheduler, the
// command line, the dashboard and the metrics all read it. Its tests hold the
// exported constants, the OpenAPI description and the manual to it.
package runstatus

import (
	"cmp"
	"log/slog"
	"slices"
)

// A Status says how a run stands, or how it ended. Its text is stored in Redis
// and shown in the API, so it never changes.
type Status string

// The statuses. Each has a row in the table below.
const (
	Queued      Status = "queued"
	Running     Status = "running"
	Succeeded   Status = "succeeded"
	Failed      Status = "failed"
	TimedOut    Status = "timed_out"
	Canceled    Status = "canceled"
	Interrupted Status = "interrupted"
	Lost        Status = "lost"
	Skipped     Status = "skipped"
	Missed      Status = "missed"
	Unknown     Status = "unknown"
)

// A Color is that of a status in a terminal.
type Color int

// The colours.
const (
	Yellow Color = iota
	Green
	Cyan
	Red
)

// A Tone is the CSS class that colours a status in the dashboard.
type Tone string

// The tones, which scheduler/web/ui/base.css defines.
const (
	Quiet Tone = "quiet"
	Busy  Tone = "busy"
	Good  Tone = "good"
	Warn  Tone = "warn"
	Bad   Tone = "bad"
)

// A row is all that is known of one status. The methods of Status explain its fields.
type row struct {
	status  Status
	open    bool
	failure bool
	healthy bool
	level   slog.Level
	color   Color
	tone    Tone
	phrase  string
}

// table is in the order in which users are offered the statuses.
var table = []row{
	{status: Queued, open: true, level: slog.LevelInfo, color: Yellow, tone: Quiet},
	{status: Running, open: true, level: slog.LevelInfo, color: Cyan, tone: Busy},
	{status: Succeeded, healthy: true, level: slog.LevelInfo, color: Green, tone: Good},
	{status: Failed, failure: true, level: slog.LevelError, color: Red, tone: Bad, phrase: "failed"},
	{status: TimedOut, failure: true, level: slog.LevelError, color: Red, tone: Bad, phrase: "timed out"},
	{status: Canceled, healthy: true, level: slog.LevelWarn, color: Yellow, tone: Quiet, phrase: "was canceled"},
	{status: Interrupted, failure: true, level: slog.LevelWarn, color: Yellow, tone: Warn, phrase: "was interrupted"},
	{status: Lost, failure: true, level: slog.LevelError, color: Red, tone: Bad, phrase: "was lost"},
	{status: Skipped, healthy: true, level: slog.LevelWarn, color: Yellow, tone: Quiet},
	{status: Missed, level: slog.LevelWarn, color: Red, tone: Warn},
	{status: Unknown, level: slog.LevelError, color: Yellow, tone: Warn},
}

// row returns the status's row. A status that a later release wrote gets a
// cautious one: the run has ended, is not retried, and is not healthy.
func (s Status) row() row {
	if i := slices.IndexFunc(table, func(r row) bool { return r.status == s }); i >= 0 {
		return table[i]
	}
	return row{status: s, level: slog.LevelError, color: Yellow, tone: Quiet}
}

// All returns every status.
func All() []Status {
	statuses := make([]Status, len(table))
	for i, r := range table {
		statuses[i] = r.status
	}
	return statuses
}

// Recorded returns the statuses that a job's history can hold, which is all but Queued.
func Recorded() []Status {
	return slices.DeleteFunc(All(), func(s Status) bool { return s == Queued })
}

// Ended reports whether nothing more will happen to the run.
func (s Status) Ended() bool { return !s.row().open }

// IsFailure reports whether the run is retried, and alerts if it was the last attempt.
func (s Status) IsFailure() bool { return s.row().failure }

// Level returns the level at which a record with the status is logged.
func (s Status) Level() slog.Level { return s.row().level }

// IsHealthy reports whether a job whose last run ended so needs no attention.
// The dashboard and the metrics call any other job failing.
func (s Status) IsHealthy() bool { return s.row().healthy }

// Color returns the status's colour in a terminal.
func (s Status) Color() Color { return s.row().color }

// Tone returns the class that colours the status in the dashboard.
func (s Status) Tone() Tone { return s.row().tone }

// Phrase returns the words that follow the job's name in an alert of a failure,
// such as "timed out". They default to "failed".
func (s Status) Phrase() string { return cmp.Or(s.row().phrase, "failed") }
