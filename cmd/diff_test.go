//go:build unix

package cmd

import (
	"os/exec"
	"strings"
	"testing"
)

func TestDiffAgainstAReplica(t *testing.T) {
	w := newWorkdir(t)
	const rules = `access:
  - {name: all, token: a-token-for-everything, allow: [read]}
  - {name: some, token: a-token-for-some-jobs, allow: [read], jobs: [long]}
`
	w.write("config.yaml", rules+"jobs:"+gatedJob)
	r := w.start("a", nil, "--redis", "embedded")
	w.await("long", "start")
	want := func(token, file string, code int, text string) {
		t.Helper()
		command := exec.Command("solocron", "diff", "--url", r.address, "--token", "a-token-for-"+token, w.path(file))
		out, _ := command.CombinedOutput()
		if command.ProcessState.ExitCode() != code || !strings.Contains(string(out), text) {
			t.Errorf("%s: want %d and %q, got %v and\n%s", file, code, text, command.ProcessState, out)
		}
	}
	want("everything", "config.yaml", 0, "No difference.")
	want("some-jobs", "config.yaml", 2, `lacks the right "read" over the whole cluster`)
	w.write("new.yaml", rules+"jobs: {}")
	want("everything", "new.yaml", 1, "- job long (running)")

	// What counts is what the replica goes by, and not what is in its file.
	w.write("new.yaml", rules+"replica: {max_running: 9}\njobs:"+gatedJob+"    retries: 1\n")
	w.write("config.yaml", w.read("new.yaml"))
	w.await("a.log", "need a restart")
	w.write("config.yaml", "jobs: [")
	w.await("a.log", "reload failed")
	want("everything", "new.yaml", 1, "needs a restart: replica.max_running\n")
	want("everything", "new.yaml", 1, "0 changed. Other settings: 1 changed.")
	w.write("gate", "")
}
