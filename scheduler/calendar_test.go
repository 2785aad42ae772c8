package scheduler_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/solocron/solocron/internal/test/redistest"
	"github.com/solocron/solocron/scheduler"
)

// The backfill is asked of a replica that lacks the job, and so has its calendars only from Redis.
func TestABackfillFollowsCalendars(t *testing.T) {
	t.Parallel()
	closed, err := scheduler.NewCalendar(scheduler.CalendarConfig{Name: "closed", Dates: []string{"2025-01-06"}})
	must(t, err)
	task, url := &witness{t: t}, redistest.URL(t)
	owner := start(t, redistest.Open(t, url), scheduler.Config{Name: "a"}, scheduler.Job{
		Name: "bill", Schedule: []string{"0 0 9 * * * 2025"}, Timezone: "Asia/Tokyo", Task: task,
		Except: []scheduler.Calendar{scheduler.Weekends(), closed}, Shift: scheduler.ShiftLater,
	})
	other := start(t, redistest.Open(t, url), scheduler.Config{Name: "b"})
	ready(t, owner, other)
	other.awaitState(t, "bill", scheduler.StateIdle)

	friday := time.Date(2025, time.January, 3, 0, 0, 0, 0, time.UTC)
	ticks, err := other.Backfill(t.Context(), "bill", friday, friday.AddDate(0, 0, 5))
	must(t, err)
	var days []int
	for _, run := range task.await(ticks) {
		days = append(days, run.Scheduled.UTC().Day())
	}
	if got := fmt.Sprint(days); got != "[3 7 8]" {
		t.Errorf("the days are %s", got)
	}
}

func TestAPutMeetsTheJobsCalendars(t *testing.T) {
	t.Parallel()
	dropping := scheduler.Job{Name: "drops", Each: scheduler.Each{Stored: true}, Except: []scheduler.Calendar{scheduler.Weekends()}, Task: succeed}
	moving := dropping
	moving.Name, moving.Shift = "moves", scheduler.ShiftLater
	r := cluster(t, 1, dropping, moving)[0]

	saturday := time.Date(2130, time.January, 7, 9, 0, 0, 0, time.UTC)
	_, err := r.PutSchedule(t.Context(), "drops", oneOff("1", saturday))
	wantError(t, err, scheduler.ErrInvalid, "leave it no tick")
	stored, err := r.PutSchedule(t.Context(), "moves", oneOff("1", saturday))
	if must(t, err); !stored.NextRun.Equal(saturday.AddDate(0, 0, 2)) {
		t.Errorf("the next run is %v", stored.NextRun)
	}
}
