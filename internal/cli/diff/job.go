package diff

import (
	"cmp"
	"time"

	"github.com/solocron/solocron/internal/duration"
	"github.com/solocron/solocron/internal/outline"
	"github.com/solocron/solocron/internal/schedule"
	"github.com/solocron/solocron/scheduler"
)

// A version is one of the two configs.
type version struct {
	*outline.Outline
	calendars map[string]*schedule.Calendar
	schedules schedule.Cache
}

func newVersion(o *outline.Outline) *version {
	v := &version{Outline: o, calendars: map[string]*schedule.Calendar{}}
	for name, spec := range o.Calendars {
		v.calendars[name], _ = schedule.NewCalendar(spec) // With none, its jobs' ticks are not known.
	}
	return v
}

// A job is what one version has under a name.
type job struct {
	*version
	outline.Job
	name   string
	exists bool
}

func (v *version) job(name string) job {
	j, exists := v.Jobs[name]
	return job{v, j, name, exists}
}

func (j job) get(key string) outline.Value { return cmp.Or(j.Settings[key], j.Defaults[key]) }
func (j job) text(key string) string       { return outline.As[string](j.get(key)) }
func (j job) list(key string) []string     { return outline.As[[]string](j.get(key)) }
func (j job) number(key string) int        { return outline.As[int](j.get(key)) }
func (j job) has(key string) bool          { return j.get(key) != outline.Value{} }

// history returns how many of the newest records the job keeps, and for how long it keeps
// every one. Both are zero if a variable decides.
func (j job) history() (newest int, span time.Duration) {
	if span, _ = duration.Parse(j.text("history")); span > 0 {
		return scheduler.Job{HistoryFor: span, OutputHistory: j.number("output_history")}.WithDefaults().History, span
	}
	return j.number("history"), 0
}

func (j job) isDisabled() bool { return j.get("enabled").JSON == "false" }
func (j job) isService() bool  { return schedule.IsAlways(j.list("schedule")) }
func (j job) isStored() bool   { return j.text("each") == "stored" }
