package schedule

import "time"

// A Set is the union of a job's schedules. Equal instants are one tick.
type Set []*Schedule

// Next returns the first tick after t, or the zero time if there is none.
func (ss Set) Next(t time.Time) time.Time {
	var first time.Time
	for _, s := range ss {
		if tick := s.Next(t); !tick.IsZero() && (first.IsZero() || tick.Before(first)) {
			first = tick
		}
	}
	return first
}

// Span counts the ticks in (after, through], and returns the last of them in
// UTC, or the zero time if there is none.
func (ss Set) Span(after, through time.Time) (count int64, last time.Time) {
	// Ticks that are few or far apart are cheapest to visit one by one. Many close
	// ticks, as after an outage, are counted a day at a time.
	const few = 16
	var latest int64
	for to, tick := through.Unix()+1, ss.first(after.Unix()+1); tick < to; tick = ss.first(latest + 1) {
		n, dense := int64(1), count >= few && tick-latest < 4*hour
		if latest = tick; dense {
			n, latest = ss.countTicks(tick, min(tick+day, to))
		}
		count += n
	}
	if count == 0 {
		return 0, time.Time{}
	}
	return count, time.Unix(latest, 0).UTC()
}

func (ss Set) first(from int64) int64 {
	tick := int64(never)
	for _, s := range ss {
		tick = min(tick, s.first(from))
	}
	return tick
}

// countTicks counts the ticks in [from, to), and returns the last. The range is
// at most a day long, and begins with a tick.
func (ss Set) countTicks(from, to int64) (count, last int64) {
	// A tick that several schedules share has one bit, and so counts once.
	b := bitmap{from: from, to: to}
	for _, s := range ss {
		s.addTicks(&b)
	}
	return b.count(), b.previous(to - 1)
}

// addTicks adds the schedule's ticks to b.
func (s *Schedule) addTicks(b *bitmap) {
	from, to := max(b.from, s.start), min(b.to, s.end)
	switch {
	case from >= to:
	case s.except != nil:
		s.except.addTicks(b, from, to)
	case s.every > 0 && s.moves != nil:
		for batch := range s.moves.batches(s.every, from) {
			if batch.floor >= to {
				break
			}
			b.addEvery(s.every, batch.from, min(batch.to, to))
		}
	case s.every > 0:
		b.addEvery(s.every, ceil(from, s.every), to)
	default:
		s.addMatches(b, from, to)
	}
}

// addMatches adds the ticks of a pattern in [from, to), about a minute's worth at a time.
func (s *Schedule) addMatches(b *bitmap, from, to int64) {
	for period := range s.zonePeriods(from, to) {
		opening, end := period.start+period.offset, period.hi-period.offset
		if s.match(period.lo, opening) != never {
			b.add(period.start, 1, end)
		}
		for civil := s.match(max(period.lo, opening), period.hi); civil != never; civil = s.match(civil, period.hi) {
			// The date and the hour match, so only the minute is in question
			// until the hour is over.
			top := floor(civil, hour)
			for stop := min(top+hour, period.hi); civil < stop; {
				m, second := (civil-top)/minute, (civil-top)%minute
				if s.minutes.has(int(m)) {
					b.add(civil-period.offset, s.seconds>>second, end)
				}
				civil += minute - second
			}
		}
	}
}
