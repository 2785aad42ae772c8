package admin

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/solocron/solocron/internal/jobname"
	"github.com/solocron/solocron/internal/lease"
	"github.com/solocron/solocron/internal/runstatus"
	"github.com/solocron/solocron/scheduler/internal/jobset"
	"github.com/solocron/solocron/scheduler/internal/model"
	"github.com/solocron/solocron/scheduler/internal/store"
)

// maxScanned bounds the jobs that one page reads in search of an activity.
const maxScanned = 10_000

// JobStatus is what a job is doing, and why.
type JobStatus struct {
	Job      *jobset.Job
	Activity Activity
	Reason   string

	NextDue, LastSuccess model.Millis
	// LastRun is the newest that started and ended.
	LastRun *Entry
	// Failure is the newest record that went wrong, until a run succeeds.
	Failure *Entry
	Holder  *lease.Holder
	Pause   *model.Pause
	// PauseScope is the job, the instance or the model.AllJobs that Pause was set for.
	PauseScope string
	// Instances counts those of a family.
	Instances int

	state  *model.State
	stock  store.Stock
	readAt model.Millis
}

// Failing reports whether the job needs attention.
func (s *JobStatus) Failing() bool {
	// Neither a service's restart nor a run that skips itself mends a failure.
	if last := s.LastRun; s.state != nil && !s.Job.IsFamily() && (s.Job.Service || last != nil && last.Status == runstatus.Skipped) {
		return s.state.Failing
	}
	return s.LastRun != nil && !s.LastRun.Status.IsHealthy() && s.LastRun.Retry == ""
}

// SuccessDue returns when the job will have gone too long without a success, or zero if it expects none.
func (s *JobStatus) SuccessDue() model.Millis {
	if s.Job.Silence == 0 || s.Job.Disabled || s.state == nil {
		return 0
	}
	since := max(s.LastSuccess, s.state.Success)
	if s.Job.Service && s.Activity == Running {
		since = s.readAt
	}
	if since == 0 {
		return 0
	}
	return s.Job.SuccessDue(since)
}

// Waiting returns the job's items that have yet to start.
func (s *JobStatus) Waiting() []model.Item {
	if s.state == nil {
		return nil
	}
	return s.state.Waiting()
}

// A JobQuery selects jobs, in the order of their names.
type JobQuery struct {
	Limit int
	// After is the name that the previous page ended with.
	After string
	// Match is a part of the name, in any case.
	Match    string
	Activity Activity
}

// Jobs returns a page of jobs and, unless it is the last, the name that it ends with.
func (a *Admin) Jobs(ctx context.Context, q JobQuery) (jobs []JobStatus, last string, err error) {
	d, err := store.Get(ctx, store.ReadTimeout, a.directory)
	if err != nil {
		return nil, "", err
	}
	names, stride, read := q.selectNames(d.names()), q.Limit, 0
	if q.Activity != "" {
		stride = MaxListed
	}
	for batch := range slices.Chunk(names, stride) {
		statuses, err := store.Get(ctx, store.ReadTimeout, func(ctx context.Context) ([]JobStatus, error) {
			return a.describeJobs(ctx, d, d.getAll(batch))
		})
		if err != nil {
			return nil, "", err
		}
		for _, status := range statuses {
			if q.Activity == "" || status.Activity == q.Activity {
				jobs = append(jobs, status)
			}
			if read++; len(jobs) == q.Limit || read == maxScanned {
				if status.Job.Name != names[len(names)-1] {
					last = status.Job.Name
				}
				return jobs, last, nil
			}
		}
	}
	return jobs, "", nil
}

func (q JobQuery) selectNames(names []string) []string {
	start, found := slices.BinarySearch(names, q.After)
	if found {
		start++
	}
	if q.Match == "" {
		return names[start:]
	}
	match := strings.ToLower(q.Match)
	return slices.DeleteFunc(slices.Clone(names[start:]), func(name string) bool { return !strings.Contains(strings.ToLower(name), match) })
}

// Names returns the names of all that Jobs lists, in order. The slice must not be modified.
func (a *Admin) Names(ctx context.Context) ([]string, error) {
	d, err := store.Get(ctx, store.ReadTimeout, a.directory)
	if err != nil {
		return nil, err
	}
	return d.names(), nil
}

// JobsNamed returns the status of those of up to MaxListed jobs that exist.
func (a *Admin) JobsNamed(ctx context.Context, names []string) ([]JobStatus, error) {
	names = slices.Clone(names) // The read can outlive this call.
	return store.Get(ctx, store.ReadTimeout, func(ctx context.Context) ([]JobStatus, error) {
		d, err := a.directory(ctx)
		if err != nil {
			return nil, err
		}
		statuses, err := a.describeJobs(ctx, d, d.getAll(d.scope.Filter(names)))
		return slices.DeleteFunc(statuses, func(s JobStatus) bool { return s.exists() != nil }), err
	})
}

// exists returns ErrNotFound for a stored instance of which nothing is left.
func (s *JobStatus) exists() error {
	if s.state.Busy() {
		return nil
	}
	return mustExist(s.Job, s.state)
}

// Job returns the status of a job that any replica has.
func (a *Admin) Job(ctx context.Context, name string) (JobStatus, error) {
	return store.Get(ctx, store.ReadTimeout, func(ctx context.Context) (JobStatus, error) {
		d, err := a.directory(ctx)
		if err != nil {
			return JobStatus{}, err
		}
		j, err := d.find(name)
		if err != nil {
			return JobStatus{}, err
		}
		statuses, err := a.describeJobs(ctx, d, []*jobset.Job{j})
		if err != nil {
			return JobStatus{}, err
		}
		return statuses[0], statuses[0].exists()
	})
}

// describeJobs reads up to MaxListed jobs at once, since a round trip to a far Redis is dear.
func (a *Admin) describeJobs(ctx context.Context, d *directory, jobs []*jobset.Job) ([]JobStatus, error) {
	histories, err := a.store.Histories(ctx, 0, namesOf(jobs)...)
	if err != nil {
		return nil, err
	}
	locks := make([]string, len(jobs))
	for i, j := range jobs {
		if locks[i] = j.Lock; histories[i].State.Run != nil {
			locks[i] = histories[i].State.Run.Lock
		}
	}
	holders, err := a.store.Holders(ctx, locks...)
	if err != nil {
		return nil, err
	}
	byLock := map[string]*lease.Holder{}
	for _, holder := range holders {
		byLock[holder.Lock] = &holder
	}
	statuses := make([]JobStatus, len(jobs))
	for i, j := range jobs {
		if j.Each == model.EachStored && !j.IsFamily() {
			if j, err = new(jobset.Parser).WithSpec(j, histories[i].State.Spec); err != nil {
				return nil, Refuse(ErrConflict, fmt.Sprintf("job %q cannot run: %v", jobs[i].Name, err))
			}
		}
		statuses[i] = d.describe(j, histories[i], byLock[locks[i]])
	}
	return statuses, a.describeFamilies(ctx, d, statuses)
}

func (d *directory) describe(j *jobset.Job, history store.JobHistory, holder *lease.Holder) JobStatus {
	if holder != nil && !d.scope.Has(model.JobOf(holder.Run)) { // It shares its lock with a job that is out of view.
		holder = new(*holder)
		holder.Run = ""
	}
	st := history.State
	status := JobStatus{Job: j, NextDue: j.NextRun(st, d.Now), Holder: holder, state: st, readAt: d.Now}
	if len(st.Postponed) > 0 {
		status.NextDue = status.NextDue.Sooner(st.Postponed[0].Ready)
	}
	pauses := d.Pauses.Of(j.Name).With(st)
	if i := slices.IndexFunc(pauses[:], func(p model.Pause) bool { return p.Holds(d.Now) }); i >= 0 {
		bare, _ := jobname.Split(j.Name)
		status.Pause, status.PauseScope = new(pauses[i]), [...]string{j.Name, bare, model.AllJobs}[i]
	}
	status.Activity, status.Reason = d.explain(j, st, holder)
	for _, r := range history.Records {
		status.note(Entry{j.Name, r})
	}
	status.noteFailure(history.Records)
	return status
}
