// Package config reads a config file into settings and jobs.
//
// It walks YAML's node tree itself rather than decoding into structs: that keeps
// each value's place and exact text, and takes linear time. One table of keys
// drives the loader, the JSON Schema and check's output.
//
// A variable may hold a secret, so no error or warning quotes what one gave.
package config

import (
	"path/filepath"
	"slices"
	"time"

	"gopkg.in/yaml.v3"

	"github.com/solocron/solocron/internal/schedule"
	"github.com/solocron/solocron/jobs"
	"github.com/solocron/solocron/scheduler"
)

// Config is a valid config.
type Config struct {
	Settings
	// Jobs are in the order in which they are written.
	Jobs []scheduler.Job
	// Notifiers has them all by name, even those that no job uses. One whose variables were not expanded may be nil.
	Notifiers map[string]scheduler.Notifier
	// Warnings point at what is valid but probably not meant.
	Warnings []Problem
	Source   Source
	// Withheld names the variables that commands must not see.
	Withheld []string

	// usedVariables says that some value came from a variable.
	usedVariables bool
	// tasks holds the task of each of Jobs as it was read, under Options.keepTasks.
	tasks []taskSpec
	// unexpanded holds, by job and then by a path such as "http.expect_status",
	// the text of each value that was left as written and has no place in a Job,
	// such as a timeout of "${LIMIT}".
	unexpanded map[string]map[string]string
}

// Options says what a file does not.
type Options struct {
	// Funcs holds the functions that a job's "func" may name.
	Funcs map[string]jobs.Func

	// Expand says whether to expand the variables under a key such as
	// "redis.url"; if nil, all are. Other values with a variable in them are
	// left as written, and are not checked.
	Expand func(key string) bool

	// SettingsOnly leaves out jobs, pools, calendars, notifiers and included files.
	SettingsOnly bool

	// Reading is told each path or glob pattern just before it is read, so that
	// a watcher misses no change, even of a config that turns out to be bad.
	Reading func(pattern string)

	// Withheld is that of the config before. A secret stays in the process's
	// environment after the setting that read it has gone.
	Withheld []string

	// keepTasks is for Check and Outline, since a replica has no use for a second copy of each task.
	keepTasks bool
}

// Load reads the config at path. For a bad one, the error is [Problems].
func Load(path string, options Options) (*Config, error) {
	if options.Reading != nil {
		options.Reading(path)
	}
	data, err := ReadFile(path)
	if err != nil {
		return nil, err
	}
	return Parse(path, data, options)
}

// Parse reads a config from data. Relative paths in it start from name's directory.
func Parse(name string, data []byte, options Options) (*Config, error) {
	l := newLoader(options)
	if err := l.load(name, data); err != nil {
		return nil, err
	}
	l.warnOfSlips()
	source := &l.config.Source
	source.main, source.funcs, source.secretSize = sourceFile{filepath.Base(name), data}, options.Funcs, l.secretSize
	l.config.Warnings = Problems(l.config.Warnings).inOrder()
	return l.config, nil
}

func newLoader(options Options) *loader {
	if options.Reading == nil {
		options.Reading = func(string) {}
	}
	return &loader{
		Options:      options,
		config:       &Config{Settings: DefaultSettings(), Withheld: slices.Clone(options.Withheld), unexpanded: map[string]map[string]string{}},
		warned:       map[*yaml.Node]bool{},
		told:         map[Problem]bool{},
		now:          time.Now(),
		origins:      map[string]origin{},
		secretFiles:  map[string]string{},
		notifierSets: map[string]map[string]scheduler.Notifier{},
	}
}

// load fills l.config, or returns its problems.
func (l *loader) load(name string, data []byte) error {
	if l.readMain(name, data); len(l.problems) > 0 {
		return l.problems.inOrder()
	}
	return nil
}

// loader is the state of one load, over all of its files.
type loader struct {
	Options
	config   *Config
	problems Problems
	// root is the top of the main file.
	root *yaml.Node
	// replayed has the included files, if they are not to be looked for again.
	replayed *Source

	// warned holds the nodes whose warnings have been looked for, and told the
	// warnings themselves. Many jobs may share a node.
	warned map[*yaml.Node]bool
	told   map[Problem]bool
	// now is when the warnings about times are true.
	now           time.Time
	scheduleCache schedule.Cache

	// size, secretSize and weight are the totals so far: the bytes of the config's
	// files, the bytes of each ${file:PATH}, and what all of it comes to written out.
	size, secretSize, weight int
	// gaveUp says that a limit was passed, and nothing more is read or reported.
	gaveUp bool
	// incomplete says that some file's jobs could not be read.
	incomplete bool

	// origins says where each job is written, by its name.
	origins map[string]origin
	// secretFiles holds the text of each ${file:PATH}, by its path.
	secretFiles map[string]string
	calendars   map[string]calendar
	pools       map[string]int
	notifiers   map[string]scheduler.Notifier
	// notifierSets lets jobs that name the same notifiers share one map.
	notifierSets map[string]map[string]scheduler.Notifier
}

// document is what the top level of a file holds. The parts that depend on
// others stay nodes until their turn, since keys may come in any order.
type document struct {
	Settings
	include, pools, calendars, notifiers, defaults, jobs *yaml.Node
}

func (l *loader) readMain(name string, data []byte) {
	d := &decoder{loader: l, file: name}
	root := d.parse(data)
	if root == nil {
		return
	}
	l.root = root
	doc := document{Settings: l.config.Settings}
	mainFile.read(d, root, &doc)
	l.config.Settings = doc.Settings
	d.checkTLS(lookup(lookup(root, "redis"), "tls"), doc.Redis)
	if l.SettingsOnly {
		return
	}
	d.checkAccess(root, doc.Settings)
	d.readPools(doc.pools)
	d.readCalendars(doc.calendars)
	d.readNotifiers(doc.notifiers)
	base := d.readJobs(doc, template{})
	if isNull(doc.include) {
		d.needJobs(root, doc)
	} else {
		d.readIncludes(doc.include, base)
	}
	if l.withhold(); !l.gaveUp {
		l.validateJobs()
	}
	if l.keepTasks && len(l.problems) == 0 {
		d.warnOfIdlePatterns(root)
	}
}

// needJobs keeps a file that was cut short from passing for one with no jobs.
func (d *decoder) needJobs(root *yaml.Node, doc document) {
	if isNull(doc.jobs) && len(d.problems) == 0 {
		d.errorf(root, `there are no jobs: list them under "jobs:", or write "jobs: {}" to have none`)
	}
}
