package store

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/redis/go-redis/v9"

	"github.com/solocron/solocron/internal/jobname"
	"github.com/solocron/solocron/internal/lease"
	"github.com/solocron/solocron/internal/runstatus"
	"github.com/solocron/solocron/scheduler/internal/model"
	"github.com/solocron/solocron/scheduler/internal/paging"
)

// A family is a job that has instances. Each instance is kept as a job is, under its
// own name, and the family has indexes of them, none of which the first release reads.

const (
	// MaxRecent is how many mentions a family keeps. A run has two: at its start and at its end.
	MaxRecent = 10_000

	// parked is the score of a stored instance that waits for the end of its job's pause.
	parked = "-1"
)

func (s *Store) dueKey(job string) string    { return s.Key("due:" + job) }
func (s *Store) busyKey(job string) string   { return s.Key("busy:" + job) }
func (s *Store) recentKey(job string) string { return s.Key("recent:" + job) }

// keysKey names the index of a family's keys. Hosts and schedules are apart, since a job may change from one to the other.
func (s *Store) keysKey(job string, each model.Each) string {
	if each == model.EachStored {
		return s.Key("schedules:" + job)
	}
	return s.Key("hosts:" + job)
}

// appendFamilies writes what readFamilies in families.lua reads.
func (s *Store) appendFamilies(call *lease.Call, changes []*model.Change) {
	var families []string
	count := len(call.Args)
	call.Args = append(call.Args, 0)
	for _, c := range changes {
		job, _ := jobname.Split(c.Job)
		if c.Each == "" || slices.Contains(families, job) {
			continue
		}
		if families = append(families, job); len(families) == 1 {
			call.Keys = append(call.Keys, s.tallies, s.tallyTimes, s.stored, s.known, s.limits)
		}
		call.Args = append(call.Args, job, c.Each == model.EachStored)
		call.Keys = append(call.Keys, s.dueKey(job), s.keysKey(job, c.Each), s.busyKey(job), s.recentKey(job))
	}
	call.Args[count] = len(families)
}

// indexMoves returns how a change moves an instance in its family's indexes. Each is ""
// to leave it, "-" to take it out, or else its score.
func indexMoves(c *model.Change) (due, listed, busy string) {
	move := func(was, is bool) string {
		switch {
		case was == is && !c.Remove:
			return ""
		case is:
			return "0"
		}
		return "-"
	}
	old, st := c.Old, c.New
	if c.Each != model.EachStored {
		return "", move(old.Host != nil, st.Host != nil), ""
	}
	switch {
	case st.Due == old.Due && st.Parked == old.Parked && old.Spec != nil && !c.Reindex && !old.Called && !c.Remove:
	case st.Parked:
		due = parked
	case st.Due == 0:
		due = "-"
	default:
		due = strconv.FormatInt(int64(st.Due), 10)
	}
	return due, move(old.Spec != nil, st.Spec != nil), move(old.Busy(), st.Busy())
}

// Keys returns up to n of a family's keys that follow one, in the order of their bytes.
func (s *Store) Keys(ctx context.Context, job string, each model.Each, after string, n int) ([]string, error) {
	return s.Client.ZRangeByLex(ctx, s.keysKey(job, each), &redis.ZRangeBy{Min: "(" + after, Max: "+", Count: int64(n)}).Result()
}

// KeysFrom returns up to n of the keys of a job's stored instances that have a prefix, going from a cursor in its direction.
func (s *Store) KeysFrom(ctx context.Context, job, prefix string, from paging.Cursor, n int) ([]string, error) {
	key, first, last := s.keysKey(job, model.EachStored), "["+prefix, "("+prefix+"\xff"
	if from.Back {
		// The client's own method for this swaps the bounds in some releases, and not in others.
		return s.Client.Do(ctx, "ZRANGE", key, min(last, "("+from.Name), first, "BYLEX", "REV", "LIMIT", 0, n).StringSlice()
	}
	if from.Name >= prefix {
		first = "(" + from.Name
	}
	return s.Client.ZRangeByLex(ctx, key, &redis.ZRangeBy{Min: first, Max: last, Count: int64(n)}).Result()
}

// BusyKeys returns the keys of a job's stored instances that have a run or waiting work.
func (s *Store) BusyKeys(ctx context.Context, job string) ([]string, error) {
	scan := s.Client.SScan(ctx, s.busyKey(job), 0, "", maxFields).Iterator()
	keys := slices.Sorted(scan.Vals(ctx))
	return slices.Compact(keys), scan.Err()
}

// A Stock is how the stored instances of one job stand.
type Stock struct {
	Total int
	// Overdue counts those that were due by some time, and Oldest is the due time of the first.
	Overdue int
	Oldest  model.Millis
}

// Stocks returns that of each job, in one round trip whose cost does not grow with the instances.
func (s *Store) Stocks(ctx context.Context, dueBy model.Millis, jobs []string) (map[string]Stock, error) {
	type answer struct {
		total, overdue *redis.IntCmd
		oldest         *redis.ZSliceCmd
	}
	pipe, answers, limit := s.Client.Pipeline(), make([]answer, len(jobs)), strconv.FormatInt(int64(dueBy), 10)
	for i, job := range jobs {
		answers[i] = answer{
			pipe.ZCount(ctx, s.keysKey(job, model.EachStored), "-inf", "+inf"),
			pipe.ZCount(ctx, s.dueKey(job), "0", limit),
			pipe.ZRangeByScoreWithScores(ctx, s.dueKey(job), &redis.ZRangeBy{Min: "0", Max: limit, Count: 1}),
		}
	}
	if _, err := pipe.Exec(ctx); err != nil {
		return nil, err
	}
	stocks := make(map[string]Stock, len(jobs))
	for i, a := range answers {
		stock := Stock{Total: int(a.total.Val()), Overdue: int(a.overdue.Val())}
		for _, z := range a.oldest.Val() {
			stock.Oldest = model.Millis(z.Score)
		}
		stocks[jobs[i]] = stock
	}
	return stocks, nil
}

// A Mention says that an instance has a record. The record may have gone since, or have been corrected.
type Mention struct {
	Seq    int64
	Status runstatus.Status
	Key    string
}

func mention(c *model.Change, r *model.Record) string {
	_, key := jobname.Split(c.Job)
	return strconv.FormatInt(r.Seq, 10) + " " + string(r.Status) + " " + key
}

// Mentions returns the last n that were made of a family's records, the latest first.
func (s *Store) Mentions(ctx context.Context, job string, n int) ([]Mention, error) {
	entries, err := s.Client.LRange(ctx, s.recentKey(job), 0, int64(n-1)).Result()
	mentions := make([]Mention, len(entries))
	for i, entry := range entries {
		seq, rest, _ := strings.Cut(entry, " ")
		status, key, _ := strings.Cut(rest, " ")
		mentions[i] = Mention{Status: runstatus.Status(status), Key: key}
		if mentions[i].Seq, err = strconv.ParseInt(seq, 10, 64); err != nil {
			return nil, fmt.Errorf("the history of job %q in Redis is damaged: %w", job, err)
		}
	}
	return mentions, err
}
