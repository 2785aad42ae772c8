package schedule

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"strings"
	"time"

	"github.com/solocron/solocron/internal/duration"
	"github.com/solocron/solocron/internal/suggest"
)

// maxLength is well above the length of an expression that lists every value.
const maxLength = 1024

var descriptors = map[string]string{
	"@yearly":   "0 0 1 1 *",
	"@annually": "0 0 1 1 *",
	"@monthly":  "0 0 1 * *",
	"@weekly":   "0 0 * * 0",
	"@daily":    "0 0 * * *",
	"@midnight": "0 0 * * *",
	"@hourly":   "0 * * * *",
	"@minutely": "* * * * *",
}

// ErrNever is the error for an expression that is well formed, but has no tick
// at any time.
var ErrNever = errors.New("it can never fire")

// Parse reads a job's expression in a zone, UTC if nil, which a CRON_TZ= prefix
// overrides. The job's name fixes the values of H and ~. An error gives the
// cause and leaves it to the caller to say which expression it was.
func Parse(expr string, zone *time.Location, job string) (*Schedule, error) {
	return new(Cache).Parse(expr, zone, job)
}

// parse tells the notations apart, and reads an expression as far as it is the
// same for every job.
func parse(expr string, zone *time.Location) (*Schedule, error) {
	if len(expr) > maxLength {
		return nil, fmt.Errorf("longer than %d bytes", maxLength)
	}
	s := &Schedule{zone: cmp.Or(zone, time.UTC), start: math.MinInt64, end: never}
	prefix, words, err := s.parseZone(strings.Fields(expr))
	if err != nil {
		return nil, err
	}
	switch text := strings.Join(words, " "); {
	case strings.HasPrefix(text, "@"):
		return s, s.parseDescriptor(words[0], words[1:])
	case strings.HasPrefix(text, "cron("), strings.HasPrefix(text, "rate("):
		return s, s.parseAWS(text)
	case strings.HasPrefix(text, "OnCalendar="):
		return s, s.parseEvent(strings.Fields(strings.TrimPrefix(text, "OnCalendar=")))
	}
	return s, s.parseCron(prefix, words)
}

// parseZone takes a zone prefix off words, if there is one, and returns it with
// a space after it.
func (s *Schedule) parseZone(words []string) (prefix string, rest []string, err error) {
	if len(words) == 0 {
		return "", nil, nil
	}
	key, name, ok := strings.Cut(words[0], "=")
	if !ok || key != "CRON_TZ" && key != "TZ" {
		return "", words, nil
	}
	if name == "" {
		return "", nil, fmt.Errorf("%s= needs a zone, such as %[1]s=Europe/Berlin", key)
	}
	return words[0] + " ", words[1:], s.setZone(name)
}

// setZone gives the schedule a zone that its expression names.
func (s *Schedule) setZone(name string) (err error) {
	if warning := ZoneWarning(name); warning != "" {
		s.warnf("%s", warning)
	}
	s.zone, err = LoadZone(name)
	return err
}

func (s *Schedule) parseDescriptor(word string, args []string) error {
	name := strings.ToLower(word)
	fields, known := descriptors[name]
	switch {
	case name == "@every":
		return s.parseInterval(args)
	case name == "@at":
		return s.parseInstant(args)
	case name == always:
		return errors.New("@always makes a service, which has no ticks: it must be a job's only schedule, and cannot be stored")
	case name == "@reboot":
		return errors.New("@reboot has no meaning in a cluster: leave schedule out, and trigger the job when it is needed")
	case !known:
		names := []string{"@yearly", "@monthly", "@weekly", "@daily", "@hourly", "@minutely", "@every", "@at", always}
		if near := suggest.Nearest(name, names); near != "" {
			return fmt.Errorf("unknown descriptor %q: did you mean %s?", word, near)
		}
		return fmt.Errorf("unknown descriptor %q: use one of %s", word, strings.Join(names, ", "))
	case len(args) > 0:
		return fmt.Errorf("%s stands alone, but %q follows it", name, args[0])
	}
	return s.parseFields(strings.Fields(fields))
}

func (s *Schedule) parseInterval(args []string) error {
	if len(args) != 1 {
		return errors.New("@every takes one duration, such as @every 90s or @every 1h30m")
	}
	d, err := duration.Parse(args[0])
	if err != nil {
		return fmt.Errorf("@every: %w", err)
	}
	if d < time.Second || d%time.Second != 0 {
		return fmt.Errorf("@every takes a whole number of seconds, at least 1s, not %s", args[0])
	}
	s.every = int64(d / time.Second)
	return nil
}

// parseCron reads fields as cron does, and says where another dialect would not.
func (s *Schedule) parseCron(prefix string, words []string) error {
	if len(words) < 5 || len(words) > 7 {
		return fmt.Errorf("expected 5 fields (minute hour day month weekday), 6 with the second first, or 7 with the year last too, but found %d", len(words))
	}
	err := s.parseFields(words)
	yearLast := yearLastAdvice(prefix, words)
	quartz, inDoubt := quartzAdvice(prefix, words)
	switch {
	case err != nil && yearLast != "":
		return errors.New(yearLast)
	case err != nil:
		return err
	case yearLast != "":
		s.warnf("%s", yearLast)
	case quartz != "" && len(words) == 7:
		return fmt.Errorf("seven fields with ? need the weekday as a name; %s", quartz)
	case inDoubt:
		s.warnf("%s", quartz)
	}
	return nil
}

// parseFields reads five to seven fields.
func (s *Schedule) parseFields(words []string) error {
	if len(words) == 5 {
		words = append([]string{"0"}, words...)
	}
	for i, word := range words {
		if i == yearField && (word == "*" || word == "?") {
			break // Every year is more than the field's range.
		}
		if err := s.parseField(i, word); err != nil {
			return fmt.Errorf("%s field: %w", fields[i].name, err)
		}
	}
	starred := func(field int) bool { return words[field][0] == '*' || words[field][0] == '?' }
	s.fixed = !starred(minuteField) && !starred(hourField)
	s.eitherDay = !starred(dayField) && !starred(weekdayField)
	s.warnOfCombinations(words)
	return nil
}

// checkFires does not ask whether the ticks are past, so that what is valid
// today stays valid.
func (s *Schedule) checkFires() error {
	from := newYear(2040) // This is past the zones' one-off transitions.
	if s.years != nil {
		from = newYear(s.years[0]) - day
	}
	switch {
	case s.at != 0, s.first(from) != never:
		return nil
	case s.match(from, s.searchEnd(from)) != never:
		return fmt.Errorf("%w: daylight saving in %s skips all of its times", ErrNever, s.zone)
	case s.DependsOnJob():
		return fmt.Errorf("%w, as there is no such date with the values that this job's name picks", ErrNever)
	}
	return fmt.Errorf("%w, as there is no such date: for a job that runs only when triggered, leave schedule out", ErrNever)
}
