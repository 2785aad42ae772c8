package scheduler

import (
	"cmp"
	"fmt"
	"time"

	"github.com/solocron/solocron/internal/schedule"
	"github.com/solocron/solocron/jobs"
)

// A Job is a task with its schedule and policies. Only Name and Task are
// required, and any other field that is zero takes its default. Where zero is
// itself a useful value, a negative one stands for it.
//
// A field's tag gives the setting's key in a config file and in a [JobError],
// and says whether its value is public or can hold a secret.
type Job struct {
	// Name is 1 to 128 letters, digits and . _ - : and starts with a letter or a digit.
	Name string `setting:"-"`
	// Description is shown in the status and the dashboard.
	Description string `setting:"description,public"`
	// Task is the work that each run does.
	Task jobs.Task `setting:"-"`
	// Cleanup undoes work that outlives a run, such as a cloud API's. After a run that
	// was cut short it must succeed before Task runs again, on any replica. It is also
	// run after Redis has lost data, so it must do no harm if there is nothing to undo.
	Cleanup jobs.Task `setting:"cleanup,secret"`
	// Disabled keeps the job from running. A config file says "enabled: false".
	Disabled bool `setting:"enabled,public"`

	// Params declares, by name, the text that a trigger, a stored schedule or a chain
	// may give a run. A name is a letter, and then letters, digits and _.
	Params map[string]Param `setting:"params,public"`
	// Each makes the job a definition with many instances.
	Each Each `setting:"each,public"`

	// Schedule holds cron expressions. With none, the job runs only when triggered. With
	// "@always" alone it is a service: one replica keeps it running, and restarts it when it ends.
	Schedule []string `setting:"schedule,public"`
	// Timezone is the IANA name of the schedule's zone. It defaults to UTC.
	Timezone string `setting:"timezone,public"`
	// Except holds the calendars in which the schedule has no ticks. They do not hold up
	// a trigger, a chained run, a retry, or a tick that is late.
	Except []Calendar `setting:"except,public"`
	// Shift moves the ticks that Except excludes. By default they are dropped.
	Shift Shift `setting:"shift,public"`
	// Jitter delays each tick by up to this long, equally on all replicas.
	Jitter time.Duration `setting:"jitter,public"`

	// Timeout is how long a run may take before it is stopped, and gives the task's
	// context its deadline. It defaults to a minute for an HTTP task that is no
	// service, and to no limit for any other.
	Timeout time.Duration `setting:"timeout,public"`
	// StopGrace is how long a run has between the request to stop and the kill.
	// It defaults to 10 seconds.
	StopGrace time.Duration `setting:"stop_grace,public"`

	// Lock names the lock that a run holds. Jobs and programs that name one lock
	// exclude each other. It defaults to Name, and for an instance to job@key.
	Lock string `setting:"lock,public"`
	// LockTTL is how long the lock outlives a dead holder. It defaults to 30
	// seconds, and must be from a second to 24 hours.
	LockTTL time.Duration `setting:"lock_ttl,public"`
	// Pool limits how many runs of the jobs that name it execute at once, in the whole cluster.
	Pool Pool `setting:"pool,public"`

	// Overlap says what a tick does when the job is still running. It defaults to
	// OverlapSkip, or to OverlapQueue under CatchUpAll.
	Overlap Overlap `setting:"overlap,public"`
	// CatchUp says which late ticks still run. It defaults to CatchUpLatest.
	CatchUp CatchUp `setting:"catch_up,public"`
	// CatchUpWindow is how late a tick may be before it is recorded as missed.
	// It defaults to an hour.
	CatchUpWindow time.Duration `setting:"catch_up_window,public"`

	// Retries is how many more attempts may follow a first one that fails.
	Retries int `setting:"retries,public"`
	// Backoff is the wait before the first retry. It defaults to 10 seconds, and
	// doubles with each retry, up to an hour. For a service it is the wait before a
	// restart, defaults to a second, and doubles up to five minutes.
	Backoff time.Duration `setting:"backoff,public"`
	// SkipExitCodes lists the exit statuses that mean what [jobs.Skip] does.
	SkipExitCodes []int `setting:"skip_exit_codes,public"`
	// FinalExitCodes lists those that mean what [jobs.Permanent] does.
	FinalExitCodes []int `setting:"final_exit_codes,public"`

	// RunOn holds the labels that a replica must have to run the job.
	RunOn map[string]string `setting:"run_on,public"`
	// Then names the jobs that a success triggers, with the same tick and the params that
	// they declare too. An instance is followed by the instance of the same key.
	Then []string `setting:"then,public"`
	// OnFailure is Then for a failure of the last attempt. Its runs are queued whatever their Overlap.
	OnFailure []string `setting:"on_failure,public"`
	// Needs names the jobs that must succeed first. With no Schedule, the job runs each time
	// that all have succeeded anew. With one, each tick waits for them, for up to CatchUpWindow.
	// A replica that has one of those jobs must have this one too, or it tells of no success.
	Needs []string `setting:"needs,public"`

	// Notify holds, by name, the notifiers that get the job's alerts. A name must
	// mean the same notifier in all jobs: Add and Replace refuse another value under it.
	Notify map[string]Notifier `setting:"notify,secret"`
	// NotifyOn lists the kinds of alert that are sent. If it is nil, all are.
	NotifyOn []AlertKind `setting:"notify_on,public"`
	// AlertAfter is how many runs in a row must fail, each with all its retries, to raise
	// AlertFailure. It defaults to 1.
	AlertAfter int `setting:"alert_after,public"`
	// RecoverAfter is how many must then succeed in a row to raise AlertRecovery. It defaults to 1.
	RecoverAfter int `setting:"recover_after,public"`
	// ExpectSuccessEvery is how long the job may go without a success before an
	// alert is raised. Time that Except excludes does not count. By default there is no limit.
	ExpectSuccessEvery time.Duration `setting:"expect_success_every,public"`
	// Ping is the URL of a dead man's switch.
	Ping string `setting:"ping,secret"`

	// History is how many records are kept. It defaults to 100, or to 3 for each stored instance.
	// With HistoryFor, the default is at least OutputHistory.
	History int `setting:"history,public"`
	// HistoryFor keeps every record for this long, besides the newest History, and even
	// after the job is removed. A config file gives a duration as "history".
	HistoryFor time.Duration `setting:"-"`
	// OutputHistory is how many of the newest runs keep their output. It defaults to History,
	// and more than that has no effect.
	OutputHistory int `setting:"output_history,public"`
	// OutputLimit is how many bytes of each run's output are kept. It defaults to 64 KiB,
	// or to 1 KiB for a stored instance.
	OutputLimit int `setting:"output_limit,public"`

	// Revision stands for Task and Cleanup when replicas compare their jobs: change it
	// when the task changes, and a half-done rollout shows as drift.
	Revision string `setting:"-"`
}

// A Pool has a number of places, and each run of its jobs takes one. The runs that
// find none wait, first come first served. The zero value is no pool.
type Pool struct {
	// Name follows the rules of a job's name.
	Name string
	// Limit is from 1 to 1,000. Where jobs or replicas differ on it, the lowest holds.
	Limit int
}

// String returns the pool as the dashboard shows it, such as "heavy, 3 at once".
func (p Pool) String() string { return fmt.Sprintf("%s, %d at once", p.Name, p.Limit) }

// Overlap says what a tick does when it finds its job still running.
type Overlap string

// The overlap policies.
const (
	// OverlapSkip records the tick as skipped.
	OverlapSkip Overlap = "skip"
	// OverlapQueue makes the tick wait for the run.
	OverlapQueue Overlap = "queue"
	// OverlapReplace cancels the run, and then starts the tick.
	OverlapReplace Overlap = "replace"
)

// CatchUp says which of the ticks that could not start on time still run.
type CatchUp string

// The catch-up policies.
const (
	// CatchUpLatest runs only the latest of the ticks.
	CatchUpLatest CatchUp = "latest"
	// CatchUpAll runs each of the ticks, in order.
	CatchUpAll CatchUp = "all"
	// CatchUpNone runs no tick that is over 10 seconds late.
	CatchUpNone CatchUp = "none"
)

// WithDefaults returns the job as the scheduler runs it, with each default
// written out.
func (j Job) WithDefaults() Job {
	j.Timezone = cmp.Or(j.Timezone, "UTC")
	j.StopGrace = cmp.Or(j.StopGrace, 10*time.Second)
	if j.Each.kind() == "" { // or else each instance has its own
		j.Lock = cmp.Or(j.Lock, j.Name)
	}
	j.LockTTL = cmp.Or(j.LockTTL, 30*time.Second)
	j.CatchUp = cmp.Or(j.CatchUp, CatchUpLatest)
	j.CatchUpWindow = cmp.Or(j.CatchUpWindow, time.Hour)
	if schedule.IsAlways(j.Schedule) {
		j.Backoff = cmp.Or(j.Backoff, time.Second)
	} else {
		j.Backoff, j.Timeout = cmp.Or(j.Backoff, 10*time.Second), cmp.Or(j.Timeout, traitsOf(j.Task).defaultTimeout)
	}
	if j.Each.Stored { // There may be a million of them.
		j.History, j.OutputLimit = cmp.Or(j.History, 3), cmp.Or(j.OutputLimit, 1<<10)
	}
	if j.HistoryFor > 0 {
		j.History = cmp.Or(j.History, min(max(j.OutputHistory, 100), maxHistory))
	}
	j.History = cmp.Or(j.History, 100)
	j.OutputLimit = cmp.Or(j.OutputLimit, 64<<10)
	if j.CatchUp == CatchUpAll {
		j.Overlap = cmp.Or(j.Overlap, OverlapQueue)
	}
	j.Overlap = cmp.Or(j.Overlap, OverlapSkip)
	j.AlertAfter, j.RecoverAfter = cmp.Or(j.AlertAfter, 1), cmp.Or(j.RecoverAfter, 1)
	if j.NotifyOn == nil {
		j.NotifyOn = jobAlertKinds()
	}
	return j
}
