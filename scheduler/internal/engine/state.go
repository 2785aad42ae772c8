package engine

import (
	"context"

	"github.com/solocron/solocron/internal/lease"
	"github.com/solocron/solocron/scheduler/internal/model"
	"github.com/solocron/solocron/scheduler/internal/policy"
	"github.com/solocron/solocron/scheduler/internal/store"
)

// load reads the states that the slots lack. One that cannot be read stays nil.
func (l *loop) load(ctx context.Context, slots []*slot) error {
	var names []string
	for _, s := range slots {
		if s.state == nil {
			names = append(names, s.job.Name)
		}
	}
	if len(names) == 0 {
		return nil
	}
	states, err := call(ctx, &l.session, func(ctx context.Context, w model.Watermark) (model.View, []store.Loaded, error) {
		return l.Store.Load(ctx, w, names...)
	})
	if err != nil {
		return err
	}
	for i, loaded := range states {
		l.receive(l.slots.byName[names[i]], loaded)
	}
	return nil
}

// receive takes in a job's state as Redis has it.
func (l *loop) receive(s *slot, loaded store.Loaded) {
	if s.state = loaded.State; loaded.Err == nil && s.job.Each == model.EachStored {
		loaded.Err = l.respecify(s)
	}
	if loaded.Err != nil {
		s.state = nil
		l.abandon(s, loaded.Err)
		return
	}
	if s.unanswered != nil && s.state.Rev == s.unanswered.New.Rev {
		l.report(s, s.unanswered)
		s.unanswered = nil
	}
	if live := s.state.Run; s.run != nil && live != nil && live.ID == s.run.Live.ID && live.Stop != "" {
		s.run.Lease.Stop(lease.ErrStopAsked)
	}
}

// abandon gives up on putting back or recording a run whose job's state cannot be read.
func (l *loop) abandon(s *slot, err error) {
	if l.mayWarn(s) {
		l.Log.Error("the job cannot run", "job", s.job.Name, "error", err)
	}
	s.unreadable = true
	if s.phase == restoring {
		s.runRestored()
	}
	if s.phase == finishing {
		l.slots.runRecorded(s)
	}
}

// applied takes in the state that Redis has just accepted from us.
func (l *loop) applied(p proposal) {
	p.slot.state, p.slot.unanswered = p.New, nil
	l.report(p.slot, p.Plan)
}

// report tells of what a committed plan recorded.
func (l *loop) report(s *slot, plan *policy.Plan) {
	l.Events.Recorded(s.job.Name, plan.Outcomes)
	if plan.Remove && plan.Old.Host != nil {
		l.Log.Info("removed the instance of a replica that is gone", "job", s.job.Name)
	}
	if len(plan.Alerts) > 0 {
		l.OnAlertsDue()
	}
}
