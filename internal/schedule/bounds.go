package schedule

import (
	"errors"
	"fmt"
	"strings"
	"time"
)

// Between returns the schedule with only its ticks from start through end.
// Either may be zero, for no bound.
func (s *Schedule) Between(start, end time.Time) *Schedule {
	if start.IsZero() && end.IsZero() {
		return s
	}
	bounded := *s
	if !start.IsZero() {
		bounded.start = max(s.start, start.Add(time.Second-1).Unix())
	}
	if !end.IsZero() {
		bounded.end = min(s.end, end.Unix()+1)
	}
	return &bounded
}

// OneOff returns the tick of an @at, or else the zero time.
func (s *Schedule) OneOff() time.Time {
	if s.at == 0 {
		return time.Time{}
	}
	return time.Unix(s.at, 0).In(s.zone)
}

// parseInstant reads the time of an @at, which is a schedule of every second, bounded to one.
func (s *Schedule) parseInstant(args []string) error {
	text := strings.ToUpper(strings.Join(args, "T"))
	at, err := s.instantOf(text)
	switch {
	case err != nil:
		return fmt.Errorf("@at takes a date that exists and a time, such as @at 2030-01-31 09:00 or @at 2030-01-31T09:00:00Z, not %.60q", strings.Join(args, " "))
	case at.Unix() <= 0 || at.UTC().Year() > 9999:
		return errors.New("@at takes a time from 1970 to 9999")
	}
	// A fraction is rounded up, since a tick is a whole second and is never early.
	s.at = at.Add(time.Second - 1).Unix()
	s.every, s.start, s.end = 1, s.at, s.at+1
	return nil
}

// instantOf reads a time with an offset, or else a reading of the zone's wall clock.
func (s *Schedule) instantOf(text string) (time.Time, error) {
	var err error
	for _, layout := range []string{"2006-01-02T15:04:05", "2006-01-02T15:04"} {
		var t time.Time
		if t, err = time.Parse(layout+"Z07:00", text); err == nil {
			return t, nil
		}
		if t, err = time.Parse(layout, text); err == nil {
			return time.Unix(firstReading(s.zone, t.Unix()), int64(t.Nanosecond())), nil
		}
	}
	return time.Time{}, err
}
