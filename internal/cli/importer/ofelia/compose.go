package ofelia

import (
	"cmp"
	"encoding/json"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"

	"github.com/solocron/solocron/internal/cli/importer/draft"
	"github.com/solocron/solocron/internal/cli/importer/tree"
)

// ReadCompose returns the jobs in the labels of a Compose file's services.
func ReadCompose(file, text string) (draft.Config, error) {
	var sections []*section
	var globalKeys []string
	err := tree.Each(file, text, func(root *yaml.Node) error {
		project := tree.Text(tree.Get(root, "name"))
		if project == "" {
			folder, _ := filepath.Abs(filepath.Dir(file))
			project = notInProject.ReplaceAllString(strings.ToLower(filepath.Base(folder)), "")
		}
		for name, spec := range tree.Entries(tree.Get(root, "services")) {
			s := service{file: file, project: project, name: name.Value, spec: spec}
			if err := s.read(); err != nil {
				return err
			}
			sections, globalKeys = append(sections, s.sections...), append(globalKeys, s.globalKeys...)
		}
		return nil
	})
	return finish(file, sections, globalKeys), err
}

var (
	notInProject = regexp.MustCompile(`^[_-]+|[^a-z0-9_-]`)
	// ofeliaImage matches an image named ofelia, from any registry and with any tag or digest.
	ofeliaImage = regexp.MustCompile(`(^|/)ofelia([:@][^/]*)?$`)
)

// A service is one of a Compose file's.
type service struct {
	file, project, name string
	spec                *yaml.Node

	sections   []*section
	globalKeys []string
	// enabled and isOfelia are what its labels, its name and its image say.
	enabled, isOfelia bool
}

type label struct {
	line       int
	key, value string
}

// labelsOf reads labels in either of their forms.
func labelsOf(n *yaml.Node) (labels []label) {
	for key, value := range tree.Entries(n) {
		labels = append(labels, label{key.Line, key.Value, value.Value})
	}
	for _, element := range tree.Elements(n) {
		key, value, _ := strings.Cut(element.Value, "=")
		labels = append(labels, label{element.Line, key, value})
		// YAML has taken a ": " in the label for a mapping's, which Compose refuses.
		for key := range tree.Entries(element) {
			labels = append(labels, label{key.Line, key.Value + "=", ""})
		}
	}
	return slices.DeleteFunc(labels, func(l label) bool { return !strings.HasPrefix(l.key, "ofelia.") })
}

func (s *service) read() error {
	image, _ := interpolate(tree.Text(tree.Get(s.spec, "image")))
	s.isOfelia = s.name == "ofelia" || ofeliaImage.MatchString(image)
	byName := map[[2]string]*section{}
	for _, l := range slices.Concat(labelsOf(tree.Get(s.spec, "labels")), labelsOf(tree.Get(tree.Get(s.spec, "deploy"), "labels"))) {
		at := draft.Place{File: s.file, Line: l.line}
		value, variable := interpolate(l.value)
		parts := strings.SplitN(l.key, ".", 4)
		switch {
		case strings.Contains(l.key, "="):
			return at.Errorf(`a label in a list needs quotes if it has ": " in it`)
		case l.key == "ofelia.enabled":
			s.enabled = value == "true"
		case l.key == "ofelia.service":
			s.isOfelia = value == "true"
		case !strings.HasPrefix(parts[1], "job-"):
			s.globalKeys = append(s.globalKeys, l.key)
		case len(parts) < 4 || !slices.Contains(kinds, parts[1]):
			return at.Errorf("a job's label is ofelia.KIND.NAME.KEY, and its kind one of %s", strings.Join(kinds, ", "))
		default:
			job := byName[[2]string{parts[1], parts[2]}]
			if job == nil {
				name, _ := interpolate(parts[2])
				job = newSection(at, parts[1], name)
				s.sections, byName[[2]string{parts[1], parts[2]}] = append(s.sections, job), job
			}
			job.setLabel(at, strings.ToLower(parts[3]), value, variable)
		}
	}
	for _, job := range s.sections {
		s.place(job)
	}
	return nil
}

func (s *section) setLabel(at draft.Place, key, value, variable string) {
	var list []string
	if !slices.Contains(listKeys, key) || json.Unmarshal([]byte(value), &list) != nil {
		list = []string{value}
	}
	if s.values[key] = list; variable != "" {
		s.Disablef(at, "Compose fills in $%s in its %.60s: import what docker compose config prints", variable, key)
	}
}

// place applies the rules that depend on which container has a job's labels.
func (s *service) place(job *section) {
	job.Qualifier = s.name
	switch {
	case s.isOfelia:
		return
	case !s.enabled:
		job.Disablef(job.Place, "Ofelia does not run it, since its service lacks the label ofelia.enabled=true")
	case job.kind != "job-exec":
		job.Disablef(job.Place, "Ofelia runs a %s only from the labels of its own container", job.kind)
	}
	if job.kind != "job-exec" {
		return
	}
	given := tree.Text(tree.Get(s.spec, "container_name"))
	container, variable := interpolate(cmp.Or(given, s.project+"-"+s.name+"-1"))
	job.values["container"] = []string{container}
	if variable != "" {
		job.Disablef(job.Place, "Compose fills in $%s in its container's name: import what docker compose config prints", variable)
	} else if given == "" {
		job.Notef(job.Place, "the container's name is the one that Compose gives by default: compare it with docker compose ps")
	}
}

var variablePattern = regexp.MustCompile(`\$(?:\$|([A-Za-z_]\w*)|\{(\w+)(?::?-([^{}]*)\})?)`)

// interpolate turns $$ into $, and a variable with a default into that. It names a variable that the text has.
func interpolate(text string) (result, variable string) {
	result = variablePattern.ReplaceAllStringFunc(text, func(match string) string {
		parts := variablePattern.FindStringSubmatch(match)
		switch variable = cmp.Or(variable, parts[1], parts[2]); {
		case match == "$$":
			return "$"
		case strings.HasSuffix(match, "}"):
			return parts[3]
		}
		return match
	})
	return result, variable
}
