package importer

import (
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const (
	// maxSize bounds the bytes that an import reads. It is more than a config may have,
	// since what kubectl prints is mostly white space and status.
	maxSize  = 128 << 20
	maxFiles = 100_000
)

// A file is one that was named, or found in a folder.
type file struct {
	path  string
	named bool
	// irregular says that it was found and is no plain file, such as a pipe, which could block for ever.
	irregular bool
	size      int64
}

// name is what notes call the file.
func (f file) name() string {
	if f.path == "-" {
		return "stdin"
	}
	return f.path
}

func (f file) errTooLarge() error {
	return fmt.Errorf("%s: an import may read at most %d MiB in all", f.name(), maxSize>>20)
}

// list returns the files at and under some paths, each once. It passes over hidden ones.
func list(paths []string) (files []file, err error) {
	seen := map[string]bool{}
	var size int64
	add := func(f file) error {
		if id := identify(f.path); !seen[id] {
			seen[id], files, size = true, append(files, f), size+f.size
		}
		if size > maxSize {
			return f.errTooLarge()
		}
		if len(files) > maxFiles {
			return fmt.Errorf("an import may have at most %d files", maxFiles)
		}
		return nil
	}
	for _, path := range paths {
		switch info, statErr := os.Stat(path); {
		case path == "-":
			err = add(file{path: path, named: true})
		case statErr != nil:
			err = statErr
		case !info.IsDir():
			err = add(file{path: path, named: true, size: info.Size()})
		default:
			err = walk(path, add)
		}
		if err != nil {
			return nil, err
		}
	}
	return files, nil
}

// identify gives one result for all paths to a file. It resolves only the folder, since
// a link's own name is that of its timer or its user.
func identify(path string) string {
	folder, _ := filepath.Abs(filepath.Dir(path))
	if resolved, err := filepath.EvalSymlinks(folder); err == nil {
		folder = resolved
	}
	return filepath.Join(folder, filepath.Base(path))
}

func walk(folder string, add func(file) error) error {
	root := folder + string(filepath.Separator) // With the separator, a link to a folder is followed.
	return filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil || path == root:
			return err
		case entry.Name()[0] == '.' && entry.IsDir():
			return filepath.SkipDir
		case entry.Name()[0] == '.' || entry.IsDir():
			return nil
		}
		if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() {
			return add(file{path: path, size: info.Size()})
		}
		return add(file{path: path, irregular: true})
	})
}

// An opener reads files as text, up to the limit for all of them. Only so is the size of a pipe known.
type opener struct {
	stdin io.Reader
	size  int64
	// opened counts the reads of each file.
	opened map[string]int
}

func (o *opener) open(path string) (string, error) {
	source := o.stdin
	if path != "-" {
		f, err := os.Open(path)
		if err != nil {
			return "", err
		}
		defer f.Close()
		source = f
	}
	var text strings.Builder
	n, err := io.Copy(&text, io.LimitReader(transform.NewReader(source, unicode.BOMOverride(transform.Nop)), maxSize-o.size+1))
	if o.size += n; o.size > maxSize {
		return "", file{path: path}.errTooLarge()
	}
	o.opened[identify(path)]++
	return text.String(), err
}
