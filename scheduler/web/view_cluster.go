package web

import (
	"context"
	"net/http"
	"slices"
	"time"

	"github.com/solocron/solocron/scheduler"
)

type clusterView struct {
	// Status lists jobs only while Redis is away, and then those that still run here.
	scheduler.Status
	// Restarted has the silent replicas that have been started again. They are not among the status's.
	Restarted []scheduler.Replica `json:"restarted"`
	// Counts holds the number of jobs under each filter, of the Counted that have been read so far.
	Counts  map[string]int `json:"counts"`
	Counted int            `json:"counted"`
	// Failures has those of the jobs that have failed last.
	Failures []failedJob `json:"failures"`
	// CanRead and CanControl are of the cluster as a whole.
	CanRead    bool `json:"can_read"`
	CanControl bool `json:"can_control"`
	// Login is nil unless there is one to log out of.
	Login *login `json:"login"`
}

type failedJob struct {
	Name    string         `json:"name"`
	Failure *scheduler.Run `json:"failure"`
}

type login struct {
	Name     string `json:"name"`
	ReadOnly bool   `json:"read_only"`
}

func (h *handler) clusterView(ctx context.Context, _ *http.Request) (clusterView, error) {
	status, err := h.scheduler.Status(ctx)
	permit := permitOf(ctx)
	view := clusterView{
		Status: status, Restarted: []scheduler.Replica{}, Counts: map[string]int{}, Failures: []failedJob{},
		CanRead: permit.may(ActionRead, ""), CanControl: permit.may(ActionControl, ""),
	}
	if caller := permit.caller; caller != nil && caller.LoggedIn {
		view.Login = &login{caller.Name, caller.ReadOnly()}
	}
	if err == nil {
		view.Jobs, view.Replicas = []scheduler.JobStatus{}, []scheduler.Replica{}
		for _, replica := range status.Replicas {
			if replica.Restarted {
				view.Restarted = append(view.Restarted, replica)
			} else {
				view.Replicas = append(view.Replicas, replica)
			}
		}
		err = h.countJobs(ctx, &view, status.Jobs)
	}
	if err != nil {
		view.Redis.OK, view.Redis.Error = false, err.Error()
	}
	return view, nil
}

// countJobs fills in a view's counts and failures, given some jobs that have just been read.
func (h *handler) countJobs(ctx context.Context, view *clusterView, fresh []scheduler.JobStatus) error {
	names, err := h.census.list(ctx, h.scheduler)
	if err != nil {
		return err
	}
	if h.census.note(fresh); len(fresh) < len(names) {
		if err := h.census.advance(ctx, h.scheduler); err != nil {
			return err
		}
	}
	var failed []string
	ends := map[string]time.Time{}
	for _, name := range names {
		entry, known := h.census.entry(name)
		if !known {
			continue
		}
		view.Counted++
		view.Counts[string(entry.state)]++
		if entry.is(services) {
			view.Counts[services]++
		}
		if entry.is(failing) {
			view.Counts[failing]++
			failed, ends[name] = append(failed, name), entry.failed
		}
	}
	slices.SortStableFunc(failed, func(a, b string) int { return ends[b].Compare(ends[a]) })
	view.Failures, err = h.failuresOf(ctx, failed[:min(len(failed), failuresShown)])
	return err
}

// failuresOf reads jobs' failures for the caller, since a record can name a job that is out of their view.
func (h *handler) failuresOf(ctx context.Context, names []string) ([]failedJob, error) {
	failures := []failedJob{}
	if len(names) == 0 {
		return failures, nil
	}
	jobs, err := h.scheduler.JobsNamed(ctx, names)
	h.census.note(jobs)
	for _, job := range jobs {
		if job.Failure != nil {
			failures = append(failures, failedJob{job.Name, job.Failure})
		}
	}
	return failures, err
}
