//go:build unix

package cmd

import (
	"bytes"
	"strings"
	"testing"

	"github.com/solocron/solocron/scheduler"
)

func TestScheduleCommands(t *testing.T) {
	w := newWorkdir(t)
	w.write("config.yaml", `jobs: {digest: {each: stored, params: {who: {required: true}}, command: 'printf "%s <%s>" "$SOLOCRON_KEY" "$SOLOCRON_PARAM_WHO"'}}`)
	r := w.start("a", nil, "--redis", "embedded")
	r.awaitStatus(t, "the job", func(s scheduler.Status) bool { return s.JobsTotal == 1 })
	run := func(code int, stdin string, args ...string) string {
		t.Helper()
		var output bytes.Buffer
		a := &app{stdin: strings.NewReader(stdin), stdout: &output, stderr: &output}
		if err := a.execute(t.Context(), append(args, "--url", r.address)); (err == nil) != (code == 0) || err != nil && exitCode(err) != code {
			t.Fatalf("%v: %v\n%s", args, err, &output)
		}
		return output.String()
	}
	want := func(got string, parts ...string) {
		t.Helper()
		for _, part := range parts {
			if !strings.Contains(got, part) {
				t.Errorf("%q is not in:\n%s", part, got)
			}
		}
	}

	const who = "a=b, $(id) `id` \"c\"\n*"
	want(run(0, "", "schedule", "put", "digest@42", "--schedule", "@at 2100-01-31 09:00", "--timezone", "Asia/Tokyo", "-p", "who="+who), "2100-01-31T09:00:00+09:00")
	want(run(0, "", "trigger", "digest@42", "--wait"), "42 <"+who+">")
	want(run(0, "", "trigger", "digest@42", "--wait", "-p", "who=another"), "42 <another>")
	want(run(exitUsage, "", "trigger", "digest@42", "-p", "whom=x"), `did you mean "who"?`)
	want(run(0, "", "history", "digest"), "KEY", `who="another"`)
	want(run(0, "", "status", "digest@42"), "@at 2100-01-31 09:00 Asia/Tokyo")

	lines := run(0, "", "schedule", "list", "digest", "--lines")
	want(run(0, "", "schedule", "delete", "digest", "42"), "deleted digest@42")
	want(run(1, "", "schedule", "get", "digest@42"), "no instance")
	want(run(1, "oops\n"+`{"key": "7", "schedule": "@daily"}`+"\n"+lines, "schedule", "put", "digest", "--file", "-"),
		"stdin:1: the line is not a JSON object", `stdin:2: param "who" is required`, "stored 1 schedule", "2 lines could not be stored")
	want(run(0, "", "schedule", "list", "digest", "--lines"), lines)
	want(run(1, `{"job": "digets", "key": "1"}`+"\n"+lines+`{"job": "digest", `+lines[1:], "schedule", "put", "--file", "-"),
		`stdin:1: there is no job "digets"`, "stdin:2: job: the line names none", "stored 1 schedule")
}
