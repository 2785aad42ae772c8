// Package config reads a config file into settings and jobs.
//
// It walks YAML's node tree itself rather than decoding into structs: that keeps
// each value's place and exact text, and takes linear time. One table of keys
// drives both the loader and the JSON Schema.
//
// A variable may hold a secret, so no error or warning quotes what one gave.
package config

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"gopkg.in/yaml.v3"

	"github.com/solocron/solocron/jobs"
	"github.com/solocron/solocron/scheduler"
)

const (
	maxSize = 32 << 20 // of a config with all that it includes
	maxJobs = 100_000
)

// Config is a valid config.
type Config struct {
	Settings
	Jobs     []scheduler.Job // in the order written
	Warnings []Problem       // what is valid but probably not meant

	// funcNames holds, by job, the name of each Go function in use.
	funcNames map[string]string
	// unexpanded holds, by job and then setting, the text of each value that was
	// left as written and has no place in a Job, such as a timeout of "${LIMIT}".
	unexpanded map[string]map[string]string
}

// Options says what a file does not.
type Options struct {
	Funcs map[string]jobs.Func // what "func" may name

	// Expand says whether to expand the variables under a key such as
	// "redis.url"; if nil, all are. Other values with a variable in them are
	// left as written, and are not checked.
	Expand func(key string) bool

	// SettingsOnly leaves out jobs, notifiers and included files.
	SettingsOnly bool

	// Reading is told each path or glob pattern just before it is read, so that
	// a watcher misses no change, even of a config that turns out to be bad.
	Reading func(pattern string)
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

// ReadFile reads a file that is no larger than a config may be.
func ReadFile(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, maxSize+1))
	if len(data) > maxSize {
		return nil, &fs.PathError{Op: "read", Path: path, Err: errTooLarge}
	}
	return data, err
}

var errTooLarge = fmt.Errorf("a config may be at most %d MiB, with all that it includes", maxSize>>20)

// Parse reads a config from data. Relative paths in it start from name's directory.
func Parse(name string, data []byte, options Options) (*Config, error) {
	if options.Reading == nil {
		options.Reading = func(string) {}
	}
	l := &loader{
		Options:      options,
		config:       &Config{Settings: DefaultSettings(), funcNames: map[string]string{}, unexpanded: map[string]map[string]string{}},
		origins:      map[string]origin{},
		secretFiles:  map[string]string{},
		notifierSets: map[string]map[string]scheduler.Notifier{},
	}
	l.readMain(name, data)
	if len(l.problems) > 0 {
		return nil, l.problems.inOrder()
	}
	l.warnOfSlips()
	l.config.Warnings = Problems(l.config.Warnings).inOrder()
	return l.config, nil
}

// loader is the state of one load, over all of its files.
type loader struct {
	Options
	config   *Config
	problems Problems

	size, weight int  // so far, against maxSize and maxWeight
	incomplete   bool // some file's jobs could not be read

	origins      map[string]origin // by job
	secretFiles  map[string]string // by path
	withheld     []string          // variables that commands must not see
	notifiers    map[string]scheduler.Notifier
	notifierSets map[string]map[string]scheduler.Notifier // shared by jobs that name the same
}

// document is what the top level of a file holds. The parts that depend on
// others stay nodes until their turn, since keys may come in any order.
type document struct {
	Settings
	include, notifiers, defaults, jobs *yaml.Node
}

func (l *loader) readMain(name string, data []byte) {
	d := &decoder{loader: l, file: name}
	root := d.parse(data)
	if root == nil {
		return
	}
	doc := document{Settings: l.config.Settings}
	mainFile.read(d, root, &doc)
	l.config.Settings = doc.Settings
	if l.SettingsOnly {
		return
	}
	d.readNotifiers(doc.notifiers)
	base := d.readJobs(doc, template{})
	if isNull(doc.include) {
		d.needJobs(root, doc)
	} else {
		d.readIncludes(doc.include, base)
	}
	l.validateJobs()
}

// needJobs keeps a file that was cut short from passing for one with no jobs.
func (d *decoder) needJobs(root *yaml.Node, doc document) {
	if isNull(doc.jobs) && len(d.problems) == 0 {
		d.errorf(root, `there are no jobs: list them under "jobs:", or write "jobs: {}" to have none`)
	}
}

func (d *decoder) readIncludes(list *yaml.Node, base template) {
	seen := map[string]bool{filepath.Clean(d.file): true}
	for _, n := range elements(list) {
		var paths []string
		d.under("include", func() { paths = d.glob(n) })
		for _, path := range paths {
			if !seen[path] && d.size <= maxSize {
				seen[path] = true
				d.readIncluded(n, path, base)
			}
		}
	}
}

// glob returns the files that an element of "include" names.
func (d *decoder) glob(n *yaml.Node) []string {
	pattern, ok := d.scalar(n)
	if !ok {
		d.incomplete = true
		return nil
	}
	if !strings.ContainsAny(pattern, "*?[") {
		d.Reading(d.resolve(pattern))
		return []string{d.resolve(pattern)}
	}
	if !filepath.IsAbs(pattern) {
		literal := strings.NewReplacer("*", "[*]", "?", "[?]", "[", "[[]")
		pattern = filepath.Join(literal.Replace(filepath.Dir(d.file)), pattern)
	}
	d.Reading(pattern)
	matches, err := filepath.Glob(pattern)
	if err != nil {
		d.errorf(n, "%q is not a valid pattern", n.Value)
	}
	// Glob passes over a directory that it may not read, and so over its jobs.
	if _, err := os.ReadDir(filepath.Dir(pattern)); errors.Is(err, fs.ErrPermission) {
		d.errorf(n, "cannot list %q: %v", n.Value, cause(err))
	}
	var paths []string
	for _, path := range matches {
		// As in a shell, a wildcard skips hidden files, such as an editor's.
		if filepath.Base(path)[0] != '.' || filepath.Base(pattern)[0] == '.' {
			paths = append(paths, path)
		}
	}
	if len(paths) == 0 {
		d.warnf(n, "%q matches no file", n.Value)
	}
	return paths
}

func (d *decoder) readIncluded(n *yaml.Node, path string, base template) {
	data, err := readRegular(path)
	if err != nil {
		if hasVariable(n) {
			path = n.Value
		}
		d.errorf(n, "include: cannot read %s: %v", path, err)
		d.incomplete = true
		return
	}
	included := &decoder{loader: d.loader, file: path}
	root := included.parse(data)
	if root == nil {
		d.incomplete = true
		return
	}
	var doc document
	includedFile.read(included, root, &doc)
	included.readJobs(doc, base)
	included.needJobs(root, doc)
}

// readRegular refuses a pipe, which could hold a reload up for ever. Its error
// leaves out the path, which may have come from a variable.
func readRegular(path string) ([]byte, error) {
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return nil, errors.New("not a regular file")
	}
	data, err := ReadFile(path)
	return data, cause(err)
}

func cause(err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		return pathErr.Err
	}
	return err
}

// resolve makes a path relative to the file that names it.
func (d *decoder) resolve(path string) string {
	if path == "" || filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(filepath.Dir(d.file), path)
}
