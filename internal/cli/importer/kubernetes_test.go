package importer_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/solocron/solocron/internal/cli/importer"
	"github.com/solocron/solocron/jobs"
	"github.com/solocron/solocron/scheduler"
)

// cronJob has room for one more line in the CronJob's spec, in the Job's, and in the container's.
func cronJob(spec, job, container string) string {
	return fmt.Sprintf(`apiVersion: batch/v1
kind: CronJob
metadata: {name: report, namespace: shop}
spec:
  schedule: "0 3 * * *"
  %s
  jobTemplate:
    spec:
      %s
      template:
        spec:
          containers:
          - image: report:1
            command: [report]
            %s
`, spec, job, container)
}

func TestCronJob(t *testing.T) {
	r := importFolder(t, map[string]string{"all.yaml": `
kind: ConfigMap
---
---
kind: CronJob
metadata: {name: report, namespace: shop}
spec:
  schedule: 0 3 */2 * 1
  timeZone: Europe/Oslo
  concurrencyPolicy: Replace
  startingDeadlineSeconds: 200
  jobTemplate:
    spec:
      backoffLimit: 2
      activeDeadlineSeconds: 3600
      template:
        metadata: {creationTimestamp: null, labels: &labels {app: report}, annotations: {<<: *labels, on: "true"}}
        spec:
          restartPolicy: OnFailure
          hostNetwork: yes
          volumes: [{name: v, secret: {defaultMode: 0400}, emptyDir: {}}]
          containers:
          - name: main
            image: report:1
            command: [sh, -c]
            args: ['echo $(B) $$(B) $(date) ${HOME}']
            env: [{name: A, value: "no"}, {name: B, value: "${$(A)}"}, {name: C, value: "1234567"}]
`})
	equal(t, r.jobs["shop.report"], scheduler.Job{
		Name: "shop.report", Schedule: []string{"0 3 1-31/2 * 1"}, Timezone: "Europe/Oslo", Overlap: "replace",
		CatchUpWindow: 200 * time.Second, Retries: 2, Timeout: time.Hour, StopGrace: 30 * time.Second,
		Task: jobs.Command{Args: []string{"sh", "-c", "echo ${no} $(B) $(date) ${HOME}"}, Kubernetes: &jobs.Kubernetes{
			Image: "report:1", GuardianImage: "solocron", Namespace: "shop",
			Labels: map[string]string{"app": "report"}, Annotations: map[string]string{"app": "report", "on": "true"},
			Pod: json.RawMessage(`{"containers":[{"env":[{"name":"A","value":"no"},{"name":"B","value":"${$(A)}"},{"name":"C","value":"1234567"}],"name":"main"}],` +
				`"hostNetwork":true,"volumes":[{"emptyDir":{},"name":"v","secret":{"defaultMode":256}}]}`),
		}},
	})
	r.wantNote("other objects stay with Kubernetes: ConfigMap\n")
	r.wantNote("timeout is for each attempt")
}

func TestCronJobDefaults(t *testing.T) {
	r := importFolder(t, map[string]string{"a.yaml": cronJob("", "", "")})
	if job := r.jobs["shop.report"]; job.Retries != 6 || job.Disabled {
		t.Errorf("%+v", job)
	}
	r.wantNote("concurrencyPolicy is Allow")
}

func TestCronJobsThatAreDisabled(t *testing.T) {
	for reason, text := range map[string]string{
		"it is suspended":                 cronJob("suspend: true", "", ""),
		"timeZone is left out":            cronJob("timeZone: Mars", "", ""),
		"completions is 3":                cronJob("", "completions: 3", ""),
		"podFailurePolicy is not carried": cronJob("", "podFailurePolicy: {rules: []}", ""),
		"fills in $(DB)":                  cronJob("", "", "args: [$(DB)]\n            envFrom: [{secretRef: {name: db}}]"),
		"fills in $(db_url)":              cronJob("", "", "args: [$(date), $(db_url)]\n            envFrom: [{secretRef: {name: db}}]"),
		"fills in $(b)":                   cronJob("", "", "args: [$(b)]\n            env: [{name: a, valueFrom: {}}, {name: b, value: $(a)}]"),
		"has other containers":            cronJob("", "", "") + "          - image: proxy\n",
		"a schedule of 6 fields":          strings.Replace(cronJob("", "", ""), "0 3", "0 0 3", 1),
		"has no command":                  strings.Replace(cronJob("", "", ""), "command", "args", 1),
		"is left out: hour field":         strings.Replace(cronJob("", "", ""), "0 3", "0 33", 1),
	} {
		importFolder(t, map[string]string{"a.yaml": text}).wantDisabled("shop.report", reason)
	}
}

func TestACronJobThatIsDefinedTwiceRunsOnce(t *testing.T) {
	text := cronJob("", "", "")
	r := importFolder(t, map[string]string{"a.yaml": text, "b.yaml": text, "c.yaml": strings.Replace(text, "shop", "lab", 1)})
	r.wantDisabled("shop.report.b", "a.yaml:1 defines the CronJob shop/report too")
	r.wantSummary("3 imported, 1 of them disabled")
}

func TestACronJobWithAMisspeltKindIsRefused(t *testing.T) {
	for line, want := range map[string]string{"kind: Cronjob": `"Cronjob"`, "kind: CornJob": `"CornJob"`, "knid: CronJob": `""`} {
		write(t, map[string]string{"a.yaml": strings.Replace(cronJob("", "", ""), "kind: CronJob", line, 1)})
		for _, path := range []string{"a.yaml", "."} {
			_, err := importer.Import([]string{path}, importer.Options{})
			if err == nil || !strings.Contains(err.Error(), "a.yaml:1: this looks like a CronJob, but its kind is "+want) {
				t.Errorf("%s, in %s: got %v", line, path, err)
			}
		}
	}

	foreign := strings.NewReplacer("batch/v1", "example.com/v1", "CronJob", "Backup").Replace(cronJob("", "", ""))
	importFolder(t, map[string]string{"a.yaml": cronJob("", "", "") + "---\n" + foreign}).wantNote("stay with Kubernetes: Backup")
}

func TestJSONThatIsNotYAML(t *testing.T) {
	const list = `{"kind":"CronJob","metadata":{"name":"a"},"spec":{"schedule":"CRON_TZ=UTC 0 3 * * *","jobTemplate":{"spec":{"template":{"spec":
		{"containers":[{"image":"i","command":["\ud83d\udd14 \\ud83d\\udd14"]}]}}}}}}`
	r := importFolder(t, map[string]string{"a.json": list})
	equal(t, r.command("a").Args, []string{`🔔 \ud83d\udd14`})
	equal(t, r.jobs["a"].Disabled, false)
}

// FuzzText holds that any text comes through a list in JSON as it was.
func FuzzText(f *testing.F) {
	for _, text := range []string{"", "yes", "010", "~", " a\n b", "a\n\n", "\n", "a\n  b\n", "a\n...\n", "${A} # b", "a\u2028b\n", "\ta", "a: b", "<<", "日本", "2030-01-01"} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if !utf8.ValidString(text) || strings.Contains(text, "$$") || strings.ContainsAny(text, "\x00(") {
			return
		}
		quoted, _ := json.Marshal(text)
		stdin := strings.NewReader(fmt.Sprintf(`{"kind":"CronJobList","items":[{"metadata":{"name":"a"},"spec":{"schedule":"@daily","jobTemplate":{"spec":{"template":{"spec":
			{"containers":[{"image":"i","command":["c",%s]}],"x":%[1]s}}}}}}]}`, fmt.Sprintf("%+q", text)))
		command := importPaths(t, importer.Options{Stdin: stdin}, "-").command("a")
		equal(t, command.Args, []string{"c", text})
		equal(t, string(command.Kubernetes.Pod), `{"containers":[{}],"x":`+string(quoted)+"}")
	})
}

// BenchmarkCronJobs shows how time and memory grow with the number of jobs.
func BenchmarkCronJobs(b *testing.B) {
	for _, n := range []int{500, 5000} {
		var documents strings.Builder
		for i := range n {
			own := strings.NewReplacer("name: report", fmt.Sprint("name: report-", i), "0 3 *", fmt.Sprintf("%d %d *", i%60, i/60%24))
			documents.WriteString("---\n" + own.Replace(cronJob("", "", "env: [{name: A, value: b}]")))
		}
		b.Run(fmt.Sprint(n), func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				if _, err := importer.Import([]string{"-"}, importer.Options{Stdin: strings.NewReader(documents.String())}); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
