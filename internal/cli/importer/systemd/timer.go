package systemd

import (
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/solocron/solocron/internal/duration"
)

const day = 24 * time.Hour

func (c *conversion) readTimer() {
	// An empty value of any of these undoes all of them.
	for _, s := range c.timer.all("Timer", "OnCalendar", "OnUnitActiveSec", "OnUnitInactiveSec", "OnActiveSec", "OnBootSec", "OnStartupSec") {
		switch s.key {
		case "OnCalendar":
			c.AddSchedule(s.Place, "OnCalendar="+c.expand(c.timer, s, s.value))
		case "OnUnitActiveSec", "OnUnitInactiveSec":
			if interval := c.span(s); interval > 0 {
				c.AddSchedule(s.Place, "@every "+duration.Format(interval))
				c.Notef(s.Place, "%s is now @every, which counts from 1970, and not from the last run's start or end", s.key)
			}
		default:
			c.Notef(s.Place, "%s is not carried, since a cluster has no one start", s.key)
		}
	}
	if len(c.Schedule) == 0 {
		c.Notef(c.Place, "it has no schedule, and runs only when triggered")
	}
	if c.timer.last("Timer", "Persistent").isTrue() {
		c.CatchUpWindow = 366 * day
	} else {
		c.CatchUp = "none"
	}
	c.Jitter = c.span(c.timer.last("Timer", "RandomizedDelaySec"))
}

var (
	spanTerm  = regexp.MustCompile(`^\s*(\d+(?:\.\d+)?|\.\d+)\s*(\pL*)`)
	spanUnits = map[string]time.Duration{
		"usec us µs μs": time.Microsecond, "msec ms": time.Millisecond, "seconds second sec s ": time.Second,
		"minutes minute min m": time.Minute, "hours hour hr h": time.Hour, "days day d": day, "weeks week w": 7 * day,
		"months month M": 2629800 * time.Second, "years year y": 31557600 * time.Second,
	}
)

// span reads a time span such as "1h 30min". It returns zero for none and for infinity.
func (c *conversion) span(s setting) time.Duration {
	var total float64
	for rest := s.value; rest != "" && s.value != "infinity"; {
		parts := spanTerm.FindStringSubmatch(rest)
		var unit time.Duration
		for names, length := range spanUnits {
			if parts != nil && strings.Contains(" "+names+" ", " "+parts[2]+" ") {
				n, _ := strconv.ParseFloat(parts[1], 64)
				unit, total, rest = length, total+n*float64(length), rest[len(parts[0]):]
			}
		}
		if unit == 0 || total >= math.MaxInt64 {
			c.Disablef(s.Place, "%s is not a time span such as 90s or 1h 30min", s.key)
			return 0
		}
	}
	return time.Duration(math.Round(total))
}
