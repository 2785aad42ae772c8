//go:build linux

package cmd

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/solocron/solocron/internal/test/redistest"
	"github.com/solocron/solocron/lock"
	"github.com/solocron/solocron/scheduler"
)

// lockProcess is "solocron lock ...", started.
type lockProcess struct {
	*redistest.Process
	stdout *bufio.Reader
	stderr bytes.Buffer
}

func startLock(t *testing.T, url, stdin string, args ...string) *lockProcess {
	t.Helper()
	read, write, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	defer write.Close()
	t.Cleanup(func() { _ = read.Close() })
	p := &lockProcess{stdout: bufio.NewReader(read)}
	c := exec.Command("solocron", append([]string{"lock"}, args...)...)
	c.Env = append(os.Environ(), "SOLOCRON_REDIS="+url, "GORACE=atexit_sleep_ms=0")
	c.Stdin, c.Stdout, c.Stderr = strings.NewReader(stdin), write, &p.stderr
	p.Process = redistest.Spawn(t, c)
	return p
}

func (p *lockProcess) line() string {
	line, _ := p.stdout.ReadString('\n')
	return strings.TrimSpace(line)
}

func (p *lockProcess) exits(t *testing.T, code int, stderr string) {
	t.Helper()
	if got := p.Wait(); got != code || !strings.Contains(p.stderr.String(), stderr) || stderr == "" && p.stderr.Len() > 0 {
		t.Errorf("exit code %d and stderr %q, want %d and %q", got, &p.stderr, code, stderr)
	}
}

func TestLockExecExitCodes(t *testing.T) {
	t.Parallel()
	url := redistest.URL(t)
	locks := lock.New(redistest.Open(t, url), lock.WithHolder("user-7"))
	defer locks.Close()
	if _, err := locks.TryAcquire(t.Context(), "busy"); err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct {
		args   string
		code   int
		stderr string
	}{
		{"exec a --wait 1ns -- true", 0, ""},
		{"exec a --wait 0s -- false", 1, ""},
		{"exec a --wait 0s -- no-such-program", 127, "no-such-program"},
		{"exec a --wait 0s -- /dev/null", 126, "/dev/null"},
		{"exec busy --wait 0s -- true", 75, "held by user-7"},
		{"exec busy --wait 100ms -- true", 75, "gave up after 100ms: lock \"busy\" is held by user-7"},
		{"exec busy --wait 0s --namespace other -- true", 0, ""},
		{"exec a -- solocron lock exec a -- true", 75, "would wait for itself"},
		{"exec a -- solocron lock exec busy --wait 100ms -- true", 75, "gave up after 100ms"},
		{"exec busy --limit 2 --wait 0s -- true", 0, ""},
		{"exec a --limit 2 -- solocron lock exec a --limit 2 -- sh -c exit${IFS}$SOLOCRON_PLACE", 2, ""},
		{"exec a --limit 2 -- solocron lock exec a --limit 2 -- solocron lock exec a --limit 2 --wait 0s -- true", 75, "has no free place"},
		{"exec a --limit 2 -- solocron lock revoke a", 1, "revoke one of a#1"},
		{"exec a --limit 0 -- true", 2, "from 1 to 1000"},
		{"exec kept --min-hold 1h -- true", 0, ""},
		{"exec kept --wait 0s -- true", 75, "is held by"},
		{"revoke kept", 0, ""},
		{"exec kept --wait 0s -- true", 0, ""},
		{"exec a true", 2, "then --"},
		{"exec a --wait 5 -- true", 2, "needs a unit"},
		{"exec a --ttl 1ms -- true", 2, "at least 100ms"},
		{"exec a --redis embedded -- true", 2, "give the URL of a Redis server"},
		{"exec a --redis " + redistest.FreeAddr(t) + " -- true", 1, "not running at that address"},
		{"revoke a", 1, "the lock is free"},
		{"list --namespace other", 0, "no lock is held"},
	} {
		t.Run(c.args, func(t *testing.T) { startLock(t, url, "", strings.Fields(c.args)...).exits(t, c.code, c.stderr) })
	}
}

func TestLockExecPassesThrough(t *testing.T) {
	t.Parallel()
	url := redistest.URL(t)
	p := startLock(t, url, "from stdin\n", "exec", "a", "--holder", "migration", "--", "sh", "-c",
		`trap 'kill $!; exit 9' USR1; cat; sleep 999 & echo $SOLOCRON_FENCE; wait`)
	if line := p.line(); line != "from stdin" {
		t.Errorf("the command read %q", line)
	}
	fence := p.line()

	var listed struct{ Locks []scheduler.Lock }
	if err := json.NewDecoder(startLock(t, url, "", "list", "--json").stdout).Decode(&listed); err != nil ||
		len(listed.Locks) != 1 || listed.Locks[0].Holder != "migration" || strconv.FormatInt(listed.Locks[0].Fence, 10) != fence {
		t.Errorf("listed %+v, %v; the command's fence is %s", listed, err, fence)
	}
	list := startLock(t, url, "", "list")
	if header, row := list.line(), list.line(); !strings.HasPrefix(header, "LOCK") || !strings.Contains(row, "migration") || !strings.HasSuffix(row, fence) {
		t.Errorf("the table is\n%s\n%s", header, row)
	}

	// A signal ends a wait, and reaches a command.
	rdb := redistest.Open(t, url)
	queued := func(n int64) func() bool {
		return func() bool { return rdb.ZCard(t.Context(), "solocron:{default}:queue").Val() == n }
	}
	quitter := startLock(t, url, "", "exec", "a", "--", "true")
	redistest.Eventually(t, "a waiter", queued(1))
	quitter.Signal(syscall.SIGTERM)
	if quitter.exits(t, 143, ""); !queued(0)() {
		t.Error("the waiter did not leave the queue")
	}
	next := startLock(t, url, "", "exec", "a", "--", "true")
	redistest.Eventually(t, "a waiter", queued(1))
	p.Signal(syscall.SIGUSR1)
	p.exits(t, 9, "")
	next.exits(t, 0, "")
}

func TestLockExecRunsAScriptWithNoInterpreterLine(t *testing.T) {
	script := filepath.Join(t.TempDir(), "script")
	if err := os.WriteFile(script, []byte("exit $1\n"), 0o700); err != nil {
		t.Fatal(err)
	}
	startLock(t, redistest.URL(t), "", "exec", "a", "--", script, "5").exits(t, 5, "")
}

// Only then does Ctrl-C end the shell loop or script around it.
func TestLockExecDiesOfTheInterruptThatEndedItsCommand(t *testing.T) {
	// Caught, it is not ignored in a child, as it would be if the tests ran in the background.
	caught := make(chan os.Signal, 1)
	signal.Notify(caught, os.Interrupt)
	defer signal.Stop(caught)

	url := redistest.URL(t)
	for script, want := range map[string]string{"kill -INT $$": "signal: interrupt", "exit 130": "exit status 130"} {
		err := exec.Command("solocron", "lock", "exec", "a", "--redis", url, "--wait", "0s", "--", "sh", "-c", script).Run()
		if err == nil || err.Error() != want {
			t.Errorf("after %q it ended with %v, want %s", script, err, want)
		}
	}
}

func TestLockExecStopsItsCommandBeforeTheLockPassesOn(t *testing.T) {
	t.Parallel()
	for _, fault := range []string{"revoked", "cut off", "frozen", "killed"} {
		t.Run(fault, func(t *testing.T) {
			t.Parallel()
			url := redistest.URL(t)
			proxy := redistest.NewProxy(t, url)
			ttl, script := "3s", `trap '' TERM; sleep 999 & echo $!; wait`
			if fault == "revoked" { // only a message can bring the news in time
				ttl, script = "1h", `sleep 999 & echo $!; wait`
			}
			p := startLock(t, proxy.URL(), "", "exec", "a", "--ttl", ttl, "--", "sh", "-c", script)
			child, err := strconv.Atoi(p.line())
			if err != nil {
				t.Fatal(err)
			}
			map[string]func(){
				"revoked": func() { startLock(t, url, "", "revoke", "a").exits(t, 0, "") },
				"cut off": proxy.Cut, "frozen": p.Freeze, "killed": p.Kill,
			}[fault]()

			startLock(t, url, "", "exec", "a", "--wait", "30s", "--", "true").exits(t, 0, "")
			if err := syscall.Kill(child, 0); !errors.Is(err, syscall.ESRCH) {
				t.Error("the command's child outlived the lock")
			}
			if fault != "killed" {
				p.Thaw()
				p.exits(t, 70, "the lock was lost")
			}
		})
	}
}
