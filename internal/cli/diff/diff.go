// Package diff says what changes between two configs, and what replicas will do about it.
package diff

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/solocron/solocron/internal/jobname"
	"github.com/solocron/solocron/internal/outline"
	"github.com/solocron/solocron/scheduler"
)

// A Report is also what diff prints with --json. Its lists are never nil.
type Report struct {
	Different bool  `json:"different"`
	Jobs      []Job `json:"jobs"`
	// Settings are those that are no job's.
	Settings []Setting `json:"settings"`
	// Restart names those of them that a reload does not apply.
	Restart []string `json:"restart"`
	// Notes say what else follows, and what could not be compared.
	Notes []string `json:"notes"`
}

// A Change is what has become of a job or a setting.
type Change string

// The changes.
const (
	Added   Change = "added"
	Removed Change = "removed"
	Changed Change = "changed"
)

// A Job is one that differs.
type Job struct {
	Name     string    `json:"name"`
	Change   Change    `json:"change"`
	Settings []Setting `json:"settings"`
	// Ticks is nil unless they may move.
	Ticks *Ticks `json:"ticks"`
	// State and Stored, its number of stored schedules, are known only of a job that a cluster has.
	State  scheduler.State `json:"state,omitempty"`
	Stored *int            `json:"stored,omitempty"`
	// Effects say what becomes of its runs, its queue and its data.
	Effects []string `json:"effects"`
}

// A Setting is one that differs.
type Setting struct {
	Key    string        `json:"key"`
	Change Change        `json:"change"`
	Old    outline.Value `json:"old"`
	New    outline.Value `json:"new"`
}

// Compare tells how the ticks after now move. Live holds what the old config's jobs are doing, if that is known.
func Compare(before, after *outline.Outline, live []scheduler.JobStatus, now time.Time) Report {
	r := Report{Jobs: []Job{}, Restart: []string{}, Notes: []string{}}
	atStart, unknownAtStart := compareSettings(before.AtStart, after.AtStart, nil, nil)
	reloaded, unknown := compareSettings(before.Reloaded, after.Reloaded, nil, nil)
	for _, s := range atStart {
		r.Restart = append(r.Restart, s.Key)
	}
	r.Settings = slices.Concat(atStart, reloaded)
	slices.SortFunc(r.Settings, func(a, b Setting) int { return cmp.Compare(a.Key, b.Key) })
	if slices.Contains(r.Restart, "redis.url") || slices.Contains(r.Restart, "redis.namespace") {
		r.Notes = append(r.Notes, "another Redis or namespace is another cluster, with no history, pause or stored schedule; while both have replicas, each tick runs in both")
	}
	if unknown = append(unknownAtStart, unknown...); len(unknown) > 0 {
		r.Notes = append(r.Notes, "these are not compared, since a replica gives out nothing of them: "+strings.Join(unknown, ", "))
	}

	from, to := newVersion(before), newVersion(after)
	renames, statuses := findRenames(before, after), sumUp(live)
	for _, name := range keysOf(before.Jobs, after.Jobs) {
		c := comparison{Job: Job{Name: name, Effects: []string{}}, old: from.job(name), new: to.job(name)}
		if c.compare(now) {
			if c.State = statuses[name].State; c.old.isStored() {
				c.Stored = statuses[name].Instances
			}
			c.foresee(renames[name])
			r.Jobs = append(r.Jobs, c.Job)
		}
	}
	r.Different = len(r.Jobs)+len(r.Settings) > 0
	return r
}

// A comparison is of the two versions of a job, one of which may not exist.
type comparison struct {
	Job
	old, new job
}

// compare reports whether the job differs.
func (c *comparison) compare(now time.Time) bool {
	var unknown []string
	c.Ticks = compareTicks(c.old, c.new, now)
	switch {
	case !c.new.exists:
		c.Change, c.Settings = Removed, []Setting{}
	case !c.old.exists:
		c.Change = Added
		c.Settings, _ = compareSettings(nil, c.new.Settings, nil, nil)
	default:
		c.Change = Changed
		c.Settings, unknown = compareSettings(c.old.Settings, c.new.Settings, c.old.Defaults, c.new.Defaults)
	}
	// A replica gives one digest for all of a job's hidden values, which does not tell which has changed.
	if len(unknown) > 0 && c.old.Digest != c.new.Digest {
		hidden := outline.Value{Hidden: true}
		if slices.ContainsFunc(c.Settings, func(s Setting) bool { return s.Old.Hidden != s.New.Hidden }) {
			c.tell("the replica does not tell whether these change too: %s", strings.Join(unknown, ", "))
		} else {
			c.Settings = append(c.Settings, Setting{strings.Join(unknown, " or "), Changed, hidden, hidden})
		}
	}
	return c.Change != Changed || len(c.Settings) > 0 || c.Ticks != nil || c.old.Revision != c.new.Revision
}

// compareSettings also returns the keys that both have, and whose values cannot be compared.
func compareSettings(before, after, oldDefaults, newDefaults outline.Settings) (differing []Setting, unknown []string) {
	differing = []Setting{}
	for _, key := range keysOf(before, after) {
		var absent outline.Value
		s := Setting{key, Changed, cmp.Or(before[key], oldDefaults[key]), cmp.Or(after[key], newDefaults[key])}
		switch {
		case s.Old.Unknown() && s.New.Hidden:
			unknown = append(unknown, key)
			continue
		case s.Old == s.New:
			continue
		case s.Old == absent:
			s.Change = Added
		case s.New == absent:
			s.Change = Removed
		}
		differing = append(differing, s)
	}
	return differing, unknown
}

// keysOf returns the keys that are in either map, in order.
func keysOf[M ~map[string]V, V any](a, b M) []string {
	keys := slices.AppendSeq(slices.Collect(maps.Keys(a)), maps.Keys(b))
	slices.Sort(keys)
	return slices.Compact(keys)
}

// findRenames gives each added job that has a removed one's task the name of that.
func findRenames(before, after *outline.Outline) map[string]string {
	task := func(j outline.Job) string {
		return j.Digest + j.Settings["func"].JSON + j.Settings["container.image"].JSON
	}
	removed, renames := map[string]string{}, map[string]string{}
	for _, name := range slices.Sorted(maps.Keys(before.Jobs)) {
		if _, kept := after.Jobs[name]; !kept {
			removed[task(before.Jobs[name])] = name
		}
	}
	for name, j := range after.Jobs {
		if _, had := before.Jobs[name]; !had {
			renames[name] = removed[task(j)]
		}
	}
	return renames
}

// sumUp gives each job the status of its busiest instance.
func sumUp(live []scheduler.JobStatus) map[string]scheduler.JobStatus {
	rank := map[scheduler.State]int{scheduler.StateRunning: 3, scheduler.StateWaiting: 2, scheduler.StatePaused: 1}
	statuses := map[string]scheduler.JobStatus{}
	for _, status := range live {
		name, _ := jobname.Split(status.Name)
		if known, seen := statuses[name]; !seen || rank[status.State] > rank[known.State] {
			statuses[name] = status
		}
	}
	return statuses
}
