package admin

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/solocron/solocron/internal/jobname"
	"github.com/solocron/solocron/scheduler/internal/jobset"
	"github.com/solocron/solocron/scheduler/internal/model"
	"github.com/solocron/solocron/scheduler/internal/store"
)

// ClusterStatus is the whole cluster at one moment.
type ClusterStatus struct {
	store.ClusterSnapshot
	// Jobs has up to MaxListed of them, those with a held lock first.
	Jobs      []JobStatus
	JobsTotal int
	Blockers  []model.Blocker
	Warnings  []string
	// PoolLines has up to MaxListed of those who wait for each pool.
	PoolLines map[string][]store.Waiter
}

// Cluster describes the cluster, as seen by the replica self. The caller bounds
// the time that it takes.
func (a *Admin) Cluster(ctx context.Context, self model.Member) (ClusterStatus, error) {
	d, err := a.directory(ctx)
	if err != nil {
		return ClusterStatus{}, err
	}
	names := d.names()
	listed, err := a.pickJobs(ctx, d, names)
	if err != nil {
		return ClusterStatus{}, err
	}
	jobs, err := a.describeJobs(ctx, d, listed)
	if err != nil {
		return ClusterStatus{}, err
	}
	missingJobs, err := a.missingJobs(ctx, d)
	if err != nil {
		return ClusterStatus{}, err
	}
	lines, err := a.store.PoolLines(ctx, slices.Collect(maps.Keys(d.PoolRuns)), MaxListed)
	if err != nil {
		return ClusterStatus{}, err
	}
	var held, free []JobStatus
	for _, job := range jobs {
		if job.Holder != nil {
			held = append(held, job)
		} else {
			free = append(free, job)
		}
	}
	return ClusterStatus{d.ClusterSnapshot, append(held, free...), len(names), d.blockers(self, jobs, missingJobs), d.hostWarnings(), lines}, nil
}

// pickJobs picks the jobs to list. If not all fit, those whose lock is held come
// first, and then those that have been due longest, which show what holds work up.
func (a *Admin) pickJobs(ctx context.Context, d *directory, all []string) ([]*jobset.Job, error) {
	if len(all) <= MaxListed {
		return d.getAll(all), nil
	}
	holders, err := a.store.List(ctx)
	if err != nil {
		return nil, err
	}
	overdue, err := a.store.OldestPage(ctx)
	if err != nil {
		return nil, err
	}

	var jobs []*jobset.Job
	picked := map[string]bool{}
	pick := func(names ...string) {
		for _, name := range names {
			if len(jobs) == MaxListed {
				return
			}
			if _, listed := slices.BinarySearch(all, name); !listed || picked[name] {
				continue
			}
			if j := d.get(name); j != nil {
				jobs, picked[name] = append(jobs, j), true
			}
		}
	}
	for _, holder := range holders {
		pick(model.JobOf(holder.Run))
	}
	for _, holder := range holders {
		users, _ := d.own.UsersOf(holder.Lock)
		pick(users...)
	}
	for _, entry := range overdue.Entries {
		if entry.Due < d.Now.Add(-model.Heartbeat) {
			pick(entry.Job)
		}
	}
	pick(namesOf(d.families())...)
	pick(all...)
	return jobs, nil
}

// hostWarnings tells of the replicas whose names do not suit the jobs that run on each.
func (d *directory) hostWarnings() (warnings []string) {
	named := map[string]int{}
	for _, m := range d.Members {
		fits := func(j *jobset.Job) bool { return j.Each == model.EachReplica && j.RunsOn(m.Name, m.Labels) }
		if m.Silent(d.Now) || m.Draining || !slices.ContainsFunc(d.families(), fits) {
			continue
		}
		named[m.Name]++
		if err := jobname.Check(m.Name); err != nil && named[m.Name] == 1 {
			warnings = append(warnings, fmt.Sprintf("replica %q runs no job with each: replica, since its name would be the key, which %v; set replica.name", m.Name, err))
		} else if err == nil && named[m.Name] == 2 {
			warnings = append(warnings, fmt.Sprintf("several live replicas are named %q, and only one of them runs each tick of a job with each: replica; set replica.name", m.Name))
		}
	}
	slices.Sort(warnings)
	return warnings
}
