package scheduler

import (
	"cmp"
	"time"

	"github.com/solocron/solocron/jobs"
)

// A Job is a task with its schedule and policies. Only Name and Task are
// required. A zero field takes the default named beside it; where zero is
// itself a useful value, a negative one stands for it.
type Job struct {
	Name        string
	Description string
	Task        jobs.Task
	Disabled    bool

	Schedule []string      // cron expressions; with none, it runs only when triggered
	Timezone string        // an IANA name; UTC
	Jitter   time.Duration // a delay up to this, equal on all replicas

	Timeout   time.Duration // none; a minute for an HTTP task
	StopGrace time.Duration // from the request to stop until the kill; 10s

	Lock    string        // jobs and programs that name one lock exclude each other; Name
	LockTTL time.Duration // at least a second; 30s

	Overlap       Overlap       // OverlapSkip, or OverlapQueue under CatchUpAll
	CatchUp       CatchUp       // CatchUpLatest
	CatchUpWindow time.Duration // older ticks are missed; 1h

	Retries int           // attempts after the first
	Backoff time.Duration // before the first retry, doubling up to an hour; 10s

	RunOn map[string]string // labels that the replica must have
	Then  []string          // jobs to trigger on success, with the same tick

	Notify             map[string]Notifier // by name; one name means one notifier on all jobs
	NotifyOn           []AlertKind         // if nil: failure, missed, skipped, silence and recovery
	ExpectSuccessEvery time.Duration       // a longer silence raises an alert
	Ping               string              // a dead man's switch URL

	History     int // records kept; 100
	OutputLimit int // bytes of output kept for each run; 64 KiB

	// Revision stands for Task when replicas compare their jobs: change it
	// when the task changes, and a half-done rollout shows as drift.
	Revision string
}

// Overlap says what a tick does when it finds its job still running.
type Overlap string

// The overlap policies.
const (
	OverlapSkip    Overlap = "skip"    // the tick is skipped
	OverlapQueue   Overlap = "queue"   // the tick waits for the run
	OverlapReplace Overlap = "replace" // the run is canceled, then the tick starts
)

// CatchUp says which of the ticks that could not start on time still run.
type CatchUp string

// The catch-up policies.
const (
	CatchUpLatest CatchUp = "latest"
	CatchUpAll    CatchUp = "all"  // each, in order
	CatchUpNone   CatchUp = "none" // none that is over 10 seconds late
)

// WithDefaults returns the job as the scheduler runs it, with each default
// written out.
func (j Job) WithDefaults() Job {
	j.Timezone = cmp.Or(j.Timezone, "UTC")
	j.StopGrace = cmp.Or(j.StopGrace, 10*time.Second)
	j.Lock = cmp.Or(j.Lock, j.Name)
	j.LockTTL = cmp.Or(j.LockTTL, 30*time.Second)
	j.CatchUp = cmp.Or(j.CatchUp, CatchUpLatest)
	j.CatchUpWindow = cmp.Or(j.CatchUpWindow, time.Hour)
	j.Backoff = cmp.Or(j.Backoff, 10*time.Second)
	j.History = cmp.Or(j.History, 100)
	j.OutputLimit = cmp.Or(j.OutputLimit, 64<<10)
	if j.CatchUp == CatchUpAll {
		j.Overlap = cmp.Or(j.Overlap, OverlapQueue)
	}
	j.Overlap = cmp.Or(j.Overlap, OverlapSkip)
	switch j.Task.(type) {
	case jobs.HTTP, *jobs.HTTP:
		j.Timeout = cmp.Or(j.Timeout, time.Minute)
	}
	if j.NotifyOn == nil {
		j.NotifyOn = jobAlertKinds()
	}
	return j
}
