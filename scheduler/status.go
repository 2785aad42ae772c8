package scheduler

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/solocron/solocron/internal/lease"
	"github.com/solocron/solocron/internal/redisconn"
	"github.com/solocron/solocron/internal/store"
)

const (
	// readTimeout bounds a question to Redis on behalf of a person.
	readTimeout = 1800 * time.Millisecond

	maxListed = 1000
)

// Status describes the cluster. If Redis does not answer within two seconds it
// returns an error, and beside it a Status with what this replica still runs.
func (s *Scheduler) Status(ctx context.Context) (Status, error) {
	status, err := callRedis(ctx, readTimeout, s.clusterStatus)
	if err != nil {
		status = s.localStatus()
		status.Redis.Error = err.Error()
	}
	return status, err
}

func (s *Scheduler) newStatus(now store.Millis) Status {
	status := Status{
		Replica: s.config.Name, Namespace: s.config.Namespace, Now: now.Time(),
		Redis:    RedisStatus{Mode: redisconn.Mode(s.store.Client), Warnings: []string{}},
		Replicas: []Replica{}, Jobs: []JobStatus{},
	}
	if warnings := s.warnings.Load(); warnings != nil {
		status.Redis.Warnings = append(status.Redis.Warnings, *warnings...)
	}
	return status
}

func (s *Scheduler) clusterStatus(ctx context.Context) (Status, error) {
	d, err := s.directory(ctx)
	if err != nil {
		return Status{}, err
	}
	holders, err := s.store.List(ctx)
	if err != nil {
		return Status{}, err
	}
	if s.warnings.Load() == nil {
		if err := s.inspect(ctx, s.jobs.summary().shortestTTL); err != nil {
			return Status{}, err
		}
	}

	status := s.newStatus(d.Now)
	status.Redis.OK = true
	if err := s.trouble(); err != nil {
		status.Redis.Warnings = append(status.Redis.Warnings, s.config.Name+" cannot start runs: "+err.Error())
	}
	if d.Horizon != 0 && d.Now >= d.Closes && d.Now.Sub(d.Horizon) < lossNews {
		status.Redis.Warnings = append(status.Redis.Warnings, lossWarning(d.Horizon))
	}
	if pause := d.Pauses[store.AllJobs]; pause.Holds(d.Now) {
		status.Pause = newPause(pause)
	}
	status.addReplicas(d.Members, d.Now)

	names := d.names()
	status.JobsTotal = len(names)
	status.Jobs, err = s.describeJobs(ctx, d, d.heldFirst(holders, names))
	return status, err
}

func (status *Status) addReplicas(members []store.Member, now store.Millis) {
	slices.SortFunc(members, func(a, b store.Member) int {
		return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(a.Started, b.Started), cmp.Compare(a.ID, b.ID))
	})
	hashes := map[string]bool{}
	for _, m := range members {
		replica := newReplica(m, now)
		status.Replicas = append(status.Replicas, replica)
		if replica.Silent {
			continue
		}
		hashes[m.ConfigHash] = true
		if warning := clockWarning(m.Name, time.Duration(m.ClockOffset)*time.Millisecond); warning != "" {
			status.Redis.Warnings = append(status.Redis.Warnings, warning)
		}
	}
	status.Drift = len(hashes) > 1
}

func newReplica(m store.Member, now store.Millis) Replica {
	labels := map[string]string{}
	maps.Copy(labels, m.Labels)
	return Replica{
		Name: m.Name, ID: m.ID, Version: m.Version, Labels: labels, StartedAt: m.Started.Time(), SeenAt: m.Seen.Time(),
		Silent: silent(m, now), Running: m.Running, Draining: m.Draining, ClockOffsetMS: m.ClockOffset,
		ConfigHash: m.ConfigHash, ConfigError: m.ConfigError,
	}
}

// heldFirst picks the jobs to list: those whose lock is held, then the others.
func (d *directory) heldFirst(holders []lease.Holder, names []string) []*job {
	var jobs []*job
	picked := map[string]bool{}
	pick := func(names ...string) {
		for _, name := range names {
			if len(jobs) == maxListed {
				return
			}
			if j := d.get(name); j != nil && !picked[name] {
				jobs, picked[name] = append(jobs, j), true
			}
		}
	}
	for _, holder := range holders {
		pick(store.JobOf(holder.Run))
	}
	for _, holder := range holders {
		users, _ := d.own.usersOf(holder.Lock)
		pick(users...)
	}
	pick(names...)
	return jobs
}

// localStatus is what this replica knows without Redis.
func (s *Scheduler) localStatus() Status {
	now := s.clock.now()
	status := s.newStatus(now)
	status.JobsTotal = len(s.jobs.names())
	status.Replicas = append(status.Replicas, newReplica(store.Member{ID: s.id, About: s.about(), Seen: now}, now))

	runs := s.runs.all()
	slices.SortFunc(runs, func(a, b *run) int { return cmp.Compare(a.job.Name, b.job.Name) })
	for _, r := range runs[:min(len(runs), maxListed)] {
		j := newJobStatus(r.job, now)
		j.State, j.Reason = StateRunning, "Redis is away; the run is stopped if its lease cannot be renewed in time"
		j.Lock = &Lock{
			Name: r.live.Lock, Holder: s.config.Name, RunID: r.live.ID, Fence: r.live.Fence,
			AcquiredAt: r.live.Started.Time(), ExpiresAt: s.trustedUntil(r).Time(),
		}
		status.Jobs = append(status.Jobs, j)
	}
	return status
}

// Locks returns every held lock of the namespace, programs' locks too, by name.
func (s *Scheduler) Locks(ctx context.Context) ([]Lock, error) {
	holders, err := callRedis(ctx, readTimeout, s.store.List)
	locks := make([]Lock, len(holders))
	for i, holder := range holders {
		locks[i] = newLock(holder)
	}
	return locks, err
}

// Lock returns a held lock, or ErrNotFound if it is free.
func (s *Scheduler) Lock(ctx context.Context, name string) (Lock, error) {
	holder, err := s.holder(ctx, name)
	return newLock(holder), err
}

func (s *Scheduler) holder(ctx context.Context, name string) (lease.Holder, error) {
	holders, err := callRedis(ctx, readTimeout, func(ctx context.Context) ([]lease.Holder, error) { return s.store.Holders(ctx, name) })
	if err != nil {
		return lease.Holder{}, err
	} else if len(holders) == 0 {
		return lease.Holder{}, refuse(ErrNotFound, fmt.Sprintf("nobody holds the lock %q", name))
	}
	return holders[0], nil
}

func newLock(h lease.Holder) Lock {
	return Lock{
		Name: h.Lock, Holder: h.Name, RunID: h.Run, Fence: h.Fence,
		AcquiredAt: h.Acquired, ExpiresAt: h.Expires, Renewals: h.Renewals, Revoked: h.Revoked,
	}
}

func newPause(p store.Pause) *Pause {
	return &Pause{Since: p.Since.Time(), Until: timeOrNil(p.Until), Reason: p.Reason}
}

func timeOrNil(m store.Millis) *time.Time {
	if m == 0 {
		return nil
	}
	return new(m.Time())
}
