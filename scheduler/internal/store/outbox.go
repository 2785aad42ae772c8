package store

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"math/rand/v2"
	"slices"
	"strconv"

	"github.com/redis/go-redis/v9"

	"github.com/solocron/solocron/internal/lease"
	"github.com/solocron/solocron/scheduler/internal/model"
)

// An OutboxEntry is an alert as it stands in the outbox.
type OutboxEntry struct {
	model.Alert
	stored    string
	dueMicros int64
}

// Key tells the entry from all others.
func (e *OutboxEntry) Key() string { return e.stored }

// Due returns from when the entry is free to deliver.
func (e *OutboxEntry) Due() model.Millis { return model.Millis(e.dueMicros / 1000) }

// CompareDue orders entries by when they are due, which for those of one commit is their order in it.
func (e *OutboxEntry) CompareDue(o *OutboxEntry) int { return cmp.Compare(e.dueMicros, o.dueMicros) }

// OutboxPage is how many entries one round trip reads.
const OutboxPage = 1000

// Outbox returns all the entries that are due at a time or later. It bounds each
// round trip itself. An entry that is moved meanwhile may be missing, or come twice.
func (s *Store) Outbox(ctx context.Context, from model.Millis) ([]OutboxEntry, error) {
	var entries []OutboxEntry
	// A page starts at the last score that was read, after the entries read that have it.
	for score, read := int64(from)*1000, int64(0); ; {
		span := &redis.ZRangeBy{Min: strconv.FormatInt(score, 10), Max: "+inf", Offset: read, Count: OutboxPage}
		page, err := Get(ctx, ReadTimeout, func(ctx context.Context) ([]redis.Z, error) {
			return s.Client.ZRangeByScoreWithScores(ctx, s.alerts, span).Result()
		})
		for _, z := range page {
			e := OutboxEntry{dueMicros: int64(z.Score)}
			if e.dueMicros != score {
				score, read = e.dueMicros, 0
			}
			read++
			e.stored, _ = z.Member.(string)
			if json.Unmarshal([]byte(e.stored), &e.Alert) == nil {
				entries = append(entries, e)
			}
		}
		if len(page) < OutboxPage {
			return entries, err
		}
	}
}

// The reasons for which an entry cannot be held.
var (
	ErrEntryTaken = errors.New("another replica has taken the alert")
	ErrEntryGone  = errors.New("the alert has left the outbox")
)

var holdScript = lease.NewScript(source("hold.lua"))

// Hold keeps an entry from other replicas until about the given time, and returns
// it as it then stands. It adds reached to the recipients that have the alert.
func (s *Store) Hold(ctx context.Context, e OutboxEntry, until model.Millis, reached ...string) (OutboxEntry, error) {
	held := e
	// The random part tells this hold from another replica's.
	held.dueMicros = int64(until)*1000 + rand.Int64N(500_000)
	if len(reached) > 0 {
		held.Reached = slices.Concat(e.Reached, reached)
		held.stored = string(mustJSON(held.Alert))
	}
	call := s.NewCall(1, 4)
	call.Keys = append(call.Keys, s.alerts)
	call.Args = append(call.Args, e.stored, e.dueMicros, held.stored, held.dueMicros)
	switch reply, err := s.Eval(ctx, holdScript, call); {
	case err != nil:
		return OutboxEntry{}, err
	case reply[0] == "taken":
		return OutboxEntry{}, ErrEntryTaken
	case reply[0] == "gone":
		return OutboxEntry{}, ErrEntryGone
	}
	return held, nil
}

// Discard takes an entry out of the outbox.
func (s *Store) Discard(ctx context.Context, e OutboxEntry) error {
	return s.Client.ZRem(ctx, s.alerts, e.stored).Err()
}

// Raise queues alerts that belong to no commit.
func (s *Store) Raise(ctx context.Context, alerts []model.Alert) error {
	pipe := s.Client.Pipeline()
	for _, alert := range alerts {
		pipe.ZAdd(ctx, s.alerts, redis.Z{Score: float64(alert.Time) * 1000, Member: mustJSON(alert)})
	}
	_, err := pipe.Exec(ctx)
	return err
}

var announceScript = lease.NewScript(source("announce.lua"))

// AnnounceLoss queues the alerts of a loss, once for the cluster.
func (s *Store) AnnounceLoss(ctx context.Context, lossEpoch int64, alerts []model.Alert) error {
	call := s.NewCall(1, 1+len(alerts))
	call.Keys = append(call.Keys, s.alerts)
	call.Args = append(call.Args, lossEpoch)
	for _, alert := range alerts {
		call.Args = append(call.Args, mustJSON(alert))
	}
	_, err := s.Eval(ctx, announceScript, call)
	return err
}
