// Package ledger checks that nothing fails in silence. A test enters the work
// that a cluster accepts from outside, and the alerts that it sends. The
// histories have the rest: retries and chained runs. Each entry must end in a
// run, or in a record of the true reason.
package ledger

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/solocron/solocron/internal/jobname"
	"github.com/solocron/solocron/scheduler"
)

// A Cause is something that was done to a job, in the words by which a record names it.
type Cause string

// The causes that a record may give only once the test has allowed them.
const (
	Paused   Cause = "paused"
	Canceled Cause = "canceled on request"
	Disabled Cause = "disabled"
	Removed  Cause = "removed"
	Absent   Cause = "no replica had the job"
	Unfit    Cause = "none has the labels"
)

// A Ledger is safe for concurrent use, and its zero value is empty.
type Ledger struct {
	mu        sync.Mutex
	triggers  []string
	backfills map[string][]time.Time
	causes    map[string][]Cause
	alerts    []scheduler.Alert
}

// Triggered enters the id of a run that a trigger has promised.
func (l *Ledger) Triggered(runID string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.triggers = append(l.triggers, runID)
}

// Backfilled enters the ticks that a backfill has promised.
func (l *Ledger) Backfilled(job string, ticks ...time.Time) {
	l.mu.Lock()
	defer l.mu.Unlock()
	add(&l.backfills, job, ticks)
}

// Allow lets a job's records blame these causes.
func (l *Ledger) Allow(job string, causes ...Cause) {
	l.mu.Lock()
	defer l.mu.Unlock()
	add(&l.causes, job, causes)
}

func add[T any](byJob *map[string][]T, job string, values []T) {
	if *byJob == nil {
		*byJob = map[string][]T{}
	}
	(*byJob)[job] = append((*byJob)[job], values...)
}

// Notify makes the ledger a notifier.
func (l *Ledger) Notify(_ context.Context, alert scheduler.Alert) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.alerts = append(l.alerts, alert)
	return nil
}

// Alerts returns those that have been sent.
func (l *Ledger) Alerts() []scheduler.Alert {
	l.mu.Lock()
	defer l.mu.Unlock()
	return slices.Clone(l.alerts)
}

func (l *Ledger) allows(r scheduler.Run, cause Cause) bool {
	return slices.Contains(l.causes[r.Job], cause) || slices.Contains(l.causes[jobname.Instance(r.Job, r.Key)], cause)
}

// WriteOff drops the triggers and backfills, as a Redis that is emptied does.
func (l *Ledger) WriteOff() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.triggers, l.backfills = nil, nil
}

// A Book is a job's history.
type Book struct {
	Records []scheduler.Run
	// Then returns the jobs that had to follow a run, if it succeeded.
	Then func(scheduler.Run) []string
}

// Books has a Book for each job.
type Books map[string]Book

// ended reports whether a job has a record that matches, of work that is over.
func (b Books) ended(job string, match func(scheduler.Run) bool) bool {
	return slices.ContainsFunc(b[job].Records, func(r scheduler.Run) bool { return r.FinishedAt != nil && match(r) })
}

func (b Books) hasRun(id string) bool {
	job := id[:strings.LastIndex(id, "-")]
	if _, own := b[job]; !own { // The book of a job can have the runs of all its instances.
		job, _ = jobname.Split(job)
	}
	return b.ended(job, func(r scheduler.Run) bool { return r.ID == id })
}

func (b Books) hasTick(job string, cause scheduler.Cause, tick time.Time) bool {
	return b.ended(job, func(r scheduler.Run) bool { return r.Cause == cause && r.Attempt == 1 && Spans(r, tick) })
}

// Spans reports whether a tick is the record's, or among those that share the record.
func Spans(r scheduler.Run, tick time.Time) bool {
	return r.Scheduled.Equal(tick) || r.Through != nil && r.Scheduled.Before(tick) && !r.Through.Before(tick)
}

// Open describes each entry that has neither a run nor a record of the true
// reason. Of what follows from a record, it asks only if that ended before a time.
func (l *Ledger) Open(books Books, before time.Time) (open []string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	want := func(ok bool, format string, args ...any) {
		if !ok {
			open = append(open, fmt.Sprintf(format, args...))
		}
	}

	for _, id := range l.triggers {
		want(books.hasRun(id), "the triggered run %s has no record", id)
	}
	for job, ticks := range l.backfills {
		for _, tick := range ticks {
			want(books.hasTick(job, scheduler.CauseBackfill, tick), "tick %v of a backfill of %s has no record", tick, job)
		}
	}
	for _, book := range books {
		for _, r := range book.Records {
			if r.FinishedAt == nil || !r.FinishedAt.Before(before) {
				continue
			}
			want(r.RetryID == "" || books.hasRun(r.RetryID), "the retry of %s has no record", r.ID)
			want(l.isTrue(r), "%s is %s for a reason that is not true: %s", r.ID, r.Status, r.Error)
			want(l.wasTold(r), "nobody was told that %s is %s", r.ID, r.Status)
			if r.Status != scheduler.RunSucceeded || r.RetryID != "" || r.Cause == scheduler.CauseCleanup {
				continue
			}
			for _, child := range book.Then(r) {
				followed := books.hasTick(child, scheduler.CauseChain, r.Scheduled) || strings.Contains(r.Error, child+" did not follow")
				want(followed, "%s has no record of following %s", child, r.ID)
			}
		}
	}
	slices.Sort(open)
	return open
}

// isTrue reports whether whatever a record blames has been done to its job.
func (l *Ledger) isTrue(r scheduler.Run) bool {
	for _, cause := range []Cause{Paused, Canceled, Disabled, Removed, Absent, Unfit} {
		if strings.Contains(r.Error, string(cause)) && !l.allows(r, cause) {
			return false
		}
	}
	return r.Status == scheduler.RunSucceeded || r.Error != ""
}

// wasTold reports whether a record has had the alert that it calls for. A job
// that no replica has can have none, since its notifiers went with it.
func (l *Ledger) wasTold(r scheduler.Run) bool {
	told := func(kind scheduler.AlertKind, match func(*scheduler.Run) bool) bool {
		alerts := slices.DeleteFunc(slices.Clone(l.alerts), func(a scheduler.Alert) bool { return a.Job != r.Job || a.Kind != kind })
		// Past the first few, those of a job's instances wait for a summary, which can take an hour.
		summed := r.Key != "" && len(alerts) >= 5
		return summed || l.allows(r, Removed) || slices.ContainsFunc(alerts, func(a scheduler.Alert) bool { return a.Key == r.Key && match(a.Run) })
	}
	switch r.Status {
	case scheduler.RunMissed:
		return told(scheduler.AlertMissed, func(of *scheduler.Run) bool { return of.ID == r.ID })
	case scheduler.RunUnknown: // one alert covers all of a job's, and a service just starts again
		return r.Cause == scheduler.CauseService || told(scheduler.AlertMissed, func(of *scheduler.Run) bool { return of.Status == scheduler.RunUnknown })
	case scheduler.RunFailed, scheduler.RunLost: // as one does a series of failures
		// A run that was told of as unknown raises no second alert when its replica returns.
		return r.RetryID != "" || told(scheduler.AlertFailure, func(*scheduler.Run) bool { return true }) ||
			told(scheduler.AlertMissed, func(of *scheduler.Run) bool { return of.ID == r.ID })
	default:
		return true
	}
}
