// Package store is the scheduler's keys and Lua.
//
// It holds no policy. Each job has one state, which changes only by
// compare-and-swap: a replica decides on the state that it last saw, and Commit
// applies the new state and its effects (a grant, a release, records, alerts)
// only if nothing came between. So a call that is sent again after a lost reply
// finds its own work done, and does nothing twice.
//
// Scripts also check that Redis has forgotten nothing, and report what they
// know of that in a view.
package store

import (
	"cmp"
	"encoding/json"
	"math/rand/v2"
	"sync"
	"sync/atomic"
	"time"

	"github.com/solocron/solocron/internal/lease"
	"github.com/solocron/solocron/internal/redisconn"
	"github.com/solocron/solocron/scheduler/internal/clock"
	"github.com/solocron/solocron/scheduler/internal/model"
)

// A Store is the scheduler's data in one namespace. It is safe for concurrent use.
type Store struct {
	*lease.Space

	config       Config
	serverSource atomic.Int32
	// filled has the jobs whose archives have been filled since limits were last applied.
	filled sync.Map

	meta, members, states, due, renewed, pauses, alerts, last, known, limits string
	tallies, tallyTimes, stored, pools, poolLines                            string
}

// Config is how a Store treats its Redis. The zero value suits one that no other replica uses.
type Config struct {
	// RollCallTime is how long a roll call stays open, and a new member waits.
	RollCallTime time.Duration
	// Durable is the user's word that a restart of Redis loses no write.
	Durable bool
	// Clock says what time to expect in Redis. Without it, no step is noticed.
	Clock *clock.Clock
	// AuditLimit is how many entries of each action the audit trail keeps.
	AuditLimit int
	// Archives reports whether a job or an instance keeps its records for a time. If it is nil, none does.
	Archives func(job string) bool
}

// New returns the store in a space.
func New(space *lease.Space, config Config) *Store {
	config.Clock = cmp.Or(config.Clock, &clock.Clock{})
	return &Store{
		Space: space, config: config,
		meta: space.Key("meta"), members: space.Key("members"), states: space.Key("states"), due: space.Key("due"),
		renewed: space.Key("renewed"), pauses: space.Key("pauses"), alerts: space.Key("alerts"),
		last: space.Key("last"), known: space.Key("known"), limits: space.Key("limits"),
		tallies: space.Key("tallies"), tallyTimes: space.Key("tally_times"), stored: space.Key("stored"),
		pools: space.Key("pools"), poolLines: space.Key("pool_lines"),
	}
}

// RollCallTime returns how long a roll call stays open, and a new member waits.
func (s *Store) RollCallTime() time.Duration { return s.config.RollCallTime }

// InTest reports whether the store is that of package solocrontest, whose members doze when they are idle.
func (s *Store) InTest() bool { return redisconn.InTest(s.Client) }

func (s *Store) historyKey(job string) string { return s.Key("history:" + job) }
func (s *Store) outputKey(job string) string  { return s.Key("output:" + job) }

// NewID returns a random id.
func NewID() string { return model.FormatID(rand.Uint64()) }

// mustJSON encodes the scheduler's own types, which cannot fail.
func mustJSON[T any](v T) []byte {
	data, err := json.Marshal(v)
	if err != nil {
		panic(err)
	}
	return data
}
