package admin

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/solocron/solocron/internal/lease"
	"github.com/solocron/solocron/scheduler/internal/jobset"
	"github.com/solocron/solocron/scheduler/internal/model"
	"github.com/solocron/solocron/scheduler/internal/policy"
	"github.com/solocron/solocron/scheduler/internal/store"
)

// An Activity is what a job is doing. Package scheduler exports it as State.
type Activity string

// The activities.
const (
	Idle     Activity = "idle"
	Running  Activity = "running"
	Waiting  Activity = "waiting"
	Paused   Activity = "paused"
	Disabled Activity = "disabled"
)

// explain says what a job is doing, and why it is not running if it is not.
func (d *directory) explain(j *jobset.Job, st *model.State, holder *lease.Holder) (Activity, string) {
	pause, paused := d.Pauses.Of(j.Name).With(st).Holding(d.Now)
	due, next := st.Due, st.Next()
	if st.Rev == "" && d.Now < d.SilentUntil { // Redis has lost the state
		due = j.NextDue(d.Horizon)
	}
	overdue := due != 0 && d.Now.Sub(due) > model.Heartbeat
	switch {
	case st.TooNew():
		return Waiting, "for a later release: " + store.ErrTooNew.Error()
	case st.Run != nil && st.Run.Stop != "":
		return Running, "stopping: " + st.Run.Stop
	case st.Run != nil && st.Run.Cause == model.ByCleanup:
		return Running, "cleaning up after a run that was cut short"
	case st.Run != nil && paused:
		return Running, "later ticks are " + pauseText(pause)
	case st.Run != nil:
		return Running, ""
	case j.Disabled && next != nil && next.Cause == model.ByCleanup:
		return Disabled, "the config says enabled: false, and its cleanup waits for that to change"
	case j.Disabled:
		return Disabled, "the config says enabled: false"
	case paused:
		return Paused, pauseText(pause)
	case j.Each == model.EachReplica && st.Absence != nil:
		return Disabled, "run_on no longer matches its replica"
	case j.Format > d.Members.Format():
		return Waiting, "for the rollout to end: it has settings that these replicas are too old for: " + strings.Join(d.olderThan(j.Format), ", ")
	case next != nil && next.Ready > d.Now && next.Cause == model.ByCleanup:
		return Waiting, fmt.Sprintf("for its cleanup: attempt %d is due at %s", next.Attempt, next.Ready.Time().Format(time.RFC3339))
	case next != nil && next.Ready > d.Now && next.Cause == model.ByService:
		return Waiting, "for its restart, which is due at " + next.Ready.Time().Format(time.RFC3339)
	case next != nil && next.Ready > d.Now:
		return Waiting, fmt.Sprintf("for a retry: attempt %d is due at %s", next.Attempt, next.Ready.Time().Format(time.RFC3339))
	case st.InLine():
		return Waiting, fmt.Sprintf("for a place in the pool %q, since %s", st.Ticket.Pool, st.Ticket.Since.Time().Format(time.RFC3339))
	case next != nil && holder != nil:
		return Waiting, fmt.Sprintf("for the lock %q, held by %s", holder.Lock, describeHolder(holder))
	}
	if deadline := j.HostDeadline(st.Host); deadline != 0 && j.Each == model.EachReplica {
		reason := "its replica is not running, and unless that returns it is removed at " + deadline.Time().Format(time.RFC3339)
		if overdue || next != nil || st.Shortage != nil {
			return Waiting, "for a replica: " + reason
		}
		return Idle, reason
	}
	if reason := d.whyNoReplica(j, overdue || next != nil); reason != "" {
		return Waiting, "for a replica: " + reason
	}
	if activity, reason := d.explainNeeds(j, st); reason != "" {
		return activity, reason
	}
	if len(st.Postponed) > 0 {
		return Idle, count(len(st.Postponed), "postponed run") + ", from " + st.Postponed[0].Ready.Time().Format(time.RFC3339)
	}
	if j.Service {
		return Idle, "it is about to start"
	}
	if len(j.Schedule) == 0 {
		return Idle, "it has no schedule, and runs when triggered"
	}
	if j.NextDue(d.Now) == 0 {
		return Idle, "its schedule has no more ticks, so it runs only when triggered"
	}
	return Idle, ""
}

// explainNeeds says which jobs a job waits for, if it does.
func (d *directory) explainNeeds(j *jobset.Job, st *model.State) (Activity, string) {
	needs := j.Needed(d.definition)
	if len(needs) == 0 {
		return Idle, ""
	}
	var ordinary, backfilled []string
	for _, s := range st.Unused {
		if !s.Backfilled() {
			ordinary = append(ordinary, s.Run)
		} else {
			backfilled = append(backfilled, s.Run)
		}
	}
	list := func(jobs []string) string { return policy.ListJobs(policy.ConfineJobs(jobs, d.scope.Filter)) }
	lacking := func(runs []string) string {
		return cmp.Or(list(policy.Lacking(needs, runs)), list(needs))
	}
	switch {
	case len(st.Awaiting) > 0:
		item := st.Awaiting[0]
		return Waiting, fmt.Sprintf("for %s to succeed; its tick of %s is missed after %s",
			lacking(item.Joins), item.Tick.Time().Format(time.RFC3339), j.AwaitedUntil(item).Time().Format(time.RFC3339))
	case len(backfilled) > 0:
		return Waiting, "for a backfill of " + lacking(backfilled) + ", to match " + count(len(backfilled), "backfilled run")
	case len(j.Schedule) > 0:
		return Idle, ""
	case len(ordinary) > 0:
		return Waiting, "for " + lacking(ordinary) + " to succeed"
	}
	return Idle, "it runs after " + list(needs)
}

// olderThan names the members that do not know a format.
func (d *directory) olderThan(format int) (names []string) {
	for _, m := range d.Members {
		if m.Format < format {
			names = append(names, m.Name)
		}
	}
	return sortedSet(names)
}

// whyNoReplica says why no replica can start a job, if that is for good or if
// the job has work waiting.
func (d *directory) whyNoReplica(j *jobset.Job, waiting bool) string {
	var fit, free bool
	var limits []string
	for _, m := range d.Members {
		if !m.Silent(d.Now) && !m.Draining && j.RunsOn(m.Name, m.Labels) {
			fit, free = true, free || !m.Full
			limits = append(limits, m.Limit())
		}
	}
	switch {
	case !fit && len(j.RunOn) > 0:
		return "none has the labels " + j.Labels()
	case !waiting:
		return ""
	case !fit:
		return "none is running"
	case d.Now < d.RollCallEnd:
		return "a roll call is open, since Redis was restarted or has lost data"
	case d.awaits(j):
		return "one has not answered the roll call, and may still hold the lock"
	case !free:
		slices.Sort(limits)
		return "all are at " + strings.Join(slices.Compact(limits), ", or ")
	}
	return "none has taken it yet"
}

// awaits reports whether a job waits for a member that missed the roll call.
func (d *directory) awaits(j *jobset.Job) bool {
	held, _ := d.own.HeldUntil(j, d.View, d.Members)
	return d.Now < held
}

func pauseText(p model.Pause) string {
	var notes []string
	if p.By != "" {
		notes = append(notes, "by "+p.By)
	}
	if p.Until != 0 {
		notes = append(notes, "until "+p.Until.Time().Format(time.RFC3339))
	}
	if len(notes) == 0 {
		return policy.PauseReason(p)
	}
	return policy.PauseReason(p) + " (" + strings.Join(notes, ", ") + ")"
}

func describeHolder(holder *lease.Holder) string {
	if job := model.JobOf(holder.Run); job != "" {
		return job + " on " + holder.Name
	}
	return holder.Name
}
