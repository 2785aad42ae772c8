package policy

import (
	"time"

	"github.com/solocron/solocron/scheduler/internal/model"
)

// This file is about waiting for a place in a pool. A job that finds none takes a
// ticket, and is not due again until Redis calls it: see store/pools.lua.

// poolOf returns the pool in which an item needs a place, if any. A cleanup needs none.
func (d *decision) poolOf(item *model.Item) string {
	if cleans(*item) {
		return ""
	}
	return d.job.Pool.Name
}

// joinPool puts the job in its pool's line. One that has been there before keeps its turn.
func (d *decision) joinPool() {
	ticket := model.Ticket{Pool: d.job.Pool.Name, Since: d.Now, InLine: true}
	if d.st.Ticket != nil {
		ticket.Since = d.st.Ticket.Since
	}
	d.st.Ticket = &ticket
	d.leaveLine()
}

// reviewTicket gives up the job's ticket, unless its next item waits for nothing but that pool.
func (d *decision) reviewTicket() {
	ticket, next := d.st.Ticket, d.st.Next()
	if ticket == nil {
		return
	}
	if _, paused := d.pauseOfNext(); paused || next == nil || next.Ready > d.Now || d.poolOf(next) != ticket.Pool {
		d.dropTicket()
	}
}

func (d *decision) dropTicket() { d.st.Ticket, d.Dirty = nil, d.Dirty || d.st.Ticket != nil }

// useTicket returns how long an item that starts now has waited for its place.
func (d *decision) useTicket(item *model.Item) (waited time.Duration) {
	if ticket := d.st.Ticket; ticket != nil {
		waited = max(d.Now.Sub(max(ticket.Since, item.Ready)), 0)
	}
	d.dropTicket()
	return waited
}
