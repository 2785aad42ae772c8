package policy

import (
	"encoding/binary"
	"slices"
	"strings"
	"time"

	"github.com/cespare/xxhash/v2"

	"github.com/solocron/solocron/internal/schedule"
	"github.com/solocron/solocron/scheduler/internal/model"
)

// dueAt returns when a tick may start: after a jitter that is fixed by the job
// and the tick, and ends before the next tick. With no tick, it returns zero.
func (j *Job) dueAt(tick Millis) Millis {
	if j.Jitter < time.Millisecond || tick == 0 {
		return tick
	}
	most := tick.Add(j.Jitter).Sooner(model.At(j.Schedule.Next(tick.Time()))) - tick
	return tick + Millis(xxhash.Sum64(binary.BigEndian.AppendUint64([]byte(j.Name), uint64(tick)))%uint64(most))
}

// NextDue returns the first moment after now at which a tick of the job may
// start, or zero if it has no more ticks.
func (j *Job) NextDue(now Millis) Millis {
	if j.Disabled || len(j.Schedule) == 0 {
		return 0
	}
	return j.dueAt(model.At(j.Schedule.Next(j.frontier(now).Time())))
}

// frontier returns the time up to which all ticks are due by now.
func (j *Job) frontier(now Millis) Millis {
	if j.Jitter >= time.Millisecond {
		_, last := j.Schedule.Span(now.Add(-j.Jitter).Time(), now.Time())
		if tick := model.At(last); tick != 0 && j.dueAt(tick) > now {
			return tick - 1
		}
	}
	return now
}

// register notes when each of the job's schedules came into use. The state
// lists those of the replica that wrote it last, in that replica's order.
func (d *decision) register() {
	st, adoptions := d.st, d.job.Adoptions
	if st.Success == 0 && !d.job.Disabled {
		st.Success, d.Dirty = d.Now, true
	}
	d.registerCleanup()
	st.Reaped = forget(st.Reaped, d.Now.Add(-reapedLife))
	st.Requests = forget(st.Requests, d.Now.Add(-requestLife))
	closed := d.job.Disabled && len(st.Schedules) == 0 || d.job.Presence != Present
	if closed || slices.EqualFunc(st.Schedules, adoptions, func(a model.Stamp, b Adoption) bool { return a.ID == b.ID }) {
		return
	}
	stamps := make([]model.Stamp, len(adoptions))
	for i, adoption := range adoptions {
		if known := indexOf(st.Schedules, adoption.ID); known >= 0 {
			stamps[i] = st.Schedules[known]
		} else {
			stamps[i] = model.Stamp{ID: adoption.ID, At: d.inUseSince(adoption).Sooner(d.owedSince(adoption))}
		}
	}
	st.Schedules, d.Dirty = stamps, true
}

// owedSince returns the time from which a schedule's ticks count if only its calendars
// are new, or else zero. An edit to some other date must not cost the ticks that are due.
func (d *decision) owedSince(adoption Adoption) Millis {
	expression, _, _ := strings.Cut(adoption.ID, "/")
	for _, stamp := range d.st.Schedules {
		if old, _, _ := strings.Cut(stamp.ID, "/"); old == expression && d.Old.Due != 0 {
			return max(stamp.At, d.Old.Due.Add(-d.job.Jitter)-1)
		}
	}
	return 0
}

func (d *decision) inUseSince(adoption Adoption) Millis {
	added := d.Now.Add(-d.Local.Sub(adoption.Added))
	switch {
	case d.job.Each == model.EachStored && d.st.Spec != nil:
		// A put stamps its own schedules, so the job's calendars have changed.
		return max(d.Now.Sooner(d.ConfigSince), d.st.Spec.Changed)
	case d.job.Each == model.EachStored || d.HostAway:
		return d.Now
	case d.job.Each != model.EachReplica:
		added = added.Sooner(d.ConfigSince)
	case d.brandNew && d.Joined > d.recovered():
		// The instance may have run ticks and been removed, while its replica was cut off.
		added = max(added, d.Joined)
	}
	if d.brandNew && added > d.recovered() && d.Now.Sub(added) < tooLate && d.job.CatchUp != All {
		// A replica's first seconds are spent joining. A job that ticked more
		// than once in them begins with the last tick, and has missed nothing.
		if _, last := d.job.Schedule.Span(added.Time(), d.job.frontier(d.Now).Time()); !last.IsZero() {
			return model.At(last) - 1
		}
	}
	return added
}

// inUse returns the schedules whose ticks count just after a time, and when
// the next one joins them, or zero.
func (d *decision) inUse(after Millis) (set schedule.Set, until Millis) {
	if len(d.st.Schedules) != len(d.job.Schedule) {
		return nil, 0
	}
	for _, stamp := range d.st.Schedules {
		if stamp.At > after {
			until = until.Sooner(stamp.At)
		}
	}
	if until == 0 {
		return d.job.Schedule, 0
	}
	for i, stamp := range d.st.Schedules {
		if stamp.At <= after {
			set = append(set, d.job.Schedule[i])
		}
	}
	return set, until
}

// next returns the first tick after a time, or zero.
func (d *decision) next(after Millis) Millis {
	for {
		set, until := d.inUse(after)
		tick := model.At(set.Next(after.Time()))
		if until == 0 || tick != 0 && tick <= until {
			return tick
		}
		after = until
	}
}

// span counts the ticks in (after, through], and returns the last.
func (d *decision) span(after, through Millis) (count int64, last Millis) {
	for after < through {
		set, until := d.inUse(after)
		until = until.Sooner(through)
		if n, tick := set.Span(after.Time(), until.Time()); n > 0 {
			count, last = count+n, model.At(tick)
		}
		after = until
	}
	return count, last
}

// take moves the mark over the ticks up to a time, and returns them as an item.
func (d *decision) take(through Millis) (model.Item, bool) {
	first := d.next(d.st.Mark)
	if first == 0 || first > through {
		return model.Item{}, false
	}
	item := model.Item{
		ID: d.newRunID(d.job.Name), Tick: first, Attempt: 1, Cause: model.BySchedule,
		Ready: d.job.dueAt(first), Epoch: d.View.Epoch,
	}
	item.More, item.Through = d.span(first, through)
	d.st.Mark, d.Dirty = max(first, item.Through), true
	return item, true
}
