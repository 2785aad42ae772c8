//go:build linux

package e2e

import (
	"fmt"
	"net/http"
	"slices"
	"testing"
	"time"

	"github.com/solocron/solocron/internal/test/redistest"
	"github.com/solocron/solocron/scheduler"
)

// TestTheReleaseLeavesNewWorkAlone goes back to the release alone, and forward again, under the released ACL.
func TestTheReleaseLeavesNewWorkAlone(t *testing.T) {
	t.Parallel()
	server := redistest.Start(t, releasedACL)
	Released.Binary(t)
	digest := Job{Name: "digest@a", Each: "stored", Schedule: everySecond, CatchUp: "all"}
	shard := Job{Name: "shard@a", Each: []string{"a"}, Schedule: everySecond, CatchUp: "all"}
	plain := Job{Name: "plain", Schedule: everySecond}
	c := New(t, "", plain, digest, shard, onEachVictim)
	c.Redis = Redis{URL: server.URL(), Username: "solocron", Password: "PASSWORD"}
	today := join(c, Today)
	if !today.PutSchedule(digest) {
		t.Fatal("the put was refused")
	}
	first := map[string]time.Time{digest.Name: c.AwaitStart(digest.Name, 1).Tick, shard.Name: c.AwaitStart(shard.Name, 1).Tick}

	c.Jobs = []Job{plain}
	released := join(c, Released)
	redistest.Eventually(t, "the status tells of the rollout", func() bool {
		return slices.ContainsFunc(today.Status().Blockers, func(b scheduler.Blocker) bool { return b.Kind == scheduler.BlockedByRollout })
	})
	if status := released.Status(); status.JobsTotal != 1 {
		t.Errorf("the release sees %+v", status.Jobs)
	}
	if code, _ := released.Request(http.MethodPost, "/api/v1/jobs/shard@a/trigger"); code != http.StatusNotFound {
		t.Errorf("the release answers a trigger of an instance with %d", code)
	}
	// The tick is in the past, so that the witness does not take the run for a second of some tick.
	const told = "2001-01-01T00:00:00Z"
	today.Post("/api/v1/jobs/plain/trigger", fmt.Sprintf(`{"at": %q, "not_before": %q}`, told, time.Now().Add(3*time.Second).Format(time.RFC3339)))
	today.Stop()
	c.AwaitTick(plain.Name, time.Now().Add(4*time.Second))

	c.Jobs = today.Jobs
	again := join(c, Today)
	released.Stop()
	for name, from := range first {
		tally := again.Account(name, time.Second, from, c.AwaitTick(name, time.Now()).Tick.Add(-time.Second))
		if len(tally) != 1 || tally[scheduler.RunSucceeded] == 0 {
			t.Errorf("the ticks of %s are %v", name, tally)
		}
	}
	redistest.Eventually(t, "the postponed run starts", func() bool {
		return slices.ContainsFunc(c.Starts(plain.Name), func(e Event) bool { return e.Tick.Format(time.RFC3339) == told })
	})
	again.Post("/api/v1/jobs/digest/cancel", "")
	again.History("digest")
	again.Post("/api/v1/replicas/"+today.Name+"/forget", "")
	if code, body := again.Request(http.MethodDelete, "/api/v1/jobs/digest/schedules/a"); code != http.StatusOK {
		t.Errorf("the delete gives %d %s", code, body)
	}
	wantNothingDenied(t, server)
}
