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

	"github.com/solocron/solocron/scheduler/internal/model"
)

// A Heartbeat says that a replica is alive.
type Heartbeat struct {
	ID   string
	Info model.MemberInfo
	// LongestTTL bounds the TTL of any lease that the replica holds or could take.
	LongestTTL time.Duration
	// Announce has the other replicas beat now, so that they hear of a change.
	Announce bool
	// Grace is how long after its due time a job counts as overdue.
	Grace time.Duration
	// Confirm is how long to wait for Redis's replicas.
	Confirm time.Duration
	CheckIn *CheckIn
	// Pools has the limit that holds for each of the replica's pools.
	Pools map[string]int
}

// A CheckIn answers a roll call with what a replica knew before it opened.
type CheckIn struct {
	Before  model.Watermark
	Fence   int64
	Members model.Members
	Pauses  model.Pauses
}

func (c *CheckIn) encode() []byte {
	if c == nil {
		return nil
	}
	members, pauses := map[string]string{}, map[string]string{}
	for _, m := range c.Members {
		members[m.ID] = m.Stored
	}
	for scope, p := range c.Pauses {
		pauses[scope] = p.Stored
	}
	return mustJSON(struct {
		Epoch   int64             `json:"epoch,string"`
		Seen    int64             `json:"seen,string"`
		Fence   int64             `json:"fence,string"`
		Members map[string]string `json:"members"`
		Pauses  map[string]string `json:"pauses"`
	}{c.Before.Epoch, c.Before.Seen, c.Fence, members, pauses})
}

// A HeartbeatReply tells a replica who else there is, and what waits to be done.
type HeartbeatReply struct {
	Members model.Members
	// NextDue is the earliest due time that is not overdue.
	NextDue model.Millis
	// AlertsDue says that the outbox has alerts to deliver.
	AlertsDue bool
	// Overdue is the newest page of what is overdue.
	Overdue DuePage
}

var heartbeatScript = epochScript(source("tally.lua"), source("pools.lua"), source("heartbeat.lua"))

// Beat sends a heartbeat. With ErrStale, which means that the epoch is not the
// caller's, the view is valid, and with lease.ErrUnconfirmed the reply too.
func (s *Store) Beat(ctx context.Context, w model.Watermark, b Heartbeat) (model.View, HeartbeatReply, error) {
	call := s.newCall(w, 4, 9+2*len(b.Pools))
	call.Keys = append(call.Keys, s.tallies, s.tallyTimes)
	call.Args = append(call.Args, b.ID, b.LongestTTL.Milliseconds(), mustJSON(b.Info), s.Hints(), b.Announce, b.Grace.Milliseconds(), duePageSize, b.CheckIn.encode())
	s.usePools(call, len(b.Pools) > 0)
	for name, limit := range b.Pools {
		call.Args = append(call.Args, name, limit)
	}
	call.Confirm = b.Confirm
	view, rows, err := s.eval(ctx, heartbeatScript, call)
	if view.Epoch == 0 {
		return model.View{}, HeartbeatReply{}, err
	}
	if len(rows) == 0 {
		return view, HeartbeatReply{}, ErrStale
	}
	reply, parseErr := parseHeartbeatReply(rows)
	return view, reply, cmp.Or(parseErr, err)
}

func parseHeartbeatReply(rows []string) (HeartbeatReply, error) {
	n, err := numbers(rows[:4]...)
	if err != nil {
		return HeartbeatReply{}, err
	}
	reply := HeartbeatReply{NextDue: model.Millis(n[0]), AlertsDue: n[1] == 1}
	members, overdue := rows[4:4+2*n[3]], rows[4+2*n[3]:]
	for i := 0; i < len(members); i += 2 {
		m, memberErr := parseMember(members[i], members[i+1])
		reply.Members, err = append(reply.Members, m), errors.Join(err, memberErr)
	}
	page := &reply.Overdue
	for i := 0; i < len(overdue); i += 2 {
		due, dueErr := strconv.ParseInt(overdue[i+1], 10, 64)
		page.Entries, err = append(page.Entries, DueEntry{overdue[i], model.Millis(due)}), errors.Join(err, dueErr)
	}
	page.Older = n[2] - int64(len(page.Entries))
	return reply, err
}

// parseMember reads what epoch.lua's putMember wrote.
func parseMember(id, stored string) (model.Member, error) {
	fields := strings.SplitN(stored, " ", 5)
	n, err := numbers(fields[:len(fields)-1]...)
	if err != nil || len(n) != 4 {
		return model.Member{}, fmt.Errorf("member %s in Redis is damaged", id)
	}
	m := model.Member{
		ID: id, Stored: stored, LastLease: model.Millis(n[0]), Seen: model.Millis(n[1]), Joined: model.Millis(n[2]),
		LongestTTL: time.Duration(n[3]) * time.Millisecond,
	}
	return m, json.Unmarshal([]byte(fields[4]), &m.MemberInfo)
}

// Leave takes a replica off the list of members.
func (s *Store) Leave(ctx context.Context, id string) error {
	return s.Client.HDel(ctx, s.members, id).Err()
}
