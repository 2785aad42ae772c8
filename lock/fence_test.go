//go:build unix

package lock_test

import (
	"fmt"
	"os"
	"regexp"
	"slices"
	"strconv"
	"testing"

	"github.com/solocron/solocron/internal/test/pgtest"
	"github.com/solocron/solocron/internal/test/redistest"
	"github.com/solocron/solocron/lock"
)

// manualSQL returns the blocks of SQL in the manual's page on Go.
func manualSQL(t *testing.T) (table, read, write string) {
	t.Helper()
	page, err := os.ReadFile("../docs/go.md")
	check(t, err)
	blocks := regexp.MustCompile("(?s)```sql\n(.*?)```").FindAllStringSubmatch(string(page), -1)
	if len(blocks) != 3 {
		t.Fatalf("the manual has %d blocks of SQL, want a table, a read and a write", len(blocks))
	}
	return blocks[0][1], blocks[1][1], blocks[2][1]
}

// A seller sells one of an item as the manual says, and never looks at its lease again.
type seller struct {
	*session
	fence, item int64

	quantity int // This is what it read, or 0 if it was refused.
	sold     int
}

func (s *seller) startRead() { s.send(fmt.Sprintf("EXECUTE read(%d, %d)", s.fence, s.item)) }

func (s *seller) finishRead() {
	for _, row := range s.rows() {
		var err error
		s.quantity, err = strconv.Atoi(row)
		check(s.t, err)
	}
}

func (s *seller) startWrite() {
	s.send(fmt.Sprintf("EXECUTE write(%d, %d, %d)", s.fence, s.item, s.quantity-1))
}

func (s *seller) finishWrite() { s.sold = len(s.rows()) }

func (s *seller) read() {
	s.startRead()
	s.finishRead()
}

func (s *seller) write() {
	if s.quantity > 0 {
		s.startWrite()
		s.finishWrite()
	}
}

// successiveFences returns the fence of a holder that has lost its lock, and that of the next.
func successiveFences(t *testing.T) (stale, current int64) {
	t.Helper()
	rdb := redistest.Embedded(t).Client()
	first := take(t, over(t, rdb), "stock")
	check(t, rdb.Del(t.Context(), prefix+"lock:stock").Err())
	second := take(t, over(t, rdb), "stock")
	only(t, first.Release(t.Context()), lock.ErrLost)
	return first.Fence(), second.Fence()
}

func TestTheManualsFenceOnPostgreSQL(t *testing.T) {
	t.Parallel()
	table, read, write := manualSQL(t)
	server := pgtest.Start(t)
	admin, sessionA, sessionB := connectTo(t, server), connectTo(t, server), connectTo(t, server)
	admin.query(table)
	for _, s := range []*session{sessionA, sessionB} {
		s.query("PREPARE read AS " + read)
		s.query("PREPARE write AS " + write)
	}
	blocked := func() {
		redistest.Eventually(t, "a seller waits for the other's transaction", func() bool {
			return len(admin.query("SELECT pid FROM pg_locks WHERE NOT granted")) > 0
		})
	}

	// A has lost the lock to B. Whichever way they meet, the last of an item is sold once.
	stale, current := successiveFences(t)
	for item, c := range []struct {
		order, sells string
		meet         func(a, b *seller)
	}{
		{"A reads and writes, then B", "A", func(a, b *seller) { a.read(); a.write(); b.read(); b.write() }},
		{"A reads, B reads, A writes, B writes", "B", func(a, b *seller) { a.read(); b.read(); a.write(); b.write() }},
		{"A reads, B reads and writes, A writes", "B", func(a, b *seller) { a.read(); b.read(); b.write(); a.write() }},
		{"B reads, A reads and writes, B writes", "B", func(a, b *seller) { b.read(); a.read(); a.write(); b.write() }},
		{"B reads, A reads, B writes, A writes", "B", func(a, b *seller) { b.read(); a.read(); b.write(); a.write() }},
		{"B reads and writes, then A", "B", func(a, b *seller) { b.read(); b.write(); a.read(); a.write() }},
		{"B reads before A has committed its write", "A", func(a, b *seller) {
			a.read()
			a.query("BEGIN")
			a.write()
			b.startRead()
			blocked()
			a.query("COMMIT")
			b.finishRead()
			b.write()
		}},
		{"A writes before B has committed its read", "B", func(a, b *seller) {
			a.read()
			b.query("BEGIN")
			b.read()
			a.startWrite()
			blocked()
			b.query("COMMIT")
			a.finishWrite()
			b.write()
		}},
		{"B writes from a read that it rolled back", "A", func(a, b *seller) {
			a.read()
			b.query("BEGIN")
			b.read()
			b.query("ROLLBACK")
			a.write()
			b.write()
		}},
	} {
		admin.query(fmt.Sprintf("INSERT INTO stock (id, quantity) VALUES (%d, 1)", item))
		a := &seller{session: sessionA, fence: stale, item: int64(item)}
		b := &seller{session: sessionB, fence: current, item: int64(item)}
		c.meet(a, b)

		left := admin.query(fmt.Sprint("SELECT quantity FROM stock WHERE id = ", item))
		if sold := map[string]int{"A": a.sold, "B": b.sold}; sold[c.sells] != 1 || a.sold+b.sold != 1 || !slices.Equal(left, []string{"0"}) {
			t.Errorf("%s: they sold %v and left %v, want one sale by %s", c.order, sold, left, c.sells)
		}
	}
}
