package schedule

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/cespare/xxhash/v2"
)

const (
	maxCalendarName = 128
	maxDates        = 100_000
	maxWindow       = 366 * 24 * time.Hour
)

// A CalendarSpec is a calendar as plain data, in which form replicas share it.
type CalendarSpec struct {
	Name     string `json:"name"`
	Weekends bool   `json:"weekends,omitempty"`
	// Dates holds days such as 2030-12-24, and ranges such as 2030-12-27..2030-12-31.
	Dates []string `json:"dates,omitempty"`
	// A window opens at each tick of Schedule, and lasts For.
	Schedule string        `json:"schedule,omitempty"`
	For      time.Duration `json:"for,omitempty"`
}

// A Calendar is days and windows, in no particular zone. Any number of jobs and
// goroutines can share one.
type Calendar struct {
	spec   CalendarSpec
	ranges []dateRange // These rise, and neither overlap nor touch.
	digest uint64
	// openings holds the window's schedule, by the zone in which it has been read.
	openings sync.Map
}

// Weekends has all Saturdays and Sundays.
var Weekends, _ = NewCalendar(CalendarSpec{Name: "weekends", Weekends: true})

// A dateRange is the dates from first through last. A date is the civil time of its midnight.
type dateRange struct{ first, last int64 }

// NewCalendar checks a spec. An error begins with the key that is at fault.
func NewCalendar(spec CalendarSpec) (*Calendar, error) {
	switch {
	case spec.Name == "" || len(spec.Name) > maxCalendarName:
		return nil, fmt.Errorf("name: must be 1 to %d bytes", maxCalendarName)
	case len(spec.Dates) > maxDates:
		return nil, fmt.Errorf("dates: there may be at most %d", maxDates)
	}
	if err := checkWindow(spec); err != nil {
		return nil, err
	}
	ranges := make([]dateRange, len(spec.Dates))
	for i, text := range spec.Dates {
		var err error
		if ranges[i], err = parseDates(text); err != nil {
			return nil, fmt.Errorf("dates: %w", err)
		}
	}
	spec.Dates = slices.Clone(spec.Dates)
	c := &Calendar{spec: spec, ranges: merge(ranges)}

	h := xxhash.New()
	fmt.Fprintln(h, spec.Weekends, strings.Fields(spec.Schedule), int64(spec.For))
	for _, r := range c.ranges {
		fmt.Fprintln(h, r.first, r.last)
	}
	c.digest = h.Sum64()
	return c, nil
}

func checkWindow(spec CalendarSpec) error {
	switch {
	case spec.Schedule == "" && spec.For == 0:
		return nil
	case spec.Schedule == "":
		return errors.New("for: needs a schedule, which says when the window opens")
	case spec.For == 0:
		return errors.New(`schedule: needs "for", which says how long the window lasts`)
	case spec.For < time.Second || spec.For > maxWindow || spec.For%time.Second != 0:
		return errors.New("for: must be a whole number of seconds, from 1s to 366d")
	}
	switch s, err := Parse(spec.Schedule, nil, ""); {
	case err != nil:
		return fmt.Errorf("schedule: %.80q: %w", spec.Schedule, err)
	case s.DependsOnJob():
		return errors.New("schedule: a window is the same for all jobs, so it cannot have H or ~")
	}
	return nil
}

// CheckDates says what is wrong with an entry of [CalendarSpec.Dates].
func CheckDates(text string) error {
	_, err := parseDates(text)
	return err
}

func parseDates(text string) (dateRange, error) {
	from, through, isRange := strings.Cut(text, "..")
	if !isRange {
		through = from
	}
	first, err1 := time.Parse(time.DateOnly, strings.TrimSpace(from))
	last, err2 := time.Parse(time.DateOnly, strings.TrimSpace(through))
	switch {
	case err1 != nil || err2 != nil:
		return dateRange{}, fmt.Errorf("%.60q is neither a date that exists, such as 2030-12-24, nor a range, such as 2030-12-27..2030-12-31", text)
	case last.Before(first):
		return dateRange{}, fmt.Errorf("the range %.60q runs backwards", text)
	}
	return dateRange{first.Unix(), last.Unix()}, nil
}

// merge sorts ranges, and joins those that overlap or touch.
func merge(ranges []dateRange) (merged []dateRange) {
	slices.SortFunc(ranges, func(a, b dateRange) int { return cmp.Compare(a.first, b.first) })
	for _, r := range ranges {
		if n := len(merged) - 1; n >= 0 && r.first <= merged[n].last+day {
			merged[n].last = max(merged[n].last, r.last)
		} else {
			merged = append(merged, r)
		}
	}
	return merged
}

// Name returns what the calendar is called.
func (c *Calendar) Name() string { return c.spec.Name }

// Spec returns what the calendar was made of. Its dates must not be modified.
func (c *Calendar) Spec() CalendarSpec { return c.spec }

// Key is equal for calendars that have the same name and exclude the same.
func (c *Calendar) Key() string { return fmt.Sprintf("%s %x", c.spec.Name, c.digest) }

// nextRange returns the first of the calendar's dates from one on, with all that
// adjoin it for the same reason. If there is none, the range begins never.
func (c *Calendar) nextRange(date int64) dateRange {
	next := dateRange{never, never}
	if i, _ := slices.BinarySearchFunc(c.ranges, date, func(r dateRange, date int64) int { return cmp.Compare(r.last, date) }); i < len(c.ranges) {
		next = c.ranges[i]
	}
	const aMonday = 4 * day
	if saturday := floor(date-aMonday, 7*day) + aMonday + 5*day; c.spec.Weekends && saturday < next.first {
		return dateRange{saturday, saturday + day}
	}
	return next
}

// opensIn returns the window's schedule in a zone, or nil if there is no window.
func (c *Calendar) opensIn(zone *time.Location) *Schedule {
	if c.spec.Schedule == "" {
		return nil
	}
	known, ok := c.openings.Load(zone)
	if !ok {
		// It parsed in UTC. Only an @at at the very edge of its range fails elsewhere, and then never opens.
		s, err := parse(c.spec.Schedule, zone)
		if err != nil {
			s = nil
		}
		known, _ = c.openings.LoadOrStore(zone, s)
	}
	return known.(*Schedule)
}
