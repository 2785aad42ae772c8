package policy

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/solocron/solocron/internal/runstatus"
	"github.com/solocron/solocron/scheduler/internal/model"
)

const (
	reasonForgotten = "Redis lost data: this may have run, so it was not run again"
	reasonUnborn    = "Redis has no data from so early: this may have run, so it was not run again"
	reasonOrphaned  = "Redis lost data while this ran, and no replica still has it"
)

// inDoubt reports whether Redis may have lost writes since an epoch.
func (d *decision) inDoubt(epoch int64) bool { return epoch < d.View.LossEpoch }

// lastInDoubt returns the time up to which ticks may have run in writes that Redis
// lost. One that still waits for its jitter may have, on a replica with other settings.
func (d *decision) lastInDoubt() Millis {
	return max(d.job.frontier(d.View.Horizon), min(d.AgreedSince, d.View.Horizon))
}

// doubtTicks records as unknown the ticks up to a time that may have run in writes that Redis lost.
func (d *decision) doubtTicks(through Millis) {
	if d.View.Horizon > d.st.Mark && d.View.Horizon >= d.next(d.st.Mark) {
		d.recordTicks(min(through, d.lastInDoubt()), runstatus.Unknown, reasonForgotten)
	}
}

// tellOfUnknown raises one alert for all that the plan records as unknown, with
// the commands that run it again.
func (d *decision) tellOfUnknown() {
	const mostCommands = 5
	var commands []string
	var first model.Record
	for _, r := range d.Outcomes {
		if r.Status != runstatus.Unknown || r.Cause == model.ByService {
			continue
		}
		if commands == nil {
			first = r
		}
		commands = append(commands, rerunCommand(d.job.Name, r))
	}
	if commands == nil {
		return
	}
	if more := len(commands) - mostCommands; more > 0 {
		commands = append(commands[:mostCommands], fmt.Sprintf("and %d more in the job's history", more))
	}
	d.notice(model.AlertMissed, "Redis lost data, so this work may or may not have run. If it is needed, run: "+strings.Join(commands, "; "), first)
}

func rerunCommand(job string, r model.Record) string {
	tick := r.Tick.Time().Format(time.RFC3339)
	if r.More == 0 {
		command := fmt.Sprintf("solocron trigger %s --at %s", job, tick)
		if len(r.Params) > 0 { // They are users' text, so they are not pasted into a command.
			command += " (with -p for each param of " + r.ID + ")"
		}
		return command
	}
	return fmt.Sprintf("solocron backfill %s --from %s --to %s", job, tick, r.Through.Time().Format(time.RFC3339))
}

// recovered returns when the replicas were free again to bring back the states
// of the jobs that Redis last lost. Before then, a job with none may not be new.
func (d *decision) recovered() Millis {
	if d.View.LossEpoch != d.View.Epoch {
		return d.View.Horizon
	}
	return max(d.View.Horizon, d.View.RollCallEnd, d.View.SilentUntil)
}

// doubt records as unknown the waiting items that may have run in writes that
// Redis lost.
func (d *decision) doubt() {
	mayHaveRun := func(item model.Item) bool { return d.inDoubt(item.Epoch) && item.Ready <= d.View.Horizon }
	d.drop(mayHaveRun, runstatus.Unknown, reasonForgotten)
	for _, items := range []*[]model.Item{&d.st.Inbox, &d.st.Postponed, &d.st.Awaiting} {
		var rest []model.Item
		for _, item := range *items {
			if mayHaveRun(item) {
				d.notRun(item, runstatus.Unknown, reasonForgotten)
			} else {
				rest = append(rest, item)
			}
		}
		*items = rest
	}
}

// PutBack makes the state show a run of this replica again, in answer to a roll
// call. vouch says that the run has held its lease throughout and that no Finish
// was sent: then nothing can have followed it in the writes that were lost.
func PutBack(job *Job, old *model.State, facts Facts, run *model.LiveRun, vouch bool) *Plan {
	d := decide(job, old, facts)
	d.register()
	d.Dirty = true
	st := d.st

	switch {
	case st.Run != nil && st.Run.ID == run.ID && st.Run.Claim == run.Claim:
		run = st.Run
		for i, item := range st.Queue {
			// What is known to have waited behind the run cannot have started.
			if vouch && item.Epoch >= run.Epoch {
				st.Queue[i].Epoch = d.View.Epoch
			}
		}
	case st.Seq < run.Seq || st.Run != nil && st.Run.Fence < run.Fence:
		d.catchUpTo(run)
	default: // the state has moved on, and knows what became of the run
		return d.done()
	}

	back := *run
	if vouch {
		back.Epoch, back.Expires = d.View.Epoch, d.AliveUntil
	}
	st.Run = &back
	return d.done()
}

// catchUpTo brings a state from before a run's claim up to that claim.
func (d *decision) catchUpTo(run *model.LiveRun) {
	st := d.st
	if st.Run != nil && st.Run.ID != run.ID {
		d.giveUp(runstatus.Unknown, d.Now, reasonOrphaned)
	}
	isRun := func(item model.Item) bool { return item.ID == run.ID && item.More == 0 }
	st.Queue = slices.DeleteFunc(st.Queue, isRun)
	st.Inbox = slices.DeleteFunc(slices.Clone(st.Inbox), isRun)
	st.Postponed = slices.DeleteFunc(slices.Clone(st.Postponed), isRun)
	st.Awaiting = slices.DeleteFunc(slices.Clone(st.Awaiting), isRun)
	st.Reported, st.Unused = withoutRuns(st.Reported, run.Joins), withoutRuns(st.Unused, run.Joins)
	if serves(run.Item) {
		st.Queue = slices.DeleteFunc(st.Queue, serves)
	}
	d.dropTicket()
	if cleans(run.Item) {
		d.setOwed(nil)
	}
	if run.Origin == "" {
		lost := run.Tick - 1
		if retry(run.Item) {
			lost = run.Tick // its first attempt
		}
		d.recordTicks(lost, runstatus.Unknown, reasonForgotten)
		st.Mark = max(st.Mark, run.Tick)
	}
	if st.Streak != nil && st.Streak.Seq > run.Seq { // written now, but of ticks before the run
		streak := *st.Streak
		streak.Seq = run.Seq - 1
		d.file(&streak)
		st.Streak = nil
	}
	st.Seq = max(st.Seq, run.Seq)
}
