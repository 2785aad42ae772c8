package jobset

import (
	"slices"

	"github.com/solocron/solocron/internal/jobname"
)

// Needed returns the jobs and instances that a job needs. A bare name of a family stands
// for the instance of the job's own key or, if the job has none, for all of them.
func (j *Job) Needed(definition func(string) *Job) (names []string) {
	for _, entry := range j.Needs {
		switch other := definition(entry); {
		case other == nil || !other.IsFamily():
			names = append(names, entry)
		case j.Key != "":
			names = append(names, jobname.Instance(entry, j.Key))
		default:
			for _, key := range other.Keys {
				names = append(names, jobname.Instance(entry, key))
			}
		}
	}
	return names
}

// Dependents returns the enabled jobs and instances that need a job or an instance.
func (s *Set) Dependents(j *Job) (names []string) {
	bare, _ := jobname.Split(j.Name)
	for _, d := range s.Needing(bare) {
		switch {
		case d.Disabled:
		case slices.Contains(d.Needs, j.Name):
			names = append(names, s.Followers(&Job{}, d.Name)...)
		case slices.Contains(d.Needs, bare):
			names = append(names, s.Followers(j, d.Name)...)
		}
	}
	return names
}

// Reach returns the jobs and instances that a success of one leads to with no other's help, and that one.
func (s *Set) Reach(name string) map[string]bool {
	reached := map[string]bool{}
	unreached := func(name string) bool { return !reached[name] }
	var visit func(string)
	visit = func(name string) {
		j := s.Get(name)
		if j == nil || reached[name] {
			return
		}
		reached[name] = true
		for _, entry := range j.Then {
			for _, follower := range s.Followers(j, entry) {
				visit(follower)
			}
		}
		for _, dependent := range s.Dependents(j) {
			if d := s.Get(dependent); d != nil && !slices.ContainsFunc(d.Needed(s.Definition), unreached) {
				visit(dependent)
			}
		}
	}
	visit(name)
	return reached
}

// Needing returns the jobs and families that need a job, or any of its instances. The slice must not be modified.
func (s *Set) Needing(bare string) []*Job {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return s.needing[bare]
}

// indexNeeds lists a job under each job that it needs.
func (s *Set) indexNeeds(j *Job) {
	for _, entry := range j.Needs {
		bare, _ := jobname.Split(entry)
		if listed := s.needing[bare]; len(listed) == 0 || listed[len(listed)-1] != j {
			s.needing[bare] = append(listed, j)
		}
	}
}
