package maintenance

import (
	"testing"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/solocron/solocron/internal/test/redistest"
	"github.com/solocron/solocron/scheduler/internal/jobset"
	"github.com/solocron/solocron/scheduler/internal/model"
)

func TestAStallOfStoredInstancesAlertsOnceUntilItEnds(t *testing.T) {
	rdb, job := redistest.Client(t), newJob("digest")
	job.Each, job.Window = model.EachStored, time.Hour
	job.Notifiers, job.NotifyOn = map[string]jobset.Notifier{"chat": {}}, []model.AlertKind{model.AlertMissed}
	s, now := newStore(rdb), model.At(time.Now())
	log, _ := newLog()
	watcher := NewStallWatcher("first", s, newSet(job), log)

	for _, step := range []struct {
		late   time.Duration
		alerts int
	}{{time.Minute, 0}, {2 * time.Hour, 1}, {3 * time.Hour, 1}, {-time.Hour, 1}, {2 * time.Hour, 2}} {
		must(t, rdb.ZAdd(t.Context(), s.Key("due:digest"), redis.Z{Score: float64(now.Add(-step.late)), Member: "42"}).Err())
		must(t, watcher.watch(t.Context(), job, now))
		outbox, err := s.Outbox(t.Context(), 0)
		if must(t, err); len(outbox) != step.alerts {
			t.Fatalf("with an instance %v late there are %d alerts, want %d", step.late, len(outbox), step.alerts)
		}
	}
}
