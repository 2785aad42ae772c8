package schedule

import (
	"math/rand/v2"
	"strings"
	"testing"
	"time"
)

func TestAtHasOneTick(t *testing.T) {
	berlin, _ := LoadZone("Europe/Berlin")
	for expr, want := range map[string]string{
		"@at 2030-01-31T09:00:00Z":                "2030-01-31T09:00:00Z",
		"@at 2030-01-31T09:00:00.250Z":            "2030-01-31T09:00:01Z",
		"@at 2030-01-31t09:00-05:00":              "2030-01-31T14:00:00Z",
		"@at 2030-01-31 09:00":                    "2030-01-31T08:00:00Z",
		"@AT  2030-07-31   09:00:30":              "2030-07-31T07:00:30Z",
		"CRON_TZ=Asia/Tokyo @at 2030-01-31 09:00": "2030-01-31T00:00:00Z",
		"@at 1999-12-31 23:59":                    "1999-12-31T22:59:00Z",
		"@at 2030-03-31 02:30":                    "2030-03-31T01:00:00Z", // the end of the gap
		"@at 2030-10-27 02:30":                    "2030-10-27T00:30:00Z", // the first pass of the fold
	} {
		s, err := Parse(expr, berlin, "job")
		if err != nil {
			t.Fatalf("%s: %v", expr, err)
		}
		tick := s.Next(time.Unix(0, 0))
		if got := tick.UTC().Format(time.RFC3339); got != want || !s.OneOff().Equal(tick) || !s.Next(tick).IsZero() {
			t.Errorf("%s ticks at %s and then %v, want only %s", expr, got, s.Next(tick), want)
		}
	}
	s, _ := Parse("@at 2030-01-31 09:00", berlin, "job")
	if got := s.Describe(); got != "once, at 09:00 on 31 January 2030" {
		t.Errorf("it is described as %q", got)
	}
	for _, expr := range []string{"@at", "@at 2030-01-31", "@at 09:00", "@at 2030-02-30 09:00", "@at tomorrow", "@at 1969-01-01 00:00"} {
		if _, err := Parse(expr, berlin, "job"); err == nil || !strings.Contains(err.Error(), "@at takes") {
			t.Errorf("%s gives %v", expr, err)
		}
	}
}

func TestBoundsKeepTheTicksBetweenThem(t *testing.T) {
	berlin, _ := LoadZone("Europe/Berlin")
	random := rand.New(rand.NewPCG(1, 2))
	origin := time.Date(2030, 3, 29, 0, 0, 0, 0, time.UTC)
	moment := func() time.Time { return origin.Add(time.Duration(random.IntN(4*24*60)) * time.Minute) }
	for _, expr := range []string{"* * * * *", "@every 7m", "30 2 * * *", "0,30 1-3 * * *", "@at 2030-03-31 02:30"} {
		whole, _ := Parse(expr, berlin, "job")
		for range 50 {
			start, end, after, through := moment(), moment(), moment(), moment()
			var want int64
			for tick := whole.Next(after); !tick.IsZero() && !tick.After(through); tick = whole.Next(tick) {
				if !tick.Before(start) && !tick.After(end) {
					want++
				}
			}
			// The second schedule makes the ticks dense, so that they are counted by the day.
			other, _ := Parse("1 * * * * *", berlin, "job")
			others, _ := Set{other}.Span(after, through)
			if got, _ := (Set{whole.Between(start, end), other}).Span(after, through); got-others != want {
				t.Fatalf("%s from %v to %v has %d ticks in (%v, %v], want %d", expr, start, end, got-others, after, through, want)
			}
		}
	}
}
