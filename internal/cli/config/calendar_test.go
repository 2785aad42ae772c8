package config

import (
	"fmt"
	"strings"
	"testing"

	"github.com/solocron/solocron/scheduler"
)

func TestBadCalendars(t *testing.T) {
	for _, tt := range []struct{ calendar, job, want string }{
		{"c: {country: XX}", "", `calendars.c.country: no holidays are known for "XX"`},
		{"c: {dates: [2030-01-01, 2030-02-30]}", "", `:2:27: calendars.c.dates: "2030-02-30" is neither a date`},
		{"c: {dates: 2030-01-02..2030-01-01}", "", "runs backwards"},
		{"c: {schedule: '@daily'}", "", `calendars.c.schedule: needs "for"`},
		{"c: {for: 1h}", "", "calendars.c.for: needs a schedule"},
		{"c: {schedule: '@daily', for: 400d}", "", "calendars.c.for: must be a whole number of seconds, from 1s to 366d"},
		{"c: {schedule: '0 25 * * *', for: 1h}", "", "hour field"},
		{"c: {schedule: 'H 2 * * *', for: 1h}", "", "cannot have H or ~"},
		{"c: {}", "", "needs a country, dates, or a schedule"},
		{"weekends: {dates: 2030-01-01}", "", "is built in"},
		{"closed: {dates: []}", "except: [closd], shift: later", `there is no "closd" under "calendars"; did you mean "closed"?`},
		{"c: {dates: []}", "shift: later", "jobs.a.shift: moves the ticks that a calendar excludes, so it needs except"},
		{"c: {dates: []}", "except: c, shift: sooner", `unknown value "sooner"`},
		{"c: {dates: []}", "except: weekends, schedule: '0 9 * * SUN'", "it can never fire"},
	} {
		_, err := Parse("solocron.yaml", fmt.Appendf(nil, "calendars:\n  %s\njobs:\n  a: {command: x, %s}\n", tt.calendar, tt.job), Options{})
		wantProblems(t, err, tt.want)
	}
}

func TestCalendarsInDefaults(t *testing.T) {
	jobs := mustParse(t, `
defaults: {except: weekends, shift: later}
jobs:
  inherits: {command: x}
  drops: {command: x, shift: none}
  free: {command: x, except: []}
`).Jobs
	for i, want := range []struct {
		calendars int
		shift     scheduler.Shift
	}{{1, scheduler.ShiftLater}, {1, ""}, {0, ""}} {
		if job := jobs[i]; len(job.Except) != want.calendars || job.Shift != want.shift {
			t.Errorf("%s has except %v and shift %q", job.Name, job.Except, job.Shift)
		}
	}
}

func TestTheGapWarningFollowsCalendars(t *testing.T) {
	for job, warned := range map[string]bool{
		"schedule: '0 18 * * MON-FRI', expect_success_every: 25h":                                 false,
		"schedule: '0 18 * * *', expect_success_every: 25h":                                       false,
		"schedule: '0 18 * * *', expect_success_every: 23h":                                       true,
		"schedule: '0 18 * * MON', expect_success_every: 8d":                                      false,
		"schedule: '0 18 * * *', expect_success_every: 25h, shift: later":                         false,
		"schedule: '0 18 * * MON,FRI', expect_success_every: 3d, shift: earlier, timezone: Japan": true,
	} {
		c := mustParse(t, "calendars: {us: {country: US}}\njobs: {a: {command: x, except: [weekends, us], "+job+"}}")
		if got := strings.Contains(fmt.Sprint(c.Warnings), "or more apart"); got != warned {
			t.Errorf("%s: the warnings are %v", job, c.Warnings)
		}
	}
}
