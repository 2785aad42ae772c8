package scheduler

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/solocron/solocron/scheduler/internal/admin"
	"github.com/solocron/solocron/scheduler/internal/jobset"
	"github.com/solocron/solocron/scheduler/internal/model"
)

// Each suggestion reads every name, so only the first faults get one.
const maxSuggestions = 20

// checkChains adds to faults each Then that cannot be followed in a set, and each cycle.
func checkChains(jobs []*jobset.Job, faults []*JobError) []*JobError {
	set := make(map[string]*jobset.Job, len(jobs))
	for _, j := range jobs {
		set[j.Name] = j
	}
	definition := func(name string) *jobset.Job { return set[name] }
	names := slices.Collect(maps.Keys(set))
	done := map[string]bool{}
	for _, j := range jobs {
		for i, then := range j.Then {
			if len(faults) >= maxSuggestions {
				names = nil
			}
			if next, _ := model.SplitName(then); set[next] == nil {
				faults = append(faults, &JobError{j.Name, "then", i, admin.NoSuchJob(next, names)})
			} else if err := checkFollower(j, then, definition); err != nil {
				faults = append(faults, &JobError{j.Name, "then", i, err})
			}
		}
		if fault := findCycle(definition, []string{j.Name}, done); fault != nil {
			faults = append(faults, fault)
		}
	}
	return faults
}

// checkFollower says why a job that exists could not follow each run of another.
func checkFollower(j *jobset.Job, then string, definition func(string) *jobset.Job) error {
	next := jobset.Find(then, definition)
	switch {
	case next == nil:
		job, key := model.SplitName(then)
		return fmt.Errorf("job %q has no instance %q", job, key)
	case next.Each == model.EachStored:
		return fmt.Errorf("%q has stored instances, which cannot follow a job", then)
	case next.IsFamily() && next.Each != j.Each && (j.Each != "" || next.Each == model.EachReplica):
		return fmt.Errorf("%q has other instances than this job: name one, as in %[1]s@KEY, or give both the same each", then)
	}
	for _, key := range j.Keys {
		if _, has := slices.BinarySearch(next.Keys, key); next.IsFamily() && !has {
			return fmt.Errorf("%q has no instance to follow %s", then, model.InstanceName(j.Name, key))
		}
	}
	for _, name := range slices.Sorted(maps.Keys(next.Params)) {
		if _, has := j.Params[name]; next.Params[name].Required && !has {
			return fmt.Errorf("%q requires the param %q, which this job does not have to pass on", then, name)
		}
	}
	return nil
}

// findCycle follows the chains that start at the end of path. A job is in done
// from when it is first reached, and true there once all its chains are followed.
func findCycle(definition func(string) *jobset.Job, path []string, done map[string]bool) *JobError {
	name := path[len(path)-1]
	j := definition(name)
	if j == nil || len(j.Then) == 0 || done[name] {
		return nil
	}
	done[name] = false
	defer func() { done[name] = true }()
	for i, then := range j.Then {
		next, _ := model.SplitName(then)
		if followed, reached := done[next]; reached && !followed {
			start := slices.Index(path, next)
			return &JobError{name, "then", i, fmt.Errorf("makes a cycle: %s -> %s", strings.Join(path[start:], " -> "), next)}
		}
		if fault := findCycle(definition, append(path, next), done); fault != nil {
			return fault
		}
	}
	return nil
}
