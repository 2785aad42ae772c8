package embedded

import (
	"sync"
	"sync/atomic"
	"time"
)

// A disk saves a keyspace's changes. Those that are made during one save go
// together in the next, so clients share the cost of an fsync.
//
// After a failed save, memory is ahead of the file. Nobody has heard of the
// difference, and the store runs no command until a retry has saved it.
type disk struct {
	folder string
	keys   *keyspace

	mu      sync.Mutex
	file    *file
	unsaved []change
	failing atomic.Bool
}

// openDisk fills keys from the folder's file, and has them mirrored from then on.
func openDisk(folder string, keys *keyspace) (*disk, error) {
	if err := prepareFolder(folder); err != nil {
		return nil, err
	}
	keys.mirror = newMirror(keys)
	file, err := openFile(folder, (&loader{keyspace: keys}).load)
	if err != nil {
		return nil, err
	}
	keys.mirror.clock = clock{opened: time.Now(), lastWrite: file.written}
	return &disk{folder: folder, keys: keys, file: file}, nil
}

// sync returns nil once all the writes so far are on disk, those of a command in
// progress too. A nil disk has nothing to do.
func (d *disk) sync() error {
	if d == nil {
		return nil
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	d.keys.mu.Lock()
	mirror := d.keys.mirror
	d.unsaved, mirror.unsaved = append(d.unsaved, mirror.unsaved...), nil
	now := mirror.clock.latest
	d.keys.mu.Unlock()
	if len(d.unsaved) == 0 {
		return nil
	}
	err := d.file.apply(d.unsaved, now)
	if d.failing.Store(err != nil); err == nil {
		d.unsaved = nil
	}
	return err
}

// retry is sync if the last save failed.
func (d *disk) retry() error {
	if d == nil || !d.failing.Load() {
		return nil
	}
	return d.sync()
}

func (d *disk) close() {
	_ = d.sync() // What a client has heard of is saved already.
	_ = d.file.db.Close()
}
