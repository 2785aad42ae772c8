package scheduler_test

import (
	"fmt"
	"log"
	"time"

	"github.com/solocron/solocron/holidays"
	"github.com/solocron/solocron/scheduler"
)

// Billing runs on the last working day of each month.
func ExampleJob_Next_calendars() {
	dates, err := holidays.Dates("US")
	if err != nil {
		log.Fatal(err)
	}
	closed, err := scheduler.NewCalendar(scheduler.CalendarConfig{Name: "holidays", Dates: append(dates, "2030-12-27..2030-12-31")})
	if err != nil {
		log.Fatal(err)
	}
	billing := scheduler.Job{
		Name: "billing", Schedule: []string{"0 18 L * *"}, Timezone: "America/New_York",
		Except: []scheduler.Calendar{scheduler.Weekends(), closed}, Shift: scheduler.ShiftEarlier,
	}

	ticks, err := billing.Next(time.Date(2030, time.October, 15, 0, 0, 0, 0, time.UTC), 3)
	if err != nil {
		log.Fatal(err)
	}
	for _, tick := range ticks {
		fmt.Println(tick.Format("Mon 2 Jan 15:04 MST"))
	}
	// Output:
	// Thu 31 Oct 18:00 EDT
	// Fri 29 Nov 18:00 EST
	// Thu 26 Dec 18:00 EST
}
