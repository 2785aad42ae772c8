package admin

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/solocron/solocron/internal/runstatus"
	"github.com/solocron/solocron/internal/scope"
	"github.com/solocron/solocron/scheduler/internal/jobset"
	"github.com/solocron/solocron/scheduler/internal/model"
)

// blockers returns all that holds work up, the oldest first. What only one
// replica can know of comes with its heartbeat, and is listed in scheduler/blockers.go.
func (d *directory) blockers(self model.Member, jobs []JobStatus, missingJobs []model.Blocker) []model.Blocker {
	// What holds this replica up may also keep its heartbeats from Redis.
	self.Seen = d.Now
	others := slices.DeleteFunc(slices.Clone(d.Members), func(m model.Member) bool { return m.ID == self.ID })

	blockers := slices.Concat(
		Confine(ReportedBlockers(append(others, self), d.Now), d.scope),
		d.rollCall(),
		d.clockTrouble(),
		d.silentReplicas(jobs),
		d.lackOfReplicas(jobs),
		failingCleanups(jobs),
		Confine(missingJobs, d.scope),
	)
	for i, b := range blockers {
		// A time from before Redis's clock stepped back may lie ahead.
		b.Since = min(b.Since, d.Now)
		blockers[i] = b.Bounded()
	}
	slices.SortStableFunc(blockers, func(a, b model.Blocker) int {
		return cmp.Or(cmp.Compare(a.Since, b.Since), cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Cause, b.Cause))
	})
	return blockers
}

// Confine takes the jobs that are out of a scope from blockers, and drops those that have no other.
func Confine(blockers []model.Blocker, s scope.Scope) (confined []model.Blocker) {
	for _, b := range blockers {
		if s != nil && len(b.Jobs) > 0 && !b.HoldsAll() {
			if b.Jobs, b.MoreJobs = s.Filter(b.Jobs), 0; len(b.Jobs) == 0 {
				continue
			}
		}
		confined = append(confined, b)
	}
	return confined
}

// ReportedBlockers returns those that live members tell of. Where several say the
// same of the same jobs, that is one blocker.
func ReportedBlockers(members model.Members, now model.Millis) []model.Blocker {
	var blockers []model.Blocker
	for _, m := range members {
		if m.Silent(now) {
			continue
		}
		for _, b := range m.Blockers {
			i := slices.IndexFunc(blockers, func(o model.Blocker) bool {
				return o.Kind == b.Kind && o.Cause == b.Cause && slices.Equal(o.Jobs, b.Jobs)
			})
			if i < 0 {
				b.Replicas = nil
				i, blockers = len(blockers), append(blockers, b)
			}
			same := &blockers[i]
			same.Since, same.Until = same.Since.Sooner(b.Since), max(same.Until, b.Until)
			same.Replicas = append(same.Replicas, m.Name)
			slices.Sort(same.Replicas)
		}
	}
	return blockers
}

func (d *directory) rollCall() []model.Blocker {
	if d.Now >= d.RollCallEnd {
		return nil
	}
	return []model.Blocker{{
		Kind: model.BlockedByRollCall, Since: d.RollCallStart(), Until: d.RollCallEnd, Jobs: []string{model.AllJobs},
		Cause:  "a roll call is open, since Redis is new, was restarted, has lost data or has had its clock stepped",
		Remedy: "it closes by itself; if it keeps opening, look at Redis's log",
	}}
}

func (d *directory) clockTrouble() []model.Blocker {
	var blockers []model.Blocker
	if step := d.ClockStep; step.Correcting() && d.Now < step.Until() {
		blockers = append(blockers, model.Blocker{
			Kind: model.BlockedByClock, Since: step.From, Until: step.Until(), Cause: step.Warning(),
			Remedy: "if the clock of Redis's machine is wrong, set it right before then",
		})
	}
	if written := model.Millis(d.Written / 1000); written.Sub(d.Now) > model.ClockSlack {
		// The cluster opened a roll call when it began to follow the earlier clock.
		blockers = append(blockers, model.Blocker{
			Kind: model.BlockedByClock, Since: d.RollCallEnd, Until: written, Jobs: []string{model.AllJobs},
			Cause: "Redis's clock has gone back from " + written.Time().Format(time.RFC3339) +
				", and no tick up to that time is run, since it may have run already",
			Remedy: "if the clock of Redis's machine is wrong, set it right; if it is right, wait, or move to a new redis.namespace",
		})
	}
	return blockers
}

// silentReplicas tells of the leases that a silent member holds, or may hold
// without Redis knowing of them.
func (d *directory) silentReplicas(jobs []JobStatus) []model.Blocker {
	if d.Now < d.RollCallEnd { // the live look silent too, until they have answered
		return nil
	}
	var blockers []model.Blocker
	awaiting := d.Now < d.SilentUntil
	unlisted := awaiting
	for _, m := range d.Members {
		if m.Active(d.Now) {
			continue
		}
		b := model.Blocker{
			Kind: model.BlockedBySilentReplica, Since: m.Seen, Replicas: []string{m.Name},
			Cause:  "replica " + m.Name + " has fallen silent while it holds locks",
			Remedy: "bring it back or, if you are sure that it is dead, run: solocron replica forget " + m.ID,
		}
		b.Jobs, b.Until = behindRunsOf(m, jobs)
		if awaiting && m.MissedRollCall(d.View) {
			unlisted = false
			awaited, until := d.awaiting(model.Members{m})
			b.Cause = "replica " + m.Name + " has not answered the roll call, and may still hold locks"
			b.Jobs = append(b.Jobs, awaited...)
			// Programs' locks wait for it too, even where no job does.
			b.Until = max(b.Until, until, min(d.SilentUntil, d.RollCallStart().Add(m.LongestTTL)))
		}
		if b.Until > d.Now {
			b.Jobs = sortedSet(b.Jobs)
			blockers = append(blockers, b)
		}
	}
	if unlisted {
		if awaited, until := d.awaiting(nil); len(awaited) > 0 {
			blockers = append(blockers, model.Blocker{
				Kind: model.BlockedBySilentReplica, Since: d.RollCallStart(), Until: until, Jobs: awaited,
				Cause:  "a replica that is no longer listed has not answered the roll call, and may still hold locks",
				Remedy: "the wait ends by itself",
			})
		}
	}
	return blockers
}

// behindRunsOf returns the jobs whose lock a run of the member holds, and when the last such lease ends.
func behindRunsOf(m model.Member, jobs []JobStatus) (names []string, until model.Millis) {
	runs := map[string]bool{}
	for _, job := range jobs {
		if run := job.state.Run; run != nil && model.ClaimedBy(run.Claim, m.ID) {
			runs[run.ID] = true
		}
	}
	for _, job := range jobs {
		if job.Holder != nil && runs[job.Holder.Run] {
			names, until = append(names, job.Job.Name), max(until, model.At(job.Holder.Expires))
		}
	}
	return names, until
}

// awaiting returns the jobs that wait for members that missed the roll call, and when the last such wait ends.
func (d *directory) awaiting(members model.Members) (names []string, until model.Millis) {
	for _, j := range d.getAll(d.names()) {
		if held, _ := d.own.HeldUntil(j, d.View, members); held > d.Now && !j.Disabled {
			names, until = append(names, j.Name), max(until, held)
		}
	}
	return names, until
}

// failingCleanups tells of the jobs whose cleanup has failed or cannot start, in one blocker.
func failingCleanups(jobs []JobStatus) []model.Blocker {
	b := model.Blocker{
		Kind: model.BlockedByCleanup, Cause: "a run was cut short, and the job's cleanup has not succeeded since",
		Remedy: "mend what the job's history shows, or enable the job, and the cleanup is tried again; or take cleanup out of the job's config",
	}
	for _, job := range jobs {
		st, attempt := job.state, job.state.Next()
		if st.Run != nil {
			attempt = &st.Run.Item
		}
		if st.Cleanup != nil && attempt != nil && attempt.Cause == model.ByCleanup && (attempt.Attempt > 1 || job.Job.Disabled && st.Run == nil) {
			b.Since = b.Since.Sooner(st.Cleanup.Since)
			b.AddJobs(job.Job.Name)
		}
	}
	if len(b.Jobs) == 0 {
		return nil
	}
	return []model.Blocker{b}
}

// lackOfReplicas tells of work that no replica is fit to start, with one blocker for each cause.
func (d *directory) lackOfReplicas(jobs []JobStatus) []model.Blocker {
	var blockers []model.Blocker
	for _, job := range jobs {
		late := job.stock.Overdue > 0 && !job.Job.Disabled
		if job.Activity != Waiting && !late {
			continue
		}
		st := job.state
		if job.Job.IsFamily() {
			st = &model.State{Due: job.stock.Oldest}
		}
		b, lacks := d.lackOf(job.Job, st)
		// More replicas would not end a roll call or the wait after one, which have blockers of their own.
		if !lacks && late && d.Now >= d.RollCallEnd && !d.awaits(job.Job) {
			blockers = append(blockers, backlog(job))
		}
		if !lacks {
			continue
		}
		i := slices.IndexFunc(blockers, func(o model.Blocker) bool { return o.Cause == b.Cause && slices.Equal(o.Replicas, b.Replicas) })
		if i < 0 {
			i, blockers = len(blockers), append(blockers, b)
		}
		blockers[i].Since = min(blockers[i].Since, b.Since)
		blockers[i].AddJobs(job.Job.Name)
	}
	return blockers
}

func (d *directory) lackOf(j *jobset.Job, st *model.State) (b model.Blocker, lacks bool) {
	if format := max(j.Format, st.Format); format > d.Members.Format() {
		return d.rollout(format), true
	}
	if b.Since = d.waitingSince(st); b.Since == 0 {
		return b, false
	}
	if j.HostDeadline(st.Host) != 0 {
		absent := absentHost(j, st)
		absent.Since = b.Since
		return absent, true
	}
	for _, m := range d.Members {
		if m.Silent(d.Now) || m.Draining || !j.RunsOn(m.Name, m.Labels) {
			continue
		}
		if !m.Full {
			return b, false
		}
		b.Replicas = append(b.Replicas, m.Name)
	}
	if len(b.Replicas) > 0 {
		b.Kind, b.Replicas = model.BlockedByFullReplicas, sortedSet(b.Replicas)
		b.Cause, b.Remedy = "every replica that could start the work is full", "add a replica, raise the limit that the jobs' reasons name, or cancel runs"
		return b, true
	}
	b.Kind, b.Cause = model.BlockedByLabels, "no live replica has the labels "+j.Labels()
	b.Remedy = "start a replica that has them in replica.labels, or change run_on"
	return b, len(j.RunOn) > 0
}

// rollout tells of the members that do not know a format.
func (d *directory) rollout(format int) model.Blocker {
	b := model.Blocker{
		Kind: model.BlockedByRollout, Replicas: d.olderThan(format),
		Cause:  fmt.Sprintf("some jobs need a release that knows format %d, and not every replica has one", format),
		Remedy: "upgrade or stop those replicas; if one is dead, run: solocron replica forget NAME",
	}
	for _, m := range d.Members {
		// The wait can have begun with any member's arrival or reload, so this is the latest.
		b.Since = max(b.Since, m.Joined, m.ConfigSince)
	}
	return b
}

// waitingSince returns when a job's oldest work came due, or zero if none has waited for a heartbeat.
func (d *directory) waitingSince(st *model.State) model.Millis {
	var since model.Millis
	for _, item := range slices.Concat(st.Queue, st.Inbox) {
		since = since.Sooner(item.Ready)
	}
	// Later ticks take the place of one that waits, and leave a record of it.
	if streak := st.Streak; streak != nil && streak.Status == runstatus.Missed {
		since = since.Sooner(streak.Tick)
	}
	if since = since.Sooner(st.Due); d.Now.Sub(since) <= model.Heartbeat {
		return 0
	}
	return since
}

func sortedSet(names []string) []string {
	slices.Sort(names)
	return slices.Compact(names)
}

// backlog tells of a job whose stored instances are late, though replicas have room.
func backlog(job JobStatus) model.Blocker {
	return model.Blocker{
		Kind: model.BlockedByBacklog, Since: job.stock.Oldest, Jobs: []string{job.Job.Name},
		Cause:  fmt.Sprintf("job %s has %s overdue, and replicas start the oldest first", job.Job.Name, count(job.stock.Overdue, "stored schedule")),
		Remedy: "it ends by itself while runs end; to end it sooner, add a replica or raise max_running, and spread the ticks with jitter",
	}
}

// missingJobs tells of stored schedules that are due, and whose job no replica has.
func (a *Admin) missingJobs(ctx context.Context, d *directory) (blockers []model.Blocker, err error) {
	names := slices.DeleteFunc(sortedSet(d.StoredJobs), func(name string) bool {
		j := d.definition(name)
		return j != nil && j.Each == model.EachStored
	})
	stocks, err := a.store.Stocks(ctx, d.Now.Add(-backlogAfter), names)
	for _, name := range names {
		if stock := stocks[name]; stock.Overdue > 0 {
			blockers = append(blockers, model.Blocker{
				Kind: model.BlockedByMissingJob, Since: stock.Oldest, Jobs: []string{name},
				Cause:  fmt.Sprintf("Redis has %s of job %s, which no replica has with each: stored", count(stock.Total, "stored schedule"), name),
				Remedy: "put the job back in the config, and they go on; or delete them, starting from: solocron schedule list " + name,
			})
		}
	}
	return blockers, err
}

// absentHost tells of an instance whose replica is away.
func absentHost(j *jobset.Job, st *model.State) model.Blocker {
	return model.Blocker{
		Kind: model.BlockedByHost, Until: j.HostDeadline(st.Host), Replicas: []string{j.Key},
		Cause:  "replica " + j.Key + " is not running, and no other can do its work",
		Remedy: "start it or, if it is gone for good, run: solocron replica forget " + j.Key,
	}
}
