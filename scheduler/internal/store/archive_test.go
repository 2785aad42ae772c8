package store

import (
	"fmt"
	"slices"
	"testing"

	"github.com/solocron/solocron/internal/lease"
	"github.com/solocron/solocron/internal/runstatus"
	"github.com/solocron/solocron/internal/test/redistest"
	"github.com/solocron/solocron/scheduler/internal/model"
)

func TestSearchesFollowCorrectionsAndLongRuns(t *testing.T) {
	ctx, s := t.Context(), New(lease.NewSpace(redistest.Client(t), "test", 0), Config{})
	add := func(second int64, status runstatus.Status, took model.Millis) {
		r := model.Record{
			ID: model.RunID("job", fmt.Sprintf("%013d", second)), Seq: second * 1e6, Status: status, Finished: model.Millis(second*1000) + took,
			Params: map[string]string{"status": "lost", "finished": "1"},
		}
		s.Client.LPush(ctx, s.historyKey("job"), mustJSON(r))
		s.Client.HSet(ctx, s.archiveKey("job"), r.ID, mustJSON(r))
		if err := s.FillArchive(ctx, "job", 0); err != nil {
			t.Fatal(err)
		}
	}
	add(10, runstatus.Lost, 1)
	for second := range int64(3) {
		add(20+second, runstatus.Lost, 1)
		add(20+second, runstatus.Succeeded, 2)
	}
	add(30, runstatus.Succeeded, 20_000)
	add(60, runstatus.Succeeded, 1)

	wantSeconds := func(q Search, n int, want ...int64) {
		t.Helper()
		q.From = Newest
		archived, archiveErr := s.SearchArchives(ctx, q, n, "job")
		recent, historyErr := s.SearchHistories(ctx, q, "job")
		for _, records := range [][]model.Record{archived, recent} {
			if !slices.EqualFunc(records, want, func(r model.Record, second int64) bool { return r.Seq == second*1e6 }) {
				t.Errorf("%+v found %+v, and not %v: %v, %v", q, records, want, archiveErr, historyErr)
			}
		}
	}
	wantSeconds(Search{Status: runstatus.Lost}, 1, 10)
	wantSeconds(Search{}, 10, 60, 30, 22, 21, 20, 10)
	wantSeconds(Search{Since: model.Millis(40_000).Time()}, 10, 60, 30)
	wantSeconds(Search{Floor: 22e6}, 10, 60, 30, 22)

	if err := s.TrimArchive(ctx, "job", 30_000); err != nil {
		t.Fatal(err)
	}
	listed := func(status runstatus.Status) int64 { return s.Client.ZCard(ctx, s.listingsKey("job", status)).Val() }
	if records, listings := s.Client.HLen(ctx, s.archiveKey("job")).Val(), listed(runstatus.Succeeded)+listed(runstatus.Lost); records != 2 || listings != 2 {
		t.Errorf("%d records and %d listings are left", records, listings)
	}
}
