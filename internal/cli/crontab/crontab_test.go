package crontab_test

import (
	"bytes"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/solocron/solocron/internal/cli/config"
	"github.com/solocron/solocron/internal/cli/crontab"
	"github.com/solocron/solocron/jobs"
	"github.com/solocron/solocron/scheduler"
)

type result struct {
	yaml  string
	jobs  []scheduler.Job
	notes string
}

// convert gives the jobs as the loader reads them, which is what would run.
func convert(t *testing.T, text string, opts crontab.Options) result {
	t.Helper()
	yaml, notes, err := crontab.Convert("tab", []byte(text), opts)
	if err != nil {
		t.Fatal(err)
	}
	cfg, err := config.Parse("config.yaml", yaml, config.Options{})
	if err != nil {
		t.Fatalf("%v\n%s", err, yaml)
	}
	if cfg.Redis.URL != "" {
		t.Errorf("the config chooses the Redis %q", cfg.Redis.URL)
	}
	return result{string(yaml), cfg.Jobs, fmt.Sprintln(notes)}
}

func command(j scheduler.Job) jobs.Command { return j.Task.(jobs.Command) }

func TestCommands(t *testing.T) {
	for _, tc := range []struct{ text, script, stdin string }{
		{`date +\%F  `, "date +%F", ""},
		{`echo "50%" done`, `echo "50`, "\" done\n"},
		{`mail me%Hi,%%  100\% ${done}%`, "mail me", "Hi,\n\n  100% ${done}\n"},
		{`cat %%  indented`, "cat", "\n  indented\n"},
		{`echo a\\%b`, `echo a\\`, "b\n"},
		{`echo a\ `, `echo a\ `, ""},
		{`! grep -q "a: b" ${HOME}/x # why`, `! grep -q "a: b" ${HOME}/x # why`, ""},
		{"[ -f x ] &&\ttrue", "[ -f x ] &&\ttrue", ""},
		{"true", "true", ""},
		{"null", "null", ""},
		{"7z a b", "7z a b", ""},
		{"A=1 échó 日本", "A=1 échó 日本", ""},
	} {
		got := command(convert(t, "1 2 * * * "+tc.text, crontab.Options{}).jobs[0])
		if got.Script != tc.script || got.Stdin != tc.stdin {
			t.Errorf("%s: got %q with input %q, want %q with %q", tc.text, got.Script, got.Stdin, tc.script, tc.stdin)
		}
	}
}

func TestVariablesApplyBelow(t *testing.T) {
	r := convert(t, `
KEPT = " ${UNSET} $${X} "
EMPTY=
@daily first
SHELL=/bin/bash
HOME=/srv/${app}
CRON_TZ='Asia/Tokyo'
TZ=America/Lima
EMPTY=010
@daily second
`, crontab.Options{Timezone: "Europe/Oslo"})
	first, second := command(r.jobs[0]), command(r.jobs[1])
	if want := map[string]string{"KEPT": " ${UNSET} $${X} ", "EMPTY": ""}; !maps.Equal(first.Env, want) {
		t.Errorf("first env = %q, want %q", first.Env, want)
	}
	if first.Dir != "" || slices.Contains(first.Shell, "/bin/bash") || r.jobs[0].Timezone != "Europe/Oslo" {
		t.Errorf("later variables reached the first job:\n%s", r.yaml)
	}
	if second.Env["KEPT"] != first.Env["KEPT"] || second.Env["EMPTY"] != "010" || second.Env["TZ"] != "America/Lima" ||
		second.Shell[0] != "/bin/bash" || second.Dir != "/srv/${app}" || r.jobs[1].Timezone != "Asia/Tokyo" {
		t.Errorf("second job = %+v in %s", second, r.jobs[1].Timezone)
	}
	if strings.Contains(r.notes, "UTC") {
		t.Errorf("every job has a zone, yet: %s", r.notes)
	}
}

func TestUserColumn(t *testing.T) {
	r := convert(t, "17 *\t* * *\twww-data   report --all\n@weekly root rotate\n", crontab.Options{System: true})
	if got := command(r.jobs[0]); got.User != "www-data" || got.Script != "report --all" || r.jobs[0].Schedule[0] != "17 * * * *" {
		t.Errorf("got %+v at %q", got, r.jobs[0].Schedule)
	}
	if got := command(r.jobs[1]); got.User != "root" || got.Script != "rotate" {
		t.Errorf("got %+v", got)
	}
}

func TestDescriptions(t *testing.T) {
	r := convert(t, `# About the file.

## Costs ${PRICE},
# -----
#   at night
@daily a
@daily b
# A long preamble.
# m h  dom mon dow   command
@daily c
# The old way
#0 3 * * * d --password hunter2
# 2 copies
@daily d
`, crontab.Options{})
	var got []string
	for _, j := range r.jobs {
		got = append(got, j.Description)
	}
	if want := []string{"Costs ${PRICE}, at night", "", "", "2 copies"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestADisabledLineDescribesNoJob(t *testing.T) {
	for _, times := range []string{
		"0 2 L * *", "0 2 LW * *", "0 2 L-3 * *", "0 2 15W * *", "0 2 1,L * *", "0 2 ? * 1", "H 2 * * *", "H(0-29)/10 H * * *", "~ ~5 * * *", "-0 2 * * *", "-@daily",
	} {
		if r := convert(t, "#"+times+" curl -u a:hunter3 x\n@daily a\n", crontab.Options{}); strings.Contains(r.yaml, "hunter3") {
			t.Errorf("%s:\n%s", times, r.yaml)
		}
	}
	for _, prose := range []string{"1 2 Large files", "- 2 copies a day", "2 h 30 after the dump"} {
		if got := convert(t, "# "+prose+"\n@daily a\n", crontab.Options{}).jobs[0].Description; got != prose {
			t.Errorf("got %q, want %q", got, prose)
		}
	}
}

func TestMail(t *testing.T) {
	r := convert(t, `@daily a
MAILTO=ops@example.com, root
@daily b
MAILFROM=cron@example.com
@daily c
MAILTO=""
@daily d
`, crontab.Options{})
	var got [][]string
	for _, j := range r.jobs {
		got = append(got, slices.Collect(maps.Keys(j.Notify)))
	}
	if want := [][]string{nil, {"mail-1"}, {"mail-2"}, nil}; !reflect.DeepEqual(got, want) {
		t.Errorf("notifiers = %q, want %q", got, want)
	}
	for _, want := range []string{"[ops@example.com, root@localhost]", "from: cron@example.com"} {
		if !strings.Contains(r.yaml, want) {
			t.Errorf("no %q in:\n%s", want, r.yaml)
		}
	}
}

func TestNames(t *testing.T) {
	for text, want := range map[string]string{
		"/opt/bin/backup.sh >/dev/null 2>&1":                     "backup",
		"cd /app && nice -n 5 php artisan schedule:run":          "artisan-schedule-run",
		"test -x /bin/x || ( cd / && run-parts /etc/cron.daily)": "run-parts",
		"flock -n /run/a.lock python3 $APP/manage.py send_mail":  "manage-send-mail",
		"KEY=hunter2 curl https://example.com/hunter2":           "curl",
		"KEY='correct horse' dump":                               "job",
		"dump -p hunter":                                         "dump",
		"./отчёт":                                                "отчёт",
		"$RUN":                                                   "job",
		strings.Repeat("x", 200):                                 strings.Repeat("x", 48),
	} {
		name := convert(t, "@daily "+text, crontab.Options{}).jobs[0].Name
		if got := name[:strings.LastIndex(name, "-")]; got != want {
			t.Errorf("%s: named %s, want %s and a hash", text, name, want)
		}
	}
}

// Under run --crontab, a name that changed with a release would let a job
// overlap itself during the rollout.
func TestNamesLast(t *testing.T) {
	const want = "sync-4a12fb"
	for _, text := range []string{"@daily sync /a", "A=1\n@daily sync /b\n@hourly sync /a", "@weekly sync /a\n@daily sync /a"} {
		all := convert(t, text, crontab.Options{}).jobs
		if got := all[len(all)-1].Name; got != want {
			t.Errorf("%q: named %s, want %s", text, got, want)
		}
	}
}

func TestRepeatedCommands(t *testing.T) {
	r := convert(t, "0 9 * * 1-5 work\n0 11 * * 6 work\n0 9 * * 1-5 work\nDB=other\n@daily work\n", crontab.Options{})
	var got []string
	for _, j := range r.jobs {
		got = append(got, fmt.Sprintf("%s%q%s", strings.TrimPrefix(j.Name, r.jobs[0].Name), j.Schedule, command(j).Env["DB"]))
	}
	if want := []string{`["0 9 * * 1-5" "0 11 * * 6"]`, `-2["0 9 * * 1-5"]`, `-3["@daily"]other`}; !slices.Equal(got, want) {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestNotes(t *testing.T) {
	for text, want := range map[string]string{
		"@reboot start":                    "tab:2: @reboot is not carried",
		"MAILTO=a@example.com":             "tab:2: MAILTO is told of failures",
		"MAILTO=a b":                       "tab:2: entry 1 of MAILTO is not an email address",
		"TZ=Asia/Tokyo":                    "tab:2: as in cron, TZ",
		"RANDOM_DELAY=5":                   "tab:2: RANDOM_DELAY is not carried",
		"PATH=$PATH:/opt":                  "tab:2: as in cron, the $",
		"A=1 # one":                        "tab:2: as in cron, the #",
		"@daily date +%F":                  "tab:2: as in cron, the first %",
		`@daily echo \\`:                   "Debian's cron passes one",
		"@daily a":                         "tab: times are in UTC",
		"@daily a\n@hourly a":              "tab:3: the command is that of line 2",
		"@daily a\nA=1":                    "tab:3: as in cron, this value of A reaches only the lines below",
		"0 0 */2 * 1 a":                    "supercronic and Kubernetes fire when either does",
		"CRON_TZ=Etc/GMT-3":                "tab:2: Etc/GMT-3 is UTC+3",
		"# name: a\n\n@daily a":            "tab:2: this comment names no job: put it",
		"# name: a\n#@daily old\n@daily a": "tab:2: this comment names no job: put it",
		"# name: a/b\n@daily a":            "tab:2: this comment names no job: a name is",
		"# name: a\n@daily a\n@hourly a":   "tab:4: the command is that of line 3, but the name is not",
		"# @daily all turned off":          "tab: there are no jobs",
	} {
		if got := convert(t, "\n"+text, crontab.Options{}).notes; !strings.Contains(got, want) {
			t.Errorf("%s: no %q in %s", text, want, got)
		}
	}
}

func TestLinesOfOtherCrons(t *testing.T) {
	for _, tc := range []struct {
		line, schedule, note string
		system               bool
	}{
		{"-*/15 * * * * root true", "*/15 * * * *", "the leading -", true},
		{"-5 * * * * true", "5 * * * *", "the leading -", false},
		{"0 3 * * * -n true", "0 3 * * *", "options -n, -q and -s", false},
		{"0 3 * * * root -nq -s true", "0 3 * * *", "options -n, -q and -s", true},
		{"15~45 * * * * true", "15~45 * * * *", "name picks", false},
		{"~ * * * * true", "~ * * * *", "name picks", false},
		{"H H * * * true", "H H * * *", "name picks", false},
		{"0 0 31 2 * true", "", "has no schedule", false},
		{"0 0 31 2 * true\n@daily true\n0 0 30 2 * true", "@daily", "has no schedule", false},
		{"*/2 * * * * * * true", "*/2 * * * * * *", "the second first", false},
		{"0 3 1 1 * 2030 true", "0 0 3 1 1 * 2030", "read as the year", false},
	} {
		r := convert(t, "H = 1\n"+tc.line, crontab.Options{System: tc.system})
		if len(r.jobs) != 1 || strings.Join(r.jobs[0].Schedule, ";") != tc.schedule || command(r.jobs[0]).Script != "true" || !strings.Contains(r.notes, tc.note) {
			t.Errorf("%s: want the schedule %q and a note with %q, got:\n%s%s", tc.line, tc.schedule, tc.note, r.yaml, r.notes)
		}
	}
}

// April has a 30th and no 31st, so each job's own name decides whether it has a tick.
func TestANameThatPicksADateThatNeverComes(t *testing.T) {
	var text strings.Builder
	for i := range 20 {
		fmt.Fprintf(&text, "0 0 30~31 4 * report %d\n", i)
	}
	r := convert(t, text.String(), crontab.Options{})
	off := strings.Count(r.notes, "has no schedule")
	if on := strings.Count(r.notes, "name picks"); on == 0 || off == 0 || on+off != len(r.jobs) {
		t.Errorf("%d jobs have a schedule and %d have none:\n%s", on, off, r.yaml)
	}
}

func TestDoubtsOfTheUserColumn(t *testing.T) {
	t.Setenv("PATH", t.TempDir())
	for _, tc := range []struct {
		command, want string
		system        bool
	}{
		{"app /usr/bin/true", "give --system", false},
		{"app cd /srv && make", "give --system", false},
		{"python3 job.py", "leave --system out", true},
		{"python3 /srv/job.py", "", false},
		{"cd /srv && make", "", false},
		{"pg_dump app", "", false},
		{"root /usr/bin/true", "", true},
	} {
		notes := convert(t, "0 3 * * * "+tc.command, crontab.Options{System: tc.system}).notes
		if !strings.Contains(notes, tc.want) || strings.Contains(notes, "--system") != (tc.want != "") {
			t.Errorf("%s: want %q, got %s", tc.command, tc.want, notes)
		}
	}
}

func TestACommentFixesTheName(t *testing.T) {
	r := convert(t, `# Nightly.
# name: backup
@daily dump --new
#name: backup
@weekly dump --new
# name: sync-4a12fb
@daily sync /b
@daily sync /a
`, crontab.Options{})
	var got []string
	for _, j := range r.jobs {
		got = append(got, fmt.Sprintf("%s%q%s", j.Name, j.Schedule, j.Description))
	}
	if want := []string{`backup["@daily" "@weekly"]Nightly.`, `sync-4a12fb["@daily"]`, `sync-4a12fb-2["@daily"]`}; !slices.Equal(got, want) {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestErrorsNameLineAndCause(t *testing.T) {
	var variables strings.Builder
	for i := range 1001 {
		fmt.Fprintf(&variables, "V%d=1\n", i)
	}
	for _, tc := range []struct {
		text, want string
		system     bool
	}{
		{text: "0 0 9 * * MON-FRI echo hunter2", want: "tab:1: six time fields"},
		{text: "# name: a\n@daily one\n# name: a\n@daily hunter2", want: "tab:4: line 2 has the name a too"},
		{text: "@daily a \\\n  ~/hunter2 a b c d e", want: "tab:2: expected five time fields"},
		{text: "61 * * * * echo hunter2", want: "tab:1: schedule: minute field: 61"},
		{text: "* * * * echo hunter2", want: "tab:1: schedule: weekday field"},
		{text: "* * *", want: "found 3"},
		{text: "@daily", want: "the command is missing"},
		{text: "@daily %input", want: "the command is missing"},
		{text: "@daily -x echo", want: "starts with an option"},
		{text: "@daily root echo", want: "give --system"},
		{text: "@daily /bin/echo hunter2", want: "leave --system out", system: true},
		{text: "@daily a \\\n  --key=hunter2", want: "tab:2: expected five time fields"},
		{text: "export A=hunter2", want: "no export"},
		{text: `A="hunter2" # why`, want: "starts with a quote"},
		{text: "CRON_TZ=Berlin\n@daily a", want: `tab:1: CRON_TZ: unknown time zone "Berlin"`},
		{text: "# a\r@daily a\r", want: "carriage return"},
		{text: "@daily echo caf\xe9", want: "not UTF-8"},
		{text: "x\n@daily a\nx", want: "tab:3:"},
		{text: " \n", want: "the file is empty"},
		{text: strings.Repeat("x\n", 50), want: "gave up after 20"},
		{text: variables.String(), want: "tab:1001: more than 1000 variables"},
		{text: strings.Repeat("#", config.MaxSize+1), want: "32 MiB"},
		{text: "A=" + strings.Repeat("x", 1<<16) + strings.Repeat("\n@daily a", 1000), want: "32 MiB"},
	} {
		yaml, _, err := crontab.Convert("tab", []byte(tc.text), crontab.Options{System: tc.system})
		if yaml != nil || err == nil || !strings.Contains(err.Error(), tc.want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%.40q: got %v, want an error with %q and no secret", tc.text, err, tc.want)
		}
	}
}

func TestAsPeopleSaveIt(t *testing.T) {
	const clean = "A=1\n# Café\n0 3 * * * run it\n"
	want := convert(t, clean, crontab.Options{}).yaml
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)
	if err != nil {
		t.Fatal(err)
	}
	for _, text := range []string{
		utf16,
		"\uFEFF" + clean,
		strings.ReplaceAll(clean, "\n", "\r\n"),
		strings.ReplaceAll(clean, "\n", " \t\n  "),
		strings.TrimSpace(clean),
		strings.Replace(clean, "0 3 ", "0\u00A03\t", 1),
		strings.Replace(clean, "é", "é\x00", 1),
	} {
		if got := convert(t, text, crontab.Options{}).yaml; got != want {
			t.Errorf("%q gives:\n%s\nwant:\n%s", text, got, want)
		}
	}
}

// FuzzConvert holds that the loader takes whatever Convert gives, and that no
// command changes on the way.
func FuzzConvert(f *testing.F) {
	f.Add([]byte("# ${a}\nA='$${b}'\n'null'=1\nMAILTO=me\n*/5 * * * 7 root cat%a%b\nSHELL=/bin/bash\n@daily me ~\n"), true)
	f.Add([]byte("CRON_TZ=Asia/Tokyo\r\nHOME=/\r\n@every 5m ! a: b\r\n@reboot x\r\n"), false)
	f.Add([]byte("# name: a\n-15~45 H L-2 * * -n a\n0 0 31 2 * b\n# name: c\n*/2 * * * * * 2030 c\n0 0 30~31 2,4 * d\n"), false)
	f.Fuzz(func(t *testing.T, data []byte, system bool) {
		opts := crontab.Options{System: system}
		if _, _, err := crontab.Convert("tab", data, opts); err != nil {
			return
		}
		verbatim := !bytes.ContainsAny(data, "%\xff\xfe") // no escapes, and not UTF-16
		for _, j := range convert(t, string(data), opts).jobs {
			if script := command(j).Script; verbatim && !bytes.Contains(data, []byte(script)) {
				t.Errorf("the command %q is not in the crontab", script)
			}
		}
	})
}
