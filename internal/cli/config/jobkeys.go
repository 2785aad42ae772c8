package config

import (
	"slices"
	"time"

	"github.com/solocron/solocron/jobs"
	"github.com/solocron/solocron/scheduler"
)

// jobSpec is a job while it is read, before its kind of task is known.
type jobSpec struct {
	scheduler.Job
	taskSpec
}

var (
	// ownKeys are those that defaults may not have, and inheritedKeys are the rest.
	ownKeys       = slices.Concat(scheduleKeys, taskKeys(), instanceKeys, relationKeys)
	inheritedKeys = slices.Concat(taskOptionKeys(), policyKeys)

	// settingKeys has a key for each setting of scheduler.Job, as a test checks.
	settingKeys = slices.Concat(scheduleKeys, instanceKeys, relationKeys, policyKeys)

	jobKind      = object(slices.Concat(ownKeys, inheritedKeys)...)
	defaultsKind = object(slices.Concat(inheritedKeys, misplaced[jobSpec](ownKeys, "each job has its own"))...)
)

// scheduleKeys say when a job is due. Each job has its own.
var scheduleKeys = []field[jobSpec]{
	key("schedule", "A cron expression, or a list of them. With none, the job runs only when triggered; @always keeps it running.", listOf(text), func(j *jobSpec) *[]string { return &j.Schedule }),
}

// relationKeys tie a job to other work. Each job has its own.
var relationKeys = []field[jobSpec]{
	key("cleanup", "A command that must succeed after a run that was cut short, before the job runs again.", cleanupKind, func(j *jobSpec) **jobs.Command { return &j.cleanup }),
	key("lock", "Jobs that name one lock exclude each other. Default: the job's name.", text, func(j *jobSpec) *string { return &j.Lock }),
	key("then", "Jobs to trigger on success, with the same tick.", listOf(text), func(j *jobSpec) *[]string { return &j.Then }),
	key("on_failure", "Jobs to trigger when the last attempt has failed, with the same tick.", listOf(text), func(j *jobSpec) *[]string { return &j.OnFailure }),
	key("needs", "Jobs that must succeed first. With no schedule, the job runs each time all have succeeded anew.", listOf(text), func(j *jobSpec) *[]string { return &j.Needs }),
}

// policyKeys suit any kind of task, and a job may inherit them from defaults.
var policyKeys = []field[jobSpec]{
	key("description", "Shown in the status and the dashboard.", publicText, func(j *jobSpec) *string { return &j.Description }),
	key("enabled", "Default: true.", boolean(false), func(j *jobSpec) *bool { return &j.Disabled }),
	key("timezone", "An IANA name. Default: UTC.", text, func(j *jobSpec) *string { return &j.Timezone }),
	key("except", "Calendars in which the schedule has no ticks: weekends, or names from calendars.", listOf(calendarName), func(j *jobSpec) *[]scheduler.Calendar { return &j.Except }),
	key("shift", "Moves the ticks that except excludes to the nearest allowed day, or out of their window. Default: none, which drops them.", shiftKind, func(j *jobSpec) *scheduler.Shift { return &j.Shift }),
	key("jitter", "A delay of up to this, equal on all replicas.", span, func(j *jobSpec) *time.Duration { return &j.Jitter }),
	key("timeout", "A longer run is stopped. Default: none, or 1m for http.", span, func(j *jobSpec) *time.Duration { return &j.Timeout }),
	key("stop_grace", "From SIGTERM to SIGKILL. Default: 10s.", spanOrNone, func(j *jobSpec) *time.Duration { return &j.StopGrace }),
	key("lock_ttl", "How long the lock outlives a dead holder; at least 1s. Default: 30s.", positiveSpan, func(j *jobSpec) *time.Duration { return &j.LockTTL }),
	key("pool", "A name from pools. A run waits for a place in it.", poolName, func(j *jobSpec) *scheduler.Pool { return &j.Pool }),
	key("overlap", "What a tick does if the job is still running. Default: skip.",
		oneOf(scheduler.OverlapSkip, scheduler.OverlapQueue, scheduler.OverlapReplace), func(j *jobSpec) *scheduler.Overlap { return &j.Overlap }),
	key("catch_up", "Which of the ticks that could not start on time still run. Default: latest.",
		oneOf(scheduler.CatchUpLatest, scheduler.CatchUpAll, scheduler.CatchUpNone), func(j *jobSpec) *scheduler.CatchUp { return &j.CatchUp }),
	key("catch_up_window", "Older ticks are missed. Default: 1h.", positiveSpan, func(j *jobSpec) *time.Duration { return &j.CatchUpWindow }),
	key("retries", "Attempts after the first. Default: 0.", integer(0), func(j *jobSpec) *int { return &j.Retries }),
	key("backoff", "The wait before the first retry, which doubles up to 1h. Default: 10s, or 1s before a service's restart.", spanOrNone, func(j *jobSpec) *time.Duration { return &j.Backoff }),
	key("skip_exit_codes", "Exit statuses that have the run recorded as skipped, with no retry, chain or alert.", listOf(exitCode), func(j *jobSpec) *[]int { return &j.SkipExitCodes }),
	key("final_exit_codes", "Exit statuses that are failures with no retry.", listOf(exitCode), func(j *jobSpec) *[]int { return &j.FinalExitCodes }),
	key("run_on", "Labels that the replica must have.", textMap, func(j *jobSpec) *map[string]string { return &j.RunOn }),
	key("notify", "Names of notifiers.", notifierSet, func(j *jobSpec) *map[string]scheduler.Notifier { return &j.Notify }),
	key("notify_on", "What to tell them of. Default: everything.",
		listOf(oneOf(scheduler.Job{}.WithDefaults().NotifyOn...)), func(j *jobSpec) *[]scheduler.AlertKind { return &j.NotifyOn }),
	key("alert_after", "How many failures in a row raise a failure alert. Default: 1.", integer(1), func(j *jobSpec) *int { return &j.AlertAfter }),
	key("recover_after", "How many successes in a row then raise a recovery. Default: 1.", integer(1), func(j *jobSpec) *int { return &j.RecoverAfter }),
	key("expect_success_every", "A longer silence raises an alert.", span, func(j *jobSpec) *time.Duration { return &j.ExpectSuccessEvery }),
	key("ping", "The URL of a dead man's switch.", urlText, func(j *jobSpec) *string { return &j.Ping }),
	key("history", "How many records are kept, or for how long, such as 400d. Default: 100, or 3 for each stored instance.", historyKind, func(j *jobSpec) *scheduler.Job { return &j.Job }),
	key("output_history", "How many of the newest runs keep their output. Default: as many as history, or 100 if that is a duration.", outputHistoryKind, func(j *jobSpec) *scheduler.Job { return &j.Job }),
	key("output_limit", "How much output is kept for each run. Default: 64KiB, or 1KiB for a stored instance.", sizeOrNone, func(j *jobSpec) *int { return &j.OutputLimit }),
}

var exitCode = integerWithin(1, 255)
