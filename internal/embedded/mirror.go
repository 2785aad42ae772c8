package embedded

import (
	"bytes"
	"slices"
	"strconv"
	"strings"

	"github.com/alicebob/miniredis/v2"
	"github.com/alicebob/miniredis/v2/server"
)

// These are the types of key, as Redis names them.
const (
	typeString = "string"
	typeHash   = "hash"
	typeList   = "list"
	typeSet    = "set"
	typeSorted = "zset"
)

// A mirror turns a keyspace's writes into changes of rows. The keyspace's mutex guards it.
type mirror struct {
	db     *miniredis.RedisDB
	server *server.Server
	clock  clock

	// keys is what the file will have once it has taken unsaved.
	keys    map[string]*keptKey
	unsaved []change

	probe   *session
	replies bytes.Buffer
}

type keptKey struct {
	kind string
	// A list's elements are in the rows that are numbered from first.
	elements []string
	first    uint64
}

// middle is the number of a new list's first row, which leaves room at both ends.
const middle = 1 << 63

func newMirror(k *keyspace) *mirror {
	m := &mirror{db: k.db, server: k.server, keys: map[string]*keptKey{}}
	m.probe = newSession(&m.replies)
	return m
}

func (m *mirror) put(id, label, value string) {
	m.unsaved = append(m.unsaved, change{id, encodeRow(label, value)})
}

func (m *mirror) remove(id string) { m.unsaved = append(m.unsaved, change{id: id}) }

// follow notes the changes that bring a key's rows up to date.
func (m *mirror) follow(key string, w *write) {
	id, kind, kept := digest(key), m.db.Type(key), m.keys[key]
	if kept != nil && (w.whole || kept.kind != kind) {
		m.remove(id)
		delete(m.keys, key)
		kept = nil
	}
	if kind == "" {
		return
	}
	members := w.members
	if kept == nil {
		kept, members = &keptKey{kind: kind, first: middle}, m.members(key, kind)
		m.keys[key] = kept
	}
	m.put(id, headLabel(kind, m.db.TTL(key)), key)
	switch kind {
	case typeList:
		m.followList(id, key, kept, w.pushed)
		return
	case typeString:
		members = []string{""}
	}
	for _, member := range members {
		if value, ok := m.value(key, kind, member); ok {
			m.put(id+digest(member), member, value)
		} else {
			m.remove(id + digest(member))
		}
	}
}

// followList compares a list with its rows. With the count of what was pushed, the
// elements that stay keep their rows; with a wrong one they would only be written again.
func (m *mirror) followList(id, key string, kept *keptKey, pushed int) {
	elements, _ := m.db.List(key) // The key is a list, so this cannot fail.
	first := kept.first - uint64(pushed)
	for i, element := range elements {
		if was := i - pushed; was < 0 || was >= len(kept.elements) || kept.elements[was] != element {
			m.put(elementID(id, first+uint64(i)), "", element)
		}
	}
	for was := max(len(elements)-pushed, 0); was < len(kept.elements); was++ {
		m.remove(elementID(id, kept.first+uint64(was)))
	}
	kept.elements, kept.first = slices.Clone(elements), first
}

// members and value ignore miniredis's errors, which are only for a key of another type.
func (m *mirror) members(key, kind string) (members []string) {
	switch kind {
	case typeHash:
		members, _ = m.db.HKeys(key)
	case typeSet:
		members, _ = m.db.Members(key)
	case typeSorted:
		members, _ = m.db.ZMembers(key)
	}
	return members
}

func (m *mirror) value(key, kind, member string) (value string, exists bool) {
	switch kind {
	case typeHash:
		value = m.db.HGet(key, member)
		return value, value != "" || m.finds("HGET", key, member)
	case typeSet:
		exists, _ = m.db.IsMember(key, member)
		return "", exists
	case typeSorted:
		score, _ := m.db.ZScore(key, member)
		return strconv.FormatFloat(score, 'g', -1, 64), score != 0 || m.finds("ZSCORE", key, member)
	}
	value, _ = m.db.Get(key)
	return value, true
}

// finds reports whether a command's reply is other than nil. miniredis's own methods
// do not tell a missing member from one whose value is empty or zero.
func (m *mirror) finds(command ...string) bool {
	m.replies.Reset()
	m.server.Dispatch(m.probe.peer, command)
	m.probe.peer.Flush()
	return !strings.HasPrefix(m.replies.String(), "$-1")
}
