package runner

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	"github.com/solocron/solocron/internal/capacity"
	"github.com/solocron/solocron/internal/deadline"
	"github.com/solocron/solocron/internal/lease"
	"github.com/solocron/solocron/internal/runstatus"
	"github.com/solocron/solocron/jobs"
	"github.com/solocron/solocron/scheduler/internal/clock"
	"github.com/solocron/solocron/scheduler/internal/events"
	"github.com/solocron/solocron/scheduler/internal/jobset"
	"github.com/solocron/solocron/scheduler/internal/model"
)

// A rig is a runner whose leases last 3 seconds, and are renewed unless revoked.
type rig struct {
	*Runner
	watchdog *lease.Watchdog
	revoked  atomic.Bool
	results  chan Result
	locks    int
}

func newRig(t *testing.T, system capacity.Limit) *rig {
	log := slog.New(slog.DiscardHandler)
	r := &rig{results: make(chan Result, 100)}
	r.Runner = New(Config{Replica: "a", System: system, Uploader: NewUploader(nil, nil), Clock: &clock.Clock{}, Events: events.NewEmitter(log), Log: log})
	r.watchdog = lease.NewWatchdog(func(_ context.Context, leases []*lease.Lease) ([]lease.Verdict, error) {
		if r.revoked.Load() {
			return slices.Repeat([]lease.Verdict{lease.Revoked}, len(leases)), nil
		}
		return slices.Repeat([]lease.Verdict{lease.Renewed}, len(leases)), nil
	})
	t.Cleanup(func() { r.watchdog.Close(nil) })
	return r
}

// start runs work as the task of job, and returns once it has blocked or ended.
func (r *rig) start(job jobset.Job, work jobs.Func) *Run {
	job.Name, job.Task, job.Zone, job.OutputLimit = "job", work, time.UTC, -1
	r.locks++
	held := r.watchdog.Adopt(context.Background(), lease.Grant{Lock: fmt.Sprint("lock", r.locks), TTL: 3 * time.Second, Sent: time.Now()})
	defer synctest.Wait()
	return r.Start(&job, &model.LiveRun{Item: model.Item{ID: "run"}}, held, func(result Result) { r.results <- result })
}

func ignoresStop(until <-chan struct{}) jobs.Func {
	return func(context.Context, jobs.Run) error {
		<-until
		return nil
	}
}

var asCommand = jobset.Job{IsCommand: true, Descriptors: capacity.CommandDescriptors}

func TestATaskThatOutlastsItsGraceIsABlocker(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r, end := newRig(t, capacity.Limit{}), make(chan struct{})
		r.start(jobset.Job{Timeout: time.Minute, StopGrace: 10 * time.Second}, ignoresStop(end))
		want := func(cause string) {
			t.Helper()
			got := r.Blockers()
			if cause == "" && len(got) > 0 || cause != "" && (len(got) != 1 || got[0].Kind != model.BlockedByStuckRun || !strings.Contains(got[0].Cause, cause)) {
				t.Errorf("the blockers are %+v, want %q", got, cause)
			}
		}
		time.Sleep(71 * time.Second)
		want("")
		time.Sleep(stuckAfter)
		want(`run run keeps the lock "lock1"`)
		r.revoked.Store(true)
		time.Sleep(2 * time.Second)
		want("can overlap the next run")
		close(end)
		if o := (<-r.results).Outcome; o.Status != runstatus.TimedOut || !strings.Contains(o.Error, "did not stop when told to") {
			t.Errorf("the outcome is %+v", o)
		}
		want("")
	})
}

func TestATaskThatIgnoresAStopIsABlockerWheneverItStarted(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r, end := newRig(t, capacity.Limit{}), make(chan struct{})
		defer close(end)
		for i := range 2 {
			r.start(jobset.Job{}, ignoresStop(end)).Lease.Stop(lease.ErrStopAsked)
			if time.Sleep(watchAfter + stuckAfter + time.Millisecond); len(r.Blockers()) != i+1 {
				t.Errorf("%d runs are stuck, and the blockers are %+v", i+1, r.Blockers())
			}
		}
	})
}

func TestAHurriedDrainKillsCommandsButRenewsWhatLives(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r, end, hurry := newRig(t, capacity.Limit{}), make(chan struct{}), make(chan struct{})
		var killAt time.Time
		run := r.start(jobset.Job{}, func(ctx context.Context, _ jobs.Run) error {
			<-ctx.Done()
			time.Sleep(time.Millisecond)
			killAt, _ = deadline.Earliest(ctx)
			<-end
			return nil
		})
		close(hurry)
		began := time.Now()
		r.Close()
		if left := r.Drain(time.Hour, hurry); !slices.Equal(left, []*Run{run}) {
			t.Errorf("the drain left %v", left)
		}
		if time.Sleep(time.Minute); !run.Lease.Trusted() {
			t.Error("the lease has run out while its task lives")
		}
		close(end)
		if <-r.Idle(); killAt.Sub(began) != hurriedGrace {
			t.Errorf("commands would be killed after %v", killAt.Sub(began))
		}
	})
}

func TestADrainWaitsForACommandWhileThatHasItsLock(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r, end := newRig(t, capacity.Limit{}), make(chan struct{})
		defer close(end)
		r.start(asCommand, ignoresStop(end))
		time.AfterFunc(time.Hour, func() { r.revoked.Store(true) })
		began := time.Now()
		r.Close()
		if left := r.Drain(time.Second, nil); len(left) != 1 || time.Since(began).Round(time.Minute) != time.Hour {
			t.Errorf("the drain left %d runs after %v", len(left), time.Since(began))
		}
	})
}

func TestRoomFollowsTheSystemsLimit(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r, end := newRig(t, capacity.Limit{Commands: 2, Source: "ulimit -n 56"}), make(chan struct{})
		for i, job := range []jobset.Job{{}, asCommand, asCommand} {
			if r.start(job, ignoresStop(end)); r.Room() != 2-i {
				t.Errorf("after run %d there is room for %d", i, r.Room())
			}
		}
		if limit := r.SystemLimit(); limit != "ulimit -n 56" {
			t.Errorf("the limit is %q", limit)
		}
		close(end)
		if synctest.Wait(); r.Room() != 2 || r.SystemLimit() != "" {
			t.Errorf("with no runs there is room for %d, under %q", r.Room(), r.SystemLimit())
		}
	})
}

func TestAShortageIsNoAttemptAndRoomReturnsSlowly(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r, end := newRig(t, capacity.Limit{}), make(chan struct{})
		defer close(end)
		fails := func(job jobset.Job, err error) (notStarted bool) {
			r.start(job, func(context.Context, jobs.Run) error { return err })
			return (<-r.results).Outcome.NotStarted
		}
		if fails(jobset.Job{}, syscall.ENOMEM) || fails(asCommand, errors.New("no such file")) || r.Room() <= 0 {
			t.Error("a function's error, or a command's own, was taken for a shortage")
		}
		for range 8 {
			r.start(asCommand, ignoresStop(end))
		}
		if !fails(asCommand, syscall.ENOMEM) || r.SystemLimit() != syscall.ENOMEM.Error() {
			t.Errorf("the shortage went unnoticed: the limit is %q", r.SystemLimit())
		}
		for _, want := range []int{0, 0, 0, 1} {
			if r.Room() != want {
				t.Errorf("there is room for %d, want %d", r.Room(), want)
			}
			time.Sleep(recoveryPace)
		}
	})
}
