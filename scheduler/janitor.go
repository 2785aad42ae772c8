package scheduler

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/solocron/solocron/internal/redisconn"
	"github.com/solocron/solocron/internal/store"
)

const (
	// The state of a job is deleted when no replica has had it for this long.
	forgetAfter = 30 * 24 * time.Hour

	choreTimeout = 30 * time.Second
)

// The janitor does the work that is never urgent, each chore at its own pace.
type janitor struct {
	*Scheduler
	bell bell

	mu       sync.Mutex
	briefing briefing
	changed  []string // jobs added, changed or removed since it last looked

	epoch, announced int64
	published        string // the config hash
	skewed           bool

	remembered, forgot, inspected, republished time.Time
}

// A briefing is what the engine learned from its latest heartbeat.
type briefing struct {
	view     store.View
	drifting bool
}

func newJanitor(s *Scheduler) *janitor {
	// The first deletion waits until replicas that start together have all spoken.
	return &janitor{Scheduler: s, bell: newBell(), forgot: time.Now().Add(time.Minute - time.Hour)}
}

func (j *janitor) brief(b briefing) {
	j.mu.Lock()
	j.briefing = b
	j.mu.Unlock()
	j.bell.ring()
}

func (j *janitor) note(job string) {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.changed = append(j.changed, job)
}

func (j *janitor) run(ctx context.Context) {
	for {
		select {
		case <-j.bell:
			j.round(ctx)
		case <-ctx.Done():
			return
		}
	}
}

func (j *janitor) round(ctx context.Context) {
	j.mu.Lock()
	b, changed := j.briefing, j.changed
	j.changed = nil
	j.mu.Unlock()
	now, totals := b.view.Now, j.jobs.summary()

	if b.view.Epoch != j.epoch {
		j.epoch, j.remembered, j.inspected, j.republished = b.view.Epoch, time.Time{}, time.Time{}, time.Time{}
	}
	if hash := totals.configHash(); hash != j.published {
		j.published, j.inspected, j.republished = hash, time.Time{}, time.Time{}
	}
	chore := func(last *time.Time, every time.Duration, do func(context.Context) error) {
		if time.Since(*last) >= every && tellRedis(ctx, choreTimeout, do) == nil {
			*last = time.Now()
		}
	}

	chore(&j.inspected, 30*time.Second, func(ctx context.Context) error { return j.inspect(ctx, totals.shortestTTL) })
	j.watchClock()
	if b.view.Loss > j.announced && now >= b.view.Closes && j.announceLoss(ctx, b.view) == nil {
		j.announced = b.view.Loss
	}
	if b.drifting {
		chore(&j.republished, catalogLife/4, func(ctx context.Context) error {
			return j.store.Publish(ctx, totals.configHash(), catalogLife, j.listings)
		})
	}
	if time.Since(j.remembered) < time.Hour && len(changed) > 0 &&
		tellRedis(ctx, choreTimeout, func(ctx context.Context) error { return j.store.Remember(ctx, now, changed) }) != nil {
		j.remembered = time.Time{}
	}
	chore(&j.remembered, time.Hour, func(ctx context.Context) error { return j.store.Remember(ctx, now, j.jobs.names()) })
	if time.Since(j.remembered) < 2*time.Hour {
		chore(&j.forgot, time.Hour, func(ctx context.Context) error { return j.forget(ctx, now) })
	}
}

// inspect looks for risky settings of Redis, and logs each when it is new.
func (s *Scheduler) inspect(ctx context.Context, shortestTTL time.Duration) error {
	report, err := redisconn.Inspect(ctx, s.store.Client, s.store.Key("meta"), shortestTTL)
	if err != nil {
		return err
	}
	old := s.warnings.Swap(&report.Warnings)
	for _, warning := range report.Warnings {
		if old == nil || !slices.Contains(*old, warning) {
			s.log.Warn(warning)
		}
	}
	return nil
}

func (j *janitor) watchClock() {
	warning := clockWarning(j.config.Name, j.clock.offset())
	if warning != "" && !j.skewed {
		j.log.Warn(warning)
	}
	j.skewed = warning != ""
}

func clockWarning(replica string, offset time.Duration) string {
	if offset.Abs() < time.Second {
		return ""
	}
	side := "ahead of"
	if offset < 0 {
		side = "behind"
	}
	return fmt.Sprintf("the clock of %s is %v %s Redis's; ticks follow Redis's clock", replica, offset.Abs().Round(100*time.Millisecond), side)
}

func (j *janitor) announceLoss(ctx context.Context, view store.View) error {
	if store.Millis(view.Loss/1000) < store.At(j.clock.at(j.created.Add(-time.Minute))) {
		return nil // it is from before this replica's time
	}
	reason := lossWarning(view.Horizon)
	var alerts []store.Alert
	id := store.NewID()
	for name := range j.jobs.allNotifiers() {
		alerts = append(alerts, store.Alert{ID: id, Notifier: name, Kind: string(AlertDataLoss), Time: view.Now, Reason: reason, By: j.id})
	}
	if len(alerts) > 0 {
		if err := tellRedis(ctx, callTimeout, func(ctx context.Context) error { return j.store.Announce(ctx, view.Loss, alerts) }); err != nil {
			return err
		}
	}
	j.log.Error(reason)
	return nil
}

// lossNews is how long a loss is warned of.
const lossNews = time.Hour

func lossWarning(horizon store.Millis) string {
	return "Redis may have lost data: what was due up to " + horizon.Time().Format(time.RFC3339) +
		" and has no record is recorded as unknown, and is not run again"
}

func (j *janitor) forget(ctx context.Context, now store.Millis) error {
	forgotten, err := j.store.Forget(ctx, now.Add(-forgetAfter))
	for _, job := range forgotten {
		j.log.Info("deleted the history of a job that no replica has had for 30 days", "job", job)
	}
	return err
}
