package scheduler

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/solocron/solocron/internal/store"
)

// While replicas have different jobs, each publishes a catalog of its own, so
// that any of them can answer for all. It lasts this long after its last replica.
const catalogLife = 2 * time.Minute

func (s *Scheduler) listings() []store.Listing {
	listings := []store.Listing{}
	for _, name := range s.jobs.names() {
		if j := s.jobs.get(name); j != nil {
			listings = append(listings, store.Listing{
				Name: j.Name, Description: j.Description, Schedule: j.Schedule, Timezone: j.Timezone, Lock: j.Lock,
				Overlap: string(j.Overlap), RunOn: j.RunOn, History: j.History, Disabled: j.Disabled,
			})
		}
	}
	return listings
}

// catalogs keeps the catalogs of the other configs in the cluster, by hash.
type catalogs struct {
	mu     sync.Mutex
	byHash map[string]map[string]*job
}

// A directory is every job of the cluster, at one moment.
type directory struct {
	store.Census
	own *jobSet
	// foreign is the jobs that only other replicas have. They have no task.
	foreign map[string]*job
}

func (s *Scheduler) directory(ctx context.Context) (*directory, error) {
	census, err := s.store.Census(ctx)
	if err != nil {
		return nil, err
	}
	s.catalogs.mu.Lock()
	known := s.catalogs.byHash
	s.catalogs.mu.Unlock()

	own, current := s.jobs.summary().configHash(), map[string]map[string]*job{}
	for _, m := range census.Members {
		if hash := m.ConfigHash; hash != own && current[hash] == nil {
			if current[hash] = known[hash]; current[hash] == nil {
				if current[hash], err = s.readCatalog(ctx, hash); err != nil {
					return nil, err
				}
			}
		}
	}
	s.catalogs.mu.Lock()
	s.catalogs.byHash = current
	s.catalogs.mu.Unlock()

	d := &directory{Census: census, own: &s.jobs, foreign: map[string]*job{}}
	for _, catalog := range current {
		for name, j := range catalog {
			if s.jobs.get(name) == nil {
				d.foreign[name] = j
			}
		}
	}
	return d, nil
}

// readCatalog returns nil if the catalog is not published.
func (s *Scheduler) readCatalog(ctx context.Context, hash string) (map[string]*job, error) {
	listings, err := s.store.Catalog(ctx, hash)
	if listings == nil || err != nil {
		return nil, err
	}
	catalog, parsed := map[string]*job{}, scheduleCache{}
	for _, l := range listings {
		// Its own replicas have checked it, and here it lacks a task by design.
		catalog[l.Name], _ = compile(Job{
			Name: l.Name, Description: l.Description, Schedule: l.Schedule, Timezone: l.Timezone, Lock: l.Lock,
			Overlap: Overlap(l.Overlap), RunOn: l.RunOn, History: l.History, Disabled: l.Disabled,
		}, parsed)
	}
	return catalog, nil
}

// names returns the jobs' names in order. The slice must not be modified.
func (d *directory) names() []string {
	if len(d.foreign) == 0 {
		return d.own.names()
	}
	names := slices.AppendSeq(slices.Clone(d.own.names()), maps.Keys(d.foreign))
	slices.Sort(names)
	return slices.Compact(names)
}

func (d *directory) get(name string) *job {
	if j := d.own.get(name); j != nil {
		return j
	}
	return d.foreign[name]
}

func (d *directory) find(name string) (*job, error) {
	if j := d.get(name); j != nil {
		return j, nil
	}
	return nil, noSuchJob(name, d.names())
}

// lookUp finds a job that any replica has.
func (s *Scheduler) lookUp(ctx context.Context, name string) (*job, error) {
	if j := s.jobs.get(name); j != nil {
		return j, nil
	}
	d, err := callRedis(ctx, readTimeout, s.directory)
	if err != nil {
		return nil, err
	}
	return d.find(name)
}

// getAll leaves out any job that has been removed meanwhile.
func (d *directory) getAll(names []string) []*job {
	jobs := make([]*job, 0, len(names))
	for _, name := range names {
		if j := d.get(name); j != nil {
			jobs = append(jobs, j)
		}
	}
	return jobs
}
