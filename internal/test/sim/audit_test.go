package sim

import (
	"context"
	"slices"
	"time"

	"github.com/solocron/solocron/internal/test/ledger"
	"github.com/solocron/solocron/scheduler"
)

// recovery is how long after the last fault all must be normal again: enough for
// the longest run, lease and roll call of any story, one after another.
const recovery = 20 * second

// audit ends all faults, and holds the history against what the witness saw.
func (w *world) audit() {
	w.note("== all is calm")
	w.calm.Store(true)
	if w.poolLimit > 0 { // With no hints a place changes hands once a second, which never clears a backlog.
		w.noHints.Store(false)
	}
	for _, r := range w.live() {
		w.heal(r)
	}
	if w.rescheduled {
		for _, r := range w.live() {
			w.load(r, w.jobs...)
		}
		time.Sleep(requestLife)
		w.since = w.server.now()
		time.Sleep(requestLife)
	}
	if len(w.live()) == 0 {
		w.join()
	}
	if w.emptied && w.app != nil {
		w.putAll()
		w.since = w.server.now()
		time.Sleep(requestLife)
	}
	calm, named := w.server.now(), slices.DeleteFunc(slices.Clone(w.jobs), job.isFamily)
	for _, j := range named {
		for !w.caughtUp(j, calm) {
			if w.server.now().Sub(calm) > recovery+j.every {
				w.violated("all resumes", "%s has not run a new tick, and the states are %q", j.Name, w.states())
				return
			}
			time.Sleep(100 * ms)
		}
	}
	if w.poolLimit > 0 {
		time.Sleep(needsWindow) // for the ticks that still wait
	}
	for _, j := range named {
		seen, records := w.witness.seen(j.Name), w.history(j.Name)
		w.auditTicks(j, calm, seen, records)
		w.auditRecords(j, calm, seen, records)
	}
	w.auditFamilies(calm)
	w.auditRelations(calm)
	w.auditLedger(calm)
}

// states says what each job is doing, and why.
func (w *world) states() []string {
	status, _ := w.live()[0].Status(context.Background())
	return each(status.Jobs, func(j scheduler.JobStatus) string { return j.Name + " " + string(j.State) + " " + j.Reason })
}

// caughtUp reports whether a job has run a tick from after a time.
func (w *world) caughtUp(j job, after time.Time) bool {
	return j.every == 0 || slices.ContainsFunc(w.witness.seen(j.Name), func(s sighting) bool {
		return s.Scheduled.After(after.Add(requestLife)) && s.over
	})
}

// requestLife is how long a trigger can take to arrive. A later tick is the schedule's own.
const requestLife = 5 * second

func (w *world) auditTicks(j job, through time.Time, seen []sighting, records []scheduler.Run) {
	if j.every == 0 {
		return
	}
	since := w.since
	if w.lossy && w.drifted && w.joined.After(since) {
		// If Redis has forgotten a job, a replica learns since when it is in use
		// only from those that have the very same jobs.
		since = w.joined
	}
	for tick := since.Truncate(j.every).Add(j.every); tick.Before(through); tick = tick.Add(j.every) {
		of := slices.DeleteFunc(slices.Clone(records), func(r scheduler.Run) bool { return !covers(r, tick) })
		firsts := count(of, func(r scheduler.Run) bool { return r.Attempt == 1 })
		if len(of) == 0 && slices.ContainsFunc(w.suspended[j.Name], func(p period) bool { return tick.After(p.from) && tick.Before(p.to) }) {
			continue
		}
		if len(of) == 0 || firsts != 1 && !w.lossy {
			w.violated("every tick accounted for", "tick %s of %s has %d records", clock(tick), j.Name, firsts)
		}
		ran := slices.ContainsFunc(seen, func(s sighting) bool { return s.Scheduled.Equal(tick) && !w.byHand(s) })
		for _, r := range of {
			if ran && r.Attempt == 1 && (r.Status == scheduler.RunMissed || r.Status == scheduler.RunSkipped) {
				w.violated("every tick accounted for", "tick %s of %s ran, and is recorded as %s", clock(tick), j.Name, r.Status)
			}
		}
	}
}

// byHand reports whether a run could be that of a trigger, which takes the present second as its tick.
func (w *world) byHand(s sighting) bool {
	return slices.ContainsFunc(w.requests[s.Job], func(asked time.Time) bool {
		return s.Scheduled.After(asked.Add(-second)) && s.Scheduled.Before(asked.Add(requestLife))
	})
}

func covers(r scheduler.Run, tick time.Time) bool {
	return (r.Cause == scheduler.CauseSchedule || r.Cause == scheduler.CauseCatchUp) && ledger.Spans(r, tick)
}

func (w *world) auditRecords(j job, through time.Time, seen []sighting, records []scheduler.Run) {
	for _, r := range records {
		if r.Status == scheduler.RunUnknown && !w.lossy && !w.doubtful {
			w.violated("nothing unknown without a loss", "tick %s of %s", clock(r.Scheduled), j.Name)
		}
	}
	if w.lossy {
		return
	}
	for _, s := range seen {
		if s.at.Before(through) && !slices.ContainsFunc(records, func(r scheduler.Run) bool { return r.ID == s.ID }) {
			w.violated("every tick accounted for", "%v has no record", &s)
		}
	}
}
