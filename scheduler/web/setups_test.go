package web

import (
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"testing"
	"time"

	"github.com/chromedp/cdproto/security"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/solocron/solocron/internal/test/redistest"
	"github.com/solocron/solocron/scheduler"
)

func TestDashboardBehindATLSProxy(t *testing.T) {
	t.Parallel()
	chromium := redistest.NeedTool(t, "chromium")
	lines := make(chan string, 1)
	proxy := httptest.NewUnstartedServer(nil)
	external := "https://" + proxy.Listener.Addr().String() + "/ops/jobs"
	r := start(t, redistest.URL(t), "web-1", Config{Token: "write", ExternalURL: external}, exporting(lines)).ready()
	target, err := url.Parse(r.url)
	must(t, err)
	// The proxy hides its prefix and its host, and serves nothing outside the prefix.
	proxy.Config.Handler = http.StripPrefix("/ops/jobs", &httputil.ReverseProxy{Rewrite: func(p *httputil.ProxyRequest) { p.SetURL(target) }})
	proxy.EnableHTTP2 = true
	proxy.StartTLS()
	t.Cleanup(proxy.Close)

	b := browse(t, chromium, "about:blank")
	// The proxy's certificate is its own.
	_, err = chromedp.Call(b.ctx, security.SetIgnoreCertificateErrors, security.SetIgnoreCertificateErrorsParams{Ignore: true})
	must(t, err)
	b.open(external + "/#/jobs/export")
	b.see(".login", "Token")
	b.do(chromedp.KeyEvent("write" + kb.Enter))
	b.operate("Run now")
	lines <- "first line"
	b.see(".output", "first line")
	lines <- "second line"
	b.see(".output", "second line")
	close(lines)
	b.see(".run", "succeeded")
}

func TestDashboardOverSentinel(t *testing.T) {
	t.Parallel()
	chromium := redistest.NeedTool(t, "chromium")
	sentinel, lines := redistest.StartSentinel(t, 1, time.Second), make(chan string, 1)
	export := exporting(lines)
	export.LockTTL = 5 * time.Minute
	r := start(t, sentinel.URL(), "web-1", Config{}, export).ready()
	b := browse(t, chromium, r.url+"/#/jobs/export")
	b.operate("Run now")
	lines <- "before the failover"
	b.see(".output", "before the failover")
	id := get[scheduler.Lock](r, "/api/v1/locks/export").RunID

	sentinel.Master.Stop()
	redistest.Eventually(t, "the failover", func() bool { return sentinel.Replica.Info("Replication", "role") == "master" })
	lines <- "after the failover"
	b.see(".output", "after the failover")
	close(lines)
	b.see(".run", "succeeded")
	r.await(id, scheduler.RunSucceeded)
}
