package schedule

import (
	"math/bits"
	"slices"
	"time"
)

// A set holds the values of one field, a bit for each.
type set uint64

func (s set) has(n int) bool { return s>>uint(n)&1 != 0 }

func (s set) len() int { return bits.OnesCount64(uint64(s)) }

// from returns the least value that is at least n, or 64 or more if none is.
func (s set) from(n int) int { return n + bits.TrailingZeros64(uint64(s>>uint(n))) }

// A dates holds days of a month, counted from either end.
type dates struct {
	fromStart set // The 1st is bit 1.
	fromEnd   set // The last day is bit 0, and L-2 is bit 2.
}

// has reports whether day d is among them, in a month that has length days.
func (ds dates) has(d, length int) bool {
	return d >= 1 && d <= length && (ds.fromStart.has(d) || ds.fromEnd.has(length-d))
}

// A pattern is the civil times that an expression's fields match.
type pattern struct {
	seconds, minutes, hours, months, weekdays set

	days         dates
	nearest      dates // These are the days that a W follows.
	nthWeekdays  set   // A term such as MON#2 sets bit 7*(n-1) + weekday.
	lastWeekdays set   // A term such as FRIL sets the weekday's bit.
	years        []int // These rise, and are nil for every year.

	// eitherDay is set when neither the day nor the weekday begins with *. By cron's
	// rule, a date then needs to match only one of the two.
	eitherDay bool
}

// values returns the plain values of any field but the year.
func (p *pattern) values(field int) *set {
	return [...]*set{&p.seconds, &p.minutes, &p.hours, &p.days.fromStart, &p.months, &p.weekdays}[field]
}

// match returns the first matching civil time in [lo, hi), or never.
func (p *pattern) match(lo, hi int64) int64 {
	midnight := floor(lo, day)
	clock := int(lo - midnight)
	for midnight < hi {
		date := time.Unix(midnight, 0).UTC()
		year, month, d := date.Date()
		if next, listed := slices.BinarySearch(p.years, year); p.years != nil && !listed {
			if next == len(p.years) {
				return never
			}
			midnight, clock = newYear(p.years[next]), 0
			continue
		}
		length := monthLength(year, month)
		if !p.months.has(int(month)) {
			midnight, clock = midnight+int64(length-d+1)*day, 0
			continue
		}
		for weekday := int(date.Weekday()); d <= length; d++ {
			if p.matchesDay(d, weekday, length) {
				if at, ok := p.timeOfDay(clock); ok {
					if civil := midnight + int64(at); civil < hi {
						return civil
					}
					return never
				}
			}
			midnight, clock, weekday = midnight+day, 0, (weekday+1)%7
		}
	}
	return never
}

// matchesDay reports whether day d matches, in a month that has length days.
func (p *pattern) matchesDay(d, weekday, length int) bool {
	byDate := p.days.has(d, length) || p.nearest != dates{} && p.isNearest(d, time.Weekday(weekday), length)
	byWeekday := p.weekdays.has(weekday) || p.nthWeekdays.has((d-1)/7*7+weekday) ||
		length-d < 7 && p.lastWeekdays.has(weekday)
	if p.eitherDay {
		return byDate || byWeekday
	}
	return byDate && byWeekday
}

// isNearest reports whether day d is the Monday to Friday that is nearest to one
// of the days with a W. The nearest is never in another month.
func (p *pattern) isNearest(d int, weekday time.Weekday, length int) bool {
	wanted := func(d int) bool { return p.nearest.has(d, length) }
	switch weekday {
	case time.Saturday, time.Sunday:
		return false
	case time.Friday:
		return wanted(d) || wanted(d+1) || d+2 == length && wanted(length)
	case time.Monday:
		return wanted(d) || wanted(d-1) || d-2 == 1 && wanted(1)
	default:
		return wanted(d)
	}
}

// timeOfDay returns the first matching second of a day that is at least clock.
func (p *pattern) timeOfDay(clock int) (int, bool) {
	h, m, s := clock/hour, clock%hour/minute, clock%minute
	if s = p.seconds.from(s); s >= 60 || !p.minutes.has(m) {
		if s >= 60 {
			m++
		}
		s = p.seconds.from(0)
	}
	if m = p.minutes.from(m); m >= 60 {
		h, m = h+1, p.minutes.from(0)
	}
	if !p.hours.has(h) {
		h, m, s = p.hours.from(h), p.minutes.from(0), p.seconds.from(0)
	}
	return h*hour + m*minute + s, h < 24
}

func monthLength(year int, month time.Month) int {
	return time.Date(year, month+1, 0, 0, 0, 0, 0, time.UTC).Day()
}

// newYear returns the civil time at which a year begins.
func newYear(year int) int64 {
	return time.Date(year, time.January, 1, 0, 0, 0, 0, time.UTC).Unix()
}
