package schedule

import (
	"math/bits"
	"time"
)

// An exclusion is the seconds that some calendars exclude in one zone. The
// others are allowed.
type exclusion struct {
	zone      *time.Location
	calendars []*Calendar
	windows   []window
}

// A window is open for length seconds from each tick of opens.
type window struct {
	opens  *Schedule
	length int64
}

// everySecond has a tick at each instant.
var everySecond = &Schedule{every: 1, zone: time.UTC, start: -never, end: never}

// nextRange returns the first excluded dates from one on.
func (x *exclusion) nextRange(date int64) dateRange {
	next := dateRange{never, never}
	for _, c := range x.calendars {
		if r := c.nextRange(date); r.first < next.first {
			next = r
		}
	}
	return next
}

// nearestDate returns the allowed date that is nearest to one, in a direction.
func (x *exclusion) nearestDate(date int64, direction Shift) int64 {
	for {
		switch r := x.nextRange(date); {
		case r.first > date:
			return date
		case direction == Later:
			date = r.last + day
		default:
			date = r.first - day
		}
	}
}

// around returns some excluded seconds [from, to) among which t is. If t is
// allowed, to is t.
func (x *exclusion) around(t int64) (from, to int64) {
	from, to = t, t
	date := dateAt(x.zone, t)
	if r := x.nextRange(date); r.first <= date {
		from, to = firstReading(x.zone, r.first), firstReading(x.zone, r.last+day)
	}
	for _, w := range x.windows {
		if opened := w.opens.last(t-w.length, t); opened != never {
			from, to = min(from, opened), max(to, opened+w.length)
		}
	}
	return from, to
}

// nextExcluded returns the first excluded second after an allowed one, or never.
func (x *exclusion) nextExcluded(t int64) int64 {
	next := x.nextRange(dateAt(x.zone, t)).first
	if next != never {
		next = firstReading(x.zone, next)
	}
	for _, w := range x.windows {
		next = min(next, w.opens.first(t))
	}
	return next
}

// A pace tells a search when it has taken so many short steps that it should go on
// by bitmaps. Without that, a window that opens each minute could take millions.
type pace struct{ steps, last int64 }

func (p *pace) crawls(at int64) bool {
	const few = 16
	short := max(at-p.last, p.last-at) < 4*hour
	p.steps, p.last = p.steps+1, at
	return short && p.steps > few
}

// leap notes that the search has gone on to a time by a bitmap.
func (p *pace) leap(to int64) int64 {
	p.last = to
	return to
}

// firstAllowed returns the first tick of s in [from, to) that is allowed, or never.
func (x *exclusion) firstAllowed(s *Schedule, from, to int64) int64 {
	var p pace
	for {
		tick := s.first(from)
		if tick >= to {
			return never
		}
		if p.crawls(tick) {
			ticks := bitmap{from: tick, to: min(tick+day, to)}
			s.addTicks(&ticks)
			allowed := bitmap{from: ticks.from, to: ticks.to}
			x.addAllowed(&allowed)
			ticks.intersect(&allowed)
			if tick = ticks.next(tick); tick != never {
				return tick
			}
			from = p.leap(ticks.to)
		} else if _, from = x.around(tick); from == tick {
			return tick
		}
	}
}

// nearest returns the allowed second that is nearest to t in a direction, or never.
func (x *exclusion) nearest(t int64, direction Shift) int64 {
	if direction == Later {
		return x.firstAllowed(everySecond, t, t+horizon)
	}
	var p pace
	for limit := t - horizon; t > limit; {
		if p.crawls(t) {
			allowed := bitmap{from: t + 1 - day, to: t + 1}
			x.addAllowed(&allowed)
			if t = allowed.previous(t); t != never {
				return t
			}
			t = p.leap(allowed.from - 1)
		} else if from, to := x.around(t); to > t {
			t = from - 1
		} else {
			return t
		}
	}
	return never
}

// after returns the instant by which n allowed seconds have passed since t, or never.
func (x *exclusion) after(t, n int64) int64 {
	var p pace
	for {
		if t = x.nearest(t, Later); t == never {
			return never
		}
		if p.crawls(t) {
			// No more than n seconds are taken at once, so the end cannot be overshot.
			allowed := bitmap{from: t, to: t + min(n, day)}
			x.addAllowed(&allowed)
			if t, n = p.leap(allowed.to), n-allowed.count(); n == 0 {
				return t
			}
		} else if end := x.nextExcluded(t); end < t+n {
			t, n = end, n-(end-t)
		} else {
			return t + n
		}
	}
}

// addAllowed sets the bits of the allowed seconds in an empty bitmap.
func (x *exclusion) addAllowed(b *bitmap) {
	for date, start := dateAt(x.zone, b.from), b.from; start < b.to; date += day {
		end := firstReading(x.zone, date+day)
		if x.nextRange(date).first > date {
			b.fill(start, end)
		}
		start = end
	}
	for _, w := range x.windows {
		w.clear(b)
	}
}

// clear takes the seconds in which the window is open out of a bitmap.
func (w window) clear(b *bitmap) {
	openings := bitmap{from: b.from, to: b.to}
	w.opens.addTicks(&openings)
	closes := b.from
	if opened := w.opens.last(b.from-w.length, b.from); opened != never {
		closes = opened + w.length
	}
	for i, word := range openings.words[:] {
		start := b.from + 64*int64(i)
		b.words[i] &^= below(closes - start)
		if word == 0 {
			continue
		}
		closes = start + int64(bits.Len64(word)-1) + w.length
		// Each opening is spread over the window's length, which doubles with each round.
		for spread := int64(1); spread < min(w.length, 64); spread *= 2 {
			word |= word << min(spread, w.length-spread)
		}
		b.words[i] &^= word
	}
}
