package embedded

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/solocron/solocron/internal/redisconn"
)

// Exists reports whether Open would find a store in a folder, rather than make one.
func Exists(folder string) bool {
	_, err := os.Stat(filepath.Join(folder, fileName))
	return !errors.Is(err, fs.ErrNotExist)
}

// prepareFolder makes the folder private. Jobs' output is in it, and its socket asks for no password.
func prepareFolder(folder string) error {
	if err := os.MkdirAll(folder, 0o700); err != nil {
		return err
	}
	info, err := os.Stat(folder)
	if err != nil || info.Mode().Perm()&0o077 == 0 {
		return err
	}
	entries, err := os.ReadDir(folder)
	if err != nil {
		return err
	}
	foreign := func(entry os.DirEntry) bool {
		return !strings.HasPrefix(entry.Name(), fileName) && entry.Name() != redisconn.EmbeddedSocket
	}
	// A folder with other files in it may be shared on purpose.
	if slices.ContainsFunc(entries, foreign) || info.Mode()&os.ModeSticky != 0 || os.Chmod(folder, 0o700) != nil {
		return fmt.Errorf("other users can reach the folder: name one of the store's own, such as %s",
			redisconn.FolderURL(filepath.Join(folder, "store")))
	}
	return nil
}

// syncFolders puts on disk the names in a folder, and the folder's own, which may be new too.
func syncFolders(folder string) error {
	path, err := filepath.Abs(folder)
	if err != nil {
		return err
	}
	if err := syncFolder(path); err != nil {
		return err
	}
	for parent := filepath.Dir(path); parent != path; path, parent = parent, filepath.Dir(parent) {
		_ = syncFolder(parent) // One that this user cannot open was not made just now.
	}
	return nil
}

func syncFolder(path string) error {
	folder, err := os.Open(path)
	if err != nil {
		return err
	}
	return errors.Join(folder.Sync(), folder.Close())
}
