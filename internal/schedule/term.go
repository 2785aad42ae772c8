package schedule

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// parseField adds the terms of a field, which commas part, to the schedule.
func (s *Schedule) parseField(i int, text string) error {
	for term := range strings.SplitSeq(text, ",") {
		var err error
		switch upper := strings.ToUpper(term); {
		case term == "":
			err = fmt.Errorf("%q has a comma with no value beside it", text)
		case i == yearField:
			err = s.parseYears(term)
		case strings.HasPrefix(upper, "H") || strings.Contains(term, "~"):
			err = s.parseChoice(i, term)
		case i == dayField && strings.ContainsAny(upper, "LW"):
			err = s.parseDayOfMonth(term)
		case i == weekdayField && (strings.Contains(term, "#") || strings.HasSuffix(upper, "L")):
			err = s.parseWeekdayOfMonth(term)
		default:
			err = s.parseValues(i, term)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (s *Schedule) parseValues(i int, term string) error {
	r, err := fields[i].parseRange(term)
	if err != nil {
		return err
	}
	s.warnOfStep(i, term, r)
	*s.values(i) |= fields[i].set(r)
	return nil
}

func (s *Schedule) parseYears(term string) error {
	r, err := fields[yearField].parseRange(term)
	if err == nil {
		s.addYears(r)
	}
	return err
}

func (s *Schedule) addYears(r span) {
	for year := r.lo; year <= r.hi; year += r.step {
		if at, known := slices.BinarySearch(s.years, year); !known {
			s.years = slices.Insert(s.years, at, year)
		}
	}
}

var dayOfMonthPattern = regexp.MustCompile(`(?i)^(?:(\d+)W|L(?:-(\d{1,9}))?(W)?)$`)

// parseDayOfMonth reads 15W, L, L-2, LW or L-2W.
func (s *Schedule) parseDayOfMonth(term string) error {
	parts := dayOfMonthPattern.FindStringSubmatch(term)
	if parts == nil {
		return fmt.Errorf("cannot read %q: expected a day from 1 to 31, or such as L, L-2, LW or 15W", term)
	}
	if parts[1] != "" {
		d, err := fields[dayField].value(parts[1])
		s.nearest.fromStart |= 1 << d
		return err
	}
	switch before, _ := strconv.Atoi(parts[2]); {
	case before > 30:
		return fmt.Errorf("in %q, the number after L- must be at most 30", term)
	case parts[3] != "":
		s.nearest.fromEnd |= 1 << before
	default:
		s.days.fromEnd |= 1 << before
	}
	return nil
}

// parseWeekdayOfMonth reads 1#2 or 5L.
func (s *Schedule) parseWeekdayOfMonth(term string) error {
	name, nth, counted := strings.Cut(term, "#")
	if !counted {
		name = term[:len(term)-1]
	}
	if name == "" {
		return fmt.Errorf("%q needs a weekday before it, as in FRI#2 or FRIL", term)
	}
	weekday, err := fields[weekdayField].value(name)
	if err != nil {
		return err
	}
	if !counted {
		s.lastWeekdays |= 1 << (weekday % 7)
		return nil
	}
	n, err := strconv.ParseUint(nth, 10, 8)
	if err != nil || n < 1 || n > 5 {
		return fmt.Errorf("in %q, the number after # must be 1 to 5", term)
	}
	s.nthWeekdays |= 1 << (7*int(n-1) + weekday%7)
	return nil
}
