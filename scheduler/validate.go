package scheduler

import (
	"errors"
	"fmt"
	"net/url"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/solocron/solocron/internal/jobname"
	"github.com/solocron/solocron/jobs"
	"github.com/solocron/solocron/scheduler/internal/store"
)

const (
	maxHistory     = store.MaxHistory
	maxOutputLimit = 4 << 20
	maxLockTTL     = 24 * time.Hour
)

// A faultFunc notes a fault in a setting of one job, unless err is nil.
type faultFunc func(setting string, index int, err error)

// faultsInto returns a faultFunc that adds to a list.
func (j *Job) faultsInto(faults *[]*JobError) faultFunc {
	return func(setting string, index int, err error) {
		if err != nil {
			*faults = append(*faults, &JobError{j.Name, setting, index, err})
		}
	}
}

// check finds the faults of one job, other than those of its schedule.
func check(j *Job, fault faultFunc) {
	fault("name", 0, jobname.Check(j.Name))
	if j.Lock != j.Name && j.Lock != "" {
		fault("lock", 0, checkLockName(j.Lock))
	}
	fault("task", 0, checkTask(j.Task))
	if j.Cleanup != nil {
		fault("cleanup", 0, checkTask(j.Cleanup))
	}
	for name, notifier := range j.Notify {
		if name == "" || isNil(notifier) {
			fault("notify", 0, errors.New("needs a name and a notifier in each entry"))
		}
	}
	fault("lock_ttl", 0, within(j.LockTTL, time.Second, maxLockTTL))
	fault("timeout", 0, notNegative(j.Timeout))
	fault("jitter", 0, notNegative(j.Jitter))
	fault("catch_up_window", 0, notNegative(j.CatchUpWindow))
	fault("expect_success_every", 0, notNegative(j.ExpectSuccessEvery))
	fault("retries", 0, notNegative(j.Retries))
	fault("alert_after", 0, notNegative(j.AlertAfter))
	fault("recover_after", 0, notNegative(j.RecoverAfter))
	fault("history", 0, within(j.History, 1, maxHistory))
	fault("history", 0, notNegative(j.HistoryFor))
	fault("output_history", 0, within(j.OutputHistory, 0, maxHistory))
	fault("output_limit", 0, within(max(j.OutputLimit, 0), 0, maxOutputLimit))
	fault("overlap", 0, oneOf(j.Overlap, OverlapSkip, OverlapQueue, OverlapReplace))
	fault("catch_up", 0, oneOf(j.CatchUp, CatchUpLatest, CatchUpAll, CatchUpNone))
	if j.CatchUp == CatchUpAll && j.Overlap != OverlapQueue {
		fault("overlap", 0, fmt.Errorf("%q drops ticks, but catch_up: all runs each one; use queue, or leave overlap out", j.Overlap))
	}
	for i, kind := range j.NotifyOn {
		fault("notify_on", i, oneOf(kind, jobAlertKinds()...))
	}
	if u, err := url.Parse(j.Ping); j.Ping != "" && (err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https") {
		fault("ping", 0, errors.New("must be an http:// or https:// URL"))
	}
	checkCalendars(j, fault)
	checkEach(j, fault)
	checkParams(j, fault)
	checkRelations(j, fault)
}

func checkTask(task jobs.Task) error {
	if isNil(task) {
		return errors.New("is missing")
	}
	if task, ok := task.(interface{ Validate() error }); ok {
		return task.Validate()
	}
	return nil
}

// isNil reports whether an interface is nil, or holds a nil pointer or function,
// which would panic only when the time came to call it.
func isNil[T any](value T) bool {
	v := reflect.ValueOf(value)
	return !v.IsValid() || (v.Kind() == reflect.Pointer || v.Kind() == reflect.Func) && v.IsNil()
}

// checkLockName allows the lock of an instance too.
func checkLockName(name string) error {
	job, key, ofInstance := strings.Cut(name, "@")
	if err := jobname.Check(job); err != nil || !ofInstance {
		return err
	}
	return jobname.Check(key)
}

func within[T int | time.Duration](v, low, high T) error {
	if v < low || v > high {
		return fmt.Errorf("must be from %v to %v, not %v", low, high, v)
	}
	return nil
}

func notNegative[T int | time.Duration](v T) error {
	if v < 0 {
		return fmt.Errorf("must not be negative, but is %v", v)
	}
	return nil
}

func oneOf[T ~string](v T, allowed ...T) error {
	if !slices.Contains(allowed, v) {
		return fmt.Errorf("must be one of %v, not %q", allowed, v)
	}
	return nil
}
