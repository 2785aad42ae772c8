package policy

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/solocron/solocron/internal/duration"
	"github.com/solocron/solocron/internal/runstatus"
	"github.com/solocron/solocron/scheduler/internal/model"
)

const (
	// A tick that starts later than this has the cause catch_up.
	late = 2 * time.Second
	// Under catch_up: none, a tick later than this is missed.
	tooLate = 10 * time.Second

	// maxQueue is how many triggers, backfills and chained runs may wait.
	maxQueue = 100
	// maxSeries takes its place for the chained runs of a series, and has room
	// for those of the largest backfill.
	maxSeries = maxQueue + MaxBackfill

	// MaxBackfill is how many ticks one backfill may have.
	MaxBackfill = 1000
)

const (
	reasonOverlap    = "the previous run had not ended"
	reasonSuperseded = "a later tick took its place in the queue"
)

// admitTicks settles each tick up to a time: it is queued, or recorded as not run.
func (d *decision) admitTicks(through Millis) {
	if d.admitOneOffs(through) {
		d.admitRecurring(through)
	}
}

func (d *decision) admitRecurring(through Millis) {
	first := d.next(d.st.Mark)
	if first == 0 || first > through {
		return
	}
	d.doubtTicks(through)
	d.recordPausedTicks(through)
	if len(d.Needs) > 0 { // Overlap is for when a tick has what it needs.
		d.recordLateTicks(first, through)
		d.awaitTicks(through)
		return
	}
	// Whatever waits for a replica that is away, that is not why its ticks do not run.
	stranded := d.HostAway && !d.running()
	if d.job.Overlap == Skip && !stranded && d.overlaps(first) {
		d.recordTicks(through, runstatus.Skipped, reasonOverlap)
		return
	}

	if stranded && d.job.CatchUp != All {
		d.drop(scheduled, runstatus.Missed, d.whyMissed("before the next tick came"))
	}
	d.recordLateTicks(first, through)
	if stranded || !d.Able && !d.busy() && len(d.st.Queue) == 0 {
		// Whether the rest is too late is for the replica that can start it to say.
		return
	}
	if item, ok := d.take(through); ok {
		d.queueTicks(d.prepare(item))
	}
}

// prepare readies ticks for the queue.
func (d *decision) prepare(item model.Item) model.Item {
	if d.Now.Sub(item.Ready) > late {
		item.Cause = model.ByCatchUp
	}
	item.Params = d.job.ParamsWith(nil)
	return item
}

func (d *decision) pauses() model.Applying { return d.Pauses.Of(d.job.Name).With(d.st) }

// recordPausedTicks records the ticks that were due, jitter included, before a pause ended.
func (d *decision) recordPausedTicks(through Millis) {
	pauses := d.pauses()
	slices.SortStableFunc(pauses[:], func(a, b model.Pause) int { return cmp.Compare(a.Since, b.Since) })
	for _, pause := range pauses {
		if pause.Since != 0 {
			d.recordTicks(min(through, d.job.frontier(pause.Since.Add(-late))), runstatus.Missed, d.whyMissed("before the job was paused"))
			d.recordTicks(min(through, d.job.frontier(d.Now.Sooner(pause.Until))), runstatus.Skipped, PauseReason(pause))
		}
	}
}

// overlaps reports whether the ticks from first on found the job busy. Late ones
// that find only a retry are late for want of a replica, unless the retry was
// already waiting out its backoff, and catch_up decides on them.
func (d *decision) overlaps(first Millis) bool {
	if !d.busy() {
		return false
	}
	return d.running() || d.Now.Sub(d.job.dueAt(first)) <= late || d.Reap == nil && d.st.Queue[0].Ready > d.Now
}

// recordLateTicks records as missed the ticks that catch_up does not save.
func (d *decision) recordLateTicks(first, through Millis) {
	_, last := d.span(first, through)
	last = max(last, first)

	window := d.job.mostLate()
	oldest := d.Now.Add(-window)
	switch {
	case d.job.CatchUp != All && d.job.dueAt(last) >= oldest:
		if last > first {
			d.recordTicks(last-1, runstatus.Missed, d.whyMissed("before the next tick came"))
		}
	case first >= oldest:
	case d.job.CatchUp == None:
		d.recordTicks(d.job.frontier(oldest-1), runstatus.Missed, d.whyMissed("within 10s (catch_up: none)"))
	default:
		d.recordTicks(d.job.frontier(oldest-1), runstatus.Missed, d.whyMissed("within the catch_up_window of "+duration.Format(window)))
	}
}

// mostLate returns how late a tick can be and still be caught up.
func (j *Job) mostLate() time.Duration {
	if j.CatchUp == None {
		return tooLate
	}
	return j.Window
}

func (d *decision) queueTicks(item model.Item) {
	st := d.st
	d.replace("replaced by a later tick")
	if d.job.CatchUp != All {
		reason := reasonSuperseded
		if d.st.OwedCleanup() != nil || st.Run != nil && !d.running() {
			reason += ", behind the job's cleanup"
		}
		d.drop(scheduled, runstatus.Skipped, reason)
	} else if n := len(st.Queue); n > 0 && item.Joins == nil {
		if tail := &st.Queue[n-1]; scheduled(*tail) && tail.Joins == nil && d.next(max(tail.Tick, tail.Through)) == item.Tick && maps.Equal(tail.Params, item.Params) {
			tail.Through, tail.More = st.Mark, tail.More+1+item.More
			return
		}
	}
	st.Queue = append(st.Queue, item)
}

// admitInbox treats each chained run as a trigger, and records why if it is refused.
func (d *decision) admitInbox() {
	for _, item := range d.st.Inbox {
		item.Params = d.job.Params.Fill(item.Params)
		err := d.job.Params.Check(item.Params)
		if err == nil {
			err = d.request(item)
		}
		if err != nil {
			d.notRun(item, runstatus.Skipped, err.Error())
		}
		d.Dirty = true
	}
	d.st.Inbox = nil
}

// admitPostponed queues the triggers whose time has come. Nobody is there to be told
// of a refusal, so they wait for a pause, and for a run that they do not replace.
func (d *decision) admitPostponed() {
	for st := d.st; len(st.Postponed) > 0 && st.Postponed[0].Ready <= d.Now; st.Postponed = st.Postponed[1:] {
		if _, paused := d.pauses().Holding(d.Now); !paused {
			d.replace("replaced by a later run")
		}
		st.Queue, d.Dirty = append(st.Queue, st.Postponed[0]), true
	}
}

// busy reports whether the job is running, or waits for a retry, which counts the same.
func (d *decision) busy() bool {
	return d.running() || len(d.st.Queue) > 0 && retry(d.st.Queue[0])
}

// running reports whether the job has a run other than its cleanup, which work waits for whatever the overlap.
func (d *decision) running() bool { return d.st.Run != nil && !cleans(d.st.Run.Item) }

// replace makes way for a new item under overlap: replace. A series is never cut short.
func (d *decision) replace(reason string) {
	if d.job.Overlap != Replace {
		return
	}
	if d.running() && !d.inSeries(d.st.Run.Item) {
		d.stop(reason)
	}
	d.drop(func(item model.Item) bool { return retry(item) && !d.inSeries(item) }, runstatus.Canceled, reason)
}

// inSeries reports whether an item is one of several past ticks that must all run, in order.
func (d *decision) inSeries(item model.Item) bool {
	return item.Series || item.Cause == model.ByBackfill || item.Cause == model.ByCatchUp && d.job.CatchUp == All
}

func (d *decision) stop(reason string) {
	if d.st.Run != nil && d.st.Run.Stop == "" {
		run := *d.st.Run
		run.Stop = reason
		d.st.Run, d.Stop, d.Dirty = &run, true, true
	}
}

// drop takes the matching items out of the queue, and records why.
func (d *decision) drop(match func(model.Item) bool, status runstatus.Status, reason string) {
	d.st.Queue = d.without(d.st.Queue, match, status, reason)
}

// without is drop for any list, which it modifies.
func (d *decision) without(items []model.Item, match func(model.Item) bool, status runstatus.Status, reason string) []model.Item {
	return slices.DeleteFunc(items, func(item model.Item) bool {
		if !match(item) {
			return false
		}
		d.notRun(item, status, reason)
		return true
	})
}

// dropAll records all that waits, in the queue or apart from it.
func (d *decision) dropAll(status runstatus.Status, reason string) {
	st := d.st
	st.Queue = slices.Concat(st.Queue, st.Inbox, st.Postponed, st.Awaiting)
	st.Inbox, st.Postponed, st.Awaiting = nil, nil, nil
	d.drop(func(model.Item) bool { return true }, status, reason)
	d.dropBackfills(status, func([]string) string { return reason })
}

// scheduled matches the first attempt at a tick that a later one can stand for.
func scheduled(item model.Item) bool { return item.Origin == "" && item.Attempt == 1 && !item.OneOff }

func retry(item model.Item) bool { return item.Attempt > 1 && !serves(item) }

func chained(item model.Item) bool { return item.Cause == model.ByChain }

// PauseReason says in words that a job is paused.
func PauseReason(p model.Pause) string {
	if p.Reason == "" {
		return pausedPrefix
	}
	return pausedPrefix + ": " + p.Reason
}

// IsPauseReason reports whether PauseReason gave a reason.
func IsPauseReason(reason string) bool { return strings.HasPrefix(reason, pausedPrefix) }

const pausedPrefix = "paused"
