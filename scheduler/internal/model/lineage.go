package model

import "github.com/solocron/solocron/internal/runstatus"

// MaxChildren is the most chained runs that a record names.
const MaxChildren = 100

// A Root is the request with which a chain of runs began. The zero value is a tick.
type Root struct {
	// Backfill is the id of a backfill.
	Backfill string `json:"backfill,omitempty"`
	Manual   bool   `json:"manual,omitempty"`
}

// Began returns the request that the item stems from, however long the chain between them.
func (it Item) Began() Root {
	switch it.Cause {
	case ByBackfill:
		return Root{Backfill: it.Origin}
	case ByHand:
		return Root{Manual: true}
	default:
		return it.Root
	}
}

// Parents returns the ids of the runs that the item follows.
func (it Item) Parents() []string {
	if it.Cause == ByChain && len(it.Joins) == 0 {
		return []string{it.Origin}
	}
	return it.Joins
}

// ParentStatus returns how those runs ended.
func (it Item) ParentStatus() runstatus.Status {
	if it.Failure != "" {
		return it.Failure
	}
	return runstatus.Succeeded
}

// A Success is word of a run that has succeeded, for a job that needs it.
type Success struct {
	Run  string `json:"run"`
	Tick Millis `json:"tick"`
	// Next is the following tick of the run's job, or zero if it has none.
	Next     Millis `json:"next,omitempty"`
	Finished Millis `json:"finished"`
	Root     Root   `json:"root,omitzero"`
	// Series and Epoch are as in an item.
	Series bool  `json:"series,omitempty"`
	Epoch  int64 `json:"epoch"`
}

// Job returns the job or the instance that has succeeded.
func (s Success) Job() string { return JobOf(s.Run) }

// Backfilled reports whether the run stems from a backfill.
func (s Success) Backfilled() bool { return s.Root.Backfill != "" }
