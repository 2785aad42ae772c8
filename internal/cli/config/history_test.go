package config

import (
	"os"
	"path/filepath"
	"testing"
	"time"
)

func TestHistoryIsACountOrADuration(t *testing.T) {
	path := filepath.Join(t.TempDir(), "config.yaml")
	must(0, os.WriteFile(path, []byte(`defaults: {history: 400d, output_limit: 1000}
jobs:
  hourly: {schedule: "@hourly", command: x, each: [eu, us], output_history: 20}
  counted: {schedule: "@hourly", command: x, history: 5, output_history: 20}
  stored: {command: x, each: stored, history: 3}
`), 0o600))
	jobs := must(Load(path, Options{})).Jobs
	equal(t, []time.Duration{jobs[0].HistoryFor, jobs[1].HistoryFor}, []time.Duration{400 * 24 * time.Hour, 0})
	equal(t, []int{jobs[0].History, jobs[1].History}, []int{0, 5})
	equal(t, must(Check(path, Options{}, time.Now())).Memory, Memory{
		Records: 2*400*24 + 5, HistoryBytes: 2*(400*24*archivedSize+100*recordSize) + 5*recordSize, OutputBytes: (2*20 + 5) * 1000,
	})
}
