package store

import (
	"math"
	"strings"
	"testing"

	"github.com/solocron/solocron/internal/test/redistest"
	"github.com/solocron/solocron/scheduler/internal/model"
)

// wantTrail compares the ids of all entries, newest first.
func (f *fixture) wantTrail(want string) {
	f.t.Helper()
	entries, err := f.AuditEntries(f.t.Context(), model.AuditActions(), 0, math.MaxInt64, 100)
	f.must(err)
	var ids []string
	for _, entry := range entries {
		ids = append(ids, entry.ID)
	}
	if got := strings.Join(ids, " "); got != want {
		f.t.Errorf("the trail has %q, want %q", got, want)
	}
}

// request commits a change of the job that each entry names.
func (f *fixture) request(old func(job string) *model.State, entries ...model.AuditEntry) {
	f.t.Helper()
	batch := Batch{Audit: entries}
	for _, entry := range entries {
		batch.Changes = append(batch.Changes, &model.Change{Job: entry.Job, Old: old(entry.Job), New: &model.State{Due: 1}})
	}
	_, _, err := f.Commit(f.t.Context(), f.view.Watermark(), batch)
	f.must(err)
}

func triggerOf(job string) model.AuditEntry {
	return model.AuditEntry{ID: job, Job: job, Action: model.AuditTrigger}
}

func TestAnEntryStandsOrFallsWithItsChange(t *testing.T) {
	f := newFixture(t)
	f.commit(model.Change{Job: "overtaken", Old: &model.State{}, New: &model.State{Due: 1}})
	f.request(func(string) *model.State { return &model.State{} }, triggerOf("a"), triggerOf("overtaken"), model.AuditEntry{Job: "unchanged"}, triggerOf("b"))
	f.wantTrail("b a")
	f.request(f.load, triggerOf("a"))
	f.wantTrail("b a")
}

func TestAFloodOfOneActionSparesTheOthers(t *testing.T) {
	f := newFixture(t)
	f.config.AuditLimit = 2
	f.must(f.SetPause(t.Context(), "job", model.Pause{Since: 1, Changed: 2}, model.AuditEntry{ID: "pause", Action: model.AuditPause}))
	f.must(f.SetPause(t.Context(), "job", model.Pause{Since: 1, Changed: 1}, model.AuditEntry{ID: "late", Action: model.AuditPause}))
	f.request(f.load, triggerOf("a"), triggerOf("b"), triggerOf("c"))
	f.request(f.load, triggerOf("d"))
	f.wantTrail("d c pause")
}

func TestAFullRedisStillTakesARevoke(t *testing.T) {
	redistest.NeedRedis(t)
	f := newFixture(t)
	f.claim("job", "lock", &model.State{})
	holders, err := f.List(t.Context())
	f.must(err)
	f.must(f.Client.ConfigSet(t.Context(), "maxmemory", "1").Err())
	for _, id := range []string{"first", "again"} {
		f.must(f.Revoke(t.Context(), holders[0], model.AuditEntry{ID: id, Action: model.AuditRevoke}))
	}
	f.wantTrail("first")
}
