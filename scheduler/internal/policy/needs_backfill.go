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

// joinBackfills takes in the success of a backfill, and chains a run if that completes its date.
func (d *decision) joinBackfills(s model.Success) {
	var tick Millis
	if d.ticks() {
		if tick = d.job.tickFor(s); tick == 0 || tick > d.Now {
			return
		}
	}
	d.keep(s, func(o model.Success) bool { return o.Tick == s.Tick })

	var chosen []model.Success
	rivals := d.rivalry()
	for _, o := range slices.Backward(d.st.Unused) {
		if d.sameDate(s, o, tick) && !slices.ContainsFunc(chosen, func(c model.Success) bool { return rivals(c, o) }) {
			chosen = append(chosen, o)
		}
	}
	d.join(func(o model.Success) bool { return slices.Contains(chosen, o) }, tick)
}

// sameDate reports whether another success is of a backfill too, and serves the run that s does.
// That run has a tick of its own if the job has a schedule.
func (d *decision) sameDate(s, o model.Success, tick Millis) bool {
	switch {
	case !o.Backfilled():
		return false
	case d.ticks():
		return d.job.tickFor(o) == tick
	}
	apart := o.Root.Backfill != s.Root.Backfill
	return o.Tick == s.Tick || apart && d.job.endsDate(o) && d.job.endsDate(s) && d.job.date(o.Tick) == d.job.date(s.Tick)
}

// rivalry returns a test of whether two successes cannot serve one run. Jobs that no chain links can only
// be backfilled apart, so such backfills go together. But one that runs a job itself takes no other's run of it.
func (d *decision) rivalry() func(a, b model.Success) bool {
	reach := map[string]map[string]bool{}
	runs := func(backfill, job string) bool {
		if reach[backfill] == nil {
			reach[backfill] = d.Reach(model.JobOf(backfill))
		}
		return reach[backfill][job]
	}
	return func(a, b model.Success) bool {
		return a.Job() == b.Job() || a.Root != b.Root && (runs(a.Root.Backfill, b.Job()) || runs(b.Root.Backfill, a.Job()))
	}
}

func (j *Job) date(tick Millis) string { return tick.Time().In(j.Zone).Format(time.DateOnly) }

// endsDate reports whether a success is of its job's last tick on a date.
func (j *Job) endsDate(s model.Success) bool { return s.Next == 0 || j.date(s.Next) != j.date(s.Tick) }

// backfillsExpire returns when the unused successes of backfills are given up, or zero if there are none.
func (d *decision) backfillsExpire() Millis {
	for _, s := range slices.Backward(d.st.Unused) {
		if s.Backfilled() {
			return s.Finished.Add(backfillLife)
		}
	}
	return 0
}

// expireBackfills gives them up if they are too old or too many.
func (d *decision) expireBackfills() {
	if at := d.backfillsExpire(); at != 0 && (d.Now >= at || len(d.st.Unused) > maxBackfilled) {
		d.dropBackfills(runstatus.Skipped, func(runs []string) string {
			lacking := Lacking(d.Needs, runs)
			if len(lacking) == 0 {
				lacking = d.Needs
			}
			return reasonUnmatched(len(runs), lacking)
		})
	}
}

// dropBackfills gives up the unused successes of backfills, if there are any, in one record.
func (d *decision) dropBackfills(status runstatus.Status, reason func(runs []string) string) {
	item := model.Item{Attempt: 1, Cause: model.ByBackfill}
	var runs []string
	d.st.Unused = slices.DeleteFunc(slices.Clone(d.st.Unused), func(s model.Success) bool {
		if s.Backfilled() {
			item.Origin, item.Tick, item.Through, runs = s.Root.Backfill, item.Tick.Sooner(s.Tick), max(item.Through, s.Tick), append(runs, s.Run)
		}
		return s.Backfilled()
	})
	if len(runs) > 0 {
		item.ID = d.newRunID(d.job.Name)
		d.notRun(item, status, reason(runs))
	}
}
