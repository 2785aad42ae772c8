package embedded

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/cespare/xxhash/v2"
	"go.etcd.io/bbolt"
	bbolterrors "go.etcd.io/bbolt/errors"
)

const (
	fileName = "solocron.db"
	// draftPrefix starts the name of a file that is being made.
	draftPrefix = fileName + ".new"

	// fileFormat rises with any change that an earlier release would misread.
	fileFormat = 1

	// lockWait is enough for a process that was just killed to let go of the file.
	lockWait = time.Second
)

// The file has two buckets: the rows, and three numbers about them.
var (
	rowsBucket, aboutBucket = []byte("rows"), []byte("about")

	formatKey = []byte("format")
	// writtenKey has the time of the last write, in Unix nanoseconds.
	writtenKey = []byte("written")
	// sumKey has that time plus the checksum of each row, since bbolt keeps none of data.
	sumKey = []byte("sum")
)

// A change sets a row. With a nil row, it deletes every row whose id starts with its own.
// To apply a series of changes again does no harm.
type change struct {
	id  string
	row []byte
}

// A file is a bbolt database of rows, which this process has locked.
type file struct {
	db *bbolt.DB
	// identity tells the file from any other that takes its path.
	identity fs.FileInfo
	// written is the time of the last write before the file was opened.
	written time.Time
	// unsure says that a commit failed, so what the file seems to have may not be on disk.
	unsure bool
}

// openFile gives load each row, in the order of their ids.
func openFile(folder string, load func(id, row []byte) error) (*file, error) {
	path := filepath.Join(folder, fileName)
	info, err := os.Stat(path)
	if errors.Is(err, fs.ErrNotExist) {
		if err = createFile(path); err == nil {
			info, err = os.Stat(path)
		}
	}
	if err != nil {
		return nil, err
	}
	f := &file{identity: info}
	if err = f.read(path, info.Size(), load); err == nil {
		removeDrafts(folder)
		return f, nil
	}
	if f.db != nil {
		_ = f.db.Close()
	}
	_, system := errors.AsType[*fs.PathError](err)
	switch {
	case errors.Is(err, bbolterrors.ErrTimeout):
		return nil, ErrInUse
	case system:
		return nil, err
	case errors.Is(err, errTooNew):
		return nil, fmt.Errorf("%s %w, and is left as it is: upgrade", path, err)
	}
	return nil, fmt.Errorf("%s is damaged (%w), and is left as it is: move it away, and restore a dump", path, err)
}

// createFile gives the file its name only once it is whole, so one that is not whole is damaged.
func createFile(path string) error {
	draft, err := os.CreateTemp(filepath.Dir(path), draftPrefix)
	if err != nil {
		return err
	}
	_ = draft.Close()
	defer os.Remove(draft.Name())
	db, err := bbolt.Open(draft.Name(), 0o600, nil)
	if err != nil {
		return err
	}
	err = db.Update(func(tx *bbolt.Tx) error {
		_, rowsErr := tx.CreateBucket(rowsBucket)
		about, aboutErr := tx.CreateBucket(aboutBucket)
		if err := errors.Join(rowsErr, aboutErr); err != nil {
			return err
		}
		return errors.Join(putNumber(about, formatKey, fileFormat), putNumber(about, writtenKey, 0), putNumber(about, sumKey, 0))
	})
	if err := errors.Join(err, db.Close()); err != nil {
		return err
	}
	// Unlike a rename, a link cannot replace the file of a process that came first.
	if err := os.Link(draft.Name(), path); err != nil {
		if _, missing := os.Stat(path); missing != nil {
			return err
		}
	}
	return syncFolders(filepath.Dir(path))
}

func removeDrafts(folder string) {
	entries, _ := os.ReadDir(folder) // A draft that stays does no harm.
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), draftPrefix) {
			_ = os.Remove(filepath.Join(folder, entry.Name()))
		}
	}
}

// apply makes all the changes or none, and returns when they are on disk.
func (f *file) apply(changes []change, now time.Time) error {
	tx, err := f.db.Begin(true)
	if err != nil {
		return err
	}
	defer func() { _ = tx.Rollback() }() // After a commit it does nothing.
	about := tx.Bucket(aboutBucket)
	rows := rowWriter{Bucket: tx.Bucket(rowsBucket), sum: number(about, sumKey) - number(about, writtenKey)}
	for _, c := range changes {
		if err := rows.apply([]byte(c.id), c.row); err != nil {
			return err
		}
	}
	if !rows.changed && !f.unsure {
		return nil
	}
	written := uint64(now.UnixNano())
	if err := errors.Join(putNumber(about, writtenKey, written), putNumber(about, sumKey, rows.sum+written)); err != nil {
		return err
	}
	err = tx.Commit()
	if err == nil {
		err = f.checkPath()
	}
	f.unsure = err != nil
	return err
}

var errMoved = errors.New("was deleted, moved or replaced")

// checkPath fails if the file is no longer at its path. Its lock then keeps out
// no second store, and the next start would not find what was written.
func (f *file) checkPath() error {
	info, err := os.Stat(f.db.Path())
	if errors.Is(err, fs.ErrNotExist) || err == nil && !os.SameFile(info, f.identity) {
		return fmt.Errorf("%s %w: move it back, or restart the replica", f.db.Path(), errMoved)
	}
	return err
}

// A rowWriter keeps the sum of the rows' checksums as it changes them.
type rowWriter struct {
	*bbolt.Bucket
	sum     uint64
	changed bool
}

func (w *rowWriter) apply(id, row []byte) error {
	if row == nil {
		return w.remove(id)
	}
	old := w.Get(id)
	if bytes.Equal(old, row) {
		return nil
	}
	if old != nil {
		w.sum -= checksum(id, old)
	}
	w.sum, w.changed = w.sum+checksum(id, row), true
	return w.Put(id, row)
}

func (w *rowWriter) remove(prefix []byte) error {
	var ids [][]byte // A cursor that deletes as it goes skips rows.
	cursor := w.Cursor()
	for id, row := cursor.Seek(prefix); bytes.HasPrefix(id, prefix); id, row = cursor.Next() {
		ids = append(ids, id)
		w.sum, w.changed = w.sum-checksum(id, row), true
	}
	for _, id := range ids {
		if err := w.Delete(id); err != nil {
			return err
		}
	}
	return nil
}

func checksum(id, row []byte) uint64 {
	var sum xxhash.Digest
	sum.ResetWithSeed(xxhash.Sum64(id))
	_, _ = sum.Write(row)
	return sum.Sum64()
}

func number(b *bbolt.Bucket, key []byte) uint64 { return binary.BigEndian.Uint64(b.Get(key)) }

func putNumber(b *bbolt.Bucket, key []byte, n uint64) error {
	return b.Put(key, binary.BigEndian.AppendUint64(nil, n))
}
