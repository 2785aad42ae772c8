package engine

import (
	"github.com/solocron/solocron/internal/lease"
	"github.com/solocron/solocron/scheduler/internal/model"
	"github.com/solocron/solocron/scheduler/internal/policy"
)

// spares holds plans that are done with, for later plans to overwrite. A run takes
// two, and fresh ones would be a third of all that it allocates.
//
// A plan whose commit has failed is never put here: its slot keeps it, and a call
// that has timed out may still be reading it.
type spares []*policy.Plan

// take returns a plan, or nil if there is none.
func (s *spares) take() (plan *policy.Plan) {
	if last := len(*s) - 1; last >= 0 {
		plan, *s = (*s)[last], (*s)[:last]
	}
	return plan
}

// put takes a plan. Its New will be overwritten, so that becomes whichever of its two states the slot has not kept.
func (s *spares) put(plan *policy.Plan, unused *model.State) {
	if len(*s) < lease.BatchSize {
		plan.New, *s = unused, append(*s, plan)
	}
}
