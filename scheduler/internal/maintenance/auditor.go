package maintenance

import (
	"context"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/dustin/go-humanize/english"

	"github.com/solocron/solocron/internal/access"
	"github.com/solocron/solocron/scheduler/internal/jobset"
	"github.com/solocron/solocron/scheduler/internal/model"
	"github.com/solocron/solocron/scheduler/internal/store"
)

// settleTime is how long all replicas must have had the same jobs before any other is taken to be gone.
const settleTime = time.Minute

// A ConfigAuditor tells the audit trail of each job and each rule of access that is added,
// changed or removed, by a reload or by a start with another config.
type ConfigAuditor struct {
	store *store.Store
	jobs  *jobset.Set

	// noted is this replica's config as Redis was last told it, and on is what that rests on.
	noted map[string]string
	on    basis
	// sweepAt is when to look for what no replica has, or zero if that is done.
	sweepAt time.Time
}

// NewConfigAuditor returns an auditor of the jobs in a set.
func NewConfigAuditor(s *store.Store, jobs *jobset.Set) *ConfigAuditor {
	return &ConfigAuditor{store: s, jobs: jobs}
}

// Do notes what has changed. The rules are those of the guard in ctx, if it has one.
func (a *ConfigAuditor) Do(ctx context.Context, cluster Cluster) {
	guard := access.FromContext(ctx)
	on := basis{cluster.Epoch, a.jobs.Summary().ConfigHash() + guard.Version()}
	if on != a.on || cluster.Members.Drifting() {
		a.sweepAt = time.Now().Add(settleTime)
	}
	switch noted := a.noted; {
	case on != a.on:
		if on.epoch != a.on.epoch { // Redis may have forgotten it.
			noted = nil
		}
		own := a.definitions(guard)
		if store.Do(ctx, choreTimeout, func(ctx context.Context) error { return a.noteChanges(ctx, noted, own) }) == nil {
			a.noted, a.on = own, on
		}
	case !a.sweepAt.IsZero() && time.Now().After(a.sweepAt):
		if store.Do(ctx, choreTimeout, func(ctx context.Context) error { return a.noteLeftovers(ctx, noted, guard != nil) }) == nil {
			a.sweepAt = time.Time{}
		}
	}
}

// definitions returns the fingerprint of each job, and the rights of each of the rules' subjects.
func (a *ConfigAuditor) definitions(guard *access.Guard) map[string]string {
	own := guard.Grants()
	for _, name := range a.jobs.Names() {
		if j := a.jobs.Definition(name); j != nil {
			own[name] = strconv.FormatUint(j.Fingerprint, 36)
		}
	}
	return own
}

// isRule tells a rule's subject, such as "group ops", from a job's name.
func isRule(name string) bool { return strings.Contains(name, " ") }

// noteChanges compares a config with the one before or, if that is nil, with what Redis has.
func (a *ConfigAuditor) noteChanges(ctx context.Context, before, own map[string]string) (err error) {
	changes := a.removals(before, own, "removed")
	var first model.AuditEntry
	if before == nil {
		if before, err = a.store.Definitions(ctx); err != nil {
			return err
		} else if len(before) == 0 { // One entry stands for them all.
			first = a.entry("", "the first that the trail has seen, with "+english.Plural(len(a.jobs.Names()), "job", ""))
		}
	}
	for _, name := range slices.Sorted(maps.Keys(own)) {
		change := store.Redefinition{Name: name, Definition: own[name], Entry: first}
		switch {
		case before[name] == own[name]:
			continue
		case first.Action != "":
		case isRule(name):
			change.Entry = a.entry(name, own[name])
		case before[name] == "":
			change.Entry = a.entry(name, "added")
		default:
			change.Entry = a.entry(name, "changed")
		}
		changes = append(changes, change)
	}
	return a.store.Redefine(ctx, changes)
}

// noteLeftovers notes what went with the replicas that a rollout has replaced.
func (a *ConfigAuditor) noteLeftovers(ctx context.Context, own map[string]string, hasRules bool) error {
	known, err := a.store.Definitions(ctx)
	if err != nil {
		return err
	}
	maps.DeleteFunc(known, func(name, _ string) bool { return isRule(name) && !hasRules })
	return a.store.Redefine(ctx, a.removals(known, own, "removed: no replica has it"))
}

func (a *ConfigAuditor) removals(before, own map[string]string, detail string) (changes []store.Redefinition) {
	for _, name := range slices.Sorted(maps.Keys(before)) {
		if own[name] == "" {
			changes = append(changes, store.Redefinition{Name: name, Entry: a.entry(name, detail)})
		}
	}
	return changes
}

func (a *ConfigAuditor) entry(name, detail string) model.AuditEntry {
	if isRule(name) {
		name, detail = "", "access for "+name+": "+detail
	}
	return model.AuditEntry{ID: store.NewID(), Action: model.AuditConfig, Replica: a.jobs.Replica, Job: name, Detail: detail}
}
