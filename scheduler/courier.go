package scheduler

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/solocron/solocron/internal/policy"
	"github.com/solocron/solocron/internal/store"
)

const (
	// An attempt at delivery may take deliveryTimeout. If its replica dies,
	// another tries again after deliveryHold.
	deliveryTimeout = 10 * time.Second
	deliveryHold    = 15 * time.Second

	// The replica that raised an alert has this long to itself, which keeps a
	// run's pings in order.
	headStart = 2 * time.Second

	maxRedelivery       = 5 * time.Minute // between attempts
	alertLife, pingLife = 24 * time.Hour, 2 * time.Minute

	maxRoutes  = 32
	outputTail = 2000
)

// alertsFor addresses a plan's notices to those who asked for them.
func (s *Scheduler) alertsFor(j *job, notices []policy.Notice, now store.Millis) []store.Alert {
	var alerts []store.Alert
	for _, n := range notices {
		alert := store.Alert{ID: store.NewID(), Kind: n.Kind, Job: j.Name, Time: now, Reason: n.Reason, Record: n.Record, By: s.id}
		if _, ping := pingPaths[n.Kind]; ping {
			alerts = append(alerts, alert)
		} else if slices.Contains(j.NotifyOn, AlertKind(n.Kind)) {
			for alert.Notifier = range j.Notify {
				alerts = append(alerts, alert)
			}
		}
	}
	return alerts
}

// The courier delivers the alerts that wait in Redis. Each destination has a
// route of its own, so one that hangs delays neither the others nor any job.
type courier struct {
	*Scheduler
	bell    bell
	leaving chan struct{}
	done    chan struct{}

	routes sync.WaitGroup
	mu     sync.Mutex
	busy   map[route]bool
}

// A route is a notifier, or else the ping of a job.
type route struct{ notifier, job string }

func newCourier(s *Scheduler) *courier {
	return &courier{Scheduler: s, bell: newBell(), leaving: make(chan struct{}), done: make(chan struct{}), busy: map[route]bool{}}
}

func (c *courier) run(ctx context.Context) {
	defer close(c.done)
	defer c.routes.Wait()
	for {
		select {
		case <-c.bell:
			c.dispatch(ctx)
		case <-c.leaving:
			c.routes.Wait()
			if len(c.bell) > 0 {
				c.dispatch(ctx)
			}
			return
		case <-ctx.Done():
			return
		}
	}
}

// finish delivers what this replica raised last, in case it was the only one.
func (c *courier) finish(ctx context.Context) {
	close(c.leaving)
	select {
	case <-c.done:
	case <-ctx.Done():
	}
}

func (c *courier) dispatch(ctx context.Context) {
	now := c.clock.now()
	parcels, err := callRedis(ctx, callTimeout, func(ctx context.Context) ([]*store.Parcel, error) {
		return c.store.Outbox(ctx, now.Add(retryPause))
	})
	if err != nil {
		return // the next heartbeat rings again
	}
	byRoute := map[route][]*store.Parcel{}
	for _, p := range parcels {
		r := route{notifier: p.Notifier}
		if p.Notifier == "" {
			r.job = p.Job
		}
		if p.By == c.id || now.Sub(p.Due()) > headStart {
			byRoute[r] = append(byRoute[r], p)
		}
	}

	notifiers := c.jobs.allNotifiers()
	c.mu.Lock()
	defer c.mu.Unlock()
	for r, parcels := range byRoute {
		if c.busy[r] || len(c.busy) == maxRoutes {
			continue
		}
		notifier := notifiers[r.notifier]
		if j := c.jobs.get(r.job); j != nil && j.Ping != "" {
			notifier = pinger(j.Ping)
		}
		c.busy[r] = true
		c.routes.Go(func() {
			delivered := false
			for _, p := range parcels {
				delivered = c.deliver(ctx, notifier, p) || delivered
			}
			c.mu.Lock()
			defer c.mu.Unlock()
			delete(c.busy, r)
			if delivered {
				c.bell.ring() // more may have come meanwhile
			}
		})
	}
}

// deliver makes one attempt, and reports whether it was this replica's to make.
// notifier is nil if this replica does not have it.
func (c *courier) deliver(ctx context.Context, notifier Notifier, p *store.Parcel) bool {
	life := alertLife
	switch {
	case p.Kind == policy.Began:
		life = 0 // a late start would undo the ping of the run's end
	case p.Notifier == "":
		life = pingLife
	}
	age := c.clock.now().Sub(p.Time)
	if notifier == nil && age < life+time.Minute || !c.hold(ctx, p, deliveryHold) {
		return false
	}

	err := errors.New("no replica has this notifier")
	if notifier != nil {
		err = c.send(ctx, notifier, p)
	}
	log := c.log.With("alert", p.Kind, "job", p.Job, "notifier", p.Notifier)
	switch {
	case err == nil:
		log.Debug("alert delivered")
	case age < life:
		wait := min(max(age, time.Second), maxRedelivery)
		log.Warn("could not deliver an alert; trying again", "error", err, "in", wait.Round(time.Second))
		c.hold(ctx, p, wait)
		return true
	default:
		log.Error("gave up on an alert", "error", err)
	}
	// If this fails the alert goes out again, which is the better mistake.
	for attempt := 0; attempt < 3 && tellRedis(ctx, callTimeout, func(ctx context.Context) error { return c.store.Discard(ctx, p) }) != nil; attempt++ {
		_ = sleep(ctx, heartbeat)
	}
	return true
}

func (c *courier) hold(ctx context.Context, p *store.Parcel, d time.Duration) bool {
	until, parcel := c.clock.now().Add(d), *p
	held, _ := callRedis(ctx, callTimeout, func(ctx context.Context) (bool, error) { return c.store.Hold(ctx, &parcel, until) })
	if held {
		*p = parcel
	}
	return held
}

func (c *courier) send(ctx context.Context, notifier Notifier, p *store.Parcel) (err error) {
	alert := Alert{ID: p.ID, Kind: AlertKind(p.Kind), Namespace: c.config.Namespace, Job: p.Job, Time: p.Time.Time(), Reason: p.Reason}
	if p.Record != nil {
		alert.Run = new(newRun(p.Job, *p.Record))
		if snapshot, err := c.snapshot(ctx, p.Record.ID); err == nil {
			alert.Output = snapshot.Tail(outputTail)
		}
	}
	defer func() {
		if p := recover(); p != nil {
			err = fmt.Errorf("panic: %v", p)
		}
	}()
	ctx, cancel := context.WithTimeout(ctx, deliveryTimeout)
	defer cancel()
	return notifier.Notify(ctx, alert)
}
