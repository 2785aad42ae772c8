package admin

import (
	"context"
	"maps"
	"slices"

	"github.com/solocron/solocron/internal/jobname"
	"github.com/solocron/solocron/internal/param"
	"github.com/solocron/solocron/internal/schedule"
	"github.com/solocron/solocron/internal/scope"
	"github.com/solocron/solocron/scheduler/internal/jobset"
	"github.com/solocron/solocron/scheduler/internal/model"
	"github.com/solocron/solocron/scheduler/internal/policy"
	"github.com/solocron/solocron/scheduler/internal/store"
)

// A catalog is jobs by name that another replica has published. They have no task.
type catalog map[string]*jobset.Job

// A directory is every job of the cluster, at one moment.
type directory struct {
	store.ClusterSnapshot
	own *jobset.Set
	// foreign is the jobs that only other replicas have.
	foreign catalog
	// hosts has the keys of each job that runs on every replica.
	hosts map[string][]string
	// scope is what the caller may see. It confines the lists, and not a job that is asked for by name.
	scope scope.Scope
}

// maxHosts bounds the instances that are listed of one such job.
const maxHosts = 10_000

func (a *Admin) directory(ctx context.Context) (*directory, error) {
	snapshot, err := a.store.Snapshot(ctx)
	if err != nil {
		return nil, err
	}
	if a.store.InTest() { // Its members doze, and cannot die.
		for i := range snapshot.Members {
			snapshot.Members[i].Seen = snapshot.Now
		}
	}
	own, cached, current := a.jobs.Summary().ConfigHash(), *a.catalogs.Load(), map[string]catalog{}
	for _, m := range snapshot.Members {
		hash := m.ConfigHash
		if hash == own || current[hash] != nil {
			continue
		}
		if current[hash] = cached[hash]; current[hash] == nil {
			if current[hash], err = a.readCatalog(ctx, hash); err != nil {
				return nil, err
			}
		}
	}
	a.catalogs.Store(&current)

	d := &directory{ClusterSnapshot: snapshot, own: a.jobs, foreign: catalog{}, hosts: map[string][]string{}, scope: scope.Of(ctx)}
	for _, jobs := range current {
		for name, j := range jobs {
			if a.jobs.Definition(name) == nil {
				d.foreign[name] = j
			}
		}
	}
	for _, j := range d.families() {
		if j.Each != model.EachReplica {
			continue
		}
		if d.hosts[j.Name], err = a.store.Keys(ctx, j.Name, j.Each, "", maxHosts); err != nil {
			return nil, err
		}
	}
	return d, nil
}

// readCatalog returns nil if the catalog is not published.
func (a *Admin) readCatalog(ctx context.Context, hash string) (catalog, error) {
	entries, err := a.store.Catalog(ctx, hash)
	if entries == nil || err != nil {
		return nil, err
	}
	jobs := catalog{}
	var parser jobset.Parser
	calendars := map[string]*schedule.Calendar{}
	for _, e := range entries {
		j := &jobset.Job{
			Job: policy.Job{
				Name: e.Name, Disabled: e.Disabled, Lock: e.Lock, Overlap: e.Overlap, History: e.History,
				Format: e.Format, Each: e.Each, Jitter: e.Jitter, CatchUp: e.CatchUp, Window: e.Window, Silence: e.Silence,
				Pool: model.Pool{Name: e.Pool},
			},
			Description: e.Description, Expressions: e.Schedule, Timezone: e.Timezone, RunOn: e.RunOn, Keys: e.Keys,
			Notifiers: map[string]jobset.Notifier{}, NotifyOn: e.NotifyOn, Needs: e.Needs,
		}
		if e.NoOutput {
			j.OutputLimit = -1
		}
		for _, name := range e.Notifiers {
			j.Notifiers[name] = jobset.Notifier{} // Its name is enough to raise an alert.
		}
		var known bool
		if j.Except, known = exceptionsOf(e, calendars); !known {
			continue // It is better unknown here than given the wrong ticks.
		}
		// Its own replicas have checked it.
		j.Params, _ = param.Compile(e.Params)
		parser.Parse(j)
		jobs[e.Name] = j
	}
	return jobs, nil
}

// exceptionsOf adds the calendars that an entry spells out to those of the entries before
// it, and returns the entry's own. It reports false if this release cannot read one.
func exceptionsOf(e store.CatalogEntry, calendars map[string]*schedule.Calendar) (schedule.Exceptions, bool) {
	for key, spec := range e.Calendars {
		if c, err := schedule.NewCalendar(spec); err == nil && c.Key() == key {
			calendars[key] = c
		}
	}
	except := schedule.Exceptions{Shift: e.Shift}
	for _, key := range e.Except {
		except.Calendars = append(except.Calendars, calendars[key])
	}
	return except, !slices.Contains(except.Calendars, nil)
}

func (d *directory) families() []*jobset.Job {
	families := slices.Clip(d.own.Families())
	for _, j := range d.foreign {
		if j.IsFamily() {
			families = append(families, j)
		}
	}
	return families
}

// keysOf returns the keys of a family's instances in order, unless they are stored.
func (d *directory) keysOf(family *jobset.Job) []string {
	if family.Each == model.EachReplica {
		return d.hosts[family.Name]
	}
	return family.Keys
}

// names returns the names of all that is listed, in order: a family stands in the list
// only if its instances do not. The slice must not be modified.
func (d *directory) names() []string {
	families := d.families()
	if len(d.foreign)+len(families) == 0 {
		return d.scope.Filter(d.own.Names())
	}
	names := slices.AppendSeq(slices.Clone(d.own.Names()), maps.Keys(d.foreign))
	expanded := map[string]bool{}
	for _, family := range families {
		for _, key := range d.keysOf(family) {
			names, expanded[family.Name] = append(names, jobname.Instance(family.Name, key)), true
		}
	}
	return d.scope.Filter(sortedSet(slices.DeleteFunc(names, func(name string) bool { return expanded[name] })))
}

func (d *directory) definition(name string) *jobset.Job {
	if j := d.own.Definition(name); j != nil {
		return j
	}
	return d.foreign[name]
}

// get returns a job, a family or an instance, or nil. Only its state can tell whether a stored instance exists.
func (d *directory) get(name string) *jobset.Job {
	j := jobset.Find(name, d.definition)
	if j != nil && j.Each == model.EachReplica && j.Key != "" && d.own.Resident(name) == nil {
		if _, known := slices.BinarySearch(d.keysOf(j.Family), j.Key); !known {
			return nil
		}
	}
	return j
}

// getAll leaves out any job that has been removed meanwhile.
func (d *directory) getAll(names []string) []*jobset.Job {
	jobs := make([]*jobset.Job, 0, len(names))
	for _, name := range names {
		if j := d.get(name); j != nil {
			jobs = append(jobs, j)
		}
	}
	return jobs
}

func (d *directory) find(name string) (*jobset.Job, error) {
	if j := d.get(name); j != nil {
		return j, nil
	}
	job, key := jobname.Split(name)
	if d.definition(job) != nil {
		return nil, noSuchInstance(job, key)
	}
	known := slices.Clip(d.names())
	for _, family := range d.families() {
		known = append(known, family.Name)
	}
	return nil, NoSuchJob(job, d.scope.Filter(known))
}

// lookUp finds a job that any replica has.
func (a *Admin) lookUp(ctx context.Context, name string) (*jobset.Job, error) {
	if j := a.jobs.Get(name); j != nil && j.Each != model.EachReplica {
		return j, nil
	}
	d, err := store.Get(ctx, store.ReadTimeout, a.directory)
	if err != nil {
		return nil, err
	}
	return d.find(name)
}
