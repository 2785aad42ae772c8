package web

import (
	"context"
	"fmt"
	"os"
	"sync"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/solocron/solocron/internal/test/redistest"
)

// shared is the one Chromium, which the first test that needs it starts.
var shared struct {
	sync.Once
	ctx  context.Context
	err  error
	stop func()
}

func TestMain(m *testing.M) {
	m.Run()
	if shared.stop != nil {
		shared.stop()
	}
}

func launch(chromium string) {
	options := []chromedp.ExecAllocatorOption{
		chromedp.ExecPath(chromium), chromedp.Flag("no-sandbox", os.Geteuid() == 0), chromedp.WSURLReadTimeout(4 * redistest.Patience),
	}
	for _, flag := range []string{
		"headless", "disable-gpu", "disable-quic", "no-first-run", "disable-dev-shm-usage",
		"disable-background-networking", "disable-component-update", "disable-sync",
	} {
		options = append(options, chromedp.Flag(flag, true))
	}
	allocator, kill := chromedp.NewExecAllocator(context.Background(), options...)
	ctx, quit := chromedp.NewContext(allocator)
	shared.ctx, shared.err, shared.stop = ctx, chromedp.Do(ctx), func() { quit(); kill() }
}

// A browser is a window with cookies of its own.
type browser struct {
	t   *testing.T
	ctx context.Context
}

// browse opens url in Chromium. An exception or a breach of the content
// security policy fails the test.
func browse(t *testing.T, chromium, url string) browser {
	t.Helper()
	shared.Do(func() { launch(chromium) })
	must(t, shared.err)
	ctx, cancel := context.WithTimeout(shared.ctx, 8*redistest.Patience)
	t.Cleanup(cancel)
	ctx, cancel = chromedp.NewContext(ctx, chromedp.WithNewBrowserContext())
	t.Cleanup(cancel)

	b := browser{t, ctx}
	b.do(chromedp.EmulateViewport(1280, 900))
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

// visit goes to one of the dashboard's pages.
func (b browser) visit(fragment string) {
	b.t.Helper()
	b.eval(fmt.Sprintf("location.hash = %q", fragment))
}

// fill sets a field of the open dialog.
func (b browser) fill(name, value string) {
	b.t.Helper()
	field := fmt.Sprintf("document.querySelector(%q)", fmt.Sprintf("dialog [name=%q]", name))
	b.until(field)
	b.eval(fmt.Sprintf(`%s.value = %q; %[1]s.dispatchEvent(new Event("input", {bubbles: true}))`, field, value))
}

// refused submits a dialog, expects it to stay with a problem, and closes it.
func (b browser) refused(problem string) {
	b.t.Helper()
	b.press("dialog [type=submit]", "")
	b.see("dialog .problem", problem)
	b.press("dialog button", "Close")
	b.lack("dialog", "")
}

// lack waits until no element has that text.
func (b browser) lack(selector, text string) {
	b.t.Helper()
	b.until("!" + find(selector, text))
}

// texts returns the text of each element, with commas between.
func (b browser) texts(selector string) string {
	b.t.Helper()
	return b.eval(fmt.Sprintf("[...document.querySelectorAll(%q)].map((e) => e.textContent)", selector))
}

// call returns what an expression gives, in which m is one of the dashboard's modules.
func (b browser) call(module, expression string) string {
	b.t.Helper()
	b.eval(fmt.Sprintf(`window.m = null; import(new URL("ui/%s", location)).then((loaded) => (m = loaded))`, module))
	b.until("m")
	return b.eval(expression)
}
