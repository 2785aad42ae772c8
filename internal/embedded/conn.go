package embedded

import (
	"net"
	"strings"
	"sync"
	"sync/atomic"
)

// maxUnread is how much a subscriber may leave unread before it is dropped, like
// Redis's client-output-buffer-limit.
const maxUnread = 64 << 20

// conn is the store's end of a connection. Its writes never block: miniredis
// publishes while holding its one lock, and answers a pipeline's first command
// while the client is still writing the last.
type conn struct {
	net.Conn
	// replying says that what is written was asked for, and so has no limit.
	replying atomic.Bool

	mu      sync.Mutex
	changed sync.Cond
	unread  []byte
	// hasData says that unread has more than refusals.
	hasData bool
	closed  bool
}

func newConn(raw net.Conn) *conn {
	c := &conn{Conn: raw}
	c.changed.L = &c.mu
	return c
}

func (c *conn) Write(p []byte) (int, error) {
	c.mu.Lock()
	ok := !c.closed && (len(c.unread) < maxUnread || c.replying.Load())
	if ok {
		c.unread, c.hasData = append(c.unread, p...), true
		c.changed.Signal()
	}
	c.mu.Unlock()
	if !ok {
		_ = c.Close()
		return 0, net.ErrClosed
	}
	return len(p), nil
}

// refuse answers with an error, which need not wait for the disk.
func (c *conn) refuse(text string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.unread = append(c.unread, "-"+strings.Join(strings.Fields(text), " ")+"\r\n"...)
	c.changed.Signal()
}

func (c *conn) Close() error {
	c.mu.Lock()
	c.closed, c.unread = true, nil
	c.changed.Signal()
	c.mu.Unlock()
	return c.Conn.Close()
}

// deliver passes on what was written, each time after a call of save, until the
// connection closes. If save fails it hangs up, so the client knows no more
// than after any lost reply.
func (c *conn) deliver(save func() error) {
	defer c.Close()
	for {
		c.mu.Lock()
		for len(c.unread) == 0 && !c.closed {
			c.changed.Wait()
		}
		batch, hasData, closed := c.unread, c.hasData, c.closed
		c.unread, c.hasData = nil, false
		c.mu.Unlock()
		if closed || hasData && save() != nil {
			return
		}
		if _, err := c.Conn.Write(batch); err != nil {
			return
		}
	}
}
