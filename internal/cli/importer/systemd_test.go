package importer_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/solocron/solocron/internal/cli/importer"
	"github.com/solocron/solocron/jobs"
	"github.com/solocron/solocron/scheduler"
)

const daily = "[Timer]\nOnCalendar=daily\n"

func importService(t *testing.T, lines string) result {
	t.Helper()
	return importFolder(t, map[string]string{"a.timer": daily, "a.service": "[Service]\n" + lines})
}

func TestTheTimersOfAHost(t *testing.T) {
	const etc, lib = "etc/systemd/system/", "lib/systemd/system/"
	write(t, map[string]string{
		lib + "db-dump@.timer":                   "[Timer]\nOnCalendar=hourly\nPersistent=true\nRandomizedDelaySec=1h 30\n",
		etc + "db-dump@.timer.d/when.conf":       "[Timer]\nOnBootSec=\nOnCalendar=Mon 02:00\nOnUnitActiveSec=1.5w\n",
		lib + "db-dump@.service.d/10-a.conf":     "[Service]\nEnvironment=HIDDEN=1\n",
		etc + "db-dump@.service.d/10-a.conf":     "[Service]\nExecStart=\nExecStart=/bin/dump %I \\\r\n# a comment\n  100%% %t\n",
		lib + "db-.service.d/20-b.conf":          "[Service]\rUser=db\rPrivateTmp=no\nNice=5\n",
		etc + "a.target.wants/db-dump@a-b.timer": "-> /nowhere/db-dump@.timer",
		lib + "db-dump@.service": `[Unit]
Description=Dump of %i
[Service]
Type=oneshot
ExecStart=/bin/old
PrivateTmp=yes
Environment="A=one two" B=default
EnvironmentFile=-/etc/missing
EnvironmentFile=/etc/dump
WorkingDirectory=/srv
TimeoutSec=5min
TimeoutStopSec=20
`,
		"etc/dump":           "B=file\n",
		lib + "idle.timer":   daily,
		lib + "idle.service": "[Service]\nExecStart=/bin/idle",
		lib + "gone.timer":   daily,
		etc + "gone.timer":   "-> /dev/null",
	})
	r := importPaths(t, importer.Options{}, lib, etc)
	equal(t, r.names, []string{"db-dump-a-b", "gone", "idle"})
	equal(t, r.jobs["db-dump-a-b"], scheduler.Job{
		Name: "db-dump-a-b", Description: "Dump of a-b", Schedule: []string{"OnCalendar=Mon 02:00", "@every 10d12h"},
		CatchUpWindow: 366 * 24 * time.Hour, Jitter: time.Hour + 30*time.Second, Timeout: 5 * time.Minute, StopGrace: 20 * time.Second,
		Task: jobs.Command{
			Args: []string{"/bin/dump", "a/b", "100%", "/run"}, User: "db", Dir: "/srv", EnvFile: "/etc/dump",
			Env: map[string]string{"A": "one two", "PATH": "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"},
		},
	})
	r.wantNote("are not carried: Nice\n")
	r.wantNote("B is left out of env")
	r.wantDisabled("gone", "gone.timer is masked")
	r.wantDisabled("idle", "the timer is not enabled")
	equal(t, []string{r.command("idle").User, string(r.jobs["idle"].CatchUp)}, []string{"root", "none"})
}

// The job is run, with a program that prints its arguments.
func TestCommandLines(t *testing.T) {
	show := filepath.Join(t.TempDir(), "show")
	if err := os.WriteFile(show, []byte("#!/bin/sh\nfor a; do printf '<%s>' \"$a\"; done; printf ';'\n"), 0o755); err != nil {
		t.Fatal(err)
	}
	for lines, want := range map[string]string{
		`ExecStart=show "a b" 'c"d' e"f g" \x41\s\n \. "" > * $$A`:                       "<a b><c\"d><ef g><A \n><\\.><><>><*><$A>;",
		`ExecStart=show a ; show \; ";" it\'s`:                                           "<a>;<;><;><it's>;",
		"Environment='A=a  *' B=\nExecStart=show $A ${A} x${A}'y' $B ${B} x$A ${A:-z}":   "<a><*><a  *><xa  *y><><x$A><${A:-z}>;",
		"Environment=\"A='a b' c\"\nExecStart=show $A ${A}":                              "<a b><c><'a b' c>;",
		"Environment=A=a\nExecStart=:show $A ${A} $$":                                    "<$A><${A}><$$>;",
		"ExecStartPost=show 3\nExecStart=-false\nExecStart=+show 2\nExecStartPre=show 1": "<1>;<2>;<3>;",
		"ExecStart=show 1\nExecStart=false\nExecStart=show 2":                            "<1>;failed",
		"ExecStart=-echo a\\\\tb":                                                        "a\\tb\n",
	} {
		r := importService(t, "Type=oneshot\n"+strings.ReplaceAll(lines, "show", show))
		command := r.command("a")
		if command.Script != "" {
			command.Args = []string{"/bin/sh", "-c", command.Script}
		}
		cmd := exec.Command(command.Args[0], command.Args[1:]...)
		for name, value := range command.Env {
			cmd.Env = append(cmd.Env, name+"="+value)
		}
		out, err := cmd.Output()
		if err != nil {
			out = append(out, "failed"...)
		}
		if string(out) != want || r.jobs["a"].Disabled {
			t.Errorf("%s\ngave %q, want %q\n%s", lines, out, want, r.yaml)
		}
	}
}

func TestServicesThatAreDisabled(t *testing.T) {
	for lines, reason := range map[string]string{
		"ProtectSystem=full\nNoNewPrivileges=yes": "without these settings of a.service: ProtectSystem, NoNewPrivileges\n",
		"[Unit]\nConditionACPower=false":          "a.service: ConditionACPower\n",
		"[Unit]\nRequires=db.service":             "a.service: Requires\n",
		"[Unit]\nWants=prune.service":             "a.service: Wants\n",
		"ExecCondition=/bin/test":                 "a.service: ExecCondition\n",
		"StandardOutput=append:/x":                "a.service: StandardOutput\n",
		"Type=forking":                            "its Type is forking",
		"User=a\nGroup=b":                         "Group is not carried",
		"User=a\nExecStart=+/bin/b":               "runs one line as root",
		"ExecStart=@/bin/b c":                     "the prefix @",
		"ExecStart=/bin/b %h":                     "ExecStart has %h",
		"ExecStart=/bin/b ${STATE_DIRECTORY}":     "which only systemd sets",
		"ExecStart=/bin/b 'c":                     "a quote that is not closed",
		"ExecStart=":                              "has no ExecStart",
		"EnvironmentFile=/a\nEnvironmentFile=/b":  "one env_file",
		"EnvironmentFile=/":                       "not a regular file",
		"RuntimeMaxSec=soon":                      "not a time span",
		"ExecStartPost=/bin/b":                    "runs ExecStartPost once ExecStart has begun",
		"ExecStart=/bin/b\nSuccessExitStatus=24":  "keep the later commands from running",
		"stray":                                   "not KEY=value",
	} {
		importService(t, "ExecStart=/bin/a\n"+lines).wantDisabled("a", reason)
	}
	importFolder(t, map[string]string{"a.timer": daily + "Unit=b.target"}).wantDisabled("a", "it starts b.target")
	importFolder(t, map[string]string{"a@.timer": daily, "a@.service": "[Service]\nExecStart=/bin/a %i"}).wantDisabled("a", "it is a template")
}

func TestServicesThatRunWithANote(t *testing.T) {
	for lines, note := range map[string]string{
		"TimeoutStartSec=5":        "the limit that TimeoutStartSec sets on the start",
		"SuccessExitStatus=24":     "are not carried: SuccessExitStatus",
		"EnvironmentFile=/nowhere": "/nowhere cannot be read here (no such file or directory)",
	} {
		r := importService(t, "ExecStart=/bin/a\n"+lines)
		r.wantNote(note)
		equal(t, r.jobs["a"].Disabled, false)
	}
}

func TestTimersOfOneServiceAreOneJob(t *testing.T) {
	const timer = "[Timer]\nUnit=backup.service\n"
	write(t, map[string]string{
		"day.timer":      timer + "OnCalendar=daily\nRandomizedDelaySec=5m",
		"month.timer":    timer + "OnCalendar=monthly\nOnCalendar=daily\nPersistent=true\nRandomizedDelaySec=1m",
		"mains.timer":    timer + "OnCalendar=hourly\n[Unit]\nConditionACPower=true",
		"backup.service": "[Service]\nExecStart=/bin/backup",
	})
	for _, paths := range [][]string{{"."}, {"month.timer", "mains.timer", "day.timer"}} {
		r := importPaths(t, importer.Options{}, paths...)
		equal(t, r.names, []string{"backup", "mains"})
		job := r.jobs["backup"]
		equal(t, slices.Sorted(slices.Values(job.Schedule)), []string{"OnCalendar=daily", "OnCalendar=monthly"})
		equal(t, []any{job.Disabled, string(job.CatchUp), job.CatchUpWindow, job.Jitter}, []any{false, "", 366 * 24 * time.Hour, time.Minute})
		r.wantNote("starts the same service as")
		r.wantNote("only some of its timers are Persistent")
		r.wantNote("differ in RandomizedDelaySec")
		r.wantDisabled("mains", "ConditionACPower")
	}
}

func TestEnvironmentFilesThatWouldBeReadDifferently(t *testing.T) {
	const same = "# it's a comment\r\n\n A = a  b \r\nB='a\\n\n#b'\nC=\"a \\\"b\\\" \\\\ $c\"\nD=\nE=a#b'c'\n"
	for text, reason := range map[string]string{
		same:                       "",
		same + "PASS=hunter2 #def": "another value: PASS\n",
		`RE="hunter2\nb\d"`:        "another value: RE\n",
		`W=hunter2\ b`:             "another value: W\n",
		"A=a\\\nhunter2=":          "another value: A\n",
		`A="a" #hunter2`:           "another value: A\n",
		"A=a\n; hunter2":           "line 2: expected NAME=value",
		"export A=hunter2":         "a line that systemd ignores",
		"A: hunter2":               "a line that systemd ignores",
	} {
		const etc = "etc/systemd/system/"
		r := importFolder(t, map[string]string{etc + "a.timer": daily, etc + "a.service": "[Service]\nExecStart=/bin/a\nEnvironmentFile=/.env", ".env": text})
		if r.wantNote(reason); r.jobs["a"].Disabled != (reason != "") || strings.Contains(r.yaml+r.summary, "hunter2") {
			t.Errorf("%q gave\n%s", text, r.yaml)
		}
	}
}

func TestWhatSystemctlCatPrints(t *testing.T) {
	const (
		timer   = "# /etc/systemd/system/a.timer\n" + daily
		service = "# /etc/systemd/system/a.service\n[Service]\nExecStart=/bin/a\n"
		dropIn  = "# /etc/systemd/system/a.service.d/b.conf\n[Service]\nExecStart=\nExecStart=/bin/b 1%%\n"
	)
	write(t, map[string]string{"a.txt": timer + service + dropIn, "b.txt": timer + "[Service]\nExecStart=/bin/a %i"})
	r := importPaths(t, importer.Options{}, "a.txt", "b.txt")
	equal(t, []any{r.command("a").Args, r.jobs["a"].Disabled}, []any{[]string{"/bin/b", "1%"}, false})
	r.wantDisabled("b", "ExecStart has %i")

	for _, text := range []string{timer + service + timer + service, timer + service + dropIn + service, daily + daily + "[Service]\nExecStart=/bin/a"} {
		if _, err := importer.Import([]string{"-"}, importer.Options{Stdin: strings.NewReader(text)}); err == nil || !strings.Contains(err.Error(), "several timers or services") {
			t.Errorf("%q: %v", text, err)
		}
	}
}
