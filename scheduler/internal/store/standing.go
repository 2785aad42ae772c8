package store

import (
	"context"
	"errors"
	"strconv"

	"github.com/solocron/solocron/internal/redisconn"
	"github.com/solocron/solocron/scheduler/internal/model"
)

// restoringFormat is the format of locks while a restore has not ended. Every script
// of every release refuses it, so nothing is granted. lease.lua says why in words.
const restoringFormat = "999"

// ErrRestoring is a namespace whose restore has begun, and has not ended.
var ErrRestoring = errors.New("a restore of this namespace has not ended: wait for it or, if it was interrupted, run it again")

// Meta is the fields of a namespace's meta hash.
type Meta map[string]string

func (m Meta) number(field string) int64 {
	n, _ := strconv.ParseInt(m[field], 10, 64) // a missing one is zero
	return n
}

// Written returns the time of the scheduler's last write, in microseconds.
func (m Meta) Written() int64 { return m.number("written") }

// Restoring reports whether a restore has begun, and has not ended.
func (m Meta) Restoring() bool { return m["format"] == restoringFormat }

// CheckFormat refuses data that only a later release can read.
func (m Meta) CheckFormat() error {
	if m.Restoring() {
		return nil
	}
	return checkDataFormat(m)
}

// A Standing is who uses a namespace, and how far its writes have come.
type Standing struct {
	Now     model.Millis
	Meta    Meta
	Members model.Members
	server  string
}

// Standing reads with plain commands, so it opens no roll call, and works during a restore.
func (s *Store) Standing(ctx context.Context) (Standing, error) {
	server, err := redisconn.RunID(ctx, s.Client, s.meta)
	if err != nil {
		return Standing{}, err
	}
	pipe := s.Client.Pipeline()
	meta, members := pipe.HGetAll(ctx, s.meta), pipe.HGetAll(ctx, s.members)
	now := pipe.Eval(ctx, "return redis.call('TIME')", []string{s.meta})
	if _, err := pipe.Exec(ctx); err != nil {
		return Standing{}, err
	}
	clock, err := now.Int64Slice()
	if err != nil {
		return Standing{}, err
	}
	standing := Standing{Now: model.Millis(clock[0]*1000 + clock[1]/1000), Meta: meta.Val(), server: server}
	for id, stored := range members.Val() {
		m, err := parseMember(id, stored)
		if err != nil {
			return Standing{}, err
		}
		standing.Members = append(standing.Members, m)
	}
	return standing, standing.Meta.CheckFormat()
}

// Follows reports whether the same server has had the namespace since an earlier
// standing, with no roll call and no restore between.
func (s Standing) Follows(earlier Standing) bool {
	return s.server == earlier.server && s.Meta["epoch"] == earlier.Meta["epoch"] && s.Meta["restore"] == earlier.Meta["restore"]
}
