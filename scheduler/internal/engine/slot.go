package engine

import (
	"context"

	"github.com/cespare/xxhash/v2"

	"github.com/solocron/solocron/scheduler/internal/jobset"
	"github.com/solocron/solocron/scheduler/internal/model"
	"github.com/solocron/solocron/scheduler/internal/policy"
	"github.com/solocron/solocron/scheduler/internal/runner"
)

// A phase is how a job stands on this replica.
//
//	idle → claiming → running → finishing → idle
//	         ↓   ↑       ↓   ↑   ↓   ↑
//	      unconfirmed     restoring
//	         ↓
//	        idle
type phase uint8

const (
	// In idle the replica has neither a claim nor a run of the job.
	idle phase = iota
	// In claiming a claim is on its way to Redis.
	claiming
	// In unconfirmed a claim was sent and started no run. Redis may have applied
	// it, or may yet, so the next step sends it again or undoes it.
	unconfirmed
	// In running the task executes.
	running
	// In restoring a roll call has opened, and Redis must be told of the run again.
	restoring
	// In finishing the task has returned, and its end is yet to be recorded.
	finishing
)

// A slot is what the loop keeps for one job.
type slot struct {
	job  *jobset.Job
	hash uint64 // of the job's name

	// visitor says that the slot has no timer, and goes once it has nothing to do.
	visitor bool
	// reserved says that a feed has put the instance off in its index.
	reserved bool

	phase phase
	claim claim    // is set while claiming or unconfirmed
	run   *attempt // is set while running, restoring or finishing

	// state is the job's state as last seen, or nil if it must be read.
	state *model.State
	// unanswered is the last plan, if Redis may have applied it without saying so.
	unanswered *policy.Plan
	// unreadable says that the state could not be read, and that the log has said so.
	unreadable bool
	lastStep   model.Millis

	// tick is the next tick's due time, and wake that of any other work.
	tick, wake model.Millis
	timer      int  // is one more than the slot's place among the timers, or 0
	lane       lane // is where the slot waits for a step, or 0
	deferred   bool // says that the slot waits for room to run
}

func newSlot(job *jobset.Job) *slot { return &slot{job: job, hash: xxhash.Sum64String(job.Name)} }

// absent reports whether the job is not in the set. The slot then stays only to
// see out a run, or to take one step.
func (s *slot) absent() bool { return s.job.Presence != policy.Present }

// outdated reports whether the slot runs a service in an earlier form of its job.
func (s *slot) outdated() bool {
	return s.run != nil && s.run.Live.Cause == model.ByService && s.job.Outdates(s.run.Job)
}

// A claim keeps its id and token until its fate is known, so that a later step
// can know it for ours.
type claim struct{ id, token string }

// An attempt is a run, from its start until its end is recorded.
type attempt struct {
	*runner.Run
	// lease is the run's lease as a commit takes it.
	lease *model.Lease
	// result is nil until the task has returned.
	result *runner.Result
	// finishSent says that Redis may have recorded the result already.
	finishSent bool
}

func (s *slot) next() model.Millis { return s.tick.Sooner(s.wake) }

// The methods below are all the ways in which a slot changes its phase.

func (s *slot) claimSent(c claim) { s.phase, s.claim = claiming, c }

// claimFailed follows a commit that started no run.
func (s *slot) claimFailed() {
	if s.phase == claiming {
		s.phase = unconfirmed
	}
}

// claimVoided follows any other commit of the slot. The state has a new revision
// then, so no earlier claim can still be applied.
func (s *slot) claimVoided() {
	if s.phase == unconfirmed {
		s.phase, s.claim = idle, claim{}
	}
}

func (s *slot) runStarted(run *attempt) { s.phase, s.claim, s.run = running, claim{}, run }

func (s *slot) runEnded(result *runner.Result) {
	if s.run.result = result; s.phase == running {
		s.phase = finishing
	}
}

func (s *slot) epochChanged() {
	if s.run != nil {
		s.phase = restoring
	}
}

func (s *slot) runRestored() {
	if s.phase = running; s.run.result != nil {
		s.phase = finishing
	}
}

// runRecorded lets go of the run. Its lease was renewed until now, so that a slow
// finish does not get it taken for lost.
func (s *slot) runRecorded() {
	s.run.Lease.Drop(context.Canceled)
	s.phase, s.run = idle, nil
}
