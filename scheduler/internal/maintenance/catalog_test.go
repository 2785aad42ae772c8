package maintenance

import (
	"testing"

	"github.com/solocron/solocron/internal/test/redistest"
	"github.com/solocron/solocron/scheduler/internal/model"
	"github.com/solocron/solocron/scheduler/internal/store"
)

func TestCatalogIsPublishedWhileMembersDiffer(t *testing.T) {
	s, jobs := newStore(redistest.Client(t)), newSet(newJob("a"))
	p := NewCatalogPublisher(s, jobs)
	cluster := Cluster{Members: make(model.Members, 2)}
	published := func() []store.CatalogEntry {
		p.Do(t.Context(), cluster)
		entries, err := s.Catalog(t.Context(), jobs.Summary().ConfigHash())
		must(t, err)
		return entries
	}

	if got := published(); got != nil {
		t.Errorf("members that agree published %+v", got)
	}
	cluster.Members[1].ConfigHash = "other"
	if got := published(); len(got) != 1 || got[0].Name != "a" {
		t.Errorf("members that differ published %+v", got)
	}
	jobs.Put(newJob("b"))
	if got := published(); len(got) != 2 {
		t.Errorf("a new config published %+v", got)
	}
	must(t, s.Client.FlushAll(t.Context()).Err())
	cluster.Epoch++
	if got := published(); len(got) != 2 {
		t.Errorf("a new epoch published %+v", got)
	}
}
