package cmd

import (
	"crypto/tls"
	"log/slog"
	"sync"
	"time"

	"github.com/solocron/solocron/internal/tlsfiles"
)

// A certificate is a server's. It follows its files by itself, so that a renewal is
// taken up even while the config cannot be reloaded.
type certificate struct {
	log *slog.Logger

	mu      sync.Mutex
	files   tlsfiles.Files
	current *tls.Certificate
	readAt  time.Time
	failing bool
}

func (c *certificate) use(files tlsfiles.Files) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.files, c.readAt = files, time.Time{}
}

// get reads the files at most once a second. While they are no pair, as in the middle of
// a renewal, it gives the last one.
func (c *certificate) get(*tls.ClientHelloInfo) (*tls.Certificate, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.current != nil && time.Since(c.readAt) < time.Second {
		return c.current, nil
	}
	read, err := c.files.Certificate()
	switch {
	case err == nil:
		c.current = read
	case c.current == nil:
		return nil, err
	case !c.failing:
		c.log.Error("cannot read http.tls; the old certificate stays", "error", err, "expires", c.current.Leaf.NotAfter)
	}
	c.readAt, c.failing = time.Now(), err != nil
	return c.current, nil
}
