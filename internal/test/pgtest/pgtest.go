//go:build unix

package pgtest

import (
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"strconv"
	"syscall"
	"testing"

	"github.com/solocron/solocron/internal/test/redistest"
)

// A Server is a PostgreSQL server of the test's own. It opens no port, only a
// socket in Dir.
type Server struct {
	// Bin is the folder of its programs.
	Bin, Dir string
	owner    *syscall.Credential
}

// Start starts a server that trusts every user, and stops it with the test.
func Start(t testing.TB) *Server {
	t.Helper()
	servers, _ := filepath.Glob("/usr/lib/postgresql/*/bin/postgres")
	redistest.Need(t, len(servers) > 0, "Debian's package postgresql")

	// Another user could not enter t.TempDir, and its path may be too long for a socket.
	dir, err := os.MkdirTemp("", "postgres")
	check(t, err)
	t.Cleanup(func() { check(t, os.RemoveAll(dir)) })
	p := &Server{Bin: filepath.Dir(servers[0]), Dir: dir}
	if os.Geteuid() == 0 { // PostgreSQL refuses to run as root.
		p.owner = credentialOf(t, "nobody")
		check(t, os.Chown(dir, int(p.owner.Uid), int(p.owner.Gid)))
	}

	if out, err := p.Command("initdb", "--no-sync", "--auth=trust").CombinedOutput(); err != nil {
		t.Fatalf("initdb: %v\n%s", err, out)
	}
	command := p.Command("postgres", "-F", "-k", dir, "-c", "listen_addresses=")
	command.Stderr = t.Output()
	server := redistest.Spawn(t, command)
	t.Cleanup(func() { // A server that is killed leaves its shared memory behind.
		server.Signal(os.Interrupt)
		server.Wait()
	})
	redistest.Eventually(t, "PostgreSQL answers", func() bool { return p.Command("pg_isready").Run() == nil })
	return p
}

func credentialOf(t testing.TB, name string) *syscall.Credential {
	t.Helper()
	account, err := user.Lookup(name)
	check(t, err)
	uid, err := strconv.Atoi(account.Uid)
	check(t, err)
	gid, err := strconv.Atoi(account.Gid)
	check(t, err)
	return &syscall.Credential{Uid: uint32(uid), Gid: uint32(gid)}
}

// Command returns one of its programs. That inherits no variable, so that none can lead it to another server.
func (p *Server) Command(program string, args ...string) *exec.Cmd {
	c := exec.Command(filepath.Join(p.Bin, program), args...)
	c.Dir, c.SysProcAttr = p.Dir, &syscall.SysProcAttr{Credential: p.owner}
	c.Env = []string{"PGDATA=" + filepath.Join(p.Dir, "data"), "PGHOST=" + p.Dir, "PGDATABASE=postgres"}
	return c
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
