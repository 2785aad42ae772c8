package scheduler

import (
	"context"
	"sync"
	"time"
)

const (
	// Output reaches Redis, and a follower, this often.
	outputEvery = 200 * time.Millisecond

	// Few enough that output cannot take the connections that renewals need.
	outputConnections = 3

	// Output up to this size rides with the run's Finish. More would hold up claims.
	smallOutput = 4 << 10

	// The output of this many ended runs can wait for Redis to come back.
	maxUnsaved = 256
)

// outputs copies the output of this replica's runs to Redis.
type outputs struct {
	*Scheduler
	connections chan struct{}

	mu      sync.Mutex
	unsaved []*run
	written map[string]int // by job: outputs since its last sweep
	sweeps  []string
}

func newOutputs(s *Scheduler) *outputs {
	return &outputs{Scheduler: s, connections: make(chan struct{}, outputConnections), written: map[string]int{}}
}

func (o *outputs) run(ctx context.Context) {
	for sleep(ctx, outputEvery) == nil {
		o.mu.Lock()
		unsaved, sweeps := o.unsaved, o.sweeps
		o.unsaved, o.sweeps = nil, nil
		o.mu.Unlock()

		var err error
		for _, r := range unsaved {
			if err == nil {
				err = o.save(ctx, r)
			}
			if err != nil {
				o.keep(r)
			}
		}
		for _, r := range o.runs.all() {
			if err == nil {
				err = o.save(ctx, r)
			}
		}
		// A sweep that is skipped is made up for by the job's next.
		for _, job := range sweeps {
			if err == nil {
				err = tellRedis(ctx, readTimeout, func(ctx context.Context) error { return o.store.SweepOutput(ctx, job) })
			}
		}
	}
}

// finish sees to the last of a run's output.
func (o *outputs) finish(ctx context.Context, r *run) {
	if r.output.Size() == 0 || r.job.OutputLimit < 0 {
		return
	}
	if r.output.Size() <= smallOutput {
		r.saving.Lock()
		r.lastOutput, _ = r.output.Snapshot().MarshalBinary() // it never fails
		r.saved = r.output.Size()
		r.saving.Unlock()
	} else if o.save(ctx, r) != nil {
		o.keep(r)
	}
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.written[r.job.Name] == 0 {
		o.sweeps = append(o.sweeps, r.job.Name)
	}
	o.written[r.job.Name] = (o.written[r.job.Name] + 1) % (r.job.History/4 + 1)
}

func (o *outputs) keep(r *run) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if len(o.unsaved) < maxUnsaved {
		o.unsaved = append(o.unsaved, r)
	}
}

func (o *outputs) save(ctx context.Context, r *run) error {
	r.saving.Lock()
	defer r.saving.Unlock()
	if r.output.Size() == r.saved || r.job.OutputLimit < 0 {
		return nil
	}
	snapshot := r.output.Snapshot()
	stored, _ := snapshot.MarshalBinary() // it never fails
	err := tellRedis(ctx, callTimeout, func(ctx context.Context) error {
		select {
		case o.connections <- struct{}{}:
			defer func() { <-o.connections }()
			return o.store.SaveOutput(ctx, r.live.ID, stored)
		case <-ctx.Done():
			return ctx.Err()
		}
	})
	if err == nil {
		r.saved = snapshot.Total
	}
	return err
}
