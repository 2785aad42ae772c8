package policy

import (
	"encoding/binary"
	"slices"
	"time"

	"github.com/cespare/xxhash/v2"

	"github.com/solocron/solocron/internal/schedule"
	"github.com/solocron/solocron/internal/store"
)

// dueAt returns when a tick may start: after a jitter that is fixed by the job
// and the tick, and ends before the next tick.
func (j *Job) dueAt(tick Millis) Millis {
	if j.Jitter < time.Millisecond {
		return tick
	}
	most := min(Millis(j.Jitter.Milliseconds()), store.At(j.Schedule.Next(tick.Time()))-tick)
	return tick + Millis(xxhash.Sum64(binary.BigEndian.AppendUint64([]byte(j.Name), uint64(tick)))%uint64(most))
}

// NextDue returns the first moment after now at which a tick of the job may
// start, or zero if it has no ticks.
func (j *Job) NextDue(now Millis) Millis {
	if j.Disabled || len(j.Schedule) == 0 {
		return 0
	}
	return j.dueAt(store.At(j.Schedule.Next(j.frontier(now).Time())))
}

// frontier returns the time up to which all ticks are due by now.
func (j *Job) frontier(now Millis) Millis {
	if j.Jitter >= time.Millisecond {
		_, last := j.Schedule.Span(now.Add(-j.Jitter).Time(), now.Time())
		if tick := store.At(last); tick != 0 && j.dueAt(tick) > now {
			return tick - 1
		}
	}
	return now
}

// register notes when each of the job's schedules came into use. The state
// lists those of the replica that wrote it last, in that replica's order.
func (d *decision) register() {
	st, sources := d.st, d.job.Sources
	if d.job.Disabled {
		sources = nil
	}
	if st.Success == 0 && !d.job.Disabled {
		st.Success, d.Dirty = d.Now, true
	}
	st.Reaped = forget(st.Reaped, d.Now.Add(-reapedLife))
	st.Requests = forget(st.Requests, d.Now.Add(-requestLife))
	if slices.EqualFunc(st.Schedules, sources, func(a store.Stamp, b Source) bool { return a.ID == b.ID }) {
		return
	}
	stamps := make([]store.Stamp, len(sources))
	for i, source := range sources {
		if known := indexOf(st.Schedules, source.ID); known >= 0 {
			stamps[i] = st.Schedules[known]
		} else {
			stamps[i] = store.Stamp{ID: source.ID, At: d.inUseSince(source)}
		}
	}
	st.Schedules, d.Dirty = stamps, true
}

func (d *decision) inUseSince(source Source) Millis {
	added := d.Now.Add(-d.Local.Sub(source.Added)).Sooner(d.ConfigSince)
	if d.brandNew && added > d.recovered() && d.Now.Sub(added) < tooLate && d.job.CatchUp != All {
		// A replica's first seconds are spent joining. A job that ticked more
		// than once in them begins with the last tick, and has missed nothing.
		if _, last := d.job.Schedule.Span(added.Time(), d.job.frontier(d.Now).Time()); !last.IsZero() {
			return store.At(last) - 1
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
		tick := store.At(set.Next(after.Time()))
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
			count, last = count+n, store.At(tick)
		}
		after = until
	}
	return count, last
}

// take moves the mark over the ticks up to a time, and returns them as an item.
func (d *decision) take(through Millis) (store.Item, bool) {
	first := d.next(d.st.Mark)
	if first == 0 || first > through {
		return store.Item{}, false
	}
	item := store.Item{
		ID: store.NewRunID(d.job.Name), Tick: first, Attempt: 1, Cause: store.BySchedule,
		Ready: d.job.dueAt(first), Epoch: d.View.Epoch,
	}
	item.More, item.Through = d.span(first, through)
	d.st.Mark, d.Dirty = max(first, item.Through), true
	return item, true
}
