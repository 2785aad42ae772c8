package systemd

import (
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/solocron/solocron/internal/cli/importer/draft"
)

// A searchPath is the folders in which systemd would look for a timer's units.
type searchPath struct {
	// folders are in order: a file hides those of its name in later ones.
	folders []string
	// root is that of the machine whose system units these are, or "" if they are not known to be such.
	root string
	// enabled has the timers that a .wants folder links to. It is nil if there is no such folder.
	enabled map[string]bool
}

var systemFolder = regexp.MustCompile(`^(.*?/)(?:etc|run|usr/local/lib|usr/lib|lib)/systemd/system$`)

// newSearchPath returns the path of the units in a folder.
func newSearchPath(folder string) *searchPath {
	p := &searchPath{folders: []string{folder}}
	if p.root = rootOf(folder); p.root != "" {
		p.folders = nil
		for _, prefix := range []string{"etc", "run", "usr/local/lib", "usr/lib", "lib"} {
			p.folders = append(p.folders, filepath.Join(p.root, prefix, "systemd/system"))
		}
	}
	for _, folder := range p.folders {
		entries, _ := os.ReadDir(folder) // Most machines lack some of the folders.
		for _, entry := range entries {
			if !isLinkFolder(entry.Name()) {
				continue
			}
			if p.enabled == nil {
				p.enabled = map[string]bool{}
			}
			links, _ := os.ReadDir(filepath.Join(folder, entry.Name()))
			for _, link := range links {
				p.enabled[link.Name()] = true
			}
		}
	}
	return p
}

func rootOf(folder string) string {
	whole, _ := filepath.Abs(folder)
	if parts := systemFolder.FindStringSubmatch(filepath.ToSlash(whole)); parts != nil {
		return parts[1]
	}
	return ""
}

func isLinkFolder(name string) bool {
	return strings.HasSuffix(name, ".wants") || strings.HasSuffix(name, ".requires")
}

// instances returns the enabled instances of a template, or else the name as it is.
func (p *searchPath) instances(name string) (names []string) {
	if prefix, isTemplate := strings.CutSuffix(name, "@.timer"); isTemplate {
		for enabled := range p.enabled {
			if strings.HasPrefix(enabled, prefix+"@") && strings.HasSuffix(enabled, ".timer") {
				names = append(names, enabled)
			}
		}
	}
	if slices.Sort(names); names == nil {
		return []string{name}
	}
	return names
}

// fileNames returns the names of the files that may define a unit, the best first.
func fileNames(name string) []string {
	if prefix, instance, suffix, _ := nameParts(name); instance != "" {
		return []string{name, prefix + "@" + suffix}
	}
	return []string{name}
}

// find returns the path of a unit's file, or "".
func find(name string, folders []string) string {
	for _, file := range fileNames(name) {
		for _, folder := range folders {
			if _, err := os.Stat(filepath.Join(folder, file)); !errors.Is(err, fs.ErrNotExist) {
				return filepath.Join(folder, file)
			}
		}
	}
	return ""
}

// dropIns returns the paths of a unit's drop-ins, in the order in which they apply.
func dropIns(name string, folders []string) (paths []string) {
	prefix, _, suffix, _ := nameParts(name)
	names := fileNames(name)
	for i := len(prefix) - 2; i > 0; i-- {
		if prefix[i] == '-' { // a-.service.d is for all that begin with a-.
			names = append(names, prefix[:i+1]+suffix)
		}
	}
	byName := map[string]string{}
	for _, names := range [][]string{names, {suffix[1:]}} { // service.d is for all services, and ranks last.
		for _, folder := range folders {
			for _, name := range names {
				entries, _ := os.ReadDir(filepath.Join(folder, name+".d"))
				for _, entry := range entries {
					if file := entry.Name(); strings.HasSuffix(file, ".conf") && file[0] != '.' && byName[file] == "" {
						byName[file] = filepath.Join(folder, name+".d", file)
					}
				}
			}
		}
	}
	for _, file := range slices.Sorted(maps.Keys(byName)) {
		paths = append(paths, byName[file])
	}
	return paths
}

// maxFile is far more than any unit has.
const maxFile = 1 << 20

// load adds the settings of a file, and reports whether it is masked: empty, or a link to /dev/null.
func (u *unit) load(path string, read Opener) (masked bool) {
	info, err := os.Stat(path)
	switch {
	case err != nil:
	case !info.Mode().IsRegular() || info.Size() == 0:
		return true
	case info.Size() > maxFile:
		err = errors.New("larger than 1 MiB")
	default:
		var text string
		text, err = read(path)
		u.parse(path, text)
	}
	if err != nil {
		u.faults = append(u.faults, draft.Place{File: path}.Notef("%s cannot be read: %v", filepath.Base(path), err))
	}
	return false
}
