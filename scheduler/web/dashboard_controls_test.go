package web

import (
	"context"
	"strconv"
	"testing"
	"time"

	"github.com/solocron/solocron/internal/test/redistest"
	"github.com/solocron/solocron/jobs"
	"github.com/solocron/solocron/scheduler"
)

func TestDashboardNeverStopsTheWrongRun(t *testing.T) {
	t.Parallel()
	chromium := redistest.NeedTool(t, "chromium")
	export := exporting(nil)
	export.Overlap = scheduler.OverlapReplace
	r := start(t, redistest.URL(t), "web-1", Config{}, export).ready()
	run := r.trigger("export", scheduler.RunRunning)
	b := browse(t, chromium, r.url+"/#/jobs/export")

	for button, refusal := range map[string]string{"Cancel run": "cannot be canceled", "Revoke": "no longer held"} {
		b.see(".lock", strconv.FormatInt(run.Fence, 10))
		b.press("main button", button)
		b.see("dialog[open]", "")
		run = r.trigger("export", scheduler.RunRunning)
		b.see(".lock", strconv.FormatInt(run.Fence, 10))
		b.refused(refusal)
		equal(t, "the next run after a stale "+button, get[scheduler.JobStatus](r, "/api/v1/jobs/export").Reason, "")
		r.await(run.ID, scheduler.RunRunning)
	}

	b.press("main button", "Run now")
	b.see("dialog .warning", "That run will be stopped")
	b.press("dialog button", "Close")
	b.until(`document.activeElement.textContent === "Run now"`)

	b.operate("Cancel run")
	r.await(run.ID, scheduler.RunCanceled)
	b.see(".lock", "Free")
	equal(t, "the focus once its button is disabled", b.eval("document.activeElement.className"), "controls")
}

func TestDashboardAsksForParams(t *testing.T) {
	t.Parallel()
	chromium := redistest.NeedTool(t, "chromium")
	bill := succeeding("bill")
	bill.Schedule, bill.Timezone = nil, "Europe/Berlin"
	bill.Params = map[string]scheduler.Param{
		"customer": {Required: true, Pattern: `\d+`},
		"mode":     {Default: "full", Choices: []string{"full", "quick"}, Description: markup},
		"note":     {},
	}
	r := start(t, redistest.URL(t), "web-1", Config{}, bill).ready()
	b := browse(t, chromium, r.url+"/#/jobs/bill")

	b.press("button", "Run now")
	b.see("dialog label", markup)
	b.fill("param.customer", "abc")
	b.refused("customer")

	b.press("button", "Run now")
	b.fill("param.customer", "42")
	b.fill("param.mode", "quick")
	b.fill("param.note", " as typed ")
	b.confirm("")
	b.see(".output", "done")
	equal(t, "params", b.eval(`[...document.querySelectorAll(".run dd code")].slice(0, 3).map((e) => e.textContent)`), "42,quick, as typed ")

	b.press("button", "Run again")
	b.see("dialog[open]", "")
	equal(t, "params offered again", b.eval(`[...new FormData(document.querySelector("dialog form")).values()]`), "42,quick, as typed ")
	b.press("dialog button", "Close")

	b.press("button", "Run now")
	b.fill("param.customer", "7")
	year := time.Now().AddDate(1, 0, 0).Format("2006")
	b.fill("not_before", year+"-07-01T09:00")
	b.confirm("")
	b.see(".run .badge", "queued")
	b.see(".run", "1 Jul "+year+" 09:00:00 UTC+2")
	b.operate("Cancel this run")
	b.see(".run .badge", "canceled")
}

func TestDashboardTimes(t *testing.T) {
	t.Parallel()
	chromium := redistest.NeedTool(t, "chromium")
	b := browse(t, chromium, start(t, redistest.URL(t), "web-1", Config{}).url+"/")
	for expression, want := range map[string]string{
		`m.stamp("2030-10-27T00:00:00Z", "Europe/Berlin", 0)`:  "27 Oct 2030 02:00:00 UTC+2",
		`m.stamp("2030-10-27T01:00:00Z", "Europe/Berlin", 0)`:  "27 Oct 2030 02:00:00 UTC+1",
		`m.fromWallTime("2030-10-27T02:30", "Europe/Berlin")`:  "2030-10-27T02:30:00+02:00",
		`m.fromWallTime("2030-10-27T03:30", "Europe/Berlin")`:  "2030-10-27T03:30:00+01:00",
		`m.fromWallTime("2030-03-31T02:30", "Europe/Berlin")`:  "2030-03-31T03:30:00+02:00",
		`m.fromWallTime("2030-01-01T00:00", "Asia/Kathmandu")`: "2030-01-01T00:00:00+05:45",
	} {
		equal(t, expression, b.call("format.js", expression), want)
	}
}

func TestDashboardTellsTheTruthOfPauses(t *testing.T) {
	t.Parallel()
	chromium := redistest.NeedTool(t, "chromium")
	r := start(t, redistest.URL(t), "web-1", Config{}, succeeding("backup")).ready()
	b := browse(t, chromium, r.url+"/#/jobs/backup")
	const reason = "iOS freeze until 2030-01-31T09:00:00Z"

	b.see(".schedule", "Next tick")
	must(t, r.PauseAll(t.Context(), time.Hour, reason))
	b.see(".warning q", reason)
	b.see(".about", "with all jobs · "+reason)
	b.lack(".heading button", "Resume")
	b.press(".heading button", "Pause")
	b.confirm("its own")
	b.operate("Resume all")
	b.lack(".warning", "All jobs are paused")
	b.see(".about", "its own")
	b.lack(".schedule", "Next tick")

	b.press(".heading button", "Resume")
	b.see("dialog[open]", "")
	must(t, r.Resume(t.Context(), "backup"))
	b.refused("over already")
}

func TestDashboardBackfillsDates(t *testing.T) {
	t.Parallel()
	chromium := redistest.NeedTool(t, "chromium")
	proceed := make(chan struct{}, 1)
	export := scheduler.Job{Name: "export", Schedule: []string{"0 0 0,23 1-3 3 * 2020"}, Timezone: "Asia/Tokyo"}
	export.Task = jobs.Func(func(ctx context.Context, _ jobs.Run) error {
		select {
		case <-proceed:
		case <-ctx.Done():
		}
		return ctx.Err()
	})
	r := start(t, redistest.URL(t), "web-1", Config{}, export).ready()
	b := browse(t, chromium, r.url+"/#/jobs/export")

	b.press("button", "Backfill")
	b.fill("from", "1 March")
	b.see("dialog .problem", "must be a date")
	b.lack("dialog [type=submit]", "")
	b.fill("from", "2020-03-01")
	b.fill("to", "2020-03-02")
	b.see("dialog .plan", "4 ticksFirst: 1 Mar 2020 00:00:00 UTC+9Last: 2 Mar 2020 23:00:00 UTC+9")
	b.confirm("")
	b.see(".queue", "0 of 4 done")
	proceed <- struct{}{}
	b.see(".queue", "1 of 4 done")
	b.operate("Stop backfill")
	b.lack(".queue", "")
	b.see(".history", "canceled")
}
