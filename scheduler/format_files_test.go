package scheduler_test

import (
	"bytes"
	"compress/gzip"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/solocron/solocron/internal/embedded"
	"github.com/solocron/solocron/internal/test/redistest"
	"github.com/solocron/solocron/scheduler"
)

// folder1.db.gz is the file of a replica's folder, and dump1.jsonl is its dump, each in
// version 1. They are never edited: a new version gets new ones.

func TestAFolderOfVersion1Opens(t *testing.T) {
	t.Parallel()
	packed, err := os.ReadFile("testdata/folder1.db.gz")
	must(t, err)
	unpacker, err := gzip.NewReader(bytes.NewReader(packed))
	must(t, err)
	file, err := io.ReadAll(unpacker)
	must(t, err)
	folder := t.TempDir()
	must(t, os.WriteFile(filepath.Join(folder, "solocron.db"), file, 0o600))
	store, err := embedded.Open(folder)
	must(t, err)
	defer store.Close()
	wantVersion1Data(t, bystander(t, store.Client()))
}

func TestADumpOfVersion1IsRestored(t *testing.T) {
	t.Parallel()
	dump, err := os.ReadFile("testdata/dump1.jsonl")
	must(t, err)
	s := bystander(t, redistest.Client(t))
	must(t, s.Restore(t.Context(), bytes.NewReader(dump), scheduler.RestoreOptions{SourceStopped: true}))
	wantVersion1Data(t, s)
}

func wantVersion1Data(t *testing.T, s *scheduler.Scheduler) {
	t.Helper()
	must(t, s.Replace([]scheduler.Job{
		{Name: "billing", Task: succeed}, {Name: "broken", Task: succeed}, {Name: "digest", Each: scheduler.Each{Stored: true}, Task: succeed},
	}))
	runs, _, err := s.AllHistory(t.Context(), scheduler.HistoryQuery{})
	if err != nil || len(runs) != 2 || runs[0].Error != "exit status 3" || runs[1].Job != "billing" || runs[1].Status != scheduler.RunSucceeded {
		t.Fatalf("the history is %+v, %v", runs, err)
	}
	var output strings.Builder
	if err := s.Output(t.Context(), runs[1].ID, &output); err != nil || output.String() != "billed \xff\n" {
		t.Errorf("the output is %q, %v", &output, err)
	}
	triggers, _, err := s.Audit(t.Context(), scheduler.AuditQuery{Action: scheduler.AuditTrigger})
	if err != nil || len(triggers) != 3 {
		t.Fatalf("the audit trail's triggers are %+v, %v", triggers, err)
	}
	if run, err := s.Record(t.Context(), triggers[0].RunID); err != nil || run.Status != scheduler.RunQueued {
		t.Errorf("the postponed run is %+v, %v", run, err)
	}
	if job, err := s.Job(t.Context(), "broken"); err != nil || job.State != scheduler.StatePaused {
		t.Errorf("the paused job is %+v, %v", job, err)
	}
	stored, _, err := s.Schedules(t.Context(), "digest", scheduler.Page{})
	if err != nil || len(stored) != 1 || !slices.Equal(stored[0].Schedule, []string{"0 9 1 1 *"}) || stored[0].Params["email"] != "a@example.com" {
		t.Errorf("the stored schedules are %+v, %v", stored, err)
	}
}
