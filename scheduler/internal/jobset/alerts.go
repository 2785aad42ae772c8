package jobset

import (
	"math/rand/v2"
	"slices"

	"github.com/solocron/solocron/scheduler/internal/model"
	"github.com/solocron/solocron/scheduler/internal/policy"
)

// Alerts turns a plan's notices into alerts for those who asked for them. member is
// the id of the replica that raises them.
func (j *Job) Alerts(notices []policy.Notice, now model.Millis, member string) []model.Alert {
	var alerts []model.Alert
	for _, n := range notices {
		alert := model.Alert{ID: model.FormatID(rand.Uint64()), Kind: n.Kind, Job: j.Name, Time: now, Reason: n.Reason, Record: n.Record, By: member}
		if n.Kind.IsPing() {
			alerts = append(alerts, alert)
		} else if slices.Contains(j.NotifyOn, n.Kind) {
			for alert.Notifier = range j.Notifiers {
				if j.Notifiers[alert.Notifier].Wants(n.Kind) {
					alerts = append(alerts, alert)
				}
			}
		}
	}
	return alerts
}
