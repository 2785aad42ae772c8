package maintenance

import (
	"log/slog"
	"strings"
	"testing"
	"time"

	"github.com/solocron/solocron/internal/lease"
	"github.com/solocron/solocron/internal/test/redistest"
	"github.com/solocron/solocron/scheduler/internal/jobset"
	"github.com/solocron/solocron/scheduler/internal/model"
	"github.com/solocron/solocron/scheduler/internal/policy"
	"github.com/solocron/solocron/scheduler/internal/store"
)

func TestLastingClashWarnsUntilOneSideIsGone(t *testing.T) {
	db := store.New(lease.NewSpace(redistest.Client(t), "default", 0), store.Config{})
	cluster := Cluster{View: model.View{Now: model.At(time.Now())}}
	var publishers []*CatalogPublisher
	for replica, fingerprints := range map[string]map[string]uint64{
		"shop": {"backup": 1, "agreed": 10, "ship": 100},
		"blog": {"backup": 2, "agreed": 10},
	} {
		var jobs jobset.Set
		for name, fingerprint := range fingerprints {
			jobs.Put(&jobset.Job{Job: policy.Job{Name: name, Lock: name}, Fingerprint: fingerprint})
		}
		info := model.MemberInfo{Name: replica, ConfigHash: jobs.Summary().ConfigHash(), ConfigSince: cluster.Now}
		cluster.Members = append(cluster.Members, model.Member{MemberInfo: info, Seen: cluster.Now})
		publishers = append(publishers, NewCatalogPublisher(db, &jobs))
	}
	for _, p := range publishers {
		p.Do(t.Context(), cluster)
	}
	w := NewClashWatcher(db, slog.New(slog.DiscardHandler))
	look := func() string {
		w.Do(t.Context(), cluster)
		return w.Warning()
	}

	if warning := look(); warning != "" {
		t.Errorf("a rollout that has just begun warns: %s", warning)
	}
	for i := range cluster.Members {
		cluster.Members[i].ConfigSince = cluster.Now.Add(-clashAfter)
	}
	for _, want := range []string{"(shop)", "(blog)", "a name (backup)", "redis.namespace"} {
		if warning := look(); !strings.Contains(warning, want) {
			t.Errorf("the warning %q lacks %q", warning, want)
		}
	}
	cluster.Members[0].Seen = cluster.Now.Add(-time.Minute)
	if warning := look(); warning != "" {
		t.Errorf("a silent replica still warns: %s", warning)
	}
}
