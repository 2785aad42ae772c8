package web

import (
	"context"
	"slices"
	"testing"
	"time"

	"github.com/solocron/solocron/internal/test/redistest"
	"github.com/solocron/solocron/jobs"
	"github.com/solocron/solocron/scheduler"
)

// strandedRun returns a replica whose peer "web/2" has fallen silent during a run of backup, and that run's id.
func strandedRun(t *testing.T) (r *replica, id string) {
	t.Helper()
	url := redistest.URL(t)
	proxy := redistest.NewProxy(t, url)
	job := scheduler.Job{
		Name: "backup", LockTTL: time.Hour, RunOn: map[string]string{"name": "web/2"},
		Task: jobs.Func(func(ctx context.Context, _ jobs.Run) error { <-ctx.Done(); return ctx.Err() }),
	}
	r = start(t, url, "web-1", Config{}, job)
	start(t, proxy.URL(), "web/2", Config{}, job).ready()
	id = r.ready().trigger("backup", scheduler.RunRunning).ID
	proxy.Cut()
	t.Cleanup(proxy.Heal)
	return r, id
}

func TestForgetEndsTheWaitForASilentReplica(t *testing.T) {
	t.Parallel()
	r, id := strandedRun(t)
	var blockers []scheduler.Blocker
	redistest.Eventually(t, "the silent replica holds up its job", func() bool {
		blockers = get[scheduler.Status](r, "/status").Blockers
		return len(blockers) == 1 && blockers[0].Kind == scheduler.BlockedBySilentReplica && slices.Equal(blockers[0].Jobs, []string{"backup"})
	})
	contains(t, blockers[0].Remedy, "solocron replica forget")
	r.call("GET", "/readyz", "", 200)

	contains(t, r.call("POST", "/api/v1/replicas/web-1/forget", "", 409), "is alive")
	r.call("POST", "/api/v1/replicas/nobody/forget", "", 404)
	r.call("POST", "/api/v1/replicas/web%2F2/forget", "", 200)
	r.await(id, scheduler.RunLost)
	equal(t, "the audit trail", r.trail("action=forget"), "forget")
	equal(t, "blockers", len(get[scheduler.Status](r, "/status").Blockers), 0)
}
