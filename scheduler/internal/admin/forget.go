package admin

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/solocron/solocron/internal/far"
	"github.com/solocron/solocron/internal/jobname"
	"github.com/solocron/solocron/scheduler/internal/clock"
	"github.com/solocron/solocron/scheduler/internal/jobset"
	"github.com/solocron/solocron/scheduler/internal/model"
	"github.com/solocron/solocron/scheduler/internal/policy"
	"github.com/solocron/solocron/scheduler/internal/store"
)

// ForgetReplica takes a silent replica for dead, which ends every wait for it: a roll
// call's, that for the leases of its runs, and that of the instances which have its name.
// It first waits until the replica's far commands are sure to be dead too.
func (a *Admin) ForgetReplica(ctx context.Context, nameOrID string) error {
	entry := a.newEntry(ctx, model.AuditForget, "", "the replica "+nameOrID)
	m, err := a.awaitDeath(ctx, nameOrID)
	if errors.Is(err, ErrNotFound) { // Its instances outlast its place among the members.
		if found, hostErr := a.forgetHost(ctx, nameOrID, entry); found || hostErr != nil {
			return hostErr
		}
	}
	if err != nil {
		return err
	}
	entry.Detail = fmt.Sprintf("the replica %s (%s)", m.Name, m.ID)
	// The member goes last, so that a request which fails halfway can be made again.
	if err := a.writeOffRuns(ctx, m, entry); err != nil {
		return err
	}
	if _, err := a.forgetHost(ctx, m.Name, entry); err != nil {
		return err
	}
	err = store.Do(ctx, controlTimeout, func(ctx context.Context) error { return a.store.Dismiss(ctx, m.ID, entry) })
	if errors.Is(err, store.ErrLive) {
		return replicaIsLive(nameOrID)
	} else if err == nil {
		a.logOf(ctx).Warn("a silent replica was taken for dead on request", "name", m.Name, "id", m.ID)
	}
	return err
}

// forgetHost has the instances of a replica's name removed. A live replica of that name keeps them.
func (a *Admin) forgetHost(ctx context.Context, name string, entry model.AuditEntry) (found bool, err error) {
	d, err := store.Get(ctx, store.ReadTimeout, a.directory)
	if err != nil {
		return false, err
	}
	var instances []*jobset.Job
	for job := range d.hosts {
		instances = append(instances, d.getAll([]string{jobname.Instance(job, name)})...)
	}
	return len(instances) > 0, a.amendAll(ctx, instances, entry, func(j *jobset.Job, st *model.State, facts policy.Facts) (*policy.Plan, struct{}, error) {
		return policy.ForgetHost(&j.Job, st, facts), struct{}{}, nil
	})
}

// awaitDeath returns a silent member, once nothing of it can be running if it is dead by now.
func (a *Admin) awaitDeath(ctx context.Context, nameOrID string) (model.Member, error) {
	cluster, err := store.Get(ctx, controlTimeout, a.closedSnapshot)
	if err != nil {
		return model.Member{}, err
	}
	m, err := findSilent(cluster, nameOrID)
	if err != nil || !m.Far {
		return m, err
	}
	leasesEnd := max(m.Seen, m.LastLease, cluster.RollCallStart()).Add(m.LongestTTL)
	if err := clock.Sleep(ctx, min(far.MaxAfterlife, leasesEnd.Sub(cluster.Now))); err != nil {
		return model.Member{}, err
	}
	if cluster, err = store.Get(ctx, controlTimeout, a.closedSnapshot); err != nil {
		return model.Member{}, err
	}
	// It may have come back meanwhile. If it is no longer listed, no harm is done.
	if _, err := findSilent(cluster, m.ID); errors.Is(err, ErrConflict) {
		return model.Member{}, replicaIsLive(nameOrID)
	}
	return m, nil
}

// findSilent returns the one silent member that has a name or an id.
func findSilent(cluster store.ClusterSnapshot, nameOrID string) (model.Member, error) {
	named := slices.DeleteFunc(cluster.Members, func(m model.Member) bool { return m.ID != nameOrID && m.Name != nameOrID })
	if len(named) == 0 {
		return model.Member{}, Refuse(ErrNotFound, fmt.Sprintf("no replica has the name or id %q", nameOrID))
	}
	silent := slices.DeleteFunc(named, func(m model.Member) bool { return m.Active(cluster.Now) })
	switch len(silent) {
	case 0:
		return model.Member{}, replicaIsLive(nameOrID)
	case 1:
		return silent[0], nil
	}
	ids := make([]string, len(silent))
	for i, m := range silent {
		ids[i] = m.ID
	}
	slices.Sort(ids)
	return model.Member{}, Refuse(ErrConflict, fmt.Sprintf("%d silent replicas are named %q; give one of their ids: %s", len(ids), nameOrID, strings.Join(ids, ", ")))
}

// closedSnapshot reads the cluster once any roll call has closed. Until then, and
// before one has opened on a Redis that has just come back, the live look silent too.
func (a *Admin) closedSnapshot(ctx context.Context) (store.ClusterSnapshot, error) {
	for {
		view, _, err := a.store.Load(ctx, model.Watermark{})
		if err != nil {
			return store.ClusterSnapshot{}, err
		}
		if view.Now >= view.RollCallEnd {
			return a.store.Snapshot(ctx)
		}
		if err := clock.Sleep(ctx, view.RollCallEnd.Sub(view.Now)); err != nil {
			return store.ClusterSnapshot{}, err
		}
	}
}

// writeOffRuns ends the leases of a dead member's runs now.
func (a *Admin) writeOffRuns(ctx context.Context, m model.Member, entry model.AuditEntry) error {
	holders, err := a.Holders(ctx)
	if err != nil {
		return err
	}
	for _, holder := range holders {
		if holder.Run == "" || holder.Name != m.Name {
			continue
		}
		_, err := amend(ctx, a, model.JobOf(holder.Run), entry, func(j *jobset.Job, st *model.State, facts policy.Facts) (*policy.Plan, struct{}, error) {
			return policy.WriteOff(&j.Job, st, facts, m.ID), struct{}{}, nil
		})
		if err != nil && !errors.Is(err, ErrNotFound) && !errors.Is(err, ErrInvalid) { // The job may have gone, or have instances now.
			return err
		}
	}
	return nil
}

func replicaIsLive(nameOrID string) error {
	return Refuse(ErrConflict, fmt.Sprintf("replica %q is alive, so it cannot be forgotten; if it has just died, try again in a few seconds", nameOrID))
}
