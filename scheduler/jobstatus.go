package scheduler

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/solocron/solocron/internal/policy"
	"github.com/solocron/solocron/internal/store"
)

// A Page selects jobs, in the order of their names.
type Page struct {
	Limit  int    // 100; at most 1,000
	Cursor string // as the previous page returned it
	Match  string // a part of the name, in any case
	State  State
}

// maxScanned bounds the jobs that one page reads in search of a State.
const maxScanned = 10_000

// Jobs returns a page of the cluster's jobs and, unless it is the last, the
// next one's cursor. A page that selects by state may be short and not the last.
func (s *Scheduler) Jobs(ctx context.Context, page Page) (jobs []JobStatus, next string, err error) {
	limit, err := pageLimit(page.Limit)
	if err != nil {
		return nil, "", err
	}
	if err := oneOf(page.State, StateIdle, StateRunning, StateWaiting, StatePaused, StateDisabled); page.State != "" && err != nil {
		return nil, "", refuse(ErrInvalid, "state "+err.Error())
	}
	d, err := callRedis(ctx, readTimeout, s.directory)
	if err != nil {
		return nil, "", err
	}
	names := d.names()
	start, found := slices.BinarySearch(names, page.Cursor)
	if found {
		start++
	}
	names = names[start:]
	if match := strings.ToLower(page.Match); match != "" {
		names = slices.DeleteFunc(slices.Clone(names), func(name string) bool { return !strings.Contains(strings.ToLower(name), match) })
	}

	jobs = []JobStatus{}
	stride, read := limit, 0
	if page.State != "" {
		stride = maxListed
	}
	for batch := range slices.Chunk(names, stride) {
		statuses, err := callRedis(ctx, readTimeout, func(ctx context.Context) ([]JobStatus, error) {
			return s.describeJobs(ctx, d, d.getAll(batch))
		})
		if err != nil {
			return nil, "", err
		}
		for _, status := range statuses {
			if page.State == "" || status.State == page.State {
				jobs = append(jobs, status)
			}
			if read++; len(jobs) == limit || read == maxScanned {
				if status.Name != names[len(names)-1] {
					next = status.Name
				}
				return jobs, next, nil
			}
		}
	}
	return jobs, "", nil
}

func pageLimit(limit int) (int, error) {
	if limit < 0 {
		return 0, refuse(ErrInvalid, "limit must not be negative")
	} else if limit == 0 {
		return 100, nil
	}
	return min(limit, maxListed), nil
}

// Job returns the status of a job that any replica has.
func (s *Scheduler) Job(ctx context.Context, name string) (JobStatus, error) {
	return callRedis(ctx, readTimeout, func(ctx context.Context) (JobStatus, error) {
		d, err := s.directory(ctx)
		if err != nil {
			return JobStatus{}, err
		}
		j, err := d.find(name)
		if err != nil {
			return JobStatus{}, err
		}
		statuses, err := s.describeJobs(ctx, d, []*job{j})
		if err != nil {
			return JobStatus{}, err
		}
		return statuses[0], nil
	})
}

func (s *Scheduler) describeJobs(ctx context.Context, d *directory, jobs []*job) ([]JobStatus, error) {
	statuses := make([]JobStatus, 0, len(jobs))
	for batch := range slices.Chunk(jobs, 250) {
		names := make([]string, len(batch))
		for i, j := range batch {
			names[i] = j.Name
		}
		dossiers, err := s.store.Dossiers(ctx, 0, names...)
		if err != nil {
			return nil, err
		}
		locks := make([]string, len(batch))
		for i, j := range batch {
			if locks[i] = j.Lock; dossiers[i].State.Run != nil {
				locks[i] = dossiers[i].State.Run.Lock
			}
		}
		holders, err := s.store.Holders(ctx, locks...)
		if err != nil {
			return nil, err
		}
		held := map[string]*Lock{}
		for _, holder := range holders {
			held[holder.Lock] = new(newLock(holder))
		}
		for i, j := range batch {
			statuses = append(statuses, d.describe(j, dossiers[i], held[locks[i]]))
		}
	}
	return statuses, nil
}

func newJobStatus(j *job, now store.Millis) JobStatus {
	return JobStatus{
		Name: j.Name, Description: j.Description, Schedule: append([]string{}, j.Schedule...), Timezone: j.Timezone,
		NextRun: timeOrNil(j.policy.NextDue(now)),
	}
}

func (d *directory) describe(j *job, dossier store.Dossier, lock *Lock) JobStatus {
	status := newJobStatus(j, d.Now)
	status.Lock = lock
	if pause, paused := d.Pauses.Holding(j.Name, d.Now); paused {
		status.Pause = newPause(pause)
	}
	status.State, status.Reason = d.explain(j, dossier.State, lock)
	for _, r := range dossier.Records {
		if r.Started != 0 && r.Finished != 0 && status.LastRun == nil {
			status.LastRun = new(newRun(j.Name, r))
		}
		if r.Status == store.Succeeded && status.LastSuccessAt == nil {
			status.LastSuccessAt = timeOrNil(r.Finished)
		}
	}
	return status
}

// explain says what a job is doing, and why it is not running if it is not.
func (d *directory) explain(j *job, st *store.State, lock *Lock) (State, string) {
	pause, paused := d.Pauses.Holding(j.Name, d.Now)
	due := st.Due
	if st.Rev == "" && d.Now < d.Quiet { // Redis has lost the state
		due = j.policy.NextDue(d.Horizon)
	}
	overdue := due != 0 && d.Now.Sub(due) > heartbeat
	switch {
	case st.Run != nil && st.Run.Stop != "":
		return StateRunning, "stopping: " + st.Run.Stop
	case st.Run != nil && paused:
		return StateRunning, "later ticks are " + pauseText(pause)
	case st.Run != nil:
		return StateRunning, ""
	case j.Disabled:
		return StateDisabled, "the config says enabled: false"
	case paused:
		return StatePaused, pauseText(pause)
	case len(st.Queue) > 0 && st.Queue[0].Ready > d.Now:
		return StateWaiting, fmt.Sprintf("for a retry: attempt %d is due at %s", st.Queue[0].Attempt, st.Queue[0].Ready.Time().Format(time.RFC3339))
	case len(st.Queue) > 0 && lock != nil:
		return StateWaiting, fmt.Sprintf("for the lock %q, held by %s", lock.Name, describeHolder(lock))
	}
	if reason := d.whyNoReplica(j, overdue || len(st.Queue) > 0); reason != "" {
		return StateWaiting, "for a replica: " + reason
	}
	if len(j.Schedule) == 0 {
		return StateIdle, "it has no schedule, and runs when triggered"
	}
	return StateIdle, ""
}

// whyNoReplica says why no replica can start a job, if that is for good or if
// the job has work waiting.
func (d *directory) whyNoReplica(j *job, waiting bool) string {
	var fit, free bool
	for _, m := range d.Members {
		if !silent(m, d.Now) && !m.Draining && j.runsOn(m.Labels) {
			fit, free = true, free || !m.Full
		}
	}
	switch {
	case !fit && len(j.RunOn) > 0:
		var labels []string
		for _, name := range slices.Sorted(maps.Keys(j.RunOn)) {
			labels = append(labels, name+"="+j.RunOn[name])
		}
		return "none has the labels " + strings.Join(labels, ", ")
	case !waiting:
		return ""
	case !fit:
		return "none is running"
	case d.Now < d.Closes:
		return "a roll call is open, since Redis was restarted or has lost data"
	case d.Now < d.Quiet:
		return "one has not answered the roll call, and may still hold the lock"
	case !free:
		return "all are at max_running"
	}
	return "none has taken it yet"
}

func pauseText(p store.Pause) string {
	if p.Until == 0 {
		return policy.PauseReason(p)
	}
	return policy.PauseReason(p) + " (until " + p.Until.Time().Format(time.RFC3339) + ")"
}

func describeHolder(lock *Lock) string {
	if job := store.JobOf(lock.RunID); job != "" {
		return job + " on " + lock.Holder
	}
	return lock.Holder
}
