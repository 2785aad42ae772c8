package policy

import (
	"fmt"
	"slices"

	"github.com/solocron/solocron/internal/duration"
	"github.com/solocron/solocron/internal/runstatus"
	"github.com/solocron/solocron/scheduler/internal/model"
)

// This file is about a job that needs others. Each of their successes is added to its
// state by the commit that records it, and is used up by the commit that queues the run.
// So a join fires once, whoever dies in between.

// maxAwaiting is how many ticks may wait for the jobs that they need.
const maxAwaiting = 1000

// admitSuccesses puts the successes that have been reported to use, and queues what no longer waits for any.
func (d *decision) admitSuccesses() {
	st := d.st
	if len(st.Reported)+len(st.Unused)+len(st.Awaiting) == 0 {
		return
	}
	reported, held := st.Reported, len(st.Unused)
	st.Reported, st.Awaiting = nil, slices.Clone(st.Awaiting)
	st.Unused = slices.DeleteFunc(slices.Clone(st.Unused), func(s model.Success) bool {
		return d.needless(s) || !s.Backfilled() && d.ticks() && d.useForTick(s)
	})
	d.Dirty = d.Dirty || len(reported) > 0 || len(st.Unused) != held

	for _, s := range reported {
		switch {
		case d.needless(s):
		case s.Backfilled():
			d.joinBackfills(s)
		case !d.ticks():
			d.keep(s, func(model.Success) bool { return true })
			d.join(func(o model.Success) bool { return !o.Backfilled() }, 0)
		case !d.useForTick(s):
			d.keep(s, func(o model.Success) bool { return d.job.tickFor(o) == d.job.tickFor(s) })
		}
	}
	d.expireBackfills()
	d.releaseTicks()
}

// ticks reports whether the job has a schedule.
func (d *decision) ticks() bool { return len(d.job.Schedule) > 0 }

// needless reports whether a success is of a job that no replica's config makes this one need.
func (d *decision) needless(s model.Success) bool {
	return !d.Drifting && !slices.Contains(d.Needs, s.Job())
}

// keep holds a success for later, in place of any of its job that would serve the same run.
func (d *decision) keep(s model.Success, sameRun func(model.Success) bool) {
	d.st.Unused = append(slices.DeleteFunc(d.st.Unused, func(o model.Success) bool {
		return o.Job() == s.Job() && o.Backfilled() == s.Backfilled() && sameRun(o)
	}), s)
}

// join chains a run if the unused successes that match have one of each job that is
// needed, and uses them up. Unless a tick is given, the run has the latest of theirs.
func (d *decision) join(match func(model.Success) bool, tick Millis) {
	latest := make(map[string]model.Success, len(d.Needs))
	for _, s := range d.st.Unused {
		if match(s) {
			latest[s.Job()] = s
		}
	}
	item := model.Item{Tick: tick, Attempt: 1, Cause: model.ByChain, Ready: d.Now, Epoch: d.View.Epoch}
	for _, job := range d.Needs {
		s, has := latest[job]
		if !has {
			return
		}
		item.Joins, item.Epoch, item.Series = append(item.Joins, s.Run), min(item.Epoch, s.Epoch), item.Series || s.Series
		if item.Root == (model.Root{}) {
			item.Root = s.Root
		}
		if tick == 0 {
			item.Tick = max(item.Tick, s.Tick)
		}
	}
	if len(item.Joins) == 0 {
		return
	}
	item.ID, item.Origin = d.newRunID(d.job.Name), item.Joins[0]
	d.st.Unused = withoutRuns(d.st.Unused, item.Joins)
	if d.inDoubt(item.Epoch) { // One of them may have been used in the writes that were lost.
		d.notRun(item, runstatus.Unknown, reasonForgotten)
		return
	}
	item.Epoch = d.View.Epoch
	d.st.Inbox = append(slices.Clip(d.st.Inbox), item)
}

func withoutRuns(successes []model.Success, runs []string) []model.Success {
	return slices.DeleteFunc(slices.Clone(successes), func(s model.Success) bool { return slices.Contains(runs, s.Run) })
}

// tickFor returns the job's tick for which a success counts, or zero if a later
// tick of the other job comes in time to take its place.
func (j *Job) tickFor(s model.Success) Millis {
	tick := model.At(j.Schedule.Next((s.Tick - 1).Time()))
	if s.Next != 0 && s.Next <= tick {
		return 0
	}
	return tick
}

// useForTick gives a success to the tick that awaits it. It reports false if that tick is yet to come.
func (d *decision) useForTick(s model.Success) (done bool) {
	awaiting, tick := d.st.Awaiting, d.job.tickFor(s)
	ofJob := func(run string) bool { return model.JobOf(run) == s.Job() }
	i := slices.IndexFunc(awaiting, func(item model.Item) bool { return item.Tick == tick })
	if i < 0 && s.Root.Manual && !d.inDoubt(s.Epoch) {
		i = slices.IndexFunc(awaiting, func(item model.Item) bool { return item.Tick <= s.Finished && !slices.ContainsFunc(item.Joins, ofJob) })
	}
	if i < 0 {
		return tick <= d.st.Mark
	}
	awaiting[i].Joins = append(slices.DeleteFunc(slices.Clone(awaiting[i].Joins), ofJob), s.Run)
	return true
}

// awaitTicks has each tick up to a time wait for the jobs that it needs.
func (d *decision) awaitTicks(through Millis) {
	st, reason := d.st, fmt.Sprintf("%d other ticks wait for the jobs that it needs", maxAwaiting)
	for range maxAwaiting {
		item, ok := d.take(min(d.next(st.Mark), through))
		if !ok {
			break
		}
		st.Awaiting = append(slices.Clip(st.Awaiting), d.prepare(item))
	}
	for ; len(st.Awaiting) > maxAwaiting; st.Awaiting = st.Awaiting[1:] {
		d.notRun(st.Awaiting[0], runstatus.Missed, reason)
	}
	d.recordTicks(through, runstatus.Missed, reason)
}

// releaseTicks queues the ticks that have all that they need, and records those that have waited too long.
func (d *decision) releaseTicks() {
	var waiting []model.Item
	for _, item := range d.st.Awaiting {
		lacking := Lacking(d.Needs, item.Joins)
		switch {
		case d.Now > d.job.AwaitedUntil(item):
			d.giveUpTick(item, lacking)
		case len(lacking) > 0 || d.job.CatchUp == All && len(waiting) > 0:
			waiting = append(waiting, item)
		case d.job.Overlap == Skip && d.busy():
			d.notRun(item, runstatus.Skipped, reasonOverlap)
		case d.job.CatchUp != All && slices.ContainsFunc(d.st.Queue, func(o model.Item) bool { return scheduled(o) && o.Tick > item.Tick }):
			d.notRun(item, runstatus.Skipped, reasonSuperseded)
		default:
			item.Joins = slices.SortedFunc(slices.Values(item.Joins), func(a, b string) int {
				return slices.Index(d.Needs, model.JobOf(a)) - slices.Index(d.Needs, model.JobOf(b))
			})
			item.Ready, d.Dirty = d.Now, true
			d.queueTicks(item)
		}
	}
	d.st.Awaiting = waiting
}

func (d *decision) giveUpTick(item model.Item, lacking []string) {
	limit := "within the catch_up_window of " + duration.Format(d.job.Window)
	switch pause, paused := d.pauses().Holding(d.Now); {
	case paused:
		d.notRun(item, runstatus.Skipped, PauseReason(pause))
	case len(lacking) > 0:
		d.notRun(item, runstatus.Missed, reasonLacks(lacking, limit))
	default:
		d.notRun(item, runstatus.Missed, d.whyMissed(limit))
	}
}

// AwaitedUntil returns the last moment at which a tick may get what it needs.
func (j *Job) AwaitedUntil(item model.Item) Millis { return item.Ready.Add(j.Window) }

// needsDue returns when the job next has a success to take in or a wait to end, or zero.
func (d *decision) needsDue() (due Millis) {
	if d.job.Disabled {
		return 0
	}
	if len(d.st.Reported) > 0 {
		due = min(d.st.Reported[0].Finished, d.Now)
	}
	if len(d.st.Awaiting) > 0 {
		due = due.Sooner(d.job.AwaitedUntil(d.st.Awaiting[0]) + 1)
	}
	return due.Sooner(d.backfillsExpire())
}

// forgetSuccesses keeps a job that comes back after long from running on stale ones.
func (d *decision) forgetSuccesses() {
	d.Dirty = d.Dirty || len(d.st.Reported)+len(d.st.Unused) > 0
	d.st.Reported, d.st.Unused = nil, nil
}

// Lacking returns those of some jobs that none of the runs is of.
func Lacking(needs, runs []string) []string {
	return slices.DeleteFunc(slices.Clone(needs), func(job string) bool {
		return slices.ContainsFunc(runs, func(run string) bool { return model.JobOf(run) == job })
	})
}
