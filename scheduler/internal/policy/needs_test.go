package policy

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/solocron/solocron/internal/runstatus"
	"github.com/solocron/solocron/scheduler/internal/model"
)

// needsBoth has the job need a and b. The job top leads to both.
func needsBoth(w *world) {
	w.job.Zone, w.facts.Needs = time.UTC, []string{"a", "b"}
	w.facts.Reach = func(job string) map[string]bool {
		return map[string]bool{job: true, "a": job != "b", "b": job != "a"}
	}
}

func needsBothWithNoSchedule(w *world) {
	needsBoth(w)
	w.schedule()
}

// succeed reports a success for a tick, of a job that ticks each so many seconds, or never if that is 0.
func (w *world) succeed(job string, tick, every Millis, root model.Root) (run string) {
	s := model.Success{Run: model.RunID(job, w.newID()), Tick: start + tick*1000, Finished: w.facts.Now, Root: root, Series: root.Backfill != "", Epoch: w.facts.View.Epoch}
	if every > 0 {
		s.Next = s.Tick + every*1000
	}
	w.state.Reported = append(w.state.Reported, s)
	w.stepAll()
	return s.Run
}

var ofTick, byHand = model.Root{}, model.Root{Manual: true}

func backfillOf(job string) model.Root {
	return model.Root{Backfill: model.RunID(job, model.FormatID(0))}
}

func TestAJoinUsesTheLatestSuccessOfEachOnce(t *testing.T) {
	w := newWorld(t, needsBothWithNoSchedule)
	w.at(10)
	w.succeed("a", 1, 0, ofTick)
	a := w.succeed("a", 7, 0, ofTick)
	w.want("")
	b := w.succeed("b", 5, 0, ofTick)
	if w.want("7 running"); !slices.Equal(w.state.Run.Parents(), []string{a, b}) {
		t.Errorf("its parents are %v", w.state.Run.Parents())
	}
	w.finish(runstatus.Succeeded)
	w.succeed("b", 8, 0, ofTick)
	w.want("7 succeeded")
}

func TestATickWaitsForTheLastTickOfEachThatItNeeds(t *testing.T) {
	for name, tt := range map[string]struct {
		tick, every Millis
		root        model.Root
		runs        bool
	}{
		"its own tick":                     {10, 10, ofTick, true},
		"the last one before it":           {8, 4, ofTick, true},
		"one that another follows in time": {4, 4, ofTick, false},
		"that of the tick before":          {0, 0, ofTick, false},
		"a later one":                      {11, 0, ofTick, false},
		"any of a job with no schedule":    {2, 0, ofTick, true},
		"a manual run while it waits":      {11, 4, byHand, true},
		"a backfill's":                     {10, 10, backfillOf("b"), false},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, needsBoth)
			w.at(5)
			w.succeed("a", 5, 10, ofTick)
			w.at(10, 12)
			w.succeed("b", tt.tick, tt.every, tt.root)
			if runs := w.state.Run != nil; runs != tt.runs {
				t.Errorf("it runs: %t, want %t", runs, tt.runs)
			}
		})
	}
}

func TestATicksParentsAreInTheOrderOfItsNeeds(t *testing.T) {
	w := newWorld(t, needsBoth)
	w.at(10)
	b := w.succeed("b", 10, 10, ofTick)
	a := w.succeed("a", 10, 10, ofTick)
	if parents := w.state.Run.Parents(); !slices.Equal(parents, []string{a, b}) {
		t.Errorf("its parents are %v", parents)
	}
}

func TestAManualRunServesOnlyOneTick(t *testing.T) {
	w := newWorld(t, func(w *world) { w.facts.Needs = []string{"a"} })
	w.at(10, 12)
	w.succeed("a", 12, 0, byHand)
	w.finish(runstatus.Succeeded)
	w.at(20, 21)
	w.want("10 succeeded")
}

func TestATickThatWaitsTooLongNamesTheCulprit(t *testing.T) {
	w := newWorld(t, func(w *world) {
		needsBoth(w)
		w.job.Window = 5 * time.Second
	})
	w.at(10)
	if w.succeed("a", 10, 10, ofTick); w.state.Due != start+15_001 {
		t.Errorf("it is due at %v", w.state.Due-start)
	}
	w.at(15.001)
	w.want("10 missed")
	w.wantReason("it needs b, which did not succeed within the catch_up_window of 5s")
	w.wantNotices(model.AlertMissed)
}

func TestTicksThatWaitKeepTheirOrderOnlyUnderCatchUpAll(t *testing.T) {
	for catchUp, want := range map[string]string{All: "10 succeeded, 20 running", Latest: "20 succeeded, 10 running"} {
		w := newWorld(t, func(w *world) { w.facts.Needs, w.job.CatchUp, w.job.Overlap = []string{"a"}, catchUp, Queue })
		w.at(10, 20)
		w.succeed("a", 20, 10, ofTick)
		w.succeed("a", 10, 10, ofTick)
		w.finish(runstatus.Succeeded)
		w.want(want)
	}
}

func TestTicksThatWaitAreBounded(t *testing.T) {
	w := newWorld(t, func(w *world) {
		w.facts.Needs, w.job.CatchUp, w.job.Overlap, w.job.Window = []string{"a"}, All, Queue, 24*time.Hour
	})
	w.at(10*(maxAwaiting+5), 10*(maxAwaiting+6))
	if w.want("10010-10050 missed, 10 missed"); len(w.state.Awaiting) != maxAwaiting {
		t.Errorf("%d ticks wait", len(w.state.Awaiting))
	}
}

func TestWhatWaitsForOthersEndsInARecord(t *testing.T) {
	for want, end := range map[string]func(*world){
		"10 canceled": (*world).cancel,
		"10 unknown":  (*world).lose,
		"10 running":  func(w *world) { w.facts.Needs = nil },
	} {
		w := newWorld(t, needsBoth)
		w.at(10)
		end(w)
		w.at(11)
		w.want(want)
	}
}

func TestBackfillsGoThroughAJoinDateByDate(t *testing.T) {
	const day = 24 * 60 * 60
	for name, tt := range map[string]struct {
		a, b   model.Root
		offset Millis
		want   string
	}{
		"one backfill above both":     {backfillOf("top"), backfillOf("top"), 0, "-172800 succeeded, -86400 running"},
		"a backfill of each":          {backfillOf("a"), backfillOf("b"), 60, "-172740 succeeded, -86340 running"},
		"two backfills of one job":    {backfillOf("top"), model.Root{Backfill: model.RunID("top", model.FormatID(1))}, 0, ""},
		"one above both, and another": {backfillOf("a"), backfillOf("top"), 0, ""},
		"a backfill and other runs":   {backfillOf("a"), ofTick, 0, ""},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, needsBothWithNoSchedule)
			w.succeed("a", -2*day, day, tt.a)
			w.succeed("a", -day, day, tt.a)
			w.succeed("b", -2*day+tt.offset, day, tt.b)
			if w.succeed("b", -day+tt.offset, day, tt.b); w.state.Run != nil {
				w.finish(runstatus.Succeeded)
			}
			w.want(tt.want)
		})
	}
}

func TestBackfillsRunAScheduledJobForItsOwnTicks(t *testing.T) {
	w := newWorld(t, needsBoth)
	w.succeed("a", -28, 10, backfillOf("a"))
	w.succeed("b", -26, 5, backfillOf("b"))
	w.want("")
	w.succeed("b", -21, 5, backfillOf("b"))
	w.want("-20 running")
}

func TestABackfillWithNoMatchEndsInARecord(t *testing.T) {
	w := newWorld(t, needsBothWithNoSchedule)
	w.succeed("a", -20, 10, backfillOf("a"))
	w.succeed("a", -10, 10, backfillOf("a"))
	w.at(float64(w.state.Due-start) / 1000)
	w.want("-20 skipped")
	if reason := w.history()[0].Error; !strings.HasSuffix(reason, "in a backfill of b") || len(w.state.Unused) > 0 {
		t.Errorf("it says %q, and keeps %v", reason, w.state.Unused)
	}
}

func TestACancelDropsTheBackfillsThatWaitForAMatch(t *testing.T) {
	w := newWorld(t, needsBothWithNoSchedule)
	w.succeed("a", -20, 10, backfillOf("a"))
	w.succeed("a", 0, 10, ofTick)
	w.cancel()
	w.succeed("b", -20, 10, backfillOf("b"))
	w.succeed("b", 0, 10, ofTick)
	w.want("-20 canceled, 0 running")
}

func TestOnFailureFollowsOnlyTheLastAttempt(t *testing.T) {
	w := newWorld(t, func(w *world) { w.job.Retries, w.job.OnFailure, w.job.Then = 1, []string{"ticket"}, []string{"next"} })
	w.at(10)
	w.finish(runstatus.Failed)
	w.at(13)
	last := w.state.Run.ID
	w.finish(runstatus.TimedOut)
	if len(w.chains) != 1 || w.chains[0].Job != "ticket" || w.chains[0].Item.ParentStatus() != runstatus.TimedOut || w.chains[0].Item.Parents()[0] != last {
		t.Fatalf("the chains are %+v", w.chains)
	}
	if children := w.history()[1].Children; !slices.Equal(children, []string{w.chains[0].Item.ID}) {
		t.Errorf("the children are %v", children)
	}

	ticket := newWorld(t, func(w *world) { w.schedule() })
	ticket.receive(w.chains[0].Item, w.chains[0].Item)
	ticket.finish(runstatus.Succeeded)
	ticket.want("10 succeeded, 10 running")
}

func TestARunMaySkipItselfOrRefuseARetry(t *testing.T) {
	for name, tt := range map[string]struct {
		outcome model.Outcome
		notices []model.AlertKind
		chains  int
	}{
		"skipped": {model.Outcome{Status: runstatus.Skipped}, []model.AlertKind{model.PingStart, model.PingSuccess}, 0},
		"final":   {model.Outcome{Status: runstatus.Failed, Final: true}, []model.AlertKind{model.PingStart, model.AlertFailure, model.PingFailure}, 1},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, func(w *world) {
				w.job.Retries, w.job.Pings, w.job.HasCleanup, w.job.Then, w.job.OnFailure = 3, true, true, []string{"next"}, []string{"ticket"}
			})
			w.at(10)
			w.apply(Finish(&w.job, w.state, w.now(), w.state.Run, tt.outcome, false))
			if w.wantNotices(tt.notices...); w.state.Next() != nil || len(w.chains) != tt.chains {
				t.Errorf("%+v follows, with the chains %+v", w.state.Next(), w.chains)
			}
		})
	}
}
