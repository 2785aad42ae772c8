package schedule

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"
)

var seeds = flag.Uint64("seeds", 20, "how many random calendars to compare with the model")

// A timeline is the slow model of calendars: a flag for each second of some weeks.
type timeline struct {
	zone     *time.Location
	from, to int64
	dates    map[string]bool
	weekends bool
	excluded []bool
}

func (m *timeline) excludesDate(t time.Time) bool {
	return m.dates[t.Format(time.DateOnly)] || m.weekends && (t.Weekday() == time.Saturday || t.Weekday() == time.Sunday)
}

func (m *timeline) exclude(from, to int64) {
	for t := max(from, m.from); t < min(to, m.to); t++ {
		m.excluded[t-m.from] = true
	}
}

// walk returns the ticks of a schedule in [from, to).
func walk(s *Schedule, from, to int64) (ticks []int64) {
	for t := s.Next(time.Unix(from-1, 0)); !t.IsZero() && t.Unix() < to; t = s.Next(t) {
		ticks = append(ticks, t.Unix())
	}
	return ticks
}

// daysToAllowed counts the days from t's date to the nearest allowed one, in steps of 1 or -1.
func (m *timeline) daysToAllowed(t time.Time, step int) (days int) {
	for m.excludesDate(time.Date(t.Year(), t.Month(), t.Day()+days, 0, 0, 0, 0, time.UTC)) {
		days += step
	}
	return days
}

// ticks uses only schedules that have no calendars.
func (m *timeline) ticks(t *testing.T, expr string, step int) []int64 {
	ticks := walk(parsed(t, expr, m.zone), m.from, m.to)
	switch {
	case step == 0:
		return slices.DeleteFunc(ticks, func(tick int64) bool { return m.excluded[tick-m.from] })
	case strings.HasPrefix(expr, "@every"):
		for i, tick := range ticks {
			ticks[i] += day * int64(m.daysToAllowed(time.Unix(tick, 0).In(m.zone), step))
		}
	default:
		// The times of day are written anew for each date on which they end up.
		words := strings.Fields(expr)
		ticks = nil
		for _, midnight := range walk(parsed(t, "0 0 0 "+strings.Join(words[3:], " "), time.UTC), m.from, m.to) {
			date := time.Unix(midnight, 0).UTC()
			date = date.AddDate(0, 0, m.daysToAllowed(date, step))
			if s, err := Parse(strings.Join(words[:3], " ")+date.Format(" 2 1 * 2006"), m.zone, ""); err == nil {
				ticks = append(ticks, walk(s, m.from, m.to)...)
			}
		}
	}
	for i, tick := range ticks {
		for tick >= m.from && tick < m.to && m.excluded[tick-m.from] {
			tick += int64(step)
		}
		ticks[i] = tick
	}
	slices.Sort(ticks)
	return slices.Compact(ticks)
}

func parsed(t *testing.T, expr string, zone *time.Location) *Schedule {
	t.Helper()
	s, err := Parse(expr, zone, "")
	if err != nil {
		t.Fatalf("%q: %v", expr, err)
	}
	return s
}

func calendarOf(t *testing.T, spec CalendarSpec) *Calendar {
	t.Helper()
	spec.Name = "closed"
	c, err := NewCalendar(spec)
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func anyOf[T any](r *rand.Rand, choices ...T) T { return choices[r.IntN(len(choices))] }

// randomCalendars returns calendars for the weeks around a date, and their model.
func randomCalendars(t *testing.T, r *rand.Rand, zone *time.Location, middle time.Time) ([]*Calendar, *timeline) {
	m := &timeline{zone: zone, from: middle.Unix() - 20*day, to: middle.Unix() + 20*day, dates: map[string]bool{}, weekends: r.IntN(2) == 0}
	m.excluded = make([]bool, m.to-m.from)
	calendars := []*Calendar{calendarOf(t, CalendarSpec{Weekends: m.weekends})}
	for range r.IntN(3) {
		first, more := middle.AddDate(0, 0, r.IntN(8)-4), r.IntN(3)
		for i := range more + 1 {
			m.dates[first.AddDate(0, 0, i).Format(time.DateOnly)] = true
		}
		calendars = append(calendars, calendarOf(t, CalendarSpec{Dates: []string{first.Format("2006-01-02..") + first.AddDate(0, 0, more).Format(time.DateOnly)}}))
	}
	for at := m.from; at < m.to; at += 15 * minute {
		if m.excludesDate(time.Unix(at, 0).In(zone)) {
			m.exclude(at, at+15*minute)
		}
	}
	for range r.IntN(3) {
		spec := anyOf(r, []CalendarSpec{
			{Schedule: "0 22 * * SAT", For: 4 * time.Hour}, {Schedule: "0 22 * * FRI,SUN", For: 5 * time.Hour},
			{Schedule: "30 2 * * *", For: 45 * time.Minute}, {Schedule: "0 0 * * SUN", For: 30 * time.Hour},
			{Schedule: "*/2 * * * *", For: 70 * time.Second}, {Schedule: "* 1-20 * * *", For: time.Minute},
			{Schedule: "*/20 * 0-5 * * *", For: 7 * time.Second}, {Schedule: "*/5 * * * SAT-MON", For: 17 * time.Minute},
			{Schedule: "@every 97m", For: 50 * time.Minute}, {Schedule: "CRON_TZ=Asia/Kathmandu 0 9 * * *", For: 3 * time.Hour},
		}...)
		for _, opening := range walk(parsed(t, spec.Schedule, zone), m.from-2*day, m.to) {
			m.exclude(opening, opening+int64(spec.For/time.Second))
		}
		calendars = append(calendars, calendarOf(t, spec))
	}
	return calendars, m
}

func TestCalendarsAgreeWithAModel(t *testing.T) {
	changes := [][2]string{
		{"UTC", "2030-12-31"}, {"Europe/Berlin", "2030-03-31"}, {"Europe/Berlin", "2030-10-27"},
		{"America/New_York", "2031-03-09"}, {"America/New_York", "2041-11-03"}, {"America/Santiago", "2024-09-08"},
		{"America/Santiago", "2024-04-07"}, {"America/Havana", "2023-11-05"}, {"Australia/Lord_Howe", "2030-10-06"},
		{"Africa/Cairo", "2024-04-26"}, {"America/Nuuk", "2024-03-31"}, {"Pacific/Apia", "2011-12-30"},
	}
	for seed := range *seeds {
		r := rand.New(rand.NewPCG(seed, 0))
		change := anyOf(r, changes...)
		zone, _ := LoadZone(change[0])
		middle, _ := time.Parse(time.DateOnly, change[1])
		calendars, m := randomCalendars(t, r, zone, middle)
		expr := anyOf(r, "0 30 2", "0 0 0", "59 59 23", "0 30 0,1,23", "0 0 18", "0 */20 *", "10 */7 0-3", "*/30 * 2") +
			anyOf(r, " * * *", " * * *", " * * SUN", " * * FRI-SAT", " L,8,26 * *", " */3 * *")
		if r.IntN(4) == 0 {
			expr = "@every " + anyOf(r, "11m", "1h", "7h", "1d", "61h")
		}
		step := r.IntN(3) - 1
		e := Exceptions{Calendars: calendars, Shift: map[int]Shift{-1: Earlier, 1: Later}[step], Zone: zone}
		name := fmt.Sprintf("seed %d: %q in %s, shift %q", seed, expr, change, e.Shift)

		// The model is right only away from its edges.
		from, to := middle.Unix()-8*day, middle.Unix()+8*day
		want := slices.DeleteFunc(m.ticks(t, expr, step), func(tick int64) bool { return tick < from || tick >= to })
		s := parsed(t, expr, zone).Except(e)
		if got := walk(s, from, to); !slices.Equal(got, want) {
			i := 0
			for i < min(len(got), len(want)) && got[i] == want[i] {
				i++
			}
			t.Fatalf("%s: from tick %d, got %v, want %v", name, i, got[i:min(i+2, len(got))], want[i:min(i+2, len(want))])
		}

		for range 10 {
			lo := from + r.Int64N(8*day)
			hi := lo + anyOf(r, 1+r.Int64N(day), 1+r.Int64N(8*day))
			i, _ := slices.BinarySearch(want, lo)
			j, _ := slices.BinarySearch(want, hi)
			if next := s.first(lo); i < len(want) && next != want[i] {
				t.Fatalf("%s: the first tick from %d is %d, want %d", name, lo, next, want[i])
			}
			if n, last := (Set{s}).Span(time.Unix(lo-1, 0), time.Unix(hi-1, 0)); n != int64(j-i) || n > 0 && last.Unix() != want[j-1] {
				t.Fatalf("%s: [%d, %d) has %d ticks up to %d, want %d", name, lo, hi, n, last.Unix(), j-i)
			}
			if hi-lo <= day { // Span counts few ticks one by one, so the bitmap is asked directly.
				if n, _ := (Set{s}).countTicks(lo, hi); n != int64(j-i) {
					t.Fatalf("%s: the bitmap of [%d, %d) has %d ticks, want %d", name, lo, hi, n, j-i)
				}
			}
		}

		limit, end := 1+r.Int64N(2*day), from
		for left := limit; left > 0 && end < m.to; end++ {
			if !m.excluded[end-m.from] {
				left--
			}
		}
		if got := e.Deadline(nil, time.Unix(from, 0), time.Duration(limit)*time.Second).Unix(); end < m.to && got != end {
			t.Fatalf("%s: %d allowed seconds from %d end at %d, want %d", name, limit, from, got, end)
		}
	}
}
