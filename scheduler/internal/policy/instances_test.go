package policy

import (
	"strings"
	"testing"
	"time"

	"github.com/solocron/solocron/internal/runstatus"
	"github.com/solocron/solocron/scheduler/internal/model"
)

// newStored is a world of one stored instance, which is put at the start.
func newStored(t *testing.T, exprs ...string) *world {
	w := newWorld(t, func(w *world) {
		w.job.Each = model.EachStored
		w.schedule()
	})
	w.mustPut(exprs...)
	return w
}

// at is the expression of a one-off, so many seconds after the start.
func at(seconds int) string {
	return "@at " + (start + Millis(seconds)*1000).Time().Format(time.RFC3339)
}

func (w *world) put(exprs ...string) error {
	before := w.job
	w.schedule(exprs...)
	w.job.Spec = &model.Spec{Schedule: exprs}
	plan, err := Put(&before, &w.job, w.state, w.now())
	if err != nil {
		w.job = before
		return err
	}
	w.apply(plan)
	return nil
}

func (w *world) mustPut(exprs ...string) {
	w.t.Helper()
	if err := w.put(exprs...); err != nil {
		w.t.Fatal(err)
	}
}

func (w *world) jump(seconds int) { w.facts.Now = start + Millis(seconds)*1000 }

func TestAPutThatIsRepeatedChangesNothing(t *testing.T) {
	w := newStored(t, "*/10 * * * * *")
	w.jump(15)
	rev := w.state.Rev
	if w.mustPut("*/10 * * * * *"); w.state.Rev != rev {
		t.Error("the state was written again")
	}
	w.at(15)
	w.want("10 running")
}

func TestAPutKeepsTheTickThatIsDueAndOwesNoEarlierOne(t *testing.T) {
	w := newStored(t, "*/10 * * * * *")
	w.jump(11)
	w.mustPut("*/3 * * * * *")
	w.at(11)
	w.finish(runstatus.Succeeded)
	w.at(12)
	w.want("10 succeeded, 12 running")
}

func TestAOneOffRunsHoweverLate(t *testing.T) {
	w := newStored(t, at(10), at(20), "0 0 * * * *")
	w.job.CatchUp = None
	w.facts.Pauses["job"] = model.Pause{Since: start, Until: start + 2*day*1000}
	w.at(day, 2*day+60)
	w.finish(runstatus.Succeeded)
	w.want("3600-172800 skipped, 10 succeeded, 20 running")
}

func TestAOneOffIsNotRunAgainByALaterPut(t *testing.T) {
	w := newStored(t, at(10))
	w.at(10)
	w.finish(runstatus.Succeeded)
	w.jump(2 * day)
	w.mustPut(at(10), at(3*day))
	w.mustPut(at(3 * day))
	w.mustPut(at(10))
	w.at(2 * day)
	w.want("10 succeeded")

	if err := w.put(at(day)); err == nil || !strings.Contains(err.Error(), "more than the catch_up_window") {
		t.Errorf("a one-off from long ago gives %v", err)
	}
	w.mustPut(at(2*day - 60))
	w.at(2 * day)
	if err := w.put(at(2*day - 120)); err == nil || !strings.Contains(err.Error(), "before the instance's last tick") {
		t.Errorf("a one-off before the last tick gives %v", err)
	}
}

func TestAOneOffFromBeforeALossIsUnknown(t *testing.T) {
	w := newStored(t, at(100))
	w.jump(20)
	w.lose()
	w.mustPut(at(10))
	w.at(21)
	w.want("10 unknown")
}

func TestAnInstanceGoesAWeekAfterItsLastTick(t *testing.T) {
	w := newStored(t, at(10))
	w.at(10)
	w.finish(runstatus.Succeeded)
	for seconds, gone := range map[int]bool{7*day + 10: false, 7*day + 11: true} {
		if w.jump(seconds); Step(&w.job, w.state, w.now()).Remove != gone || (w.state.Due <= w.facts.Now) != gone {
			t.Errorf("after %d s it is due at %v, and its removal is not %t", seconds, w.state.Due, gone)
		}
	}
}

func TestADeletedInstanceSeesOutItsRunAndItsCleanup(t *testing.T) {
	w := newStored(t, "*/10 * * * * *")
	w.job.Retries, w.job.HasCleanup = 3, true
	w.at(10)
	if plan := w.apply(Delete(&w.job, w.state, w.now())); !plan.Purge || plan.Remove {
		t.Fatalf("the plan is %+v", plan.Change)
	}
	w.schedule()
	w.finish(runstatus.TimedOut)
	if w.state.Run == nil || w.state.Run.Cause != model.ByCleanup || len(w.state.Queue) > 0 {
		t.Fatalf("the state is %+v", w.state)
	}
	if !Finish(&w.job, w.state, w.now(), w.state.Run, model.Outcome{Status: runstatus.Succeeded}, false).Remove {
		t.Error("the instance outlasts its cleanup")
	}
}

func TestAPostponedRunHoldsUpNoTick(t *testing.T) {
	w := newWorld(t, nil)
	if err := w.trigger(model.Item{Tick: start + 21_000, Ready: start + 21_000}); err != nil {
		t.Fatal(err)
	}
	w.at(10)
	w.finish(runstatus.Succeeded)
	w.at(20, 21, 25)
	w.want("10 succeeded, 20 running")
	w.finish(runstatus.Succeeded)
	w.want("10 succeeded, 20 succeeded, 21 running")
}

func TestAPostponedRunIsCanceledOrDoubtedAsAnyOther(t *testing.T) {
	w := newWorld(t, func(w *world) { w.schedule() })
	for _, second := range []Millis{50, 5} {
		if err := w.trigger(model.Item{Tick: start + second*1000, Ready: start + second*1000}); err != nil {
			t.Fatal(err)
		}
	}
	w.jump(8)
	w.lose()
	w.at(9)
	w.cancel()
	w.want("5 unknown, 50 canceled")
}

func TestAnInstanceOutlastsItsReplicaByAsLongAsItLived(t *testing.T) {
	for lived, kept := range map[int]int{60: 3600, day: day, 90 * day: 7 * day} {
		w := newWorld(t, func(w *world) {
			w.job.Each = model.EachReplica
			w.schedule()
		})
		if w.state.Due != start.Add(hostCheck) {
			t.Errorf("with no schedule it is due at %v", w.state.Due)
		}
		w.facts.HostAway, w.facts.Able = true, false
		w.at(float64(lived))
		for seconds, gone := range map[int]bool{lived + kept - 1: false, lived + kept: true} {
			if w.jump(seconds); Step(&w.job, w.state, w.now()).Remove != gone || (w.state.Due <= w.facts.Now) != gone {
				t.Errorf("one that lived %d s is due at %v after %d s, and its removal is not %t", lived, w.state.Due, seconds, gone)
			}
		}
	}
}

func TestAReplicaThatWasDownFollowsCatchUp(t *testing.T) {
	w := newWorld(t, func(w *world) { w.job.Each, w.job.Retries = model.EachReplica, 1 })
	w.at(10)
	w.finish(runstatus.Failed)
	w.facts.HostAway, w.facts.Able, w.facts.Shortage = true, false, "replica a is not running"
	w.at(20, 30, 40)
	w.facts.HostAway, w.facts.Able, w.facts.Shortage = false, true, ""
	w.at(45)
	w.finish(runstatus.Succeeded)
	w.want("10 failed, 20-30 missed, 10#2 succeeded, 40 running")
	if w.state.Host.Away != 0 {
		t.Error("it still counts as away")
	}
}

func TestAStateIsOpenedToOlderReplicasOnceItsParamsHaveGone(t *testing.T) {
	w := newWorld(t, func(w *world) { w.job.Format, w.facts.Format = 2, 2 })
	if err := w.trigger(model.Item{Tick: start, Params: map[string]string{"a": "b"}}); err != nil {
		t.Fatal(err)
	}
	w.job.Format = 0
	if w.at(1); w.state.Format != 2 {
		t.Error("an older replica could drop the params of the run's retry")
	}
	if w.finish(runstatus.Succeeded); w.state.Format != 0 {
		t.Error("a rollback would stop the job")
	}
}
