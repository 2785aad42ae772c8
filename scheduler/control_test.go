package scheduler_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/solocron/solocron/internal/test/redistest"
	"github.com/solocron/solocron/jobs"
	"github.com/solocron/solocron/scheduler"
)

func wantError(t *testing.T, err, kind error, text string) {
	t.Helper()
	if !errors.Is(err, kind) || !strings.Contains(err.Error(), text) {
		t.Errorf("got error %v, want %v saying %q", err, kind, text)
	}
}

// The TTL is an hour, so only a hint can stop these runs in time.
func TestCancelAndRevokeReachTheHolder(t *testing.T) {
	t.Parallel()
	w := &witness{t: t, work: untilStopped}
	replicas := cluster(t, 2, scheduler.Job{Name: "backup", LockTTL: time.Hour, Retries: 1, Task: w})
	a := replicas[0]

	for i, c := range []struct {
		stop   func(*scheduler.Scheduler, context.Context, string) error
		reason string
	}{{(*scheduler.Scheduler).Cancel, "canceled on request"}, {(*scheduler.Scheduler).Revoke, "the lock was revoked"}} {
		id := a.trigger(t, "backup")
		other := replicas[0]
		if w.await(i + 1)[i].Replica == "a" {
			other = replicas[1]
		}
		_, err := other.Trigger(t.Context(), "backup", time.Time{})
		wantError(t, err, scheduler.ErrConflict, "overlap: skip")

		must(t, c.stop(other.Scheduler, t.Context(), "backup"))
		if run := a.await(t, id, scheduler.RunCanceled); run.Error != c.reason || run.RetryID != "" {
			t.Errorf("the record is %+v", run)
		}
	}
	wantError(t, a.Revoke(t.Context(), "backup"), scheduler.ErrNotFound, "nobody holds")
	wantError(t, a.Cancel(t.Context(), "bakup"), scheduler.ErrNotFound, `did you mean "backup"?`)
}

func TestTriggerSurvivesLostReplies(t *testing.T) {
	t.Parallel()
	proxy := redistest.NewProxy(t, redistest.URL(t))
	w := &witness{t: t}
	r := start(t, redistest.Open(t, proxy.URL()), scheduler.Config{}, scheduler.Job{Name: "bill", Overlap: scheduler.OverlapQueue, Task: w})
	ready(t, r)

	accepted := 0
	for i := range 30 {
		time.AfterFunc(time.Duration(i)*50*time.Microsecond, func() { proxy.LoseReplies(1 + i%3) })
		if id, err := r.Trigger(t.Context(), "bill", time.Time{}); err == nil {
			r.await(t, id, scheduler.RunSucceeded)
			accepted++
		}
	}
	if runs := w.seen(); len(runs) != accepted || proxy.Lost() == 0 {
		t.Errorf("%d triggers were accepted and %d ran, with %d replies lost", accepted, len(runs), proxy.Lost())
	}
}

func TestBackfillRunsPastTicksInOrder(t *testing.T) {
	t.Parallel()
	w := &witness{t: t}
	r := cluster(t, 2, scheduler.Job{Name: "report", Schedule: []string{"0 0 1 1 *"}, Timezone: "Asia/Tokyo", Task: w},
		scheduler.Job{Name: "often", Schedule: []string{"0 0 * * *"}, Disabled: true, Task: succeed})[0]
	year := func(y int) time.Time { return time.Date(y, 1, 1, 0, 0, 0, 0, time.FixedZone("", 9*3600)) }

	ticks, err := r.Backfill(t.Context(), "report", year(2001), year(2003))
	must(t, err)
	for i, run := range w.await(3) {
		if ticks != 3 || !run.Scheduled.Equal(year(2001+i)) || run.Scheduled.Day() != 1 {
			t.Errorf("run %d of %d is of %v", i, ticks, run.Scheduled)
		}
	}
	_, err = r.Backfill(t.Context(), "often", year(2001), year(2005))
	wantError(t, err, scheduler.ErrInvalid, "more than 1000")
	_, err = r.Backfill(t.Context(), "often", year(2001), year(2002))
	wantError(t, err, scheduler.ErrConflict, "disabled")
	_, err = r.Trigger(t.Context(), "report", year(2999))
	wantError(t, err, scheduler.ErrInvalid, "now")
}

func TestPause(t *testing.T) {
	t.Parallel()
	w := &witness{t: t}
	replicas := cluster(t, 2, scheduler.Job{Name: "tick", Schedule: everySecond, CatchUp: scheduler.CatchUpAll, Task: w})
	a, b := replicas[0], replicas[1]

	must(t, a.Pause(t.Context(), "tick", 0, "migration"))
	must(t, a.PauseAll(t.Context(), time.Hour, ""))
	must(t, b.ResumeAll(t.Context()))
	if status := b.awaitState(t, "tick", scheduler.StatePaused); status.Reason != "paused: migration" {
		t.Errorf("the reason is %q", status.Reason)
	}
	paused := time.Now()
	redistest.Eventually(t, "ticks are skipped", func() bool {
		skipped := b.awaitHistory(t, "tick", scheduler.RunSkipped, 1)
		return skipped[len(skipped)-1].Ticks >= 2
	})
	_, err := b.Trigger(t.Context(), "tick", time.Time{})
	wantError(t, err, scheduler.ErrConflict, "paused: migration")

	resumed := time.Now()
	must(t, b.Resume(t.Context(), "tick"))
	// A tick that was taken just before the pause may reach the witness at any time.
	for n := 1; ; n++ {
		tick := w.await(n)[n-1].Scheduled
		if !tick.Before(resumed) {
			break
		} else if tick.After(paused) {
			t.Errorf("tick %v ran, though the job was paused until %v", tick, resumed)
		}
	}
}

func TestFollowFromAnotherReplica(t *testing.T) {
	t.Parallel()
	release := make(chan struct{})
	talker := scheduler.Job{Name: "talker", Task: jobs.Func(func(ctx context.Context, run jobs.Run) error {
		fmt.Fprintln(run.Output, "first")
		defer fmt.Fprint(run.ErrOutput, "last")
		return until(release)(ctx, run)
	})}
	url := redistest.URL(t)
	start(t, redistest.Open(t, url), scheduler.Config{}, talker)
	other := start(t, redistest.Open(t, url), scheduler.Config{})
	other.awaitState(t, "talker", scheduler.StateIdle) // it knows the job from the other's catalog

	id := other.trigger(t, "talker")
	var followed, kept strings.Builder
	must(t, other.Follow(t.Context(), id, writerFunc(func(p []byte) {
		if followed.Write(p); followed.String() == "first\n" && len(p) > 0 {
			close(release)
		}
	})))
	must(t, other.Output(t.Context(), id, &kept))
	if followed.String() != "first\nlast" || kept.String() != "first\nlast" {
		t.Errorf("followed %q, and kept %q", &followed, &kept)
	}
}

type writerFunc func([]byte)

func (f writerFunc) Write(p []byte) (int, error) { f(p); return len(p), nil }
