package policy

import (
	"slices"
	"time"

	"github.com/solocron/solocron/internal/runstatus"
	"github.com/solocron/solocron/scheduler/internal/model"
)

// This file is about how backfills go through a join. Their successes are about the
// past, so they never count for a tick that waits, nor meet those of ordinary runs.

const (
	// Backfills' successes wait for each other until none has come for backfillLife.
	backfillLife = 24 * time.Hour
	// maxBackfilled is how many may wait.
	maxBackfilled = 4 * MaxBackfill
)

func backfilled(s model.Success) bool { return s.Root.Backfill != "" }

// joinBackfills takes in the success of a backfill, and chains a run if that completes its date.
func (d *decision) joinBackfills(s model.Success) {
	var tick Millis
	if d.ticks() {
		if tick = d.job.tickFor(s); tick == 0 || tick > d.Now {
			return
		}
	}
	d.keep(s, func(o model.Success) bool { return o.Tick == s.Tick })
	d.join(func(o model.Success) bool {
		own := o.Root.Backfill == s.Root.Backfill
		switch {
		// Jobs that no chain links can only be backfilled apart, so such backfills count as one.
		case !backfilled(o), !own && model.JobOf(o.Root.Backfill) == model.JobOf(s.Root.Backfill):
			return false
		case d.ticks():
			return d.job.tickFor(o) == tick
		}
		return o.Tick == s.Tick || !own && d.job.endsDate(o) && d.job.endsDate(s) && d.job.date(o.Tick) == d.job.date(s.Tick)
	}, tick)
}

func (j *Job) date(tick Millis) string { return tick.Time().In(j.Zone).Format(time.DateOnly) }

// endsDate reports whether a success is of its job's last tick on a date.
func (j *Job) endsDate(s model.Success) bool { return s.Next == 0 || j.date(s.Next) != j.date(s.Tick) }

// backfillsExpire returns when the unused successes of backfills are given up, or zero if there are none.
func (d *decision) backfillsExpire() Millis {
	for _, s := range slices.Backward(d.st.Unused) {
		if backfilled(s) {
			return s.Finished.Add(backfillLife)
		}
	}
	return 0
}

// expireBackfills gives them up, in one record, if they are too old or too many.
func (d *decision) expireBackfills() {
	at := d.backfillsExpire()
	if at == 0 || d.Now < at && len(d.st.Unused) <= maxBackfilled {
		return
	}
	item := model.Item{ID: d.newRunID(d.job.Name), Attempt: 1, Cause: model.ByBackfill}
	var runs []string
	d.st.Unused = slices.DeleteFunc(d.st.Unused, func(s model.Success) bool {
		if backfilled(s) {
			item.Origin, item.Tick, item.Through, runs = s.Root.Backfill, item.Tick.Sooner(s.Tick), max(item.Through, s.Tick), append(runs, s.Run)
		}
		return backfilled(s)
	})
	lacking := Lacking(d.Needs, runs)
	if len(lacking) == 0 {
		lacking = d.Needs
	}
	d.notRun(item, runstatus.Skipped, reasonUnmatched(len(runs), lacking))
}
