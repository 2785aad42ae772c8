package maintenance

import (
	"context"
	"log/slog"
	"time"

	"github.com/solocron/solocron/internal/transport"
	"github.com/solocron/solocron/scheduler/internal/clock"
	"github.com/solocron/solocron/scheduler/internal/jobset"
)

const sweepEvery = time.Minute

// A Sweeper removes the containers and pods that dead replicas have left. It is no
// Chore, because an engine that hangs must not hold up the others.
type Sweeper struct {
	sweeper transport.Sweeper
	jobs    *jobset.Set
	log     *slog.Logger
}

// NewSweeper returns the Sweeper of the jobs in a set.
func NewSweeper(namespace string, jobs *jobset.Set, log *slog.Logger) *Sweeper {
	return &Sweeper{sweeper: transport.Sweeper{Namespace: namespace}, jobs: jobs, log: log}
}

// Run sweeps where the replica's own jobs run, at intervals until ctx is done.
func (s *Sweeper) Run(ctx context.Context) {
	failing := false
	for pause := time.Second; clock.Sleep(ctx, pause) == nil; pause = sweepEvery {
		removed, err := s.sweeper.Sweep(ctx, s.places())
		if len(removed) > 0 {
			s.log.Info("removed containers or pods that were left behind", "names", removed)
		}
		if err != nil && !failing && ctx.Err() == nil {
			s.log.Warn("cannot sweep up the containers or pods of dead replicas", "reason", err)
		}
		failing = err != nil
	}
}

func (s *Sweeper) places() (places []transport.Place) {
	if !s.jobs.Summary().Far {
		return nil
	}
	for _, name := range s.jobs.Names() {
		if j := s.jobs.Get(name); j != nil && j.RunsOn(s.jobs.Replica, s.jobs.Labels) {
			for _, t := range j.Transports {
				if place := t.Place(); place != nil {
					places = append(places, place)
				}
			}
		}
	}
	return places
}
