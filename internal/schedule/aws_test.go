package schedule

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"
)

// awsDays returns the day and weekday fields of a cron(…), and what AWS's manual says that they mean.
func awsDays(r *rand.Rand) (day, weekday string, matches func(time.Time) bool) {
	number := func(t time.Time) int { return int(t.Weekday()) + 1 }
	a, b, n, d := 1+r.IntN(7), 1+r.IntN(7), 1+r.IntN(4), 1+r.IntN(28)
	switch r.IntN(11) {
	case 0:
		return "?", fmt.Sprintf("%d,%d", a, b), func(t time.Time) bool { return number(t) == a || number(t) == b }
	case 1:
		return "?", fmt.Sprintf("%d-%d", a, b), func(t time.Time) bool { return (number(t)-a+7)%7 <= (b-a+7)%7 }
	case 2:
		return "?", fmt.Sprintf("%d/%d", a, n), func(t time.Time) bool { return number(t) >= a && (number(t)-a)%n == 0 }
	case 3:
		return "?", fmt.Sprintf("*/%d", n), func(t time.Time) bool { return (number(t)-1)%n == 0 }
	case 4:
		return "?", fmt.Sprintf("%d#%d", a, n), func(t time.Time) bool { return number(t) == a && (t.Day()+6)/7 == n }
	case 5:
		return "?", fmt.Sprintf("%dL", a), func(t time.Time) bool { return number(t) == a && t.AddDate(0, 0, 7).Month() != t.Month() }
	case 6:
		return "?", "L", func(t time.Time) bool { return number(t) == 7 }
	case 7:
		return "?", time.Weekday(a - 1).String()[:3], func(t time.Time) bool { return number(t) == a }
	case 8:
		return "L", "?", func(t time.Time) bool { return t.AddDate(0, 0, 1).Day() == 1 }
	case 9:
		return fmt.Sprintf("L-%d", n), "?", func(t time.Time) bool { return t.AddDate(0, 0, n+1).Day() == 1 }
	}
	return fmt.Sprintf("%d/%d", d, n), "?", func(t time.Time) bool { return t.Day() >= d && (t.Day()-d)%n == 0 }
}

func TestAWSAgreesWithAnEnumeration(t *testing.T) {
	r := rand.New(rand.NewPCG(5, 6))
	from := time.Date(2029, time.December, 31, 23, 59, 59, 0, time.UTC)
	to := from.AddDate(3, 0, 0)
	for range 500 {
		day, weekday, matches := awsDays(r)
		minute, hour, month, year := r.IntN(60), r.IntN(24), 1+r.IntN(12), 2030+r.IntN(2)
		expr := fmt.Sprintf("cron(%d %d %s %d-12 %s %d/2)", minute, hour, day, month, weekday, year)
		var want []time.Time
		for at := time.Date(2030, time.January, 1, hour, minute, 0, 0, time.UTC); at.Before(to); at = at.AddDate(0, 0, 1) {
			if matches(at) && int(at.Month()) >= month && (at.Year()-year)%2 == 0 {
				want = append(want, at)
			}
		}
		if got := ticksOf(t, Set{mustParse(t, expr, "")}, from, to); !slices.EqualFunc(got, want, time.Time.Equal) {
			t.Fatalf("%s:\n got %v\nwant %v", expr, got, want)
		}
	}
}
