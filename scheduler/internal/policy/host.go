package policy

import (
	"time"

	"github.com/solocron/solocron/internal/runstatus"
	"github.com/solocron/solocron/scheduler/internal/model"
)

// This file is about an instance that belongs to one replica's name. While no live
// replica has the name, another takes the instance's steps, and starts nothing.

const (
	// hostCheck is how often such an instance is due at least, so that its replica's going is noticed.
	hostCheck = time.Minute

	// It outlasts its replica by as long as it had lived, within these bounds. So a
	// host of long standing is waited for, and pods that come and go do not pile up.
	minHostWait, maxHostWait = time.Hour, 7 * 24 * time.Hour
)

// ForgetHost has the next step remove an instance whose replica is gone for good.
func ForgetHost(job *Job, old *model.State, facts Facts) *Plan {
	d := decide(job, old, facts)
	if old.Host != nil {
		d.st.Host = &model.Host{Since: old.Host.Since, Away: d.Now.Sooner(old.Host.Away), Forgotten: true}
		d.stepSoon()
	}
	return d.Plan
}

// HostDeadline returns when an instance is removed unless its replica returns, or zero if that is not away.
func (j *Job) HostDeadline(host *model.Host) Millis {
	switch {
	case host == nil || host.Away == 0:
		return 0
	case host.Forgotten:
		return host.Away
	}
	return host.Away.Add(max(min(host.Away.Sub(host.Since), maxHostWait), minHostWait, j.Window))
}

// trackHost notes the coming and going of an instance's replica, and reports whether it is gone for good.
func (d *decision) trackHost() (gone bool) {
	if d.job.Each != model.EachReplica {
		return false
	}
	host := model.Host{Since: d.Now}
	if d.st.Host != nil {
		host = *d.st.Host
	}
	if host.Away = host.Away.Sooner(d.Now); !d.HostAway {
		host.Away, host.Forgotten = 0, false
	}
	if d.st.Host == nil || host != *d.st.Host {
		d.st.Host, d.Dirty = &host, true
	}
	return d.HostAway && d.st.Run == nil && d.Now >= d.job.HostDeadline(&host)
}

// retire removes an instance whose replica is gone for good.
func (d *decision) retire() *Plan {
	if d.st.Host.Forgotten {
		d.dropAll(runstatus.Canceled, "its replica was forgotten")
	} else {
		d.dropAll(runstatus.Missed, "its replica did not return")
	}
	d.leaveLine()
	d.remove()
	return d.Plan
}

// hostDue returns when an instance must next be looked at for its replica's sake, or zero.
func (d *decision) hostDue() Millis {
	host := d.st.Host
	switch {
	case host == nil:
		return 0
	case host.Away != 0 && d.st.Run == nil && !d.job.Disabled && d.job.Each == model.EachReplica:
		return d.job.HostDeadline(host)
	}
	return d.Now.Add(hostCheck - max(d.Now.Sub(host.Since), 0)%hostCheck)
}
