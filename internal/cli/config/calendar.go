package config

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"gopkg.in/yaml.v3"

	"github.com/solocron/solocron/holidays"
	"github.com/solocron/solocron/internal/schedule"
	"github.com/solocron/solocron/scheduler"
)

// maxCalendars bounds the work of a load, since a country stands for thousands of dates.
const maxCalendars = 256

// calendarSpec is a calendar while it is read.
type calendarSpec struct {
	schedule.CalendarSpec
	holidays []string
}

// A calendar has the two forms of one calendar.
type calendar struct {
	public scheduler.Calendar
	// parsed gives check its ticks. It is nil if the calendar is bad, or has a variable that is not expanded.
	parsed *schedule.Calendar
}

var calendarKind = object(
	key("country", "A code such as US or DE-BY, for its public holidays.",
		parsed(textSchema, "a country's code", holidays.Dates), func(c *calendarSpec) *[]string { return &c.holidays }),
	key("dates", "Days such as 2030-12-24, and ranges such as 2030-12-27..2030-12-31.",
		listOf(parsed(textSchema, "a date or a range of dates", func(s string) (string, error) { return s, schedule.CheckDates(s) })),
		func(c *calendarSpec) *[]string { return &c.Dates }),
	key("schedule", "A cron expression, at each tick of which a window opens.", text, func(c *calendarSpec) *string { return &c.Schedule }),
	key("for", "How long the window lasts.", positiveSpan, func(c *calendarSpec) *time.Duration { return &c.For }),
)

func (d *decoder) readCalendars(section *yaml.Node) {
	weekends := scheduler.Weekends()
	d.calendars = map[string]calendar{weekends.String(): {weekends, schedule.Weekends}}
	d.under("calendars", func() {
		d.needMapping(section)
		for name, n := range entries(section) {
			switch {
			case name.Value == weekends.String():
				d.errorf(name, "%q is built in: give this calendar another name", name.Value)
			case len(d.calendars) > maxCalendars:
				d.errorf(name, "a config may have at most %d calendars", maxCalendars)
				return
			default:
				d.under(name.Value, func() { d.calendars[name.Value] = d.readCalendar(name, n) })
			}
		}
	})
}

func (d *decoder) readCalendar(name, n *yaml.Node) calendar {
	spec, before := calendarSpec{CalendarSpec: schedule.CalendarSpec{Name: name.Value}}, len(d.problems)
	if calendarKind.read(d, n, &spec); len(d.problems) > before || hasVariable(n) && !d.expands() {
		return unknownCalendar(name.Value)
	}
	if len(present(n, "country", "dates", "schedule", "for")) == 0 {
		d.errorf(name, "needs a country, dates, or a schedule with for")
		return unknownCalendar(name.Value)
	}
	spec.Dates = append(spec.Dates, spec.holidays...)
	parsed, err := schedule.NewCalendar(spec.CalendarSpec)
	if err != nil {
		setting, cause, _ := strings.Cut(err.Error(), ": ")
		if value := lookup(n, setting); value != nil {
			d.under(setting, func() { d.reject(value, "a valid "+setting, errors.New(cause)) })
		} else {
			d.errorf(name, "%v", err)
		}
		return unknownCalendar(name.Value)
	}
	public, _ := scheduler.NewCalendar(scheduler.CalendarConfig{Name: spec.Name, Dates: spec.Dates, Schedule: spec.Schedule, For: spec.For})
	return calendar{public, parsed}
}

// unknownCalendar excludes nothing. It stands in so that the rest of a job can still be checked.
func unknownCalendar(name string) calendar {
	public, _ := scheduler.NewCalendar(scheduler.CalendarConfig{Name: fmt.Sprintf("%.32s", cmp.Or(name, "?"))})
	return calendar{public: public}
}

// calendarName reads the name of a calendar.
var calendarName = kind[scheduler.Calendar]{textSchema, func(d *decoder, n *yaml.Node, into *scheduler.Calendar) {
	name, ok := d.scalar(n)
	c, known := d.calendars[name]
	if !known {
		c = unknownCalendar(name)
	}
	if *into = c.public; ok && !known {
		names := slices.Sorted(maps.Keys(d.calendars))
		d.reject(n, "the name of a calendar", fmt.Errorf(`there is no %q under "calendars"%s`, name, didYouMean(name, names)))
	}
}, asIs[scheduler.Calendar]}

// noShift lets a job undo the shift of its defaults.
const noShift scheduler.Shift = "none"

var shiftKind = func() kind[scheduler.Shift] {
	words := oneOf(scheduler.ShiftEarlier, scheduler.ShiftLater, noShift)
	return kind[scheduler.Shift]{words.schema, func(d *decoder, n *yaml.Node, into *scheduler.Shift) {
		if words.read(d, n, into); *into == noShift {
			*into = ""
		}
	}, func(shift scheduler.Shift) jsonValue { return cmp.Or(shift, noShift) }}
}()

// exceptions returns a job's calendars, or false if a variable is left in them.
func (l *loader) exceptions(job *scheduler.Job) (schedule.Exceptions, bool) {
	e := schedule.Exceptions{Shift: schedule.Shift(job.Shift)}
	for _, c := range job.Except {
		e.Calendars = append(e.Calendars, l.calendars[c.String()].parsed)
	}
	return e, !slices.Contains(e.Calendars, nil) && l.config.unexpanded[job.Name]["shift"] == ""
}

// DescribeExceptions returns the words that follow a job's schedule if it has calendars, or "".
func DescribeExceptions(job scheduler.Job) string {
	names := make([]string, len(job.Except))
	for i, c := range job.Except {
		names[i] = c.String()
	}
	return schedule.DescribeExceptions(names, schedule.Shift(job.Shift))
}
