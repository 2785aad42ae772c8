package web

import (
	"fmt"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/solocron/solocron/internal/test/redistest"
	"github.com/solocron/solocron/scheduler"
)

func TestDashboardOnCall(t *testing.T) {
	t.Parallel()
	chromium := redistest.NeedTool(t, "chromium")
	lines := make(chan string, 1)
	export, backup := exporting(lines), succeeding("backup")
	export.Description, export.LockTTL, backup.Timezone = markup, 6*time.Second, "Asia/Kolkata"
	r := start(t, redistest.URL(t), "web-1", Config{}, backup, export, failingJob("счёт:1"))
	b := browse(t, chromium, r.url+"/")
	failed := r.ready().trigger("счёт:1", scheduler.RunFailed)
	r.trigger("export", scheduler.RunRunning)

	// The overview, which updates by itself.
	b.see(".locks li", "web-1")
	b.see("td.state .lease", "left")
	b.see("td.last", markup)
	b.see("td.job", "at 02:30")
	b.see("td.next", "02:30 UTC+5:30")
	b.see(".lane .busy", "export")
	b.see(".strip .bad", "")
	b.press(".choices a", "failing")
	b.until(`document.querySelectorAll("tbody tr").length === 1`)
	b.press(".choices a", "all")
	b.until(`document.querySelectorAll("tbody tr").length === 3`)
	b.eval(`document.activeElement.dispatchEvent(new KeyboardEvent("keydown", {key: "/", bubbles: true}))`)
	b.do(chromedp.KeyEvent("xpo"))
	b.until(`document.querySelectorAll("tbody tr").length === 1 && location.hash === "#/?q=xpo"`)
	equal(t, "focus after updates", b.eval("document.activeElement.value"), "xpo")

	// A job's page.
	b.press("td a", "export")
	b.see(".description", markup)
	b.see(".lock", "Held by web-1")
	lines <- markup
	b.see(".output", markup)
	b.operate("Pause")
	b.operate("Resume")
	b.operate("Cancel")
	b.see(".history", "canceled")
	b.see(".bars a", "")
	b.press(".top button", "Pause all")
	b.confirm("freeze\t1h")
	b.see(".warning", "freeze")
	b.operate("Resume all")
	b.see("button", "Pause all")

	// A link from an alert, on a phone.
	b.do(chromedp.EmulateViewport(360, 740))
	b.eval(fmt.Sprintf(`location.hash = "#/jobs/" + encodeURIComponent(%q) + "/runs/" + encodeURIComponent(%q)`, failed.Job, failed.ID))
	b.see(".run .warning", markup)
	b.until("document.documentElement.scrollWidth <= innerWidth")
	b.eval(`location.hash = "#/jobs/bakcup"`)
	b.see(".empty", "backup")
	b.eval(`location.hash = "#/jobs/backup"`)
	b.see("h1", "backup")
	b.operate("Run now")
	b.see(".output", "done")
	b.press(".about a", "All jobs")
	b.see("td.job", "backup")
	b.until("document.documentElement.scrollWidth <= innerWidth")
	equal(t, "markup run", b.eval("window.injected"), "undefined")
}

func TestDashboardForgetsASilentReplica(t *testing.T) {
	t.Parallel()
	chromium := redistest.NeedTool(t, "chromium")
	r, id := strandedRun(t)
	b := browse(t, chromium, r.url+"/")
	b.see(".warning", "It holds up 1 job: backup.")
	b.operate("Forget")
	r.await(id, scheduler.RunLost)
	b.until(`!document.querySelector(".warning.bad")`)
}

func TestDashboardLoginAndOutages(t *testing.T) {
	t.Parallel()
	chromium := redistest.NeedTool(t, "chromium")
	redis := redistest.NewProxy(t, redistest.URL(t))
	r := start(t, redis.URL(), "web-1", Config{Token: "write", ReadToken: "read"}, succeeding("backup"))
	network := redistest.NewProxy(t, r.server.Listener.Addr().String())
	b := browse(t, chromium, "http://"+network.Addr+"/cron/#/jobs/backup")
	logIn := func(token string) {
		b.see(".login", "Token")
		b.eval(`document.activeElement.select()`)
		b.do(chromedp.KeyEvent(token + kb.Enter))
	}

	logIn("guess")
	b.see(".problem", "wrong")
	logIn("read")
	b.see("h1", "backup")
	equal(t, "buttons for a reader", b.texts("button"), "Log out (read-only)")
	b.press("button", "Log out")
	logIn("write")
	b.see("button", "Run now")

	for proxy, warning := range map[*redistest.Proxy]string{network: "Lost contact", redis: "cannot use Redis"} {
		proxy.Cut()
		b.see(".stale .warning", warning)
		b.see("h1", "backup")
		proxy.Heal()
		b.lack(".stale", "")
	}

	network.Cut()
	b.press("button", "Log out")
	b.see("#toast", "You are still logged in")
	network.Heal()
	b.press("button", "Run now")
	b.see("dialog", "Run backup?")
	b.eval(`fetch("logout", {method: "POST"})`) // as another tab would
	b.see(".login", "Token")
	b.lack("dialog", "")
	equal(t, "title", b.eval("document.title"), "solocron")
}
