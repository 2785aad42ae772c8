package config

import (
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/solocron/solocron/scheduler"
)

const related = `
pools: {heavy: 3}
defaults: {pool: heavy, timeout: 1h, skip_exit_codes: 75, except: weekends, shift: later}
jobs:
  export: {each: [eu, us], command: x, pool: ""}
  load: {each: [eu, us], needs: export, command: x}
  report: {schedule: "@daily", except: [], needs: [load, export@eu], command: x}
  consumer: {schedule: "@always", command: x}
`

func TestCheckSaysWhatJobsWaitFor(t *testing.T) {
	path := filepath.Join(t.TempDir(), "config.yaml")
	if err := os.WriteFile(path, []byte(related), 0o600); err != nil {
		t.Fatal(err)
	}
	report, err := Check(path, Options{}, time.Now())
	if err != nil {
		t.Fatal(err)
	}
	for i, want := range []string{
		"only when triggered", "each time export (of the same key) has succeeded",
		"once load (every key) and export@eu have succeeded, in the pool heavy", "always, as a service",
	} {
		if when := report.Jobs[i].When; !strings.Contains(when, want) {
			t.Errorf("%s runs %q, want %q", report.Jobs[i].Name, when, want)
		}
	}
}

func TestAServiceInheritsNothingThatIsForRunsThatEnd(t *testing.T) {
	config, err := Parse("config.yaml", []byte(related), Options{})
	if err != nil {
		t.Fatal(err)
	}
	if load := config.Jobs[1]; load.Pool != (scheduler.Pool{Name: "heavy", Limit: 3}) || !reflect.DeepEqual(load.SkipExitCodes, []int{75}) {
		t.Errorf("load is %+v", load)
	}
	if j := config.Jobs[3]; j.Pool != (scheduler.Pool{}) || j.Timeout != 0 || j.SkipExitCodes != nil || j.Except != nil {
		t.Errorf("the service is %+v", j)
	}
}

func TestMistakesInRelationsAreNamedWithTheirPlace(t *testing.T) {
	for edit, want := range map[[2]string]string{
		{"heavy: 3", "heavy: 0"}:                 `2:16: pools.heavy: "0" is not a whole number from 1 to 1000`,
		{"pool: heavy", "pool: hevy"}:            `3:18: defaults.pool: there is no "hevy" under "pools"`,
		{"codes: 75", "codes: 256"}:              `defaults.skip_exit_codes: "256" is not a whole number from 1 to 255`,
		{"needs: export", "needs: report"}:       `makes a cycle: report -> load -> report`,
		{"export@eu]", "export@asia]"}:           `7:58: jobs.report.needs: job "export" has no instance "asia"`,
		{`"@always",`, `"@always", then: load,`}: `jobs.consumer.then: is not for @always`,
	} {
		_, err := Parse("config.yaml", []byte(strings.Replace(related, edit[0], edit[1], 1)), Options{})
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("with %q the error is %v, want %q", edit[1], err, want)
		}
	}
}

func TestAJobThatHasAServicesLockIsWarnedOf(t *testing.T) {
	config, err := Parse("config.yaml", []byte(related+"  repair: {lock: consumer, command: x}\n"), Options{})
	if err != nil || len(config.Warnings) != 1 || !strings.Contains(Problems(config.Warnings).Error(), `the lock of the service "consumer"`) {
		t.Errorf("the config is %+v: %v", config, err)
	}
}

func TestEachLinkThatPassesATickToAnotherZoneIsWarnedOf(t *testing.T) {
	for jobs, want := range map[string]int{
		"a: {on_failure: b@eu, command: x}":             1,
		"a: {needs: b, command: x}":                     1,
		`a: {needs: b, schedule: "@daily", command: x}`: 0,
	} {
		config, err := Parse("config.yaml", []byte("jobs: {b: {each: [eu], timezone: Europe/Berlin, command: x}, "+jobs+"}"), Options{})
		if err != nil || len(config.Warnings) != want || want > 0 && !strings.Contains(Problems(config.Warnings).Error(), "another time zone") {
			t.Errorf("with %s the config is %+v: %v", jobs, config, err)
		}
	}
}

func TestAJobThatNeedsADisabledOneIsWarnedOf(t *testing.T) {
	config, err := Parse("config.yaml", []byte(strings.Replace(related, `pool: ""`, "enabled: false", 1)), Options{})
	if err != nil || len(config.Warnings) != 2 || !strings.Contains(Problems(config.Warnings).Error(), `jobs.report.needs: "export@eu" is disabled`) {
		t.Errorf("the config is %+v: %v", config, err)
	}
}
