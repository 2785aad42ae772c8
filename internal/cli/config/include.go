package config

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"gopkg.in/yaml.v3"
)

func (d *decoder) readIncludes(list *yaml.Node, base template) {
	if d.replayed != nil {
		for _, file := range d.replayed.included {
			d.parseIncluded(file.name, file.data, base)
		}
		return
	}
	seen := map[string]bool{filepath.Clean(d.file): true}
	for _, n := range elements(list) {
		var paths []string
		d.under("include", func() { paths = d.glob(n) })
		for _, path := range paths {
			if !seen[path] && d.size <= MaxSize && !d.gaveUp {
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
	d.keep(n, path, data)
	d.parseIncluded(path, data, base)
}

func (d *decoder) parseIncluded(path string, data []byte, base template) {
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
