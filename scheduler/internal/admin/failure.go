package admin

import (
	"cmp"
	"context"
	"slices"

	"github.com/solocron/solocron/internal/runstatus"
	"github.com/solocron/solocron/scheduler/internal/model"
)

// failureMentions is how many of a family's latest mentions its failure is looked for in.
const failureMentions = 1000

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
func (a *Admin) familyFailure(ctx context.Context, d *directory, family string) (*Entry, error) {
	const mostCandidates = 8 // A mention may be of an instance that has gone, or of a cleanup.
	mentions, err := a.store.Mentions(ctx, family, failureMentions)
	if err != nil {
		return nil, err
	}
	var names []string
	judged := map[string]bool{}
	for _, m := range mentions {
		if judged[m.Key] {
			continue
		}
		judged[m.Key] = wentWrong(m.Status) || m.Status == runstatus.Succeeded
		if wentWrong(m.Status) && len(names) < mostCandidates {
			names = append(names, model.InstanceName(family, m.Key))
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
