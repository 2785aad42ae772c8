package embedded

import "strings"

// writes says, by key, where commands may have changed something. The values are
// read afterwards, so to name too much costs only time.
type writes map[string]*write

type write struct {
	whole bool
	// members has fields of a hash, or members of a set or a sorted set.
	members []string
	// pushed counts what was added at the head of a list.
	pushed int
}

var (
	// keyless has the commands that write no key, though miniredis does not call them read-only.
	keyless = setOf("EVAL EVALSHA SCRIPT MULTI EXEC DISCARD WATCH UNWATCH WAIT PING ECHO HELLO AUTH CLIENT COMMAND INFO TIME " +
		"PUBLISH SUBSCRIBE UNSUBSCRIBE PSUBSCRIBE PUNSUBSCRIBE")

	// unkept has those that reach keys which they do not name, or make a type that the file has no rows for.
	unkept = setOf("SELECT SWAPDB MOVE FLUSHALL FLUSHDB XADD XGROUP PFADD PFMERGE HEXPIRE HEXPIREAT HSETEX")
)

func setOf(words string) map[string]bool {
	set := map[string]bool{}
	for word := range strings.FieldsSeq(words) {
		set[word] = true
	}
	return set
}

func (all writes) of(key string) *write {
	if all[key] == nil {
		all[key] = &write{}
	}
	return all[key]
}

// note takes in a command that writes.
func (all writes) note(command string, args []string) {
	if len(args) == 0 {
		return
	}
	switch command {
	case "HSET", "HSETNX", "HMSET", "HINCRBY":
		w := all.of(args[0])
		for i := 1; i < len(args); i += 2 {
			w.members = append(w.members, args[i])
		}
	case "ZADD", "ZINCRBY": // Options come before the pairs, so these are counted from the end.
		w := all.of(args[0])
		for i := len(args) - 1; i > 1; i -= 2 {
			w.members = append(w.members, args[i])
		}
	case "HDEL", "SADD", "SREM", "ZREM":
		w := all.of(args[0])
		w.members = append(w.members, args[1:]...)
	case "LPUSH":
		all.of(args[0]).pushed += len(args) - 1
	case "SET", "RPUSH", "RPOP", "LTRIM", "PEXPIRE", "EXPIRE": // A string, a list and a TTL are always read.
		all.of(args[0])
	default: // Any argument may be a key.
		for _, arg := range args {
			all.of(arg).whole = true
		}
	}
}
