// Package jobset holds a replica's jobs in compiled form, and what they add up
// to: the config's hash, the longest TTL, the users of each lock.
//
// Whatever a job executes lives here and nowhere else. Redis never supplies it.
package jobset

import (
	"context"
	"maps"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/solocron/solocron/internal/delivery"
	"github.com/solocron/solocron/internal/placeholder"
	"github.com/solocron/solocron/internal/transport"
	"github.com/solocron/solocron/jobs"
	"github.com/solocron/solocron/scheduler/internal/model"
	"github.com/solocron/solocron/scheduler/internal/policy"
)

// A Job is a definition that has been checked and parsed. It never changes once
// it is in a set.
type Job struct {
	policy.Job

	Description string
	// Expressions and Timezone are the schedule as written. A Parser makes
	// Schedule, Adoptions and Zone of them.
	Expressions []string
	Timezone    string
	RunOn       map[string]string

	// Needs is as written: see Job.Needed.
	Needs []string

	// Keys has those of an EachKey family, in order.
	Keys []string
	// Family is that of an instance.
	Family *Job

	// Task is nil in a job that is known only from another replica's catalog.
	Task jobs.Task
	// Cleanup is nil unless HasCleanup.
	Cleanup     jobs.Task
	Timeout     time.Duration
	StopGrace   time.Duration
	OutputLimit int
	// SkipExitCodes and FinalExitCodes are those of Task alone.
	SkipExitCodes, FinalExitCodes []int
	// OutputHistory is how many runs keep their output, or zero for all in the history.
	OutputHistory int
	// HistoryFor is how long the job's archive keeps a record, or zero if it has none.
	HistoryFor time.Duration
	// OtherUser says that the task runs as another user than the replica.
	OtherUser bool
	// IsCommand says that the task is one program and nothing else, as is any cleanup.
	IsCommand bool
	// URL is that of an HTTP task, with its placeholders.
	URL string
	// Descriptors is how many of the replica's a run holds.
	Descriptors int
	// Transports has those by which the task and the cleanup leave the replica's machine.
	Transports []transport.Transport

	Notifiers map[string]Notifier
	NotifyOn  []model.AlertKind
	Ping      string

	// Fingerprint is equal on all replicas that have the job in the same form.
	Fingerprint uint64
	// TaskDigest changes with a service's command, secrets included, so it never leaves the replica.
	TaskDigest uint64
}

// A Notifier is a destination of alerts.
type Notifier struct {
	// Send delivers an alert, with the end of its run's output.
	Send func(ctx context.Context, alert model.Alert, output string) error
	delivery.Terms
}

// Wants reports whether the notifier gets a kind of the jobs' alerts.
func (n Notifier) Wants(kind model.AlertKind) bool {
	return n.Kinds == nil || slices.Contains(n.Kinds, string(kind))
}

// RunsOn reports whether a replica with this name and these labels may run the job.
func (j *Job) RunsOn(replica string, labels map[string]string) bool {
	if j.Each == model.EachReplica && j.Key != "" && j.Key != replica {
		return false
	}
	for name, want := range j.RunOn {
		if have, ok := labels[name]; !ok || have != want {
			return false
		}
	}
	return true
}

// CheckParams says why a run could not be given some params.
func (j *Job) CheckParams(params map[string]string) error {
	if err := j.Params.Check(params); err != nil {
		return err
	}
	_, err := placeholder.FillURL(j.URL, j.Params.Complete(params))
	return err
}

// Outdates reports whether a service that was started in another form must be restarted.
func (j *Job) Outdates(started *Job) bool {
	return j.Disabled || j.Fingerprint != started.Fingerprint || j.TaskDigest != started.TaskDigest
}

// Retired returns the form in which a job that has been removed sees out its run.
func (j *Job) Retired() *Job {
	retired := *j
	retired.Disabled, retired.Presence = true, policy.Removed
	return &retired
}

// Unclaimed returns a stand-in for a job that no replica has. Its history is not trimmed.
func Unclaimed(name string) *Job {
	return &Job{Job: policy.Job{Name: name, Lock: name, Disabled: true, Presence: policy.Unclaimed, History: math.MaxInt32}}
}

// Labels returns RunOn in words.
func (j *Job) Labels() string {
	var labels []string
	for _, name := range slices.Sorted(maps.Keys(j.RunOn)) {
		labels = append(labels, name+"="+j.RunOn[name])
	}
	return strings.Join(labels, ", ")
}

// inherit carries over, from the job's previous form, since when its schedules are in use.
func (j *Job) inherit(old *Job) {
	if old == nil || old.Disabled {
		return
	}
	// A new instance owes no ticks from before now, and the others have theirs in their states.
	if j.Each != old.Each || !slices.Equal(j.Keys, old.Keys) || j.Each == model.EachReplica && !maps.Equal(j.RunOn, old.RunOn) {
		return
	}
	for i, adoption := range j.Adoptions {
		if at := slices.IndexFunc(old.Adoptions, func(a policy.Adoption) bool { return a.ID == adoption.ID }); at >= 0 {
			j.Adoptions[i] = old.Adoptions[at]
		}
	}
}
