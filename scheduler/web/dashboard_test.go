package web

import (
	"context"
	"fmt"
	"os"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/solocron/solocron/internal/test/redistest"
	"github.com/solocron/solocron/scheduler"
)

type browser struct {
	t   *testing.T
	ctx context.Context
}

// browse opens url in Chromium. An exception or a breach of the content
// security policy fails the test.
func browse(t *testing.T, chromium, url string) browser {
	options := []chromedp.ExecAllocatorOption{
		chromedp.ExecPath(chromium), chromedp.WindowSize(1280, 900), chromedp.Flag("no-sandbox", os.Geteuid() == 0),
	}
	for _, flag := range []string{
		"headless", "disable-gpu", "disable-quic", "no-first-run", "disable-dev-shm-usage",
		"disable-background-networking", "disable-component-update", "disable-sync",
	} {
		options = append(options, chromedp.Flag(flag, true))
	}
	ctx, cancel := context.WithTimeout(context.Background(), 4*redistest.Patience)
	t.Cleanup(cancel)
	ctx, cancel = chromedp.NewExecAllocator(ctx, options...)
	t.Cleanup(cancel)
	ctx, cancel = chromedp.NewContext(ctx)
	t.Cleanup(cancel)

	b := browser{t, ctx}
	b.open(url)
	t.Cleanup(func() {
		equal(t, "faults in the page", b.eval(`faults.join("\n")`), "")
		if t.Failed() {
			t.Log("the page said:\n" + b.eval("document.body.innerText"))
		}
	})
	return b
}

func (b browser) open(url string) {
	b.t.Helper()
	b.do(chromedp.Navigate(url))
	b.watch()
}

// follow clicks a link to another document, and waits for that.
func (b browser) follow(selector string) {
	b.t.Helper()
	b.eval(fmt.Sprintf("setTimeout(() => document.querySelector(%q).click())", selector))
	redistest.Eventually(b.t, "another document", func() bool {
		arrived, err := chromedp.Run(b.ctx, chromedp.Evaluate[bool](`!window.faults && document.readyState === "complete"`))
		return err == nil && arrived
	})
	b.watch()
}

func (b browser) watch() {
	b.eval(`window.faults = [];
		for (const kind of ["error", "unhandledrejection", "securitypolicyviolation"])
			addEventListener(kind, (e) => faults.push(kind + ": " + (e.message ?? e.reason?.stack ?? e.violatedDirective)))`)
}

func (b browser) do(actions ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	must(b.t, chromedp.Do(b.ctx, actions...))
}

func (b browser) eval(script string) string {
	b.t.Helper()
	result, err := chromedp.Run(b.ctx, chromedp.Evaluate[string](fmt.Sprintf("String(eval(%q))", script)))
	must(b.t, err)
	return result
}

func (b browser) until(condition string) {
	b.t.Helper()
	redistest.Eventually(b.t, condition, func() bool { return b.eval("Boolean("+condition+")") == "true" })
}

func find(selector, text string) string {
	return fmt.Sprintf("[...document.querySelectorAll(%q)].find((e) => !e.disabled && e.textContent.includes(%q))", selector, text)
}

// see waits for an element with that text.
func (b browser) see(selector, text string) {
	b.t.Helper()
	b.until(find(selector, text))
}

// press activates an element as a user of the keyboard would.
func (b browser) press(selector, text string) {
	b.t.Helper()
	element := find(selector, text)
	b.until(fmt.Sprintf("(%s?.focus(), document.activeElement === %[1]s)", element))
	b.do(chromedp.KeyEvent(kb.Enter))
}

// operate presses one of the page's buttons, and confirms.
func (b browser) operate(button string) {
	b.t.Helper()
	b.press("main button", button)
	b.confirm("")
}

// confirm types into a dialog, and submits it.
func (b browser) confirm(typed string) {
	b.t.Helper()
	b.see("dialog[open]", "")
	b.do(chromedp.KeyEvent(typed))
	b.press("dialog [type=submit]", "")
	b.until(`!document.querySelector("dialog")`)
}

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
	b.see(".warning", "Freeze")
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
	b.press("button", "Backfill")
	b.do(chromedp.KeyEvent("x" + kb.Enter))
	b.see("dialog .problem", "RFC 3339")
	b.press("dialog button", "Close")
	b.operate("Run now")
	b.see(".output", "done")
	b.press("a", "All jobs")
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
	equal(t, "buttons for a reader", b.eval(`[...document.querySelectorAll("button")].map((e) => e.textContent)`), "Log out (read-only)")
	b.press("button", "Log out")
	logIn("write")
	b.see("button", "Run now")

	for proxy, warning := range map[*redistest.Proxy]string{network: "Lost contact", redis: "cannot reach Redis"} {
		proxy.Cut()
		b.see(".stale .warning", warning)
		b.see("h1", "backup")
		proxy.Heal()
		b.until(`!document.querySelector(".stale")`)
	}
}
