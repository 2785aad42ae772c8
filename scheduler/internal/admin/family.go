package admin

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/solocron/solocron/internal/jobname"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"

	"github.com/solocron/solocron/internal/runstatus"
	"github.com/solocron/solocron/scheduler/internal/jobset"
	"github.com/solocron/solocron/scheduler/internal/model"
	"github.com/solocron/solocron/scheduler/internal/store"
)

// This file sums up a job's instances, at a cost that does not grow with their number.

const (
	// backlogAfter is how late stored instances may be before that counts as a hold-up.
	backlogAfter = 5 * time.Second

	// summaryRecords is how many of a family's newest records its last run and success are looked for in.
	summaryRecords = 32
)

// describeFamilies completes the statuses of those of the jobs that are families.
func (a *Admin) describeFamilies(ctx context.Context, d *directory, statuses []JobStatus) error {
	var families []*JobStatus
	var stored []string
	for i, status := range statuses {
		if j := status.Job; j.IsFamily() {
			if families = append(families, &statuses[i]); j.Each == model.EachStored {
				stored = append(stored, j.Name)
			}
		}
	}
	if len(families) == 0 {
		return nil
	}
	stocks, err := a.store.Stocks(ctx, d.Now.Add(-backlogAfter), stored)
	if err != nil {
		return err
	}
	holders, err := a.store.List(ctx)
	if err != nil {
		return err
	}
	running := map[string]int{}
	for _, holder := range holders {
		if job, key := model.SplitName(model.JobOf(holder.Run)); key != "" {
			running[job]++
		}
	}
	for _, status := range families {
		j := status.Job
		if status.stock = stocks[j.Name]; j.Each != model.EachStored {
			status.stock.Total = len(d.keysOf(j))
		}
		status.Instances = status.stock.Total
		status.Activity, status.Reason = d.explainFamily(j, status.stock, running[j.Name])
		entries, err := a.Recent(ctx, j.Name, summaryRecords)
		if err != nil {
			return err
		}
		status.LastRun, status.LastSuccess = nil, 0
		for _, e := range entries {
			status.note(e)
		}
		if status.Failure, err = a.familyFailure(ctx, d, j); err != nil {
			return err
		}
	}
	return nil
}

// note takes in a job's records, newest first.
func (status *JobStatus) note(e Entry) {
	if e.Started != 0 && e.Finished != 0 && status.LastRun == nil {
		status.LastRun = &e
	}
	if e.Status == runstatus.Succeeded && status.LastSuccess == 0 {
		status.LastSuccess = e.Finished
	}
}

func (d *directory) explainFamily(j *jobset.Job, stock store.Stock, running int) (Activity, string) {
	total := count(stock.Total, "instance")
	if j.Each == model.EachStored {
		total = count(stock.Total, "stored schedule")
	}
	activity, reason := d.explain(j, &model.State{Due: stock.Oldest}, nil)
	switch {
	case running > 0:
		return Running, fmt.Sprintf("%s running, of %s", humanize.Comma(int64(running)), total)
	case activity == Idle:
		return Idle, "it has " + total
	}
	return activity, reason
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

func count(n int, noun string) string {
	return humanize.Comma(int64(n)) + " " + english.PluralWord(n, noun, "")
}
