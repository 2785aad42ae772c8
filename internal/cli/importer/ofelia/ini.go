package ofelia

import (
	"fmt"
	"slices"
	"strings"

	"github.com/go-git/gcfg/v2"

	"github.com/solocron/solocron/internal/cli/importer/draft"
)

// ReadINI returns the jobs of an INI file. Ofelia's have the quotes and comments of a git config.
func ReadINI(file, text string) (draft.Config, error) {
	var sections []*section
	var globalKeys []string
	byHeading := map[[2]string]*section{}
	err := gcfg.ReadWithOptions(strings.NewReader(text), gcfg.WithCallback(func(e gcfg.Event) error {
		kind, key := strings.ToLower(e.Section), strings.ToLower(e.Key)
		if !strings.HasPrefix(kind, "job-") {
			if key != "" {
				globalKeys = append(globalKeys, key)
			}
			return nil
		}
		if !slices.Contains(kinds, kind) {
			return fmt.Errorf("%d: %.60q is none of %s", e.Position.Line, kind, strings.Join(kinds, ", "))
		}
		s := byHeading[[2]string{kind, e.Subsection}]
		if s == nil {
			s = newSection(draft.Place{File: file, Line: e.Position.Line}, kind, e.Subsection)
			sections, byHeading[[2]string{kind, e.Subsection}] = append(sections, s), s
		}
		switch {
		case key == "":
		case !e.BlankValue:
			s.values[key] = append(s.values[key], e.Value)
		case slices.Contains(listKeys, key): // A key with no = empties a list, and turns a flag on.
			delete(s.values, key)
		default:
			s.values[key] = []string{"true"}
		}
		return nil
	}))
	if err != nil {
		return draft.Config{}, fmt.Errorf("%s:%w", file, err) // The error begins with its line.
	}
	return finish(file, sections, globalKeys), nil
}

// listKeys may have several values.
var listKeys = []string{"environment", "volume", "volumes-from"}
