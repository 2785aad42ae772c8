// Package deploy_test keeps the configs that are shipped or shown in the manual loadable.
package deploy_test

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/solocron/solocron/internal/cli/config"
	"github.com/solocron/solocron/jobs"
	"github.com/solocron/solocron/scheduler"
)

func glob(t *testing.T, patterns ...string) (paths []string) {
	t.Helper()
	for _, pattern := range patterns {
		matches, err := filepath.Glob(pattern)
		if len(matches) == 0 {
			t.Fatalf("nothing matches %s: %v", pattern, err)
		}
		paths = append(paths, matches...)
	}
	return paths
}

func read(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func load(t *testing.T, path string) *config.Config {
	t.Helper()
	cfg, err := config.Load(path, config.Options{})
	if err != nil {
		t.Fatal(err)
	}
	if len(cfg.Jobs) == 0 || len(cfg.Warnings) > 0 {
		t.Errorf("%s has %d jobs, and the warnings %v", path, len(cfg.Jobs), cfg.Warnings)
	}
	return cfg
}

func TestStarterConfig(t *testing.T) { load(t, "../config.yaml") }

func TestTheImageIsBuiltFromAllThatTheCommandImports(t *testing.T) {
	ignore, err := os.ReadFile("../.dockerignore")
	if err != nil {
		t.Fatal(err)
	}
	imports, err := exec.CommandContext(t.Context(), "go", "list", "-deps", "../cmd/solocron").Output()
	if err != nil {
		t.Fatal(err)
	}
	for path := range strings.FieldsSeq(string(imports)) {
		own, ours := strings.CutPrefix(path, "github.com/solocron/solocron/")
		if folder, _, _ := strings.Cut(own, "/"); ours && !slices.Contains(strings.Fields(string(ignore)), "!"+folder) {
			t.Errorf(".dockerignore leaves out %s", own)
		}
	}
}

func TestOneMachineKeepsItsDataInTheStateDirectory(t *testing.T) {
	url := load(t, "systemd/one-machine.yaml").Redis.URL
	if !strings.HasPrefix(url, "embedded:/var/lib/solocron/") || !strings.Contains(read(t, "systemd/solocron.service"), "\nStateDirectory=solocron\n") {
		t.Errorf("the unit does not provide the folder of %s", url)
	}
}

func TestDeployedConfigsShareARedis(t *testing.T) {
	const password = "0123abcd"
	t.Setenv("REDIS_PASSWORD", password)
	for _, path := range glob(t, "*/config.yaml", "*/config/*.yaml") {
		redis := load(t, path).Redis
		if !strings.HasPrefix(redis.URL, "redis") || !strings.Contains(redis.URL+redis.Password, password) ||
			redis.Namespace == config.DefaultSettings().Redis.Namespace {
			t.Errorf("%s lacks a Redis, its password or a namespace: %+v", path, redis)
		}
	}
}

func TestGracePeriodsFitDrain(t *testing.T) {
	t.Setenv("REDIS_PASSWORD", "0123abcd")
	seconds := regexp.MustCompile(`(?:stop_grace_period: |terminationGracePeriodSeconds: |TimeoutStopSec=)(\d+)`)
	for manifest, path := range map[string]string{
		"compose/compose.yaml":     "compose/config/config.yaml",
		"kubernetes/solocron.yaml": "kubernetes/config.yaml",
		"systemd/solocron.service": "systemd/config.yaml",
	} {
		found := seconds.FindStringSubmatch(read(t, manifest))
		if found == nil {
			t.Fatalf("%s sets no grace period", manifest)
		}
		grace, _ := strconv.Atoi(found[1])
		if need := load(t, path).Replica.Drain + (scheduler.Job{}).WithDefaults().StopGrace; time.Duration(grace)*time.Second <= need {
			t.Errorf("%s allows %d s to stop, but a replica may take %v", manifest, grace, need)
		}
	}
}

func TestDocumentedConfigs(t *testing.T) {
	var (
		block = regexp.MustCompile("(?ms)^```ya?ml\n(.*?)^```")
		// The manual also shows other programs' YAML.
		section  = regexp.MustCompile(`(?m)^(redis|http|replica|log|include|notifiers|defaults|jobs):`)
		funcName = regexp.MustCompile(`\bfunc: (\w+)`)
	)
	checked := 0
	top, _ := filepath.Glob("../*.md") // the pattern is well formed
	for _, path := range append(top, glob(t, "../docs/*.md")...) {
		page := read(t, path)
		for _, at := range block.FindAllStringSubmatchIndex(page, -1) {
			text := page[at[2]:at[3]]
			if !section.MatchString(text) {
				continue
			}
			if !strings.Contains("\n"+text, "\njobs:") {
				text += "jobs: {}\n" // an excerpt of settings
			}
			options := config.Options{Funcs: map[string]jobs.Func{}, Expand: func(string) bool { return false }}
			for _, name := range funcName.FindAllStringSubmatch(text, -1) {
				options.Funcs[name[1]] = func(context.Context, jobs.Run) error { return nil }
			}
			// The padding makes an error's line that of the page.
			padding := strings.Repeat("\n", strings.Count(page[:at[2]], "\n"))
			if _, err := config.Parse(path, []byte(padding+text), options); err != nil {
				t.Error(err)
			}
			checked++
		}
	}
	if checked == 0 {
		t.Error("found no config in the manual")
	}
}
