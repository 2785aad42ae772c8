package store

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/solocron/solocron/internal/lease"
	"github.com/solocron/solocron/scheduler/internal/model"
)

// A Batch is changes that were decided together, at most one to a job.
type Batch struct {
	Changes []*model.Change

	// The batch is stale if Redis's clock is short of Decided, or, unless they are
	// zero, if the view's version or the time at which the member joined differ.
	Decided model.Millis
	Version int64
	Member  string
	Joined  model.Millis

	// Confirm is how long to wait for Redis's replicas.
	Confirm time.Duration
	// Audit is nil, or has each change's entry for the audit trail, which may be zero.
	Audit []model.AuditEntry
}

// A Result is what became of a change. If all its fields are zero, it was applied.
type Result struct {
	// Conflict is the job's state, if that was no longer the change's Old.
	Conflict *model.State
	// Blocked is the expiry of a lease that is in the way of Grant or Reap.
	Blocked model.Millis
	// PoolFull says that Grant found no place in its pool.
	PoolFull bool
	Err      error
}

// ErrStale is a call that was made on a view that no longer holds.
var ErrStale = errors.New("the view is stale")

var commitSources = []string{
	fmt.Sprintf("local RECENT = %d\n", MaxRecent), sectionLayout(),
	source("states.lua"), source("families.lua"), source("tally.lua"), source("pools.lua"), source("commit.lua"),
}

var commitScript = epochScript(commitSources...)

// Commit applies a batch. With ErrStale the view is valid, and with
// lease.ErrUnconfirmed the results too.
//
// It returns when ctx is done. The call may then still be reading the batch.
func (s *Store) Commit(ctx context.Context, w model.Watermark, b Batch) (model.View, []Result, error) {
	writer := rowWriters.Get().(*rowWriter)
	call := writer.reset(s, w)
	call.Confirm = b.Confirm
	version := ""
	if b.Version != 0 {
		version = strconv.FormatInt(b.Version, 10)
	}
	call.Args = append(call.Args, version, int64(b.Decided), b.Member, int64(b.Joined), s.Hints())
	s.appendFamilies(call, b.Changes)
	s.usePools(call, slices.ContainsFunc(b.Changes, touchesPool))
	writer.writeSections(b.Changes)
	script := s.withAudit(call, b.Audit)

	type reply struct {
		view model.View
		rows []string
	}
	r, err := lease.Await(ctx, func() (reply, error) {
		view, rows, err := s.eval(ctx, script, call)
		return reply{view, rows}, err
	})
	if r.view.Epoch == 0 {
		return model.View{}, nil, err
	}
	rowWriters.Put(writer) // Redis has answered, so nothing reads the call any more.
	if len(r.rows) == 0 {
		return r.view, nil, ErrStale
	}
	results := make([]Result, len(r.rows))
	for i, row := range r.rows {
		results[i] = parseResult(b.Changes[i], row)
	}
	return r.view, results, err
}

func parseResult(c *model.Change, row string) (r Result) {
	switch {
	case row == "":
	case row == "p":
		r.PoolFull = true
	case row[0] == 'c':
		present := load(c.Job, row[1:])
		r.Conflict, r.Err = present.State, present.Err
	case row[0] == 'b':
		var until int64
		until, r.Err = strconv.ParseInt(row[1:], 10, 64)
		r.Blocked = model.Millis(until)
	default:
		c.New.Run.Fence, r.Err = strconv.ParseInt(row, 10, 64)
	}
	return r
}
