package web

import (
	"fmt"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/solocron/solocron/internal/test/redistest"
	"github.com/solocron/solocron/jobs"
	"github.com/solocron/solocron/scheduler"
)

func TestDashboardLinksRunsAndJobs(t *testing.T) {
	t.Parallel()
	chromium := redistest.NeedTool(t, "chromium")
	orders, load, ticket, report := succeeding("orders"), failingJob("load"), succeeding("ticket"), succeeding("report")
	orders.Then, load.OnFailure, load.Retries, load.Backoff = []string{"load"}, []string{"ticket"}, 1, -1
	report.Schedule, report.Needs, ticket.OutputLimit = nil, []string{"orders", "load"}, -1
	r := start(t, redistest.URL(t), "web-1", Config{}, orders, load, ticket, report, succeeding("alone")).ready()
	first := r.trigger("orders", scheduler.RunSucceeded)
	b := browse(t, chromium, r.url+"/#/jobs/orders")

	for _, step := range [][2]string{
		{"load", "Attempt 2"}, {"Attempt 2", "ticket"}, {"ticket", "keeps no output"}, {"load", "Attempt 1"}, {"Attempt 1", "Attempt 2"}, {"orders", first.ID},
	} {
		b.press(".run .facts a", step[0])
		b.see(".run", step[1])
	}

	b.press(".schedule a", "load")
	b.see(".node.bad", "load")
	b.see(".node.warn", "report")
	equal(t, "jobs in the picture", b.texts(".node b"), "orders,load,ticket,report")
	equal(t, "arrows", b.eval(`[...document.querySelectorAll(".picture g")].map((e) => e.classList).sort()`), "needs,needs,on_failure,then")
	equal(t, "columns", b.eval(`new Set([...document.querySelectorAll(".node")].map((e) => e.offsetLeft)).size`), "3")

	b.press(".tabs a", "Runs")
	b.see(".runs td", "ticket")
	b.visit("#/runs?status=failed")
	b.lack(".runs td", "ticket")
	equal(t, "failed runs", b.texts(".runs .name"), "load,load")

	b.visit("#/jobs/alone/runs/" + first.ID)
	b.see(".run", "no such run")
	must(t, r.Remove("orders"))
	b.visit("#/jobs/orders/runs/" + first.ID)
	b.see(".about", "removed")
	b.see(".output", "done")
}

func TestDashboardKeepsStoredSchedules(t *testing.T) {
	t.Parallel()
	chromium := redistest.NeedTool(t, "chromium")
	digest := succeeding("digest")
	digest.Schedule, digest.Each.Stored, digest.Params = nil, true, map[string]scheduler.Param{"email": {Required: true}}
	r := start(t, redistest.URL(t), "web-1", Config{Token: "secret"}, digest).ready()
	for i := range 25 {
		_, err := r.PutSchedule(t.Context(), "digest", scheduler.Schedule{
			Key: fmt.Sprintf("user-%02d", i), Schedule: []string{"@yearly"}, Params: map[string]string{"email": "a@example.com"},
		})
		must(t, err)
	}
	b := browse(t, chromium, r.url+"/#/jobs/digest")
	b.see(".login", "Token")
	b.do(chromedp.KeyEvent("secret\r"))

	b.see(".instances .total", "25")
	b.press(".instances .pager a", "Next")
	b.see(".instances td", "user-10")
	b.press(".instances .pager a", "Previous")
	b.see(".instances td", "user-00")
	b.press("#filter", "")
	b.do(chromedp.KeyEvent("user-24"))
	b.until(`document.querySelectorAll(".instances tbody tr").length === 1`)
	b.see(".instances td", "user-24")

	add := func(key, schedule string) {
		b.press("button", "Add a schedule")
		for name, value := range map[string]string{
			"key": key, "schedule": schedule, "timezone": "Europe/Berlin", "param.email": markup, "end": "2099-01-31T09:00",
		} {
			b.fill(name, value)
		}
	}
	add("user-24", "@daily")
	b.refused("exists already")
	add("new", "61 * * * *")
	b.refused("61")
	add("new", "0 9 * * *\n0 18 * * FRI")
	b.confirm("")
	b.see("h1", "digest@new")
	b.see(".schedule", markup)
	b.operate("Run now")
	b.see(".output", "done")

	b.press("button", "Edit")
	b.fill("schedule", "0 10 * * *")
	b.confirm("")
	stored, err := r.Schedule(t.Context(), "digest", "new")
	must(t, err)
	equal(t, "what is stored", fmt.Sprintf("%s %s %s %s", stored.Schedule, stored.Timezone, stored.Params["email"], stored.End),
		"[0 10 * * *] Europe/Berlin "+markup+" 2099-01-31 08:00:00 +0000 UTC")

	b.operate("Delete")
	b.see(".instances .total", "25")
	b.press("a", "Audit trail")
	b.see(".audit tr", "delete schedule")
	b.press(".audit td a", "delete schedule")
	b.lack(".audit td", "put schedule")
	equal(t, "what was deleted", b.texts(".audit .name"), "digest@new")
}

func TestDashboardShowsPoolsAndServices(t *testing.T) {
	t.Parallel()
	chromium := redistest.NeedTool(t, "chromium")
	holder, waiter, service := exporting(nil), succeeding("backup"), exporting(nil)
	holder.Pool = scheduler.Pool{Name: "heavy", Limit: 1}
	waiter.Pool, service.Name, service.Schedule = holder.Pool, "consumer", []string{"@always"}
	r := start(t, redistest.URL(t), "web-1", Config{}, holder, waiter, service).ready()
	r.trigger("export", scheduler.RunRunning)
	r.trigger("backup", scheduler.RunQueued)
	b := browse(t, chromium, r.url+"/")

	b.press(".choices a", "services")
	b.lack("td.job", "export")
	b.see("td.next", "up ")
	b.press(".tabs a", "Pools")
	b.see(".pool", "1 of 1 in use")
	b.see(".holders", "export")
	b.press(".waiters a", "backup")
	b.operate("Drop")
	b.see(".history", "canceled")

	b.visit("#/jobs/consumer")
	b.see(".lock", "Held by")
	equal(t, "a service's controls", b.texts(".heading button"), "Pause,Restart")
	b.operate("Restart")
	b.see(".history", "canceled")
	b.see(".history", "running")
}

func TestDashboardPlotsUsage(t *testing.T) {
	t.Parallel()
	chromium := redistest.NeedTool(t, "chromium")
	r := start(t, redistest.URL(t), "web-1", Config{}, scheduler.Job{Name: "count", Task: jobs.Command{Args: []string{"true"}}}).ready()
	r.trigger("count", scheduler.RunSucceeded)
	b := browse(t, chromium, r.url+"/#/jobs/count")
	b.press(".plot button", "Memory")
	b.see(".plot .caption", "iB over 1 run")
	b.press(".plot button", "CPU")
	b.see(".plot .caption", "s over 1 run")
}
