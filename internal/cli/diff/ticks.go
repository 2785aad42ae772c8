package diff

import (
	"fmt"
	"slices"
	"sort"
	"strings"
	"time"

	"github.com/solocron/solocron/internal/schedule"
)

const (
	ticksShown = 3
	// horizon is how far ahead the ticks are compared.
	horizon = 366 * 24 * time.Hour
)

// Ticks says how a job's ticks move. Each is in its schedule's zone, and has no jitter.
type Ticks struct {
	// Old and New are the next few under each config.
	Old []time.Time `json:"old"`
	New []time.Time `json:"new"`
	// One of these is the first tick that only one config has, unless there is none within the horizon.
	FirstDropped *time.Time `json:"first_dropped"`
	FirstAdded   *time.Time `json:"first_added"`
	// Unknown says why the ticks cannot be told.
	Unknown string `json:"unknown,omitempty"`
}

// compareTicks returns nil if nothing that the ticks follow from has changed.
func compareTicks(before, after job, now time.Time) *Ticks {
	if before.timing() == after.timing() {
		return nil
	}
	t := &Ticks{Old: []time.Time{}, New: []time.Time{}}
	old, oldUnknown := before.ticks()
	updated, unknown := after.ticks()
	switch {
	case before.isStored() && after.isStored():
		t.Unknown = "each stored schedule has its own"
	case unknown != "":
		t.Unknown = unknown
	case oldUnknown != "":
		t.Unknown = oldUnknown
	case len(old)+len(updated) == 0:
		return nil
	default:
		t.Old, t.New = next(old, now), next(updated, now)
		if tick := firstDifference(old, updated, now); tick.IsZero() {
			return t
		} else if dropped := old.Next(tick.Add(-time.Second)); dropped.Equal(tick) {
			t.FirstDropped = &dropped
		} else {
			t.FirstAdded = new(updated.Next(tick.Add(-time.Second)))
		}
	}
	return t
}

// timing is equal for jobs whose ticks follow from the same.
func (j job) timing() string {
	switch {
	case j.isStored(): // A stored schedule keeps the zone that it was put with.
		return j.exceptions().ID()
	case !j.has("schedule") || j.isService() || j.isDisabled():
		return ""
	}
	return fmt.Sprint(j.get("schedule"), j.get("timezone"), j.get("enabled"), j.get("except"), j.get("shift"), j.exceptions().ID())
}

// exceptions leaves out the calendars that are not known.
func (j job) exceptions() (e schedule.Exceptions) {
	if shift := j.text("shift"); shift != "none" {
		e.Shift = schedule.Shift(shift)
	}
	for _, name := range j.list("except") {
		if c := j.calendars[name]; c != nil {
			e.Calendars = append(e.Calendars, c)
		}
	}
	return e
}

// ticks returns the job's schedules, or why they cannot be known.
func (j job) ticks() (set schedule.Set, unknown string) {
	if j.timing() == "" {
		return nil, ""
	}
	except := j.exceptions()
	if strings.Contains(j.timing(), "${") || len(except.Calendars) < len(j.list("except")) {
		return nil, "they depend on a variable"
	}
	zone, err := schedule.LoadZone(j.text("timezone"))
	if err != nil {
		return nil, err.Error()
	}
	for _, expr := range j.list("schedule") {
		s, err := j.schedules.Parse(expr, zone, j.name)
		if err != nil {
			return nil, err.Error()
		}
		if s.DependsOnJob() && j.has("each") {
			return nil, "each instance's name picks its own"
		}
		set = append(set, s.Except(except))
	}
	return set, ""
}

func next(set schedule.Set, after time.Time) []time.Time {
	ticks := []time.Time{}
	for tick := set.Next(after); !tick.IsZero() && len(ticks) < ticksShown; tick = set.Next(tick) {
		ticks = append(ticks, tick)
	}
	return ticks
}

// firstDifference returns the first tick within the horizon that only one of the sets has, or the
// zero time. It counts ticks rather than visit them, since a year can have one for each second.
func firstDifference(a, b schedule.Set, now time.Time) time.Time {
	both := slices.Concat(a, b)
	differ := func(after time.Time, span time.Duration) bool {
		inA, _ := a.Span(after, after.Add(span))
		inB, _ := b.Span(after, after.Add(span))
		inEither, _ := both.Span(after, after.Add(span))
		return inEither > min(inA, inB)
	}
	now = now.Truncate(time.Second)
	for after, span := now, time.Hour; after.Sub(now) < horizon; after, span = after.Add(span), min(2*span, horizon/16) {
		if differ(after, span) {
			seconds := sort.Search(int(span/time.Second), func(n int) bool { return differ(after, time.Duration(n)*time.Second) })
			return after.Add(time.Duration(seconds) * time.Second)
		}
	}
	return time.Time{}
}
