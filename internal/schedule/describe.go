package schedule

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"

	"github.com/solocron/solocron/internal/duration"
)

// Describe says the schedule in plain words, such as "at 02:30 on Monday to
// Friday". It leaves the zone out.
func (s *Schedule) Describe() string {
	if s.at != 0 {
		return "once, at " + strings.Replace(s.OneOff().Format("15:04:05 on 2 January 2006"), ":00 ", " ", 1)
	}
	if s.every > 0 {
		return "every " + duration.Format(time.Duration(s.every)*time.Second)
	}
	times, daily := s.describeTimes()
	days := s.describeDays()
	if days == "" && daily {
		days = "every day"
	}
	months := ""
	if s.months.len() < 12 {
		months = "in " + list(s.months.values(), func(m int) string { return time.Month(m).String() })
	}
	years := ""
	if s.years != nil {
		years = "in " + list(s.years, strconv.Itoa)
	}
	return strings.Join(strings.Fields(times+" "+days+" "+months+" "+years), " ")
}

// describeTimes describes the second, minute and hour fields. daily is true if
// the text is a list of times of day.
func (p *pattern) describeTimes() (text string, daily bool) {
	const mostListed = 6
	if p.hours.len()*p.minutes.len()*p.seconds.len() <= mostListed && p.hours.interval(24) == 0 {
		layout := time.TimeOnly
		if p.seconds == 1 {
			layout = "15:04"
		}
		var times []string
		for at, ok := p.timeOfDay(0); ok; at, ok = p.timeOfDay(at + 1) {
			times = append(times, time.Unix(int64(at), 0).UTC().Format(layout))
		}
		return "at " + english.WordSeries(times, "and"), true
	}

	var parts []string
	// A unit that is only zero is left out before a larger one that repeats, as in
	// "every hour". "Every minute" is left out after "every 5 seconds".
	repeats := false
	for i, unit := range []struct {
		values set
		size   int
	}{{p.seconds, 60}, {p.minutes, 60}, {p.hours, 24}} {
		name, step := fields[i].name, unit.values.interval(unit.size)
		switch {
		case len(parts) == 0 && unit.values == 1 && (i == secondField || p.hours.interval(24) > 0):
			continue
		case step == 1 && repeats:
			continue
		case step == 1 && len(parts) > 0:
			parts = append(parts, "of every "+name)
		case step > 0 && len(parts) > 0:
			parts = append(parts, fmt.Sprintf("in every %s %s", humanize.Ordinal(step), name))
		case step == 1:
			parts = append(parts, "every "+name)
		case step > 0:
			parts = append(parts, fmt.Sprintf("every %d %ss", step, name))
		default:
			lead := "at"
			if len(parts) > 0 {
				lead = "in"
			}
			parts = append(parts, lead, english.PluralWord(unit.values.len(), name, ""), list(unit.values.values(), strconv.Itoa))
		}
		repeats = step > 0
	}
	return strings.Join(parts, " "), false
}

// describeDays returns "" if every day matches.
func (p *pattern) describeDays() string {
	anyDate, anyWeekday := p.days.fromStart.len() == 31, p.weekdays.len() == 7
	switch {
	case anyDate && anyWeekday, p.eitherDay && (anyDate || anyWeekday):
		return ""
	case anyDate:
		return "on " + p.describeWeekdays()
	case anyWeekday:
		return "on " + p.describeDates()
	case p.eitherDay:
		return "on " + p.describeDates() + " and also on " + p.describeWeekdays()
	}
	return "on " + p.describeDates() + " if it is " + strings.ReplaceAll(p.describeWeekdays(), " and ", " or ")
}

func (p *pattern) describeDates() string {
	fromEnd := func(before int) string {
		if before == 0 {
			return "last day"
		}
		return humanize.Ordinal(before+1) + "-last day"
	}
	names := nameRanges(p.days.fromStart.values(), humanize.Ordinal)
	for _, before := range slices.Backward(p.days.fromEnd.values()) {
		names = append(names, fromEnd(before))
	}
	for _, d := range p.nearest.fromStart.values() {
		names = append(names, "weekday nearest the "+humanize.Ordinal(d))
	}
	for _, before := range slices.Backward(p.nearest.fromEnd.values()) {
		if before == 0 {
			names = append(names, "last weekday")
		} else {
			names = append(names, "weekday nearest the "+fromEnd(before))
		}
	}
	return "the " + english.WordSeries(names, "and") + p.ofTheMonth()
}

func (p *pattern) describeWeekdays() string {
	name := func(n int) string { return time.Weekday(n % 7).String() }
	plain := p.weekdays
	if plain.has(0) && !plain.has(1) {
		plain ^= 1 | 1<<sunday // Sunday moves to the end, to read "Saturday and Sunday".
	}
	days := nameRanges(plain.values(), name)
	for _, n := range p.nthWeekdays.values() {
		days = append(days, "the "+humanize.Ordinal(n/7+1)+" "+name(n))
	}
	for _, n := range p.lastWeekdays.values() {
		days = append(days, "the last "+name(n))
	}
	if p.nthWeekdays|p.lastWeekdays != 0 {
		return english.WordSeries(days, "and") + p.ofTheMonth()
	}
	return english.WordSeries(days, "and")
}

// ofTheMonth is empty when the months are about to be named.
func (p *pattern) ofTheMonth() string {
	if p.months.len() < 12 {
		return ""
	}
	return " of the month"
}

func (s set) values() []int {
	var values []int
	for n := s.from(0); n < 64; n = s.from(n + 1) {
		values = append(values, n)
	}
	return values
}

// interval returns n if s divides a cycle of size evenly into several parts of
// n, starting from zero. Otherwise it returns 0.
func (s set) interval(size int) int {
	values := s.values()
	step := size / len(values)
	if len(values) == 1 || size%len(values) != 0 || slices.ContainsFunc(values, func(n int) bool { return n%step != 0 }) {
		return 0
	}
	return step
}

func list(values []int, name func(int) string) string {
	return english.WordSeries(nameRanges(values, name), "and")
}

// nameRanges names rising values, with three or more in a row as "first to
// last".
func nameRanges(values []int, name func(int) string) []string {
	var names []string
	for len(values) > 0 {
		n := 1
		for n < len(values) && values[n] == values[0]+n {
			n++
		}
		if n < 3 {
			names, values = append(names, name(values[0])), values[1:]
		} else {
			names, values = append(names, name(values[0])+" to "+name(values[n-1])), values[n:]
		}
	}
	return names
}
