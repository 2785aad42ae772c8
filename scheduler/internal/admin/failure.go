package admin

import (
	"cmp"
	"context"
	"slices"

	"github.com/solocron/solocron/internal/jobname"
	"github.com/solocron/solocron/internal/runstatus"
	"github.com/solocron/solocron/scheduler/internal/jobset"
	"github.com/solocron/solocron/scheduler/internal/model"
)

// A family's failure is looked for in this many of its latest mentions, and then in the states of this many instances.
const failureMentions, failureCandidates = 1000, 32

func wentWrong(s runstatus.Status) bool { return s.Ended() && !s.IsHealthy() }

// failureIn returns the newest of a job's records that went wrong, unless a run has succeeded since.
func failureIn(job string, records []model.Record) *Entry {
	// A run can outlast the ticks that are recorded after it, so the order is that of their ends.
	records = slices.SortedStableFunc(slices.Values(records), func(a, b model.Record) int { return cmp.Compare(b.Finished, a.Finished) })
	for _, r := range records {
		switch {
		case r.Cause == model.ByCleanup:
		case r.Status == runstatus.Succeeded:
			return nil
		case wentWrong(r.Status):
			return &Entry{job, r}
		}
	}
	return nil
}

// noteFailure sets the failure of a job or an instance, once its last run is known.
func (status *JobStatus) noteFailure(records []model.Record) {
	switch failure := failureIn(status.Job.Name, records); {
	case !status.Job.Service:
		status.Failure = failure
	case status.state.Failing: // To end is no success for a service.
		status.Failure = cmp.Or(failure, status.LastRun)
	}
}

// familyFailure returns the failure of the instance that has gone wrong last, of those that have not succeeded since.
func (a *Admin) familyFailure(ctx context.Context, d *directory, family *jobset.Job) (*Entry, error) {
	mentions, err := a.store.Mentions(ctx, family.Name, failureMentions)
	if err != nil {
		return nil, err
	}
	var names []string
	judged := map[string]bool{}
	for _, m := range mentions {
		if judged[m.Key] {
			continue
		}
		// A mention does not say whether a success is only that of a cleanup.
		judged[m.Key] = wentWrong(m.Status) || m.Status == runstatus.Succeeded && !family.HasCleanup
		if wentWrong(m.Status) && len(names) < failureCandidates {
			names = append(names, jobname.Instance(family.Name, m.Key))
		}
	}
	instances := d.getAll(names)
	histories, err := a.store.Histories(ctx, 0, namesOf(instances)...)
	for i, history := range histories {
		if failure := d.describe(instances[i], history, nil).Failure; failure != nil {
			return failure, nil
		}
	}
	return nil, err
}
