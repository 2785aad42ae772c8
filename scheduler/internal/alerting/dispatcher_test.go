package alerting

import (
	"context"
	"errors"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/solocron/solocron/internal/delivery"
	"github.com/solocron/solocron/internal/retryafter"
	"github.com/solocron/solocron/internal/test/redistest"
	"github.com/solocron/solocron/scheduler/internal/events"
	"github.com/solocron/solocron/scheduler/internal/model"
	"github.com/solocron/solocron/scheduler/internal/store"
)

var (
	errRefused = errors.New("the server answered 400")
	pair       = []string{"a", "b"}
)

func TestABacklogHoldsUpNoOtherNotifier(t *testing.T) {
	t.Parallel()
	hangs := notifier(func(ctx context.Context) error { <-ctx.Done(); return ctx.Err() })
	c := newCluster(t, notifiers{"hangs": hangs, "healthy": answering(nil)})
	const backlog = store.OutboxPage + 100
	c.raise("hangs", backlog, time.Hour)
	c.raise("removed", backlog, time.Hour)
	c.raise("healthy", 1, time.Minute)
	c.start([]string{"a"})
	c.awaitOutbox(2 * backlog)
	// This one is found by a partial read.
	c.raise("healthy", 1, 0)
	c.awaitOutbox(2 * backlog)
}

func TestAFailingNotifierIsABlockerUntilItIsMended(t *testing.T) {
	t.Parallel()
	c := newCluster(t, notifiers{"pager": answering(errRefused)})
	c.raise("pager", 1, 0)
	c.start(pair)
	b := c.awaitBlockers(1)[0]
	if want := `an alert waits for the notifier "pager", which failed: the server answered 400`; b.Cause != want ||
		b.Kind != model.BlockedByNotifier || b.Since == 0 || !slices.Equal(b.Jobs, []string{"backup"}) {
		t.Errorf("the blocker is %+v", b)
	}
	if e := c.seen(events.AlertAttempted)[0]; e.Notifier != "pager" || !errors.Is(e.Err, errRefused) {
		t.Errorf("the event is %+v", e)
	}
	c.setNotifiers(notifiers{"pager": answering(nil)})
	c.awaitOutbox(0)
	c.awaitBlockers(0)
}

func TestAlertsWaitForARemovedNotifier(t *testing.T) {
	t.Parallel()
	c := newCluster(t, nil)
	c.raise("pager", 3, time.Hour)
	c.start(pair)
	if b := c.awaitBlockers(1)[0]; b.Cause != `3 alerts wait for the notifier "pager", which no replica has` {
		t.Errorf("the blocker is %+v", b)
	}
	c.setNotifiers(notifiers{"pager": answering(nil)})
	c.awaitOutbox(0)
	if sent := c.seen(events.AlertAttempted); len(sent) != 3 {
		t.Errorf("%d attempts for 3 alerts", len(sent))
	}
}

func TestNobodyHasANotifierOnlyIfThatIsCertain(t *testing.T) {
	t.Parallel()
	c := newCluster(t, nil)
	for name, test := range map[string]struct {
		other model.MemberInfo
		want  bool
	}{
		"another lists it":             {model.MemberInfo{Format: model.Format, Notifiers: []string{"pager"}}, false},
		"another does not":             {model.MemberInfo{Format: model.Format, ConfigHash: "other"}, true},
		"first release, other jobs":    {model.MemberInfo{ConfigHash: "other"}, false},
		"first release, the same jobs": {model.MemberInfo{ConfigHash: c.jobs.Summary().ConfigHash()}, true},
	} {
		l := loop{Config: Config{Member: "a", Jobs: &c.jobs}, members: model.Members{{ID: "a"}, {ID: "b", MemberInfo: test.other}}}
		if got := l.nobodyHas("pager"); got != test.want {
			t.Errorf("%s: got %t", name, got)
		}
	}
}

func TestEveryReplicaObeysRetryAfter(t *testing.T) {
	t.Parallel()
	const wait = 3 * time.Second
	var openAt atomic.Pointer[time.Time]
	var early atomic.Int32
	c := newCluster(t, nil)
	c.setNotifiers(notifiers{"slack": notifier(func(ctx context.Context) error {
		if openAt.CompareAndSwap(nil, new(time.Now().Add(wait))) {
			return retryafter.Wrap(wait, errors.New("the server answered 429"))
		}
		if refusal, _ := c.store.Refusal(ctx, "slack"); refusal.Until != 0 && time.Now().Before(*openAt.Load()) {
			early.Add(1)
		}
		return nil
	})})
	c.raise("slack", 20, time.Minute)
	c.start(pair)
	c.awaitOutbox(0)
	// The other replica may have a request on its way when Redis hears of the refusal.
	if n := early.Load(); n > 1 {
		t.Errorf("%d requests came during the pause", n)
	}
}

func TestAPauseIsABlockerWithAnEnd(t *testing.T) {
	t.Parallel()
	c := newCluster(t, notifiers{"slack": answering(retryafter.Wrap(1000*time.Hour, errRefused))})
	c.raise("slack", 1, 0)
	c.start(pair)
	if b := c.awaitBlockers(1)[0]; !strings.Contains(b.Cause, "asked for a pause") || b.Until.Sub(now()).Round(maxRest) != maxRest {
		t.Errorf("the blocker is %+v", b)
	}
}

func TestWhatIsGivenUpIsToldOnce(t *testing.T) {
	t.Parallel()
	for reason, test := range map[events.DropReason]struct {
		notifier string
		age      time.Duration
	}{
		events.DropFailed:           {"fails", 25 * time.Hour},
		events.DropNoNotifier:       {"removed", 25 * time.Hour},
		events.DropRecipientRefused: {"mail", 0},
		events.DropPing:             {"", time.Hour},
	} {
		t.Run(string(reason), func(t *testing.T) {
			t.Parallel()
			c := newCluster(t, notifiers{
				"fails": answering(errRefused),
				"mail":  answering(&delivery.PartialError{Reached: []string{"ops"}, Final: true, Err: errRefused}),
			})
			c.raise(test.notifier, 2, test.age)
			c.start(pair)
			c.awaitOutbox(0)
			if got := c.seen(events.AlertDropped); len(got) != 2 || got[1].Dropped != reason || got[1].Notifier != test.notifier || got[1].Err == nil {
				t.Errorf("for two alerts, the events are %+v", got)
			}
		})
	}
}

func TestARetryKnowsWhoWasReached(t *testing.T) {
	t.Parallel()
	c := newCluster(t, notifiers{"mail": notifier(func(ctx context.Context) error {
		if slices.Equal(delivery.Reached(ctx), []string{"ops"}) {
			return nil
		}
		return &delivery.PartialError{Reached: []string{"ops"}, Err: errRefused}
	})})
	c.raise("mail", 1, 0)
	c.start(pair)
	c.awaitOutbox(0)
	if attempts := c.seen(events.AlertAttempted); len(attempts) != 2 {
		t.Errorf("the attempts are %+v", attempts)
	}
}

func TestASlowAttemptKeepsItsHold(t *testing.T) {
	t.Parallel()
	started, release := make(chan struct{}, 2), make(chan struct{})
	slow := notifier(func(ctx context.Context) error {
		started <- struct{}{}
		select {
		case <-release:
		case <-ctx.Done():
		}
		return ctx.Err()
	})
	slow.Timeout = time.Hour
	c := newCluster(t, notifiers{"mail": slow})
	c.raise("mail", 1, 0)
	c.start(pair)
	<-started
	renewed := now().Add(deliveryHold + time.Second)
	redistest.Eventually(t, "the hold is renewed", func() bool {
		entries, _ := c.store.Outbox(t.Context(), renewed)
		return len(entries) == 1
	})
	close(release)
	c.awaitOutbox(0)
	if len(started) > 0 {
		t.Error("the alert was sent twice")
	}
}

func TestAPanicIsAFailedAttempt(t *testing.T) {
	t.Parallel()
	c := newCluster(t, notifiers{"pager": notifier(func(context.Context) error { panic("oops") })})
	c.raise("pager", 1, 0)
	c.start(pair)
	if b := c.awaitBlockers(1)[0]; !strings.HasSuffix(b.Cause, "panic: oops") {
		t.Errorf("the blocker is %+v", b)
	}
}

func TestAnOrderedNotifierGetsNoAlertBeforeAnEarlierOne(t *testing.T) {
	t.Parallel()
	var attempts atomic.Int32
	ages := make(chan time.Duration, 10)
	c := newCluster(t, notifiers{"pager": {Terms: delivery.Terms{Ordered: true}, Send: func(_ context.Context, alert model.Alert, _ string) error {
		if attempts.Add(1) == 1 {
			return retryafter.Wrap(time.Millisecond, errRefused)
		}
		ages <- now().Sub(alert.Time)
		return nil
	}}})
	c.raise("pager", 1, time.Hour)
	c.raise("pager", 1, time.Minute)
	c.start(pair)
	c.awaitOutbox(0)
	if first := <-ages; first < time.Hour {
		t.Error("the later alert came first")
	}
}
