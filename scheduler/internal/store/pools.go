package store

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/redis/go-redis/v9"

	"github.com/solocron/solocron/internal/lease"
	"github.com/solocron/solocron/scheduler/internal/model"
)

// usePools gives a call the keys that pools.lua reads, if it needs them.
func (s *Store) usePools(call *lease.Call, needed bool) {
	if call.Args = append(call.Args, needed); needed {
		call.Keys = append(call.Keys, s.pools, s.poolLines)
	}
}

// ticketText returns what orders a job in its pool's line.
func ticketText(job string, since model.Millis) string { return fmt.Sprintf("%015d %s", since, job) }

// A poolMove is an effect of a change on a pool, other than a grant. commit.lua knows the verbs by their text.
type poolMove struct {
	pool, verb string
	// subject is a run or a ticket.
	subject string
	ttl     int64
}

// poolMoves lists those that follow from a change.
func poolMoves(c *model.Change) (moves []poolMove) {
	if r := c.Reap; r != nil && r.Run.Pool != "" {
		moves = append(moves, poolMove{r.Run.Pool, "vacate", r.Run.ID, 0})
	}
	if l := c.Release; l != nil && l.Pool.Name != "" {
		moves = append(moves, poolMove{l.Pool.Name, "vacate", l.Run, 0})
	}
	if l := c.Restore; l != nil && l.Pool.Name != "" {
		moves = append(moves, poolMove{l.Pool.Name, "occupy", l.Run, l.TTL.Milliseconds()})
	}
	if old, t := c.Old.Ticket, c.New.Ticket; old != nil && (t == nil || *t != *old) {
		moves = append(moves, poolMove{old.Pool, "leave", ticketText(c.Job, old.Since), 0})
	}
	if t := c.New.Ticket; c.New.InLine() { // To join again does no harm, and mends a line that someone has deleted.
		moves = append(moves, poolMove{t.Pool, "join", ticketText(c.Job, t.Since), 0})
	}
	return moves
}

func touchesPool(c *model.Change) bool {
	return c.Grant != nil && c.Grant.Pool.Name != "" || len(poolMoves(c)) > 0
}

// placeHolders returns the runs that have a place in a pool, in order, given what pools.lua stores for it.
func placeHolders(stored string, now model.Millis) (runs []string) {
	words := strings.Fields(stored)
	for i := 1; i+1 < len(words); i += 3 {
		if expiry, _ := strconv.ParseInt(words[i+1], 10, 64); words[i][0] != '?' && model.Millis(expiry) >= now {
			runs = append(runs, words[i])
		}
	}
	slices.Sort(runs)
	return runs
}

// A Waiter is a job in the line for a pool.
type Waiter struct {
	Job   string
	Since model.Millis
}

// PoolLines returns the first n in the line for each of some pools.
func (s *Store) PoolLines(ctx context.Context, pools []string, n int) (map[string][]Waiter, error) {
	pipe, answers := s.Client.Pipeline(), make([]*redis.StringSliceCmd, len(pools))
	for i, pool := range pools {
		answers[i] = pipe.ZRangeByLex(ctx, s.poolLines, &redis.ZRangeBy{Min: "[" + pool + "\x00", Max: "(" + pool + "\x01", Count: int64(n)})
	}
	if _, err := pipe.Exec(ctx); err != nil {
		return nil, err
	}
	lines := make(map[string][]Waiter, len(pools))
	for i, pool := range pools {
		for _, entry := range answers[i].Val() {
			text, job, _ := strings.Cut(entry[len(pool)+1:], " ")
			since, _ := strconv.ParseInt(text, 10, 64) // ticketText wrote it
			lines[pool] = append(lines[pool], Waiter{job, model.Millis(since)})
		}
	}
	return lines, nil
}
