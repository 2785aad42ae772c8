package redisconn

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/redis/go-redis/v9"
)

const (
	// EmbeddedURL selects the store inside the process that forgets on exit. CheckURL
	// accepts it, but it is not for Open: package embedded starts that store.
	EmbeddedURL = "embedded"

	// EmbeddedSocket is the file name by which a client knows that a socket leads
	// to another process's embedded store.
	EmbeddedSocket = "solocron-embedded.sock"

	// NoDisk starts the error of an embedded store that cannot write its file.
	NoDisk = "NODISK"
	// NoFile starts that of one whose file is no longer at its path.
	NoFile = "NOFILE"

	folderPrefix = EmbeddedURL + ":"
)

// ErrNotServed means that no process serves the embedded store in a folder.
var ErrNotServed = errors.New("no replica is running on the embedded store")

// FolderURL returns the URL of the embedded store that is kept in a folder.
func FolderURL(folder string) string {
	if isPort(folder) {
		folder = "./" + folder
	}
	return folderPrefix + folder
}

// Folder returns the PATH of a URL that is embedded:PATH. embedded:6379 is a host and a port.
func Folder(url string) (folder string, ok bool) {
	folder, ok = strings.CutPrefix(strings.TrimSpace(url), folderPrefix)
	if !ok || isPort(folder) || strings.HasPrefix(folder, "//") {
		return "", false
	}
	return folder, true
}

func isPort(text string) bool { return strings.Trim(text, "0123456789") == "" }

// Embedded reports whether a URL names an embedded store, with a folder or without.
func Embedded(url string) bool {
	_, ok := Folder(url)
	return ok || strings.TrimSpace(url) == EmbeddedURL
}

// OpenPrivate returns a client of the embedded store that dial connects to. folder is
// empty for one that forgets.
func OpenPrivate(folder string, dial func() (net.Conn, error)) *redis.Client {
	address := EmbeddedURL
	if folder != "" {
		address = FolderURL(folder)
	}
	return newClient(&redis.Options{
		Network: EmbeddedURL, Addr: address, MaxRetries: resends,
		Dialer: func(context.Context, string, string) (net.Conn, error) { return dial() },
	})
}

// Private reports whether rdb is the embedded store, and no other replica uses it.
func Private(rdb redis.UniversalClient) bool {
	c, ok := rdb.(*redis.Client)
	return ok && c.Options().Network == EmbeddedURL
}

// testAddr marks the client of a user's test.
const testAddr = "solocrontest"

// ForTest returns another client of the embedded store that private is a client of.
func ForTest(private *redis.Client) *redis.Client {
	return newClient(&redis.Options{Network: EmbeddedURL, Addr: testAddr, MaxRetries: resends, Dialer: private.Options().Dialer})
}

// InTest reports whether rdb came from ForTest.
func InTest(rdb redis.UniversalClient) bool {
	c, ok := rdb.(*redis.Client)
	return ok && Private(c) && c.Options().Addr == testAddr
}

// hasFolder reports whether rdb is the own client of an embedded store that keeps its data.
func hasFolder(rdb redis.UniversalClient) bool {
	c, ok := rdb.(*redis.Client)
	return ok && Private(c) && strings.HasPrefix(c.Options().Addr, folderPrefix)
}

// openFolder returns a client of the store that another process serves in a folder.
func openFolder(folder string) *redis.Client {
	dial := func(ctx context.Context, _, _ string) (net.Conn, error) {
		conn, err := AtSocket(folder, func(address string) (net.Conn, error) { return new(net.Dialer).DialContext(ctx, "unix", address) })
		if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ECONNREFUSED) {
			return nil, fmt.Errorf("%w in %s", ErrNotServed, folder)
		}
		return conn, err
	}
	return newClient(&redis.Options{Network: "unix", Addr: filepath.Join(folder, EmbeddedSocket), MaxRetries: resends, Dialer: dial})
}

// AtSocket calls use with an address of the embedded store's socket in a folder. An
// address is short, so a deep folder is reached through a link that lasts for the call.
func AtSocket[T any](folder string, use func(address string) (T, error)) (none T, err error) {
	const maxAddress = 103 // This is macOS's limit, and Linux allows little more.
	if folder, err = filepath.Abs(folder); err != nil {
		return none, err
	}
	if address := filepath.Join(folder, EmbeddedSocket); len(address) <= maxAddress {
		return use(address)
	}
	dir, err := os.MkdirTemp("", "solocron")
	if err != nil {
		return none, err
	}
	defer os.RemoveAll(dir)
	link := filepath.Join(dir, "l")
	if err := os.Symlink(folder, link); err != nil {
		return none, err
	}
	return use(filepath.Join(link, EmbeddedSocket))
}
