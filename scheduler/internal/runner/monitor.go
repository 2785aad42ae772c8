package runner

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/solocron/solocron/internal/guardian"
	"github.com/solocron/solocron/scheduler/internal/model"
)

// stuckAfter is how long past its stop_grace a task may take before it counts as
// stuck. A guardian reports sooner, and can name the processes.
const stuckAfter = 3 * time.Second

// watchAfter is how long a run with no timeout may go unwatched. One that is over by then saves the cost.
const watchAfter = 250 * time.Millisecond

// maxNotes bounds a record's notes, since a Go function can run any number of commands.
const maxNotes = 3

// A monitor follows how a run ends: what had to be killed, and what would not stop.
// It is the guardian.Observer of the run's commands.
type monitor struct {
	config *Config
	run    *Run

	mu           sync.Mutex
	ended        bool
	stopWatching func() bool // is set once the run is watched
	overdue      *time.Timer // is set once the run has been told to stop
	notes        []string
	used         model.Usage
	// stuckSince is zero unless the run is stuck. processes is empty unless a guardian named them.
	stuckSince model.Millis
	processes  string
}

// watchRuns watches the runs that have started since it was last called.
func (r *Runner) watchRuns() {
	r.watchDue.Store(false)
	for _, m := range r.monitors() {
		if m.run.Job.Timeout <= 0 {
			m.watch(m.run.Lease.Context())
		}
	}
}

// watch marks the run as stuck if it outlasts ctx by too much, until unwatch is called.
func (m *monitor) watch(ctx context.Context) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.ended || m.stopWatching != nil {
		return
	}
	m.stopWatching = context.AfterFunc(ctx, func() {
		m.mu.Lock()
		defer m.mu.Unlock()
		if !m.ended {
			m.overdue = time.AfterFunc(max(m.run.Job.StopGrace, 0)+stuckAfter, func() { m.Stuck("") })
		}
	})
}

func (m *monitor) unwatch() {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.ended = true; m.stopWatching != nil {
		m.stopWatching()
	}
	if m.overdue != nil {
		m.overdue.Stop()
	}
}

// Killed notes what a command left running. The run's record is logged with it.
func (m *monitor) Killed(processes string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.note("killed what the command left running: " + processes)
}

// Stuck says that the run does not end, and names its processes if they are known.
func (m *monitor) Stuck(processes string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if processes == "" && (m.ended || m.stuckSince != 0) {
		return
	}
	m.stuckSince, m.processes = cmp.Or(m.stuckSince, m.config.Clock.Now()), processes
	m.note(m.stuckReason() + ", and was waited for")
	m.config.Log.Error("the run does not stop, and keeps its lock while it lives", "job", m.run.Job.Name, "run", m.run.Live.ID, "reason", m.stuckReason())
}

// Used adds what a command has used to the run's.
func (m *monitor) Used(used guardian.Usage) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.used = model.Usage{CPU: m.used.CPU + used.CPU, MaxRSS: max(m.used.MaxRSS, used.MaxRSS)}
}

func (m *monitor) usage() model.Usage {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.used
}

func (m *monitor) stuckReason() string {
	if m.processes == "" {
		return "the task did not stop when told to"
	}
	return m.processes + " could not be killed"
}

func (m *monitor) note(text string) {
	if len(m.notes) < maxNotes {
		m.notes = append(m.notes, text)
	}
}

// annotate adds the notes to the reason for a run's status, which may be empty.
func (m *monitor) annotate(reason string) string {
	m.mu.Lock()
	defer m.mu.Unlock()
	if reason == "" {
		return strings.Join(m.notes, "; ")
	}
	return strings.Join(slices.Concat([]string{reason}, m.notes), "; ")
}

// outlivesReplica reports whether the run has processes, which the replica's exit
// might not end, and a lock that would then pass on.
func (m *monitor) outlivesReplica() bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	return (m.run.Job.IsCommand || m.processes != "") && m.run.Lease.Loss() == nil
}

// blocker describes the run if it is stuck.
func (m *monitor) blocker() (b model.Blocker, stuck bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.stuckSince == 0 {
		return b, false
	}
	run, replica := m.run, m.config.Replica
	b = model.Blocker{Kind: model.BlockedByStuckRun, Since: m.stuckSince, Jobs: []string{run.Job.Name}}
	b.Cause = fmt.Sprintf("run %s keeps the lock %q: %s", run.Live.ID, run.Lease.Lock, m.stuckReason())
	if run.Lease.Loss() != nil {
		b.Cause = fmt.Sprintf("run %s has lost the lock %q, and can overlap the next run: %s", run.Live.ID, run.Lease.Lock, m.stuckReason())
	}
	if b.Remedy = "restart " + replica + ", and have the task return when its context ends"; m.processes != "" {
		b.Remedy = "kill the processes as root on " + replica + "; in place of sudo, run the replica as root and give the job a user"
	}
	return b, true
}

// Blockers returns the runs that are stuck, the oldest first.
func (r *Runner) Blockers() (blockers []model.Blocker) {
	for _, m := range r.monitors() {
		if b, stuck := m.blocker(); stuck {
			blockers = append(blockers, b)
		}
	}
	slices.SortFunc(blockers, func(a, b model.Blocker) int { return cmp.Compare(a.Since, b.Since) })
	return blockers
}
