package admin

import (
	"context"
	"fmt"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"

	"github.com/solocron/solocron/internal/jobname"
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
		if job, key := jobname.Split(model.JobOf(holder.Run)); key != "" {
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

func count(n int, noun string) string {
	return humanize.Comma(int64(n)) + " " + english.PluralWord(n, noun, "")
}
