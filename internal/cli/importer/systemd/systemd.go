// Package systemd reads timers, with their services and drop-ins, as jobs.
package systemd

import (
	"cmp"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/solocron/solocron/internal/cli/importer/draft"
)

// An Opener returns the text of a file.
type Opener func(path string) (string, error)

// A Reader reads the timers of one import.
type Reader struct {
	open Opener
	// services has the folders of the services that were given, by name.
	services map[string][]string
	// paths holds the search path of each folder.
	paths map[string]*searchPath
	done  map[string]bool
	// started has the job of each service that a timer starts, by the service's id.
	started map[string]*draft.Job
}

// NewReader is told all the files of the import, since a timer's service may be in another folder.
func NewReader(files []string, open Opener) *Reader {
	r := &Reader{open, map[string][]string{}, map[string]*searchPath{}, map[string]bool{}, map[string]*draft.Job{}}
	for _, file := range files {
		if name := filepath.Base(file); strings.HasSuffix(name, ".service") {
			r.services[name] = append(r.services[name], filepath.Dir(file))
		}
	}
	return r
}

// Read returns the job of a timer, or those of a template's instances. It leaves out a timer that it
// has met in another folder of the same machine, and adds one whose service has a job already to that job.
// A file whose name does not end in .timer is read from text.
func (r *Reader) Read(file, text string) (config draft.Config, err error) {
	folder, name := filepath.Dir(file), filepath.Base(file)
	if isLinkFolder(folder) {
		folder = filepath.Dir(folder)
	}
	if r.paths[folder] == nil {
		r.paths[folder] = newSearchPath(folder)
	}
	path := r.paths[folder]
	if !strings.HasSuffix(name, ".timer") {
		if holdsSeveral(text) {
			return config, draft.Place{File: file}.Errorf("it holds several timers or services, which cannot be paired: import their files or their folder")
		}
		stem, _, _ := strings.Cut(name, ".")
		timer := &unit{name: stem + ".timer", pasted: true}
		timer.parse(file, text)
		config.Jobs = append(config.Jobs, r.convert(timer, file, &searchPath{folders: path.folders}))
	} else {
		for _, name := range path.instances(name) {
			if id := filepath.Join(path.folders[0], name); !r.done[id] {
				r.done[id] = true
				source := cmp.Or(find(name, path.folders), file)
				config.Jobs = append(config.Jobs, r.convert(r.load(name, source, path.folders), source, path))
			}
		}
	}
	config.Jobs = slices.DeleteFunc(config.Jobs, func(j *draft.Job) bool { return j == nil })
	for _, text := range []string{
		"a timer's job now runs once in the cluster; for a chore of each host, set each: replica",
		"to run a service's command as its user, the replica must be root or that user",
		"a timer's tick that finds its job running is skipped, and a time that daylight saving skips still ticks",
		"a service with no TimeoutStopSec has 10s from SIGTERM to SIGKILL, not 90s; its output goes to the log, and is kept with each run",
	} {
		config.Notes = append(config.Notes, draft.Place{File: file}.Notef("%s", text))
	}
	return config, nil
}

// dropInHeader matches the line that systemctl cat prints above a drop-in, and fileHeader that above any file.
var (
	dropInHeader = regexp.MustCompile(`^# /.*\.d/[^/]+\.conf$`)
	fileHeader   = regexp.MustCompile(`^# /.*\.(timer|service|conf)$`)
)

// holdsSeveral reports whether a text has a second [Timer] or [Service] that is not known to be a drop-in's.
func holdsSeveral(text string) bool {
	headings, inDropIn := map[string]int{}, false
	for line := range strings.Lines(lineEnds.Replace(text)) {
		switch line = strings.TrimSpace(line); {
		case fileHeader.MatchString(line):
			inDropIn = dropInHeader.MatchString(line)
		case !inDropIn && (line == "[Timer]" || line == "[Service]"):
			headings[line]++
		}
	}
	return headings["[Timer]"] > 1 || headings["[Service]"] > 1
}

// load reads a unit's file and its drop-ins.
func (r *Reader) load(name, file string, folders []string) *unit {
	u := &unit{name: name}
	if u.load(file, r.open) {
		u.faults = append(u.faults, draft.Place{File: file}.Notef("%s is masked", name))
	}
	for _, dropIn := range dropIns(name, folders) {
		u.load(dropIn, r.open)
	}
	return u
}

// A conversion makes one job of a timer and its service.
type conversion struct {
	*draft.Job
	timer, service *unit
	// root is as in searchPath.
	root string
}

// convert returns nil if the timer has joined the job of an earlier one.
func (r *Reader) convert(timer *unit, file string, path *searchPath) *draft.Job {
	stem := strings.TrimSuffix(timer.name, ".timer")
	c := conversion{Job: &draft.Job{Place: draft.Place{File: file}, Name: draft.Name(stem)}, timer: timer, root: path.root}
	c.Qualifier = filepath.Base(filepath.Dir(file))
	switch {
	case strings.HasSuffix(stem, "@"):
		c.Disablef(c.Place, "it is a template with no enabled instance: fill in its %%i, or set each and use $SOLOCRON_KEY")
	case path.enabled != nil && !path.enabled[timer.name]:
		c.Disablef(c.Place, "the timer is not enabled")
	}
	c.readTimer()

	named := timer.last("Timer", "Unit")
	name := cmp.Or(c.expand(timer, named, named.value), stem+".service")
	if c.service = r.service(timer, name, path.folders); c.service == nil {
		c.service, c.Args = &unit{name: stem + ".service"}, []string{draft.UnknownProgram}
		c.Disablef(c.Place, "it starts %.80s, which is not a service in the same folder or among the files given", name)
		c.finish(timer)
		return c.Job
	}
	c.finish(timer)
	// A timer that is disabled stays apart, or it would add its ticks to a job that runs.
	if !c.Disabled && !timer.pasted {
		if first := r.started[c.service.id]; first != nil {
			c.join(first)
			return nil
		}
		r.started[c.service.id] = c.Job
	}
	c.readService()
	c.finish(c.service)
	return c.Job
}

// finish takes a unit's description, and tells of its settings that are left.
func (c *conversion) finish(u *unit) {
	text, _ := c.specify(u, u.last("Unit", "Description").value)
	c.Description = cmp.Or(text, c.Description)
	c.reviewRest(u)
}

// service returns the service of a name, or nil.
func (r *Reader) service(timer *unit, name string, folders []string) *unit {
	if !strings.HasSuffix(name, ".service") || strings.ContainsAny(name, `/`) {
		return nil
	}
	// What systemctl cat prints of a timer and its service has both in one text.
	inService := func(s setting) bool { return s.section == "Service" }
	if timer.pasted && slices.ContainsFunc(timer.settings, inService) {
		own := slices.DeleteFunc(slices.Clone(timer.settings), func(s setting) bool { return !inService(s) })
		timer.settings = slices.DeleteFunc(timer.settings, inService)
		return &unit{name: name, pasted: true, settings: own}
	}
	for _, file := range fileNames(name) {
		if given := r.services[file]; len(given) == 1 && find(name, folders) == "" {
			folders = append(slices.Clip(folders), given[0])
		}
	}
	if file := find(name, folders); file != "" {
		service := r.load(name, file, folders)
		service.id, _ = filepath.Abs(filepath.Join(filepath.Dir(file), name))
		return service
	}
	return nil
}
