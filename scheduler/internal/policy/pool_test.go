package policy

import (
	"testing"
	"time"

	"github.com/solocron/solocron/internal/runstatus"
	"github.com/solocron/solocron/scheduler/internal/model"
)

// inLine returns a job whose tick at 10 s has found its pool full.
func inLine(t *testing.T) *world {
	w := newWorld(t, func(w *world) { w.job.Pool = model.Pool{Name: "heavy", Limit: 1} })
	w.facts.PoolFull = true
	w.at(10)
	w.facts.PoolFull = false
	return w
}

// call does what Redis does when it keeps a place for the job.
func (w *world) call() {
	w.state.Called, w.state.Ticket = true, &model.Ticket{Pool: "heavy", Since: w.state.Ticket.Since}
}

func TestAJobInLineKeepsItsTurnAndDoesNotPoll(t *testing.T) {
	w := inLine(t)
	if w.state.Due != start+20_000 {
		t.Errorf("it is due at %v, before its next tick", w.state.Due-start)
	}
	w.call()
	w.facts.PoolFull = true
	w.at(15, 20)
	if want := (model.Ticket{Pool: "heavy", Since: start + 10_000, InLine: true}); *w.state.Ticket != want {
		t.Errorf("its ticket is %+v", w.state.Ticket)
	}
	w.call()
	w.facts.PoolFull = false
	w.at(23)
	w.finish(runstatus.Succeeded)
	if w.want("10 skipped, 20 succeeded"); w.history()[1].Waited != 3*time.Second || w.state.Ticket != nil {
		t.Errorf("it waited %v, and has the ticket %+v", w.history()[1].Waited, w.state.Ticket)
	}
}

func TestAJobLeavesTheLineWhenItWantsNoPlace(t *testing.T) {
	for name, change := range map[string]func(*world){
		"canceled":        (*world).cancel,
		"paused":          func(w *world) { w.facts.Pauses = model.Pauses{"job": {Since: w.facts.Now}} },
		"disabled":        func(w *world) { w.job.Disabled = true },
		"removed":         func(w *world) { w.job.Disabled, w.job.Presence = true, Removed },
		"in another pool": func(w *world) { w.job.Pool.Name = "light" },
	} {
		w := inLine(t)
		change(w)
		if w.at(11); w.state.Ticket != nil {
			t.Errorf("%s, it has the ticket %+v", name, w.state.Ticket)
		}
	}
}
