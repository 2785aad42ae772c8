package store

import (
	"encoding/json"
	"errors"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/solocron/solocron/lock"
	"github.com/solocron/solocron/scheduler/internal/model"
)

const someRev = "0123456789abc"

func (f *fixture) stored(job string) string { return f.Client.HGet(f.t.Context(), f.states, job).Val() }

func TestCommitKeepsWhatALaterReleaseStored(t *testing.T) {
	f := newFixture(t)
	f.must(f.Client.HSet(t.Context(), f.states, "job", someRev+
		`{"mark":5,"failing":true,"joins":{"a":1234567890123456789},"queue":[{"id":"one","tick":1,"by":"ops"},{"id":"gone","by":"nobody"}]}`+
		"\nzlater\ni"+`{"id":"two","tick":2,"parent":["p"]}`).Err())

	old := f.load("job")
	next := *old
	next.Mark, next.Failing = 6, false
	next.Run, next.Queue, next.Inbox = &model.LiveRun{Item: old.Queue[0]}, old.Inbox, nil
	f.commit(model.Change{Job: "job", Old: old, New: &next})

	object, lines, _ := strings.Cut(f.stored("job")[len(someRev):], "\n")
	var got struct {
		Mark    int
		Failing bool
		Joins   map[string]int64
		Run     struct{ ID, By string }
		Queue   []struct{ Parent []string }
	}
	f.must(json.Unmarshal([]byte(object), &got))
	if got.Mark != 6 || got.Failing || got.Joins["a"] != 1234567890123456789 || got.Run.By != "ops" ||
		len(got.Queue) != 1 || len(got.Queue[0].Parent) != 1 || lines != "zlater" || strings.Contains(object, "nobody") {
		t.Errorf("the state is now %s", f.stored("job"))
	}
}

func TestStateThatNeedsALaterReleaseIsLeftAlone(t *testing.T) {
	f := newFixture(t)
	stored := someRev + strconv.Itoa(model.Format+1) + `{"queue":"anything"}`
	f.must(f.Client.HSet(t.Context(), f.states, "job", stored).Err())
	f.must(f.Client.HSet(t.Context(), f.outputKey("job"), model.RunID("job", someRev), "output").Err())

	_, loaded, err := f.Load(t.Context(), f.view.Watermark(), "job")
	f.must(err)
	result := f.commit(model.Change{Job: "job", Old: &model.State{}, New: &model.State{}})
	f.must(f.PruneOutput(t.Context(), "job", 0))
	f.must(f.ApplyLimits(t.Context(), []Limits{{Job: "job", History: 1, Output: -1}}))
	if !errors.Is(loaded[0].Err, ErrTooNew) || !errors.Is(result.Err, ErrTooNew) || f.stored("job") != stored {
		t.Errorf("a load gave %v, a commit %v, and the state is %s", loaded[0].Err, result.Err, f.stored("job"))
	}
	if f.Client.Exists(t.Context(), f.outputKey("job")).Val() == 0 {
		t.Error("the job's output was deleted")
	}
}

// The first release decodes what follows the revision as JSON, and leaves a job alone if it cannot.
func TestOnlyAStateThatNeedsThisReleaseIsClosedToTheFirst(t *testing.T) {
	f := newFixture(t)
	for format, open := range map[int]bool{0: true, model.Format: false} {
		job := strconv.Itoa(format)
		f.commit(model.Change{Job: job, Old: &model.State{}, New: &model.State{Format: format, Mark: 1}})
		if got := f.load(job); json.Valid([]byte(f.stored(job)[len(someRev):])) != open || got.Format != format || got.Mark != 1 {
			t.Errorf("a state of format %d is stored as %s, and read as %+v", format, f.stored(job), got)
		}
	}
}

func TestLaterDataFormatStopsTheSchedulerButNoLock(t *testing.T) {
	f := newFixture(t)
	f.must(f.Client.HSet(t.Context(), f.meta, "data_format", model.Format+1).Err())
	_, _, loadErr := f.Load(t.Context(), f.view.Watermark(), "job")
	_, snapshotErr := f.Snapshot(t.Context())
	for _, err := range []error{loadErr, snapshotErr, f.ApplyLimits(t.Context(), nil)} {
		if err == nil || !strings.Contains(err.Error(), "upgrade it") {
			t.Errorf("later data was met with %v", err)
		}
	}

	locks := lock.New(f.Client, lock.WithNamespace("test"))
	defer locks.Close()
	_, err := locks.TryAcquire(t.Context(), "name")
	f.must(err)
}

// This is why a roll call that is reopened need not keep the highest `seen` of its answers.
func TestReopenedRollCallFindsALaterWriteThanAnyAnswerSaw(t *testing.T) {
	f := newFixture(t)
	f.Store = New(f.Space, Config{RollCallTime: time.Hour})
	// The replica last heard from a server whose clock was a day ahead.
	before := model.Watermark{Epoch: f.view.Epoch, Seen: f.view.Written + 24*time.Hour.Microseconds()}
	checkIn := func(before model.Watermark) model.View {
		view, _, err := f.Load(t.Context(), before)
		f.must(err)
		view, _, err = f.Beat(t.Context(), model.Watermark{Epoch: view.Epoch, Seen: before.Seen}, Heartbeat{ID: "a", CheckIn: &CheckIn{Before: before}})
		f.must(err)
		return view
	}
	first := checkIn(before)

	// An epoch from the future reopens the roll call, and the answer to that knows nothing.
	reopened, _, err := f.Load(t.Context(), model.Watermark{Epoch: first.Epoch + 1})
	f.must(err)
	var roll struct {
		Found int64 `json:"found,string"`
	}
	f.must(json.Unmarshal([]byte(f.Client.HGet(t.Context(), f.meta, "roll").Val()), &roll))
	if reopened.Epoch == first.Epoch || roll.Found <= before.Seen || reopened.Horizon < model.Millis(before.Seen/1000) {
		t.Errorf("after an answer that saw %d, the roll call found %d and has the view %+v", before.Seen, roll.Found, reopened)
	}
}
