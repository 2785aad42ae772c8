package embedded

import (
	"bufio"
	"fmt"
	"io"
	"strings"
	"sync"
	"time"

	"github.com/alicebob/miniredis/v2"
	"github.com/alicebob/miniredis/v2/server"
)

// A keyspace is miniredis, run a command at a time. It learns which keys each
// command writes, and so can expire them, which miniredis does not do by itself.
type keyspace struct {
	mu     sync.Mutex
	redis  *miniredis.Miniredis
	server *server.Server
	db     *miniredis.RedisDB
	// writes has those of the command in progress.
	writes writes

	// deadlines has each key with a TTL. They are not counted down again before nextCount.
	deadlines map[string]time.Time
	nextCount time.Time

	mirror *mirror // This is nil for a store that forgets.
}

func newKeyspace() (*keyspace, error) {
	redis := miniredis.NewMiniRedis()
	// A first Dial is the only way to start miniredis without a port.
	first, err := redis.Dial()
	if err != nil {
		return nil, fmt.Errorf("starting the embedded store: %w", err)
	}
	_ = first.Close()
	k := &keyspace{redis: redis, server: redis.Server(), db: redis.DB(0), deadlines: map[string]time.Time{}}
	k.server.SetPreHook(k.observe)
	return k, nil
}

func (k *keyspace) close() { k.redis.Close() }

// observe sees each command before it runs, those of scripts too.
func (k *keyspace) observe(peer *server.Peer, command string, args ...string) (refused bool) {
	if k.mirror != nil && unkept[command] {
		peer.WriteError("ERR the embedded store's file cannot follow " + command)
		return true
	}
	if !keyless[command] && !k.server.IsReadOnlyCommand(command) {
		k.writes.note(command, args)
	}
	return false
}

// A session is one client's state.
type session struct {
	peer *server.Peer
	// writes has those of a MULTI, until it ends.
	writes  writes
	inMulti bool
}

func newSession(replies io.Writer) *session {
	return &session{peer: server.NewPeer(bufio.NewWriter(replies)), writes: writes{}}
}

// execute runs a command and writes its reply.
func (k *keyspace) execute(s *session, command []string) {
	k.mu.Lock()
	defer k.mu.Unlock()
	now := time.Now()
	if k.mirror != nil {
		k.redis.SetTime(k.mirror.clock.read(now))
	}
	k.expire(now)

	switch strings.ToUpper(command[0]) {
	case "MULTI":
		s.inMulti = true
	case "EXEC", "DISCARD":
		s.inMulti = false
	case "SSCAN", "ZSCAN":
		// miniredis's cursor is an offset, so a removal between two pages would hide a member.
		command = append(command, "COUNT", "1000000000")
	}
	k.writes = s.writes
	k.server.Dispatch(s.peer, command)
	s.peer.Flush()
	if !s.inMulti && len(s.writes) > 0 {
		k.settle(s.writes, now)
		s.writes = writes{}
	}
}

// end lets go of what a client had.
func (k *keyspace) end(s *session) {
	for _, command := range []string{"DISCARD", "UNSUBSCRIBE", "PUNSUBSCRIBE"} {
		k.execute(s, []string{command})
	}
}

// settle follows up writes that have been made.
func (k *keyspace) settle(made writes, now time.Time) {
	for key, w := range made {
		if ttl := k.db.TTL(key); ttl > 0 {
			k.deadlines[key] = now.Add(ttl)
		} else {
			delete(k.deadlines, key)
		}
		if k.mirror != nil {
			k.mirror.follow(key, w)
		}
	}
}

// expire counts TTLs down to the present. It does so at most once in minInterval,
// and a key can outlive its TTL by that much.
func (k *keyspace) expire(now time.Time) {
	const minInterval = 5 * time.Millisecond
	if now.Before(k.nextCount) {
		return
	}
	expired := writes{}
	for key, deadline := range k.deadlines {
		if left := deadline.Sub(now); left > 0 {
			k.db.SetTTL(key, left)
		} else {
			k.db.Del(key)
			expired.of(key).whole = true
		}
	}
	k.settle(expired, now)
	k.nextCount = time.Now().Add(minInterval)
}
