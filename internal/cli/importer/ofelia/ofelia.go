// Package ofelia reads the jobs of Ofelia, from its INI files and from the labels in Compose files.
package ofelia

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/gobs/args"

	"github.com/solocron/solocron/internal/cli/importer/draft"
)

// A section is a job as Ofelia has it, from either kind of file.
type section struct {
	*draft.Job
	kind string
	// values holds the values of each key, which is in lower case.
	values map[string][]string
}

func newSection(at draft.Place, kind, name string) *section {
	return &section{&draft.Job{Place: at, Name: draft.Name(name), Qualifier: kind}, kind, map[string][]string{}}
}

var kinds = []string{"job-exec", "job-run", "job-local", "job-service-run"}

// finish converts a file's sections. The keys are those of its global settings.
func finish(file string, sections []*section, globalKeys []string) (config draft.Config) {
	notef := func(format string, args ...any) {
		config.Notes = append(config.Notes, draft.Place{File: file}.Notef(format, args...))
	}
	for _, s := range sections {
		s.convert()
		config.Jobs = append(config.Jobs, s.Job)
	}
	if len(globalKeys) > 0 {
		notef("Ofelia's own settings are not carried: %.200s; for alerts, add notifiers", strings.Join(globalKeys, ", "))
	}
	if len(sections) == 0 {
		notef("there are no jobs of Ofelia's in it")
		return config
	}
	notef("Ofelia's jobs now run once in the cluster, on any replica's engine; run_on ties a job to the host that has its containers")
	notef("after an outage a job's latest missed tick still runs, if under an hour old; Ofelia's way is catch_up: none")
	return config
}

// reporting matches the keys of Ofelia's mail, Slack messages and saved output.
var reporting = regexp.MustCompile(`^(slack|smtp|email|mail|save)-`)

func (s *section) convert() {
	expr := s.last("schedule")
	if s.AddRobfigSchedule(s.Place, expr); len(strings.Fields(expr)) == 5 {
		s.Notef(s.Place, "five fields begin with the minute here and since Ofelia 0.4, but with the second before it")
	}
	s.Args = args.GetArgs(s.last("command")) // Ofelia's own library parts the words, with all its habits.
	s.Env = map[string]string{}
	for _, variable := range s.all("environment") {
		if name, value, ok := strings.Cut(variable, "="); ok {
			s.Env[name] = value
		} else {
			s.Notef(s.Place, "an entry of environment has no =, and is not carried")
		}
	}
	switch s.kind {
	case "job-local":
		s.Dir = s.last("dir")
		s.Notef(s.Place, "it runs beside the replica, where it ran beside Ofelia")
	case "job-exec":
		s.Container = &draft.Container{Exec: s.last("container")}
	default:
		s.convertRun()
	}
	if s.Container != nil {
		s.User = cmp.Or(s.last("user"), "root")
		if s.flag("tty", false) {
			s.Notef(s.Place, "tty is not carried: the command has no terminal")
		}
	}
	if !s.flag("no-overlap", false) {
		s.Notef(s.Place, "a job never overlaps itself: a tick that finds it running is skipped, as under no-overlap")
	}
	for _, key := range slices.Sorted(maps.Keys(s.values)) {
		if reporting.MatchString(key) {
			s.Notef(s.Place, "%.60s is not carried: output is kept with each run, and notifiers send alerts", key)
		} else {
			s.Disablef(s.Place, "%.60s is not carried", key)
		}
	}
}

// plainImage matches the official images that are known to have no entrypoint.
var plainImage = regexp.MustCompile(`^(docker\.io/)?(library/)?(alpine|busybox|debian|ubuntu|fedora|centos|rockylinux|almalinux|python|ruby|golang)([:@]|$)`)

// convertRun converts a job that gets a new container.
func (s *section) convertRun() {
	s.Container = &draft.Container{Image: s.last("image")}
	for _, key := range []string{"network", "hostname"} {
		if value := s.last(key); value != "" {
			s.Container.Args = append(s.Container.Args, "--"+key+"="+value)
		}
	}
	for _, key := range []string{"volume", "volumes-from"} {
		for _, value := range s.all(key) {
			s.Container.Args = append(s.Container.Args, "--"+key+"="+value)
		}
	}
	if !s.flag("delete", true) {
		s.Notef(s.Place, "delete is false, but each container is removed as its run ends")
	}
	if s.flag("pull", true) && s.Container.Image != "" {
		s.Notef(s.Place, "the image is pulled only if it is missing; to pull for each run as Ofelia does, add --pull=always to container.args")
	}
	switch stopped := s.last("container"); {
	case s.kind == "job-service-run":
		s.Disablef(s.Place, "it would run on the replica's engine, and not as a service of the swarm")
	case stopped != "":
		s.Container.Image, s.Args = cmp.Or(s.Container.Image, "put-the-image-here"), nil
		s.Disablef(s.Place, "it starts the existing container %.80q, which cannot be guarded: give that one's image and flags under container", stopped)
	case len(s.Args) > 0 && !plainImage.MatchString(s.Container.Image):
		s.Disablef(s.Place, "Ofelia passes the command to the image's entrypoint, and here it replaces that: if docker image inspect shows one, put it first")
	}
}

// all takes the values of a key.
func (s *section) all(key string) []string {
	defer delete(s.values, key)
	return s.values[key]
}

// last takes a key that has one value.
func (s *section) last(key string) string {
	if values := s.all(key); len(values) > 0 {
		return values[len(values)-1]
	}
	return ""
}

func (s *section) flag(key string, absent bool) bool {
	if value := s.last(key); value != "" {
		return slices.Contains([]string{"true", "t", "yes", "on", "1"}, strings.ToLower(value))
	}
	return absent
}
