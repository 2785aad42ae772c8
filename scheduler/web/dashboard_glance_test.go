package web

import (
	"errors"
	"fmt"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/solocron/solocron/internal/test/redistest"
	"github.com/solocron/solocron/jobs"
	"github.com/solocron/solocron/scheduler"
)

func TestDashboardHidesNoFailure(t *testing.T) {
	t.Parallel()
	chromium := redistest.NeedTool(t, "chromium")
	broken := failingJob("Zebra")
	list := []scheduler.Job{broken}
	for i := range 1100 {
		list = append(list, succeeding(fmt.Sprintf("job-%04d", i)))
	}
	r := start(t, redistest.URL(t), "web-1", Config{}, list...).ready()
	r.trigger("Zebra", scheduler.RunFailed)
	must(t, r.PauseAll(t.Context(), 0, ""))
	broken.Schedule = []string{"* * * * * *"}
	must(t, r.Set(broken))
	b := browse(t, chromium, r.url+"/#/jobs/Zebra")

	b.see(".history", "skipped")
	b.see(".jobpage > .warning", markup)
	b.visit("#/?q=job-00")
	b.see(".failing li", markup)
	b.see(".choices a", "failing1")
	b.press(".pager a", "Next")
	b.see("td.job", "job-0050")
	b.press(".pager a", "Previous")
	b.see("td.job", "job-0000")
	b.visit("#/?state=failing")
	b.see("td.last", markup)
	equal(t, "a paused job's next tick", b.texts("td.next"), "")
}

func TestDashboardOnAPhone(t *testing.T) {
	t.Parallel()
	chromium := redistest.NeedTool(t, "chromium")
	url := redistest.URL(t)
	var r *replica
	for _, pod := range []string{"x2k9p", "q7w4z"} {
		r = start(t, url, "billing-scheduler-7d9f8b6c5d-"+pod, Config{}, failingJob("invoices"), failingJob("payroll")).ready()
		r.ReportConfigError(errors.New("line 3: unknown key"))
	}
	r.trigger("invoices", scheduler.RunFailed)
	r.trigger("payroll", scheduler.RunFailed)
	b := browse(t, chromium, r.url+"/")
	b.do(chromedp.EmulateViewport(360, 640))

	b.see(".failing .total", "2")
	b.until(`document.querySelector(".failing").getBoundingClientRect().bottom <= innerHeight`)
	b.until(find(".warning", "x2k9p") + "?.textContent.includes('q7w4z')")
	equal(t, "each name's end, where it is in sight", b.eval(`[...document.querySelectorAll(".who .clipped")]
		.filter((e) => e.firstChild.scrollWidth > e.firstChild.clientWidth && e.scrollWidth <= e.clientWidth)
		.map((e) => e.lastChild.textContent.slice(-5))`), "q7w4z,x2k9p")

	for _, page := range [][2]string{{"#/", "td.job"}, {"#/jobs/payroll", ".history li"}, {"#/runs", ".runs td"}, {"#/audit", ".audit td"}} {
		b.visit(page[0])
		b.see(page[1], "")
		equal(t, "small targets in "+page[0], b.eval(`[...document.querySelectorAll("button, .button, select, .choices a, .tabs a, a.name")]
			.filter((e) => e.getBoundingClientRect().height < 40).map((e) => e.textContent)`), "")
		equal(t, "overflow in "+page[0], b.eval("document.documentElement.scrollWidth > innerWidth"), "false")
	}
}

func TestDashboardCountsARestartedReplicaOnce(t *testing.T) {
	t.Parallel()
	chromium := redistest.NeedTool(t, "chromium")
	url := redistest.URL(t)
	proxy := redistest.NewProxy(t, url)
	start(t, proxy.URL(), "web-1", Config{}, succeeding("backup")).ready()
	proxy.Cut()
	t.Cleanup(proxy.Heal)
	r := start(t, url, "web-1", Config{}, succeeding("backup")).ready()
	b := browse(t, chromium, r.url+"/")
	b.see(".timeline .total", "1")
	b.lack(".warning", "is silent")
}

func TestDashboardHasContrast(t *testing.T) {
	t.Parallel()
	chromium := redistest.NeedTool(t, "chromium")
	b := browse(t, chromium, start(t, redistest.URL(t), "web-1", Config{}).url+"/")
	b.see(".jobs", "")
	for _, scheme := range []string{"light", "dark"} {
		// A canvas blends each badge with what can lie behind it, and gives the result in sRGB.
		equal(t, "badges under 4.5 in the "+scheme, b.eval(fmt.Sprintf(`
			document.documentElement.style.colorScheme = %q;
			const canvas = new OffscreenCanvas(1, 1).getContext("2d");
			const luminance = (...layers) => {
				for (canvas.fillStyle of layers) canvas.fillRect(0, 0, 1, 1);
				const [r, g, b] = [...canvas.getImageData(0, 0, 1, 1).data].map((v) => v > 10 ? ((v / 255 + 0.055) / 1.055) ** 2.4 : v / 3295);
				return 0.2126 * r + 0.7152 * g + 0.0722 * b + 0.05;
			};
			["good", "busy", "warn", "bad", "quiet"].flatMap((tone) => ["page", "card", "sunk"].flatMap((ground) => {
				const badge = document.body.appendChild(document.createElement("span"));
				badge.className = "badge " + tone;
				badge.style.borderColor = "var(--" + ground + ")";
				const { color, backgroundColor, borderTopColor } = getComputedStyle(badge);
				const ratio = luminance(color) / luminance(borderTopColor, backgroundColor);
				return Math.max(ratio, 1 / ratio) >= 4.5 ? [] : tone + " on " + ground + ": " + ratio;
			}))`, scheme)), "")
	}
}

func TestDashboardSaysWhyItShowsNothing(t *testing.T) {
	t.Parallel()
	chromium := redistest.NeedTool(t, "chromium")
	b := browse(t, chromium, start(t, redistest.Start(t).StartReplica().URL(), "web-1", Config{}).url+"/")
	b.see(".warning strong", "web-1 has a Redis that is read-only")

	guarded := scheduler.Job{Name: "backup", Task: jobs.Command{Script: "true", User: "nobody"}}
	b.open(start(t, redistest.URL(t), "web-1", Config{}, guarded).url + "/")
	b.see(".login .problem", "A job sets user")
	b.lack(".login input", "")
}
