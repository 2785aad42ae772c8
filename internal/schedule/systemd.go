package schedule

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"
)

// This file reads systemd's calendar events, which systemd.time(7) describes.

var eventShorthands = map[string]string{
	"minutely":      "*:*",
	"hourly":        "*:00",
	"daily":         "00:00",
	"weekly":        "Mon",
	"monthly":       "*-01",
	"quarterly":     "01,04,07,10-01",
	"semiannually":  "01,07-01",
	"semi-annually": "01,07-01",
	"biannually":    "01,07-01",
	"bi-annually":   "01,07-01",
	"yearly":        "01-01",
	"annually":      "01-01",
}

var (
	eventDate = regexp.MustCompile(`^(?:([^-~:]+)-)?([^-~:]+)([-~])([^-~:]+)$`)
	eventTime = regexp.MustCompile(`^([^:]+):([^:]+)(?::([^:]+))?$`)
	eventTerm = regexp.MustCompile(`^(\d{1,9})(?:\.\.(\d{1,9}))?(?:/(\d{1,9}))?$`)
	fraction  = regexp.MustCompile(`(\d)\.(\d+)`)
)

// parseEvent reads the words after OnCalendar=: any of weekdays, a date and a time, and then a zone.
func (s *Schedule) parseEvent(words []string) (err error) {
	isName := func(word string) bool { return unicode.IsLetter(rune(word[0])) }
	if last := len(words) - 1; last > 0 && isName(words[last]) {
		if strings.EqualFold(words[last], "UTC") {
			words[last] = "UTC"
		}
		if err := s.setZone(words[last]); err != nil {
			return err
		}
		words = words[:last]
	}
	if len(words) == 0 {
		return errors.New("OnCalendar= needs a value, such as daily or Mon..Fri 09:00")
	}
	if long, known := eventShorthands[strings.ToLower(words[0])]; known && len(words) == 1 {
		words = []string{long}
	}
	s.weekdays = stepped(0, 6, 1)
	if isName(words[0]) {
		if s.weekdays, err = eventWeekdays(words[0]); err != nil {
			return err
		}
		words = words[1:]
	}
	if len(words) == 1 && words[0][0] == '@' {
		seconds, err := strconv.ParseUint(words[0][1:], 10, 40)
		if err != nil {
			return fmt.Errorf("%q is not a number of seconds since 1970", words[0])
		}
		s.zone, words = time.UTC, strings.Fields(time.Unix(int64(seconds), 0).UTC().Format(time.DateTime))
	}
	return s.parseEventFields(words)
}

// parseEventFields reads a date and a time, of which either may be left out.
func (s *Schedule) parseEventFields(words []string) error {
	date, clock := "*-*", "00:00"
	if len(words) > 0 && !strings.Contains(words[0], ":") {
		date, words = words[0], words[1:]
	}
	if len(words) > 0 {
		clock = strings.Join(words, " ")
	}
	d, t := eventDate.FindStringSubmatch(date), eventTime.FindStringSubmatch(clock)
	switch {
	case d == nil:
		return fmt.Errorf("%q is neither a date, such as *-*-01, nor a time, such as 09:00", date)
	case t == nil || len(words) > 1:
		return fmt.Errorf("%q is not a time, such as 09:00 or *:0/15:00", clock)
	}
	for _, parts := range fraction.FindAllStringSubmatch(t[3], -1) {
		if strings.Trim(parts[2], "0") != "" {
			return errors.New("second field: a tick is a whole second, so it cannot have a fraction")
		}
	}
	s.fixed = t[1] != "*" && t[2] != "*"
	for i, text := range [...]string{
		secondField: cmp.Or(fraction.ReplaceAllString(t[3], "$1"), "0"), minuteField: t[2], hourField: t[1],
		dayField: d[4], monthField: d[2], yearField: cmp.Or(d[1], "*"),
	} {
		if i == weekdayField {
			continue
		}
		if err := s.parseEventField(i, text, i == dayField && d[3] == "~"); err != nil {
			return fmt.Errorf("%s field: %w", fields[i].name, err)
		}
	}
	return nil
}

// parseEventField reads * or a list. With fromEnd it counts days back, the month's last being 1.
func (s *Schedule) parseEventField(i int, text string, fromEnd bool) error {
	f := fields[i]
	if text == "*" {
		if i != yearField {
			*s.values(i) = stepped(f.min, f.max, 1)
		}
		return nil
	}
	if fromEnd {
		f.max = 28
	}
	for term := range strings.SplitSeq(text, ",") {
		r, err := eventSpan(&f, term, fromEnd)
		switch {
		case err != nil:
			return err
		case i == yearField:
			s.addYears(r)
		case fromEnd:
			s.days.fromEnd |= stepped(r.lo-1, r.hi-1, r.step)
		default:
			*s.values(i) |= stepped(r.lo, r.hi, r.step)
		}
	}
	return nil
}

// eventSpan reads a value or a range, each with or without a repetition.
func eventSpan(f *field, term string, fromEnd bool) (r span, err error) {
	parts := eventTerm.FindStringSubmatch(term)
	if parts == nil {
		return r, fmt.Errorf("cannot read %q: expected * alone, or a list of such as %d, %[2]d..%d and %[2]d/2", term, f.min, f.min+4)
	}
	number := func(text string) int {
		n, _ := strconv.Atoi(text)
		if f.name == fields[yearField].name && n < 100 {
			return f.min + (n+30)%100 // Two digits are a year from 1970 to 2069.
		}
		return n
	}
	r.lo, r.hi = number(parts[1]), number(cmp.Or(parts[2], parts[1]))
	if r.step, _ = strconv.Atoi(cmp.Or(parts[3], "1")); r.step == 0 {
		return r, fmt.Errorf("the step in %s must be at least 1", term)
	}
	if r.hi < r.lo {
		return r, fmt.Errorf("the range %s runs backwards", term)
	}
	// Only the values that a range has must fit the field, so 0..24/5 is hours.
	if r.hi -= (r.hi - r.lo) % r.step; r.lo < f.min || r.hi > f.max {
		return r, fmt.Errorf("%s is out of the range %d to %d", term, f.min, f.max)
	}
	if parts[2] != "" || parts[3] == "" {
		return r, nil
	}
	// A repetition with no range goes on to the field's end, which for days counted back is 1.
	if fromEnd {
		r.lo = (r.lo-1)%r.step + 1
	} else {
		r.hi = f.max
	}
	if r.lo+r.step > r.hi {
		return r, fmt.Errorf("the step in %s is too large for it to repeat", term)
	}
	return r, nil
}

// eventWeekdays reads a list such as Mon..Wed,Sun. systemd's week begins on Monday.
func eventWeekdays(text string) (weekdays set, err error) {
	number := func(name string) int {
		return slices.IndexFunc([]time.Weekday{1, 2, 3, 4, 5, 6, 0}, func(w time.Weekday) bool {
			return strings.EqualFold(name, w.String()) || strings.EqualFold(name, w.String()[:3])
		})
	}
	for term := range strings.SplitSeq(strings.TrimSuffix(text, ","), ",") {
		first, last, isRange := strings.Cut(strings.Replace(term, "..", "-", 1), "-")
		if !isRange {
			last = first
		}
		lo, hi := number(first), number(last)
		switch {
		case lo < 0 || hi < 0:
			return 0, fmt.Errorf("%q is neither a weekday, such as Mon or Mon..Fri, nor a shorthand that stands alone, such as daily", term)
		case hi < lo:
			return 0, fmt.Errorf("the range %s runs backwards, since the week begins on Monday", term)
		}
		for n := lo; n <= hi; n++ {
			weekdays |= 1 << ((n + 1) % 7)
		}
	}
	return weekdays, nil
}
