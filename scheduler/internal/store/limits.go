package store

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/redis/go-redis/v9"
)

// Limits says how much of a job's past Redis keeps.
type Limits struct {
	Job string
	// History counts records, and Output the bytes of each run.
	History, Output int
	// Outputs is how many runs keep their output, or zero for all that History has.
	Outputs int
}

// MaxHistory is the most records that a job may keep by count.
const MaxHistory = 10_000

const limitsFormat = "%d %d %d"

// ApplyLimits deletes what jobs have beyond their limits, in a full Redis too.
// Redis notes the limits, so that a job costs no work unless one is lowered.
func (s *Store) ApplyLimits(ctx context.Context, jobs []Limits) error {
	s.filled.Clear()
	meta, err := s.Client.HGetAll(ctx, s.meta).Result()
	if err := cmp.Or(err, checkDataFormat(meta)); err != nil {
		return err
	}
	var notes []string
	for batch := range slices.Chunk(jobs, maxFields) {
		changed, lowered, err := s.compareLimits(ctx, batch)
		if err != nil {
			return err
		}
		if err := s.trim(ctx, lowered); err != nil {
			return err
		}
		for _, l := range changed {
			notes = append(notes, l.Job, fmt.Sprintf(limitsFormat, l.History, l.Output, l.Outputs))
		}
	}
	// The notes need memory, so they wait until all of it has been freed.
	for batch := range slices.Chunk(notes, 2*maxFields) {
		if err := s.Client.HSet(ctx, s.limits, batch).Err(); err != nil && !redis.IsOOMError(err) {
			return err
		}
	}
	return nil
}

// compareLimits returns the limits that differ from Redis's notes, and those of them that may be lower.
func (s *Store) compareLimits(ctx context.Context, jobs []Limits) (changed, lowered []Limits, err error) {
	notes, err := s.Client.HMGet(ctx, s.limits, jobsOf(jobs)...).Result()
	if err != nil {
		return nil, nil, err
	}
	for i, l := range jobs {
		old := Limits{Job: l.Job}
		note, _ := notes[i].(string)
		_, unknown := fmt.Sscanf(note, limitsFormat, &old.History, &old.Output, &old.Outputs)
		if l != old {
			changed = append(changed, l)
		}
		if unknown != nil || l.History < old.History || l.Output < old.Output || l.Outputs != old.Outputs {
			lowered = append(lowered, l)
		}
	}
	return changed, lowered, nil
}

// trim leaves alone the jobs whose state is from a later release.
func (s *Store) trim(ctx context.Context, jobs []Limits) error {
	histories, err := s.Histories(ctx, 0, jobsOf(jobs)...)
	if err != nil {
		return err
	}
	pipe := s.Client.Pipeline()
	hasOutput := map[Limits]*redis.IntCmd{}
	for i, l := range jobs {
		if !histories[i].State.TooNew() {
			pipe.LTrim(ctx, s.historyKey(l.Job), 0, int64(s.historyLimit(l.Job, l.History)-1))
			hasOutput[l] = pipe.Exists(ctx, s.outputKey(l.Job))
		}
	}
	if _, err := pipe.Exec(ctx); err != nil {
		return err
	}
	for _, l := range jobs {
		if exists := hasOutput[l]; exists != nil && exists.Val() > 0 {
			if err := s.shrinkOutput(ctx, l); err != nil {
				return err
			}
		}
	}
	return nil
}

func jobsOf(limits []Limits) []string {
	names := make([]string, len(limits))
	for i, l := range limits {
		names[i] = l.Job
	}
	return names
}
