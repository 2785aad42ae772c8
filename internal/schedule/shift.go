package schedule

import "iter"

// This file is the first stage of a shift, which moves ticks by whole days.

// moveInstant gives the tick of an @at both stages, or returns never if it is dropped.
func (x *exception) moveInstant(at int64) int64 {
	if x.shift == "" {
		return x.firstAllowed(everySecond, at, at+1)
	}
	date := dateAt(x.zone, at)
	if target := x.nearestDate(date, x.shift); target != date {
		offset, _ := offsetAt(x.zone, at)
		at = firstReading(x.zone, at+offset+target-date)
	}
	return x.nearest(at, x.shift)
}

// firstSource returns the first date whose ticks end up on a date, or after it.
func (x *exception) firstSource(date int64) int64 {
	if x.shift == Later {
		return x.nearestDate(date-day, Earlier) + day
	}
	return x.nearestDate(date, Later)
}

// match is pattern.match for dates that have moved. The time of day is left as it is
// written, so a tick obeys the daylight saving of the date to which it moves.
func (x *exception) match(p *pattern, lo, hi int64) int64 {
	end := x.firstSource(floor(hi, day) + day)
	for date := floor(lo, day); date < hi; date += day {
		source := p.match(x.firstSource(date), end)
		if source == never {
			break
		}
		date = x.nearestDate(floor(source, day), x.shift)
		if clock, ok := p.timeOfDay(int(max(lo-date, 0))); ok && date+int64(clock) < hi {
			return date + int64(clock)
		}
	}
	return never
}

// A batch is the ticks of an @every on one date, once they have moved: those in
// [from, to) that are a whole number of intervals after from.
type batch struct {
	from, to int64
	// floor is before the ticks of this batch, and of all that follow it.
	floor int64
}

// batches yields, without end, the ticks of an @every from an instant on. An @every
// knows no wall clock, so its ticks move by 24 hours for each day.
func (x *exception) batches(every, from int64) iter.Seq[batch] {
	return func(yield func(batch) bool) {
		// Across a change of offset, a tick can land up to a day away from its target.
		for start := firstReading(x.zone, x.firstSource(dateAt(x.zone, from)-day)); ; {
			tick := ceil(start, every)
			date := dateAt(x.zone, tick)
			start = firstReading(x.zone, date+day)
			target := x.nearestDate(date, x.shift)
			moved := target - date
			if !yield(batch{ceil(max(tick, from-moved), every) + moved, start + moved, target - day}) {
				return
			}
			// A range of dates can be thousands of years long, so the horizon bounds a move too.
			if moved > horizon {
				start = firstReading(x.zone, target-horizon)
			} else if moved < -horizon {
				start = firstReading(x.zone, x.nearestDate(date, Later))
			}
		}
	}
}

func (x *exception) firstInterval(every, from int64) int64 {
	first := int64(never)
	for b := range x.batches(every, from) {
		if b.floor >= first {
			break
		}
		if b.from < b.to {
			first = min(first, b.from)
		}
	}
	return first
}
