package store

import (
	"context"
	"encoding/json"
	"math/rand/v2"
	"strconv"

	"github.com/redis/go-redis/v9"
)

// An Alert waits in Redis for delivery to one notifier.
type Alert struct {
	ID       string  `json:"id"`
	Notifier string  `json:"notifier,omitempty"` // empty for a job's ping
	Kind     string  `json:"kind"`
	Job      string  `json:"job,omitempty"`
	Time     Millis  `json:"time"`
	Reason   string  `json:"reason,omitempty"`
	Record   *Record `json:"record,omitempty"`
	By       string  `json:"by"` // the member that raised it
}

// A Parcel is an alert as it stands in the outbox.
type Parcel struct {
	Alert
	stored string
	due    int64 // in microseconds
}

// Due returns since when the parcel has been free to deliver.
func (p *Parcel) Due() Millis { return Millis(p.due / 1000) }

// Outbox returns the oldest parcels that are due.
func (s *Store) Outbox(ctx context.Context, now Millis) ([]*Parcel, error) {
	entries, err := s.Client.ZRangeByScoreWithScores(ctx, s.alerts,
		&redis.ZRangeBy{Min: "-inf", Max: strconv.FormatInt(int64(now+1)*1000, 10), Count: 1000}).Result()
	var parcels []*Parcel
	for _, entry := range entries {
		p := &Parcel{due: int64(entry.Score)}
		p.stored, _ = entry.Member.(string)
		if json.Unmarshal([]byte(p.stored), &p.Alert) == nil {
			parcels = append(parcels, p)
		}
	}
	return parcels, err
}

var alertsScript = script("alerts.lua")

// Hold keeps a parcel from other replicas until about the given time. It
// reports false if another has moved it first.
func (s *Store) Hold(ctx context.Context, p *Parcel, until Millis) (bool, error) {
	// The random part tells this hold from another replica's.
	due := int64(until)*1000 + rand.Int64N(500_000)
	call := s.NewCall(1, 3)
	call.Keys = append(call.Keys, s.alerts)
	call.Args = append(call.Args, p.stored, p.due, due)
	reply, err := s.Eval(ctx, alertsScript, call)
	if len(reply) == 0 {
		return false, err
	}
	p.due = due
	return true, nil
}

// Discard takes a parcel out of the outbox.
func (s *Store) Discard(ctx context.Context, p *Parcel) error {
	return s.Client.ZRem(ctx, s.alerts, p.stored).Err()
}

var announceScript = script("announce.lua")

// Announce queues the alerts of a loss, once for the cluster.
func (s *Store) Announce(ctx context.Context, loss int64, alerts []Alert) error {
	call := s.NewCall(1, 1+len(alerts))
	call.Keys = append(call.Keys, s.alerts)
	call.Args = append(call.Args, loss)
	for _, alert := range alerts {
		call.Args = append(call.Args, mustJSON(alert))
	}
	_, err := s.Eval(ctx, announceScript, call)
	return err
}
