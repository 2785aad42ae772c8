package maintenance

import (
	"context"
	"maps"
	"slices"

	"github.com/solocron/solocron/internal/schedule"
	"github.com/solocron/solocron/scheduler/internal/jobset"
	"github.com/solocron/solocron/scheduler/internal/store"
)

// A CatalogPublisher describes this replica's jobs to the others, while they have different ones.
type CatalogPublisher struct {
	store *store.Store
	jobs  *jobset.Set

	pace pace
}

// NewCatalogPublisher returns a publisher of the jobs in a set.
func NewCatalogPublisher(s *store.Store, jobs *jobset.Set) *CatalogPublisher {
	return &CatalogPublisher{store: s, jobs: jobs}
}

// Do publishes the catalog, or keeps it from expiring.
func (p *CatalogPublisher) Do(ctx context.Context, cluster Cluster) {
	if !cluster.Members.Drifting() {
		return
	}
	hash := p.jobs.Summary().ConfigHash()
	p.pace.do(ctx, store.CatalogLife/4, basis{cluster.Epoch, hash}, func(ctx context.Context) error {
		return p.store.PublishCatalog(ctx, hash, p.entries)
	})
}

func (p *CatalogPublisher) entries() []store.CatalogEntry {
	entries, described := []store.CatalogEntry{}, map[string]bool{}
	for _, name := range p.jobs.Names() {
		if j := p.jobs.Get(name); j != nil {
			entries = append(entries, store.CatalogEntry{
				Name: j.Name, Description: j.Description, Schedule: j.Expressions, Timezone: j.Timezone, Lock: j.Lock,
				Overlap: j.Overlap, RunOn: j.RunOn, History: j.History, Disabled: j.Disabled, NoOutput: j.OutputLimit < 0, Fingerprint: j.Fingerprint,
				Format: j.Format, Each: j.Each, Keys: j.Keys, Params: j.Params.Rules(), Jitter: j.Jitter, CatchUp: j.CatchUp, Window: j.Window,
				Silence: j.Silence, Notifiers: slices.Sorted(maps.Keys(j.Notifiers)), NotifyOn: j.NotifyOn, Needs: j.Needs, Pool: j.Pool.Name,
			})
			addCalendars(&entries[len(entries)-1], j.Except, described)
		}
	}
	return entries
}

// addCalendars gives an entry its exceptions, and spells out the calendars that are not yet described.
func addCalendars(e *store.CatalogEntry, except schedule.Exceptions, described map[string]bool) {
	e.Shift, e.Calendars = except.Shift, map[string]schedule.CalendarSpec{}
	for _, c := range except.Calendars {
		key := c.Key()
		if e.Except = append(e.Except, key); !described[key] {
			e.Calendars[key], described[key] = c.Spec(), true
		}
	}
}
