package schedule

import (
	"errors"
	"strings"
	"testing"
	"time"
)

func berlin(t *testing.T, clock string) time.Time {
	t.Helper()
	zone, _ := LoadZone("Europe/Berlin")
	at, err := time.ParseInLocation("2006-01-02 15:04", clock, zone)
	if err != nil {
		t.Fatal(err)
	}
	return at
}

var patching = CalendarSpec{Schedule: "0 22 * * SAT", For: 4 * time.Hour}

func TestExcept(t *testing.T) {
	weekends := CalendarSpec{Weekends: true}
	// Clocks go forward on Sunday 31 March 2030, and back on Sunday 27 October.
	for _, tt := range []struct {
		name, expr string
		spec       CalendarSpec
		shift      Shift
		from, want string
	}{
		{"the last working day", "0 18 L * *", weekends, Earlier, "2030-03-01 00:00", "03-29 18:00:00+01, 04-30 18:00:00+02"},
		{"three ticks on one instant, one from a gap", "30 2 * * *", weekends, Later, "2030-03-29 12:00", "04-01 02:30:00+02, 04-02 02:30:00+02"},
		{"into a gap", "30 2 30 * *", CalendarSpec{Dates: []string{"2030-03-30"}}, Later, "2030-03-01 00:00", "03-31 03:00:00+02, 04-30 02:30:00+02"},
		{"into a fold", "30 2 26 * *", CalendarSpec{Dates: []string{"2030-10-26"}}, Later, "2030-10-01 00:00", "10-27 02:30:00+02, 11-26 02:30:00+01"},
		{"a range has both ends", "@daily", CalendarSpec{Dates: []string{"2030-12-27..2030-12-30"}}, "", "2030-12-25 12:00", "12-26 00:00:00+01, 12-31 00:00:00+01"},
		{"a window has its start and not its end", "@hourly", patching, "", "2030-01-05 20:30", "01-05 21:00:00+01, 01-06 02:00:00+01"},
		{"a window lasts elapsed time", "0 23 * * SAT", CalendarSpec{Schedule: "0 22 * * SAT", For: 6 * time.Hour}, Later, "2030-03-30 00:00", "03-31 05:00:00+02, 04-07 04:00:00+02"},
		{"before a window", "0 23 * * *", patching, Earlier, "2030-01-05 00:00", "01-05 21:59:59+01, 01-06 23:00:00+01"},
		{"past the last year", "0 0 9 31 12 * 2030", CalendarSpec{Dates: []string{"2030-12-31..2031-01-10"}}, Later, "2031-01-05 00:00", "01-11 09:00:00+01"},
		{"an interval, before dates with no end", "@every 1d", CalendarSpec{Dates: []string{"2030-01-03..9999-12-31"}}, Earlier, "2030-01-01 12:00", "01-02 01:00:00+01"},
		{"an interval, after dates with no start", "@every 1d", CalendarSpec{Dates: []string{"0001-01-01..2030-01-02"}}, Later, "2030-01-01 12:00", "01-03 01:00:00+01, 01-04 01:00:00+01"},
		{"a one-off", "@at 2030-03-30 09:00", weekends, Later, "2030-01-01 00:00", "04-01 09:00:00+02"},
	} {
		from := berlin(t, tt.from)
		s := parsed(t, tt.expr, from.Location()).Except(Exceptions{Calendars: []*Calendar{calendarOf(t, tt.spec)}, Shift: tt.shift})
		var got []string
		for tick := s.Next(from); !tick.IsZero() && tick.Year() <= 9999 && len(got) < 2; tick = s.Next(tick) {
			got = append(got, tick.Format("01-02 15:04:05-07"))
		}
		if got := strings.Join(got, ", "); got != tt.want {
			t.Errorf("%s: got %s, want %s", tt.name, got, tt.want)
		}
	}
}

func TestCalendarsThatLeaveNoTick(t *testing.T) {
	zone, _ := LoadZone("Europe/Berlin")
	always := CalendarSpec{Schedule: "* * * * *", For: time.Minute}
	for _, tt := range []struct {
		expr  string
		spec  CalendarSpec
		shift Shift
		never bool
	}{
		{"0 9 * * SAT", CalendarSpec{Weekends: true}, "", true},
		{"0 9 * * SAT", CalendarSpec{Weekends: true}, Later, false},
		{"0 23 * * SAT", patching, "", true},
		{"@at 2030-03-30 09:00", CalendarSpec{Weekends: true}, "", true},
		{"@at 2001-03-30 09:00", CalendarSpec{Weekends: true}, "", false},
		{"0 0 9 * * * 2001", CalendarSpec{Weekends: true}, Earlier, false},
		{"@daily", CalendarSpec{Dates: []string{"1970-01-01..9999-12-31"}}, "", true},
		{"@daily", CalendarSpec{Dates: []string{"1970-01-01..9999-12-31"}}, Later, true},
		{"@every 1h", CalendarSpec{Dates: []string{"0001-01-01..9999-12-31"}}, Earlier, true},
		{"@every 1h", CalendarSpec{Dates: []string{"0001-01-01..9999-12-31"}}, Later, true},
		{"@every 10s", CalendarSpec{Schedule: "@every 5s", For: time.Second}, "", true},
		{"* * * * * *", always, Later, true},
		{"@daily", always, Earlier, true},
	} {
		_, err := new(Cache).Except(parsed(t, tt.expr, zone), Exceptions{Calendars: []*Calendar{calendarOf(t, tt.spec)}, Shift: tt.shift})
		if errors.Is(err, ErrNever) != tt.never {
			t.Errorf("%q except %+v, shift %q: %v", tt.expr, tt.spec, tt.shift, err)
		}
	}
}

func TestSpanOfYearsOfSeconds(t *testing.T) {
	from := time.Date(2030, 1, 7, 0, 0, 0, 0, time.UTC)
	nights := calendarOf(t, CalendarSpec{Schedule: "0 3 * * *", For: time.Hour})
	for _, shift := range []Shift{"", Earlier, Later} {
		s := parsed(t, "* * * * * *", nil).Except(Exceptions{Calendars: []*Calendar{Weekends, nights}, Shift: shift})
		if n, _ := (Set{s}).Span(from, from.AddDate(0, 0, 7*150)); n != 150*5*23*hour {
			t.Errorf("shift %q: %d ticks", shift, n)
		}
	}
}

func TestDeadline(t *testing.T) {
	holiday := CalendarSpec{Dates: []string{"2030-01-14"}}
	for _, tt := range []struct {
		name, expr  string
		spec        CalendarSpec
		shift       Shift
		hours       time.Duration
		since, want string
	}{
		{"a working day", "0 18 * * *", CalendarSpec{Weekends: true}, "", 25, "2030-01-07 18:00", "2030-01-08 19:00"},
		{"a weekend", "0 18 * * *", CalendarSpec{Weekends: true}, "", 25, "2030-01-04 18:00", "2030-01-07 19:00"},
		{"a failure just before a weekend", "@hourly", CalendarSpec{Weekends: true}, "", 3, "2030-01-04 22:00", "2030-01-07 01:00"},
		{"a dropped tick", "0 9 * * MON", holiday, "", 7 * 24, "2030-01-07 09:00", "2030-01-21 09:00"},
		{"a moved tick", "0 9 * * MON", holiday, Later, 7*24 + 1, "2030-01-07 09:00", "2030-01-15 10:00"},
		{"a failure before a dropped tick", "0 9 * * MON", holiday, "", 7*24 + 1, "2029-12-31 09:00", "2030-01-07 10:00"},
	} {
		since := berlin(t, tt.since)
		e := Exceptions{[]*Calendar{calendarOf(t, tt.spec)}, tt.shift, since.Location()}
		if got := e.Deadline(Set{parsed(t, tt.expr, e.Zone).Except(e)}, since, tt.hours*time.Hour); !got.Equal(berlin(t, tt.want)) {
			t.Errorf("%s: got %v, want %s", tt.name, got.In(e.Zone), tt.want)
		}
	}
}

func TestExceptionsID(t *testing.T) {
	id := func(shift Shift, calendars ...*Calendar) string {
		return Exceptions{Calendars: calendars, Shift: shift}.ID()
	}
	days := calendarOf(t, CalendarSpec{Dates: []string{"2030-01-02", "2030-01-01"}})
	same, _ := NewCalendar(CalendarSpec{Name: "renamed", Dates: []string{"2030-01-01..2030-01-02"}})
	if id("") != "" || id("", days, Weekends) != id("", Weekends, same) {
		t.Error("the same exceptions have two ids")
	}
	ids := map[string]bool{id("", days): true, id(Later, days): true, id("", Weekends): true, id("", calendarOf(t, patching)): true}
	if len(ids) != 4 {
		t.Errorf("different exceptions share an id: %v", ids)
	}
}
