package policy

import (
	"testing"

	"github.com/solocron/solocron/internal/runstatus"
	"github.com/solocron/solocron/scheduler/internal/model"
)

func TestSeriesGoesAlongAChain(t *testing.T) {
	for _, overlap := range []string{Skip, Queue, Replace} {
		t.Run(overlap, func(t *testing.T) {
			w := newWorld(t, func(w *world) { w.job.Overlap, w.job.Then = overlap, []string{"next"} })
			if err := w.trigger(model.Item{Cause: model.ByBackfill, Tick: start - 30_000, Through: start - 10_000, More: 2}); err != nil {
				t.Fatal(err)
			}
			for range 3 {
				w.finish(runstatus.Succeeded)
			}

			child := newWorld(t, func(c *world) { c.job = w.job })
			for _, chain := range w.chains {
				child.receive(chain.Item)
			}
			for child.state.Run != nil && child.state.Run.Stop == "" {
				child.finish(runstatus.Succeeded)
			}
			child.want("-30 succeeded, -20 succeeded, -10 succeeded")
			child.wantNotices()
			if !child.chains[2].Item.Series {
				t.Error("the series ends at the first child")
			}
		})
	}
}

func TestLargestBackfillFitsInTheChildsQueue(t *testing.T) {
	w := newWorld(t, func(w *world) { w.facts.Pauses["job"] = model.Pause{Since: start} })
	for i := range Millis(MaxBackfill) {
		w.receive(model.Item{Tick: i + 1, Series: true})
	}
	w.want("")
}

func TestTickDoesNotReplaceABackfill(t *testing.T) {
	w := newWorld(t, func(w *world) { w.job.Overlap, w.job.Retries = Replace, 1 })
	if err := w.trigger(model.Item{Cause: model.ByBackfill, Tick: start - 20_000, Through: start - 10_000, More: 1}); err != nil {
		t.Fatal(err)
	}
	w.at(10, 19)
	w.finish(runstatus.Failed)
	w.at(20, 22)
	w.finish(runstatus.Succeeded)
	w.finish(runstatus.Succeeded)
	w.want("-20 failed, 10 skipped, -20#2 succeeded, -10 succeeded, 20 running")
}

func TestChainedRunWaitsOutAPause(t *testing.T) {
	w := newWorld(t, func(w *world) { w.schedule(); w.facts.Pauses[model.AllJobs] = model.Pause{Since: start} })
	w.receive(model.Item{Tick: start + 1000}, model.Item{Tick: start + 2000})
	w.at(100)
	w.want("2 skipped")
	w.facts.Pauses[model.AllJobs] = model.Pause{Since: start, Until: w.facts.Now}
	w.at(101)
	w.want("2 skipped, 1 running")
	w.wantNotices()
}

func TestChainToNoJobIsInTheRecord(t *testing.T) {
	w := newWorld(t, func(w *world) {
		w.job.Then, w.facts.Followers = []string{"gone", "next"}, map[string][]string{"gone": nil}
	})
	w.at(10)
	w.finish(runstatus.Succeeded)
	w.wantReason("gone did not follow: no replica has that job")
	w.wantNotices(model.AlertMissed)
	if len(w.chains) != 1 || w.chains[0].Job != "next" {
		t.Errorf("chains are %v", w.chains)
	}
}
