package schedule

import (
	"testing"
	"time"
)

// FuzzParse holds that the two ways to find ticks agree on whatever is accepted,
// and that only a schedule with years comes to an end.
func FuzzParse(f *testing.F) {
	for _, expr := range []string{
		"30 2 * * *", "*/7 1-5 3,L JAN-JUN 5L", "1 2 3 LW * 1#2", "@every 90s", "TZ=Pacific/Apia @daily",
		"H(50-10)/4 22-2 L-2,15W,L-3W NOV-FEB FRI-MON", "~ 15~45 H ? * SAT 2011-2040/3,2199", "0 12 ? * 2-6 *", "0 0 9 ? * 6#3",
		"cron(0/5 8-17 ? * 6L 2011-2040)", "rate(5 hours)", "OnCalendar=Mon..Fri 12,30/2-*~7/2 1..5/2:0/20:3.0 Asia/Tokyo", "OnCalendar=@1900000000",
	} {
		f.Add(expr, "backup", uint32(1325152800))
	}
	zone := mustParse(f, "@daily", "Australia/Lord_Howe").Zone()
	f.Fuzz(func(t *testing.T, expr, job string, unix uint32) {
		s, err := Parse(expr, zone, job)
		if err != nil {
			return
		}
		if s.Describe() == "" {
			t.Error("no description")
		}
		from := time.Unix(int64(unix), 0)
		var count int64
		last := from
		// Span counts by another method once it has passed 16 ticks.
		for ; count < 24; count++ {
			tick := s.Next(last)
			if tick.IsZero() && s.years != nil {
				break
			}
			if !tick.After(last) {
				t.Fatalf("the tick after %v is %v", last, tick)
			}
			last = tick
		}
		if n, at := (Set{s}).Span(from, last); n != count || n > 0 && !at.Equal(last) {
			t.Errorf("Next has %d ticks up to %v, but Span has %d, the last at %v", count, last, n, at)
		}
	})
}
