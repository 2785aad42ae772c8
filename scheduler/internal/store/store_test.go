package store

import (
	"errors"
	"slices"
	"testing"
	"time"

	"github.com/solocron/solocron/internal/lease"
	"github.com/solocron/solocron/internal/runstatus"
	"github.com/solocron/solocron/internal/test/redistest"
	"github.com/solocron/solocron/scheduler/internal/model"
)

// A fixture is a store whose roll call has closed, with one caller.
type fixture struct {
	*Store
	t    *testing.T
	view model.View
}

func newFixture(t *testing.T) *fixture {
	f := &fixture{Store: New(lease.NewSpace(redistest.Client(t), "test", 0), Config{}), t: t}
	f.load("")
	return f
}

func (f *fixture) must(err error) {
	f.t.Helper()
	if err != nil {
		f.t.Fatal(err)
	}
}

func (f *fixture) load(job string) *model.State {
	f.t.Helper()
	view, loaded, err := f.Load(f.t.Context(), f.view.Watermark(), job)
	f.must(err)
	f.must(loaded[0].Err)
	f.view = view
	return loaded[0].State
}

func (f *fixture) commit(c model.Change) Result {
	f.t.Helper()
	c.History = 10
	view, results, err := f.Commit(f.t.Context(), f.view.Watermark(), Batch{Changes: []*model.Change{&c}, Version: f.view.Version})
	f.must(err)
	f.view = view
	return results[0]
}

func (f *fixture) claim(job, lock string, old *model.State) (*model.State, *model.Lease, Result) {
	f.t.Helper()
	run := &model.LiveRun{Item: model.Item{ID: model.RunID(job, NewID())}, Lock: lock}
	grant := &model.Lease{Lock: lock, Token: NewID(), Run: run.ID, Holder: "a replica", TTL: time.Hour}
	state := &model.State{Run: run, Due: 1}
	result := f.commit(model.Change{Job: job, Old: old, New: state, Grant: grant})
	grant.Fence = run.Fence
	return state, grant, result
}

func TestOnlyOneOfTwoClaimsOnAStateWins(t *testing.T) {
	f := newFixture(t)
	first, grant, _ := f.claim("job", "one", &model.State{})
	_, _, second := f.claim("job", "another", &model.State{})
	if second.Conflict == nil || second.Conflict.Rev != first.Rev || second.Conflict.Run.Fence != grant.Fence || grant.Fence < 1e15 {
		t.Errorf("the second claim got %+v, after a grant of %+v", second, grant)
	}
	if holders, _ := f.List(t.Context()); len(holders) != 1 || holders[0].Name != "a replica" {
		t.Errorf("holders are %+v", holders)
	}
}

func TestBlockedClaimChangesNothingAndIsNextInLine(t *testing.T) {
	f := newFixture(t)
	state, grant, _ := f.claim("first", "db", &model.State{})
	if _, _, result := f.claim("second", "db", &model.State{}); result.Blocked < f.view.Now.Add(time.Minute) || f.load("second").Rev != "" {
		t.Fatalf("the claim of a held lock got %+v", result)
	}
	f.commit(model.Change{Job: "first", Old: state, New: &model.State{}, Release: grant})
	if _, _, result := f.claim("third", "db", &model.State{}); result.Blocked == 0 {
		t.Error("a later job passed the one that waited")
	}
	if _, next, result := f.claim("second", "db", &model.State{}); result != (Result{}) || next.Fence <= grant.Fence {
		t.Errorf("the job that waited got %+v and %+v", result, next)
	}
}

func TestRunIsNotReapedWhileItsLeaseLivesEvenWithoutItsKey(t *testing.T) {
	f := newFixture(t)
	state, grant, _ := f.claim("job", "job", &model.State{})
	reap := model.Change{Job: "job", Old: state, New: &model.State{}, Reap: &model.Reap{Run: state.Run, Proof: model.LeaseEnded}}
	if f.commit(reap).Blocked == 0 {
		t.Fatal("a run was reaped while it held its lock")
	}

	l := &lease.Lease{Grant: lease.Grant{Lock: grant.Lock, Token: grant.Token, Run: grant.Run, Fence: grant.Fence, TTL: grant.TTL}}
	l.Restored.Store(f.view.Epoch)
	renew := func() lease.Verdict {
		_, verdicts, err := f.Renew(t.Context(), f.view.Watermark(), "", []*lease.Lease{l})
		f.must(err)
		return verdicts[0]
	}
	renew()
	f.must(f.Client.Del(t.Context(), f.LockKey("job")).Err())
	if f.commit(reap).Blocked == 0 {
		t.Error("a run was reaped before it could know that its key was deleted")
	}
	if verdict := renew(); verdict != lease.Gone {
		t.Errorf("the renewal of a deleted lock got %q", verdict)
	}
}

func TestStaleBatchesAreRefused(t *testing.T) {
	f := newFixture(t)
	for name, b := range map[string]Batch{
		"decided in Redis's future": {Decided: f.view.Now.Add(time.Hour)},
		"on another view":           {Version: f.view.Version - 1},
		"by one who is no member":   {Member: "stranger", Joined: 1},
	} {
		b.Changes = []*model.Change{{Job: "job", Old: &model.State{}, New: &model.State{}}}
		if _, _, err := f.Commit(t.Context(), f.view.Watermark(), b); !errors.Is(err, ErrStale) || f.load("job").Rev != "" {
			t.Errorf("a batch %s got %v", name, err)
		}
	}
}

func TestForgetDeletesAllOfAJobThatNobodyHas(t *testing.T) {
	f := newFixture(t)
	for known, job := range []string{"old", "kept"} {
		id := model.RunID(job, NewID())
		f.commit(model.Change{Job: job, Old: f.load(job), New: &model.State{Due: 1}, Records: []model.Record{{ID: id, Status: runstatus.Failed, Latest: true}}})
		f.must(f.Client.HSet(t.Context(), f.outputKey(model.JobOf(id)), id, "output").Err())
		f.must(f.SetPause(t.Context(), job, model.Pause{Since: 1, Changed: 1}, model.AuditEntry{}))
		f.must(f.Remember(t.Context(), model.Millis(1+known), []string{job}))
	}
	before, _, err := f.Pauses(t.Context(), f.view.Watermark())
	f.must(err)
	forgotten, err := f.Forget(t.Context(), 1)
	f.must(err)

	histories, err := f.Histories(t.Context(), AllRecords, "old", "kept")
	f.must(err)
	after, pauses, err := f.Pauses(t.Context(), f.view.Watermark())
	f.must(err)
	if after.PausesVersion == before.PausesVersion {
		t.Error("replicas are not told that the pause is gone, and would hold the job if it came back")
	}
	if !slices.Equal(forgotten, []string{"old"}) || histories[0].State.Rev != "" || len(histories[0].Records) != 0 || len(histories[1].Records) != 1 ||
		len(pauses) != 1 || f.Client.ZCard(t.Context(), f.due).Val() != 1 || len(f.Client.Keys(t.Context(), "*:old").Val()) != 0 {
		t.Errorf("forgot %v, and left %+v and %v", forgotten, histories, pauses)
	}
}
