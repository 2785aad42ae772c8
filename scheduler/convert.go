package scheduler

import (
	"maps"
	"slices"
	"time"

	"github.com/solocron/solocron/internal/jobname"
	"github.com/solocron/solocron/internal/lease"
	"github.com/solocron/solocron/internal/runstatus"
	"github.com/solocron/solocron/internal/scope"
	"github.com/solocron/solocron/jobs"
	"github.com/solocron/solocron/scheduler/internal/admin"
	"github.com/solocron/solocron/scheduler/internal/model"
	"github.com/solocron/solocron/scheduler/internal/policy"
)

// This file turns the internal types into the exported ones of report.go. The
// former follow what is stored, and the latter are fixed for good.

// newRun leaves out what a record says of the jobs that are out of view.
func newRun(name string, r model.Record, visible scope.Scope) Run {
	if visible != nil {
		hidden := func(id string) bool { return !visible.Has(model.JobOf(id)) }
		r.Parents, r.Children = slices.DeleteFunc(slices.Clone(r.Parents), hidden), slices.DeleteFunc(slices.Clone(r.Children), hidden)
		r.Error = policy.ConfineReason(r.Error, visible.Filter)
	}
	job, key := jobname.Split(name)
	run := Run{
		ID: r.ID, Job: job, Key: key, Scheduled: r.Tick.Time(), Through: timeOrNil(r.Through), Ticks: r.More + 1,
		Attempt: r.Attempt, Cause: Cause(r.Cause), Status: RunStatus(r.Status), Replica: r.Replica, Fence: r.Fence,
		StartedAt: timeOrNil(r.Started), FinishedAt: timeOrNil(r.Finished), ExitCode: r.Exit, Error: r.Error, RetryID: r.Retry,
		By: r.By, CPUSeconds: r.Used.CPU.Seconds(), MaxRSSBytes: r.Used.MaxRSS,
		Parent: listOrNil(r.Parents), Children: listOrNil(r.Children), WaitedSeconds: r.Waited.Seconds(),
	}
	if len(r.Params) > 0 {
		run.Params = new(jobs.Params(maps.Clone(r.Params)))
	}
	if r.Status == runstatus.Queued {
		run.Through, run.Ticks = nil, 1 // the id is that of its first tick's run
	}
	return run
}

func newJobStatuses(found []admin.JobStatus, visible scope.Scope) []JobStatus {
	statuses := make([]JobStatus, len(found))
	for i, status := range found {
		statuses[i] = newJobStatus(status, visible)
	}
	return statuses
}

func newJobStatus(s admin.JobStatus, visible scope.Scope) JobStatus {
	j := s.Job
	status := JobStatus{
		Name: j.Name, Description: j.Description, Schedule: append([]string{}, j.Expressions...), Timezone: j.Timezone,
		State: State(s.Activity), Reason: s.Reason, NextRun: timeOrNil(s.NextDue), LastSuccessAt: timeOrNil(s.LastSuccess),
		Except: j.Except.Names(), Shift: Shift(j.Except.Shift), Needs: slices.Clone(visible.Filter(j.Needs)), Pool: j.Pool.Name, Failing: s.Failing(),
		Overlap: Overlap(j.Overlap), KeepsOutput: j.OutputLimit >= 0, Queued: len(s.Waiting()), Stored: j.Each == model.EachStored,
		SuccessDue: timeOrNil(s.SuccessDue()),
	}
	if done, total := s.Backfilled(); total > 0 {
		status.Backfill = &BackfillProgress{int(done), int(total)}
	}
	if status.Key = j.Key; j.IsFamily() {
		status.Instances = &s.Instances
	}
	if len(j.Params) > 0 {
		status.Params = make(map[string]Param, len(j.Params))
		for name, rule := range j.Params.Rules() {
			rule.Choices = slices.Clone(rule.Choices)
			status.Params[name] = Param(rule)
		}
	}
	if s.LastRun != nil {
		status.LastRun = new(newRun(s.LastRun.Job, s.LastRun.Record, visible))
	}
	if s.Failure != nil {
		status.Failure = new(newRun(s.Failure.Job, s.Failure.Record, visible))
	}
	if s.Holder != nil {
		status.Lock = new(newLock(*s.Holder))
	}
	if s.Pause != nil {
		status.Pause = newPause(*s.Pause, s.PauseScope)
	}
	return status
}

// queueShown is how much of a job's or a pool's queue a status has.
const queueShown = 20

func newQueue(s admin.JobStatus, visible scope.Scope) (queue []Run) {
	items := s.Waiting()
	for _, item := range items[:min(len(items), queueShown)] {
		run := newRun(s.Job.Name, item.Record(runstatus.Queued), visible)
		run.Through, run.Ticks, run.NotBefore = timeOrNil(item.Through), item.More+1, timeOrNil(item.Ready)
		queue = append(queue, run)
	}
	return queue
}

func newReplica(m model.Member, now model.Millis) Replica {
	labels := map[string]string{}
	maps.Copy(labels, m.Labels)
	return Replica{
		Name: m.Name, ID: m.ID, Version: m.Version, Labels: labels, StartedAt: m.Started.Time(), SeenAt: m.Seen.Time(),
		Silent: m.Silent(now), Running: m.Running, Draining: m.Draining, ClockOffsetMS: m.ClockOffset,
		ConfigHash: m.ConfigHash, ConfigError: m.ConfigError,
	}
}

func newBlockers(found []model.Blocker, jobsTotal int) []Blocker {
	blockers := make([]Blocker, len(found))
	for i, b := range found {
		blockers[i] = Blocker{
			Kind: BlockerKind(b.Kind), Since: b.Since.Time(), Until: timeOrNil(b.Until), Cause: b.Cause, Remedy: b.Remedy,
			Jobs: append([]string{}, b.Jobs...), JobsTotal: len(b.Jobs) + b.MoreJobs, Replicas: append([]string{}, b.Replicas...),
		}
		if b.HoldsAll() {
			blockers[i].AllJobs, blockers[i].Jobs, blockers[i].JobsTotal = true, []string{}, jobsTotal
		}
	}
	return blockers
}

func newLock(h lease.Holder) Lock {
	return Lock{
		Name: h.Lock, Holder: h.Name, RunID: h.Run, Fence: h.Fence,
		AcquiredAt: h.Acquired, ExpiresAt: h.Expires, Renewals: h.Renewals, Revoked: h.Revoked,
	}
}

func newPause(p model.Pause, scope string) *Pause {
	return &Pause{Since: p.Since.Time(), Until: timeOrNil(p.Until), Reason: p.Reason, Scope: scope, By: p.By}
}

func timeOrNil(m model.Millis) *time.Time {
	if m == 0 {
		return nil
	}
	return new(m.Time())
}

func listOrNil(ids []string) *[]string {
	if len(ids) == 0 {
		return nil
	}
	return new(slices.Clone(ids))
}

// newPools lists the pools that any member has.
func newPools(cluster admin.ClusterStatus, visible scope.Scope) []PoolStatus {
	limits := map[string]int{}
	for _, m := range cluster.Members {
		maps.Copy(limits, m.Pools)
	}
	pools := []PoolStatus{}
	for _, name := range slices.Sorted(maps.Keys(limits)) {
		holders, line := cluster.PoolRuns[name], cluster.PoolLines[name]
		pool := PoolStatus{
			Name: name, Limit: cluster.Members.PoolLimit(model.Pool{Name: name, Limit: limits[name]}),
			Running: len(holders), Holders: []string{}, Waiting: len(line), Queue: []PoolWaiter{},
		}
		for _, run := range holders {
			if visible.Has(model.JobOf(run)) {
				pool.Holders = append(pool.Holders, run)
			}
		}
		for _, waiter := range line[:min(len(line), queueShown)] {
			if visible.Has(waiter.Job) {
				pool.Queue = append(pool.Queue, PoolWaiter{waiter.Job, waiter.Since.Time()})
			}
		}
		pools = append(pools, pool)
	}
	return pools
}
