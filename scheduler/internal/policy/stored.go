package policy

import (
	"fmt"
	"slices"
	"time"

	"github.com/cespare/xxhash/v2"

	"github.com/solocron/solocron/internal/duration"
	"github.com/solocron/solocron/internal/runstatus"
	"github.com/solocron/solocron/scheduler/internal/model"
)

// This file is about stored instances, whose schedule is part of their state. So a
// put, a delete and a tick are ordered by one compare-and-swap.

// storedLife is how long a stored instance outlasts its last tick.
const storedLife = 7 * 24 * time.Hour

// Put gives an instance a schedule. before is the instance as its state has it, and
// after as it is to be. The error says why a one-off of it could not run.
func Put(before, after *Job, old *model.State, facts Facts) (*Plan, error) {
	d := decide(before, old, facts)
	if after.Spec.Same(old.Spec) {
		return d.Plan, nil
	}
	// What has come due belongs to the schedule and the params that are replaced.
	d.Able = true
	if old.Spec != nil {
		d.register()
	}
	d.admitTicks(d.Now)

	st := d.st
	d.job, st.Schedules = after, make([]model.Stamp, len(after.Adoptions))
	for i, adoption := range after.Adoptions {
		tick := model.At(after.Schedule[i].OneOff())
		switch known := indexOf(old.Schedules, adoption.ID); {
		case known >= 0:
			st.Schedules[i] = old.Schedules[known]
		case tick == 0:
			st.Schedules[i] = model.Stamp{ID: adoption.ID, At: d.Now}
		case (tick < st.Mark || d.Now.Sub(tick) > after.Window) && after.NextDue(d.Now) != 0:
			// It is over, and must not keep the rest of a list from being put again.
			st.Schedules[i], st.Mark = model.Stamp{ID: adoption.ID, At: d.Now}, max(st.Mark, tick)
		case tick != st.Mark && d.Now.Sub(tick) > after.Window:
			return nil, fmt.Errorf("schedule: %q is more than the catch_up_window of %s in the past", after.Spec.Schedule[i], duration.Format(after.Window))
		case tick < st.Mark:
			return nil, fmt.Errorf("schedule: %q is before the instance's last tick, %s", after.Spec.Schedule[i], st.Mark.Time().Format(time.RFC3339))
		default:
			st.Schedules[i] = model.Stamp{ID: adoption.ID, At: tick - 1}
		}
	}
	spec := *after.Spec
	spec.Changed = d.Now
	st.Spec, st.Deleted, d.Dirty = &spec, false, true
	d.register()
	d.done()
	d.Hint = st.Due.Sub(d.Now) < 2*model.Heartbeat // Replicas find a later time by themselves.
	return d.Plan, nil
}

// Delete takes away a stored instance's schedule, history, pause and queue. A run
// in progress goes on, and the state stays until that and its cleanup have ended.
func Delete(job *Job, old *model.State, facts Facts) *Plan {
	d := decide(job, old, facts)
	d.dropAll(runstatus.Canceled, "the schedule was deleted")
	st := d.st
	st.Spec, st.Schedules, st.Pause, st.Streak, st.Missed, st.Deleted = nil, nil, nil, nil, nil, true
	d.Records, d.Purge, d.Dirty = nil, true, true
	return d.done()
}

// SetPause replaces the own pause of a stored instance.
func SetPause(job *Job, old *model.State, facts Facts, pause model.Pause) *Plan {
	d := decide(job, old, facts)
	d.st.Pause = &pause
	d.stepSoon()
	return d.Plan
}

// NextRun is NextDue, or else a stored instance's @at that has come and is yet to be queued.
func (j *Job) NextRun(st *model.State, now Millis) Millis {
	next := j.NextDue(now)
	for _, tick := range j.oneOffs(st.Mark, now) {
		next = next.Sooner(j.dueAt(tick))
	}
	return next
}

// oneOffs returns the ticks of a stored instance's @at in (after, through], in order.
func (j *Job) oneOffs(after, through Millis) (ticks []Millis) {
	for _, s := range j.Schedule {
		if tick := model.At(s.OneOff()); j.Each == model.EachStored && tick > after && tick <= through {
			ticks = append(ticks, tick)
		}
	}
	slices.Sort(ticks)
	return ticks
}

// admitOneOffs queues each @at of a stored instance that has come, whatever catch_up,
// overlap and pauses say. It reports false if ticks before one are left unsettled.
func (d *decision) admitOneOffs(through Millis) bool {
	for _, tick := range d.job.oneOffs(d.st.Mark, through) {
		d.admitRecurring(tick - 1)
		d.doubtTicks(tick)
		if next := d.next(d.st.Mark); next != 0 && next < tick {
			return false
		}
		if tick < d.View.Born { // A loss that no replica lived through looks like a first start.
			d.recordTicks(tick, runstatus.Unknown, reasonUnborn)
		}
		if item, ok := d.take(tick); ok {
			item.OneOff = true
			d.replace("replaced by a later tick")
			d.st.Queue = append(d.st.Queue, d.prepare(item))
		}
	}
	return true
}

// settleStored parks a stored instance, or sees to its end. paused says that a pause
// holds its next item up.
func (d *decision) settleStored(paused bool) {
	st := d.st
	st.Parked = paused && (st.Pause == nil || !st.Pause.Holds(d.Now))
	withheld := d.job.Schedule.Withholds(d.Now.Time())
	if withheld {
		st.Due = st.Due.Sooner(d.nextReview())
	}
	if d.Dirty = d.Dirty || st.Parked != d.Old.Parked; withheld || st.Busy() || d.next(st.Mark) != 0 {
		return
	}

	// One that has neither been put nor deleted has lost its schedule with Redis's
	// data. The records of the run that was put back are kept as long as any.
	last := Millis(st.Seq / 1000)
	if st.Spec != nil {
		last = max(st.Mark, st.Spec.Changed)
	}
	// Within the catch_up_window, a put of the same one-off would run it again.
	if end := last.Add(max(storedLife, d.job.Window)); st.Deleted || d.Now > end {
		d.remove()
	} else {
		st.Due = end + 1
	}
}

// nextReview returns when a stored instance is next looked at, in case its job's calendars
// have changed. That is once a day, at a time that its name picks.
func (d *decision) nextReview() Millis {
	const day = Millis(24 * time.Hour / time.Millisecond)
	phase := Millis(xxhash.Sum64String(d.job.Name) % uint64(day))
	return d.Now + day - (d.Now+day-phase)%day
}

// handOver is the step of a key that the config no longer lists, and that has been put
// since. It leaves the instance to the index of its job's stored ones.
func (d *decision) handOver() *Plan {
	d.Each, d.Reindex, d.Strayed, d.Dirty = model.EachStored, true, true, true
	d.st.Due = d.st.Due.Sooner(d.Now)
	return d.Plan
}

// remove deletes all of an instance.
func (d *decision) remove() {
	*d.st = model.State{Format: d.st.Format}
	d.Records, d.Wake, d.Remove, d.Purge, d.Dirty = nil, 0, true, true, true
}
