package maintenance

import (
	"slices"
	"testing"
	"time"

	"github.com/solocron/solocron/internal/test/redistest"
	"github.com/solocron/solocron/scheduler/internal/model"
)

func TestRetentionDeletesOnlyJobsThatNobodyHasHadFor30Days(t *testing.T) {
	s, jobs, now := newStore(redistest.Client(t)), newSet(newJob("ours")), model.At(time.Now())
	must(t, s.Remember(t.Context(), now.Add(-forgetAfter-time.Hour), []string{"ours", "old"}))
	must(t, s.Remember(t.Context(), now.Add(-forgetAfter+time.Hour), []string{"recent"}))
	log, count := newLog()
	r := NewRetention(s, jobs, log)
	wantKnown := func(want ...string) {
		t.Helper()
		r.Do(t.Context(), Cluster{View: model.View{Now: now, Epoch: 1}})
		known, err := s.Client.ZRange(t.Context(), s.Key("known"), 0, -1).Result()
		must(t, err)
		if slices.Sort(known); !slices.Equal(known, want) {
			t.Fatalf("Redis knows %q, want %q", known, want)
		}
	}

	// Nothing is deleted in the first minute, since other replicas may not have spoken.
	wantKnown("old", "ours", "recent")
	r.forgetting.last = r.forgetting.last.Add(-time.Minute)
	wantKnown("ours", "recent")
	if n := count("job=old"); n != 1 {
		t.Errorf("the deletion was logged %d times", n)
	}

	// A new job does not wait for the hourly round.
	jobs.Put(newJob("added"))
	r.JobChanged("added")
	wantKnown("added", "ours", "recent")
}
