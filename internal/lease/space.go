// Package lease is the one lock that jobs and programs share: its Lua, its
// keys, and the watchdog that keeps a grant alive.
//
// A holder trusts a lease until
//
//	the moment it sent the last confirmed renewal + 0.9 TTL
//
// by its own monotonic clock. Redis started the TTL no earlier than that
// renewal was sent, so the holder's trust ends first, with a tenth of the TTL
// to spare for clocks that drift. The lease's context ends up to another tenth
// earlier, on a timer that no Redis call can block, to give the work time to
// stop. Renewals go out each third of the TTL, so a lease outlives any outage
// shorter than 0.4 TTL.
package lease

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"strings"
	"time"
	"unicode"

	"github.com/redis/go-redis/v9"
)

// DefaultNamespace is used when no namespace is given.
const DefaultNamespace = "default"

// BatchSize is the most locks that one script call handles, which keeps it
// under 5 ms.
const BatchSize = 128

// ErrUnconfirmed means that too few Redis replicas confirmed a write. The write
// has taken effect on the master, but a failover could undo it.
var ErrUnconfirmed = errors.New("too few Redis replicas confirmed the write (wait_replicas)")

var errSlotMoving = errors.New("the Redis Cluster is moving the namespace's slot to another node")

//go:embed lease.lua
var library string

// NewScript joins Lua sources into a script that can call lease.lua's functions.
func NewScript(sources ...string) *redis.Script { return NewScriptWithShortcut("", sources...) }

// NewScriptWithShortcut is NewScript with Lua that runs before lease.lua, and may answer without it.
func NewScriptWithShortcut(shortcut string, sources ...string) *redis.Script {
	return redis.NewScript(shortcut + unfold + library + strings.Join(sources, ""))
}

// A Space is one namespace of one Redis. All its keys share a hash slot.
type Space struct {
	Client       redis.UniversalClient
	WaitReplicas int

	prefix     string
	commonKeys [4]string
}

// NewSpace returns the named space, which CheckNamespace must have accepted.
func NewSpace(rdb redis.UniversalClient, namespace string, waitReplicas int) *Space {
	s := &Space{Client: rdb, WaitReplicas: waitReplicas, prefix: "solocron:{" + namespace + "}:"}
	s.commonKeys = [4]string{s.Key("meta"), s.Key("held"), s.Key("queue"), s.Key("waiters")}
	return s
}

// CheckNamespace refuses a name that is not safe as the hash tag of a key.
func CheckNamespace(namespace string) error {
	bad := func(r rune) bool { return r == '{' || r == '}' || unicode.IsSpace(r) || unicode.IsControl(r) }
	if namespace == "" || len(namespace) > 128 || strings.ContainsFunc(namespace, bad) {
		return fmt.Errorf("namespace %q must be 1 to 128 bytes, with no braces or spaces", namespace)
	}
	return nil
}

// CheckClient refuses a nil client, and one that may send a namespace's keys to another
// server than other clients do, since each server would then grant every lock.
func CheckClient(rdb redis.UniversalClient) error {
	switch rdb {
	case nil, (*redis.Client)(nil), (*redis.ClusterClient)(nil):
		return errors.New("the Redis client is nil")
	}
	if ring, ok := rdb.(interface{ Options() *redis.RingOptions }); ok && len(ring.Options().Addrs) != 1 {
		return errors.New("a redis.Ring moves keys when it loses a shard, which would give a lock two holders: use a client of one server, of Sentinel or of a Cluster")
	}
	return nil
}

// Key returns the name of a key or a channel in the space.
func (s *Space) Key(name string) string { return s.prefix + name }

// LockKey returns the key of a lock.
func (s *Space) LockKey(name string) string { return s.prefix + "lock:" + name }

// Hints returns the channel on which holders are told "check NAME": renew that
// lock now, for it has been flagged.
func (s *Space) Hints() string { return s.Key("hints") }

// A Call is the keys and arguments of one script call.
type Call struct {
	Keys []string
	Args []any

	// Confirm, if positive, is how long to wait for the space's WaitReplicas.
	Confirm time.Duration

	// Once keeps go-redis from sending the call again, for a caller who must
	// know that it may have run already.
	Once bool
}

// NewCall starts a call with the keys that lease.lua needs, and room for more.
func (s *Space) NewCall(keys, args int) *Call {
	return &Call{
		Keys: append(make([]string, 0, len(s.commonKeys)+keys), s.commonKeys[:]...),
		Args: make([]any, 0, args),
	}
}

// Eval runs a script that returns a list of strings. With ErrUnconfirmed the
// reply is valid too. go-redis may ignore ctx while it reads: see Await.
func (s *Space) Eval(ctx context.Context, script *redis.Script, call *Call) ([]string, error) {
	if len(call.Keys)+len(call.Args) > maxArguments {
		call = call.folded()
	}
	if s.WaitReplicas == 0 || call.Confirm <= 0 {
		return script.Run(ctx, call.scripter(s.Client), call.Keys, call.Args...).StringSlice()
	}
	reply, err := s.evalConfirmed(ctx, script.EvalSha, call)
	if redis.HasErrorPrefix(err, "NOSCRIPT") {
		return s.evalConfirmed(ctx, script.Eval, call)
	}
	return reply, err
}

type evalFunc func(ctx context.Context, c redis.Scripter, keys []string, args ...any) *redis.Cmd

// evalConfirmed pipelines WAIT behind the script, since WAIT counts only the
// writes of its own connection.
func (s *Space) evalConfirmed(ctx context.Context, eval evalFunc, call *Call) ([]string, error) {
	pipe := s.Client.Pipeline()
	cluster, clustered := s.Client.(*redis.ClusterClient)
	if clustered {
		master, err := cluster.MasterForKey(ctx, s.prefix)
		if err != nil {
			return nil, err
		}
		pipe = master.Pipeline()
	}
	result := eval(ctx, call.scripter(pipe), call.Keys, call.Args...)
	wait := pipe.Do(ctx, "WAIT", s.WaitReplicas, max(call.Confirm.Milliseconds(), 1))
	if _, err := pipe.Exec(ctx); err != nil {
		if clustered {
			// The slot may have moved, and the client of a single node follows no
			// redirection.
			cluster.ReloadState(ctx)
			if redis.HasErrorPrefix(err, "MOVED ") || redis.HasErrorPrefix(err, "ASK ") {
				err = errSlotMoving
			}
		}
		return nil, err
	}
	reply, err := result.StringSlice()
	if confirmed, _ := wait.Int(); err == nil && confirmed < s.WaitReplicas {
		err = ErrUnconfirmed
	}
	return reply, err
}

// Await returns f's result, or ctx's error as soon as ctx is done. A go-redis
// client with default options waits for its read timeout whatever the context
// says, so f may still be running when Await returns.
func Await[T any](ctx context.Context, f func() (T, error)) (T, error) {
	type result struct {
		value T
		err   error
	}
	done := make(chan result, 1)
	go func() {
		value, err := f()
		done <- result{value, err}
	}()
	select {
	case r := <-done:
		return r.value, r.err
	case <-ctx.Done():
		var none T
		return none, ctx.Err()
	}
}
