package policy

import (
	"github.com/solocron/solocron/internal/duration"
	"github.com/solocron/solocron/internal/runstatus"
	"github.com/solocron/solocron/scheduler/internal/model"
)

// recordTicks records the ticks up to a time as not run.
func (d *decision) recordTicks(through Millis, status runstatus.Status, reason string) {
	if item, ok := d.take(through); ok {
		d.notRun(item, status, reason)
	}
}

// notRun records an item that will never start. Consecutive ticks with one
// reason share a record, which stays in the state while it can still grow.
func (d *decision) notRun(item model.Item, status runstatus.Status, reason string) {
	if serves(item) && status != runstatus.Missed { // Nobody asked for it, and the next takes its place.
		d.Dirty = true
		return
	}
	r := item.Record(status)
	r.Through, r.Error, r.Finished = max(item.Tick, item.Through), reason, d.Now
	d.Outcomes, d.Dirty = append(d.Outcomes, r), true
	if retry(item) && !cleans(item) {
		d.ping(model.PingFailure) // the attempt before it was the last after all
	}

	joins := scheduled(item) && status != runstatus.Canceled
	if s := d.st.Streak; joins && s != nil && s.Status == status && s.Error == reason && d.next(s.Through) == r.Tick {
		grown := *s
		grown.Through, grown.More, grown.Finished = r.Through, s.More+1+r.More, d.Now
		d.st.Streak = &grown
		return
	}

	r.Seq = d.newRecord()
	if joins {
		d.st.Streak = &r
	} else {
		d.file(&r)
	}
	switch {
	case status == runstatus.Missed:
		d.notice(model.AlertMissed, reason, r)
	case status == runstatus.Skipped && !IsPauseReason(reason):
		d.notice(model.AlertSkipped, reason, r)
	}
}

// file adds a record of work that did not run to the history.
func (d *decision) file(r *model.Record) {
	if d.Records = append(d.Records, *r); !r.Status.IsHealthy() {
		d.st.Missed = r
	}
}

// newRecord ends the streak, and returns the next place in the history.
// Starting from the clock keeps the order when Redis forgets the counter.
func (d *decision) newRecord() int64 {
	if d.st.Streak != nil {
		d.file(d.st.Streak)
		d.st.Streak = nil
	}
	d.st.Seq = max(d.st.Seq+1, int64(d.Now)*1000)
	return d.st.Seq
}

// recordRun records the end of a run, and tells of a change in the job's health.
func (d *decision) recordRun(r model.Record) {
	st := d.st
	// A late correction is not news if other runs have ended since, and a cleanup says nothing of the job's health.
	own := r.Cause != model.ByCleanup
	news := own && r.Seq >= st.EndedSeq
	r.Latest = news || own && r.Status == runstatus.Succeeded && r.Finished >= st.Success
	d.Records, d.Outcomes, d.Dirty = append(d.Records, r), append(d.Outcomes, r), true
	if !news {
		return
	}
	st.EndedSeq = r.Seq

	switch {
	case r.Cause == model.ByService:
		d.judgeService(r)
	case r.Status == runstatus.Succeeded:
		if d.turns(st.Failing, d.job.RecoverAfter) || st.Silent && !st.Failing {
			d.notice(model.AlertRecovery, "it has succeeded again", r)
			st.Failing, st.Contrary = false, 0
		}
		st.Success, st.Silent, st.Missed = r.Finished, false, nil
		d.ping(model.PingSuccess)
	case r.Status == runstatus.Skipped: // The job is alive, though that is no success.
		d.ping(model.PingSuccess)
	case r.Retry == "":
		if r.Status.IsFailure() && d.turns(!st.Failing, d.job.AlertAfter) {
			d.failed(r.Error, r)
		}
		d.ping(model.PingFailure)
	}
}

// turns counts a run's end, and reports whether enough in a row have gone against the job's health to change that.
func (d *decision) turns(contrary bool, enough int) bool {
	if d.st.Contrary++; !contrary {
		d.st.Contrary = 0
	}
	return contrary && d.st.Contrary >= enough
}

// failed tells of a failure, unless the job has not recovered from the last. A
// stand-in has no notifiers, so it leaves the next failure to be told.
func (d *decision) failed(reason string, r model.Record) {
	if !d.st.Failing && d.job.Presence != Unclaimed {
		d.notice(model.AlertFailure, reason, r)
		d.st.Failing, d.st.Contrary = true, 0
	}
}

func (d *decision) notice(kind model.AlertKind, reason string, r model.Record) {
	d.Notices = append(d.Notices, Notice{kind, reason, &r})
}

func (d *decision) ping(kind model.AlertKind) {
	if d.job.Pings {
		d.Notices = append(d.Notices, Notice{Kind: kind})
	}
}

// silenceAt returns when the job will have gone too long without a success, or zero.
func (d *decision) silenceAt() Millis {
	if d.job.Silence == 0 || d.job.Disabled || d.st.Silent || d.serving() || d.job.Each == model.EachStored && d.next(d.st.Mark) == 0 {
		return 0
	}
	since := d.st.Success
	for _, pause := range d.pauses() {
		if pause.Since != 0 && pause.Until == 0 {
			return 0
		}
		since = max(since, pause.Until)
	}
	return d.job.SuccessDue(since)
}

// SuccessDue returns when the job's Silence, counted from a time, will have passed.
func (j *Job) SuccessDue(since Millis) Millis {
	return model.At(j.Except.Deadline(j.Schedule, since.Time(), j.Silence))
}

func (d *decision) watchSilence() {
	if at := d.silenceAt(); at != 0 && d.Now >= at {
		d.st.Silent, d.Dirty = true, true
		reason := "no run has succeeded for " + duration.Format(d.job.Silence)
		if len(d.job.Except.Calendars) > 0 {
			reason += " of the time that its calendars allow"
		}
		d.Notices = append(d.Notices, Notice{Kind: model.AlertSilence, Reason: reason})
	}
}
