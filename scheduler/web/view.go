package web

import (
	"compress/gzip"
	"context"
	"encoding/json"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/solocron/solocron/internal/schedule"
	"github.com/solocron/solocron/internal/scope"
	"github.com/solocron/solocron/scheduler"
)

// A view is what the dashboard polls for one part of a page. Its size does not
// grow with the number of jobs.
type view[T any] func(context.Context, *http.Request) (T, error)

const (
	jobsShown = 50
	// runsShown is how many runs of each job the list shows.
	runsShown  = 24
	locksShown = 50

	// failing is a filter that the dashboard offers beside the states.
	failing = "failing"
)

// compressed serves a view. Records are much alike, and shrink well.
func compressed[T any](load view[T]) endpoint {
	return func(ctx context.Context, w http.ResponseWriter, r *http.Request) error {
		answer, err := load(ctx, r)
		if err != nil {
			return err
		}
		if !strings.Contains(r.Header.Get("Accept-Encoding"), "gzip") {
			return writeJSON(w, http.StatusOK, answer)
		}
		w.Header().Set("Content-Encoding", "gzip")
		writeHeader(w, http.StatusOK, "application/json")
		zip, _ := gzip.NewWriterLevel(w, gzip.BestSpeed)
		_ = json.NewEncoder(zip).Encode(answer)
		_ = zip.Close()
		return nil
	}
}

type clusterView struct {
	// Status lists jobs only while Redis is away, and then those that still run here.
	scheduler.Status
	// Counts holds the number of jobs under each filter. It is empty if the status lists only some jobs.
	Counts map[string]int `json:"counts"`
	// CanRead and CanControl are of the cluster as a whole.
	CanRead    bool `json:"can_read"`
	CanControl bool `json:"can_control"`
	// Login is nil unless there is one to log out of.
	Login *login `json:"login"`
}

type login struct {
	Name     string `json:"name"`
	ReadOnly bool   `json:"read_only"`
}

func (h *handler) clusterView(ctx context.Context, _ *http.Request) (clusterView, error) {
	status, err := h.scheduler.Status(ctx)
	permit := permitOf(ctx)
	view := clusterView{Status: status, Counts: map[string]int{}, CanRead: permit.may(ActionRead, ""), CanControl: permit.may(ActionControl, "")}
	if caller := permit.caller; caller != nil && caller.LoggedIn {
		view.Login = &login{caller.Name, caller.ReadOnly()}
	}
	if err != nil {
		view.Redis.OK, view.Redis.Error = false, err.Error()
		return view, nil
	}
	if len(status.Jobs) == status.JobsTotal {
		for _, job := range status.Jobs {
			view.Counts[string(job.State)]++
			if isFailing(job) {
				view.Counts[failing]++
			}
		}
	}
	view.Jobs = []scheduler.JobStatus{}
	return view, nil
}

func isFailing(job scheduler.JobStatus) bool {
	return job.Failing || job.LastRun != nil && job.LastRun.RetryID != ""
}

type jobsView struct {
	Jobs       []listedJob `json:"jobs"`
	NextCursor string      `json:"next_cursor"`
	// Locks are those that have been held longest.
	Locks      []scheduler.Lock `json:"locks"`
	LocksTotal int              `json:"locks_total"`
}

type listedJob struct {
	scheduler.JobStatus
	// Words describes each schedule.
	Words  []string        `json:"words"`
	Recent []scheduler.Run `json:"recent"`
}

func (h *handler) jobsView(ctx context.Context, r *http.Request) (jobsView, error) {
	jobs, next, err := h.pageOfJobs(ctx, r.URL.Query())
	if err != nil {
		return jobsView{}, err
	}
	names := make([]string, len(jobs))
	for i, job := range jobs {
		names[i] = job.Name
	}
	recent, err := h.scheduler.Recent(ctx, names, runsShown)
	if err != nil {
		return jobsView{}, err
	}
	locks, err := h.scheduler.Locks(ctx)
	if err != nil {
		return jobsView{}, err
	}
	match := strings.ToLower(r.URL.Query().Get("q"))
	locks = slices.DeleteFunc(locks, func(lock scheduler.Lock) bool { return !strings.Contains(strings.ToLower(lock.Name), match) })
	slices.SortStableFunc(locks, func(a, b scheduler.Lock) int { return a.AcquiredAt.Compare(b.AcquiredAt) })

	view := jobsView{Jobs: []listedJob{}, NextCursor: next, Locks: orEmpty(locks[:min(len(locks), locksShown)]), LocksTotal: len(locks)}
	for _, job := range jobs {
		view.Jobs = append(view.Jobs, listedJob{job, describeSchedules(job), orEmpty(recent[job.Name])})
	}
	return view, nil
}

// pageOfJobs fills a page, however far it has to look.
func (h *handler) pageOfJobs(ctx context.Context, query url.Values) (found []scheduler.JobStatus, next string, err error) {
	page, err := readPage(query)
	if err != nil {
		return nil, "", err
	}
	page.Limit = jobsShown + 1
	onlyFailing := page.State == failing
	if onlyFailing {
		page.Limit, page.State = maxLimit, ""
	}
	for {
		jobs, cursor, err := h.scheduler.Jobs(ctx, page)
		if err != nil {
			return nil, "", err
		}
		found = append(found, slices.DeleteFunc(jobs, func(job scheduler.JobStatus) bool { return onlyFailing && !isFailing(job) })...)
		if len(found) > jobsShown {
			return found[:jobsShown], found[jobsShown-1].Name, nil // a cursor is the last name seen
		}
		if page.Cursor = cursor; cursor == "" {
			return found, "", nil
		}
	}
}

type jobView struct {
	scheduler.JobStatus
	Words []string `json:"words"`
	// Settings holds pairs of a key and its value.
	Settings   [][2]string `json:"settings"`
	CanRun     bool        `json:"can_run"`
	CanControl bool        `json:"can_control"`
}

func (h *handler) jobView(ctx context.Context, r *http.Request) (jobView, error) {
	job, err := h.scheduler.Job(ctx, r.PathValue("job"))
	if err != nil {
		return jobView{}, err
	}
	permit, name := permitOf(ctx), jobNamed(job.Name)
	view := jobView{job, describeSchedules(job), [][2]string{}, permit.may(ActionRun, name), permit.may(ActionControl, name)}
	if definition, ok := h.scheduler.Definition(job.Name); ok {
		definition.Then = scope.Of(ctx).Filter(definition.Then)
		view.Settings = settings(definition.WithDefaults())
	}
	return view, nil
}

// describeSchedules puts each of a job's schedules in words.
func describeSchedules(job scheduler.JobStatus) []string {
	switch {
	case schedule.IsAlways(job.Schedule):
		return []string{schedule.AlwaysInWords}
	case len(job.Schedule) == 0 && len(job.Needs) > 0:
		return []string{"after " + strings.Join(job.Needs, ", ")}
	}
	words := append([]string{}, job.Schedule...)
	zone, err := schedule.LoadZone(job.Timezone)
	if err != nil {
		return words
	}
	for i, expr := range job.Schedule {
		if parsed, err := schedule.Parse(expr, zone, job.Name); err == nil {
			words[i] = parsed.Describe()
			if own := parsed.Zone().String(); own != zone.String() {
				words[i] += " in " + own
			}
			words[i] += schedule.DescribeExceptions(job.Except, schedule.Shift(job.Shift))
		}
	}
	return words
}
