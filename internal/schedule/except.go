package schedule

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/cespare/xxhash/v2"
	"github.com/dustin/go-humanize/english"
)

// Shift says where a tick goes that a calendar excludes. With none, it is dropped.
type Shift string

// The directions of a shift.
const (
	Earlier Shift = "earlier"
	Later   Shift = "later"
)

// Exceptions are a job's calendars, and what becomes of the ticks in them. The
// zero value has none.
type Exceptions struct {
	Calendars []*Calendar
	Shift     Shift
	// Zone is the job's, for Deadline. Each schedule reads the calendars in its own.
	Zone *time.Location
}

// Names returns the names of the calendars, or nil if there are none.
func (e Exceptions) Names() (names []string) {
	for _, c := range e.Calendars {
		names = append(names, c.Name())
	}
	return names
}

// ID is equal for exceptions with the same effect, whatever the names and the order of
// their calendars. It is "" for none. It is kept in Redis, so its form never changes.
func (e Exceptions) ID() string {
	if len(e.Calendars) == 0 {
		return ""
	}
	digests := make([]uint64, len(e.Calendars))
	for i, c := range e.Calendars {
		digests[i] = c.digest
	}
	slices.Sort(digests)
	return fmt.Sprintf("%x", xxhash.Sum64String(fmt.Sprint(e.Shift, slices.Compact(digests))))
}

// DescribeExceptions returns the words that follow a schedule's own, with a comma
// before them, or "" if there are no calendars.
func DescribeExceptions(calendars []string, shift Shift) string {
	switch names := english.WordSeries(calendars, "and"); {
	case len(calendars) == 0:
		return ""
	case shift == "":
		return ", except " + names
	default:
		return fmt.Sprintf(", moved %s to avoid %s", shift, names)
	}
}

func (e Exceptions) in(zone *time.Location) *exclusion {
	x := &exclusion{zone: zone, calendars: e.Calendars}
	for _, c := range e.Calendars {
		if opens := c.opensIn(zone); opens != nil {
			x.windows = append(x.windows, window{opens, int64(c.spec.For / time.Second)})
		}
	}
	return x
}

// An exception gives the ticks of a schedule that has calendars. They come in two
// stages. A shift first moves the ticks of each excluded date to the nearest allowed
// one. What is still excluded is then dropped, or moved to the nearest allowed second.
type exception struct {
	*exclusion
	shift Shift
	// dated has the ticks after the first stage, and no bounds.
	dated *Schedule
}

// Except returns a schedule as it was parsed, with calendars applied in its zone.
// Bounds are to be added afterwards, and apply to the ticks as they are then.
func (s *Schedule) Except(e Exceptions) *Schedule {
	if len(e.Calendars) == 0 {
		return s
	}
	excepted, x := *s, &exception{e.in(s.zone), e.Shift, s}
	if s.at != 0 {
		if at := x.moveInstant(s.at); at == never || at <= 0 {
			excepted.end = excepted.start
		} else {
			excepted.at, excepted.start, excepted.end = at, at, at+1
		}
		return &excepted
	}
	if e.Shift != "" {
		dated := *s
		dated.moves, x.dated = x, &dated
	}
	excepted.except = x
	return &excepted
}

// checkExceptions says whether a schedule's calendars leave it any tick. Like
// Parse, it does not ask whether the ticks are past.
func (s *Schedule) checkExceptions() error {
	from := newYear(2025)
	if s.at != 0 || s.years != nil {
		from = 0
	}
	if s.first(from) == never {
		return fmt.Errorf("%w, as the calendars in except leave it no tick", ErrNever)
	}
	return nil
}

// Withholds reports whether the set has calendars, and would have a tick after t
// without them. Other calendars could then give it other ticks.
func (ss Set) Withholds(t time.Time) bool {
	return slices.ContainsFunc(ss, func(s *Schedule) bool {
		plain := *s
		plain.except = nil
		return s.except != nil && plain.first(t.Unix()+1) != never
	})
}

func (x *exception) first(from int64) int64 {
	if x.shift == "" {
		return x.firstAllowed(x.dated, from, x.dated.searchEnd(from))
	}
	allowed := x.nearest(from, Later)
	if allowed == never {
		return never
	}
	// The ticks that end up at or after from are those from one edge of the excluded time around it.
	if x.shift == Earlier {
		from = allowed
	} else if before := x.nearest(from-1, Earlier); before != never {
		from = before + 1
	}
	if tick := x.dated.first(from); tick != never {
		return x.nearest(tick, x.shift)
	}
	return never
}

// addTicks adds the ticks in [from, to) to b.
func (x *exception) addTicks(b *bitmap, from, to int64) {
	ticks, allowed := bitmap{from: from, to: to}, bitmap{from: from, to: to}
	x.dated.addTicks(&ticks)
	x.addAllowed(&allowed)
	if x.shift != "" {
		x.addMoved(&ticks, &allowed)
	}
	ticks.intersect(&allowed)
	for i, word := range ticks.words[:] {
		if word != 0 {
			b.add(from+64*int64(i), set(word), to)
		}
	}
}

// addMoved adds to ticks the allowed seconds to which excluded ticks move.
func (x *exception) addMoved(ticks, allowed *bitmap) {
	excluded := *ticks
	for i, word := range allowed.words[:] {
		excluded.words[i] &^= word
	}
	for tick := excluded.next(ticks.from); tick != never; tick = excluded.next(allowed.next(tick)) {
		if x.shift == Later {
			ticks.set(allowed.next(tick))
		} else {
			ticks.set(allowed.previous(tick))
		}
	}
	// One allowed second can also get a tick from outside the bitmap.
	edge := allowed.next(ticks.from)
	if x.shift == Earlier {
		edge = allowed.previous(ticks.to - 1)
	}
	if edge != never && x.first(edge) == edge {
		ticks.set(edge)
	}
}

// Deadline returns when a job has gone a limit without a success, if its last was at
// since. Excluded time does not count, and a tick that is dropped before the job's
// next starts the limit afresh. The result is the zero time if that never comes.
func (e Exceptions) Deadline(ticks Set, since time.Time, limit time.Duration) time.Time {
	if len(e.Calendars) == 0 {
		return since.Add(limit)
	}
	x, from := e.in(cmp.Or(e.Zone, time.UTC)), since.Unix()
	// Calendars count whole seconds, so a fraction is rounded up.
	seconds := since.Add(limit).Add(time.Second-1).Unix() - from
	end := x.after(from, seconds)
	if e.Shift == "" {
		if dropped := ticks.lastDropped(from); dropped != never && dropped+seconds > end {
			end = x.nearest(dropped+seconds, Later)
		}
	}
	if end == never {
		return time.Time{}
	}
	return time.Unix(end, 0)
}

// lastDropped returns the last tick that calendars drop between a time and the set's next tick, or never.
func (ss Set) lastDropped(after int64) int64 {
	next, last := ss.first(after+1), int64(never)
	for _, s := range ss {
		if s.except == nil || next == never {
			continue
		}
		if tick := s.except.dated.last(after, min(next, s.end)-1); tick != never && tick >= s.start {
			after, last = tick, tick
		}
	}
	return last
}
