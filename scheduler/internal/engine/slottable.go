package engine

import (
	"github.com/solocron/solocron/scheduler/internal/jobset"
	"github.com/solocron/solocron/scheduler/internal/model"
	"github.com/solocron/solocron/scheduler/internal/runner"
)

// A slotTable is the slots of a replica, and what each waits for.
type slotTable struct {
	byName map[string]*slot
	timers timers
	agenda agenda
	// deferred is the slots that wait for room to run, the longest waiting first.
	deferred []*slot
	// runs counts the slots that have a run.
	runs int
	// visitors counts those of each family.
	visitors map[string]int
}

// update brings a slot in line with its job, which is nil if it has been removed.
// It reports whether the job has changed.
func (t *slotTable) update(name string, job *jobset.Job, now model.Millis) (changed bool) {
	s := t.byName[name]
	switch {
	case job == nil && (s == nil || s.absent() || s.visitor):
	case job == nil:
		s.job, changed = s.job.Retired(), true
	case s == nil:
		s, changed = newSlot(job), true
		t.byName[name] = s
	default:
		changed = s.absent() || s.visitor || s.job.Fingerprint != job.Fingerprint || s.job.TaskDigest != job.TaskDigest
		t.endVisit(s)
		s.job = job
	}
	if changed {
		t.restart(s, now)
	}
	return changed
}

// restart sets a slot's timer afresh, and has its state read and put right.
func (t *slotTable) restart(s *slot, now model.Millis) {
	if !s.visitor {
		t.timers.set(s, s.job.NextDue(now), 0)
	}
	t.revisit(s, laneChore)
}

// revisit asks for a step on a fresh reading of the job's state.
func (t *slotTable) revisit(s *slot, l lane) {
	s.state = nil
	t.agenda.add(s, l)
}

func (t *slotTable) revisitAll() {
	for _, s := range t.byName {
		t.revisit(s, laneChore)
	}
}

func (t *slotTable) runStarted(s *slot, run *attempt) {
	s.runStarted(run)
	t.runs++
}

func (t *slotTable) runEnded(result *runner.Result) {
	s := t.byName[result.Run.Job.Name]
	s.runEnded(result)
	t.agenda.add(s, laneFinish)
}

func (t *slotTable) runRecorded(s *slot) {
	s.runRecorded()
	t.runs--
}

// deferUntilRoom has a slot wait until a run leaves its place.
func (t *slotTable) deferUntilRoom(s *slot) {
	if !s.deferred {
		s.deferred, t.deferred = true, append(t.deferred, s)
	}
}

// undefer gives free places to the slots that wait for one.
func (t *slotTable) undefer(room int) {
	n := min(room, len(t.deferred))
	for _, s := range t.deferred[:n] {
		s.deferred = false
		t.revisit(s, laneClaim)
	}
	t.deferred = t.deferred[n:]
}

// dropIfDone deletes a visitor or the slot of a removed job once nothing waits on it, and
// reports whether it did.
func (t *slotTable) dropIfDone(s *slot) bool {
	done := (s.absent() || s.visitor) && s.run == nil && s.lane == 0 && !s.deferred
	if done {
		t.endVisit(s)
		delete(t.byName, s.job.Name)
		t.timers.set(s, 0, 0)
	}
	return done
}
