package store

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/redis/go-redis/v9"

	"github.com/solocron/solocron/internal/runstatus"
	"github.com/solocron/solocron/scheduler/internal/model"
)

// A JobHistory is a job's state with its records.
type JobHistory struct {
	State *model.State
	// Records is newest first, with the live run and a streak that still grows.
	Records []model.Record
}

// AllRecords asks Histories for all that a job keeps.
const AllRecords = -1

// Histories reads jobs as of one moment: for each its newest n records, and
// always its last success, cancellation and failure.
func (s *Store) Histories(ctx context.Context, n int, jobs ...string) ([]JobHistory, error) {
	histories, err := s.histories(ctx, s.Client.TxPipeline(), n, jobs, nil)
	if redis.IsOOMError(err) || redis.IsExecAbortError(err) {
		// A full Redis refuses even a transaction that only reads. Without one the
		// records may be a moment newer than the states, so none is missed.
		return s.histories(ctx, s.Client.Pipeline(), n, jobs, nil)
	}
	return histories, err
}

// histories decodes only the records that sift leaves, unless that is nil.
func (s *Store) histories(ctx context.Context, pipe redis.Pipeliner, n int, jobs []string, sift func([]string) []string) ([]JobHistory, error) {
	if len(jobs) == 0 {
		return nil, nil
	}
	var stateFields, fields []string
	for _, job := range jobs {
		last := lastFields(job)
		stateFields, fields = append(stateFields, job, postponedField(job)), append(fields, last[:]...)
	}
	states, lasts := pipe.HMGet(ctx, s.states, stateFields...), pipe.HMGet(ctx, s.last, fields...)
	lists := make([]*redis.StringSliceCmd, len(jobs))
	for i, job := range jobs {
		if n != 0 {
			lists[i] = pipe.LRange(ctx, s.historyKey(job), 0, int64(max(n-1, -1)))
		}
	}
	if _, err := pipe.Exec(ctx); err != nil {
		return nil, err
	}

	histories := make([]JobHistory, len(jobs))
	for i, job := range jobs {
		var stored []string
		if n != 0 {
			stored = lists[i].Val()
		}
		for _, last := range lasts.Val()[3*i : 3*i+3] {
			if text, ok := last.(string); ok {
				stored = append(stored, text)
			}
		}
		if sift != nil {
			stored = sift(stored)
		}
		state, _ := states.Val()[2*i].(string)
		postponed, _ := states.Val()[2*i+1].(string)
		var err error
		if histories[i], err = newJobHistory(job, state+postponed, stored); err != nil {
			return nil, err
		}
	}
	return histories, nil
}

// newJobHistory expects each correction to come before the record that it corrects.
func newJobHistory(job, state string, stored []string) (JobHistory, error) {
	st, err := decodeState(job, state)
	if err != nil {
		return JobHistory{}, err
	}
	h := JobHistory{State: st, Records: make([]model.Record, 0, len(stored)+3)}
	if st.Run != nil {
		h.Records = append(h.Records, st.Run.Record(runstatus.Running))
	}
	if st.Streak != nil {
		h.Records = append(h.Records, *st.Streak)
	}
	if st.Missed != nil {
		h.Records = append(h.Records, *st.Missed)
	}
	for _, text := range stored {
		var r model.Record
		if err := json.Unmarshal([]byte(text), &r); err != nil {
			return JobHistory{}, fmt.Errorf("the history of job %q in Redis is damaged: %w", job, err)
		}
		h.Records = append(h.Records, r)
	}
	slices.SortStableFunc(h.Records, func(a, b model.Record) int { return cmp.Compare(b.Seq, a.Seq) })
	h.Records = slices.CompactFunc(h.Records, func(a, b model.Record) bool { return a.ID == b.ID })
	return h, nil
}

// Find returns the record of a run, which may still be queued.
func (h JobHistory) Find(id string) (model.Record, bool) {
	if i := slices.IndexFunc(h.Records, func(r model.Record) bool { return r.ID == id }); i >= 0 {
		return h.Records[i], true
	}
	for _, item := range h.State.Waiting() {
		if item.ID == id {
			return item.Record(runstatus.Queued), true
		}
	}
	return model.Record{}, false
}

// lastFields names the places of a job's last success, cancellation and failure.
func lastFields(job string) [3]string {
	return [3]string{lastField(job, runstatus.Succeeded), lastField(job, runstatus.Canceled), lastField(job, runstatus.Failed)}
}

func lastField(job string, status runstatus.Status) string {
	switch status {
	case runstatus.Succeeded, runstatus.Canceled:
	case runstatus.Skipped:
		status = runstatus.Canceled
	default:
		status = runstatus.Failed
	}
	return string(status) + ":" + job
}
