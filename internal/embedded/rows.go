package embedded

import (
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"strconv"
	"time"

	"github.com/solocron/solocron/internal/lease"
)

// The file has a row for each key, followed by a row for each thing in that key.
// A row holds a label and a value:
//
//	row        its id                      label          value
//	head       digest(key)                 type and TTL   the key
//	member     digest(key) digest(member)  the member     its value or score
//	element    digest(key) number                         the element of a list
//
// A string has one member, with an empty name. Ids are digests because a member
// can be longer than the file allows an id to be.

const digestSize = 16

func digest(name string) string {
	sum := sha256.Sum256([]byte(name))
	return string(sum[:digestSize])
}

func elementID(keyID string, number uint64) string {
	return string(binary.BigEndian.AppendUint64([]byte(keyID), number))
}

const headFormat = "%s %d"

// headLabel has the TTL as of the key's last write, which is the most that anyone was promised.
func headLabel(kind string, ttl time.Duration) string { return fmt.Sprintf(headFormat, kind, ttl) }

func encodeRow(label, value string) []byte {
	row := make([]byte, 0, binary.MaxVarintLen32+len(label)+len(value))
	return append(append(binary.AppendUvarint(row, uint64(len(label))), label...), value...)
}

var errBadRow = errors.New("a row is malformed")

func decodeRow(row []byte) (label, value string, err error) {
	length, n := binary.Uvarint(row)
	if n <= 0 || length > uint64(len(row)-n) {
		return "", "", errBadRow
	}
	return string(row[n:][:length]), string(row[n:][length:]), nil
}

// A loader fills a keyspace from rows, in the order of their ids.
type loader struct {
	*keyspace
	key  string
	kept *keptKey
}

func (l *loader) load(id, row []byte) error {
	label, value, err := decodeRow(row)
	switch {
	case err != nil:
		return err
	case len(id) == digestSize:
		var ttl time.Duration
		l.key, l.kept = value, &keptKey{}
		if _, err := fmt.Sscanf(label, headFormat, &l.kept.kind, &ttl); err != nil {
			return errBadRow
		}
		if l.mirror.keys[l.key] = l.kept; ttl > 0 {
			// A lock gets its whole TTL afresh, since its holder may have lived on.
			l.deadlines[l.key] = time.Now().Add(ttl)
		}
		return nil
	case l.kept == nil:
		return errBadRow
	}
	switch l.kept.kind {
	case typeString:
		err = l.db.Set(l.key, lease.Disowned(l.key, value)) // The folder's only replica died with its store.
	case typeHash:
		l.db.HSet(l.key, label, value)
	case typeSet:
		_, err = l.db.SetAdd(l.key, label)
	case typeSorted:
		var score float64
		if score, err = strconv.ParseFloat(value, 64); err == nil {
			_, err = l.db.ZAdd(l.key, score, label)
		}
	case typeList:
		if len(l.kept.elements) == 0 {
			l.kept.first = binary.BigEndian.Uint64(id[digestSize:])
		}
		l.kept.elements = append(l.kept.elements, value)
		_, err = l.db.Push(l.key, value)
	default:
		err = errBadRow
	}
	return err
}
