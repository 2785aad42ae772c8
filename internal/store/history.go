package store

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/redis/go-redis/v9"
)

// A Dossier is a job's state with its records.
type Dossier struct {
	State *State
	// Records is newest first, with the live run and a streak that still grows.
	Records []Record
}

// Dossiers reads jobs as of one moment: for each its newest n records, or all
// if n is negative, and always its last success and failure.
func (s *Store) Dossiers(ctx context.Context, n int, jobs ...string) ([]Dossier, error) {
	dossiers, err := s.dossiers(ctx, s.Client.TxPipeline(), n, jobs)
	if redis.IsOOMError(err) || redis.IsExecAbortError(err) {
		// A full Redis refuses even a transaction that only reads. Without one the
		// records may be a moment newer than the states, so none is missed.
		return s.dossiers(ctx, s.Client.Pipeline(), n, jobs)
	}
	return dossiers, err
}

func (s *Store) dossiers(ctx context.Context, pipe redis.Pipeliner, n int, jobs []string) ([]Dossier, error) {
	if len(jobs) == 0 {
		return nil, nil
	}
	var fields []string
	for _, job := range jobs {
		last := lastFields(job)
		fields = append(fields, last[:]...)
	}
	states, lasts := pipe.HMGet(ctx, s.states, jobs...), pipe.HMGet(ctx, s.last, fields...)
	lists := make([]*redis.StringSliceCmd, len(jobs))
	for i, job := range jobs {
		if n != 0 {
			lists[i] = pipe.LRange(ctx, s.historyKey(job), 0, int64(max(n-1, -1)))
		}
	}
	if _, err := pipe.Exec(ctx); err != nil {
		return nil, err
	}

	dossiers := make([]Dossier, len(jobs))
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
		state, _ := states.Val()[i].(string)
		var err error
		if dossiers[i], err = newDossier(job, state, stored); err != nil {
			return nil, err
		}
	}
	return dossiers, nil
}

// newDossier takes records with corrections before what they correct.
func newDossier(job, state string, stored []string) (Dossier, error) {
	st, err := decodeState(job, state)
	if err != nil {
		return Dossier{}, err
	}
	d := Dossier{State: st, Records: make([]Record, 0, len(stored)+2)}
	if st.Run != nil {
		d.Records = append(d.Records, st.Run.Record(Running))
	}
	if st.Streak != nil {
		d.Records = append(d.Records, *st.Streak)
	}
	for _, text := range stored {
		var r Record
		if err := json.Unmarshal([]byte(text), &r); err != nil {
			return Dossier{}, fmt.Errorf("the history of job %q in Redis is damaged: %w", job, err)
		}
		d.Records = append(d.Records, r)
	}
	slices.SortStableFunc(d.Records, func(a, b Record) int { return cmp.Compare(b.Seq, a.Seq) })
	d.Records = slices.CompactFunc(d.Records, func(a, b Record) bool { return a.ID == b.ID })
	return d, nil
}

// Find returns the record of a run, which may still be queued.
func (d Dossier) Find(id string) (Record, bool) {
	if i := slices.IndexFunc(d.Records, func(r Record) bool { return r.ID == id }); i >= 0 {
		return d.Records[i], true
	}
	for _, item := range slices.Concat(d.State.Queue, d.State.Inbox) {
		if item.ID == id {
			return item.Record(Queued), true
		}
	}
	return Record{}, false
}

// SaveOutput stores a run's output so far.
func (s *Store) SaveOutput(ctx context.Context, run string, output []byte) error {
	return s.Client.HSet(ctx, s.outputKey(JobOf(run)), run, output).Err()
}

// Output returns a run's output, or nothing if it has none.
func (s *Store) Output(ctx context.Context, run string) ([]byte, error) {
	output, err := s.Client.HGet(ctx, s.outputKey(JobOf(run)), run).Bytes()
	if errors.Is(err, redis.Nil) {
		return nil, nil
	}
	return output, err
}

// SweepOutput deletes the output of a job's runs whose records have gone.
func (s *Store) SweepOutput(ctx context.Context, job string) error {
	// Reading the runs first keeps one that starts meanwhile from looking forgotten.
	runs, err := s.Client.HKeys(ctx, s.outputKey(job)).Result()
	if err != nil {
		return err
	}
	dossiers, err := s.Dossiers(ctx, -1, job)
	if err != nil {
		return err
	}
	kept := map[string]bool{}
	for _, r := range dossiers[0].Records {
		kept[r.ID] = true
	}
	if runs = slices.DeleteFunc(runs, func(run string) bool { return kept[run] }); len(runs) == 0 {
		return nil
	}
	return s.Client.HDel(ctx, s.outputKey(job), runs...).Err()
}
