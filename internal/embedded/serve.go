package embedded

import (
	"bufio"
	"errors"
	"net"
	"time"

	"github.com/alicebob/miniredis/v2/server"

	"github.com/solocron/solocron/internal/redisconn"
)

func (s *Store) accept(socket net.Listener) {
	for {
		switch raw, err := socket.Accept(); {
		case errors.Is(err, net.ErrClosed):
			return
		case err != nil: // The process is out of descriptors for now.
			time.Sleep(50 * time.Millisecond)
		case s.serve(raw) != nil:
			return
		}
	}
}

func (s *Store) serve(raw net.Conn) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closed {
		_ = raw.Close()
		return net.ErrClosed
	}
	c := newConn(raw)
	s.conns[c] = struct{}{}
	s.tasks.Go(func() { c.deliver(s.disk.sync) })
	s.tasks.Go(func() {
		s.converse(c)
		s.mu.Lock()
		defer s.mu.Unlock()
		delete(s.conns, c)
	})
	return nil
}

// converse runs a connection's commands, until it closes.
func (s *Store) converse(c *conn) {
	requests, session := bufio.NewReader(c), newSession(c)
	defer s.keys.end(session)
	defer c.Close()
	for {
		command, ok := readCommand(requests)
		if !ok {
			return
		}
		// To refuse the rest of a MULTI would leave the connection inside it.
		if err := s.disk.retry(); err != nil && !session.inMulti {
			c.refuse(refusal(err))
			continue
		}
		c.replying.Store(true)
		s.keys.execute(session, command)
		c.replying.Store(false)
	}
}

// refusal is the error reply for a save that has failed. Its first word tells a client the cause.
func refusal(err error) string {
	if errors.Is(err, errMoved) {
		return redisconn.NoFile + " " + err.Error()
	}
	return redisconn.NoDisk + " " + err.Error()
}

func readCommand(r *bufio.Reader) (command []string, ok bool) {
	request, _ := server.ParseReply(r) // A request has the form of a reply, and is nil after an error.
	words, _ := request.([]any)
	command = make([]string, len(words))
	for i, word := range words {
		if command[i], ok = word.(string); !ok {
			break
		}
	}
	return command, ok
}
