package embedded

import (
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/fnv"
	"os"
	"runtime/debug"
	"time"

	"go.etcd.io/bbolt"
)

var (
	errTooNew   = errors.New("is from a later release of solocron")
	errCutShort = errors.New("it is cut short")
)

// read opens the file, and checks all of it as it loads the rows.
func (f *file) read(path string, size int64, load func(id, row []byte) error) (err error) {
	if size == 0 { // bbolt would take it for a new one.
		return errCutShort
	}
	// bbolt trusts its pages, so a damaged one makes it panic, or read outside the file.
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() {
		if recover() != nil {
			err = errors.New("a page cannot be read")
		}
	}()
	if f.db, err = bbolt.Open(path, 0o600, &bbolt.Options{Timeout: lockWait, FreelistType: bbolt.FreelistMapType}); err != nil {
		return err
	}
	return f.db.View(func(tx *bbolt.Tx) error {
		if err := checkHeaders(tx, path); err != nil {
			return err
		}
		about := tx.Bucket(aboutBucket)
		if number(about, formatKey) > fileFormat {
			return errTooNew
		}
		written := number(about, writtenKey)
		f.written = time.Unix(0, int64(written))
		sum, rows := written, tx.Bucket(rowsBucket)
		err := rows.ForEach(func(id, row []byte) error {
			if sum += checksum(id, row); rows.Get(id) == nil {
				return errors.New("its index is wrong")
			}
			return load(id, row)
		})
		if err != nil {
			return err
		}
		if sum != number(about, sumKey) {
			return errors.New("its checksum is wrong")
		}
		return checkPages(tx)
	})
}

// checkHeaders checks both of bbolt's meta pages. If the later one were damaged, bbolt
// would use the other in silence, and so undo a write that has been acted on. A crash
// cannot damage one, since it fits in a sector.
func checkHeaders(tx *bbolt.Tx, path string) error {
	const offset, length, sumLength = 16, 56, 8
	raw, err := os.Open(path)
	if err != nil {
		return err
	}
	defer raw.Close()
	if info, err := raw.Stat(); err != nil || info.Size() < tx.Size() {
		return cmp.Or(err, errCutShort)
	}
	for page := range 2 {
		var header [length + sumLength]byte
		if _, err := raw.ReadAt(header[:], int64(page*tx.DB().Info().PageSize+offset)); err != nil {
			return err
		}
		sum := fnv.New64a()
		if _, _ = sum.Write(header[:length]); sum.Sum64() != binary.NativeEndian.Uint64(header[length:]) {
			return errors.New("a header's checksum is wrong")
		}
	}
	return nil
}

// checkPages finds a page that is both free and in use, which a later write would ruin.
func checkPages(tx *bbolt.Tx) (err error) {
	// Check would visit every page that a damaged length claims, up to billions.
	pages := int(tx.Size()) / tx.DB().Info().PageSize
	for id := 2; id < pages; id++ {
		page, err := tx.Page(id)
		if err != nil {
			return err
		}
		if page.Type != "free" {
			if id += page.OverflowCount; id >= pages {
				return fmt.Errorf("page %d is too long", page.ID)
			}
		}
	}
	for problem := range tx.Check() {
		err = cmp.Or(err, problem)
	}
	return err
}
