package store

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"strconv"
	"time"

	"github.com/solocron/solocron/internal/lease"
)

// A Change replaces a job's state, with effects that stand or fall with it.
type Change struct {
	Job      string
	Old, New *State // Commit gives New its revision, and its run's fence

	Reap    *Reap
	Release *lease.Grant
	Restore *lease.Grant
	Grant   *lease.Grant // for New.Run
	Leave   string       // the lock that the job no longer waits for
	Stop    bool         // ask New.Run to stop
	Hint    bool         // tell the job's first choice that there is work now

	Records []Record
	History int
	Output  []byte // of the run that Release ends
	Alerts  []Alert
	Chains  []Chain
}

// A Reap declares a run over. It fails while the run's lease is alive.
type Reap struct {
	Run *Live
	// Restored is a run that came back from a snapshot and that nobody put back.
	// Its lease came back with it, and does not count.
	Restored bool
}

// A Chain is an item for another job's inbox.
type Chain struct {
	Job  string
	Item Item
}

// A Batch is changes decided together, at most one to a job.
type Batch struct {
	Changes []*Change

	// The batch is stale if Redis's clock is short of Decided, or, unless they are
	// zero, if the view's version or the time at which the member joined differ.
	Decided Millis
	Version int64
	Member  string
	Joined  Millis

	Confirm time.Duration // how long to wait for Redis's replicas
}

// A Result is what became of a change. If all its fields are zero, it was applied.
type Result struct {
	Conflict *State // the state was no longer Old, but this
	Blocked  Millis // a lease that lasts until then is in the way of Grant or Reap
	Err      error
}

// ErrStale is a batch that was decided on a view that no longer holds.
var ErrStale = errors.New("the view is stale")

var commitScript = script("epoch.lua", "commit.lua")

// Commit applies a batch. With ErrStale the view is valid, and with
// lease.ErrUnconfirmed the results too.
//
// It returns when ctx is done, and does not touch the batch after that.
func (s *Store) Commit(ctx context.Context, w Witness, b Batch) (View, []Result, error) {
	call := s.commitCall(w, b)
	type reply struct {
		view View
		rows []string
	}
	r, err := lease.Await(ctx, func() (reply, error) {
		view, rows, err := s.eval(ctx, commitScript, call)
		return reply{view, rows}, err
	})
	if r.view.Epoch == 0 {
		return View{}, nil, err
	}
	if len(r.rows) == 0 {
		return r.view, nil, ErrStale
	}
	results := make([]Result, len(r.rows))
	for i, row := range r.rows {
		results[i] = b.Changes[i].result(row)
	}
	return r.view, results, err
}

func (c *Change) result(row string) (r Result) {
	switch {
	case row == "":
	case row[0] == 'c':
		r.Conflict, r.Err = decodeState(c.Job, row[1:])
	case row[0] == 'f':
		c.Grant.Fence, r.Err = strconv.ParseInt(row[1:], 10, 64)
		c.New.Run.Fence = c.Grant.Fence
	default:
		var until int64
		until, r.Err = strconv.ParseInt(row[1:], 10, 64)
		r.Blocked = Millis(until)
	}
	return r
}

// commitCall lays a batch out in the sections that commit.lua reads.
func (s *Store) commitCall(w Witness, b Batch) *lease.Call {
	call := s.newCall(w, 2*len(b.Changes), 16+12*len(b.Changes))
	call.Confirm = b.Confirm
	version := ""
	if b.Version != 0 {
		version = strconv.FormatInt(b.Version, 10)
	}
	call.Args = append(call.Args, version, int64(b.Decided), b.Member, int64(b.Joined), s.Hints())

	// One buffer holds all the JSON, which is most of what a run allocates.
	buffer := bytes.NewBuffer(make([]byte, 0, 448*len(b.Changes)))
	encoder := json.NewEncoder(buffer)
	rows := 0
	row := func(key string, args ...any) {
		if key != "" {
			call.Keys = append(call.Keys, key)
		}
		call.Args = append(call.Args, args...)
		rows++
	}
	section := func(add func(c *Change)) {
		count := len(call.Args)
		call.Args, rows = append(call.Args, 0), 0
		for _, c := range b.Changes {
			add(c)
		}
		call.Args[count] = rows
	}

	section(func(c *Change) {
		c.New.Rev = NewID()
		due := ""
		if c.New.Due != c.Old.Due || len(c.Old.Inbox) > 0 {
			due = strconv.FormatInt(int64(c.New.Due), 10)
		}
		row("", c.Job, c.Old.Rev, appendJSON(buffer, encoder, c.New.Rev, c.New), due)
	})
	section(func(c *Change) {
		if r := c.Reap; r != nil {
			row(s.LockKey(r.Run.Lock), c.Job, r.Run.Lock, r.Run.ID, r.Restored)
		}
	})
	section(func(c *Change) {
		if g := c.Release; g != nil {
			row(s.LockKey(g.Lock), c.Job, g.Lock, g.Run, g.Token)
		}
	})
	section(func(c *Change) {
		if g := c.Restore; g != nil {
			row(s.LockKey(g.Lock), c.Job, g.Lock, g.Token, g.Fence, g.TTL.Milliseconds(), g.Run, g.Holder)
		}
	})
	section(func(c *Change) {
		if g := c.Grant; g != nil {
			row(s.LockKey(g.Lock), c.Job, g.Lock, g.Token, g.TTL.Milliseconds(), g.Run+" "+g.Holder)
		}
	})
	section(func(c *Change) {
		if c.Leave != "" {
			row("", c.Job, c.Leave)
		}
	})
	section(func(c *Change) {
		if c.Stop {
			row(s.LockKey(c.New.Run.Lock), c.Job, c.New.Run.Lock, c.New.Run.ID)
		}
	})
	section(func(c *Change) {
		for i := range c.Records {
			r, field := &c.Records[i], ""
			if r.Latest {
				field = lastField(c.Job, r.Status)
			}
			row(s.historyKey(c.Job), c.Job, appendJSON(buffer, encoder, "", r), c.History, field)
		}
	})
	section(func(c *Change) {
		if c.Output != nil {
			row(s.outputKey(c.Job), c.Job, c.Release.Run, c.Output)
		}
	})
	section(func(c *Change) {
		for _, alert := range c.Alerts {
			row("", c.Job, mustJSON(alert))
		}
	})
	section(func(c *Change) {
		for _, chain := range c.Chains {
			row("", c.Job, chain.Job, NewID(), mustJSON(chain.Item))
		}
	})
	section(func(c *Change) {
		if c.Hint {
			row("", c.Job)
		}
	})
	return call
}

// appendJSON adds a prefix and v's JSON to the buffer that encoder writes, and returns that part.
func appendJSON[T State | Record](buffer *bytes.Buffer, encoder *json.Encoder, prefix string, v *T) []byte {
	start := buffer.Len()
	buffer.WriteString(prefix)
	if err := encoder.Encode(v); err != nil {
		panic(err) // neither type can fail
	}
	return buffer.Bytes()[start : buffer.Len()-len("\n")]
}

var renewScript = script("epoch.lua", "renew.lua")

// Renew renews the leases of runs, and puts back those that a loss has taken.
func (s *Store) Renew(ctx context.Context, w Witness, member string, leases []*lease.Lease) (View, []lease.Verdict, error) {
	call := s.newCall(w, len(leases), 1+7*len(leases))
	call.Args = append(call.Args, member)
	if deadline, ok := ctx.Deadline(); ok {
		call.Confirm = time.Until(deadline) / 2
	}
	for _, l := range leases {
		call.Keys = append(call.Keys, s.LockKey(l.Lock))
		call.Args = append(call.Args, l.Lock, l.Token, l.Fence, l.TTL.Milliseconds(), l.Run, l.Holder, l.Restored.Load())
	}
	view, rows, err := s.eval(ctx, renewScript, call)
	verdicts := make([]lease.Verdict, len(rows))
	for i, row := range rows {
		verdicts[i] = lease.Verdict(row)
		leases[i].Restored.Store(view.Epoch)
	}
	return view, verdicts, err
}
