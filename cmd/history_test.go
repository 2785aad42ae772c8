//go:build unix

package cmd

import (
	"encoding/csv"
	"slices"
	"strings"
	"testing"

	"github.com/solocron/solocron/scheduler"
)

func TestHistoryOfAllJobs(t *testing.T) {
	w := newWorkdir(t)
	w.write("config.yaml", `redis: {url: embedded}
jobs:
  bill: {command: "true", history: 400d, params: {note: {}}}
  broken: {command: "false"}
`)
	w.wantIn(w.exits(0, "check"), "History will grow to about 60 kB for 200 records")
	w.write("large.yaml", `{redis: {url: "embedded:data"}, jobs: {poll: {schedule: "* * * * *", command: "true", history: 400d}}}`)
	w.wantIn(w.exits(0, "check", "-c", "large.yaml"), "past 100,000 records the embedded store is slow")
	r := w.start("=1+1", nil)
	r.awaitStatus(t, "the replica is ready", func(s scheduler.Status) bool { return len(s.Replicas) == 1 })
	url := "--url=http://" + r.address
	w.exits(0, "trigger", "bill", "--wait", "-p", "note=a,\"b\"\n=c", url)
	w.exits(1, "trigger", "broken", "--wait", url)

	if table := w.exits(0, "history", "--all", "--status", "failed", url); !strings.HasPrefix(table, "JOB") || strings.Contains(table, "bill") || !strings.Contains(table, "\nbroken") {
		t.Errorf("the failures are:\n%s", table)
	}
	rows, err := csv.NewReader(strings.NewReader(w.exits(0, "history", "--all", "--csv", url))).ReadAll()
	if w.must(err); len(rows) != 3 {
		t.Fatalf("the rows are %q", rows)
	}
	for column, want := range map[string]string{"job": "bill", "status": "succeeded", "replica": "'=1+1", "params": `{"note":"a,\"b\"\n=c"}`} {
		if got := rows[2][slices.Index(rows[0], column)]; got != want {
			t.Errorf("%s is %q, and not %q", column, got, want)
		}
	}
	w.wantIn(w.exits(2, "history", "bill", "--all", url), "name one job, or else give --all")
}
