package importer

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/solocron/solocron/internal/cli/importer/draft"
)

// disableCopies disables each job that an earlier one has the identity of, since both would run every tick.
func disableCopies(jobs []*draft.Job) {
	firsts := map[string]*draft.Job{}
	for _, j := range jobs {
		if first := firsts[j.Identity]; first != nil {
			j.Disablef(j.Place, "%s:%d defines %.200s too, so each tick would run twice: keep one of them", first.File, first.Line, j.Identity)
		} else if j.Identity != "" {
			firsts[j.Identity] = j
		}
	}
}

// renameClashes gives each of the jobs that share a name another, which says where it comes
// from. None keeps the name, so the order of the files does not decide who gets it.
func renameClashes(jobs []*draft.Job) {
	uses := map[string]int{}
	for _, j := range jobs {
		uses[j.Name]++
	}
	clashing := slices.DeleteFunc(slices.Clone(jobs), func(j *draft.Job) bool { return uses[j.Name] == 1 })
	slices.SortStableFunc(clashing, func(a, b *draft.Job) int { return cmp.Compare(a.File, b.File) })
	copies := map[string]int{}
	for _, j := range clashing {
		stem := strings.TrimSuffix(filepath.Base(j.File), filepath.Ext(j.File))
		qualified := draft.Name(j.Name + "." + cmp.Or(j.Qualifier, stem))
		name := qualified
		for uses[name] > 0 {
			copies[qualified]++
			name = fmt.Sprintf("%s-%d", qualified, copies[qualified]+1)
		}
		j.Notef(j.Place, "another job has the name %s too, so each gets a longer one", j.Name)
		j.Name, uses[name] = name, 1
	}
}
