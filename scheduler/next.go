package scheduler

import (
	"time"

	"github.com/solocron/solocron/scheduler/internal/jobset"
)

// Next returns the job's first n ticks after a time, in its zone and with its calendars
// applied, or all that are left if those are fewer. It needs no Redis and no Task, and
// takes no account of Jitter or Disabled. The error joins a [*JobError] for each fault
// in Schedule, Timezone, Except and Shift.
func (j Job) Next(after time.Time, n int) ([]time.Time, error) {
	var faults []*JobError
	fault := j.faultsInto(&faults)
	checkCalendars(&j, fault)
	parsed := jobset.Job{Expressions: j.Schedule, Timezone: j.Timezone}
	parsed.Name, parsed.Except = j.Name, j.exceptions()
	for _, f := range new(jobset.Parser).Parse(&parsed) {
		fault(f.Setting, f.Index, f.Err)
	}
	if len(faults) > 0 {
		return nil, joinFaults(faults)
	}
	var ticks []time.Time
	for range n {
		if after = parsed.Schedule.Next(after); after.IsZero() {
			break
		}
		ticks = append(ticks, after)
	}
	return ticks, nil
}
