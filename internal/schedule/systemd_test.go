package schedule

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"
)

// randomEvent returns an expression that is now and then a little out of range.
func randomEvent(r *rand.Rand) string {
	pick := func(choices ...string) string { return choices[r.IntN(len(choices))] }
	component := func(lo, hi int) string {
		if r.IntN(5) < 2 {
			return "*"
		}
		terms := make([]string, 1+r.IntN(5)/3)
		for i := range terms {
			a, step := lo+r.IntN(hi-lo+1)+r.IntN(30)/29, 1+r.IntN((hi-lo)/3)
			b := a + r.IntN(max(hi-a, 0)+2) - r.IntN(30)/29
			terms[i] = pick(fmt.Sprint(a), fmt.Sprintf("%02d", a), fmt.Sprint(a, "..", b), fmt.Sprint(a, "/", step), fmt.Sprint(a, "..", b, "/", step))
		}
		return strings.Join(terms, ",")
	}
	name := func() string { return pick("Mon", "tue", "Wednesday", "THU", "Fri", "saturday", "Sun") }
	weekdays := pick("", "", "", "", name(), name()+","+name(), name()+pick("..", "-")+name(), name()+"..Sun,"+name()+",")
	date := component(1, 12) + pick("-"+component(1, 31), "-"+component(1, 31), "~"+component(1, 28))
	date = pick("", date, "*-"+date, pick(component(2024, 2040), component(24, 40))+"-"+date)
	clock := component(0, 23) + ":" + component(0, 59)
	clock = pick("", clock, clock, clock+":"+component(0, 59))
	if weekdays+date+clock == "" {
		weekdays = pick(slices.Sorted(maps.Keys(eventShorthands))...)
	}
	// These zones have no daylight saving, for which solocron keeps its own rule.
	zone := pick("", "", "", "", "", "", "", "", "", "UTC", "utc", pick("Asia/Tokyo", "Asia/Kathmandu"))
	return strings.Join(strings.Fields(weekdays+" "+date+" "+clock+" "+zone), " ")
}

var elapse = regexp.MustCompile(`(?m)^ *(?:Next elapse|Iter\w*\.? #\d+): \w+ (\S+ \S+) UTC$`)

// analyze returns the first n ticks that systemd gives each expression that it accepts.
func analyze(t *testing.T, exprs []string, from time.Time, n int) map[string][]string {
	path, err := exec.LookPath("systemd-analyze")
	if err != nil && os.Getenv("CI") == "" {
		t.Skip("systemd-analyze is not installed")
	}
	var stderr bytes.Buffer
	cmd := exec.Command(path, append([]string{"calendar", fmt.Sprint("--iterations=", n), fmt.Sprint("--base-time=@", from.Unix())}, exprs...)...)
	cmd.Env, cmd.Stderr = []string{"TZ=UTC"}, &stderr
	out, err := cmd.Output() // It fails if it has refused any.
	accepted := slices.DeleteFunc(slices.Clone(exprs), func(expr string) bool { return strings.Contains(stderr.String(), "specification '"+expr+"'") })
	answers := strings.Split(string(out), "Normalized form:")[1:]
	if len(answers) != len(accepted) {
		t.Fatalf("%d answers for %d expressions: %v\n%s", len(answers), len(accepted), err, &stderr)
	}
	ticks := map[string][]string{}
	for i, expr := range accepted {
		ticks[expr] = []string{}
		for _, match := range elapse.FindAllStringSubmatch(answers[i], -1) {
			ticks[expr] = append(ticks[expr], match[1])
		}
	}
	return ticks
}

// refusedInError matches what systemd 252 may refuse although its manual allows it: a list
// of days from the month's end that has one above 25, and a range of one second.
var refusedInError = regexp.MustCompile(`~\S*,|:\S*:\S*\.\.`)

func TestOnCalendarAgreesWithSystemd(t *testing.T) {
	const n = 6
	r := rand.New(rand.NewPCG(7, 8))
	compared := 0
	for range 10 {
		from := time.Date(2027, time.January, 1, 0, 0, r.IntN(4*365*day), 0, time.UTC)
		exprs := []string{"@1900000000", "12:00:05.000", "*:*/5", "daily 09:00", "Mon,,Tue", "1-2-3-4", "9", "1:2:3:4"}
		for range 400 {
			exprs = append(exprs, randomEvent(r))
		}
		theirs := analyze(t, exprs, from, n)
		for _, expr := range exprs {
			want, accepted := theirs[expr]
			s, err := Parse("OnCalendar="+expr, nil, "")
			if !accepted && err == nil && refusedInError.MatchString(expr) {
				continue
			}
			if accepted != (err == nil || errors.Is(err, ErrNever)) {
				t.Errorf("%s: systemd accepts it: %v; the error here: %v", expr, accepted, err)
				continue
			}
			var got []string
			for tick := from; err == nil && len(got) < n; {
				if tick = s.Next(tick); tick.IsZero() || tick.Year() > 2199 {
					break
				}
				got = append(got, tick.UTC().Format(time.DateTime))
			}
			if compared += len(want); !slices.Equal(got, want) {
				t.Errorf("%s from %v:\n got %v\nwant %v", expr, from, got, want)
			}
		}
	}
	if compared < 10_000 {
		t.Errorf("only %d ticks were compared", compared)
	}
}
