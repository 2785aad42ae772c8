package systemd

import (
	"math"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/solocron/solocron/internal/cli/importer/draft"
	"github.com/solocron/solocron/internal/duration"
)

const (
	day = 24 * time.Hour
	// persistence is how far back a Persistent timer's job catches up.
	persistence = 366 * day

	noSchedule = "it has no schedule, and runs only when triggered"
)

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
		c.Notef(c.Place, noSchedule)
	}
	if c.timer.last("Timer", "Persistent").isTrue() {
		c.CatchUpWindow = persistence
	} else {
		c.CatchUp = "none"
	}
	c.Jitter = c.span(c.timer.last("Timer", "RandomizedDelaySec"))
}

// join adds the timer to the job of another that starts the same service. Two jobs would
// overlap, and even with one lock each would run a tick that they share.
func (c *conversion) join(first *draft.Job) {
	// The service's name does not depend on which timer is read first.
	first.Name = draft.Name(strings.TrimSuffix(c.service.name, ".service"))
	for _, expr := range c.Schedule {
		if !slices.Contains(first.Schedule, expr) {
			first.Schedule = append(first.Schedule, expr)
		}
	}
	first.Notes = append(first.Notes, c.Notes...)
	if len(first.Schedule) > 0 {
		first.Notes = slices.DeleteFunc(first.Notes, func(n draft.Note) bool { return n.Text == noSchedule })
	}
	first.Notef(c.Place, "%s starts the same service as %s, so they are one job with the service's name; a tick that they share runs once",
		c.timer.name, filepath.Base(first.File))
	if c.CatchUp != first.CatchUp {
		first.CatchUp, first.CatchUpWindow = "", persistence
		first.Notef(c.Place, "only some of its timers are Persistent, but the ticks of all are caught up")
	}
	if c.Jitter != first.Jitter {
		first.Jitter = min(first.Jitter, c.Jitter)
		first.Notef(c.Place, "its timers differ in RandomizedDelaySec, and all get the shortest")
	}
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
