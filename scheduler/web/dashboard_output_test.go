package web

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/solocron/solocron/internal/test/redistest"
	"github.com/solocron/solocron/scheduler"
)

func TestDashboardShowsOutputAsATerminalDoes(t *testing.T) {
	t.Parallel()
	chromium := redistest.NeedTool(t, "chromium")
	b := browse(t, chromium, start(t, redistest.URL(t), "web-1", Config{}).url+"/")
	b.call("dom.js", "window.render = m.render")
	b.call("terminal.js", `window.show = (chunks) => {
		const terminal = new m.Terminal(), pre = document.createElement("pre");
		for (const chunk of chunks) terminal.write(chunk), render(pre, terminal.view());
		for (const span of pre.querySelectorAll("span")) span.replaceWith("<" + span.style.color + ">" + span.textContent + "</>");
		return [...pre.children].map((line) => line.textContent).join("|");
	}`)
	for written, want := range map[string]string{
		"10%\r50%\r100%\ndone\n":               "100%|done",
		"a\r\n\r\nb\r\n":                       "a||b",
		"long line\rab":                        "abng line",
		"long line\r\x1b[Kab":                  "ab",
		"abc\x1b[2K\x1b[1Gd":                   "d",
		"|\b/\b-":                              "-",
		"a 1\nb 1\n\x1b[2Aa 2\nb 2\n":          "a 2|b 2",
		"a\nb\n\x1b[2F\x1b[Jc":                 "c",
		"kept\n\x1b[H\x1b[2Jtoo":               "kept|too",
		"\x1b[32mok\x1b(B\x1b[m.":              "<rgb(95, 211, 155)>ok</>.",
		"\x1b[38:5:196mx\x1b[0m":               "<rgb(255, 0, 0)>x</>",
		"\x1b[38:2::1:2:3mx\x1b[0m":            "<rgb(1, 2, 3)>x</>",
		"\x1b[1;38;2;1;2;3;4mx\x1b[0m":         "<rgb(1, 2, 3)>x</>",
		"\x1b]0;title\aa\x1b]2;title\x1b\\b":   "ab",
		"\x1b]8;;http://a/\x1b\\a\x1b]8;;\a":   "a",
		"\x1b]0;a title with no end\nshown":    "|shown",
		"\x1b[?25l\x1b7a\a\x00\tü😀\x1b[>4;2mb": "a\tü😀b",
		markup: markup,
	} {
		quoted, err := json.Marshal(written)
		must(t, err)
		equal(t, string(quoted), b.eval(fmt.Sprintf("show([%s])", quoted)), want)
		equal(t, string(quoted)+" in pieces", b.eval(fmt.Sprintf("show([...%s])", quoted)), want)
	}
	equal(t, "lines kept", b.eval(`show(["x\n".repeat(6000)]).split("|").length`), "4999")
	equal(t, "a move past the end", b.eval(`show(["a\r\x1b[99Bb"])`), "a|b")
	equal(t, "a code with no limit is text", b.eval(`show(["\x1b[" + "1;".repeat(200) + "m"]).length`), "401")
	equal(t, "a flood of moves is bounded", b.eval(`show(["\x1b[999999999Cx".repeat(2000)]).length < 300_000`), "true")
}

func TestDashboardKeepsAReadersPlace(t *testing.T) {
	t.Parallel()
	chromium := redistest.NeedTool(t, "chromium")
	lines := make(chan string, 1)
	r := start(t, redistest.URL(t), "web-1", Config{}, exporting(lines)).ready()
	first := r.trigger("export", scheduler.RunRunning)
	network := redistest.NewProxy(t, r.server.Listener.Addr().String())
	b := browse(t, chromium, "http://"+network.Addr+"/cron/#/jobs/export")
	const output = `document.querySelector(".output")`

	lines <- strings.Repeat("line\n", 200) + "one"
	b.see(".output", "one")
	b.until(output + ".scrollTop > 1000")
	b.eval(output + ".scrollTop = 500")
	b.until(fmt.Sprintf("location.hash.endsWith(%q)", first.ID))

	network.Cut()
	b.see(".stale", "")
	network.Heal()
	lines <- "two"
	b.see(".output", "two")
	close(lines)
	r.await(first.ID, scheduler.RunSucceeded)
	r.trigger("export", scheduler.RunSucceeded)
	b.until(`document.querySelectorAll(".history .badge.good").length === 2`)
	equal(t, "the reader's place", b.eval(output+".scrollTop"), "500")
	b.see(".run .facts div", "Exit code0")
}
