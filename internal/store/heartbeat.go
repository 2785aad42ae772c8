package store

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"
)

// About is what a replica says of itself.
type About struct {
	Name        string            `json:"name"`
	Version     string            `json:"version,omitempty"`
	Labels      map[string]string `json:"labels,omitempty"`
	Started     Millis            `json:"started"`
	Running     int               `json:"running,omitempty"`
	Full        bool              `json:"full,omitempty"`
	Draining    bool              `json:"draining,omitempty"`
	ClockOffset int64             `json:"clock_offset,omitempty"`
	ConfigHash  string            `json:"config_hash"`
	ConfigSince Millis            `json:"config_since"`
	Drifted     Millis            `json:"drifted,omitempty"` // until when it knows of members with other jobs
	Strays      bool              `json:"strays,omitempty"`  // it has a run whose lock or TTL is not its config's
	ConfigError string            `json:"config_error,omitempty"`
}

// A Member is a replica as Redis lists it.
type Member struct {
	About
	ID     string
	Busy   Millis // when it last took or renewed a lease
	Seen   Millis
	Joined Millis
	Keep   time.Duration // the longest TTL of a lease that it could hold

	stored string
}

func parseMember(id, value string) (Member, error) {
	fields := strings.SplitN(value, " ", 5)
	n, err := numbers(fields[:len(fields)-1]...)
	if err != nil || len(n) != 4 {
		return Member{}, fmt.Errorf("member %s in Redis is damaged", id)
	}
	m := Member{stored: value, ID: id, Busy: Millis(n[0]), Seen: Millis(n[1]), Joined: Millis(n[2]), Keep: Millis(n[3]).Sub(0)}
	return m, json.Unmarshal([]byte(fields[4]), &m.About)
}

// A Beat is one heartbeat.
type Beat struct {
	ID       string
	About    About
	Keep     time.Duration
	Announce bool          // have the other replicas beat now, to hear of a change
	Grace    time.Duration // what is due counts as overdue after this
	Confirm  time.Duration // how long to wait for Redis's replicas
	CheckIn  *CheckIn
}

// A CheckIn answers a roll call with what a replica knew before it opened.
type CheckIn struct {
	Before  Witness
	Fence   int64
	Members []Member
	Pauses  Pauses
}

func (c *CheckIn) encode() []byte {
	if c == nil {
		return nil
	}
	members, pauses := map[string]string{}, map[string]string{}
	for _, m := range c.Members {
		members[m.ID] = m.stored
	}
	for scope, p := range c.Pauses {
		pauses[scope] = string(mustJSON(p))
	}
	return mustJSON(struct {
		Epoch   int64             `json:"epoch,string"`
		Seen    int64             `json:"seen,string"`
		Fence   int64             `json:"fence,string"`
		Members map[string]string `json:"members"`
		Pauses  map[string]string `json:"pauses"`
	}{c.Before.Epoch, c.Before.Seen, c.Fence, members, pauses})
}

// A Pulse is the answer to a heartbeat.
type Pulse struct {
	Members []Member
	NextDue Millis // the earliest due time that is not overdue
	Alerts  bool   // some wait for delivery
	Overdue Page   // the newest
}

// A Page is part of the index of due times, oldest first. Reading pages from
// the newest down misses nothing, though entries leave the index meanwhile.
type Page struct {
	Entries []Entry
	Below   int64 // how many older ones there are
}

// An Entry is a job in the index of due times.
type Entry struct {
	Job string
	Due Millis
}

const pageSize = 256

var heartbeatScript = script("epoch.lua", "heartbeat.lua")

// Heartbeat says that a replica is alive. With ErrStale, which means that the
// epoch is not the caller's, the view is valid, and with lease.ErrUnconfirmed the
// pulse too.
func (s *Store) Heartbeat(ctx context.Context, w Witness, b Beat) (View, Pulse, error) {
	channel := ""
	if b.Announce {
		channel = s.Hints()
	}
	call := s.newCall(w, 0, 7)
	call.Args = append(call.Args, b.ID, b.Keep.Milliseconds(), mustJSON(b.About), channel, b.Grace.Milliseconds(), pageSize, b.CheckIn.encode())
	call.Confirm = b.Confirm
	view, rows, err := s.eval(ctx, heartbeatScript, call)
	if view.Epoch == 0 {
		return View{}, Pulse{}, err
	}
	if len(rows) == 0 {
		return view, Pulse{}, ErrStale
	}
	pulse, parseErr := parsePulse(rows)
	return view, pulse, cmp.Or(parseErr, err)
}

func parsePulse(rows []string) (Pulse, error) {
	n, err := numbers(rows[:4]...)
	if err != nil {
		return Pulse{}, err
	}
	pulse := Pulse{NextDue: Millis(n[0]), Alerts: n[1] == 1}
	members, overdue := rows[4:4+2*n[3]], rows[4+2*n[3]:]
	for i := 0; i < len(members); i += 2 {
		m, memberErr := parseMember(members[i], members[i+1])
		pulse.Members, err = append(pulse.Members, m), errors.Join(err, memberErr)
	}
	for i := 0; i < len(overdue); i += 2 {
		due, dueErr := strconv.ParseInt(overdue[i+1], 10, 64)
		pulse.Overdue.Entries, err = append(pulse.Overdue.Entries, Entry{overdue[i], Millis(due)}), errors.Join(err, dueErr)
	}
	pulse.Overdue.Below = n[2] - int64(len(pulse.Overdue.Entries))
	return pulse, err
}

// PageBelow returns the next older page of the index.
func (s *Store) PageBelow(ctx context.Context, below int64) (Page, error) {
	page := Page{Below: max(below-pageSize, 0)}
	entries, err := s.Client.ZRangeWithScores(ctx, s.due, page.Below, below-1).Result()
	for _, entry := range entries {
		job, _ := entry.Member.(string)
		page.Entries = append(page.Entries, Entry{job, Millis(entry.Score)})
	}
	return page, err
}

// Leave takes a replica off the list of members.
func (s *Store) Leave(ctx context.Context, id string) error {
	return s.Client.HDel(ctx, s.members, id).Err()
}
