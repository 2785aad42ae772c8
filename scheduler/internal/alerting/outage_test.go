package alerting

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/solocron/solocron/internal/lease"
	"github.com/solocron/solocron/scheduler/internal/clock"
	"github.com/solocron/solocron/scheduler/internal/events"
	"github.com/solocron/solocron/scheduler/internal/model"
	"github.com/solocron/solocron/scheduler/internal/store"
)

// An outageWorld is replicas whose Redis and whose notifier "pager" can each be down.
type outageWorld struct {
	cluster
	redisDown, pagerDown atomic.Bool
	heard                []string
}

func inOutageWorld(t *testing.T, ids []string, story func(*outageWorld)) {
	synctest.Test(t, func(t *testing.T) {
		w := &outageWorld{cluster: cluster{t: t, store: store.New(lease.NewSpace(nil, "", 0), store.Config{})}}
		w.setNotifiers(notifiers{
			"hangs":  notifier(func(ctx context.Context) error { <-ctx.Done(); return ctx.Err() }),
			"panics": notifier(func(context.Context) error { panic("a bug") }),
			"pager": {Send: func(_ context.Context, alert model.Alert, _ string) error {
				if w.pagerDown.Load() {
					return errRefused
				}
				w.mu.Lock()
				defer w.mu.Unlock()
				w.heard = append(w.heard, alert.By+" "+string(alert.Kind))
				return nil
			}},
		})
		var members model.Members
		for _, id := range ids {
			members = append(members, model.Member{ID: id, Seen: now(), MemberInfo: model.MemberInfo{Notifiers: w.jobs.Notifiers()}})
		}
		var running sync.WaitGroup
		t.Cleanup(running.Wait)
		log := slog.New(slog.DiscardHandler)
		for _, id := range ids {
			watcher := NewOutageWatcher(Config{Member: id, Store: w.store, Jobs: &w.jobs, Clock: new(clock.Clock), Events: events.NewEmitter(log), Log: log}, id, func() error {
				if w.redisDown.Load() {
					return errors.New("connection refused")
				}
				return nil
			})
			watcher.Heartbeat(now(), members)
			running.Go(func() { watcher.Run(t.Context()) })
		}
		story(w)
	})
}

// pass lets time go by with Redis down or up, and checks what the pager has heard meanwhile.
func (w *outageWorld) pass(d time.Duration, redisDown bool, want ...string) {
	w.t.Helper()
	w.redisDown.Store(redisDown)
	time.Sleep(d)
	w.mu.Lock()
	defer w.mu.Unlock()
	if slices.Sort(w.heard); !slices.Equal(w.heard, want) {
		w.t.Errorf("heard %q, want %q", w.heard, want)
	}
	w.heard = nil
}

func TestAnOutageIsToldOnceAndSoIsItsEnd(t *testing.T) {
	inOutageWorld(t, []string{"a"}, func(w *outageWorld) {
		w.pass(25*time.Second, true)
		w.pass(time.Minute, false)
		for range 2 {
			w.pass(time.Hour, true, "a outage")
			w.pass(5*time.Second, false)
			w.pass(time.Minute, true)
			w.pass(15*time.Second, false, "a outage_over")
		}
	})
}

func TestAnOutageIsToldAgainAfterAFailure(t *testing.T) {
	inOutageWorld(t, []string{"a"}, func(w *outageWorld) {
		w.pagerDown.Store(true)
		w.pass(time.Hour, true)
		w.pagerDown.Store(false)
		w.pass(6*time.Minute, true, "a outage")
		w.pagerDown.Store(true)
		w.pass(time.Minute, false)
		w.pagerDown.Store(false)
		w.pass(time.Hour, false, "a outage_over")
	})
}

func TestOnlyAFewReplicasTellOfAnOutage(t *testing.T) {
	inOutageWorld(t, []string{"e", "d", "c", "b", "a"}, func(w *outageWorld) {
		w.pass(time.Minute, true, "a outage", "b outage", "c outage")
	})
}
