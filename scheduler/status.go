package scheduler

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/solocron/solocron/internal/redisconn"
	"github.com/solocron/solocron/internal/scope"
	"github.com/solocron/solocron/scheduler/internal/admin"
	"github.com/solocron/solocron/scheduler/internal/clock"
	"github.com/solocron/solocron/scheduler/internal/model"
	"github.com/solocron/solocron/scheduler/internal/runner"
	"github.com/solocron/solocron/scheduler/internal/store"
)

// lossNews is how long the status warns of a loss.
const lossNews = time.Hour

// Status describes the cluster. If Redis does not answer within two seconds it
// returns an error, and beside it a Status with what this replica still runs.
func (s *Scheduler) Status(ctx context.Context) (Status, error) {
	status, err := store.Get(ctx, store.ReadTimeout, s.clusterStatus)
	if err != nil {
		status = s.localStatus(scope.Of(ctx))
		status.Redis.Error, status.Redis.ReadOnly = err.Error(), redisconn.ReadOnly(err)
	}
	if !scope.Of(ctx).HasCluster() {
		status.Drift, status.Replicas, status.Pools, status.Redis.Warnings = false, []Replica{}, []PoolStatus{}, []string{}
		status.Blockers = slices.DeleteFunc(status.Blockers, func(b Blocker) bool { return b.JobsTotal == 0 })
	}
	return status, err
}

func (s *Scheduler) newStatus(now model.Millis) Status {
	return Status{
		Replica: s.config.Name, Namespace: s.config.Namespace, Now: now.Time(),
		Redis:    RedisStatus{Mode: s.redisMode, Warnings: append([]string{}, s.inspector.Warnings()...)},
		Blockers: []Blocker{}, Replicas: []Replica{}, Pools: []PoolStatus{}, Jobs: []JobStatus{},
	}
}

func (s *Scheduler) clusterStatus(ctx context.Context) (Status, error) {
	cluster, err := s.admin.Cluster(ctx, s.member())
	if err == nil {
		err = s.inspector.InspectOnce(ctx)
	}
	if err != nil {
		return Status{}, err
	}

	now := cluster.Now
	status := s.newStatus(now)
	status.Redis.OK = true
	if err := s.engine.RedisError(); err != nil {
		status.warn(s.config.Name + " cannot start runs: " + err.Error())
	}
	if cluster.Horizon != 0 && now >= cluster.RollCallEnd && now.Sub(cluster.Horizon) < lossNews {
		status.warn(cluster.LossWarning())
		if s.jobs.Summary().Stored {
			status.warn(cluster.StoredLossWarning())
		}
	}
	for _, warning := range cluster.Warnings {
		status.warn(warning)
	}
	if warning := s.clashes.Warning(); warning != "" {
		status.warn(warning)
	}
	if pause := cluster.Pauses[model.AllJobs]; pause.Holds(now) {
		status.Pause = newPause(pause, model.AllJobs)
	}
	status.Blockers = newBlockers(cluster.Blockers, cluster.JobsTotal)
	status.addReplicas(cluster.Members, now)
	status.Pools = newPools(cluster, scope.Of(ctx))
	status.Jobs, status.JobsTotal = newJobStatuses(cluster.Jobs, scope.Of(ctx)), cluster.JobsTotal
	return status, nil
}

func (status *Status) warn(warning string) {
	status.Redis.Warnings = append(status.Redis.Warnings, warning)
}

func (status *Status) addReplicas(members model.Members, now model.Millis) {
	slices.SortFunc(members, func(a, b model.Member) int {
		return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(a.Started, b.Started), cmp.Compare(a.ID, b.ID))
	})
	hashes := map[string]bool{}
	restarted := members.Restarted(now)
	for _, m := range members {
		replica := newReplica(m, now)
		replica.Restarted = restarted[m.ID]
		status.Replicas = append(status.Replicas, replica)
		if m.Silent(now) {
			continue
		}
		hashes[m.ConfigHash] = true
		if warning := clock.OffsetWarning(m.Name, time.Duration(m.ClockOffset)*time.Millisecond); warning != "" {
			status.warn(warning)
		}
	}
	status.Drift = len(hashes) > 1
}

// member is this replica as its next heartbeat would describe it.
func (s *Scheduler) member() model.Member {
	return model.Member{ID: s.id, MemberInfo: s.engine.Info(), Seen: s.clock.Now()}
}

// localStatus is what this replica knows without Redis.
func (s *Scheduler) localStatus(visible scope.Scope) Status {
	now := s.clock.Now()
	status := s.newStatus(now)
	status.JobsTotal = len(visible.Filter(s.jobs.Names()))
	self := s.member()
	status.Replicas = append(status.Replicas, newReplica(self, now))
	status.Blockers = newBlockers(admin.Confine(admin.ReportedBlockers(model.Members{self}, now), visible), status.JobsTotal)

	runs := slices.DeleteFunc(s.runner.Runs(), func(run *runner.Run) bool { return !visible.Has(run.Job.Name) })
	slices.SortFunc(runs, func(a, b *runner.Run) int { return cmp.Compare(a.Job.Name, b.Job.Name) })
	for _, run := range runs[:min(len(runs), admin.MaxListed)] {
		job := newJobStatus(admin.JobStatus{
			Job: run.Job, NextDue: run.Job.NextDue(now),
			Activity: admin.Running, Reason: "Redis is away; the run is stopped if its lease cannot be renewed in time",
		}, visible)
		job.Lock = &Lock{
			Name: run.Live.Lock, Holder: s.config.Name, RunID: run.Live.ID, Fence: run.Live.Fence,
			AcquiredAt: run.Live.Started.Time(), ExpiresAt: s.clock.At(run.AliveUntil()).Time(),
		}
		status.Jobs = append(status.Jobs, job)
	}
	return status
}
