//go:build unix

package cmd

import (
	"encoding/json"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/solocron/solocron/internal/test/redistest"
	"github.com/solocron/solocron/scheduler"
)

// exits runs solocron in the workdir, expects an exit code, and returns all that it printed.
func (w workdir) exits(code int, args ...string) string {
	w.Helper()
	command := exec.Command("solocron", args...)
	command.Dir, command.Env = w.dir, append(os.Environ(), "GORACE=atexit_sleep_ms=0")
	out, _ := command.CombinedOutput()
	if got := command.ProcessState.ExitCode(); got != code {
		w.Fatalf("%v exited with %d, and not %d:\n%s", args, got, code, out)
	}
	return string(out)
}

func (w workdir) wantIn(text, want string) {
	w.Helper()
	if !strings.Contains(text, want) {
		w.Errorf("there is no %q in:\n%s", want, text)
	}
}

func TestAFolderOutlivesItsReplica(t *testing.T) {
	w := newWorkdir(t)
	w.write("etc/config.yaml", `redis: {url: "embedded:data"}
jobs:
  idle: {command: "true"}
  long:
    schedule: "* * * * * *"
    lock_ttl: 2s
    command: echo $SOLOCRON_REPLICA >> long; test $SOLOCRON_REPLICA = c || sleep 600
`)
	w.wantIn(w.exits(1, "lock", "list", "--redis", "embedded:etc/data"), "no replica is running on the embedded store in etc/data")
	a := w.start("a", nil, "-c", "etc/config.yaml")
	w.await("long", "a")
	w.wantIn(w.exits(1, "run", "-c", "etc/config.yaml", "--listen", "off"), "it serves one replica")
	w.exits(exitBusy, "lock", "exec", "long", "--wait", "0s", "--redis", "embedded:etc/data", "--", "true")
	w.exits(0, "lock", "exec", "other", "-c", "etc/config.yaml", "--", "true")
	w.exits(0, "pause", "idle", "--url", "http://"+a.address)
	a.Kill()
	leaseEnd := time.Now().Add(2 * time.Second)
	time.Sleep(time.Until(leaseEnd) + 2*time.Second)

	c := w.start("c", nil, "-c", "etc/config.yaml")
	w.await("long", "c")
	w.wantIn(w.exits(0, "status", "idle", "--url", "http://"+c.address), "paused")
	var history struct{ Runs []scheduler.Run }
	w.must(json.Unmarshal([]byte(w.exits(0, "history", "long", "--json", "--url", "http://"+c.address)), &history))
	lost := slices.ContainsFunc(history.Runs, func(r scheduler.Run) bool { return r.Status == scheduler.RunLost && r.FinishedAt.Before(leaseEnd) })
	missed := slices.ContainsFunc(history.Runs, func(r scheduler.Run) bool { return r.Status == scheduler.RunMissed })
	if !lost || !missed {
		t.Errorf("the run must be lost as of its lease, and the outage's ticks left to catch_up: %+v", history.Runs)
	}
	if log := w.read("c.log"); strings.Contains(log, "forgets") {
		t.Errorf("the replica warns: %s", log)
	}
}

func TestFromOneMachineToACluster(t *testing.T) {
	w := newWorkdir(t)
	w.write("config.yaml", `redis: {url: "embedded:data"}
jobs:
  idle: {command: "true"}
  backup: {command: solocron dump -c config.yaml nightly.jsonl}
`)
	w.wantIn(w.exits(2, "dump", "-c", "config.yaml", "typo.jsonl"), "there is no embedded store in data")
	a := w.start("a", nil)
	a.awaitStatus(t, "the replica is ready", func(s scheduler.Status) bool { return len(s.Replicas) == 1 })
	w.exits(0, "pause", "idle", "--url", "http://"+a.address)
	w.exits(0, "trigger", "backup", "--wait", "--url", "http://"+a.address)
	w.wantIn(w.exits(1, "restore", "-c", "config.yaml", "--replace", "nightly.jsonl"), "live replicas: stop a")
	a.Signal(os.Interrupt)
	a.awaitSuccess(t)
	w.wantIn(w.exits(1, "restore", "-c", "config.yaml", "nightly.jsonl"), "--replace")

	nightly := w.read("nightly.jsonl")
	w.wantIn(w.exits(1, "dump", "-c", "config.yaml", "--namespace", "typo", "nightly.jsonl"), "nothing has ever used it")
	if info, err := os.Stat(w.path("nightly.jsonl")); err != nil || info.Mode().Perm() != 0o600 || w.read("nightly.jsonl") != nightly {
		t.Errorf("the backup must be private, and outlive a dump that fails: %v, %v", info.Mode(), err)
	}

	url := redistest.URL(t)
	move := exec.Command("sh", "-c", `solocron dump -c config.yaml | solocron restore --redis "$0" --source-stopped`, url)
	move.Dir = w.dir
	out, err := move.CombinedOutput()
	w.wantIn(string(out), "Restored")
	w.must(err)
	b := w.start("b", nil, "--redis", url)
	b.awaitStatus(t, "the pause has moved", func(s scheduler.Status) bool {
		return slices.ContainsFunc(s.Jobs, func(j scheduler.JobStatus) bool { return j.State == scheduler.StatePaused })
	})
	w.wantIn(w.exits(0, "history", "backup", "--url", "http://"+b.address), "succeeded")
}
