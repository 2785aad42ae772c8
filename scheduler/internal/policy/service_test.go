package policy

import (
	"slices"
	"testing"
	"time"

	"github.com/solocron/solocron/internal/runstatus"
	"github.com/solocron/solocron/scheduler/internal/model"
)

func service(w *world) {
	w.schedule()
	w.job.Service, w.job.Backoff, w.job.TTL = true, time.Second, 24*time.Hour
}

// runFor lets time pass while this replica has the job's run.
func (w *world) runFor(d time.Duration) {
	w.facts.Now = w.facts.Now.Add(d)
	w.facts.Obstacle = Obstacle{Alive: w.state.Run.ID, AliveUntil: w.facts.Now.Add(time.Second)}
	w.stepAll()
}

// restart ends the service's run, and returns how long it takes until the next has started.
func (w *world) restart(status runstatus.Status) time.Duration {
	ended := w.facts.Now
	if w.finish(status); w.state.Run == nil {
		w.facts.Now = w.state.Due
		w.stepAll()
	}
	return w.state.Run.Started.Sub(ended)
}

func TestACrashLoopBacksOffAndAlertsOnce(t *testing.T) {
	for _, status := range []runstatus.Status{runstatus.Failed, runstatus.Succeeded} {
		w := newWorld(t, service)
		var waits []time.Duration
		for range 11 {
			waits = append(waits, w.restart(status)/time.Second)
		}
		w.runFor(2 * time.Minute)
		waits = append(waits, w.restart(status)/time.Second)
		if want := []time.Duration{1, 2, 4, 8, 16, 32, 64, 128, 256, 300, 300, 1}; !slices.Equal(waits, want) {
			t.Errorf("after runs that %s, the waits are %d seconds, want %d", status, waits, want)
		}
		w.wantNotices(model.AlertFailure)
		w.runFor(recoveredAfter)
		w.wantNotices(model.AlertFailure, model.AlertRecovery)
	}
}

func TestAServiceThatWasStoppedStartsAgainAtOnce(t *testing.T) {
	w := newWorld(t, service)
	w.facts.Outdated = true
	if w.step(); w.state.Run.Stop != "the job has changed" {
		t.Errorf("the run is %+v", w.state.Run)
	}
	w.facts.Outdated = false
	if wait := w.restart(runstatus.Canceled) + w.restart(runstatus.Interrupted); wait != 0 {
		t.Errorf("it waits %v", wait)
	}
	w.wantNotices()
}

func TestANewConfigEndsOneBackoff(t *testing.T) {
	w := newWorld(t, service)
	w.finish(runstatus.Failed)
	waiting := w.state.Next().ID
	w.facts.ConfigSince = start + 500
	if w.at(0.5); w.state.Run.ID == waiting {
		t.Error("the run has the id of the item that waited, which a loss could bring back")
	}
	if w.want("0 failed, 0#2 running"); w.restart(runstatus.Failed) != 2*time.Second {
		t.Errorf("the next run is %+v", w.state.Run)
	}
}

func TestAPauseStopsAService(t *testing.T) {
	w := newWorld(t, service)
	w.facts.Pauses = model.Pauses{"job": {Since: start, Until: start + 3_600_000*5}}
	if !w.step().Stop {
		t.Fatal("it is not stopped")
	}
	if wait := w.restart(runstatus.Canceled); wait != 5*time.Hour {
		t.Errorf("it starts again after %v", wait)
	}
	w.want("0 canceled, 18000 running")
}

func TestAServiceOutlivesALossWithNoAlert(t *testing.T) {
	w := newWorld(t, service)
	w.at(5)
	w.lose()
	w.at(6)
	w.want("0 unknown, 6 running")
	w.wantNotices()
}

func TestAServiceIsSilentOnlyWhileItDoesNotRun(t *testing.T) {
	w := newWorld(t, func(w *world) {
		service(w)
		w.job.Silence = time.Minute
	})
	w.runFor(time.Hour)
	w.facts.Able = false
	w.finish(runstatus.Interrupted)
	w.at(3659)
	w.wantNotices()
	w.at(3660)
	w.wantNotices(model.AlertSilence)
}
