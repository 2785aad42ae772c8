package scheduler

import (
	"time"

	"github.com/solocron/solocron/jobs"
)

// Status is the whole cluster as one replica sees it. Here and in the types
// below, times are in UTC, and lists and maps are never nil.
type Status struct {
	Replica   string       `json:"replica"`
	Namespace string       `json:"namespace"`
	Now       time.Time    `json:"now"` // by Redis's clock
	Redis     RedisStatus  `json:"redis"`
	Drift     bool         `json:"drift"`    // live replicas have different jobs
	Pause     *Pause       `json:"pause"`    // of all jobs
	Blockers  []Blocker    `json:"blockers"` // the oldest first
	Replicas  []Replica    `json:"replicas"`
	Pools     []PoolStatus `json:"pools"` // in the order of their names
	Jobs      []JobStatus  `json:"jobs"`  // up to 1,000, those with a held lock first
	JobsTotal int          `json:"jobs_total"`
}

// RedisStatus says whether Redis answers and whether it is set up safely.
type RedisStatus struct {
	OK       bool     `json:"ok"`
	Mode     string   `json:"mode"` // standalone, sentinel, cluster or embedded
	Warnings []string `json:"warnings"`
	Error    string   `json:"error,omitempty"`
	ReadOnly bool     `json:"read_only,omitempty"` // it answers, but is a Redis replica
}

// PoolStatus is how full a pool is.
type PoolStatus struct {
	Name    string       `json:"name"`
	Limit   int          `json:"limit"` // the lowest that any replica has
	Running int          `json:"running"`
	Holders []string     `json:"holders"` // the ids of those runs
	Waiting int          `json:"waiting"` // how many jobs wait for a place, up to 1,000
	Queue   []PoolWaiter `json:"queue"`   // the first 20 of them, in order
}

// PoolWaiter is a job or an instance that waits for a place in a pool.
type PoolWaiter struct {
	Job   string    `json:"job"`
	Since time.Time `json:"since"`
}

// Blocker is something that holds work up. Its Cause and Remedy are for people,
// and their words may change.
type Blocker struct {
	Kind      BlockerKind `json:"kind"`
	Since     time.Time   `json:"since"`
	Until     *time.Time  `json:"until"` // when it ends by itself, if it does
	Cause     string      `json:"cause"`
	AllJobs   bool        `json:"all_jobs"`
	Jobs      []string    `json:"jobs"` // up to 20 of those that it holds up, unless it is all
	JobsTotal int         `json:"jobs_total"`
	Replicas  []string    `json:"replicas"` // the names of those that it concerns
	Remedy    string      `json:"remedy"`   // the way out
}

// BlockerKind is a sort of blocker. A later release may add to them.
type BlockerKind string

// The kinds of blocker.
const (
	BlockedByRollCall      BlockerKind = "roll_call"      // Redis may have forgotten something, and the replicas are saying what they knew
	BlockedBySilentReplica BlockerKind = "silent_replica" // one that missed a roll call may still hold a lock
	BlockedByClock         BlockerKind = "clock"          // Redis's clock has jumped
	BlockedByLabels        BlockerKind = "labels"         // no live replica has the labels in RunOn
	BlockedByFullReplicas  BlockerKind = "full_replicas"  // no replica that could run the job has room
	BlockedByNotifier      BlockerKind = "notifier"       // alerts cannot be delivered
	BlockedByFullRedis     BlockerKind = "full_redis"     // Redis is out of memory
	BlockedByRedis         BlockerKind = "redis"          // a replica cannot reach Redis, or write to it
	BlockedByRollout       BlockerKind = "rollout"        // the job waits until the replicas agree
	BlockedByStuckRun      BlockerKind = "stuck_run"      // a run cannot be killed, and keeps its lock
	BlockedByCleanup       BlockerKind = "cleanup"        // a job's cleanup fails
	BlockedByHost          BlockerKind = "host"           // the replica whose name an instance has is not running
	BlockedByBacklog       BlockerKind = "backlog"        // stored schedules have come due faster than they start
	BlockedByMissingJob    BlockerKind = "missing_job"    // stored schedules are due, and no replica has their job
)

// Replica is a member of the cluster. One that has fallen silent stays listed
// until every lease that it could hold has run out.
type Replica struct {
	Name          string            `json:"name"`
	ID            string            `json:"id"`
	Version       string            `json:"version"`
	Labels        map[string]string `json:"labels"`
	StartedAt     time.Time         `json:"started_at"`
	SeenAt        time.Time         `json:"seen_at"`
	Silent        bool              `json:"silent"`
	Running       int               `json:"running"`
	Draining      bool              `json:"draining"`
	ClockOffsetMS int64             `json:"clock_offset_ms"` // its clock less Redis's
	ConfigHash    string            `json:"config_hash"`
	ConfigError   string            `json:"config_error"`
	// Restarted says that it is silent, and that another of its name has started since.
	Restarted bool `json:"restarted,omitempty"`
}

// JobStatus is what a job is doing, and why. A list has each instance, named job@key,
// in place of its job, unless they are stored.
type JobStatus struct {
	Name          string     `json:"name"`
	Description   string     `json:"description"`
	Schedule      []string   `json:"schedule"`
	Timezone      string     `json:"timezone"`
	State         State      `json:"state"`
	Reason        string     `json:"reason"`
	NextRun       *time.Time `json:"next_run"`
	LastSuccessAt *time.Time `json:"last_success_at"`
	LastRun       *Run       `json:"last_run"` // the newest that started and ended
	Lock          *Lock      `json:"lock"`
	Pause         *Pause     `json:"pause"` // its own, or else that of its job, or of all jobs
	// Failing says that its last run failed with no retry to follow, or that a service has not recovered.
	Failing bool `json:"failing"`
	// Failure is its newest record that failed, timed out, or was interrupted, lost, missed or unknown, until a run
	// succeeds. A service has one while it is Failing. For a job with Each, it is from its instances' last 500 runs.
	Failure *Run `json:"failure"`
	// SuccessDue is when its ExpectSuccessEvery runs out, if it has one. Time that its calendars
	// exclude does not count, nor does that in which a service runs.
	SuccessDue *time.Time `json:"success_due,omitempty"`

	Overlap     Overlap `json:"overlap"`
	KeepsOutput bool    `json:"keeps_output"`
	// Queued counts the entries that wait to start. Queue has the first 20, but only from [Scheduler.Job].
	Queued   int               `json:"queued"`
	Queue    []Run             `json:"queue,omitempty"`
	Backfill *BackfillProgress `json:"backfill,omitempty"`

	Key       string           `json:"key,omitempty"`       // of an instance
	Instances *int             `json:"instances,omitempty"` // how many a job with Each has, if this sums them up
	Stored    bool             `json:"stored,omitempty"`    // it is a stored instance, or a job with such
	Params    map[string]Param `json:"params,omitempty"`
	Except    []string         `json:"except,omitempty"` // the names of its calendars
	Shift     Shift            `json:"shift,omitempty"`
	Needs     []string         `json:"needs,omitempty"`
	Pool      string           `json:"pool,omitempty"`
}

// BackfillProgress counts the ticks of a job's backfills that are under way or queued.
type BackfillProgress struct {
	Done  int `json:"done"`
	Total int `json:"total"`
}

// State is what a job is doing.
type State string

// The states of a job.
const (
	StateIdle     State = "idle"
	StateRunning  State = "running"
	StateWaiting  State = "waiting" // for a retry, a lock, a pool, other jobs or a replica
	StatePaused   State = "paused"
	StateDisabled State = "disabled"
)

// Lock is a held lock.
type Lock struct {
	Name       string    `json:"name"`
	Holder     string    `json:"holder"`
	RunID      string    `json:"run_id"` // empty if a program holds it
	Fence      int64     `json:"fence"`
	AcquiredAt time.Time `json:"acquired_at"`
	ExpiresAt  time.Time `json:"expires_at"`
	Renewals   int       `json:"renewals"`
	Revoked    bool      `json:"revoked,omitempty"`
}

// Pause is a pause in force.
type Pause struct {
	Since  time.Time  `json:"since"`
	Until  *time.Time `json:"until"` // nil: until it is resumed
	Reason string     `json:"reason"`
	Scope  string     `json:"scope"`        // the job or the instance that was paused, or * for all jobs
	By     string     `json:"by,omitempty"` // who asked for it: see WithActor
}

// Run is a record in a job's history: an attempt at a tick, or consecutive
// ticks that did not run for one reason.
type Run struct {
	ID         string     `json:"id"`
	Job        string     `json:"job"`
	Scheduled  time.Time  `json:"scheduled"`
	Through    *time.Time `json:"through,omitempty"` // the last tick, of those that did not run
	Attempt    int        `json:"attempt"`
	Cause      Cause      `json:"cause"`
	Status     RunStatus  `json:"status"`
	Replica    string     `json:"replica"`
	Fence      int64      `json:"fence"`
	StartedAt  *time.Time `json:"started_at"`
	FinishedAt *time.Time `json:"finished_at"`
	ExitCode   *int       `json:"exit_code"` // 0 on success, else a command's own
	Error      string     `json:"error"`
	Ticks      int64      `json:"ticks"`
	RetryID    string     `json:"retry_id,omitempty"`   // the attempt queued after this one
	RetryOf    string     `json:"retry_of,omitempty"`   // the attempt before this one; only Record gives it
	NotBefore  *time.Time `json:"not_before,omitempty"` // when it may start; only in a job's Queue
	By         string     `json:"by,omitempty"`         // who asked for a trigger or a backfill: see WithActor

	Key    string       `json:"key,omitempty"`    // of an instance, whose Job is the bare name
	Params *jobs.Params `json:"params,omitempty"` // nil if it has none

	// These are nil if there are none. They are pointers so that a Run stays comparable.
	Parent   *[]string `json:"parent,omitempty"`   // the ids of the runs that it follows
	Children *[]string `json:"children,omitempty"` // up to 100 that follow it; only Record lists those that need it

	WaitedSeconds float64 `json:"waited_seconds,omitempty"` // for a place in its pool

	// These are zero unless the run had a command whose end was seen.
	CPUSeconds  float64 `json:"cpu_seconds,omitempty"`   // the user and system time of all its processes
	MaxRSSBytes int64   `json:"max_rss_bytes,omitempty"` // the most that one of them had resident
}

// Param returns a param's value, or "" if it has none.
func (r Run) Param(name string) string { return jobs.Run{Params: r.Params}.Param(name) }

// Cause is why a run was due.
type Cause string

// The causes of a run. A retry keeps the cause of its first attempt.
const (
	CauseSchedule Cause = "schedule"
	CauseCatchUp  Cause = "catch_up"
	CauseManual   Cause = "manual"
	CauseBackfill Cause = "backfill"
	CauseChain    Cause = "chain"
	CauseCleanup  Cause = "cleanup" // the run is of the job's Cleanup, and not of its Task
	CauseService  Cause = "service" // the job's schedule is @always
)

// RunStatus is how a run stands or ended.
type RunStatus string

// The statuses of a run.
const (
	RunQueued      RunStatus = "queued" // not started; seen only when asked for by its id
	RunRunning     RunStatus = "running"
	RunSucceeded   RunStatus = "succeeded"
	RunFailed      RunStatus = "failed"
	RunTimedOut    RunStatus = "timed_out"
	RunCanceled    RunStatus = "canceled"
	RunInterrupted RunStatus = "interrupted" // by a shutdown
	RunLost        RunStatus = "lost"        // its replica, its lease or the link to its far command went
	RunSkipped     RunStatus = "skipped"     // for overlap or a pause, or at the task's own word
	RunMissed      RunStatus = "missed"      // too late
	RunUnknown     RunStatus = "unknown"     // Redis lost the record
)
