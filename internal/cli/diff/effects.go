package diff

import (
	"fmt"
	"slices"
	"strings"
)

func (c *comparison) tell(format string, args ...any) {
	c.Effects = append(c.Effects, fmt.Sprintf(format, args...))
}

// changes reports whether a setting differs, or one below it.
func (c *comparison) changes(key string) bool {
	return slices.ContainsFunc(c.Settings, func(s Setting) bool { return s.Key == key || strings.HasPrefix(s.Key, key+".") })
}

// foresee tells what a reload does with the job's work and data. Former is the removed job that had its task, if any.
func (c *comparison) foresee(former string) {
	switch c.Change {
	case Added:
		if c.Ticks != nil {
			c.tell("no tick from before the change is caught up")
		}
		if c.new.isService() && !c.new.isDisabled() {
			c.tell("the service starts at once")
		}
		if former != "" {
			c.tell("it has the task of %s, but none of that job's history, pause, queue and stored schedules, and can start while that still runs unless they share a lock", former)
		}
	case Removed:
		c.foreseeRemoval()
	default:
		c.foreseeRuns()
		c.foreseeInstances()
		c.foreseeData()
	}
}

func (c *comparison) foreseeRemoval() {
	switch {
	case c.old.isService():
		c.tell("the service is stopped")
	case c.old.isStored():
		c.tell("runs in progress go on; its stored schedules stay in Redis, and do not run")
		return
	default:
		c.tell("a run in progress goes on; queued work is canceled unless the job is back within %s", c.old.text("catch_up_window"))
	}
	if c.old.has("cleanup") {
		c.tell("a cleanup that is owed waits for the job's return")
	}
	if newest, span := c.old.history(); span > 0 {
		c.tell("each record of its history is kept until it is %s old; the newest %d, its output and its pause are kept for 30 days", c.old.text("history"), newest)
	} else {
		c.tell("its history and its pause are kept for 30 days")
	}
}

func (c *comparison) foreseeRuns() {
	switch before, after := c.old, c.new; {
	case after.isDisabled() && before.isDisabled():
		return
	case before.isService() && !before.isDisabled() && (after.isDisabled() || !after.isService()):
		c.tell("the service is stopped")
	case after.isService() && (before.isDisabled() || !before.isService()):
		c.tell("the service starts once no run is in progress")
	case after.isService() && len(c.Settings) == 0:
		c.tell("the service is restarted, since its text or that of its defaults has changed")
	case after.isService():
		c.tell("the service is restarted")
	case after.isDisabled() && after.isStored():
		c.tell("runs in progress go on; its stored schedules stay in Redis, and do not run")
	case after.isDisabled():
		c.tell("a run in progress goes on, and is not retried; queued work and due ticks are canceled")
	case before.isDisabled() && after.isStored():
		c.tell("its stored schedules run again, and catch up as catch_up says")
	case before.isDisabled():
		c.tell("no tick from before the change is caught up")
	default:
		c.tell("a run in progress goes on as it began; queued work is kept, and runs with the new settings")
		if c.changes("schedule") && after.has("schedule") || c.Ticks != nil && c.changes("timezone") && !after.isStored() {
			c.tell("the new times count from the change, so a period can get a tick under both, or under neither")
		}
	}
	if c.changes("lock") {
		c.tell("a run in progress holds the old lock, so those who share the new one do not wait for it")
	}
	if c.changes("params") && !c.new.isStored() {
		c.tell("a queued run fails if its params are no longer allowed")
	}
}

func (c *comparison) foreseeInstances() {
	before, after := c.old, c.new
	if oldKeys, newKeys := before.list("each"), after.list("each"); oldKeys != nil && newKeys != nil {
		if n := countMissing(oldKeys, newKeys); n > 0 {
			c.tell("instances removed: %d; their runs go on, and their queued work is canceled after %s", n, before.text("catch_up_window"))
		}
		return
	}
	if c.changes("each") {
		c.tell("its instances are new jobs with new locks, so both forms can run during the rollout: pause it meanwhile")
	}
	switch {
	case before.isStored() && !after.isStored():
		c.tell("its stored schedules stay in Redis, and do not run")
	case before.isStored() && !after.isDisabled():
		c.tell("its stored schedules are kept, and each gets the new settings at its next tick")
		if c.changes("timezone") {
			c.tell("those that are stored keep their zone; only a later put gets the new one")
		}
		if c.changes("params") {
			c.tell("a stored schedule's runs fail if it lacks a required param, or has a value that is no longer allowed")
		}
	}
}

// countMissing counts the keys that others lacks.
func countMissing(keys, others []string) (n int) {
	slices.Sort(others)
	for _, key := range keys {
		if _, found := slices.BinarySearch(others, key); !found {
			n++
		}
	}
	return n
}

func (c *comparison) foreseeHistory() {
	oldNewest, oldSpan := c.old.history()
	newest, span := c.new.history()
	oldOutputs, outputs := c.old.number("output_history"), c.new.number("output_history")
	if min(oldNewest, newest, oldOutputs, outputs) == 0 {
		if c.changes("history") || c.changes("output_history") {
			c.tell("a variable decides whether its history, or the output of past runs, is cut down")
		}
		return
	}
	switch {
	case span > 0 && (span < oldSpan || newest < oldNewest):
		c.tell("its history is cut down to the last %s, and the newest %d whatever their age", c.new.text("history"), newest)
	case span == 0 && oldSpan > 0:
		c.tell("its history keeps only the newest %d, though each record that it has now lasts until it is %s old", newest, c.old.text("history"))
	case newest < oldNewest:
		c.tell("its history is cut down to the newest %d", newest)
	}
	// Output that goes with its record needs no sentence of its own.
	if outputs < oldOutputs && (outputs < newest || span > 0 || oldSpan > 0) {
		c.tell("the output of past runs is deleted, but for the newest %d", outputs)
	}
}

func (c *comparison) foreseeData() {
	c.foreseeHistory()
	if c.new.text("output_limit") == "" && c.new.number("output_limit") < c.old.number("output_limit") {
		c.tell("the output of past runs is cut down")
	}
	if c.old.has("cleanup") && !c.new.has("cleanup") {
		c.tell("a cleanup that is owed is given up")
	}
}
