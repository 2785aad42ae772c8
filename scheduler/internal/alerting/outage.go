package alerting

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/solocron/solocron/internal/duration"
	"github.com/solocron/solocron/scheduler/internal/clock"
	"github.com/solocron/solocron/scheduler/internal/events"
	"github.com/solocron/solocron/scheduler/internal/model"
	"github.com/solocron/solocron/scheduler/internal/store"
)

const (
	// An outage is told of after outageAfter, which a failover does not last, and its
	// end after outageOverAfter, so that a Redis which comes and goes is one outage.
	outageAfter, outageOverAfter = 30 * time.Second, 10 * time.Second

	// With no Redis, replicas cannot agree on one to speak, and any one may have gone down with
	// it. So each notifier hears from the first maxSpeakers of those that had it.
	maxSpeakers = 3
)

// An OutageWatcher tells every notifier when its replica cannot use Redis, and when
// it can again. It calls them itself, since the outbox is in Redis.
type OutageWatcher struct {
	config  Config
	replica string
	trouble func() error

	members atomic.Pointer[model.Members]
	// news is the alert that says how things stand. It is nil before the first outage.
	news atomic.Pointer[model.Alert]
	// telling has the notifiers that a goroutine sees to.
	telling sync.Map
}

// NewOutageWatcher returns a watcher that does nothing until Run. trouble returns
// why the replica cannot use Redis, or nil.
func NewOutageWatcher(c Config, replica string, trouble func() error) *OutageWatcher {
	w := &OutageWatcher{config: c, replica: replica, trouble: trouble}
	w.members.Store(&model.Members{})
	return w
}

// Heartbeat tells the watcher who the members are. It never blocks.
func (w *OutageWatcher) Heartbeat(now model.Millis, members model.Members) {
	w.members.Store(new(slices.DeleteFunc(slices.Clone(members), func(m model.Member) bool { return m.Silent(now) || m.Draining })))
}

// Run watches until ctx is done.
func (w *OutageWatcher) Run(ctx context.Context) {
	if w.config.Store.InTest() { // It cannot be cut off, and a look each second is dear on a fake clock.
		return
	}
	var tellers sync.WaitGroup
	defer tellers.Wait()
	lastWell, lastTrouble := time.Now(), time.Time{}
	var began time.Time // is zero unless there is an outage
	for clock.Sleep(ctx, model.Heartbeat) == nil {
		err := w.trouble()
		if err == nil {
			lastWell = time.Now()
		} else {
			lastTrouble = time.Now()
		}
		switch {
		case began.IsZero() && err != nil && time.Since(lastWell) >= outageAfter:
			began = lastWell
			w.announce(model.AlertOutage, fmt.Sprintf("replica %s has started nothing for %s: %s", w.replica, duration.Format(outageAfter), model.ErrorText(err)))
		case !began.IsZero() && time.Since(lastTrouble) >= outageOverAfter:
			w.announce(model.AlertOutageOver, fmt.Sprintf("replica %s was without Redis for %s", w.replica, duration.Format(lastTrouble.Sub(began).Round(time.Second))))
			began = time.Time{}
		}
		if began.IsZero() || err == nil {
			continue
		}
		for _, name := range w.config.Jobs.Notifiers() {
			if !w.speaksTo(name) {
				continue
			}
			if _, busy := w.telling.LoadOrStore(name, true); !busy {
				tellers.Go(func() {
					defer w.telling.Delete(name)
					w.tell(ctx, name)
				})
			}
		}
	}
}

func (w *OutageWatcher) announce(kind model.AlertKind, reason string) {
	w.news.Store(&model.Alert{ID: store.NewID(), Kind: kind, Time: w.config.Clock.Now(), Reason: reason, By: w.config.Member})
}

func (w *OutageWatcher) speaksTo(notifier string) bool {
	ahead := 0
	for _, m := range *w.members.Load() {
		if m.ID < w.config.Member && slices.Contains(m.Notifiers, notifier) {
			ahead++
		}
	}
	return ahead < maxSpeakers
}

// tell keeps one notifier up to date, until it has heard of the outage's end. It hears of that even if
// each attempt to tell of the start has failed, since one may have arrived all the same.
func (w *OutageWatcher) tell(ctx context.Context, notifier string) {
	var heard *model.Alert
	for wait := time.Duration(0); clock.Sleep(ctx, wait) == nil; {
		news := w.news.Load()
		if wait = model.Heartbeat; news == heard {
			continue
		}
		err := w.send(ctx, notifier, *news)
		if ctx.Err() != nil {
			return
		}
		age := w.config.Clock.Now().Sub(news.Time)
		log := w.config.Log.With("alert", string(news.Kind), "notifier", notifier)
		w.config.Events.Emit(events.Event{Kind: events.AlertAttempted, Notifier: notifier, Err: err})
		if err != nil && age < alertLife {
			wait = min(retryWait(err, age), maxRest)
			log.Warn("could not deliver an alert; trying again", "error", err, "in", wait.Round(time.Second))
			continue
		} else if err != nil {
			log.Error("gave up on an alert", "reason", string(events.DropFailed), "raised", news.Time.Time(), "error", err)
			w.config.Events.Emit(events.Event{Kind: events.AlertDropped, Notifier: notifier, Dropped: events.DropFailed, Err: err})
		}
		if heard = news; news.Kind == model.AlertOutageOver {
			return
		}
	}
}

// send looks the notifier up each time, since a reload may have mended it.
func (w *OutageWatcher) send(ctx context.Context, name string, alert model.Alert) error {
	j := w.config.Jobs.WithNotifier(name)
	if j == nil {
		return errNoNotifier
	}
	notifier := j.Notifiers[name]
	ctx, cancel := context.WithTimeout(ctx, cmp.Or(notifier.Timeout, deliveryTimeout))
	defer cancel()
	select {
	case err := <-call(ctx, notifier, alert, ""):
		return err
	case <-ctx.Done():
		return ctx.Err()
	}
}
