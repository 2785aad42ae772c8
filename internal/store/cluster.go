package store

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"strconv"
	"time"

	"github.com/redis/go-redis/v9"
)

// Census is the namespace at a glance, for people to read.
type Census struct {
	Now     Millis
	Members []Member
	Pauses  Pauses

	Closes, Quiet, Horizon Millis // as in View
}

// Census reads the namespace and, unlike a script, changes nothing.
func (s *Store) Census(ctx context.Context) (Census, error) {
	// Holders fails on a newer format and on a demoted master.
	if _, err := s.Holders(ctx, ""); err != nil {
		return Census{}, err
	}
	var meta struct {
		Closes  Millis `redis:"closes"`
		Quiet   Millis `redis:"quiet"`
		Horizon Millis `redis:"horizon"`
	}
	pipe := s.Client.Pipeline()
	members, pauses := pipe.HGetAll(ctx, s.members), pipe.HGetAll(ctx, s.pauses)
	fields := pipe.HMGet(ctx, s.Key("meta"), "closes", "quiet", "horizon")
	now := pipe.Eval(ctx, "return redis.call('TIME')", []string{s.members}) // on a cluster, by this node's clock
	if _, err := pipe.Exec(ctx); err != nil {
		return Census{}, err
	}
	clock, clockErr := now.Int64Slice()
	if err := errors.Join(clockErr, fields.Scan(&meta)); err != nil {
		return Census{}, err
	}
	c := Census{
		Now: Millis(clock[0]*1000 + clock[1]/1000), Pauses: Pauses{},
		Closes: meta.Closes, Quiet: meta.Quiet, Horizon: meta.Horizon,
	}
	for id, value := range members.Val() {
		m, err := parseMember(id, value)
		if err != nil {
			return Census{}, err
		}
		c.Members = append(c.Members, m)
	}
	for scope, value := range pauses.Val() {
		if err := c.Pauses.add(scope, value); err != nil {
			return Census{}, err
		}
	}
	return c, nil
}

// A Listing describes a job to replicas that do not have it. Nothing in it says
// what the job executes.
type Listing struct {
	Name        string            `json:"name"`
	Description string            `json:"description,omitempty"`
	Schedule    []string          `json:"schedule,omitempty"`
	Timezone    string            `json:"timezone"`
	Lock        string            `json:"lock"`
	Overlap     string            `json:"overlap"`
	RunOn       map[string]string `json:"run_on,omitempty"`
	History     int               `json:"history"`
	Disabled    bool              `json:"disabled,omitempty"`
}

// Publish makes the jobs of a config known for ttl. It calls list only if no
// other replica has published them.
func (s *Store) Publish(ctx context.Context, configHash string, ttl time.Duration, list func() []Listing) error {
	key := s.Key("catalog:" + configHash)
	if kept, err := s.Client.PExpire(ctx, key, ttl).Result(); kept || err != nil {
		return err
	}
	return s.Client.Set(ctx, key, mustJSON(list()), ttl).Err()
}

// Catalog returns the jobs of a config, or nil if they are not published.
func (s *Store) Catalog(ctx context.Context, configHash string) ([]Listing, error) {
	data, err := s.Client.Get(ctx, s.Key("catalog:"+configHash)).Bytes()
	if errors.Is(err, redis.Nil) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	listings := []Listing{}
	return listings, json.Unmarshal(data, &listings)
}

// Remember notes that a replica has these jobs.
func (s *Store) Remember(ctx context.Context, now Millis, jobs []string) error {
	for batch := range slices.Chunk(jobs, 1000) {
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

var forgetScript = script("forget.lua")

// Forget deletes the jobs that no replica has had since cutoff, and returns them.
func (s *Store) Forget(ctx context.Context, cutoff Millis) ([]string, error) {
	jobs, err := s.Client.ZRangeByScore(ctx, s.known,
		&redis.ZRangeBy{Min: "-inf", Max: strconv.FormatInt(int64(cutoff), 10), Count: 10_000}).Result()
	if err != nil {
		return nil, err
	}
	var forgotten []string
	for _, job := range jobs {
		last := lastFields(job)
		call := s.NewCall(7, 5)
		call.Keys = append(call.Keys, s.known, s.states, s.due, s.pauses, s.last, s.historyKey(job), s.outputKey(job))
		call.Args = append(call.Args, job, int64(cutoff), last[0], last[1], last[2])
		reply, err := s.Eval(ctx, forgetScript, call)
		if err != nil {
			return forgotten, err
		}
		forgotten = append(forgotten, reply...)
	}
	return forgotten, nil
}
