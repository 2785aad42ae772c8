package store

import (
	"context"
	"fmt"
	"strconv"

	"github.com/solocron/solocron/scheduler/internal/model"
)

// A ClusterSnapshot is the namespace at one moment, for people to read.
type ClusterSnapshot struct {
	model.View
	Members model.Members
	Pauses  model.Pauses
	// StoredJobs has up to about a thousand of the jobs that have stored instances, whether or not a replica has them.
	StoredJobs []string
	// PoolRuns has the runs that have a place in each pool.
	PoolRuns map[string][]string
}

// Snapshot reads the namespace. Unlike an epochScript, it opens no roll call.
func (s *Store) Snapshot(ctx context.Context) (ClusterSnapshot, error) {
	// Holders fails on a newer format of locks, and on a demoted master.
	if _, err := s.Holders(ctx, ""); err != nil {
		return ClusterSnapshot{}, err
	}
	pipe := s.Client.Pipeline()
	members, pauses, meta := pipe.HGetAll(ctx, s.members), pipe.HGetAll(ctx, s.pauses), pipe.HGetAll(ctx, s.meta)
	storedJobs, pools := pipe.SScan(ctx, s.stored, 0, "", maxFields), pipe.HGetAll(ctx, s.pools)
	// On a Cluster, the key sends the script to the node whose clock counts.
	now := pipe.Eval(ctx, "return redis.call('TIME')", []string{s.members})
	if _, err := pipe.Exec(ctx); err != nil {
		return ClusterSnapshot{}, err
	}
	clock, err := now.Int64Slice()
	if err != nil {
		return ClusterSnapshot{}, err
	}
	if err := checkDataFormat(meta.Val()); err != nil {
		return ClusterSnapshot{}, err
	}

	c := ClusterSnapshot{Pauses: model.Pauses{}, PoolRuns: map[string][]string{}}
	c.StoredJobs, _ = storedJobs.Val()
	c.Now = model.Millis(clock[0]*1000 + clock[1]/1000)
	for _, field := range viewFields {
		*field.place(&c.View), _ = strconv.ParseInt(meta.Val()[field.name], 10, 64) // a missing one is zero
	}
	c.Now = c.ClockStep.Correct(c.Now)
	for name, stored := range pools.Val() {
		c.PoolRuns[name] = placeHolders(stored, c.Now)
	}
	for id, stored := range members.Val() {
		m, err := parseMember(id, stored)
		if err != nil {
			return ClusterSnapshot{}, err
		}
		c.Members = append(c.Members, m)
	}
	for scope, stored := range pauses.Val() {
		if c.Pauses[scope], err = parsePause(scope, stored); err != nil {
			return ClusterSnapshot{}, err
		}
	}
	return c, nil
}

// checkDataFormat does for plain commands what epoch.lua does for scripts.
func checkDataFormat(meta Meta) error {
	if meta.Restoring() {
		return ErrRestoring
	}
	if format, _ := strconv.Atoi(meta["data_format"]); format > model.Format {
		return fmt.Errorf("the scheduler's data is stored in format %d and this release of solocron reads format %d: upgrade it", format, model.Format)
	}
	return nil
}

// CountStates returns about how many jobs and instances there are. The documented ACL does not allow it.
func (s *Store) CountStates(ctx context.Context) (int, error) {
	n, err := s.Client.HLen(ctx, s.states).Result()
	return int(n), err
}
