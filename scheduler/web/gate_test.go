package web

import (
	"cmp"
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"net/http/cookiejar"
	"net/http/httptest"
	"net/netip"
	"net/url"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/solocron/solocron/internal/test/redistest"
	"github.com/solocron/solocron/jobs"
	"github.com/solocron/solocron/scheduler"
)

// idle returns a scheduler that does not run.
func idle(t *testing.T) *scheduler.Scheduler {
	s, err := scheduler.New(redistest.Client(t), scheduler.Config{Logger: slog.New(slog.DiscardHandler)})
	must(t, err)
	return s
}

// A caller is a way to reach a handler. By default it is curl on the same
// machine, and the server listens on loopback.
type caller struct {
	listen, local, host string
	header              http.Header
}

func (c caller) send(h http.Handler, method, path, body string) *httptest.ResponseRecorder {
	const loopback = "127.0.0.1:8080"
	local := net.TCPAddrFromAddrPort(netip.MustParseAddrPort(cmp.Or(c.local, loopback)))
	ctx := context.WithValue(context.Background(), http.LocalAddrContextKey, local)
	ctx = context.WithValue(ctx, http.ServerContextKey, &http.Server{Addr: c.listen})
	request := httptest.NewRequestWithContext(ctx, method, path, strings.NewReader(body))
	request.Host = cmp.Or(c.host, loopback)
	if c.header != nil {
		request.Header = c.header
	}
	answer := httptest.NewRecorder()
	h.ServeHTTP(answer, request)
	return answer
}

// reach tries every route and sums up which let c in.
func (c caller) reach(h http.Handler) string {
	groups := map[string]map[bool]bool{"probes": {}, "status": {}, "reads": {}, "writes": {}}
	for _, route := range new(handler).routes() {
		group := map[string]string{"GET": "reads", "POST": "writes", "PUT": "writes", "DELETE": "writes"}[route.method]
		switch {
		case route.path == "/healthz" || route.path == "/readyz":
			group = "probes"
		case route.path == "/status":
			group = "status"
		case rights[route.method+" "+route.path] == "nothing":
			continue
		}
		code := c.send(h, route.method, pathFor(route, "x", "x"), "").Code
		groups[group][code != http.StatusUnauthorized && code != http.StatusForbidden && code != http.StatusTooManyRequests] = true
	}
	var reached []string
	for _, group := range []string{"probes", "status", "reads", "writes"} {
		if len(groups[group]) > 1 {
			reached = append(reached, "some-"+group)
		} else if groups[group][true] {
			reached = append(reached, group)
		}
	}
	return strings.Join(reached, " ")
}

const (
	probes     = "probes"
	monitoring = "probes status"
	reading    = "probes status reads"
	everything = "probes status reads writes"
)

func header(pairs ...string) caller {
	c := caller{header: http.Header{}}
	for i := 0; i < len(pairs); i += 2 {
		c.header.Add(pairs[i], pairs[i+1])
	}
	return c
}

func TestAccess(t *testing.T) {
	t.Parallel()
	s := idle(t)
	open := Config{}
	proxied := Config{ExternalURL: "https://ops.example.com/cron"}
	tokens := Config{Token: "write\n", ReadToken: "read"}
	session := func(token string, left time.Duration) string {
		// This is the first release's cookie, which must go on working.
		expiry, mac := strconv.FormatInt(time.Now().Add(left).Unix(), 10), hmac.New(sha256.New, []byte(token))
		mac.Write([]byte("solocron_session" + expiry))
		return fmt.Sprintf("solocron_session=%s.%x", expiry, mac.Sum(nil))
	}
	for name, test := range map[string]struct {
		config Config
		caller caller
		want   string
	}{
		"loopback":                 {open, caller{listen: "127.0.0.1:8080"}, everything},
		"localhost":                {open, caller{listen: "localhost:8080", host: "LocalHost:8080"}, everything},
		"IPv6 loopback":            {open, caller{listen: "[::1]:8080", local: "[::1]:8080", host: "[::1]:8080"}, everything},
		"the dashboard":            {open, header("Sec-Fetch-Site", "same-origin", "Origin", "http://127.0.0.1:8080"), everything},
		"foreign Host":             {open, caller{host: "example.com:8080"}, probes},
		"Host that starts as ours": {open, caller{host: "localhost.example.com"}, probes},
		"Host that ends as ours":   {open, caller{host: "notlocalhost"}, probes},
		"another site":             {open, header("Sec-Fetch-Site", "cross-site"), probes},
		"another port":             {open, header("Sec-Fetch-Site", "same-site"), probes},
		"an old browser":           {open, header("Origin", "http://example.com"), probes},
		"a sandboxed page":         {open, header("Origin", "null"), probes},
		"a link, or a form":        {open, header("Sec-Fetch-Site", "cross-site", "Sec-Fetch-Mode", "navigate"), reading},
		"a private address":        {open, caller{local: "192.0.2.1:8080"}, monitoring},
		"all addresses":            {open, caller{listen: "0.0.0.0:8080"}, monitoring},
		"all addresses, by port":   {open, caller{listen: ":8080", host: "web-1:8080"}, monitoring},
		"all IPv6 addresses":       {open, caller{listen: "[::]:8080"}, monitoring},
		"the external Host":        {proxied, caller{host: "ops.example.com"}, everything},
		"the external origin":      {proxied, header("Origin", "https://ops.example.com"), everything},
		"proxied, from outside":    {proxied, caller{listen: ":8080", host: "ops.example.com"}, monitoring},
		"no token":                 {tokens, caller{}, probes},
		"token":                    {tokens, header("Authorization", "Bearer write"), everything},
		"token, from outside":      {tokens, caller{":8080", "192.0.2.1:8080", "web-1", header("Authorization", "bearer write").header}, everything},
		"read token":               {tokens, header("Authorization", "Bearer read"), reading},
		"part of a token":          {tokens, header("Authorization", "Bearer writ"), probes},
		"another scheme":           {tokens, header("Authorization", "Basic write"), probes},
		"the unset read token":     {Config{Token: "write"}, header("Authorization", "Bearer "), probes},
		"a blank token":            {Config{Token: " "}, header("Authorization", "Bearer "), probes},
		"only a read token set":    {Config{ReadToken: "read"}, caller{}, probes},
		"equal tokens":             {Config{Token: "t", ReadToken: "t"}, header("Authorization", "Bearer t"), everything},
		"session":                  {tokens, header("Cookie", session("write", time.Hour)), everything},
		"read session":             {tokens, header("Cookie", session("read", time.Hour)), reading},
		"expired session":          {tokens, header("Cookie", session("write", -time.Second)), probes},
		"lengthened session":       {tokens, header("Cookie", strings.Replace(session("write", time.Hour), "=", "=9", 1)), probes},
		"an old token's session":   {tokens, header("Cookie", session("old", time.Hour)), probes},
		"session, another origin":  {tokens, header("Cookie", session("write", time.Hour), "Sec-Fetch-Site", "same-site"), probes},
	} {
		equal(t, name, test.caller.reach(Handler(s, test.config)), test.want)
	}
}

func TestJobWithUserClosesLoopback(t *testing.T) {
	t.Parallel()
	s := idle(t)
	h := Handler(s, Config{})
	equal(t, "before", caller{}.reach(h), everything)
	must(t, s.Add(scheduler.Job{Name: "backup", Task: jobs.Command{Script: "true", User: "nobody"}}))
	equal(t, "after", caller{}.reach(h), monitoring)
	contains(t, caller{}.send(h, "GET", "/view/cluster", "").Body.String(), "set a token")
	contains(t, caller{}.send(h, "GET", "/", "").Header().Get("Content-Type"), "text/html")
	equal(t, "code of the script that shows why", caller{}.send(h, "GET", "/ui/main.js", "").Code, 200)
}

func TestLogin(t *testing.T) {
	t.Parallel()
	s, config := idle(t), Config{Token: "the-token"}
	wrong := caller{}.send(Handler(s, config), "POST", "/login", `{"token": "guess"}`)
	equal(t, "code", wrong.Code, 401)
	equal(t, "cookie", wrong.Header().Get("Set-Cookie"), "")
	contains(t, wrong.Header().Get("WWW-Authenticate"), "Bearer")

	right := header("Origin", "https://127.0.0.1:8080").send(Handler(s, config), "POST", "/login", `{"token": " the-token "}`)
	cookie, err := http.ParseSetCookie(right.Header().Get("Set-Cookie"))
	must(t, err)
	if !cookie.HttpOnly || !cookie.Secure || cookie.SameSite != http.SameSiteLaxMode || strings.Contains(cookie.Value, "the-token") {
		t.Errorf("unsafe cookie: %v", cookie)
	}
	equal(t, "on another replica", header("Cookie", cookie.Name+"="+cookie.Value).reach(Handler(s, config)), everything)
}

func TestClustersOnOneHostKeepTheirLoginsApart(t *testing.T) {
	t.Parallel()
	s := idle(t)
	jar, err := cookiejar.New(nil)
	must(t, err)
	host := &url.URL{Scheme: "http", Host: "127.0.0.1", Path: "/"}
	inBrowser := func() caller {
		request := &http.Request{Header: http.Header{}}
		for _, cookie := range jar.Cookies(host) {
			request.AddCookie(cookie)
		}
		return caller{header: request.Header}
	}
	post := func(h http.Handler, path, body string) {
		jar.SetCookies(host, inBrowser().send(h, "POST", path, body).Result().Cookies())
	}
	first, second := Handler(s, Config{Token: "first", ReadToken: "read"}), Handler(s, Config{Token: "second"})
	post(first, "/login", `{"token": "first"}`)
	post(second, "/login", `{"token": "second"}`)
	equal(t, "the first", inBrowser().reach(first), everything)
	post(first, "/login", `{"token": "read"}`)
	equal(t, "the first, with another token", inBrowser().reach(first), reading)
	post(first, "/logout", "")
	equal(t, "the first, logged out", inBrowser().reach(first), probes)
	equal(t, "the second", inBrowser().reach(second), everything)
}

func TestEveryAnswerIsConfined(t *testing.T) {
	t.Parallel()
	h := Handler(idle(t), Config{})
	for _, path := range []string{"/", "/ui/main.js", "/status", "/nothing"} {
		header := caller{}.send(h, "GET", path, "").Header()
		contains(t, header.Get("Content-Security-Policy"), "default-src 'none'")
		contains(t, header.Get("Content-Security-Policy"), "frame-ancestors 'none'")
		equal(t, "X-Content-Type-Options", header.Get("X-Content-Type-Options"), "nosniff")
	}
}
