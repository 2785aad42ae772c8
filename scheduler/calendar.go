package scheduler

import (
	"errors"
	"fmt"
	"time"

	"github.com/solocron/solocron/internal/schedule"
)

// A Calendar is days and windows in which a job has no ticks. It has no zone: each
// job reads it in its own. It never changes, so any number of jobs can share one.
type Calendar struct{ parsed *schedule.Calendar }

// CalendarConfig says what a calendar holds.
type CalendarConfig struct {
	// Name is shown with the schedule of each job that has the calendar. It is required.
	Name string
	// Dates holds days such as "2030-12-24", and ranges such as "2030-12-27..2030-12-31",
	// which include both ends. Package holidays has those of many countries.
	Dates []string
	// Schedule is a cron expression, at each tick of which a window opens.
	Schedule string
	// For is how long a window lasts, in elapsed time: a whole number of seconds, up to 366 days.
	For time.Duration
}

// NewCalendar returns a calendar with the dates and the windows of a config. Its error wraps [ErrInvalid].
func NewCalendar(config CalendarConfig) (Calendar, error) {
	parsed, err := schedule.NewCalendar(schedule.CalendarSpec{Name: config.Name, Dates: config.Dates, Schedule: config.Schedule, For: config.For})
	if err != nil {
		return Calendar{}, fmt.Errorf("%w calendar %.130q: %w", ErrInvalid, config.Name, err)
	}
	return Calendar{parsed}, nil
}

// Weekends returns the calendar of all Saturdays and Sundays.
func Weekends() Calendar { return Calendar{schedule.Weekends} }

// String returns the calendar's name.
func (c Calendar) String() string {
	if c.parsed == nil {
		return ""
	}
	return c.parsed.Name()
}

// MarshalText writes the calendar's name, which is how a job's settings show it.
func (c Calendar) MarshalText() ([]byte, error) { return []byte(c.String()), nil }

// Shift says where a tick goes that one of its job's calendars excludes. Ticks that
// move onto one instant are one tick.
type Shift string

// The directions of a shift.
const (
	// ShiftEarlier moves a tick to the same time on the last allowed day before it,
	// or to the last second before its window.
	ShiftEarlier Shift = "earlier"
	// ShiftLater moves a tick to the same time on the next allowed day, or to its window's end.
	ShiftLater Shift = "later"
)

const maxCalendars = 32

// exceptions leaves out the calendars that checkCalendars refuses.
func (j *Job) exceptions() schedule.Exceptions {
	e := schedule.Exceptions{Shift: schedule.Shift(j.Shift)}
	if j.Shift != "" && oneOf(j.Shift, ShiftEarlier, ShiftLater) != nil {
		return schedule.Exceptions{}
	}
	for _, c := range j.Except[:min(len(j.Except), maxCalendars)] {
		if c.parsed != nil {
			e.Calendars = append(e.Calendars, c.parsed)
		}
	}
	return e
}

func checkCalendars(j *Job, fault faultFunc) {
	if len(j.Except) > maxCalendars {
		fault("except", maxCalendars, fmt.Errorf("may have at most %d calendars", maxCalendars))
	}
	for i, c := range j.Except {
		if c.parsed == nil {
			fault("except", i, errors.New("has a calendar that came from neither NewCalendar nor Weekends"))
		}
	}
	switch {
	case j.Shift == "":
	case len(j.Except) == 0:
		fault("shift", 0, errors.New("moves the ticks that a calendar excludes, so it needs except"))
	default:
		fault("shift", 0, oneOf(j.Shift, ShiftEarlier, ShiftLater))
	}
}
