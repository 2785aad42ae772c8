package maintenance

import (
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/solocron/solocron/internal/access"
	"github.com/solocron/solocron/internal/test/redistest"
	"github.com/solocron/solocron/scheduler/internal/model"
)

func TestAChangeOfConfigIsNotedOnceForTheCluster(t *testing.T) {
	s := newStore(redistest.Client(t))
	rule := access.Rule{Name: "ci", Token: "hunter2", Allow: []access.Action{access.Read}}
	guard := access.NewGuard(access.Policy{Rules: []access.Rule{rule}})
	ctx, cluster := access.NewContext(t.Context(), guard), Cluster{Members: make(model.Members, 2)}
	var seen int64
	want := func(news string, auditors ...*ConfigAuditor) {
		t.Helper()
		for _, a := range auditors {
			a.Do(ctx, cluster)
		}
		entries, err := s.AuditEntries(ctx, model.AuditActions(), seen+1, math.MaxInt64, 100)
		must(t, err)
		var lines []string
		for _, e := range slices.Backward(entries) {
			lines, seen = append(lines, strings.TrimSpace(e.Job+" "+e.Detail)), e.Micros
		}
		if got := strings.Join(lines, ", "); got != news {
			t.Errorf("got %q, want %q", got, news)
		}
	}
	one, two := NewConfigAuditor(s, newSet(newJob("a"), newJob("b"))), NewConfigAuditor(s, newSet(newJob("a"), newJob("b")))
	want("the first that the trail has seen, with 2 jobs", one, two)

	for _, a := range []*ConfigAuditor{one, two} {
		edited := newJob("a")
		edited.Fingerprint = 5
		a.jobs.Put(edited)
		a.jobs.Put(newJob("c"))
		a.jobs.Remove("b")
	}
	rule.Jobs = []string{"a"}
	guard.Set(access.Policy{Rules: []access.Rule{rule}})
	want("b removed, a changed, c added, access for token ci: read over a", one, two)

	restarted := NewConfigAuditor(s, newSet(newJob("a")))
	cluster.Members[1].ConfigHash = "other"
	want("a changed", restarted, one, two)
	restarted.sweepAt = time.Unix(1, 0)
	want("", restarted)
	restarted.sweepAt, cluster.Members = time.Unix(1, 0), cluster.Members[:1]
	want("c removed: no replica has it", restarted)
}
