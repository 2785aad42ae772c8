package store

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/solocron/solocron/scheduler/internal/model"
)

// The stored form of a state is its revision, its format if it needs one, and its
// JSON. The first release expects JSON straight after the revision, so it refuses
// a state that has a format, and leaves it alone.
//
// Lua does not read the JSON, but appends lines to it: "f" and the fence of the
// run that it granted, "i" and an item for the inbox, "s" and a success that the job
// needs, or "c" and when it was called to a place in its pool. A line of "p" and an
// item that is postponed comes from a field of its own: see states.lua.

func postponedField(job string) string { return job + " postponed" }

func postponedLines(st *model.State) (lines []byte) {
	for i := range st.Postponed {
		lines = append(append(lines, "\np"...), encodeWithUnknown(st, &st.Postponed[i])...)
	}
	return lines
}

func decodeState(job, stored string) (*model.State, error) {
	st := &model.State{}
	if stored == "" {
		return st, nil
	}
	first, lines, _ := strings.Cut(stored, "\n")
	cut := min(model.IDLength, len(first))
	st.Rev = strings.Clone(first[:cut]) // or it would keep the whole reply alive
	object := strings.TrimLeft(first[cut:], "0123456789")
	if st.Format, _ = strconv.Atoi(first[cut : len(first)-len(object)]); st.TooNew() {
		return st, nil
	}

	var err error
	if first != "" { // The first release can delete a state, and leave what was postponed.
		err = decodeKeepingUnknown(st, object, st)
	}
	for line := range strings.Lines(lines) {
		err = errors.Join(err, applyLine(st, strings.TrimSuffix(line, "\n")))
	}
	if err != nil {
		return nil, fmt.Errorf("the state of job %q in Redis is damaged: %w", job, err)
	}
	return st, nil
}

func applyLine(st *model.State, line string) (err error) {
	switch {
	case strings.HasPrefix(line, "f"):
		if st.Run != nil {
			st.Run.Fence, err = strconv.ParseInt(line[1:], 10, 64)
		}
	case strings.HasPrefix(line, "i"):
		var item model.Item
		err = decodeKeepingUnknown(st, line[1:], &item)
		st.Inbox, st.Due = append(st.Inbox, item), st.Due.Sooner(item.Ready)
	case strings.HasPrefix(line, "s"):
		var success model.Success
		err = json.Unmarshal([]byte(line[1:]), &success)
		st.Reported, st.Due = append(st.Reported, success), st.Due.Sooner(success.Finished)
	case strings.HasPrefix(line, "c"):
		var at int64
		at, err = strconv.ParseInt(line[1:], 10, 64)
		if st.Called, st.Due = true, st.Due.Sooner(model.Millis(at)); st.Ticket != nil {
			st.Ticket.InLine = false
		}
	case strings.HasPrefix(line, "p"):
		var item model.Item
		err = decodeKeepingUnknown(st, line[1:], &item)
		st.Postponed = append(st.Postponed, item)
	default:
		unknownOf(st).Lines += "\n" + line
	}
	return err
}

// Loaded is a job's state, or why this replica cannot act on it.
type Loaded struct {
	State *model.State
	Err   error
}

// ErrTooNew is a state that only a later release may act on.
var ErrTooNew = errors.New("its state was written by a later release of solocron: upgrade this replica")

func load(job, stored string) Loaded {
	st, err := decodeState(job, stored)
	if err == nil && st.TooNew() {
		return Loaded{Err: ErrTooNew}
	}
	return Loaded{st, err}
}

var loadScript = epochScript(source("states.lua"), source("load.lua"))

// Load reads the states of jobs.
func (s *Store) Load(ctx context.Context, w model.Watermark, jobs ...string) (model.View, []Loaded, error) {
	call := s.newCall(w, 0, len(jobs))
	for _, job := range jobs {
		call.Args = append(call.Args, job)
	}
	view, rows, err := s.eval(ctx, loadScript, call)
	states := make([]Loaded, len(rows))
	for i, row := range rows {
		states[i] = load(jobs[i], row)
	}
	return view, states, err
}
