package policy

import (
	"github.com/solocron/solocron/internal/duration"
	"github.com/solocron/solocron/internal/runstatus"
	"github.com/solocron/solocron/scheduler/internal/model"
)

// watchShortage notes since when a job's work has waited for a replica that can
// start it, and records as missed what has waited for a whole catch_up_window.
func (d *decision) watchShortage() {
	st := d.st
	if d.Shortage == "" || !d.awaitsReplica() {
		st.Shortage, d.Dirty = nil, d.Dirty || st.Shortage != nil
		return
	}
	if st.Shortage == nil || st.Shortage.Cause != d.Shortage {
		since := d.Now
		if st.Shortage != nil {
			since = st.Shortage.Since
		}
		st.Shortage, d.Dirty = &model.Shortage{Since: since, Cause: d.Shortage}, true
	}
	expired := func(item model.Item) bool { return d.Now.Sub(max(item.Ready, st.Shortage.Since)) > d.job.Window }
	d.drop(expired, runstatus.Missed, d.whyMissed("within the catch_up_window of "+duration.Format(d.job.Window)))
}

// awaitsReplica reports whether a replica that was able to would start the job now.
func (d *decision) awaitsReplica() bool {
	if _, paused := d.pauses().Holding(d.Now); paused || d.st.Run != nil || d.st.InLine() {
		return false
	}
	if next := d.st.Next(); next != nil {
		return next.Ready <= d.Now
	}
	tick := d.next(d.st.Mark)
	return tick != 0 && d.job.dueAt(tick) <= d.Now
}

// whyMissed gives the reason for work that did not start by some limit. The
// shortage may be over by now, and then only the state knows of it.
func (d *decision) whyMissed(limit string) string {
	reason := "no replica could start it " + limit
	switch {
	case d.Shortage != "":
		return reason + ": " + d.Shortage
	case d.Old.Shortage != nil:
		return reason + ": " + d.Old.Shortage.Cause
	}
	return reason
}
