// Package store is the scheduler's keys and Lua.
//
// It holds no policy. Each job has one State, which changes only by
// compare-and-swap: a replica decides on the state that it last saw, and Commit
// applies the new state and its effects (a grant, a release, records, alerts)
// only if nothing came between. So a call that is re-sent after a lost reply
// finds its own work done, and does nothing twice.
//
// Scripts also check that Redis has forgotten nothing, and report what they
// know of that in a View.
package store

import (
	"context"
	"embed"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/solocron/solocron/internal/lease"
)

//go:embed *.lua
var sources embed.FS

func script(files ...string) *redis.Script {
	var texts []string
	for _, file := range files {
		text, err := sources.ReadFile(file)
		if err != nil {
			panic(err)
		}
		texts = append(texts, string(text))
	}
	return lease.NewScript(texts...)
}

// Millis is a time on Redis's clock, in Unix milliseconds. Zero means none.
type Millis int64

// At converts a time. The zero time gives zero.
func At(t time.Time) Millis {
	if t.IsZero() {
		return 0
	}
	return Millis(t.UnixMilli())
}

// Time returns m in UTC.
func (m Millis) Time() time.Time { return time.UnixMilli(int64(m)).UTC() }

// Add returns the time d after m.
func (m Millis) Add(d time.Duration) Millis { return m + Millis(d.Milliseconds()) }

// Sub returns the time from o to m.
func (m Millis) Sub(o Millis) time.Duration { return time.Duration(m-o) * time.Millisecond }

// Sooner returns the earlier of m and o that is not zero.
func (m Millis) Sooner(o Millis) Millis {
	if m == 0 || o != 0 && o < m {
		return o
	}
	return m
}

// A Store is the scheduler's state in one namespace.
type Store struct {
	*lease.Space

	settle time.Duration

	members, states, due, renewed, pauses, alerts, last, known string
}

// New returns the store in a space. A roll call lasts at least settle.
func New(space *lease.Space, settle time.Duration) *Store {
	return &Store{
		Space: space, settle: settle,
		members: space.Key("members"), states: space.Key("states"), due: space.Key("due"),
		renewed: space.Key("renewed"), pauses: space.Key("pauses"), alerts: space.Key("alerts"),
		last: space.Key("last"), known: space.Key("known"),
	}
}

func (s *Store) historyKey(job string) string { return s.Key("history:" + job) }
func (s *Store) outputKey(job string) string  { return s.Key("output:" + job) }

// A Witness is what a caller knows that Redis once held. The zero value knows nothing.
type Witness struct {
	Epoch int64
	Seen  int64 // the Written of its latest reply
}

// A View is the state of the namespace as a whole, at one reply.
type View struct {
	Now     Millis
	Written int64 // the time of the last write, in microseconds, strictly rising
	Epoch   int64 // the Written at which the latest roll call opened
	Version int64 // changes with anything below

	Closes Millis // until then the roll call is open, and nothing is decided
	Quiet  Millis // until then a replica that has not answered it may hold a lease
	Heard  Millis // when such a replica last renewed one

	// What was due up to Horizon may have run without a trace, and so may
	// whatever was queued or running in an epoch before Loss.
	Horizon Millis
	Loss    int64

	Paused int64 // changes with the pauses
}

// Opened returns when the latest roll call opened.
func (v View) Opened() Millis { return Millis(v.Epoch / 1000) }

// newCall starts a call of a script that includes epoch.lua.
func (s *Store) newCall(w Witness, keys, args int) *lease.Call {
	call := s.NewCall(7+keys, 3+args)
	call.Keys = append(call.Keys, s.members, s.states, s.due, s.renewed, s.pauses, s.alerts, s.last)
	call.Args = append(call.Args, w.Epoch, w.Seen, s.settle.Milliseconds())
	return call
}

// eval runs a script that includes epoch.lua. With lease.ErrUnconfirmed, the
// results are valid too.
func (s *Store) eval(ctx context.Context, script *redis.Script, call *lease.Call) (View, []string, error) {
	reply, err := s.Eval(ctx, script, call)
	if len(reply) == 0 {
		return View{}, nil, err
	}
	n, parseErr := numbers(strings.Fields(reply[0])...)
	if parseErr != nil {
		return View{}, nil, parseErr
	}
	return View{
		Now: Millis(n[0]), Written: n[1], Epoch: n[2], Version: n[3], Closes: Millis(n[4]),
		Quiet: Millis(n[5]), Horizon: Millis(n[6]), Loss: n[7], Paused: n[8], Heard: Millis(n[9]),
	}, reply[1:], err
}

func numbers(texts ...string) ([]int64, error) {
	n := make([]int64, len(texts))
	for i, text := range texts {
		var err error
		if n[i], err = strconv.ParseInt(text, 10, 64); err != nil {
			return nil, fmt.Errorf("unexpected reply from Redis: %w", err)
		}
	}
	return n, nil
}
