package web

import (
	"io"
	"net/http"
	"net/http/cookiejar"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/solocron/solocron/internal/access"
	"github.com/solocron/solocron/internal/cli/oidc"
	"github.com/solocron/solocron/internal/test/issuertest"
	"github.com/solocron/solocron/internal/test/redistest"
	"github.com/solocron/solocron/scheduler"
)

type claims = issuertest.Claims

// A company is two replicas, which get requests in turn from a balancer that hides its prefix.
type company struct {
	*issuertest.Issuer
	t      *testing.T
	url    string
	guards [2]*access.Guard
}

var companyRules = []access.Rule{
	{Name: "ci", Token: "the-token", Allow: access.Actions()},
	{Group: "billing", Allow: []access.Action{access.Read, access.Run}, Jobs: []string{"billing.*"}},
	{Email: "admin@example.com", Allow: access.Actions()},
}

func startCompany(t *testing.T, s *scheduler.Scheduler) *company {
	c := &company{Issuer: issuertest.Start(t), t: t, guards: [2]*access.Guard{{}, {}}}
	c.reload(companyRules)
	server := httptest.NewUnstartedServer(nil)
	c.url = "http://" + server.Listener.Addr().String() + "/cron"
	h, turn := Handler(s, Config{ExternalURL: c.url}), new(atomic.Int64)
	server.Config.Handler = http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		r = r.Clone(access.NewContext(r.Context(), c.guards[turn.Add(1)%2]))
		r.URL.Path, r.RequestURI = strings.TrimPrefix(r.URL.Path, "/cron"), strings.TrimPrefix(r.RequestURI, "/cron")
		h.ServeHTTP(w, r)
	})
	server.Start()
	t.Cleanup(func() {
		server.CloseClientConnections()
		server.Close()
	})
	return c
}

func (c *company) reload(rules []access.Rule) {
	for _, guard := range c.guards {
		options := oidc.Options{Issuer: c.URL, ClientID: issuertest.ClientID, ClientSecret: issuertest.ClientSecret, GroupsClaim: "groups"}
		guard.Set(access.Policy{Rules: rules, Issuer: oidc.New(options)})
	}
}

func (c *company) expect(client *http.Client, path, token string, code int, text string) {
	c.t.Helper()
	request, err := http.NewRequestWithContext(c.t.Context(), "GET", c.url+path, nil)
	must(c.t, err)
	if token != "" {
		request.Header.Set("Authorization", "Bearer "+token)
	}
	response, err := client.Do(request)
	must(c.t, err)
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	must(c.t, err)
	if response.StatusCode != code || !strings.Contains(string(body), text) {
		c.t.Errorf("%s: got %d %s, want %d %s", path, response.StatusCode, body, code, text)
	}
}

func TestWhomTheIssuerVouchesFor(t *testing.T) {
	t.Parallel()
	c := startCompany(t, idle(t))
	for _, test := range []struct {
		claims claims
		code   int
		text   string
	}{
		{claims{"groups": []string{"x", "billing"}}, 200, ""},
		{claims{"groups": "billing"}, 200, ""},
		{claims{"email": "admin@example.com", "email_verified": true}, 200, ""},
		{claims{"email": "admin@example.com", "email_verified": false}, 403, "no rule under access"},
		{claims{"email": "new@example.com"}, 403, "new@example.com"},
		{claims{"groups": "billing", "aud": "another"}, 401, "audience"},
		{claims{"groups": "billing", "iss": "https://elsewhere.example"}, 401, "different provider"},
		{claims{"groups": "billing", "exp": time.Now().Add(-time.Minute).Unix()}, 401, "expired"},
	} {
		c.expect(http.DefaultClient, "/status", c.Token(test.claims), test.code, test.text)

		jar, err := cookiejar.New(nil)
		must(t, err)
		c.LogIn(test.claims)
		c.expect(&http.Client{Jar: jar}, "/login", "", test.code, test.text)
		c.expect(&http.Client{Jar: jar}, "/status", "", map[bool]int{true: 200, false: 401}[test.code == 200], "")
	}

	jar, err := cookiejar.New(nil)
	must(t, err)
	c.LogIn(claims{"groups": "billing", "nonce": "of another login"})
	c.expect(&http.Client{Jar: jar}, "/login", "", 401, "another login")
	c.expect(http.DefaultClient, "/login", "", 400, "did not begin in this browser")
	c.expect(http.DefaultClient, "/status", issuertest.Start(t).Token(claims{"iss": c.URL, "groups": "billing"}), 401, "signature")
}

func TestAnIssuerThatIsDownOrHasANewKey(t *testing.T) {
	t.Parallel()
	c, billing := startCompany(t, idle(t)), claims{"groups": "billing"}
	onBoth := func(token string, code int) {
		t.Helper()
		for range c.guards {
			c.expect(http.DefaultClient, "/status", token, code, "")
		}
	}
	old := c.Token(billing)
	c.SetDown(true)
	onBoth("the-token", 200)
	onBoth(old, 503)
	c.expect(http.DefaultClient, "/login", "", 503, "tokens still work")
	c.SetDown(false)
	onBoth(old, 200)
	c.SetDown(true)
	onBoth(old, 200)
	c.SetDown(false)

	c.RotateKey()
	onBoth(c.Token(billing), 200)
	onBoth(old, 401)
}

func TestDashboardForAPerson(t *testing.T) {
	t.Parallel()
	chromium := redistest.NeedTool(t, "chromium")
	r := start(t, redistest.URL(t), "web-1", Config{}, succeeding("billing.eu"), succeeding("payroll")).ready()
	c := startCompany(t, r.Scheduler)
	b := browse(t, chromium, c.url+"/#/jobs/billing.eu")
	logIn := func(who claims) {
		t.Helper()
		c.LogIn(who)
		b.see(".login a", "single sign-on")
		b.follow(".login a.button")
	}

	for text, who := range map[string]claims{
		"no rule under access is for new@example.com": {"email": "new@example.com"},
		"audience": {"groups": "billing", "aud": "another"},
		"expired":  {"groups": "billing", "exp": 1},
	} {
		logIn(who)
		b.see("body", text)
		b.open(c.url + "/#/jobs/billing.eu")
	}
	c.RotateKey()
	logIn(claims{"groups": "billing"})
	b.see("h1", "billing.eu")
	equal(t, "buttons", b.texts("button"), "Log out,Run now,Backfill")
	b.operate("Run now")
	b.see(".output", "done")
	b.press("a", "All jobs")
	b.see("td.job", "billing.eu")
	equal(t, "another team's job", b.eval(`document.body.innerText.includes("payroll")`), "false")

	c.SetDown(true)
	c.reload(append(companyRules[:2:2], access.Rule{Group: "billing", Allow: []access.Action{access.Read}}))
	b.see("td.job", "payroll")
	c.reload(companyRules[:1])
	b.see(".login .problem", "No rule under access")
}
