// Package schedule turns a cron expression, a time zone and calendars into ticks.
// It is pure: nothing here reads a clock.
//
// An expression is matched against civil time, the reading of a wall clock,
// which is held as seconds since 1970-01-01 00:00 on that clock. The zone then
// maps readings to instants under Debian's daylight-saving rule. A gap is the
// readings that are skipped when clocks go forward, and a fold is those that
// repeat when clocks go back. A schedule is fixed if neither its minute nor its
// hour begins with *: its times inside a gap give one tick at the gap's end, and
// in a fold only the first pass counts. Any other schedule follows the wall
// clock.
package schedule

import (
	"iter"
	"math"
	"time"
)

const (
	minute = 60
	hour   = 60 * minute
	day    = 24 * hour

	// horizon bounds the search for a tick. The rarest date, 29 February on
	// a given weekday, comes back within 40 years.
	horizon = 41 * 366 * day

	never = math.MaxInt64
)

// A Schedule is a parsed expression in its zone. It never changes, so any
// number of jobs and goroutines can share one.
type Schedule struct {
	pattern
	// every is the seconds between ticks under @every, which has no pattern.
	every int64
	// at is the tick of an @at, or zero.
	at int64
	// Only the ticks in [start, end) count.
	start, end int64
	// except gives the ticks of a schedule that has calendars, and moves is set
	// in the schedule that is its first stage. Either may be nil.
	except, moves *exception

	fixed    bool
	zone     *time.Location
	choices  []choice
	warnings []string
}

// Zone returns the zone in which the schedule is read: the one that its
// expression names, or else the one given to Parse.
func (s *Schedule) Zone() *time.Location { return s.zone }

// Next returns the first tick after t, in the schedule's zone, or the zero time
// if it has no more.
func (s *Schedule) Next(t time.Time) time.Time {
	tick := s.first(t.Unix() + 1)
	if tick == never {
		return time.Time{}
	}
	return time.Unix(tick, 0).In(s.zone)
}

// first returns the first tick at or after from, both in Unix seconds.
func (s *Schedule) first(from int64) int64 {
	if tick := s.firstUnbounded(max(from, s.start)); tick < s.end {
		return tick
	}
	return never
}

func (s *Schedule) firstUnbounded(from int64) int64 {
	switch {
	case s.except != nil:
		return s.except.first(from)
	case s.every > 0 && s.moves != nil:
		return s.moves.firstInterval(s.every, from)
	case s.every > 0:
		return ceil(from, s.every)
	}
	for period := range s.zonePeriods(from, s.searchEnd(from)) {
		if civil := s.match(period.lo, period.hi); civil != never {
			return max(civil-period.offset, period.start)
		}
	}
	return never
}

// last returns the last tick in (after, through], or never.
func (s *Schedule) last(after, through int64) int64 {
	last := s.first(after + 1)
	if last > through {
		return never
	}
	// Mostly there is only one. Otherwise the time that may have another is halved.
	for probe := last + 1; last < through; probe = last + (through-last+1)/2 {
		if tick := s.first(probe); tick <= through {
			last = tick
		} else {
			through = probe - 1
		}
	}
	return last
}

// match returns the first civil time in [lo, hi) that ticks, or never.
func (s *Schedule) match(lo, hi int64) int64 {
	if s.moves != nil {
		return s.moves.match(&s.pattern, lo, hi)
	}
	return s.pattern.match(lo, hi)
}

// searchEnd returns an instant before which the first tick from another comes,
// if there is one.
func (s *Schedule) searchEnd(from int64) int64 {
	if s.years == nil {
		return from + max(horizon, s.every)
	}
	end := newYear(s.years[len(s.years)-1] + 1)
	if s.moves != nil {
		end = s.moves.nearestDate(end-day, Later) + day
	}
	// No zone is a day behind UTC, and no gap is longer than a day.
	return end + 2*day
}

// A zonePeriod is a period in which the zone's offset does not change.
type zonePeriod struct {
	start  int64 // This is the period's first instant.
	offset int64 // This is civil time minus Unix time.
	// The civil times in [lo, hi) tick in it. For a fixed schedule lo reaches
	// back over a gap before start, or forward over a fold after it.
	lo, hi int64
}

// zonePeriods divides the instants [from, to) at the zone's transitions.
func (s *Schedule) zonePeriods(from, to int64) iter.Seq[zonePeriod] {
	return func(yield func(zonePeriod) bool) {
		// The walk starts a day early, since from may lie in the second pass of a fold,
		// and no fold is longer than a day.
		at := from - day
		shown := int64(math.MinInt64) // The wall clock has shown every reading below this.
		for at < to {
			offset, end := offsetAt(s.zone, at)
			end = min(end, to)
			if end > from {
				period := zonePeriod{start: max(at, from), offset: offset, hi: end + offset}
				period.lo = period.start + offset
				if s.fixed && (at >= from || shown > period.lo) {
					period.lo = shown
				}
				if !yield(period) {
					return
				}
			}
			at, shown = end, max(shown, end+offset)
		}
	}
}

// floor rounds n down to a multiple of unit, also below zero.
func floor(n, unit int64) int64 {
	return n - (n%unit+unit)%unit
}

// ceil rounds n up to a multiple of unit.
func ceil(n, unit int64) int64 { return floor(n+unit-1, unit) }
