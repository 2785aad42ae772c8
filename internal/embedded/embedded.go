// Package embedded is a Redis inside the process: miniredis, running the same
// Lua as a server would, with no open port.
//
// A store from Start has no file, and forgets on Close. One from Open also keeps
// a copy of every key in a file. A command, a script or a MULTI changes that file
// in one transaction, and no byte reaches any client before all that was
// written until then is on disk. So nobody can act on what a crash would undo.
//
// miniredis keeps a counter for every key name that it has seen, so memory
// stays level only for users of a fixed set of keys.
package embedded

import (
	"errors"
	"fmt"
	"net"
	"net/url"
	"os"
	"path/filepath"
	"sync"

	"github.com/redis/go-redis/v9"

	"github.com/solocron/solocron/internal/redisconn"
)

// ErrInUse means that another process has the folder's store open.
var ErrInUse = errors.New("another process has it open")

// Store is a running embedded store.
type Store struct {
	keys   *keyspace
	disk   *disk // This is nil for a store that forgets.
	client *redis.Client
	tasks  sync.WaitGroup

	mu       sync.Mutex
	closed   bool
	conns    map[*conn]struct{}
	unlisten []func()
}

// Start starts an empty store that has no file.
func Start() (*Store, error) {
	keys, err := newKeyspace()
	if err != nil {
		return nil, err
	}
	return newStore(keys, nil, ""), nil
}

// Open starts the store that is kept in a folder, and makes both if they are
// missing. It writes nothing to a file that it finds damaged or too new.
func Open(folder string) (*Store, error) {
	keys, err := newKeyspace()
	if err != nil {
		return nil, err
	}
	disk, err := openDisk(folder, keys)
	if err != nil {
		keys.close()
		return nil, fmt.Errorf("opening the embedded store in %s: %w", folder, err)
	}
	return newStore(keys, disk, folder), nil
}

func newStore(keys *keyspace, disk *disk, folder string) *Store {
	s := &Store{keys: keys, disk: disk, conns: map[*conn]struct{}{}}
	s.client = redisconn.OpenPrivate(folder, func() (net.Conn, error) {
		clientEnd, serverEnd := net.Pipe()
		return clientEnd, s.serve(serverEnd)
	})
	return s
}

// Client returns the store's own client, for which redisconn.Private is true.
// Replicas that share the store must each open Share's URL instead.
func (s *Store) Client() *redis.Client { return s.client }

// Share serves the store on a unix socket that only this user can reach, until
// Close, and returns its URL for redisconn.Open. The socket of a store from Open
// is in its folder.
func (s *Store) Share() (string, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closed {
		return "", net.ErrClosed
	}
	if s.disk != nil {
		return redisconn.FolderURL(s.disk.folder), s.listen(s.disk.folder)
	}
	dir, err := os.MkdirTemp("", "solocron")
	if err == nil {
		dir, err = filepath.Abs(dir)
	}
	if err != nil {
		return "", fmt.Errorf("sharing the embedded store: %w", err)
	}
	err = s.listen(dir)
	s.unlisten = append(s.unlisten, func() { _ = os.Remove(dir) })
	return (&url.URL{Scheme: "unix", Path: filepath.Join(dir, redisconn.EmbeddedSocket)}).String(), err
}

func (s *Store) listen(dir string) error {
	path := filepath.Join(dir, redisconn.EmbeddedSocket)
	_ = os.Remove(path) // A process that was killed leaves its socket behind.
	socket, err := redisconn.AtSocket(dir, func(address string) (*net.UnixListener, error) {
		return net.ListenUnix("unix", &net.UnixAddr{Name: address})
	})
	if err != nil {
		return fmt.Errorf("sharing the embedded store: %w", err)
	}
	socket.SetUnlinkOnClose(false)
	s.unlisten = append(s.unlisten, func() {
		_ = socket.Close()
		_ = os.Remove(path)
	})
	s.tasks.Go(func() { s.accept(socket) })
	return nil
}

// Close stops the store, closes its client and removes its sockets.
func (s *Store) Close() {
	s.mu.Lock()
	wasClosed := s.closed
	s.closed = true
	for c := range s.conns {
		_ = c.Close()
	}
	s.mu.Unlock()
	if wasClosed {
		return
	}
	for _, unlisten := range s.unlisten {
		unlisten()
	}
	_ = s.client.Close()
	s.tasks.Wait()
	s.keys.close()
	if s.disk != nil {
		s.disk.close()
	}
}
