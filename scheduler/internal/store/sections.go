package store

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/solocron/solocron/internal/jobname"
	"github.com/solocron/solocron/internal/runstatus"
	"github.com/solocron/solocron/scheduler/internal/model"
)

// A section is one kind of effect in a commit. In the call it is a count, and
// then that many rows of arguments.
type section struct {
	// name is how commit.lua refers to the section.
	name string
	// key names the key that each row has, if it has one.
	key string
	// columns names a row's arguments. The first is the job whose change the row belongs to.
	columns []string
	// add writes the rows that a change has in the section.
	add func(w *rowWriter, c *model.Change)
}

// sections is the one list of a commit's sections. The call is written from it,
// and commit.lua reads the call by it. The rows of every run pass text by pointer,
// which saves an allocation each.
var sections = []section{
	{"changes", "", []string{"job", "rev", "state", "due"}, func(w *rowWriter, c *model.Change) {
		c.New.Rev = NewID()
		due := "" // leaves the index as it is
		if c.Each != model.EachStored && (c.New.Due != c.Old.Due || len(c.Old.Inbox)+len(c.Old.Reported) > 0 || c.Old.Called) {
			due = strconv.FormatInt(int64(c.New.Due), 10)
		} else if c.Strayed || c.Old.Called {
			due = "0"
		}
		var state []byte // is empty for one that is removed
		if !c.Remove {
			state = w.state(c.New)
		}
		// The revision is copied, so that a call which is sent late compares the one that was decided on.
		w.row("", &c.Job, c.Old.Rev, state, due)
	}},
	{"postponements", "", []string{"job", "lines"}, func(w *rowWriter, c *model.Change) {
		if !slices.EqualFunc(c.Old.Postponed, c.New.Postponed, func(a, b model.Item) bool { return a.ID == b.ID }) {
			w.row("", c.Job, postponedLines(c.New))
		}
	}},
	{"indexes", "", []string{"job", "due", "listed", "busy"}, func(w *rowWriter, c *model.Change) {
		if due, listed, busy := indexMoves(c); c.Each != "" && due+listed+busy != "" {
			w.row("", c.Job, due, listed, busy)
		}
	}},
	{"purges", "history", []string{"job", "success", "cancel", "failure"}, func(w *rowWriter, c *model.Change) {
		if c.Purge {
			last := lastFields(c.Job)
			w.row(w.historyKey(c.Job), c.Job, last[0], last[1], last[2])
		}
	}},
	{"removals", "", []string{"job"}, func(w *rowWriter, c *model.Change) {
		if c.Remove {
			w.row("", c.Job)
		}
	}},
	{"reaps", "lock", []string{"job", "name", "run", "proof", "known"}, func(w *rowWriter, c *model.Change) {
		if r := c.Reap; r != nil {
			w.row(w.LockKey(r.Run.Lock), c.Job, r.Run.Lock, r.Run.ID, string(r.Proof), int64(r.Run.Expires))
		}
	}},
	{"releases", "lock", []string{"job", "name", "run", "token"}, func(w *rowWriter, c *model.Change) {
		if l := c.Release; l != nil {
			w.row(w.LockKey(l.Lock), &c.Job, &l.Lock, &l.Run, &l.Token)
		}
	}},
	{"restores", "lock", []string{"job", "name", "token", "number", "ttl", "run", "holder"}, func(w *rowWriter, c *model.Change) {
		if l := c.Restore; l != nil {
			w.row(w.LockKey(l.Lock), c.Job, l.Lock, l.Token, l.Fence, l.TTL.Milliseconds(), l.Run, l.Holder)
		}
	}},
	{"admissions", "", []string{"job", "pool", "limit", "ticket", "run", "ttl"}, func(w *rowWriter, c *model.Change) {
		if l := c.Grant; l != nil && l.Pool.Name != "" {
			since := c.New.Run.Started
			if t := c.Old.Ticket; t != nil && t.Pool == l.Pool.Name {
				since = t.Since
			}
			w.row("", c.Job, l.Pool.Name, l.Pool.Limit, ticketText(c.Job, since), l.Run, l.TTL.Milliseconds())
		}
	}},
	{"places", "", []string{"job", "pool", "verb", "subject", "ttl"}, func(w *rowWriter, c *model.Change) {
		for _, m := range poolMoves(c) {
			w.row("", c.Job, m.pool, m.verb, m.subject, m.ttl)
		}
	}},
	{"grants", "lock", []string{"job", "name", "token", "ttl", "who"}, func(w *rowWriter, c *model.Change) {
		if l := c.Grant; l != nil {
			w.row(w.LockKey(l.Lock), &c.Job, &l.Lock, &l.Token, l.TTL.Milliseconds(), l.Run+" "+l.Holder)
		}
	}},
	{"leaves", "", []string{"job", "name"}, func(w *rowWriter, c *model.Change) {
		if c.Leave != "" {
			w.row("", c.Job, c.Leave)
		}
	}},
	{"stops", "lock", []string{"job", "name", "run"}, func(w *rowWriter, c *model.Change) {
		if c.Stop {
			w.row(w.LockKey(c.New.Run.Lock), c.Job, c.New.Run.Lock, c.New.Run.ID)
		}
	}},
	{"records", "history", []string{"job", "record", "limit", "field"}, func(w *rowWriter, c *model.Change) {
		for i := range c.Records {
			r, field := &c.Records[i], ""
			if r.Latest {
				field = lastField(c.Job, r.Status)
			}
			w.row(w.historyKey(c.Job), &c.Job, w.record(r), w.historyLimit(c.Job, c.History), field)
		}
	}},
	{"archived", "archive", []string{"job", "id", "record"}, func(w *rowWriter, c *model.Change) {
		for i := 0; i < len(c.Records) && w.archives(c.Job); i++ {
			w.row(w.archiveKey(c.Job), c.Job, c.Records[i].ID, w.record(&c.Records[i]))
		}
	}},
	{"listed", "listings", []string{"job", "listing"}, func(w *rowWriter, c *model.Change) {
		for i := 0; i < len(c.Records) && w.archives(c.Job); i++ {
			w.row(w.listingsKey(c.Job, c.Records[i].Status), c.Job, listing(PlaceOf(&c.Records[i])))
		}
	}},
	{"mentions", "", []string{"job", "mention"}, func(w *rowWriter, c *model.Change) {
		if c.Each == "" {
			return
		}
		for i := range c.Records {
			w.row("", c.Job, mention(c, &c.Records[i]))
		}
		if run := c.New.Run; run != nil && (c.Old.Run == nil || c.Old.Run.Seq != run.Seq) {
			w.row("", c.Job, mention(c, new(run.Record(runstatus.Running))))
		}
		if streak := c.New.Streak; streak != nil && (c.Old.Streak == nil || c.Old.Streak.Seq != streak.Seq) {
			w.row("", c.Job, mention(c, streak))
		}
	}},
	{"prunes", "outputs", []string{"job", "all"}, func(w *rowWriter, c *model.Change) {
		if c.Purge || c.Each == model.EachStored && len(c.Records) > 0 {
			w.row(w.outputKey(c.Job), c.Job, c.Purge)
		}
	}},
	{"outputs", "outputs", []string{"job", "run", "output"}, func(w *rowWriter, c *model.Change) {
		if c.Output != nil {
			w.row(w.outputKey(c.Job), c.Job, c.Release.Run, c.Output)
		}
	}},
	{"alerts", "", []string{"job", "alert", "group"}, func(w *rowWriter, c *model.Change) {
		for _, alert := range c.Alerts {
			group := "" // is what an instance's alert is counted under
			if job, _ := jobname.Split(c.Job); c.Each != "" && alert.Notifier != "" {
				group = job + " " + string(alert.Kind) + " " + alert.Notifier
			}
			w.row("", c.Job, mustJSON(alert), group)
		}
	}},
	{"chains", "", []string{"job", "child", "rev", "line"}, func(w *rowWriter, c *model.Change) {
		for _, chain := range c.Chains {
			w.row("", c.Job, chain.Job, NewID(), "i"+string(mustJSON(chain.Item)))
		}
		for _, report := range c.Reports {
			w.row("", c.Job, report.Job, NewID(), "s"+string(mustJSON(report.Success)))
		}
	}},
	{"hints", "", []string{"job"}, func(w *rowWriter, c *model.Change) {
		if c.Hint {
			w.row("", c.Job)
		}
	}},
}

// sectionLayout returns the Lua that tells commit.lua the order and the shape of the sections.
func sectionLayout() string {
	var lua strings.Builder
	lua.WriteString("local batch = {}\nlocal function readSections(read)\n")
	for _, s := range sections {
		fmt.Fprintf(&lua, "  batch.%s = read(%d, %t)\n", s.name, len(s.columns), s.key != "")
	}
	return lua.String() + "end\n"
}
