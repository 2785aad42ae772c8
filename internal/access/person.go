package access

import (
	"context"
	"crypto/hmac"
	"crypto/rand"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"
)

// An Issuer is an OpenID Connect provider. The one implementation is the command
// line's, so that programs which serve the API do not link its libraries. Any error is an *Error.
type Issuer interface {
	// LoginURL returns where to send a browser.
	LoginURL(ctx context.Context, login Login) (string, error)
	// Redeem returns the person for whom the issuer gave a code.
	Redeem(ctx context.Context, login Login, code string) (Person, error)
	// Verify returns the person whose bearer token it is.
	Verify(ctx context.Context, token string) (Person, error)
	// Secret returns text that only the replicas have, and that changes with the issuer and the client.
	Secret() string
}

// A Person is someone whom the issuer vouches for.
type Person struct {
	Subject string `json:"sub"`
	// Email is empty if the issuer has none, or says that it is not verified.
	Email  string   `json:"email,omitempty"`
	Groups []string `json:"groups,omitempty"`
}

// A Login is one browser's trip to the issuer.
type Login struct {
	// Callback is the address that the browser comes back to.
	Callback string
	// Verifier is that of PKCE.
	State, Nonce, Verifier string
}

const (
	// A person's groups are those of their login, so it is shorter than a token's.
	personLifetime = 12 * time.Hour
	// loginLifetime is how long a person may take at the issuer.
	loginLifetime = 15 * time.Minute
	// Each trip has its own cookie, so that two tabs can log in at once.
	loginCookiePrefix = "solocron_login_"
	// maxCookie leaves room for the name within the 4,096 bytes that browsers keep.
	maxCookie = 4000
)

// newLogin derives all of a login from the seed in its browser's cookie, so that any replica can finish it.
func newLogin(issuer Issuer, callback, seed string) Login {
	derive := func(purpose string) string { return sign(issuer.Secret(), purpose+" "+seed) }
	return Login{Callback: callback, State: derive("state")[:32], Nonce: derive("nonce"), Verifier: derive("verifier")}
}

var errNoIssuer = &Error{http.StatusNotFound, "there is no login for people, since http.oidc is not set"}

// BeginLogin returns the issuer's address, to which the browser is to be sent.
func (g *Guard) BeginLogin(ctx context.Context, w http.ResponseWriter, callback string) (string, error) {
	issuer := g.policy.Load().Issuer
	if issuer == nil {
		return "", errNoIssuer
	}
	seed := rand.Text()
	login := newLogin(issuer, callback, seed)
	address, err := issuer.LoginURL(ctx, login)
	if err == nil {
		setCookie(w, loginCookiePrefix+login.State, seed, loginLifetime, strings.HasPrefix(callback, "https:"))
	}
	return address, err
}

// FinishLogin gives a session to a browser that has come back from the issuer.
func (g *Guard) FinishLogin(ctx context.Context, w http.ResponseWriter, r *http.Request, callback string) error {
	p, query, secure := g.policy.Load(), r.URL.Query(), strings.HasPrefix(callback, "https:")
	if p.Issuer == nil {
		return errNoIssuer
	}
	var login Login
	cookie, err := r.Cookie(loginCookiePrefix + query.Get("state"))
	if err == nil {
		login = newLogin(p.Issuer, callback, cookie.Value)
	}
	if err != nil || login.State != query.Get("state") {
		return &Error{http.StatusBadRequest, "this login did not begin in this browser, or began too long ago: open the dashboard, and log in again"}
	}
	setCookie(w, cookie.Name, "", -time.Second, secure)
	if reason := query.Get("error"); reason != "" {
		return &Error{http.StatusUnauthorized, fmt.Sprintf("the issuer refused the login: %.80q %.300q", reason, query.Get("error_description"))}
	}

	person, err := p.Issuer.Redeem(ctx, login, query.Get("code"))
	if err == nil {
		_, err = p.admit(person)
	}
	if err != nil {
		return err
	}
	session := p.personSession(person)
	if len(session) > maxCookie { // A rule that is added for one of the other groups then waits for the next login.
		person.Groups = slices.DeleteFunc(person.Groups, func(group string) bool {
			return !slices.ContainsFunc(p.Rules, func(r Rule) bool { return r.Group == group })
		})
		session = p.personSession(person)
	}
	if len(session) > maxCookie {
		return &Error{http.StatusForbidden, "the rules under access name more of this person's groups than a cookie can hold"}
	}
	p.beginSession(w, r, p.Issuer.Secret(), session, personLifetime, secure)
	return nil
}

// signedPerson is what a person's cookie holds.
type signedPerson struct {
	Person
	Expiry int64 `json:"exp"`
}

func (p *Policy) signPerson(payload string) string {
	return payload + "." + sign(p.Issuer.Secret(), "person "+payload)
}

func (p *Policy) personSession(person Person) string {
	data, _ := json.Marshal(signedPerson{person, time.Now().Add(personLifetime).Unix()}) // Strings always encode.
	return p.signPerson(base64.RawURLEncoding.EncodeToString(data))
}

func (p *Policy) personIn(session string) (person Person, ok bool) {
	payload, _, _ := strings.Cut(session, ".")
	if p.Issuer == nil || !hmac.Equal([]byte(session), []byte(p.signPerson(payload))) {
		return Person{}, false
	}
	var signed signedPerson
	data, err := base64.RawURLEncoding.DecodeString(payload)
	ok = err == nil && json.Unmarshal(data, &signed) == nil && time.Now().Unix() < signed.Expiry
	return signed.Person, ok
}
