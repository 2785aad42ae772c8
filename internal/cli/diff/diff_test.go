package diff_test

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/solocron/solocron/internal/cli/config"
	"github.com/solocron/solocron/internal/cli/diff"
	"github.com/solocron/solocron/internal/outline"
	"github.com/solocron/solocron/scheduler"
)

var now = time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func read(text string) *outline.Outline {
	loaded := must(config.Parse("config.yaml", []byte(text), config.Options{Expand: func(string) bool { return false }}))
	return must(loaded.Source.Outline())
}

// served is an outline as a replica gives it.
func served(text string) (o *outline.Outline) {
	if err := json.Unmarshal(must(json.Marshal(read(text))), &o); err != nil {
		panic(err)
	}
	return o
}

func printed(r diff.Report) string {
	var text strings.Builder
	return must(&text, r.Print(&text)).String()
}

func job(settings string) string {
	return "calendars: {off: {dates: [2030-06-01]}}\njobs: {a: {command: x, " + settings + "}}\n"
}

func TestAReport(t *testing.T) {
	before := `
replica: {max_running: 8}
jobs:
  backup: {schedule: 0 2 * * *, command: dump, env: {A: "1", B: "2"}}
  old: {command: tidy}
  same: {command: a}`
	after := `
log: {level: debug}
jobs:
  backup: {schedule: 0 3 * * *, command: dump -v, env: {A: "1", C: "${C}"}, retries: 2}
  new: {command: tidy, timeout: 60s}
  same: {command: a}`
	live := []scheduler.JobStatus{{Name: "backup", State: scheduler.StateRunning}}
	want := `~ job backup (running)
    ~ command: changed (hidden)
    - env.B: (hidden)
    + env.C: ${C}
    ~ retries: 0 -> 2
    ~ schedule: [0 2 * * *] -> [0 3 * * *]
    next ticks before: 2030-01-01T02:00:00Z, 2030-01-02T02:00:00Z, 2030-01-03T02:00:00Z
    next ticks after:  2030-01-01T03:00:00Z, 2030-01-02T03:00:00Z, 2030-01-03T03:00:00Z
    a run in progress goes on as it began; queued work is kept, and runs with the new settings
    the new times count from the change, so a period can get a tick under both, or under neither

+ job new
    + command: (hidden)
    + timeout: 1m
    it has the task of old, but none of that job's history, pause, queue and stored schedules, and can start while that still runs unless they share a lock

- job old
    a run in progress goes on; queued work is canceled unless the job is back within 1h
    its history and its pause are kept for 30 days

~ log.level: info -> debug
~ replica.max_running: 8 -> 256
needs a restart: replica.max_running
Jobs: 1 added, 1 removed, 1 changed. Other settings: 2 changed.
`
	if got := printed(diff.Compare(read(before), read(after), live, now)); got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
}

func TestAnotherWayToWriteTheSameIsNoDifference(t *testing.T) {
	before := `jobs: {a: {command: x, schedule: "@daily", timeout: 60s, env: {A: b}}}`
	after := `
replica: {drain: 15s}
x-env: &env {A: "b"}
defaults: {timeout: 1m, env: *env}
jobs:
  a: {schedule: ["@daily"], command: "x", overlap: skip, lock: a, timezone: UTC} # a comment`
	for _, old := range []*outline.Outline{read(before), served(before)} {
		if r := diff.Compare(old, read(after), nil, now); r.Different {
			t.Error(printed(r))
		}
	}
}

func TestNoSecretIsShownAndEachChangeToOneIsSeen(t *testing.T) {
	for _, text := range []string{
		job("env: {A: %s}"), job("secrets: {A: %s}"), job("stdin: %s"), job("cleanup: [undo, %s]"), job(`env: {A: "${A:-%s}"}`),
		job("ping: https://a:%s@example.com"), job("ping: https://example.com/%s"), job("ssh: {host: a, args: [-oSetEnv=A=%s]}"),
		job("container: {image: a, args: [--env=A=%s]}"), job("container: {image: a, engine: [docker, %s]}"),
		job("kubernetes: {image: a, guardian_image: b, pod: {containers: [{env: [{name: A, value: %s}]}]}}"),
		job("kubernetes: {image: a, guardian_image: b, kubectl: [kubectl, --token=%s]}"),
		"jobs: {a: {command: login %s}}", "jobs: {a: {http: {url: 'https://a:%s@example.com'}}}",
		"jobs: {a: {http: {url: 'https://example.com', headers: {A: %s}}}}", "jobs: {a: {http: {url: 'https://example.com', json: {a: %s}}}}",
		job("") + "redis: {url: 'redis://:%s@db'}", job("") + "redis: {password: %s}", job("") + "http: {token: %s}",
		job("") + "access: [{name: ci, token: %s, allow: [read]}]", job("") + "notifiers: {a: {slack: 'https://example.com/%s'}}",
		job("") + "notifiers: {a: {pagerduty: %s}}", job("") + "notifiers: {a: {webhook: {url: 'https://example.com', json: {on: %s}}}}",
		job("") + "notifiers: {a: {email: {url: 'smtp://a:%s@mail', from: a@example.com, to: b@example.com}}}",
	} {
		before, after := fmt.Sprintf(text, "hunter2hunter2hunter2"), fmt.Sprintf(text, "hunter3hunter3hunter3")
		files, replica := diff.Compare(read(before), read(after), nil, now), diff.Compare(served(before), read(after), nil, now)
		if !files.Different || !replica.Different && len(replica.Notes) == 0 {
			t.Errorf("%s: the change is not seen", text)
		}
		all := string(must(json.Marshal(read(before))))
		for _, r := range []diff.Report{files, replica, diff.Compare(read("jobs: {}"), read(after), nil, now)} {
			all += printed(r) + string(must(json.Marshal(r)))
		}
		if strings.Contains(all, "hunter") {
			t.Errorf("%s: a secret is in\n%s", text, all)
		}
	}
}

func TestWhatIsTold(t *testing.T) {
	const daily, service, stored = `schedule: "@daily", `, `schedule: "@always", `, "each: stored, "
	for _, tt := range []struct{ before, after, want string }{
		{job(daily), job("schedule: 0 0 * * *"), "no tick of the next year moves"},
		{job(daily), job(daily + "timezone: Asia/Tokyo"), "after:  2030-01-02T00:00:00+09:00"},
		{job(daily), job(daily + `timezone: "${ZONE}"`), "they depend on a variable"},
		{job(daily), job(daily + "enabled: false"), "after:  none\n    a run in progress goes on, and is not retried"},
		{job(`schedule: "* * * * * *"`), job(`schedule: "* * * * * *", except: [off]`), "the first that it loses is 2030-06-01T00:00:00Z"},
		{job(daily + "except: [off]"), strings.Replace(job(daily+"except: [off]"), "06-01", "07-01", 1), "the first that it gains is 2030-06-01T00:00:00Z"},
		{job(daily + "each: [x]"), job("schedule: H * * * *, each: [x]"), "each instance's name picks its own"},
		{job(`timeout: "${A}"`), job(`timeout: "${B}"`), "~ timeout: ${A} -> ${B}"},
		{job(""), job("notify_on: []"), "-> []"},
		{job(""), job("env: {A: ''}"), "+ env.A"},
		{job(""), job("history: 5, output_limit: 0"), "its history is cut down to the newest 5\n    the output of past runs is cut down"},
		{job("history: 400d"), job("history: 30d"), "its history is cut down to the last 30d, and the newest 100 whatever"},
		{job("history: 5000"), job("history: 1d"), "to the last 1d, and the newest 100 whatever their age\n    the output of past runs is deleted"},
		{job("history: 5000"), job("history: 1d, output_history: 5000"), "with the new settings\n\nJobs"},
		{job("history: 1d, output_history: 500"), job("history: 1d, output_history: 200"), "to the last 1d, and the newest 200"},
		{job("history: 400d"), job("history: 500"), "only the newest 500, though each record that it has now lasts until it is 400d old"},
		{job("history: 1000"), job("history: 1000, output_history: 1"), "the output of past runs is deleted, but for the newest 1\n"},
		{job("history: 30d"), job("history: 400d"), "with the new settings\n\nJobs"},
		{job(""), job("history: 1d"), "with the new settings\n\nJobs"},
		{job(""), job(`history: "${KEEP}"`), "a variable decides whether its history"},
		{job("history: 400d"), "jobs: {}", "each record of its history is kept until it is 400d old"},
		{job("cleanup: undo"), job(""), "a cleanup that is owed is given up"},
		{job(""), job("lock: b"), "holds the old lock"},
		{job(service), job(service + "overlap: skip"), "the service is restarted, since its text"},
		{job(service), job(daily), "the service is stopped"},
		{job("each: [x, y]"), job("each: [z, y]"), "instances removed: 1"},
		{job(""), job("each: replica"), "both forms can run"},
		{job(stored), "jobs: {}", "its stored schedules stay in Redis"},
		{job(stored), job(stored + "timezone: Asia/Tokyo"), "keep their zone"},
		{job(stored), job(stored + "params: {p: {required: true}}"), "runs fail if it lacks a required param"},
		{job(stored), job(stored + "except: [off]"), "each stored schedule has its own"},
		{job(""), job("") + "redis: {namespace: b}", "needs a restart: redis.namespace\nnote: another Redis or namespace"},
		{job(""), job("") + "replica: {labels: {a: b}}", "needs a restart: replica.labels.a\n"},
		{job(""), job("") + "http: {tls: {cert_file: a, key_file: b}}", "needs a restart: http.tls\n"},
	} {
		for _, old := range []*outline.Outline{read(tt.before), served(tt.before)} {
			if got := printed(diff.Compare(old, read(tt.after), nil, now)); !strings.Contains(got, tt.want) {
				t.Errorf("from\n%sto\n%s\nthere is no %q in\n%s", tt.before, tt.after, tt.want, got)
			}
		}
	}
}

func TestAReplicaTellsOnlyThatAHiddenValueHasChanged(t *testing.T) {
	for settings, want := range map[string]string{
		"stdin: b":              "~ command or stdin: changed (hidden)",
		"stdin: a, env: {A: b}": "does not tell whether these change too: command, stdin",
	} {
		if got := printed(diff.Compare(served(job("stdin: a")), read(job(settings)), nil, now)); !strings.Contains(got, want) {
			t.Errorf("there is no %q in\n%s", want, got)
		}
	}
}

func TestANewRuleLeavesTheOthersAlone(t *testing.T) {
	const rule = "{name: %s, token: '${%[1]s}', allow: [read]}"
	r := diff.Compare(read(job("")+fmt.Sprintf("access: ["+rule+"]", "b")), read(job("")+"access: ["+fmt.Sprintf(rule, "a")+","+fmt.Sprintf(rule, "b")+"]"), nil, now)
	if len(r.Settings) != 3 || len(r.Restart) > 0 || slices.ContainsFunc(r.Settings, func(s diff.Setting) bool { return !strings.HasPrefix(s.Key, "access.a.") }) {
		t.Error(printed(r))
	}
}
