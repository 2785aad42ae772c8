package web

import (
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"net/http"
	"strconv"
	"strings"
	"time"
)

// A session is the dashboard's login: a cookie that holds its own expiry,
// signed with the token. So every replica honours it with nothing stored, the
// browser never keeps the token, and a new token ends all of the old one's.
const (
	sessionCookie   = "solocron_session"
	sessionLifetime = 7 * 24 * time.Hour
)

func signSession(token string, expiry int64) string {
	text := strconv.FormatInt(expiry, 10)
	mac := hmac.New(sha256.New, []byte(token))
	mac.Write([]byte(sessionCookie + text))
	return text + "." + hex.EncodeToString(mac.Sum(nil))
}

func (g *gate) sessionRole(r *http.Request, now time.Time) role {
	best := stranger
	// A dashboard under a prefix is also sent the cookie of one above it.
	for _, cookie := range r.CookiesNamed(sessionCookie) {
		text, _, _ := strings.Cut(cookie.Value, ".")
		if expiry, err := strconv.ParseInt(text, 10, 64); err == nil && now.Unix() < expiry {
			best = max(best, g.match(cookie.Value, func(token string) string { return signSession(token, expiry) }))
		}
	}
	return best
}

func (g *gate) login(_ context.Context, w http.ResponseWriter, r *http.Request) error {
	var body struct {
		Token string `json:"token"`
	}
	if err := readBody(w, r, &body); err != nil {
		return err
	}
	role := g.tokenRole(body.Token)
	if role == stranger {
		return errWrongToken
	}
	setSession(w, r, signSession(g.tokens[role], time.Now().Add(sessionLifetime).Unix()), sessionLifetime)
	return writeOK(w)
}

func (g *gate) logout(_ context.Context, w http.ResponseWriter, r *http.Request) error {
	setSession(w, r, "", -time.Second)
	return writeOK(w)
}

// setSession names no path, so the browser scopes the cookie to the prefix that
// it sees, which a proxy may have hidden from us.
func setSession(w http.ResponseWriter, r *http.Request, value string, lifetime time.Duration) {
	http.SetCookie(w, &http.Cookie{
		Name:     sessionCookie,
		Value:    value,
		MaxAge:   int(lifetime.Seconds()),
		HttpOnly: true,
		SameSite: http.SameSiteLaxMode,
		Secure:   r.TLS != nil || strings.HasPrefix(r.Header.Get("Origin"), "https:"),
	})
}
