package policy

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/solocron/solocron/internal/runstatus"
	"github.com/solocron/solocron/internal/schedule"
	"github.com/solocron/solocron/scheduler/internal/model"
)

// start is a whole hour, at which every world begins.
var start = model.At(time.Date(2027, 1, 1, 0, 0, 0, 0, time.UTC))

// A world is one job in a store that applies every plan.
type world struct {
	t     *testing.T
	job   Job
	state *model.State
	facts Facts
	ids   uint64 // how many have been given out

	records []model.Record
	notices []model.AlertKind
	reasons []string // of the notices
	chains  []model.Chain
}

// newWorld registers a job that ticks every 10 seconds, unless set says otherwise.
func newWorld(t *testing.T, set func(*world)) *world {
	w := &world{
		t: t, state: &model.State{},
		job:   Job{Name: "job", Lock: "job", TTL: 30 * time.Second, Overlap: Skip, CatchUp: Latest, Window: time.Hour, Backoff: 3 * time.Second},
		facts: Facts{Now: start, Able: true, Replica: "a", View: model.View{Epoch: 1}, Pauses: model.Pauses{}},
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
	w.job.Schedule, w.job.Adoptions = nil, nil
	for _, expr := range exprs {
		s, err := schedule.Parse(expr, time.UTC, w.job.Name)
		if err != nil {
			w.t.Fatal(err)
		}
		w.job.Schedule = append(w.job.Schedule, s)
		w.job.Adoptions = append(w.job.Adoptions, Adoption{ID: expr, Added: w.facts.Now.Time()})
	}
}

func (w *world) now() Facts {
	facts := w.facts
	facts.Local, facts.Claim = facts.Now.Time(), cmp.Or(facts.Claim, w.newID())
	facts.Seed = w.ids
	return facts
}

func (w *world) newID() string {
	w.ids++
	return model.FormatID(w.ids)
}

func (w *world) apply(plan *Plan) *Plan {
	if plan.Dirty {
		if plan.New.Mark < w.state.Mark {
			w.t.Fatalf("the mark went back from %v to %v", w.state.Mark, plan.New.Mark)
		}
		w.state, plan.New.Rev = plan.New, w.newID()
		w.records, w.chains = append(w.records, plan.Records...), append(w.chains, plan.Chains...)
		for _, n := range plan.Notices {
			w.notices, w.reasons = append(w.notices, n.Kind), append(w.reasons, n.Reason)
		}
	}
	return plan
}

func (w *world) step() *Plan {
	facts := w.now()
	plan := Step(&w.job, w.state, facts)
	facts.Spare = usedPlan()
	if reused := Step(&w.job, w.state, facts); !samePlan(*plan, *reused) {
		w.t.Fatalf("a spare plan changed the decision from\n%+v to\n%+v", plan, reused)
	}
	return w.apply(plan)
}

// usedPlan returns a plan with leavings of an earlier decision.
func usedPlan() *Plan {
	old := []model.Record{{ID: "old"}}
	return &Plan{
		Change: model.Change{New: &model.State{Failing: true, Queue: []model.Item{{}}}, Records: old, Grant: &model.Lease{}, Purge: true},
		Start:  true, Outcomes: slices.Clone(old), Notices: []Notice{{}},
	}
}

// samePlan takes an empty list of records to be equal to a nil one.
func samePlan(a, b Plan) bool {
	for _, list := range []*[]model.Record{&a.Records, &a.Outcomes, &b.Records, &b.Outcomes} {
		if len(*list) == 0 {
			*list = nil
		}
	}
	return reflect.DeepEqual(a, b)
}

// stepAll steps as the engine does: again while something is due.
func (w *world) stepAll() {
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
		w.stepAll()
	}
}

func (w *world) finish(status runstatus.Status) { w.finishRun(w.state.Run, status) }

func (w *world) finishRun(run *model.LiveRun, status runstatus.Status) {
	w.apply(Finish(&w.job, w.state, w.now(), run, model.Outcome{Status: status, Finished: w.facts.Now}, false))
	w.stepAll()
}

func (w *world) trigger(item model.Item) error {
	item.ID, item.Cause = cmp.Or(item.ID, model.RunID("job", w.newID())), cmp.Or(item.Cause, model.ByHand)
	plan, err := Trigger(&w.job, w.state, w.now(), item)
	if err == nil {
		w.apply(plan)
		w.stepAll()
	}
	return err
}

func (w *world) cancel() {
	plan, _ := Cancel(&w.job, w.state, w.now(), w.newID())
	w.apply(plan)
}

// receive has other jobs chain items to this one.
func (w *world) receive(items ...model.Item) {
	for _, item := range items {
		item.ID, item.Origin, item.Cause, item.Attempt = model.RunID("job", w.newID()), "parent", model.ByChain, 1
		item.Ready, item.Epoch = w.facts.Now, w.facts.View.Epoch
		w.state.Inbox = append(w.state.Inbox, item)
		w.stepAll()
	}
}

// lose opens a roll call that closes at once, and finds a loss up to now.
func (w *world) lose() {
	epoch := int64(w.facts.Now) * 1000
	w.facts.View = model.View{Epoch: epoch, LossEpoch: epoch, Horizon: w.facts.Now}
}

// history returns the records oldest first, as corrected, with the live ones.
func (w *world) history() []model.Record {
	records := slices.Clone(w.records)
	if w.state.Streak != nil {
		records = append(records, *w.state.Streak)
	}
	if w.state.Run != nil {
		records = append(records, w.state.Run.Record(runstatus.Running))
	}
	slices.Reverse(records)
	slices.SortStableFunc(records, func(a, b model.Record) int { return cmp.Compare(a.Seq, b.Seq) })
	return slices.CompactFunc(records, func(a, b model.Record) bool { return a.ID == b.ID })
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
		got = append(got, text+" "+string(r.Status))
	}
	if got := strings.Join(got, ", "); got != want {
		w.t.Errorf("history is\n\t%s, want\n\t%s", got, want)
	}
}

func (w *world) wantNotices(want ...model.AlertKind) {
	w.t.Helper()
	if !slices.Equal(w.notices, want) {
		w.t.Errorf("notices are %v, want %v", w.notices, want)
	}
}

// wantReason checks the reason in the newest record.
func (w *world) wantReason(want string) {
	w.t.Helper()
	if history := w.history(); history[len(history)-1].Error != want {
		w.t.Errorf("the reason is %q, want %q", history[len(history)-1].Error, want)
	}
}
