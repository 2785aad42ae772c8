package schedule

import (
	"fmt"
	"regexp"
	"strings"
	"sync"
	"time"
	_ "time/tzdata" // A minimal container has no zone files.
)

// zones holds each zone by name. Loading one reads a file, and keeps a few
// kilobytes that every job in that zone can share.
var zones sync.Map

// LoadZone returns the zone with an IANA name, or UTC for "".
func LoadZone(name string) (*time.Location, error) {
	if zone, ok := zones.Load(name); ok {
		return zone.(*time.Location), nil
	}
	if strings.EqualFold(name, "Local") || strings.EqualFold(name, "localtime") {
		return nil, fmt.Errorf("time zone %q may differ between replicas: use an IANA name, such as Europe/Berlin or UTC", name)
	}
	loaded, err := time.LoadLocation(name)
	if err != nil {
		return nil, fmt.Errorf("unknown time zone %.64q: use an IANA name with its capitals, such as Europe/Berlin or UTC", name)
	}
	zone, _ := zones.LoadOrStore(name, loaded)
	return zone.(*time.Location), nil
}

var etcZone = regexp.MustCompile(`^Etc/GMT([+-])([1-9]\d?)$`)

// ZoneWarning says how a zone differs from what its name suggests, or returns "".
func ZoneWarning(name string) string {
	switch parts := etcZone.FindStringSubmatch(name); {
	case parts != nil && parts[1] == "+":
		return fmt.Sprintf("%s is UTC-%s, since these names have the sign reversed: for UTC+%[2]s, name a city or write Etc/GMT-%[2]s", name, parts[2])
	case parts != nil:
		return fmt.Sprintf("%s is UTC+%s, since these names have the sign reversed: for UTC-%[2]s, name a city or write Etc/GMT+%[2]s", name, parts[2])
	case name == "EST", name == "MST":
		return name + " has no daylight saving: for local time, name a city, such as America/New_York or America/Denver"
	}
	return ""
}

// offsetAt returns the zone's offset at an instant, and a later instant up to
// which it holds.
func offsetAt(zone *time.Location, at int64) (offset, end int64) {
	if zone == time.UTC {
		return 0, never
	}
	t := time.Unix(at, 0).In(zone)
	_, seconds := t.Zone()
	_, bound := t.ZoneBounds()
	switch end = bound.Unix(); {
	case bound.IsZero():
		end = never
	case end <= at:
		// Past a zone's listed transitions, ZoneBounds ends every year after
		// 365 days, which leaves out the last day of a leap year.
		end = floor(at, day) + day
	}
	return int64(seconds), end
}

// firstReading returns the instant at which a zone's wall clock first reaches a civil time.
func firstReading(zone *time.Location, civil int64) int64 {
	for at := civil - day; ; {
		offset, end := offsetAt(zone, at)
		if civil-offset < end {
			return max(civil-offset, at)
		}
		at = end
	}
}

// Day returns the first and the last instant in a zone of a date, which is given as its midnight in UTC.
func Day(date time.Time, zone *time.Location) (first, last time.Time) {
	return time.Unix(firstReading(zone, date.Unix()), 0), time.Unix(firstReading(zone, date.Unix()+day), -1)
}

// dateAt returns the latest date that a zone's wall clock has reached by an instant.
func dateAt(zone *time.Location, at int64) int64 {
	offset, _ := offsetAt(zone, at)
	date := floor(at+offset, day)
	if firstReading(zone, date+day) <= at { // The clocks have gone back over midnight.
		return date + day
	}
	return date
}
