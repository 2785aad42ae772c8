package maintenance

import (
	"context"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"time"

	"github.com/solocron/solocron/scheduler/internal/jobset"
	"github.com/solocron/solocron/scheduler/internal/model"
	"github.com/solocron/solocron/scheduler/internal/store"
)

// A LossAnnouncer tells every notifier, once for the cluster, that Redis may have lost data.
type LossAnnouncer struct {
	member string
	store  *store.Store
	jobs   *jobset.Set
	log    *slog.Logger

	created   time.Time
	announced int64 // is the epoch of the latest loss that has been dealt with
}

// NewLossAnnouncer returns the announcer of the replica whose id is member.
func NewLossAnnouncer(member string, s *store.Store, jobs *jobset.Set, log *slog.Logger) *LossAnnouncer {
	return &LossAnnouncer{member: member, store: s, jobs: jobs, log: log, created: time.Now()}
}

// Do announces a loss once its roll call has closed.
func (a *LossAnnouncer) Do(ctx context.Context, cluster Cluster) {
	if cluster.LossEpoch <= a.announced || cluster.Now < cluster.RollCallEnd {
		return
	}
	// A loss from before this replica's time is no news.
	age := cluster.Now.Sub(model.Millis(cluster.LossEpoch / 1000))
	if age <= time.Since(a.created)+time.Minute {
		reason := cluster.LossWarning() + waitWarning(cluster)
		if a.jobs.Summary().Stored {
			reason += ". " + cluster.StoredLossWarning()
		}
		if a.queueAlerts(ctx, cluster.View, reason) != nil {
			return
		}
		a.log.Error(reason)
	}
	a.announced = cluster.LossEpoch
}

func (a *LossAnnouncer) queueAlerts(ctx context.Context, view model.View, reason string) error {
	var alerts []model.Alert
	alert := model.Alert{ID: store.NewID(), Kind: model.AlertDataLoss, Time: view.Now, Reason: reason, By: a.member}
	for _, alert.Notifier = range a.jobs.Notifiers() {
		alerts = append(alerts, alert)
	}
	if len(alerts) == 0 {
		return nil
	}
	return store.Do(ctx, store.CallTimeout, func(ctx context.Context) error { return a.store.AnnounceLoss(ctx, view.LossEpoch, alerts) })
}

// waitWarning tells of a wait for silent members that is long enough for a person to shorten.
func waitWarning(cluster Cluster) string {
	var silent []string
	for _, m := range cluster.Members {
		if m.MissedRollCall(cluster.View) {
			silent = append(silent, m.Name)
		}
	}
	if cluster.SilentUntil.Sub(cluster.Now) <= time.Minute || len(silent) == 0 {
		return ""
	}
	slices.Sort(silent)
	return fmt.Sprintf(". No answer came from %s, so each job waits out its lock_ttl, the longest until %s. For a replica that is dead, run: solocron replica forget NAME",
		strings.Join(silent, ", "), cluster.SilentUntil.Time().Format(time.RFC3339))
}
