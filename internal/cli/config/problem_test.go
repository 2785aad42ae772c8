package config

import (
	"errors"
	"fmt"
	"strings"
	"testing"
)

// wantProblems demands one problem for each text, in order, that contains it.
func wantProblems(t *testing.T, err error, want ...string) {
	t.Helper()
	problems, _ := errors.AsType[Problems](err)
	ok := len(problems) == len(want)
	for i := 0; ok && i < len(want); i++ {
		ok = strings.Contains(problems[i].String(), want[i])
	}
	if !ok {
		t.Errorf("got:\n%v\nwant:\n%s", err, strings.Join(want, "\n"))
	}
}

// withLine is a config whose fourth line is a job's setting, at column 5.
func withLine(line string) string {
	return "jobs:\n  a:\n    command: x\n    " + line + "\n  b:\n    command: y\n"
}

func withTask(line string) string { return "jobs:\n  a:\n    " + line + "\n" }

var badConfigs = []struct{ text, want string }{
	{"", "1:1: the file is empty"},
	{"# only this\n---\n", "the file is empty"},
	{"jobs:\n", "there are no jobs"},
	{"redis: {url: embedded}\n", "there are no jobs"},
	{"jobs: {}\n---\njobs: {}\n", "2:1: a second document"},
	{"- a\n", "not a list"},
	{"jobs:\n  - name: a\n", `2:3: jobs: expected "key: value" lines, with a space after each colon, not a list`},
	{"job: {}\n", `1:1: unknown key "job"; did you mean "jobs"?`},
	{"jobs:\n\ta: {}\n", "2:1: YAML is indented with spaces"},
	{"jobs: {}\n# caf\xe9\n", "2:6: this is not UTF-8"},
	{"jobs: {}\nredis:\n  url:\u00a0embedded\n", "3:3: redis: a no-break space"},
	{withLine("timeout:\u00a05s"), "4:13: this is a no-break space"},
	{withTask("schedule:\u00a0x\n    command: y"), "3:14: this is a no-break space"},
	{"```yaml\njobs: {}\n```\n", "1:1: remove this Markdown fence"},
	{"jobs: {}\n\x00", "2:1: remove the control character"},
	{"jobs:\n  a: {command: x}\n  a: {command: y}\n", `3:3: "a" is given twice: first on line 2`},
	{"jobs: {a b: {command: x}}", "1:8: jobs.a b: a job's name may hold"},
	{"x-a: &a {b: *a}\njobs: {}", "inside its own anchor"},
	{"x-a: &a {}\nx-b: {<<: *a, [k]: v}\njobs: {}", "2:15: a key must be plain text"},
	{"jobs: {<<: 3}", "<< takes a mapping"},
	{"jobs: {}\nhttp: {listen: 7676}", "2:16: http.listen: \"7676\" is not an address"},
	{"jobs: {}\nhttp: {external_url: example.com}", "must be an http://"},
	{"jobs: {}\nredis: {url: 'ftp://a'}", "2:14: redis.url:"},
	{"jobs: {}\nredis: {url: 'a:1', tls: {ca_file: ca}}", "2:26: redis.tls: is set, but the URL does not use TLS"},
	{"jobs: {}\nredis: {tls: {key_file: key}}", "2:14: redis.tls: needs both"},
	{"jobs: {}\nredis: {namespace: ''}", "2:20: redis.namespace:"},
	{"jobs: {}\ndefaults: {schedule: '@daily'}", `2:12: defaults: unknown key "schedule" here: each job has its own`},
	{"jobs: {}\ntimezone: UTC", `2:1: unknown key "timezone" here: it goes in a job, or under "defaults"`},
	{withTask("http: {url: 'http://a', timeout: 5s}"), `3:29: jobs.a.http: unknown key "timeout" here: it is the job's`},
	{"jobs: {}\nnotifiers: {a: {}}", "needs exactly one of slack"},
	{"jobs: {}\nnotifiers: {a: {slack: nonsense}}", "2:24: notifiers.a:"},
	{"jobs: {}\nnotifiers:\n  a: {slack: ${URL}}", "3:14: inside [ ] or { }, a variable needs quotes"},
	{withLine("schedule: */5 * * * *"), "4:15: a value that starts with * needs quotes"},
	{withLine("schedule: * * * * *"), "4:15: a value that starts with * needs quotes"},
	{withLine("schedule: @daily"), "4:15: a value that starts with @ needs quotes"},
	{withLine("schedule: 0 0 31 2 *"), "4:15: jobs.a.schedule:"},
	{withLine("schedule: ['@daily', '61 * * * *']"), "4:26: jobs.a.schedule:"},
	{withLine("schedule: [0 1 * * 1,2]"), "put each schedule in quotes"},
	{withLine("schedule:"), "has no value"},
	{withLine("shedule: '@daily'"), `4:5: jobs.a: unknown key "shedule"; did you mean "schedule"?`},
	{withLine("timezone: Mars/Base"), "4:15: jobs.a.timezone:"},
	{withLine("timeout: 30"), "4:14: jobs.a.timeout: \"30\" needs a unit: write 30s"},
	{withLine("retries: 1.9"), "not a whole number"},
	{withLine("history: 1y"), "neither a count of records, such as 100, nor a duration"},
	{withLine("history: 0s"), "neither a count"},
	{withLine("output_history: 10001"), "to 10000"},
	{"defaults: {history: 400d}\njobs: {a: {command: x, each: stored}}", "under each: stored it is a count"},
	{"jobs: {a: {command: x, each: stored, output_history: 1}}", "every record keeps its output"},
	{withLine("history: 0"), "not a whole number of 1 or more"},
	{withLine("lock_ttl: 0s"), "must be longer than 0s"},
	{withLine("lock_ttl: 500ms"), "4:15: jobs.a.lock_ttl: must be from 1s"},
	{withLine("output_limit: 1,5MB"), "not a size"},
	{withLine("enabled: maybe"), "not true or false"},
	{withLine("overlap: que"), `did you mean "queue"?`},
	{withLine("notify: [ops]"), `4:14: jobs.a.notify: there is no "ops"`},
	{withLine("notify_on: [failure, failures]"), `4:26: jobs.a.notify_on: unknown value`},
	{withLine("then: [b, c]"), `4:15: jobs.a.then: there is no job "c"`},
	{withLine("then: a"), "makes a cycle"},
	{withLine("env: [A=b]"), "not a list"},
	{withLine("user: ${NOT_SET_}"), "the variable NOT_SET_ is not set"},
	{withLine("user: ${file:/no/such/file}"), "cannot read ${file:/no/such/file}"},
	{withTask("http: {url: 'http://a/${SOLOCRON_DATE}'}"), "SOLOCRON_DATE is known only to a run"},
	{withLine("env: {A: '${SOLOCRON_PARENT_JOB}'}"), "SOLOCRON_PARENT_JOB is known only to a run"},
	{withLine("env: {A: '${SOLOCRON_PARENT_RUN_ID}'}"), "SOLOCRON_PARENT_RUN_ID is known only to a run"},
	{withLine("env: {A: '${SOLOCRON_PARENT_STATUS}'}"), "SOLOCRON_PARENT_STATUS is known only to a run"},
	{withLine("user: ${A"), "needs its }"},
	{withLine("user: ${A:?}"), "a variable is ${NAME}"},
	{withLine("func: report"), "2:3: jobs.a: needs exactly one of command, http and func"},
	{withLine(" timeout: 1s"), "not valid YAML"},
	{withTask("command: ! grep x file"), `3:14: YAML takes a leading "!" for a tag`},
	{"jobs:\r\n  é: {command: ! grep x}\r\n", `2:16: YAML takes a leading "!"`},
	{withTask("command: !grep x"), `3:14: YAML takes a leading "!" for a tag`},
	{withTask("command: echo note: done"), `3:14: a value with ": " in it needs quotes`},
	{withTask("command: [ -f x ] && y"), "3:14: this value goes on after"},
	{withTask(`command: "$HOME/bin/x" now`), "3:14: this value goes on after"},
	{withTask(`command: "grep \d"`), "use single quotes"},
	{withTask("command: ''"), "command is empty"},
	{withTask("command: []"), "command is empty"},
	{withTask("comand: x"), `did you mean "command"?`},
	{withTask("func: reprot"), `no function "reprot"; did you mean "report"?`},
	{withTask("http: {url: example.com}"), "must start with http://"},
	{withTask("http: {url: 'http://a', expect_status: 999}"), "999"},
	{withTask("{http: {url: 'http://a'}, user: www}"), "user is for a command"},
}

func TestErrors(t *testing.T) {
	for _, c := range badConfigs {
		t.Run(c.want, func(t *testing.T) {
			_, err := Parse("config.yaml", []byte(c.text), withReport)
			wantProblems(t, err, c.want)
		})
	}
}

func TestAllErrorsAtOnceAndEachOnce(t *testing.T) {
	_, err := Parse("c.yaml", []byte(`defaults: {timezone: Nowhere}
x-bad: &bad {timeout: 5}
jobs:
  a: {<<: *bad, command: x, schedule: nonsense}
  b: {<<: *bad, command: x, colour: red}
  c: {retries: many}
log: {level: loud}`), Options{})
	wantProblems(t, err, "c.yaml:1:22:", "c.yaml:2:23:", "c.yaml:4:39:", "c.yaml:5:29:", "c.yaml:6:3: jobs.c: needs exactly one", "c.yaml:6:16:", "c.yaml:7:14:")
}

func TestLimits(t *testing.T) {
	bomb := "jobs: {}\nx-0: &a0 [lol]\n"
	for i := range 30 {
		bomb += fmt.Sprintf("x-%d: &a%[1]d [*a%d, *a%[2]d, *a%[2]d]\n", i+1, i)
	}
	crowd := []byte("jobs:\n")
	for i := range MaxJobs + 1 {
		crowd = fmt.Appendf(crowd, " %d:\n", i)
	}
	for want, text := range map[string]string{
		"aliases and defaults written out": bomb, "at most 32 MiB": strings.Repeat("#", MaxSize+1), "at most 100000 jobs": string(crowd),
	} {
		_, err := Parse("config.yaml", []byte(text), Options{})
		wantProblems(t, err, want)
	}
}

// shared returns a config whose jobs each alias one list of n items.
func shared(jobs int, job string, n int, item string) []byte {
	text := []byte("x-a: &a\n")
	for i := range n {
		text = fmt.Appendf(text, "  "+item+"\n", i)
	}
	text = append(text, "jobs:\n"...)
	for i := range jobs {
		text = fmt.Appendf(text, "  j%d: %s\n", i, job)
	}
	return text
}

func TestASmallFileCannotMultiplyItself(t *testing.T) {
	inherited := append(shared(3000, "{command: x}", 3000, "V%d: x"), "defaults: {env: *a}"...)
	for _, text := range [][]byte{shared(3000, "*a", 3000, "k%d: x"), inherited} {
		_, err := Parse("config.yaml", text, Options{})
		wantProblems(t, err, "the most for one of its size")
	}

	_, err := Parse("config.yaml", shared(100, "*a", 100, "k%d: x"), Options{})
	if problems, _ := errors.AsType[Problems](err); len(problems) != 101 || !strings.Contains(err.Error(), "gave up here") {
		t.Errorf("want each of 100 keys once and then the end, got:\n%v", err)
	}

	c := mustParse(t, string(shared(50, "{command: x, schedule: *a}", 50, "- '*/1%02d * * * *'")))
	equal(t, len(c.Warnings), 50)
}

// Each value of a full config in turn comes from a variable that holds a secret.
func TestNoErrorShowsAVariable(t *testing.T) {
	failures := 0
	for _, secret := range []string{"hunter2", "hunter2 \n\x01://%", "hunter2://hunter2:hunter2@hunter2:hunter2/?hunter2", "87654"} {
		t.Setenv("SECRET", secret)
		for text := range eachValueReplaced(t, `"${SECRET}"`) {
			if _, err := Parse("config.yaml", text, withReport); err != nil {
				failures++
				if strings.Contains(err.Error(), secret[:5]) {
					t.Errorf("the secret is in: %v", err)
				}
			}
		}
	}
	if failures < 100 {
		t.Errorf("only %d configs were refused", failures)
	}
}

func TestUnexpandedVariablesAreNotChecked(t *testing.T) {
	for text := range eachValueReplaced(t, `"${NOT_SET_}"`) {
		if _, err := Parse("config.yaml", text, Options{Funcs: withReport.Funcs, Expand: expandNothing}); err != nil {
			t.Error(err)
		}
	}
}
