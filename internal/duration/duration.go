// Package duration reads and writes lengths of time as people type them: in
// Go's units, plus d for 24 hours.
package duration

import (
	"fmt"
	"math"
	"regexp"
	"strings"
	"time"
)

const day = 24 * time.Hour

var (
	number   = regexp.MustCompile(`^[0-9]+(\.[0-9]+)?$`)
	withDays = regexp.MustCompile(`^([0-9.]+)d([0-9.].*)?$`)
)

// Parse reads a duration such as "90s", "1.5h" or "2d12h". It refuses a
// negative one, and a bare number, whose unit would be a guess.
func Parse(text string) (time.Duration, error) {
	switch {
	case number.MatchString(text):
		return 0, fmt.Errorf("%q needs a unit: write %[1]ss for seconds, or use ms, m, h or d", text)
	case strings.HasPrefix(text, "-"):
		return 0, fmt.Errorf("%q must not be negative", text)
	}
	days, rest := "0", text
	if parts := withDays.FindStringSubmatch(text); parts != nil {
		days, rest = parts[1], "0s"+parts[2]
	}
	daysAsHours, daysErr := time.ParseDuration(days + "h")
	d, err := time.ParseDuration(rest)
	if daysErr != nil || err != nil || daysAsHours > (math.MaxInt64-d)/24 {
		return 0, fmt.Errorf("%q is not a duration such as 30s, 5m, 1h30m or 7d", text)
	}
	return 24*daysAsHours + d, nil
}

// Format writes d exactly and without its zero parts, such as "1d12h" or "1m30s".
func Format(d time.Duration) string {
	if d == 0 {
		return "0s"
	}
	var text strings.Builder
	if d < 0 {
		text.WriteByte('-')
	}
	for _, unit := range []struct {
		size time.Duration
		name string
	}{{day, "d"}, {time.Hour, "h"}, {time.Minute, "m"}} {
		if n := d / unit.size; n != 0 {
			fmt.Fprintf(&text, "%d%s", max(n, -n), unit.name)
			d %= unit.size
		}
	}
	if d != 0 {
		text.WriteString(d.Abs().String())
	}
	return text.String()
}
