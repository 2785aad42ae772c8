package sim

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"
)

// A reply is nil, a string, an int64, a status, a redisError, or a []reply.
type reply = any

type status string

// A redisError is a redis.Error.
type redisError string

func (e redisError) Error() string { return string(e) }
func (redisError) RedisError()     {}

// A keyspace is the data of a Redis, with just the commands that the scheduler uses.
type keyspace map[string]*entry

// An entry is a value of any type. Sets and sorted sets are kept as hashes.
type entry struct {
	text    string
	fields  map[string]string
	list    []string // the head is last
	expires int64    // in Unix milliseconds, or 0
}

func (k keyspace) clone() keyspace {
	c := make(keyspace, len(k))
	for key, e := range k {
		c[key] = &entry{e.text, maps.Clone(e.fields), slices.Clone(e.list), e.expires}
	}
	return c
}

// do runs a command, named in upper case, on the key args[0]. It returns false
// if it does not know the command.
func (k keyspace) do(now int64, command string, args []string) (r reply, known bool) {
	if command == "DEL" {
		return count(args, func(key string) bool {
			defer delete(k, key)
			return k[key].live(now)
		}), true
	}
	if command == "MGET" {
		return each(args, func(key string) reply {
			value, _ := k.do(now, "GET", []string{key})
			return value
		}), true
	}
	e := k[args[0]]
	if !e.live(now) {
		e = &entry{fields: map[string]string{}}
		k[args[0]] = e
	}
	return e.do(now, command, args[1:])
}

func (e *entry) live(now int64) bool {
	return e != nil && (e.expires == 0 || now <= e.expires) && len(e.text)+len(e.fields)+len(e.list) > 0
}

func (e *entry) do(now int64, command string, args []string) (r reply, known bool) {
	switch command {
	case "EXISTS":
		r = bit(e.live(now))
	case "PEXPIRE":
		r, e.expires = bit(e.live(now)), now+integer(args[0])
	case "PTTL":
		switch r = e.expires - now; {
		case !e.live(now):
			r = int64(-2)
		case e.expires == 0:
			r = int64(-1)
		}
	case "GET":
		if e.live(now) {
			r = e.text
		}
	case "SET":
		r = e.set(now, args[0], args[1:])

	case "HGET":
		r = e.field(args[0])
	case "HMGET":
		r = each(args, e.field)
	case "HEXISTS":
		r = bit(e.field(args[0]) != nil)
	case "HGETALL":
		r = e.listing(slices.Sorted(maps.Keys(e.fields)), true)
	case "SSCAN", "HKEYS":
		r = e.listing(slices.Sorted(maps.Keys(e.fields)), false)
	case "HRANDFIELD":
		r = e.listing(slices.Sorted(maps.Keys(e.fields))[:min(len(e.fields), int(integer(args[0])))], false)
	case "HSETNX":
		r = bit(e.field(args[0]) == nil && e.put(args[0], args[1]))
	case "HSET":
		r = count(slices.Collect(slices.Chunk(args, 2)), func(pair []string) bool { return e.put(pair[0], pair[1]) })
	case "ZADD":
		r = count(slices.Collect(slices.Chunk(args, 2)), func(pair []string) bool { return e.put(pair[1], pair[0]) })
	case "SADD":
		r = count(args, func(member string) bool { return e.put(member, "") })
	case "HDEL", "SREM", "ZREM":
		r = count(args, func(name string) bool {
			defer delete(e.fields, name)
			return e.field(name) != nil
		})

	case "ZSCORE":
		r = e.field(args[0])
	case "ZCOUNT":
		r = int64(len(e.byScore(args[0], args[1])))
	case "ZRANGE":
		r = e.page(between(e.byScore("-inf", "+inf"), args[0], args[1]), args[2:])
	case "ZRANGEBYSCORE":
		r = e.page(e.byScore(args[0], args[1]), args[2:])
	case "ZRANGEBYLEX":
		r = e.page(slices.DeleteFunc(e.byScore("-inf", "+inf"), func(member string) bool {
			return outside(member, args[0], strings.Replace(args[1], "+", "[\xff", 1), func(bound string) string { return bound[1:] })
		}), args[2:])

	case "LPUSH":
		e.list = append(e.list, args...)
		r = int64(len(e.list))
	case "LRANGE":
		r = e.listing(between(reversed(e.list), args[0], args[1]), false)
	case "LTRIM":
		r, e.list = status("OK"), reversed(between(reversed(e.list), args[0], args[1]))
	default:
		return nil, false
	}
	return r, true
}

func (e *entry) set(now int64, text string, options []string) reply {
	if option(options, "NX") != nil && e.live(now) {
		return nil
	}
	e.text = text
	if px := option(options, "PX"); px != nil {
		e.expires = now + integer(px[1])
	} else if option(options, "KEEPTTL") == nil {
		e.expires = 0
	}
	return status("OK")
}

func (e *entry) field(name string) reply {
	if value, ok := e.fields[name]; ok {
		return value
	}
	return nil
}

func (e *entry) put(name, value string) (added bool) {
	_, had := e.fields[name]
	e.fields[name] = value
	return !had
}

func (e *entry) listing(names []string, withValues bool) []reply {
	rows := []reply{}
	for _, name := range names {
		if rows = append(rows, name); withValues {
			rows = append(rows, e.fields[name])
		}
	}
	return rows
}

func (e *entry) byScore(from, to string) []string {
	members := slices.DeleteFunc(slices.Collect(maps.Keys(e.fields)), func(member string) bool {
		return outside(score(e.fields[member]), from, to, score)
	})
	slices.SortFunc(members, func(a, b string) int {
		return cmp.Or(cmp.Compare(score(e.fields[a]), score(e.fields[b])), cmp.Compare(a, b))
	})
	return members
}

func (e *entry) page(members, options []string) []reply {
	if limit := option(options, "LIMIT"); limit != nil {
		members = members[min(len(members), int(integer(limit[1]))):]
		members = members[:min(len(members), int(integer(limit[2])))]
	}
	return e.listing(members, option(options, "WITHSCORES") != nil)
}

// outside reports whether v is out of a range, whose bounds are open if they start with "(".
func outside[T cmp.Ordered](v T, from, to string, parse func(string) T) bool {
	low, high := parse(from), parse(to)
	return v < low || v > high || v == low && from[0] == '(' || v == high && to[0] == '('
}

// between cuts a list at two indexes, which count from the end if they are negative.
func between(list []string, first, last string) []string {
	index := func(text string) int {
		i := int(integer(text))
		if i < 0 {
			i += len(list)
		}
		return i
	}
	end := max(min(index(last)+1, len(list)), 0)
	return list[min(max(index(first), 0), end):end]
}

// option returns the options from a name on, or nil.
func option(options []string, name string) []string {
	if i := slices.IndexFunc(options, func(o string) bool { return strings.EqualFold(o, name) }); i >= 0 {
		return options[i:]
	}
	return nil
}

func reversed(list []string) []string {
	list = slices.Clone(list)
	slices.Reverse(list)
	return list
}

func each[T, U any](items []T, f func(T) U) []U {
	results := make([]U, len(items))
	for i, item := range items {
		results[i] = f(item)
	}
	return results
}

func count[T any](items []T, f func(T) bool) (n int64) {
	for _, item := range items {
		n += bit(f(item))
	}
	return n
}

func bit(b bool) int64 {
	if b {
		return 1
	}
	return 0
}

func integer(text string) int64 { return must(strconv.ParseInt(text, 10, 64)) }
func score(text string) float64 { return must(strconv.ParseFloat(strings.TrimPrefix(text, "("), 64)) }

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}
