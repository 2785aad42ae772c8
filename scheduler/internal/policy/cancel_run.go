package policy

import (
	"errors"
	"slices"

	"github.com/solocron/solocron/internal/runstatus"
	"github.com/solocron/solocron/scheduler/internal/model"
)

var errOver = errors.New("it is over")

// CancelRun stops one run, or drops it if it has not started, and leaves the job's other work.
func CancelRun(job *Job, old *model.State, facts Facts, id, runID string) (*Plan, error) {
	const reason = "canceled on request"
	return ask(job, old, facts, id, func(d *decision) error {
		if d.st.Run != nil && d.st.Run.ID == runID {
			d.stop(reason)
			return nil
		}
		for _, waiting := range []*[]model.Item{&d.st.Queue, &d.st.Inbox, &d.st.Postponed, &d.st.Awaiting} {
			if i := slices.IndexFunc(*waiting, func(item model.Item) bool { return item.ID == runID }); i >= 0 {
				d.notRun((*waiting)[i], runstatus.Canceled, reason)
				*waiting = slices.Delete(slices.Clone(*waiting), i, i+1)
				return nil
			}
		}
		return errOver
	})
}
