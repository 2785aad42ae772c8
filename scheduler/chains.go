package scheduler

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/solocron/solocron/internal/jobname"
	"github.com/solocron/solocron/scheduler/internal/admin"
	"github.com/solocron/solocron/scheduler/internal/jobset"
	"github.com/solocron/solocron/scheduler/internal/model"
)

// Each suggestion reads every name, so only the first faults get one.
const maxSuggestions = 20

// A graph is jobs by their bare names, with the links between them.
type graph struct {
	definition func(string) *jobset.Job
	// needing returns the jobs that need a job.
	needing func(string) []*jobset.Job
}

// A link is an entry of a job's Then, OnFailure or Needs.
type link struct {
	job     *jobset.Job
	setting string
	index   int
	entry   string
}

// other returns the bare name of the job that the link names.
func (l link) other() string {
	name, _ := jobname.Split(l.entry)
	return name
}

func (l link) fault(err error) *JobError { return &JobError{l.job.Name, l.setting, l.index, err} }

func linksOf(j *jobset.Job) (links []link) {
	add := func(setting string, entries []string) {
		for i, entry := range entries {
			links = append(links, link{j, setting, i, entry})
		}
	}
	add("then", j.Then)
	add("on_failure", j.OnFailure)
	add("needs", j.Needs)
	return links
}

// checkChains adds to faults each link that cannot be followed in a set, and each cycle.
func checkChains(jobs []*jobset.Job, faults []*JobError) []*JobError {
	set, needing := make(map[string]*jobset.Job, len(jobs)), map[string][]*jobset.Job{}
	for _, j := range jobs {
		set[j.Name] = j
		for _, entry := range j.Needs[:min(len(j.Needs), maxNeeds)] {
			name, _ := jobname.Split(entry)
			needing[name] = append(needing[name], j)
		}
	}
	g := graph{func(name string) *jobset.Job { return set[name] }, func(name string) []*jobset.Job { return needing[name] }}
	names := slices.Collect(maps.Keys(set))
	done := map[string]bool{}
	for _, j := range jobs {
		for _, l := range linksOf(j) {
			if len(faults) >= maxSuggestions {
				names = nil
			}
			if set[l.other()] == nil {
				faults = append(faults, l.fault(admin.NoSuchJob(l.other(), names)))
			}
		}
		faults = append(faults, g.check(j, done)...)
	}
	return faults
}

// check finds the faults of a job's links to the jobs that exist, and a cycle through it.
func (g graph) check(j *jobset.Job, done map[string]bool) (faults []*JobError) {
	for _, l := range linksOf(j) {
		if g.definition(l.other()) == nil {
			continue
		}
		if err := g.checkLink(l); err != nil {
			faults = append(faults, l.fault(err))
		}
	}
	if fault := g.checkNeeded(j); fault != nil {
		faults = append(faults, fault)
	}
	if fault := g.findCycle([]string{j.Name}, done); fault != nil {
		faults = append(faults, fault)
	}
	return faults
}

func (g graph) checkLink(l link) error {
	other := jobset.Find(l.entry, g.definition)
	switch {
	case other == nil:
		job, key := jobname.Split(l.entry)
		return fmt.Errorf("job %q has no instance %q", job, key)
	case other.Service:
		return fmt.Errorf("%q is a service, which is never triggered and never done", l.entry)
	case l.setting == "needs":
		return checkNeed(l.job, other)
	}
	return checkFollower(l.job, other)
}

// checkFollower says why a job could not follow each run of another.
func checkFollower(j, next *jobset.Job) error {
	switch {
	case next.Each == model.EachStored:
		return fmt.Errorf("%q has stored instances, which cannot follow a job", next.Name)
	case next.IsFamily() && next.Each != j.Each && (j.Each != "" || next.Each == model.EachReplica):
		return fmt.Errorf("%q has other instances than this job: name one, as in %[1]s@KEY, or give both the same each", next.Name)
	}
	if key := keyLacking(next, j); key != "" {
		return fmt.Errorf("%q has no instance to follow %s", next.Name, jobname.Instance(j.Name, key))
	}
	for _, name := range slices.Sorted(maps.Keys(next.Params)) {
		if _, has := j.Params[name]; next.Params[name].Required && !has {
			return fmt.Errorf("%q requires the param %q, which this job does not have to pass on", next.Name, name)
		}
	}
	return nil
}

// checkNeed says why a job could not wait for another.
func checkNeed(j, needed *jobset.Job) error {
	if needed.IsFamily() && needed.Each != model.EachKey {
		return fmt.Errorf("the instances of %q come and go: name one, as in %[1]s@KEY", needed.Name)
	}
	if key := keyLacking(needed, j); key != "" {
		return fmt.Errorf("%q has no instance for %s to wait for", needed.Name, jobname.Instance(j.Name, key))
	}
	if slices.Contains(needed.Then, j.Name) {
		return fmt.Errorf("%q has this job in its then too, so the job would run without waiting: keep one of the two", needed.Name)
	}
	if needed.Key != "" && slices.Contains(j.Needs, needed.Family.Name) {
		return fmt.Errorf("names both %q and its instance %q", needed.Family.Name, needed.Name)
	}
	return nil
}

// checkNeeded bounds what a job needs, with its families written out.
func (g graph) checkNeeded(j *jobset.Job) *JobError {
	count := 0
	for i, entry := range j.Needs {
		if count++; j.Each == "" && g.definition(entry) != nil {
			count += max(len(g.definition(entry).Keys)-1, 0)
		}
		if count > maxNeeds {
			return &JobError{j.Name, "needs", i, fmt.Errorf("makes more than %d jobs and instances to wait for", maxNeeds)}
		}
	}
	return nil
}

// keyLacking returns a key of a job that a family lacks, or "".
func keyLacking(family, j *jobset.Job) string {
	for _, key := range j.Keys {
		if _, has := slices.BinarySearch(family.Keys, key); family.IsFamily() && !has {
			return key
		}
	}
	return ""
}

// A follower is a job that comes after another, by a link of either.
type follower struct {
	name string
	link link
}

func (g graph) followers(j *jobset.Job) (followers []follower) {
	for _, l := range linksOf(j) {
		if l.setting != "needs" {
			followers = append(followers, follower{l.other(), l})
		}
	}
	for _, next := range g.needing(j.Name) {
		for i, entry := range next.Needs[:min(len(next.Needs), maxNeeds)] {
			if l := (link{next, "needs", i, entry}); l.other() == j.Name {
				followers = append(followers, follower{next.Name, l})
			}
		}
	}
	return followers
}

// findCycle follows the chains that start at the end of path. A job is in done
// from when it is first reached, and true there once all its chains are followed.
func (g graph) findCycle(path []string, done map[string]bool) *JobError {
	name := path[len(path)-1]
	j := g.definition(name)
	if j == nil || done[name] {
		return nil
	}
	followers := g.followers(j)
	if len(followers) == 0 {
		return nil
	}
	done[name] = false
	defer func() { done[name] = true }()
	for _, next := range followers {
		if followed, reached := done[next.name]; reached && !followed {
			start := slices.Index(path, next.name)
			return next.link.fault(fmt.Errorf("makes a cycle: %s -> %s", strings.Join(path[start:], " -> "), next.name))
		}
		if fault := g.findCycle(append(path, next.name), done); fault != nil {
			return fault
		}
	}
	return nil
}

// graphWith returns the graph of a set as it would be with a job put in it.
func graphWith(set *jobset.Set, j *jobset.Job) graph {
	definition := func(name string) *jobset.Job {
		if name == j.Name {
			return j
		}
		return set.Definition(name)
	}
	needing := func(name string) []*jobset.Job {
		return append(slices.DeleteFunc(slices.Clone(set.Needing(name)), func(o *jobset.Job) bool { return o.Name == j.Name }), j)
	}
	return graph{definition, needing}
}
