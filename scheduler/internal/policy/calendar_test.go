package policy

import (
	"testing"
	"time"

	"github.com/solocron/solocron/internal/runstatus"
	"github.com/solocron/solocron/internal/schedule"
	"github.com/solocron/solocron/scheduler/internal/model"
)

// except gives the job one schedule and a calendar, which the replica takes up now.
func (w *world) except(expr string, shift schedule.Shift, spec schedule.CalendarSpec) {
	spec.Name = "closed"
	calendar, err := schedule.NewCalendar(spec)
	if err != nil {
		w.t.Fatal(err)
	}
	w.schedule(expr)
	w.job.Except = schedule.Exceptions{Calendars: []*schedule.Calendar{calendar}, Shift: shift}
	w.job.Schedule[0] = w.job.Schedule[0].Except(w.job.Except)
	w.job.Adoptions[0].ID += "/" + w.job.Except.ID()
}

// midMinute has the seconds 15 to 44 of each minute.
var midMinute = schedule.CalendarSpec{Schedule: "15 * * * * *", For: 30 * time.Second}

func TestCatchUpFollowsCalendars(t *testing.T) {
	for shift, want := range map[schedule.Shift]string{
		"":               "10 succeeded, 50 succeeded",
		schedule.Earlier: "10 succeeded, 14 succeeded, 50 succeeded",
		schedule.Later:   "10 succeeded, 45 succeeded, 50 succeeded",
	} {
		w := newWorld(t, func(w *world) {
			w.job.CatchUp, w.job.Overlap = All, Queue
			w.except("*/10 * * * * *", shift, midMinute)
		})
		for w.at(55); w.state.Run != nil; {
			w.finish(runstatus.Succeeded)
		}
		w.want(want)
	}
}

func TestExcludedTimeIsNoSilence(t *testing.T) {
	w := newWorld(t, func(w *world) {
		w.job.Silence = 12 * time.Second
		w.except("*/10 * * * * *", "", midMinute)
	})
	w.at(10)
	w.finish(runstatus.Succeeded)
	w.at(50, 51)
	w.wantNotices()
	w.at(52)
	w.wantNotices(model.AlertSilence)
}

func TestAChangeOfCalendarsKeepsTheTicksThatAreDue(t *testing.T) {
	edited := midMinute
	edited.Dates = []string{"2030-01-01"}
	for _, jitter := range []time.Duration{0, 9 * time.Second} {
		w := newWorld(t, func(w *world) {
			w.job.Jitter = jitter
			w.except("*/10 * * * * *", "", midMinute)
		})
		w.jump(12)
		w.except("*/10 * * * * *", "", edited)
		w.at(12, 19)
		w.want("10 running")
	}
}

func TestAChangeOfCalendarsOwesNoTickThatTheyHadDropped(t *testing.T) {
	w := newWorld(t, func(w *world) { w.except("*/10 * * * * *", "", midMinute) })
	w.at(10)
	w.finish(runstatus.Succeeded)
	w.jump(35)
	w.schedule("*/10 * * * * *")
	w.at(35, 40)
	w.want("10 succeeded, 40 running")
}

func TestAStoredInstanceOutlastsCalendarsThatLeaveItNoTick(t *testing.T) {
	const noon = "0 12 * * *"
	w := newStored(t, noon)
	w.except(noon, "", schedule.CalendarSpec{Dates: []string{"2027-01-01..2199-12-31"}})
	w.at(1, 30*day)
	w.schedule(noon)
	if w.state.Spec == nil || w.state.Due == 0 || w.state.Due > start+31*day*1000 {
		t.Fatalf("the instance is not looked at within a day: %+v", w.state)
	}
	w.at(30*day+1, 30*day+12*3600)
	w.want("2635200 running")
}
