package model

import (
	"strings"
	"time"

	"github.com/solocron/solocron/internal/runstatus"
)

// A Record is an entry in a job's history. A later one with the same ID corrects it.
type Record struct {
	ID string `json:"id"`
	// Seq orders the history.
	Seq int64 `json:"seq"`

	// These are as in the item that the record is of.
	Tick    Millis            `json:"tick"`
	Through Millis            `json:"through,omitempty"`
	More    int64             `json:"more,omitempty"`
	Attempt int               `json:"attempt"`
	Cause   Cause             `json:"cause"`
	By      string            `json:"by,omitempty"`
	Params  map[string]string `json:"params,omitempty"`
	Parents []string          `json:"parents,omitempty"`

	Status   runstatus.Status `json:"status"`
	Replica  string           `json:"replica,omitempty"`
	Fence    int64            `json:"fence,omitempty"`
	Started  Millis           `json:"started,omitempty"`
	Finished Millis           `json:"finished,omitempty"`
	Exit     *int             `json:"exit,omitempty"`
	Error    string           `json:"error,omitempty"`
	// Retry is the id of the attempt that was queued after this one.
	Retry string `json:"retry,omitempty"`
	// Children has the ids of the runs that this one chained.
	Children []string `json:"children,omitempty"`
	// Waited is how long the run waited for a place in its pool.
	Waited time.Duration `json:"waited,omitempty"`
	// Used is zero unless the run had a command whose end was seen.
	Used Usage `json:"used,omitzero"`

	// Latest keeps the record beyond the history's limit, as the last of its kind.
	Latest bool `json:"-"`
}

// Usage is what the commands of a run have used.
type Usage struct {
	CPU    time.Duration `json:"cpu"`
	MaxRSS int64         `json:"rss"`
}

// Record describes an item that has not started.
func (it Item) Record(status runstatus.Status) Record {
	return Record{
		ID: it.ID, Tick: it.Tick, Through: it.Through, More: it.More, Attempt: it.Attempt, Cause: it.Cause,
		By: it.By, Params: it.Params, Parents: it.Parents(), Status: status,
	}
}

// Record describes a run that has started.
func (l *LiveRun) Record(status runstatus.Status) Record {
	r := l.Item.Record(status)
	r.Seq, r.Replica, r.Fence, r.Started, r.Waited = l.Seq, l.Replica, l.Fence, l.Started, l.Waited
	return r
}

// An Outcome is how a run ended, as its own replica saw it.
type Outcome struct {
	Status   runstatus.Status
	Error    string
	Exit     *int
	Finished Millis
	Used     Usage
	// CutShort says that a failure was not the task's own doing: something killed it.
	CutShort bool
	// Final says that no retry would mend a failure.
	Final bool
	// RetryAfter is the least wait before a retry, if the task was told one.
	RetryAfter time.Duration
	// NotStarted says that the replica lacked the means to start the task, so no attempt was made.
	NotStarted bool
}

// ErrorText returns an error's text, cut to a size that is fit to store.
func ErrorText(err error) string {
	const limit = 2000
	text := err.Error()
	if len(text) > limit {
		text = text[:limit] + "…"
	}
	return strings.ToValidUTF8(text, "\uFFFD")
}
