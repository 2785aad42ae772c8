package store

import (
	"context"
	"slices"
	"strconv"

	"github.com/redis/go-redis/v9"

	"github.com/solocron/solocron/internal/jobname"
	"github.com/solocron/solocron/internal/lease"
	"github.com/solocron/solocron/scheduler/internal/model"
)

// Remember notes that a replica has these jobs now, which keeps Forget from them.
func (s *Store) Remember(ctx context.Context, now model.Millis, jobs []string) error {
	for batch := range slices.Chunk(jobs, maxFields) {
		entries := make([]redis.Z, len(batch))
		for i, job := range batch {
			entries[i] = redis.Z{Score: float64(now), Member: job}
		}
		if err := s.Client.ZAdd(ctx, s.known, entries...).Err(); err != nil {
			return err
		}
	}
	return nil
}

var forgetScript = lease.NewScript(source("forget.lua"))

// Forget deletes the jobs that no replica has had since cutoff, and returns them.
func (s *Store) Forget(ctx context.Context, cutoff model.Millis) ([]string, error) {
	jobs, err := s.Client.ZRangeByScore(ctx, s.known,
		&redis.ZRangeBy{Min: "-inf", Max: strconv.FormatInt(int64(cutoff), 10), Count: 10_000}).Result()
	if err != nil {
		return nil, err
	}
	var forgotten []string
	for _, job := range jobs {
		last := lastFields(job)
		family, key := jobname.Split(job)
		call := s.NewCall(11, 7)
		call.Keys = append(call.Keys, s.known, s.states, s.due, s.pauses, s.last, s.historyKey(job), s.outputKey(job), s.limits,
			s.keysKey(family, model.EachReplica), s.recentKey(family), s.keysKey(family, model.EachStored))
		call.Args = append(call.Args, job, int64(cutoff), key, postponedField(job), last[0], last[1], last[2])
		reply, err := s.Eval(ctx, forgetScript, call)
		if err != nil {
			return forgotten, err
		}
		forgotten = append(forgotten, reply...)
	}
	return forgotten, nil
}
