package importer_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/solocron/solocron/internal/cli/config"
	"github.com/solocron/solocron/internal/cli/importer"
	"github.com/solocron/solocron/internal/cli/importer/draft"
	"github.com/solocron/solocron/jobs"
	"github.com/solocron/solocron/scheduler"
)

// A result has the jobs as the loader reads them, which is what would run.
type result struct {
	*testing.T
	yaml, summary string
	names         []string
	jobs          map[string]scheduler.Job
}

// write puts files in a new working directory. A text that begins with "-> " makes a link.
func write(t *testing.T, files map[string]string) {
	t.Helper()
	t.Chdir(t.TempDir())
	for path, text := range files {
		err := os.MkdirAll(filepath.Dir(path), 0o755)
		if target, isLink := strings.CutPrefix(text, "-> "); err == nil && isLink {
			err = os.Symlink(target, path)
		} else if err == nil {
			err = os.WriteFile(path, []byte(text), 0o644)
		}
		if err != nil {
			t.Fatal(err)
		}
	}
}

func importPaths(t *testing.T, opts importer.Options, paths ...string) result {
	t.Helper()
	imported, err := importer.Import(paths, opts)
	if err != nil {
		t.Fatal(err)
	}
	loaded, err := config.Parse("config.yaml", imported.Config, config.Options{})
	if err != nil {
		t.Fatalf("%v\n%s", err, imported.Config)
	}
	r := result{T: t, yaml: string(imported.Config), summary: strings.Join(imported.Summary, "\n"), jobs: map[string]scheduler.Job{}}
	for _, job := range loaded.Jobs {
		job.Revision, r.names = "", append(r.names, job.Name)
		r.jobs[job.Name] = job
	}
	slices.Sort(r.names)
	return r
}

func importFolder(t *testing.T, files map[string]string) result {
	t.Helper()
	write(t, files)
	return importPaths(t, importer.Options{}, ".")
}

func (r result) command(job string) jobs.Command {
	r.Helper()
	command, ok := r.jobs[job].Task.(jobs.Command)
	if !ok {
		r.Fatalf("there is no %s in\n%s", job, r.yaml)
	}
	return command
}

// wantNote looks for a note both in the summary and in the config.
func (r result) wantNote(text string) {
	r.Helper()
	if !strings.Contains(r.summary, text) || !strings.Contains(r.yaml, text) {
		r.Errorf("no note has %q:\n%s\n%s", text, r.summary, r.yaml)
	}
}

func (r result) wantSummary(text string) {
	r.Helper()
	if !strings.Contains(r.summary, text) {
		r.Errorf("no %q in the summary:\n%s", text, r.summary)
	}
}

func (r result) wantDisabled(job, reason string) {
	r.Helper()
	if r.wantNote(reason); !r.jobs[job].Disabled {
		r.Errorf("%s is not disabled:\n%s", job, r.yaml)
	}
}

func equal[T any](t *testing.T, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("\n got %+v\nwant %+v", got, want)
	}
}

func TestAFolderOfMixedKinds(t *testing.T) {
	cronJob := cronJob("", "", "")
	write(t, map[string]string{
		"k8s/report.yaml": cronJob, "k8s/web.yaml": "kind: Deployment", "README.md": "Run:\n\n" + cronJob, ".git/x.yaml": cronJob,
		"units/a.timer": "[Timer]\nOnCalendar=daily", "services/a.service": "[Service]\nExecStart=/bin/a",
		"ofelia.ini": "[job-local \"a\"]\nschedule = @daily\ncommand = a", "tab": "A=\n# name: nightly\n0 0 * * * b", "null": "-> /dev/null",
	})
	r := importPaths(t, importer.Options{Timezone: "Asia/Tokyo"}, ".", "tab")
	equal(t, r.names, []string{"a.job-local", "a.units", "nightly", "shop.report"})
	r.wantNote("no job was taken from these files: README.md, k8s/web.yaml, null\n")
	equal(t, r.command("a.units").Args, []string{"/bin/a"})
	equal(t, len(r.command("shop.report").Env), 0)
	equal(t, r.jobs["shop.report"].Timezone, "Asia/Tokyo")

	equal(t, importPaths(t, importer.Options{From: importer.Kubernetes}, ".").names, []string{"shop.report"})
}

func TestAllCrontabsOfAHost(t *testing.T) {
	const line = "# name: tidy\n@daily tidy\n"
	write(t, map[string]string{
		"etc/crontab": "# name: parts\n@daily root run-parts\n", "etc/cron.d/empty": "", "etc/cron.d/x.dpkg-old": "# name: old\n@daily www old\n",
		"spool/cron/crontabs/ann": line, "spool/cron/crontabs/bo": line,
	})
	r := importPaths(t, importer.Options{}, "etc", "spool")
	equal(t, r.names, []string{"old", "parts", "tidy.ann", "tidy.bo"})
	equal(t, []string{r.command("parts").User, r.command("tidy.ann").User, r.command("tidy.bo").User}, []string{"root", "ann", "bo"})
	r.wantDisabled("old", "its name has a dot")
	equal(t, strings.Count(r.summary, "runs once in the cluster"), 1)
	equal(t, importPaths(t, importer.Options{}, "spool/cron/crontabs/bo", "spool", "etc").jobs, r.jobs)
}

func TestCrontabsInAnyFolder(t *testing.T) {
	r := importFolder(t, map[string]string{"crontab": "# name: a\n@daily root a", "cron.d/b": "@daily www b"})
	equal(t, r.command("a").User, "root")

	write(t, map[string]string{"good.cron": "@daily a", "slip.cron": "0 3 * * b\n@daily c"})
	if _, err := importer.Import([]string{"."}, importer.Options{}); err == nil || !strings.Contains(err.Error(), "slip.cron:1:") {
		t.Error(err)
	}
}

func TestAJobThatNoConfigCanHoldIsAComment(t *testing.T) {
	const bad = "[job-exec \"bad\"]\nschedule = @daily\ncommand = a\n"
	r := importFolder(t, map[string]string{"a.ini": bad + strings.ReplaceAll(bad, "bad", "good") + "container = web"})
	equal(t, r.names, []string{"good"})
	r.wantNote("not valid: container: needs exactly one of image and exec")
	if !strings.Contains(r.yaml, "  # bad:\n") {
		t.Error(r.yaml)
	}
	equal(t, importFolder(t, map[string]string{"a.ini": bad}).names, nil)
}

func TestAFilesNameCannotAddToTheConfig(t *testing.T) {
	r := importFolder(t, map[string]string{"a\nredis: {url: embedded}\n#": "@daily a", "b\u2028jobs:": "x"})
	if len(r.names) != 1 || strings.Contains(r.yaml, "\nredis:") {
		t.Error(r.yaml)
	}
}

func TestBadInput(t *testing.T) {
	bomb := "kind: CronJob\na0: &a0 [x, x, x, x, x, x, x, x]\n"
	for i := 1; i < 12; i++ {
		bomb += fmt.Sprintf("a%d: &a%[1]d [%s]\n", i, strings.Repeat(fmt.Sprintf("*a%d,", i-1), 8))
	}
	for _, tt := range []struct{ text, want string }{
		{bomb, "far too large"},
		{"kind: CronJob\na: &a [*a]", "f:2: values are nested"},
		{"kind: CronJob\nkind: CronJob", `f:2: "kind" is given twice`},
		{"kind: CronJob\nmetadata:\n  name: {{ .Name }}", "if the file is a template"},
		{"kind: CronJob\nmetadata:\n\tname: a", "and not tabs"},
		{"kind: Template\nobjects: [{kind: CronJob}]", "what oc process prints"},
		{"kind: CronJob\nspec: []", "f:2: spec must be a mapping"},
		{cronJob("", "backoffLimit: many", ""), "backoffLimit must be a whole number"},
		{"[job-run \"a\"]\ncommand = \"a", "f:2:"},
		{"[job-walk \"a\"]", `f:1: "job-walk" is none of`},
		{"services:\n  a:\n    labels:\n    - ofelia.job-exec.a.command=echo a: b", "f:4: a label in a list needs quotes"},
		{"hello", "f:1: expected five time fields"},
	} {
		write(t, map[string]string{"f": tt.text})
		if imported, err := importer.Import([]string{"f"}, importer.Options{}); err == nil || imported.Config != nil || !strings.Contains(err.Error(), tt.want) {
			t.Errorf("%.60q: want %q, got %v", tt.text, tt.want, err)
		}
	}
}

// No file here can be parsed, so each error shows that the limit came first.
func TestInputPastALimitIsNotParsed(t *testing.T) {
	write(t, map[string]string{"a": "", "b": "", "many": "kind: CronJob\n]" + strings.Repeat("\n  jobTemplate:", 100_001)})
	if err := errors.Join(os.Truncate("a", 100<<20), os.Truncate("b", 100<<20)); err != nil {
		t.Fatal(err)
	}
	for want, paths := range map[string][]string{"b: an import may read at most 128 MiB in all": {"a", "b"}, "many: " + draft.ErrTooLarge.Error(): {"many"}} {
		if _, err := importer.Import(paths, importer.Options{}); err == nil || err.Error() != want {
			t.Errorf("want %q, got %v", want, err)
		}
	}
}

// FuzzImport holds that whatever is imported is a valid config.
func FuzzImport(f *testing.F) {
	for _, text := range []string{cronJob("", "", ""), ofeliaINI, composeFile, "@daily a", "[Timer]\nOnCalendar=daily\n[Service]\nExecStart=-a '${B}' \\x41 %i ; b $C"} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		imported, err := importer.Import([]string{"-"}, importer.Options{Stdin: strings.NewReader(text)})
		if err == nil {
			_, err = config.Parse("config.yaml", imported.Config, config.Options{})
		} else if !strings.Contains(err.Error(), "the imported config") {
			return
		}
		if err != nil {
			t.Fatalf("%v\n%s", err, imported.Config)
		}
	})
}
