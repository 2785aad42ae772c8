package policy

import (
	"github.com/solocron/solocron/internal/duration"
	"github.com/solocron/solocron/internal/store"
)

// settle records the ticks up to a time as not run.
func (d *decision) settle(through Millis, status, reason string) {
	if item, ok := d.take(through); ok {
		d.notRun(item, status, reason)
	}
}

// notRun records an item that will never start. Consecutive ticks with one
// reason share a record, which stays in the state while it can still grow.
func (d *decision) notRun(item store.Item, status, reason string) {
	r := item.Record(status)
	r.Through, r.Error, r.Finished = max(item.Tick, item.Through), reason, d.Now
	d.Outcomes, d.Dirty = append(d.Outcomes, r), true

	joins := scheduled(item) && status != store.Canceled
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
		d.Records = append(d.Records, r)
	}
	switch {
	case status == store.Missed:
		d.notice(Missed, reason, r)
	case status == store.Skipped && !IsPauseReason(reason):
		d.notice(Skipped, reason, r)
	}
}

// newRecord ends the streak, and returns the next place in the history.
// Starting from the clock keeps the order when Redis forgets the counter.
func (d *decision) newRecord() int64 {
	if d.st.Streak != nil {
		d.Records, d.st.Streak = append(d.Records, *d.st.Streak), nil
	}
	d.st.Seq = max(d.st.Seq+1, int64(d.Now)*1000)
	return d.st.Seq
}

// ran records the end of a run, and tells of a change in the job's health.
func (d *decision) ran(r store.Record) {
	st := d.st
	// A late correction is not news if other runs have ended since.
	news := r.Seq >= st.Ended
	r.Latest = news || r.Status == store.Succeeded && r.Finished >= st.Success
	d.Records, d.Outcomes, d.Dirty = append(d.Records, r), append(d.Outcomes, r), true
	if !news {
		return
	}
	st.Ended = r.Seq

	switch {
	case r.Status == store.Succeeded:
		if st.Failing || st.Silent {
			d.notice(Recovery, "it has succeeded again", r)
		}
		st.Success, st.Failing, st.Silent = r.Finished, false, false
		d.ping(Passed)
	case failed(r.Status) && r.Retry == "":
		if !st.Failing {
			d.notice(Failure, r.Error, r)
		}
		st.Failing = true
		d.ping(Failed)
	}
}

func failed(status string) bool {
	return status == store.Failed || status == store.TimedOut || status == store.Lost || status == store.Interrupted
}

func (d *decision) notice(kind, reason string, r store.Record) {
	d.Notices = append(d.Notices, Notice{kind, reason, &r})
}

func (d *decision) ping(kind string) {
	if d.job.Pings {
		d.Notices = append(d.Notices, Notice{Kind: kind})
	}
}

// silenceAt returns when the job will have gone too long without a success, or zero.
func (d *decision) silenceAt() Millis {
	if d.job.Silence == 0 || d.job.Disabled || d.st.Silent {
		return 0
	}
	since := d.st.Success
	for _, pause := range d.Pauses.Of(d.job.Name) {
		if pause.Since != 0 && pause.Until == 0 {
			return 0
		}
		since = max(since, pause.Until)
	}
	return since.Add(d.job.Silence)
}

func (d *decision) watchSilence() {
	if at := d.silenceAt(); at != 0 && d.Now >= at {
		d.st.Silent, d.Dirty = true, true
		d.Notices = append(d.Notices, Notice{Kind: Silence, Reason: "no run has succeeded for " + duration.Format(d.job.Silence)})
	}
}
