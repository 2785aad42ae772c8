package scheduler

import (
	"context"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"time"

	"github.com/solocron/solocron/internal/delivery"
	"github.com/solocron/solocron/internal/jobname"
	"github.com/solocron/solocron/scheduler/internal/admin"
	"github.com/solocron/solocron/scheduler/internal/jobset"
	"github.com/solocron/solocron/scheduler/internal/model"
)

// A Notifier delivers alerts to people.
type Notifier interface {
	// Notify is called on one replica for the whole cluster, or on up to three for
	// an outage, when they cannot agree on one. After an error, or that replica's
	// death, it is called again with the same Alert.ID. The
	// error is logged and shown in the status, so it must hold no secret. One
	// from jobs.RetryAfter holds back all of this notifier's alerts, for up to an hour.
	Notify(ctx context.Context, alert Alert) error
}

// An Alert is something that people should hear of. A streak is told once.
type Alert struct {
	ID        string    `json:"id"`
	Kind      AlertKind `json:"kind"`
	Namespace string    `json:"namespace"`
	Job       string    `json:"job"` // empty for the cluster's alerts
	Time      time.Time `json:"time"`
	Reason    string    `json:"reason"`
	Run       *Run      `json:"run"`    // nil unless it is about one record
	Output    string    `json:"output"` // the end of the run's output

	// Key is that of the instance, if the job has some.
	Key string `json:"key,omitempty"`
	// Count is set in an alert that sums up several of one kind, from the job's
	// instances. The other fields are then of the latest.
	Count int `json:"count,omitempty"`
}

// AlertKind is the occasion of an alert.
type AlertKind string

// The kinds of alert. The last three are the cluster's, and every notifier gets them, whatever Job.NotifyOn says.
const (
	AlertFailure    AlertKind = "failure"     // the last attempt did not succeed
	AlertMissed     AlertKind = "missed"      // a tick was too late
	AlertSkipped    AlertKind = "skipped"     // a tick found its job running
	AlertSilence    AlertKind = "silence"     // no success for Job.ExpectSuccessEvery
	AlertRecovery   AlertKind = "recovery"    // a success after a failure or a silence
	AlertDataLoss   AlertKind = "data_loss"   // Redis may have lost writes
	AlertOutage     AlertKind = "outage"      // a replica has been unable to use Redis for 30 seconds
	AlertOutageOver AlertKind = "outage_over" // it can again
)

func jobAlertKinds() []AlertKind {
	return []AlertKind{AlertFailure, AlertMissed, AlertSkipped, AlertSilence, AlertRecovery}
}

// DropReason is why an alert was given up. Later releases may add reasons.
type DropReason string

// The reasons for giving up.
const (
	DropFailed           DropReason = "failed"            // it is a day old, and its notifier still fails
	DropNoNotifier       DropReason = "no_notifier"       // it is a day old, and no replica has its notifier
	DropRecipientRefused DropReason = "recipient_refused" // a mail server took it for some recipients, and refused others for good
	DropPing             DropReason = "ping"              // it is a ping, and could not be sent in time
)

// adaptNotifier gives a user's notifier the form in which the outbox calls it.
func adaptNotifier(notifier Notifier, namespace string) jobset.Notifier {
	adapted := jobset.Notifier{Terms: delivery.TermsOf(notifier)}
	adapted.Send = func(ctx context.Context, a model.Alert, output string) error {
		if a.Job != "" && !adapted.Wants(a.Kind) { // The replica that raised it knew only the notifier's name.
			return nil
		}
		alert := Alert{ID: a.ID, Kind: AlertKind(a.Kind), Namespace: namespace, Time: a.Time.Time(), Reason: a.Reason, Output: output}
		if alert.Job, alert.Key = jobname.Split(a.Job); a.Count > 1 {
			alert.Count = a.Count
		}
		if a.Record != nil {
			alert.Run = new(newRun(a.Job, *a.Record, nil))
		}
		return notifier.Notify(ctx, alert)
	}
	return adapted
}

// checkNotifiers refuses a job that gives a name to another notifier than an earlier
// job did, since the outbox knows a notifier only by its name. owner returns an
// earlier job that uses a name, or nil. Each fault matches kind.
func checkNotifiers(j *Job, kind error, owner func(name string) *Job) (faults []*JobError) {
	for _, name := range slices.Sorted(maps.Keys(j.Notify)) {
		if other := owner(name); other != nil && differ(j.Notify[name], other.Notify[name]) {
			err := admin.Refuse(kind, fmt.Sprintf("%q is another notifier in job %q; share one value, or use two names", name, other.Name))
			faults = append(faults, &JobError{Job: j.Name, Setting: "notify", Err: err})
		}
	}
	return faults
}

// differ reports whether two notifiers are known not to be the same. Of values
// that Go cannot compare, only the type and a function's code can be told apart.
func differ(a, b Notifier) bool {
	x, y := reflect.ValueOf(a), reflect.ValueOf(b)
	switch {
	case a == nil || b == nil: // a fault of its own
		return false
	case x.Type() != y.Type():
		return true
	case x.Kind() == reflect.Func:
		return x.Pointer() != y.Pointer()
	}
	return x.Comparable() && y.Comparable() && a != b
}
