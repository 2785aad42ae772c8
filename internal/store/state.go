package store

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"strconv"
	"strings"
)

// State is all that the cluster knows of a job, but for its history. States
// are shared once committed, so their slices and pointees are never modified.
type State struct {
	Rev string `json:"-"` // empty if Redis has no state for the job

	Mark      Millis  `json:"mark,omitempty"`      // the last tick settled: run, queued, or recorded as neither
	Schedules []Stamp `json:"schedules,omitempty"` // when each came into use
	Due       Millis  `json:"due,omitempty"`       // the job's place in the index of due times

	Run     *Live  `json:"run,omitempty"`
	Queue   []Item `json:"queue,omitempty"`
	Inbox   []Item `json:"inbox,omitempty"`   // chained by other jobs, and not yet queued
	Blocked string `json:"blocked,omitempty"` // the lock in whose queue the job waits

	Seq    int64   `json:"seq,omitempty"`    // of the newest record
	Ended  int64   `json:"ended,omitempty"`  // the Seq of the last run that ended
	Streak *Record `json:"streak,omitempty"` // the newest record, while it can still grow

	Success Millis `json:"success,omitempty"` // the last, or when the job came into use
	Failing bool   `json:"failing,omitempty"`
	Silent  bool   `json:"silent,omitempty"`

	Reaped   []Stamp `json:"reaped,omitempty"`   // runs given up for dead, whose replica may yet know better
	Requests []Stamp `json:"requests,omitempty"` // recent ones, so that a re-sent one is not taken twice
}

// A Stamp is an id with a time.
type Stamp struct {
	ID    string `json:"id"`
	At    Millis `json:"at"`
	Retry string `json:"retry,omitempty"` // of a reaped run: the attempt queued after it
}

// An Item is an attempt that waits to start: at one tick, or at several in turn.
type Item struct {
	ID      string `json:"id"`               // of the run that it will be
	Origin  string `json:"origin,omitempty"` // the request that it stems from; empty for the schedule
	Tick    Millis `json:"tick"`
	Through Millis `json:"through,omitempty"` // the last tick, if there are several
	More    int64  `json:"more,omitempty"`    // ticks after the first
	Attempt int    `json:"attempt"`
	Cause   string `json:"cause"`
	Ready   Millis `json:"ready"`
	Epoch   int64  `json:"epoch"` // the latest in which it was known to stand as written
}

// Live is a run that has not been recorded as ended.
type Live struct {
	Item
	Seq     int64  `json:"seq"`
	Replica string `json:"replica"`
	Claim   string `json:"claim"` // tells the claimant its own claim after a lost reply
	Lock    string `json:"lock"`
	Fence   int64  `json:"fence,omitempty"`
	Started Millis `json:"started"`
	Expires Millis `json:"expires"`        // its lease lasts until then at least
	Stop    string `json:"stop,omitempty"` // why it was asked to stop
}

const idLength = 13

// NewID returns 63 random bits as 13 lower-case letters and digits.
func NewID() string {
	return strconv.FormatUint(rand.Uint64()|1<<63, 36)
}

// NewRunID returns an id from which JobOf can tell the job.
func NewRunID(job string) string { return job + "-" + NewID() }

// JobOf returns the job of a run, or "" if id is not a run's.
func JobOf(id string) string {
	cut := len(id) - idLength - 1
	if cut < 1 || id[cut] != '-' {
		return ""
	}
	return id[:cut]
}

// The stored form of a state is its revision and its JSON. Lua, which does not
// read that, appends lines to it: "f" and the fence of the run that it granted,
// or "i" and an item for the inbox.

func decodeState(job, stored string) (*State, error) {
	st := &State{}
	if stored == "" {
		return st, nil
	}
	first, rest, _ := strings.Cut(stored, "\n")
	cut := min(idLength, len(first))
	st.Rev = first[:cut]
	err := json.Unmarshal([]byte(first[cut:]), st)
	for line := range strings.Lines(rest) {
		var lineErr error
		switch {
		case line[0] == 'f' && st.Run != nil:
			st.Run.Fence, lineErr = strconv.ParseInt(strings.TrimSpace(line[1:]), 10, 64)
		case line[0] == 'i':
			var item Item
			lineErr = json.Unmarshal([]byte(line[1:]), &item)
			st.Inbox = append(st.Inbox, item)
			st.Due = st.Due.Sooner(item.Ready)
		}
		err = errors.Join(err, lineErr)
	}
	if err != nil {
		return nil, fmt.Errorf("the state of job %q in Redis is damaged: %w", job, err)
	}
	st.Rev = strings.Clone(st.Rev) // or it would keep the whole reply alive
	return st, nil
}

// mustJSON encodes the package's own types, which cannot fail.
func mustJSON[T any](v T) []byte {
	data, err := json.Marshal(v)
	if err != nil {
		panic(err)
	}
	return data
}

// Loaded is a job's state, or why it could not be read.
type Loaded struct {
	State *State
	Err   error
}

var loadScript = script("epoch.lua", "load.lua")

// Load reads the states of jobs.
func (s *Store) Load(ctx context.Context, w Witness, jobs ...string) (View, []Loaded, error) {
	call := s.newCall(w, 0, len(jobs))
	for _, job := range jobs {
		call.Args = append(call.Args, job)
	}
	view, rows, err := s.eval(ctx, loadScript, call)
	states := make([]Loaded, len(rows))
	for i, row := range rows {
		states[i].State, states[i].Err = decodeState(jobs[i], row)
	}
	return view, states, err
}
