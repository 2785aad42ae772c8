//go:build unix

package main

import (
	"context"
	"errors"
	"time"

	"github.com/solocron/solocron/scheduler"
	"github.com/solocron/solocron/scheduler/web"
)

// A longHistory is jobs that keep that many records each: for a duration, or else by count.
type longHistory struct {
	jobs, records int
	keep          time.Duration
}

func (h longHistory) run(ctx context.Context, b *bench) (sample, error) {
	m := newMill(h.jobs, scheduler.Job{HistoryFor: h.keep, OutputLimit: -1})
	s, stop, err := runSolocron(ctx, b.redis.addr, m.jobs)
	if err != nil {
		return nil, err
	}
	defer stop()
	before := b.redis.memory(ctx)
	if err := errors.Join(m.grind(ctx, s, h.records), b.redis.admin.SlowLogReset(ctx).Err()); err != nil {
		return nil, err
	}
	result := sample{redisPerRecord: (b.redis.memory(ctx) - before) / float64(m.ran.Load())}
	var failedErr, missedErr error
	result[failedPage], failedErr = timeGet(ctx, web.Handler(s, web.Config{}), "/api/v1/runs?status=failed", 11)
	result[emptyPage], missedErr = timeGet(ctx, web.Handler(s, web.Config{}), "/api/v1/runs?status=missed", 3)
	result[longestCall], err = b.redis.longest(ctx, "")
	return result, errors.Join(failedErr, missedErr, err)
}
