package embedded

import (
	"net"
	"sync"
)

// maxUnread is how much a client may leave unread before it is dropped, like
// Redis's client-output-buffer-limit.
const maxUnread = 64 << 20

// conn is the store's end of a connection. Its writes never block: miniredis
// publishes while holding its one lock, and answers a pipeline's first command
// while the client is still writing the last.
type conn struct {
	net.Conn
	onRead func()

	mu      sync.Mutex
	changed sync.Cond
	unread  []byte
	closed  bool
}

func newConn(raw net.Conn, onRead func()) *conn {
	c := &conn{Conn: raw, onRead: onRead}
	c.changed.L = &c.mu
	return c
}

func (c *conn) Read(p []byte) (int, error) {
	n, err := c.Conn.Read(p)
	if n > 0 {
		c.onRead()
	}
	return n, err
}

func (c *conn) Write(p []byte) (int, error) {
	c.mu.Lock()
	ok := !c.closed && len(c.unread) < maxUnread
	if ok {
		c.unread = append(c.unread, p...)
		c.changed.Signal()
	}
	c.mu.Unlock()
	if !ok {
		_ = c.Close()
		return 0, net.ErrClosed
	}
	return len(p), nil
}

func (c *conn) Close() error {
	c.mu.Lock()
	c.closed, c.unread = true, nil
	c.changed.Signal()
	c.mu.Unlock()
	return c.Conn.Close()
}

// deliver passes on what was written, until the connection closes.
func (c *conn) deliver() {
	defer c.Close()
	for {
		c.mu.Lock()
		for len(c.unread) == 0 && !c.closed {
			c.changed.Wait()
		}
		batch, closed := c.unread, c.closed
		c.unread = nil
		c.mu.Unlock()
		if closed {
			return
		}
		if _, err := c.Conn.Write(batch); err != nil {
			return
		}
	}
}
