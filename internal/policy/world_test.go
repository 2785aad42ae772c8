package policy

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/solocron/solocron/internal/schedule"
	"github.com/solocron/solocron/internal/store"
)

// start is a whole hour, at which every world begins.
var start = store.At(time.Date(2027, 1, 1, 0, 0, 0, 0, time.UTC))

// A world is one job in a store that applies every plan.
type world struct {
	t     *testing.T
	job   Job
	state *store.State
	facts Facts

	records []store.Record
	notices []string
	chains  []store.Chain
}

// newWorld registers a job that ticks every 10 seconds, unless set says otherwise.
func newWorld(t *testing.T, set func(*world)) *world {
	w := &world{
		t: t, state: &store.State{},
		job:   Job{Name: "job", Lock: "job", TTL: 30 * time.Second, Overlap: Skip, CatchUp: Latest, Window: time.Hour, Backoff: 3 * time.Second},
		facts: Facts{Now: start, Able: true, Replica: "a", View: store.View{Epoch: 1}, Pauses: store.Pauses{}},
	}
	w.schedule("*/10 * * * * *")
	if set != nil {
		set(w)
	}
	w.step()
	return w
}

// schedule gives the job schedules that the replica takes up now.
func (w *world) schedule(exprs ...string) {
	w.job.Schedule, w.job.Sources = nil, nil
	for _, expr := range exprs {
		s, err := schedule.Parse(expr, time.UTC)
		if err != nil {
			w.t.Fatal(err)
		}
		w.job.Schedule = append(w.job.Schedule, s)
		w.job.Sources = append(w.job.Sources, Source{ID: expr, Added: w.facts.Now.Time()})
	}
}

func (w *world) now() Facts {
	facts := w.facts
	facts.Local, facts.LongestTTL, facts.Claim = facts.Now.Time(), w.job.TTL, cmp.Or(facts.Claim, store.NewID())
	return facts
}

func (w *world) apply(plan *Plan) *Plan {
	if plan.Dirty {
		if plan.New.Mark < w.state.Mark {
			w.t.Fatalf("the mark went back from %v to %v", w.state.Mark, plan.New.Mark)
		}
		w.state, plan.New.Rev = plan.New, store.NewID()
		w.records, w.chains = append(w.records, plan.Records...), append(w.chains, plan.Chains...)
		for _, n := range plan.Notices {
			w.notices = append(w.notices, n.Kind)
		}
	}
	return plan
}

func (w *world) step() *Plan { return w.apply(Step(&w.job, w.state, w.now())) }

// settle steps as the engine does: again while something is due.
func (w *world) settle() {
	for range 10 {
		if plan := w.step(); !plan.Dirty || plan.Deferred || w.state.Due == 0 || w.state.Due > w.facts.Now {
			return
		}
	}
	w.t.Fatalf("the job is still due after 10 steps: %+v", w.state)
}

// at moves the clock to a second after the start, and settles.
func (w *world) at(seconds ...float64) {
	for _, second := range seconds {
		w.facts.Now = start + Millis(second*1000)
		w.settle()
	}
}

func (w *world) finish(status string) { w.finishRun(w.state.Run, status) }

func (w *world) finishRun(run *store.Live, status string) {
	w.apply(Finish(&w.job, w.state, w.now(), run, Outcome{Status: status, Finished: w.facts.Now}))
	w.settle()
}

func (w *world) trigger(item store.Item) error {
	item.ID, item.Cause = cmp.Or(item.ID, store.NewRunID("job")), cmp.Or(item.Cause, store.ByHand)
	plan, err := Trigger(&w.job, w.state, w.now(), item)
	if err == nil {
		w.apply(plan)
		w.settle()
	}
	return err
}

func (w *world) cancel() {
	plan, _ := Cancel(&w.job, w.state, w.now(), store.NewID())
	w.apply(plan)
}

// lose opens a roll call that closes at once, and finds a loss up to now.
func (w *world) lose() {
	epoch := int64(w.facts.Now) * 1000
	w.facts.View = store.View{Epoch: epoch, Loss: epoch, Horizon: w.facts.Now}
}

// history returns the records oldest first, as corrected, with the live ones.
func (w *world) history() []store.Record {
	records := slices.Clone(w.records)
	if w.state.Streak != nil {
		records = append(records, *w.state.Streak)
	}
	if w.state.Run != nil {
		records = append(records, w.state.Run.Record(store.Running))
	}
	slices.Reverse(records)
	slices.SortStableFunc(records, func(a, b store.Record) int { return cmp.Compare(a.Seq, b.Seq) })
	return slices.CompactFunc(records, func(a, b store.Record) bool { return a.ID == b.ID })
}

// want checks the history, written as "tick[-through][#attempt] status".
func (w *world) want(want string) {
	w.t.Helper()
	var got []string
	for _, r := range w.history() {
		text := fmt.Sprint((r.Tick - start) / 1000)
		if r.More > 0 {
			text += fmt.Sprint("-", (r.Through-start)/1000)
		}
		if r.Attempt > 1 {
			text += fmt.Sprint("#", r.Attempt)
		}
		got = append(got, text+" "+r.Status)
	}
	if got := strings.Join(got, ", "); got != want {
		w.t.Errorf("history is\n\t%s, want\n\t%s", got, want)
	}
}

func (w *world) wantNotices(want ...string) {
	w.t.Helper()
	if !slices.Equal(w.notices, want) {
		w.t.Errorf("notices are %v, want %v", w.notices, want)
	}
}
