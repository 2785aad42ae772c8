package web

import (
	"context"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/solocron/solocron/scheduler"
	"github.com/solocron/solocron/scheduler/internal/model"
	"github.com/solocron/solocron/scheduler/internal/paging"
)

// filters is what the list of jobs can be narrowed to.
var filters = []scheduler.State{
	failing, services, scheduler.StateIdle, scheduler.StateRunning, scheduler.StateWaiting, scheduler.StatePaused, scheduler.StateDisabled,
}

type jobsView struct {
	Jobs       []listedJob `json:"jobs"`
	NextCursor string      `json:"next_cursor"`
	PrevCursor string      `json:"prev_cursor"`
	// Locks are those that have been held longest.
	Locks      []listedLock `json:"locks"`
	LocksTotal int          `json:"locks_total"`
}

type listedJob struct {
	scheduler.JobStatus
	abilities
	// Words describes each schedule.
	Words  []string        `json:"words"`
	Recent []scheduler.Run `json:"recent"`
}

type listedLock struct {
	scheduler.Lock
	CanControl bool `json:"can_control"`
}

func (h *handler) jobsView(ctx context.Context, r *http.Request) (jobsView, error) {
	page, err := h.pageOfNames(ctx, r.URL.Query())
	if err != nil {
		return jobsView{}, err
	}
	jobs, err := h.scheduler.JobsNamed(ctx, page.Names)
	if err != nil {
		return jobsView{}, err
	}
	h.census.note(jobs)
	recent, err := h.scheduler.Recent(ctx, page.Names, runsShown)
	if err != nil {
		return jobsView{}, err
	}
	locks, err := h.scheduler.Locks(ctx)
	if err != nil {
		return jobsView{}, err
	}
	matches := containing(r.URL.Query().Get("q"))
	locks = slices.DeleteFunc(locks, func(lock scheduler.Lock) bool { return !matches(lock.Name) })
	slices.SortStableFunc(locks, func(a, b scheduler.Lock) int { return a.AcquiredAt.Compare(b.AcquiredAt) })

	view := jobsView{Jobs: []listedJob{}, NextCursor: page.Next, PrevCursor: page.Previous, Locks: []listedLock{}, LocksTotal: len(locks)}
	for _, lock := range locks[:min(len(locks), locksShown)] {
		view.Locks = append(view.Locks, listedLock{lock, permitOf(ctx).may(ActionControl, jobNamed(model.JobOf(lock.RunID)))})
	}
	for _, job := range jobs {
		if entryOf(job).is(r.URL.Query().Get("state")) { // The census may be behind.
			view.Jobs = append(view.Jobs, listedJob{job, abilitiesWith(ctx, job.Name), describeSchedules(job), orEmpty(recent[job.Name])})
		}
	}
	return view, nil
}

// pageOfNames picks the jobs to list. It filters them by what the census has.
func (h *handler) pageOfNames(ctx context.Context, query url.Values) (paging.Page, error) {
	filter, matches := query.Get("state"), containing(query.Get("q"))
	if filter != "" && !slices.Contains(filters, scheduler.State(filter)) {
		return paging.Page{}, invalid("state must be one of %v, not %.60q", filters, filter)
	}
	names, err := h.census.list(ctx, h.scheduler)
	if err == nil && filter != "" {
		err = h.census.advance(ctx, h.scheduler)
	}
	return paging.Of(names, compareNames, func(name string) bool {
		entry, _ := h.census.entry(name)
		return entry.is(filter) && matches(name)
	}, paging.Parse(query.Get("cursor")), jobsShown), err
}

// containing returns a test for the names that have a part, in any case.
func containing(part string) func(name string) bool {
	part = strings.ToLower(part)
	return func(name string) bool { return strings.Contains(strings.ToLower(name), part) }
}
