package schedule

import (
	"math/bits"
	"time"
)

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
	w := window{from: from, to: to}
	for _, s := range ss {
		s.addTicks(&w)
	}
	for i, word := range w.words[:] {
		if word != 0 {
			count += int64(bits.OnesCount64(word))
			last = from + int64(64*i+bits.Len64(word)-1)
		}
	}
	return count, last
}

// A window has a bit for each second in [from, to), so that a tick which
// several schedules share counts once.
type window struct {
	from, to int64
	words    [day/64 + 1]uint64
}

// add sets the bit of at+n for each n in seconds, as far as that is before end.
func (w *window) add(at int64, seconds set, end int64) {
	if end-at < 64 {
		seconds &= 1<<(end-at) - 1
	}
	i, shift := (at-w.from)/64, uint(at-w.from)%64
	w.words[i] |= uint64(seconds) << shift
	w.words[i+1] |= uint64(seconds) >> (64 - shift)
}

// addTicks adds the schedule's ticks to w, about a minute's worth at a time.
func (s *Schedule) addTicks(w *window) {
	from, to := max(w.from, s.start), min(w.to, s.end)
	if from >= to {
		return
	}
	if s.every > 0 {
		var seconds set
		var stride int64
		for ; stride < 64; stride += s.every {
			seconds |= 1 << stride
		}
		for at := s.first(from); at < to; at += stride {
			w.add(at, seconds, to)
		}
		return
	}
	for period := range s.zonePeriods(from, to) {
		opening, end := period.start+period.offset, period.hi-period.offset
		if s.match(period.lo, opening) != never {
			w.add(period.start, 1, end)
		}
		for civil := s.match(max(period.lo, opening), period.hi); civil != never; civil = s.match(civil, period.hi) {
			// The date and the hour match, so only the minute is in question
			// until the hour is over.
			top := floor(civil, hour)
			for stop := min(top+hour, period.hi); civil < stop; {
				m, second := (civil-top)/minute, (civil-top)%minute
				if s.minutes.has(int(m)) {
					w.add(civil-period.offset, s.seconds>>second, end)
				}
				civil += minute - second
			}
		}
	}
}
