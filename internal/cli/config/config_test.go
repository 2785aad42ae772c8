package config

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/text/encoding/unicode"

	"github.com/solocron/solocron/jobs"
	"github.com/solocron/solocron/scheduler"
)

var withReport = Options{Funcs: map[string]jobs.Func{"report": func(context.Context, jobs.Run) error { return nil }}}

func mustParse(t *testing.T, text string) *Config {
	t.Helper()
	c, err := Parse("config.yaml", []byte(text), withReport)
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func equal[T any](t *testing.T, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got  %+v\nwant %+v", got, want)
	}
}

// writeFiles makes a directory of files, given as path and text, and moves into it.
func writeFiles(t *testing.T, files map[string]string) {
	t.Helper()
	t.Chdir(t.TempDir())
	for path, text := range files {
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
}

const everySetting = `
x-quick: &quick {timeout: 5s, retries: 9}
redis:
  url: rediss://db:6380
  namespace: shop
  username: cron
  password: p@ss
  wait_replicas: 1
  durable: true
  mute_warnings: [persistence]
  tls: {ca_file: /ca, cert_file: /cert, key_file: /key}
http: {listen: off, token: all, read_token: some, external_url: "https://ops.example.com/cron"}
replica: {name: one, labels: {zone: a}, max_running: 3, drain: 1m}
log: {level: warn, format: text, output: false}
audit_limit: 50
calendars:
  closed: {country: NO, dates: [2030-12-24, 2030-12-27..2030-12-31], schedule: "0 22 * * SAT", for: 4h}
notifiers:
  chat: {slack: "https://example.com/slack"}
  hook: {webhook: "https://example.com/hook"}
  mail: {email: {url: "smtp://example.com", from: a@example.com, to: [b@example.com]}}
defaults: {timezone: Europe/Oslo, env: {A: default, B: default}, notify: [chat, mail]}
jobs:
  all:
    <<: *quick
    description: Everything.
    enabled: false
    schedule: ["30 2 * * *", "@every 90s"]
    command: echo "${HOME}"
    shell: [bash, -c]
    dir: /srv
    env: {B: 010, C: 1.10, D: true, E: ""}
    env_file: /env
    user: www
    stdin: ${HOME}
    jitter: 2s
    stop_grace: 3s
    lock: shared
    lock_ttl: 4s
    overlap: replace
    catch_up: none
    catch_up_window: 2d
    retries: 2
    backoff: 6s
    run_on: {zone: a}
    then: [call]
    notify: []
    notify_on: [failure]
    expect_success_every: 1d1h
    ping: https://example.com/ping
    history: 7
    output_history: 4
    output_limit: 1MiB
  call:
    http: {url: "https://example.com", method: PUT, headers: {A: b}, body: hi, expect_status: [200, 404]}
  list: {command: [ls, -l, 1.10]}
  go: {func: report}
  dated: {command: x, except: [weekends], shift: later}
`

func TestEverySetting(t *testing.T) {
	c := mustParse(t, everySetting)
	want := Settings{
		Redis{URL: "rediss://db:6380", Namespace: "shop", Username: "cron", Password: "p@ss", WaitReplicas: 1, Durable: true, MuteWarnings: []string{"persistence"}},
		HTTP{Listen: "off", Token: "all", ReadToken: "some", ExternalURL: "https://ops.example.com/cron"},
		Replica{"one", map[string]string{"zone": "a"}, 3, time.Minute},
		Log{"warn", "text", false},
		nil, 50,
	}
	want.Redis.TLS.CAFile, want.Redis.TLS.CertFile, want.Redis.TLS.KeyFile = "/ca", "/cert", "/key"
	equal(t, c.Settings, want)
	equal(t, c.Jobs[0], scheduler.Job{
		Name: "all", Description: "Everything.", Disabled: true,
		Task: jobs.Command{
			Script: `echo "${HOME}"`, Shell: []string{"bash", "-c"}, Dir: "/srv", EnvFile: "/env", User: "www", Stdin: "${HOME}",
			Env: map[string]string{"A": "default", "B": "010", "C": "1.10", "D": "true", "E": ""},
		},
		Schedule: []string{"30 2 * * *", "@every 90s"}, Timezone: "Europe/Oslo", Jitter: 2 * time.Second,
		Timeout: 5 * time.Second, StopGrace: 3 * time.Second, Lock: "shared", LockTTL: 4 * time.Second,
		Overlap: "replace", CatchUp: "none", CatchUpWindow: 48 * time.Hour, Retries: 2, Backoff: 6 * time.Second,
		RunOn: map[string]string{"zone": "a"}, Then: []string{"call"},
		Notify: map[string]scheduler.Notifier{}, NotifyOn: []scheduler.AlertKind{"failure"},
		ExpectSuccessEvery: 25 * time.Hour, Ping: "https://example.com/ping", History: 7, OutputHistory: 4, OutputLimit: 1 << 20,
		Revision: c.Jobs[0].Revision,
	})
	equal[jobs.Task](t, c.Jobs[1].Task, jobs.HTTP{URL: "https://example.com", Method: "PUT", Headers: map[string]string{"A": "b"}, Body: "hi", ExpectStatus: []int{200, 404}})
	equal[jobs.Task](t, c.Jobs[2].Task, jobs.Command{Args: []string{"ls", "-l", "1.10"}, Env: map[string]string{"A": "default", "B": "default"}})
	if job := c.Jobs[3]; job.Task.(jobs.Func) == nil || job.Notify["chat"] == nil || job.Notify["mail"] == nil {
		t.Errorf("the Go job lacks its function or a notifier: %+v", job)
	}
}

func TestZeroIsNotTheDefault(t *testing.T) {
	c := mustParse(t, "replica: {drain: 0s}\ndefaults: {timeout: 1h}\njobs: {a: {command: x, stop_grace: 0s, backoff: 0s, output_limit: 0, timeout: 0s}}")
	j := c.Jobs[0].WithDefaults()
	if c.Replica.Drain >= 0 || j.StopGrace >= 0 || j.Backoff >= 0 || j.OutputLimit >= 0 || j.Timeout != 0 {
		t.Errorf("drain %v, job %+v", c.Replica.Drain, j)
	}
}

func TestCatchUpAllOutranksAnInheritedOverlap(t *testing.T) {
	c := mustParse(t, "defaults: {overlap: skip}\njobs: {a: {command: x, catch_up: all}}")
	equal(t, c.Jobs[0].WithDefaults().Overlap, scheduler.OverlapQueue)
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(everySetting)
	want := mustParse(t, everySetting).Jobs[0]
	for _, text := range []string{
		"\ufeff" + everySetting, utf16, strings.ReplaceAll(everySetting, "\n", "\r\n"), strings.ReplaceAll(everySetting, "\n", " # note\n"),
		"---" + everySetting + "---\n", strings.TrimSpace(everySetting),
	} {
		equal(t, mustParse(t, text).Jobs[0], want)
	}
}

func TestVariables(t *testing.T) {
	writeFiles(t, map[string]string{"secret": "from a file\r\n"})
	t.Setenv("TEXT", "a: [b] # ${C}")
	t.Setenv("EMPTY", "")
	t.Setenv("TOKEN", "t")
	t.Setenv("COUNT", "3")
	c := mustParse(t, `
jobs:
  a:
    description: ${TEXT}, $${TEXT}
    retries: ${COUNT}
    command: x
    env: {A: "<${TEXT}>", B: "${EMPTY:-x}${UNSET_:-y}${EMPTY}", C: "$${TEXT} $TEXT $$", D: "${file:secret}"}
http: {token: "${TOKEN}"}
redis: {password: "${PASSWORD_:-}"}
`)
	equal[jobs.Task](t, c.Jobs[0].Task, jobs.Command{
		Script: "x", Withhold: []string{"TOKEN", "PASSWORD_"},
		Env: map[string]string{"A": "<a: [b] # ${C}>", "B": "xy", "C": "${TEXT} $TEXT $$", "D": "from a file"},
	})
	equal(t, c.Jobs[0].Description, "${TEXT}, ${TEXT}")
	equal(t, c.Jobs[0].Retries, 3)
}

func TestRevisionFollowsTheTextAlone(t *testing.T) {
	revision := func(text string) string { return mustParse(t, text).Jobs[0].Revision }
	const job = "jobs: {a: {command: x, env: {K: '${SECRET}'}}}"
	t.Setenv("SECRET", "one")
	first := revision(job)
	t.Setenv("SECRET", "two")
	equal(t, revision("# a comment\n"+strings.ReplaceAll(job, "'", `"`)), first)
	equal(t, revision("jobs: {a: {env: {K: '${SECRET}'}, command: x}}"), first)
	if revision(strings.Replace(job, "x", "y", 1)) == first || revision(job+"\ndefaults: {user: www}") == first {
		t.Error("a change of the task left the revision as it was")
	}
}

func TestInclude(t *testing.T) {
	writeFiles(t, map[string]string{
		"etc [1]/main.yaml":         "include: [jobs.d/*.yaml, jobs.d/a.yaml, '*.yaml']\ndefaults: {retries: 1, history: 5}",
		"etc [1]/jobs.d/a.yaml":     "defaults: {retries: 2}\njobs: {a: {command: x, then: b, env_file: env}}",
		"etc [1]/jobs.d/b.yaml":     "jobs: {b: {command: x}}",
		"etc [1]/jobs.d/.swap.yaml": "an editor's",
	})
	c, err := Load("etc [1]/main.yaml", Options{})
	if err != nil {
		t.Fatal(err)
	}
	equal(t, []int{len(c.Jobs), c.Jobs[0].Retries, c.Jobs[0].History, c.Jobs[1].Retries}, []int{2, 2, 5, 1})
	equal(t, c.Jobs[0].Task.(jobs.Command).EnvFile, filepath.FromSlash("etc [1]/jobs.d/env"))
}

func TestErrorsOfIncludedFiles(t *testing.T) {
	writeFiles(t, map[string]string{
		"main.yaml":  "include: [twice.yaml, empty.yaml, gone.yaml]\ndefaults: {lock_ttl: 1ms}\njobs: {a: {command: x, then: gone}}",
		"twice.yaml": "log: {}\njobs: {a: {command: x}, b: {command: x}}",
		"empty.yaml": "",
	})
	_, err := Load("main.yaml", Options{})
	wantProblems(t, err,
		"empty.yaml:1:1: the file is empty", "main.yaml:1:35: include: cannot read gone.yaml", "main.yaml:2:22: defaults.lock_ttl: must be",
		`twice.yaml:1:1: unknown key "log" here: only the main file`, `twice.yaml:2:8: jobs: "a" is given twice: first at main.yaml:3`)
}

func TestCheckShowsVariablesAsWritten(t *testing.T) {
	writeFiles(t, map[string]string{"config.yaml": `
defaults: {timeout: "${LIMIT}"}
jobs:
  a: {schedule: "${WHEN}", command: x, env: {K: "${SECRET}"}, dir: "${SECRET}", description: "${SECRET}"}
  b: {schedule: "30 2 * * *", timeout: 5s, http: {url: "https://me:hunter2@example.com/${SECRET}", body: "${SECRET}"}}
`})
	t.Setenv("SECRET", "hunter2")
	t.Setenv("LIMIT", "77s")
	t.Setenv("WHEN", "0 9 * * *")
	report, err := Check("config.yaml", Options{}, time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC))
	if err != nil {
		t.Fatal(err)
	}
	shown, _ := json.Marshal(report.Jobs)
	for _, want := range []string{`"timeout":"${LIMIT}"`, `"timeout":"5s"`, `"K":"${SECRET}"`, `"next_run":"2030-01-01T09:00:00Z"`, `"lock_ttl":"30s"`, "at 02:30", `"method":"POST"`} {
		if !strings.Contains(string(shown), want) {
			t.Errorf("%s is not in %s", want, shown)
		}
	}
	if strings.Contains(string(shown), "hunter2") {
		t.Errorf("a secret is in %s", shown)
	}
}

func TestSummaryHasEveryKey(t *testing.T) {
	writeFiles(t, map[string]string{"config.yaml": everySetting})
	report, err := Check("config.yaml", withReport, time.Now())
	if err != nil {
		t.Fatal(err)
	}
	shown, _ := json.Marshal(report.Jobs)
	for name := range jobKind.schema.Properties {
		if !strings.Contains(string(shown), `"`+name+`":`) {
			t.Errorf("no job shows %s", name)
		}
	}
}

func manyJobs(n int) []byte {
	text := []byte("defaults: {env: {A: b}, retries: 1}\njobs:\n")
	for i := range n {
		text = fmt.Appendf(text, "  job-%d:\n    schedule: \"%d %d * * *\"\n    command: /usr/local/bin/report --customer %[1]d\n    timeout: 5m\n", i, i%60, i%24)
	}
	return text
}

func BenchmarkParse(b *testing.B) {
	for _, n := range []int{10_000, MaxJobs} {
		b.Run(fmt.Sprint(n), func(b *testing.B) {
			text := manyJobs(n)
			var c *Config
			var err error
			for b.Loop() {
				if c, err = Parse("config.yaml", text, Options{}); err != nil {
					b.Fatal(err)
				}
			}
			heap := func() float64 {
				var stats runtime.MemStats
				runtime.GC()
				runtime.ReadMemStats(&stats)
				return float64(stats.HeapAlloc)
			}
			with := heap()
			runtime.KeepAlive(c)
			b.ReportMetric((with-heap())/float64(n), "retained-B/job")
			b.ReportMetric(float64(b.Elapsed().Microseconds())/float64(b.N*n), "µs/job")
		})
	}
}

func FuzzParse(f *testing.F) {
	f.Add(everySetting)
	f.Add("x-s: &s ['H 0 12 * * ? 2020', '0 0 9 ? * 6#3']\ndefaults: {expect_success_every: 1h, env: {A: ~/a}}\n" +
		"jobs: {a: {schedule: *s, command: a | b, then: b}, b: {timezone: Etc/GMT+8, http: {url: 'http://a', body: '{}'}}}")
	for _, c := range badConfigs {
		f.Add(c.text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if strings.Contains(text, "include") {
			return // it would read the files of whoever runs this
		}
		c, err := Parse("config.yaml", []byte(text), Options{Funcs: withReport.Funcs, Expand: expandNothing})
		if problems, ok := err.(Problems); ok { //nolint:errorlint // it is never wrapped
			if slices.ContainsFunc(problems, func(p Problem) bool { return p.Line < 1 || p.Column < 1 || p.Message == "" }) {
				t.Fatalf("a problem has no place or no cause: %v", err)
			}
		} else if faults := scheduler.Validate(c.Jobs); len(faults) > 0 && !strings.Contains(text, "$") {
			t.Fatalf("the scheduler refuses what was loaded: %v", faults[0])
		}
	})
}
