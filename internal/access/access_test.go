package access

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

func request(pairs ...string) *http.Request {
	r := httptest.NewRequest("GET", "/", nil)
	for i := 0; i < len(pairs); i += 2 {
		r.Header.Add(pairs[i], pairs[i+1])
	}
	return r
}

func codeOf(err error) int {
	if refusal, ok := errors.AsType[*Error](err); ok {
		return refusal.Code
	}
	return http.StatusOK
}

func TestRulesAddUp(t *testing.T) {
	g := NewGuard(Policy{Rules: []Rule{
		{Name: "ci", Token: "t\n", Allow: []Action{Read}, Jobs: []string{"*"}},
		{Name: "ci", Token: "t", Allow: []Action{Run}, Jobs: []string{"billing.*", "sync"}},
		{Name: "other", Token: "u", Allow: Actions()},
	}})
	caller, err := g.Identify(request("Authorization", "Bearer t"))
	if err != nil || caller.Name != "ci" {
		t.Fatal(caller, err)
	}
	for operation, want := range map[string]bool{
		"read backup": true, "run billing.eu": true, "run sync": true,
		"read ": false, "run billing": false, "run billingXeu": false, "run sync2": false, "control sync": false,
	} {
		if action, job, _ := strings.Cut(operation, " "); caller.May(Action(action), job) != want {
			t.Errorf("%q: want %v", operation, want)
		}
	}
}

func TestWrongTokensAreThrottledAndRightOnesAreNot(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g := NewGuard(Policy{Rules: TokenRules("right", "")})
		try := func(from, header string, want int) http.Header {
			t.Helper()
			w, r := httptest.NewRecorder(), request("Authorization", header)
			r.RemoteAddr = from
			if _, err := g.Identify(r); codeOf(g.Throttle(w, r, err)) != want {
				t.Fatalf("%q from %s: want %d", header, from, want)
			}
			return w.Header()
		}
		for i := range maxGuesses {
			try(fmt.Sprintf("[2001:db8::%d]:1", i), "Bearer wrong", 401)
		}
		time.Sleep(time.Second)
		if header := try("[2001:db8::1]:2", "Bearer wrong", 429); header.Get("Retry-After") != "59" || header.Get("Connection") != "close" {
			t.Errorf("the header is %v", header)
		}
		try("[2001:db8::1]:2", "Bearer right", 200)
		try("[2001:db8::1]:2", "", 401)
		try("192.0.2.1:1", "Bearer wrong", 401)
		r := request()
		if r.RemoteAddr = "[2001:db8::1]:3"; codeOf(g.Login(httptest.NewRecorder(), r, "wrong")) != 429 || g.Login(httptest.NewRecorder(), r, "right") != nil {
			t.Error("a login is not treated as a bearer token is")
		}
		time.Sleep(guessWindow)
		try("[2001:db8::1]:2", "Bearer wrong", 401)
	})
}

func TestGuessersTakeBoundedMemory(t *testing.T) {
	var g guesses
	now, address := time.Now(), netip.MustParseAddr("10.0.0.0")
	for range 2 * maxGuessers {
		address = address.Next()
		g.add(netip.PrefixFrom(address, 32), now)
	}
	if len(g.windows) > maxGuessers+1 {
		t.Errorf("%d addresses are kept", len(g.windows))
	}
	if g.add(netip.Prefix{}, now.Add(2*guessWindow)); len(g.windows) != 1 {
		t.Errorf("%d addresses are kept after their time", len(g.windows))
	}
}

// vouching is an issuer for whom everybody is one person.
type vouching struct {
	Issuer
	person Person
	secret string
}

func (v vouching) Secret() string { return v.secret }

func (v vouching) LoginURL(_ context.Context, login Login) (string, error) { return login.State, nil }

func (v vouching) Redeem(context.Context, Login, string) (Person, error) { return v.person, nil }

func TestAPersonsSession(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		person := Person{Subject: "1", Email: "Kim@example.com", Groups: []string{"ops"}}
		for i := range 500 { // They would not fit in a cookie.
			person.Groups = append(person.Groups, fmt.Sprint("a group that no rule names ", i))
		}
		issuer, ops := vouching{person: person, secret: "s"}, []Rule{{Group: "ops", Allow: Actions()}}
		g, begun, finished := NewGuard(Policy{ops, issuer}), httptest.NewRecorder(), httptest.NewRecorder()
		state, _ := g.BeginLogin(t.Context(), begun, "https://cron/callback")
		back := httptest.NewRequest("GET", "/callback?state="+state, nil)
		if err := g.FinishLogin(t.Context(), httptest.NewRecorder(), back, ""); codeOf(err) != 400 {
			t.Errorf("in another browser: %v", err)
		}
		back.Header.Set("Cookie", begun.Header().Get("Set-Cookie"))
		if err := g.FinishLogin(t.Context(), finished, back, "https://cron/callback"); err != nil {
			t.Fatal(err)
		}
		cookie := finished.Header().Values("Set-Cookie")[1]
		if len(cookie) > 4096 || !strings.Contains(cookie, "HttpOnly; Secure") {
			t.Errorf("the cookie is %s", cookie)
		}

		expect := func(what string, p Policy, cookie string, want int) {
			t.Helper()
			if _, err := NewGuard(p).Identify(request("Cookie", cookie)); codeOf(err) != want {
				t.Errorf("%s: got %v, want %d", what, err, want)
			}
		}
		expect("by group", Policy{ops, issuer}, cookie, 200)
		expect("by email", Policy{[]Rule{{Email: "kim@example.com"}}, issuer}, cookie, 200)
		expect("by an email that only looks alike", Policy{[]Rule{{Email: "\u212aim@example.com"}}, issuer}, cookie, 403)
		expect("with no rule left", Policy{TokenRules("t", ""), issuer}, cookie, 403)
		expect("with no issuer", Policy{Rules: ops}, cookie, 401)
		expect("with a new secret", Policy{ops, vouching{secret: "new"}}, cookie, 401)
		expect("altered", Policy{ops, issuer}, strings.Replace(cookie, "=ey", "=Ey", 1), 401)
		time.Sleep(personLifetime)
		expect("expired", Policy{ops, issuer}, cookie, 401)
	})
}
