package engine

import (
	"slices"
	"time"

	"github.com/solocron/solocron/internal/jobname"
	"github.com/solocron/solocron/scheduler/internal/jobset"
	"github.com/solocron/solocron/scheduler/internal/model"
)

// A visitor is the slot of an instance that this replica keeps no timer for: a stored
// one, or that of another replica's name. An index of due times says when it is next needed.

// visit makes a visitor.
func (t *slotTable) visit(job *jobset.Job) *slot {
	s := newSlot(job)
	s.visitor, t.byName[job.Name] = true, s
	family, _ := jobname.Split(job.Name)
	t.visitors[family]++
	return s
}

// endVisit stops counting a slot as a visitor.
func (t *slotTable) endVisit(s *slot) {
	if s.visitor {
		family, _ := jobname.Split(s.job.Name)
		if s.visitor, t.visitors[family] = false, t.visitors[family]-1; t.visitors[family] == 0 {
			delete(t.visitors, family)
		}
	}
}

// afterVisit is scheduleNextStep for a visitor.
func (l *loop) afterVisit(p proposal, now model.Millis) {
	s, due := p.slot, p.New.Due
	s.reserved = false
	switch f := l.feedOf(s.job.Name); {
	case p.Deferred || p.New.Parked || due == 0:
	case p.Dirty && due <= now:
		l.slots.agenda.add(s, laneClaim)
	case f != nil:
		f.next = min(f.next, due)
	}
	l.slots.dropIfDone(s)
}

// hostIsAway reports whether an instance has the name of no live replica.
func (s *session) hostIsAway(job *jobset.Job) bool {
	return job.Each == model.EachReplica && !slices.ContainsFunc(s.members, func(m model.Member) bool {
		return m.Name == job.Key && (m.ID == s.self || !m.Silent(s.view.Now))
	})
}

// standIn has the overdue instance of another replica's name take one step, if that
// replica will not take it and we are its first choice.
func (l *loop) standIn(job *jobset.Job, drifting bool, now model.Millis) {
	if !l.session.hostIsAway(job) {
		fits := slices.ContainsFunc(l.session.members, func(m model.Member) bool { return job.RunsOn(m.Name, m.Labels) })
		if fits || drifting {
			return
		}
		job = job.Retired() // The replica lives, but run_on no longer matches it.
	}
	if l.session.isFirstChoice(newSlot(job), now) {
		l.slots.revisit(l.slots.visit(job), laneChore)
	}
}

// mayWarn keeps the log to a line a minute of each job's stored instances that cannot be read.
func (l *loop) mayWarn(s *slot) bool {
	f := l.feedOf(s.job.Name)
	if f == nil {
		return !s.unreadable
	}
	if time.Since(f.warned) < time.Minute {
		return false
	}
	f.warned = time.Now()
	return true
}
