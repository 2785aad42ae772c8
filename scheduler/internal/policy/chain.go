package policy

import (
	"strings"

	"github.com/solocron/solocron/internal/runstatus"
	"github.com/solocron/solocron/scheduler/internal/model"
)

// chain passes the last attempt at a tick on to the jobs that follow its success or its
// failure. If the run is in doubt so are they, and each records that it may have run already.
func (d *decision) chain(run *model.LiveRun, r *model.Record) {
	item := model.Item{
		Origin: run.ID, Tick: run.Tick, Attempt: 1, Cause: model.ByChain, Series: d.inSeries(run.Item), Root: run.Began(),
		Params: run.Params, Ready: d.Now, Epoch: d.View.Epoch,
	}
	if d.inDoubt(run.Epoch) {
		item.Ready, item.Epoch = min(run.Started, d.View.Horizon), run.Epoch
	}
	switch {
	case r.Status == runstatus.Succeeded:
		d.trigger(d.job.Then, item, r)
		d.report(item)
	case r.Status.IsFailure():
		// One job may see to the failures of many, and must not skip any.
		item.Failure, item.Series = r.Status, true
		d.trigger(d.job.OnFailure, item, r)
	}
}

// trigger gives a copy of an item to all that some entries of Then or OnFailure stand for.
func (d *decision) trigger(entries []string, item model.Item, r *model.Record) {
	for _, entry := range entries {
		followers, given := d.Followers[entry]
		if !given {
			followers = []string{entry}
		} else if len(followers) == 0 { // its items would wait in Redis for good
			reason := reasonUnfollowed(entry)
			r.Error = strings.TrimPrefix(r.Error+"; "+reason, "; ")
			d.notice(model.AlertMissed, reason, *r)
		}
		for _, job := range followers {
			item.ID = d.newRunID(job)
			if d.Chains = append(d.Chains, model.Chain{Job: job, Item: item}); len(r.Children) < model.MaxChildren {
				r.Children = append(r.Children, item.ID)
			}
		}
	}
}

// report tells the jobs that need this one of the success that an item follows. They do
// not run beside a replica of the first release, which would garble the word.
func (d *decision) report(item model.Item) {
	if len(d.Dependents) == 0 || d.Format < model.RelationFormat {
		return
	}
	success := model.Success{
		Run: item.Origin, Tick: item.Tick, Next: model.At(d.job.Schedule.Next(item.Tick.Time())),
		Finished: d.Now, Root: item.Root, Series: item.Series, Epoch: item.Epoch,
	}
	for _, job := range d.Dependents {
		d.Reports = append(d.Reports, model.Report{Job: job, Success: success})
	}
}
