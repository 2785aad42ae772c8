package scheduler

import (
	"cmp"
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

	// The replica that raised an alert has this long to itself, which spares
	// the others a race for it.
	headStart = 2 * time.Second

	maxRedelivery       = 5 * time.Minute // between attempts
	alertLife, pingLife = 24 * time.Hour, 2 * time.Minute

	maxPinging = 32 // jobs at once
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

	routes  sync.WaitGroup
	mu      sync.Mutex
	busy    map[route]bool
	pinging int // of the busy routes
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
		return c.store.Outbox(ctx, now.Add(alertLife)) // also those not yet due, which later ones wait for
	})
	if err != nil {
		return // the next heartbeat rings again
	}
	byRoute := c.deliverable(parcels, now)

	notifiers := c.jobs.allNotifiers()
	c.mu.Lock()
	defer c.mu.Unlock()
	for r, parcels := range byRoute {
		ping := r.notifier == ""
		if c.busy[r] || ping && c.pinging == maxPinging {
			continue
		}
		notifier := notifiers[r.notifier]
		if j := c.jobs.get(r.job); j != nil && j.Ping != "" {
			notifier = pinger(j.Ping)
		}
		if c.busy[r] = true; ping {
			c.pinging++
		}
		c.routes.Go(func() {
			attempted := c.deliverAll(ctx, notifier, parcels)
			c.mu.Lock()
			defer c.mu.Unlock()
			if delete(c.busy, r); ping {
				c.pinging--
			}
			if attempted {
				c.bell.ring() // more may have come meanwhile
			}
		})
	}
}

// deliverable picks the parcels that this replica may take now, oldest first.
// One goes out only behind an attempt at each earlier one of its job and route:
// a failure that came after its recovery would be taken for the latest news.
func (c *courier) deliverable(parcels []*store.Parcel, now store.Millis) map[route][]*store.Parcel {
	slices.SortStableFunc(parcels, func(a, b *store.Parcel) int { return cmp.Compare(a.Time, b.Time) })
	byRoute, waiting := map[route][]*store.Parcel{}, map[route]bool{}
	for _, p := range parcels {
		r, free := route{p.Notifier, p.Job}, now.Add(-headStart)
		if p.By == c.id {
			free = now.Add(retryPause)
		}
		if waiting[r] || p.Due() > free {
			waiting[r] = true
			continue
		}
		if r.notifier != "" {
			r.job = ""
		}
		byRoute[r] = append(byRoute[r], p)
	}
	return byRoute
}

// deliverAll leaves the rest of a job's parcels to the replica that took an
// earlier one. It reports whether it made any attempt.
func (c *courier) deliverAll(ctx context.Context, notifier Notifier, parcels []*store.Parcel) (attempted bool) {
	taken := map[string]bool{}
	for _, p := range parcels {
		if !taken[p.Job] && c.deliver(ctx, notifier, p) {
			attempted = true
		} else {
			taken[p.Job] = true
		}
	}
	return attempted
}

// deliver makes one attempt, and reports whether it was this replica's to make.
// notifier is nil if this replica does not have it.
func (c *courier) deliver(ctx context.Context, notifier Notifier, p *store.Parcel) bool {
	what, life, log := "an alert", alertLife, c.log.With("job", p.Job, "alert", p.Kind, "notifier", p.Notifier)
	if p.Notifier == "" {
		what, life, log = "a ping", pingLife, c.log.With("job", p.Job, "ping", p.Kind)
	}
	age := c.clock.now().Sub(p.Time)
	stale := age > life+time.Minute
	if notifier == nil && !stale || !c.hold(ctx, p, deliveryHold) {
		return false
	}

	var err error
	switch {
	case stale && p.Notifier == "":
		// Pings come with every run: at a server that hangs, they would pile up for good.
		err = errors.New("it is too old to send")
	case notifier == nil:
		err = errors.New("no replica has this notifier")
	default:
		err = c.send(ctx, notifier, p)
	}
	switch {
	case err == nil:
		log.Debug("delivered " + what)
	case p.Kind == policy.Began:
		log.Warn("could not deliver "+what, "error", err) // a late start tells nothing
	case age < life:
		wait := min(max(age, time.Second), maxRedelivery)
		log.Warn("could not deliver "+what+"; trying again", "error", err, "in", wait.Round(time.Second))
		c.hold(ctx, p, wait)
		return true
	default:
		log.Error("gave up on "+what, "error", err)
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
