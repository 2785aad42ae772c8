package engine

import (
	"context"
	"time"

	"github.com/solocron/solocron/scheduler/internal/jobset"
	"github.com/solocron/solocron/scheduler/internal/model"
	"github.com/solocron/solocron/scheduler/internal/store"
)

const (
	// A job's first choice has takeoverGrace to itself. The others look after
	// takeoverDelay, a little later, so that their clocks' error cannot matter.
	takeoverGrace = 150 * time.Millisecond
	takeoverDelay = 175 * time.Millisecond
	// A first choice that is busy claiming keeps its jobs for busyGrace.
	busyGrace = 900 * time.Millisecond

	// The whole index is scanned this often, for what could not be taken before.
	fullScanEvery = 30 * time.Second
)

// An overdueScan reads the overdue part of the index of due times, a page at a
// time. It goes from the newest entry down, so that old entries which nobody can
// take never delay a takeover.
type overdueScan struct {
	// remaining is how many entries the scan in progress has yet to read.
	remaining int64
	// Entries older than floor were read by an earlier scan. When this one ends,
	// nextFloor takes its place.
	floor, nextFloor model.Millis
	lastFull         model.Millis
}

func (s *overdueScan) begin(now model.Millis) {
	if now.Sub(s.lastFull) > fullScanEvery {
		s.floor, s.lastFull = 0, now
	}
	s.nextFloor = now.Add(-busyGrace - model.Heartbeat)
}

func (s *overdueScan) advance(page store.DuePage) {
	s.remaining = page.Older
	if s.remaining == 0 || len(page.Entries) > 0 && page.Entries[0].Due < s.floor {
		s.remaining, s.floor = 0, s.nextFloor
	}
}

// scanNewest takes what it can of the newest overdue entries, and starts a scan of
// the older ones. It reports whether it left any to a busy first choice.
func (l *loop) scanNewest(page store.DuePage) (left bool) {
	if !l.session.admitted() {
		return false
	}
	left = l.takeOver(page.Entries)
	if l.scan.remaining == 0 {
		if l.scan.begin(l.session.view.Now); !left {
			l.scan.advance(page)
		}
	}
	return left
}

// scanOlder reads the next page of the scan in progress.
func (l *loop) scanOlder(ctx context.Context) error {
	remaining := l.scan.remaining
	page, err := store.Get(ctx, store.CallTimeout, func(ctx context.Context) (store.DuePage, error) {
		return l.Store.OlderPage(ctx, remaining)
	})
	if err == nil {
		l.takeOver(page.Entries)
		l.scan.advance(page)
	}
	return err
}

// takeOver puts overdue jobs on the agenda, and reports whether it left any to a
// busy first choice.
func (l *loop) takeOver(entries []store.DueEntry) (left bool) {
	now, room, drifting := l.Clock.Now(), l.Runner.Room(), l.session.drifting(l.Jobs.Summary().ConfigHash())
	for _, entry := range entries {
		s, late := l.slots.byName[entry.Job], now.Sub(entry.Due)
		if s == nil {
			if job := l.Jobs.Get(entry.Job); job != nil && job.Each == model.EachReplica && !job.IsFamily() {
				l.standIn(job, drifting, now)
			} else if !drifting && late > model.SilentAfter {
				l.adopt(entry.Job, now)
			}
		}
		if s == nil || s.lane == laneClaim || late < takeoverGrace {
			continue
		}
		first := l.session.placement.firstChoice(s, now)
		ours := first != nil && first.ID == l.ID
		firstIsBusy := first != nil && !ours && l.session.view.Now.Sub(first.LastLease) < takeoverGrace
		switch {
		case s.job.Disabled && drifting:
			// Other replicas may have the job enabled, and one that does will see to it.
		case room <= 0 || s.job.Disabled || !s.job.RunsOn(l.Name, l.Labels):
			// We cannot start it, but as its first choice we record what it misses.
			if ours && now.Sub(s.lastStep) > model.Heartbeat {
				l.slots.revisit(s, laneChore)
			}
		case firstIsBusy && late < busyGrace:
			left = true
		default:
			l.slots.revisit(s, laneClaim)
		}
	}
	return left
}

// adopt has a job that no live replica has take one step, if we are its first
// choice. The step sees to its run and its queue, and the slot is then dropped.
func (l *loop) adopt(name string, now model.Millis) {
	if s := newSlot(jobset.Unclaimed(name)); now >= l.session.view.SilentUntil && l.session.isFirstChoice(s, now) {
		l.slots.byName[name] = s
		l.slots.revisit(s, laneChore)
	}
}

// noteOwnSilence looks at every job again if this replica has been silent beside
// one with other jobs. That one may have adopted ours, and put off their due times.
func (l *loop) noteOwnSilence() {
	now, last := l.session.view.Now, l.heartbeat.last
	if last != 0 && now.Sub(last) > model.SilentAfter && l.session.driftedUntil > last {
		l.slots.revisitAll()
	}
	l.heartbeat.last = now
}

// watchServices looks at the services that do not run here, while replicas differ. One
// for which such a job is no service may have left it neither running nor due.
func (l *loop) watchServices() {
	now := l.session.view.Now
	if now > l.session.driftedUntil || !l.Jobs.Summary().Service {
		return
	}
	for _, s := range l.slots.byName {
		if s.job.Service && s.run == nil && l.session.isFirstChoice(s, now) {
			l.slots.revisit(s, laneChore)
		}
	}
}
