package store

import (
	"context"
	"encoding/json"
	"fmt"
)

// AllJobs is the scope of the pause of every job. No job can have that name.
const AllJobs = "*"

// A Pause stays in Redis once it is over, so that its ticks are never caught up.
type Pause struct {
	Since   Millis `json:"since"`
	Until   Millis `json:"until,omitempty"` // zero until it is resumed
	Reason  string `json:"reason,omitempty"`
	Changed Millis `json:"changed"` // the later change wins
}

// Holds reports whether the pause is in force.
func (p Pause) Holds(now Millis) bool { return p.Since != 0 && (p.Until == 0 || now < p.Until) }

// Pauses is every pause, by job or AllJobs. It is never modified.
type Pauses map[string]Pause

// Of returns the two pauses that bear on a job. Either may be zero.
func (ps Pauses) Of(job string) [2]Pause { return [2]Pause{ps[job], ps[AllJobs]} }

// Holding returns the pause that is in force for a job, if there is one.
func (ps Pauses) Holding(job string, now Millis) (Pause, bool) {
	for _, p := range ps.Of(job) {
		if p.Holds(now) {
			return p, true
		}
	}
	return Pause{}, false
}

var pausesScript = script("epoch.lua", "pauses.lua")

// Pauses reads every pause.
func (s *Store) Pauses(ctx context.Context, w Witness) (View, Pauses, error) {
	view, rows, err := s.eval(ctx, pausesScript, s.newCall(w, 0, 0))
	if err != nil {
		return View{}, nil, err
	}
	pauses := make(Pauses, len(rows)/2)
	for i := 0; i < len(rows); i += 2 {
		if err := pauses.add(rows[i], rows[i+1]); err != nil {
			return View{}, nil, err
		}
	}
	return view, pauses, nil
}

func (ps Pauses) add(scope, stored string) error {
	var p Pause
	if err := json.Unmarshal([]byte(stored), &p); err != nil {
		return fmt.Errorf("the pause of %q in Redis is damaged: %w", scope, err)
	}
	ps[scope] = p
	return nil
}

// SetPause stores a pause, unless its scope has one that changed later.
func (s *Store) SetPause(ctx context.Context, scope string, p Pause) error {
	call := s.newCall(Witness{}, 0, 3)
	call.Args = append(call.Args, scope, mustJSON(p), s.Hints())
	_, _, err := s.eval(ctx, pausesScript, call)
	return err
}
