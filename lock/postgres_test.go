//go:build unix

package lock_test

import (
	"bufio"
	"fmt"
	"io"
	"testing"

	"github.com/solocron/solocron/internal/test/pgtest"
	"github.com/solocron/solocron/internal/test/redistest"
)

// A session is one connection. It goes through psql, which keeps a driver out of go.mod.
type session struct {
	t   *testing.T
	in  io.Writer
	out *bufio.Scanner
}

const endOfRows = "(end)"

func connectTo(t *testing.T, server *pgtest.Server) *session {
	t.Helper()
	c := server.Command("psql", "--no-psqlrc", "--quiet", "--no-align", "--tuples-only", "--set=ON_ERROR_STOP=1")
	c.Env = append(c.Env, fmt.Sprint("PGOPTIONS=-c statement_timeout=", redistest.Patience.Milliseconds()))
	c.Stderr = t.Output()
	in, err := c.StdinPipe()
	check(t, err)
	out, err := c.StdoutPipe()
	check(t, err)
	redistest.Spawn(t, c)
	return &session{t, in, bufio.NewScanner(out)}
}

// query runs SQL, and returns its rows.
func (s *session) query(sql string) []string {
	s.t.Helper()
	s.send(sql)
	return s.rows()
}

// send starts SQL that may have to wait for another session.
func (s *session) send(sql string) {
	s.t.Helper()
	_, err := fmt.Fprintf(s.in, "%s;\n\\echo %s\n", sql, endOfRows)
	check(s.t, err)
}

// rows waits for the rows of what was sent.
func (s *session) rows() (rows []string) {
	s.t.Helper()
	for s.out.Scan() {
		if s.out.Text() == endOfRows {
			return rows
		}
		rows = append(rows, s.out.Text())
	}
	s.t.Fatal("psql has exited")
	return nil
}
