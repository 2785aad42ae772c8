package access

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"
)

// A session is the dashboard's login. That of a token is a cookie that holds its own
// expiry, signed with the token. So the browser never keeps the token, and a new token
// ends all of the old one's.
const (
	sessionCookie   = "solocron_session"
	sessionLifetime = 7 * 24 * time.Hour
)

func sign(secret, text string) string {
	mac := hmac.New(sha256.New, []byte(secret))
	mac.Write([]byte(text))
	return hex.EncodeToString(mac.Sum(nil))
}

func tokenSession(token string, expiry int64) string {
	text := strconv.FormatInt(expiry, 10)
	return text + "." + sign(token, sessionCookie+text)
}

// cookieName returns that of the sessions which a secret signs. Browsers send a cookie to
// all ports of a host, so clusters there would otherwise overwrite each other's.
func cookieName(secret string) string { return sessionCookie + "_" + sign(secret, "cookie name")[:8] }

// sessionCookies returns those of a request's cookies that can be this policy's. The first release's have the bare name.
func (p *Policy) sessionCookies(r *http.Request) []*http.Cookie {
	names := []string{sessionCookie}
	if p.Issuer != nil {
		names = append(names, cookieName(p.Issuer.Secret()))
	}
	for _, rule := range p.Rules {
		if rule.secret() != "" {
			names = append(names, cookieName(rule.secret()))
		}
	}
	return slices.DeleteFunc(r.Cookies(), func(c *http.Cookie) bool { return !slices.Contains(names, c.Name) })
}

// endSessions removes all of a browser's sessions but those of one name.
func (p *Policy) endSessions(w http.ResponseWriter, r *http.Request, but string, secure bool) {
	for _, cookie := range p.sessionCookies(r) {
		if cookie.Name != but {
			setCookie(w, cookie.Name, "", -time.Second, secure)
		}
	}
}

// beginSession gives a browser the session that a secret has signed, in place of any other.
func (p *Policy) beginSession(w http.ResponseWriter, r *http.Request, secret, session string, lifetime time.Duration, secure bool) {
	setCookie(w, cookieName(secret), session, lifetime, secure)
	p.endSessions(w, r, cookieName(secret), secure)
}

// session returns whom a request's cookies stand for, or nil.
func (p *Policy) session(r *http.Request) (caller *Caller, refusal error) {
	// A dashboard under a prefix is also sent the cookie of one above it, after its own.
	for _, cookie := range p.sessionCookies(r) {
		text, _, _ := strings.Cut(cookie.Value, ".")
		if expiry, err := strconv.ParseInt(text, 10, 64); err == nil && time.Now().Unix() < expiry {
			if rules := p.match(cookie.Value, func(secret string) string { return tokenSession(secret, expiry) }); len(rules) > 0 {
				caller = &Caller{Name: rules[0].Name, rules: rules}
			}
		} else if person, ok := p.personIn(cookie.Value); ok {
			caller, refusal = p.admit(person)
		}
		if caller != nil {
			caller.LoggedIn = true
			return caller, nil
		}
	}
	return nil, refusal
}

// Login trades a token for a session.
func (g *Guard) Login(w http.ResponseWriter, r *http.Request, token string) error {
	p, token := g.policy.Load(), strings.TrimSpace(token)
	if len(p.match(token, func(secret string) string { return secret })) == 0 {
		return g.Throttle(w, r, errWrongToken)
	}
	p.beginSession(w, r, token, tokenSession(token, time.Now().Add(sessionLifetime).Unix()), sessionLifetime, overTLS(r))
	return nil
}

// Logout removes the session from a browser.
func (g *Guard) Logout(w http.ResponseWriter, r *http.Request) {
	g.policy.Load().endSessions(w, r, "", overTLS(r))
}

func overTLS(r *http.Request) bool {
	return r.TLS != nil || strings.HasPrefix(r.Header.Get("Origin"), "https:")
}

// setCookie names no path, so the browser scopes the cookie to the prefix that
// it sees, which a proxy may have hidden from us.
func setCookie(w http.ResponseWriter, name, value string, lifetime time.Duration, secure bool) {
	http.SetCookie(w, &http.Cookie{
		Name: name, Value: value, MaxAge: int(lifetime.Seconds()),
		HttpOnly: true, SameSite: http.SameSiteLaxMode, Secure: secure,
	})
}
