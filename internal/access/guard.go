// Package access says who has made a request, and what the rules allow them.
//
// Nothing is stored for a login. A cookie only proves a token or a person, and the
// rights come from the rules at each request. So every replica honours every login,
// and a change of the rules applies at once.
package access

import (
	"cmp"
	"context"
	"crypto/sha256"
	"crypto/subtle"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
)

// A Policy is all that a config says of who may do what.
type Policy struct {
	Rules []Rule
	// Issuer vouches for people. It is nil if there are only tokens.
	Issuer Issuer
}

// A Guard holds the policy in force. It is safe for concurrent use.
type Guard struct {
	policy  atomic.Pointer[Policy]
	version atomic.Int64
	guesses guesses
}

// NewGuard returns a guard with its first policy.
func NewGuard(p Policy) *Guard {
	g := &Guard{}
	g.Set(p)
	return g
}

// Set replaces the policy.
func (g *Guard) Set(p Policy) {
	g.policy.Store(&p)
	g.version.Add(1)
}

// HasTokens reports whether any rule has a token.
func (g *Guard) HasTokens() bool {
	return slices.ContainsFunc(g.policy.Load().Rules, func(r Rule) bool { return r.Token != "" })
}

// HasIssuer reports whether people can log in.
func (g *Guard) HasIssuer() bool { return g.policy.Load().Issuer != nil }

// IsSet reports whether the policy says anything.
func (g *Guard) IsSet() bool { return len(g.policy.Load().Rules) > 0 || g.HasIssuer() }

// An Error is why a request's credentials are not accepted.
type Error struct {
	// Code is the status of the answer.
	Code    int
	Message string
}

func (e *Error) Error() string { return e.Message }

// SetHeaders adds what an answer with a status code says of credentials.
func SetHeaders(header http.Header, code int) {
	if code == http.StatusUnauthorized {
		header.Set("WWW-Authenticate", `Bearer realm="solocron"`)
	}
}

var (
	errNoToken    = &Error{http.StatusUnauthorized, "a token is needed: send it in the header Authorization: Bearer"}
	errWrongToken = &Error{http.StatusUnauthorized, "the token is wrong"}
)

// Identify returns whom a request's bearer token or login stands for. Any error is an *Error.
func (g *Guard) Identify(r *http.Request) (*Caller, error) {
	p, header := g.policy.Load(), r.Header.Get("Authorization")
	if scheme, token, _ := strings.Cut(header, " "); strings.EqualFold(scheme, "Bearer") {
		return p.bearer(r.Context(), strings.TrimSpace(token))
	}
	caller, err := p.session(r)
	switch {
	case caller != nil || err != nil:
		return caller, err
	case header != "":
		return nil, errWrongToken
	}
	return nil, errNoToken
}

func (p *Policy) bearer(ctx context.Context, token string) (*Caller, error) {
	if rules := p.match(token, func(secret string) string { return secret }); len(rules) > 0 {
		return &Caller{Name: rules[0].Name, rules: rules}, nil
	}
	if isJWT := strings.Count(token, ".") == 2; p.Issuer == nil || !isJWT {
		return nil, errWrongToken
	}
	person, err := p.Issuer.Verify(ctx, token)
	if err != nil {
		return nil, err
	}
	return p.admit(person)
}

// match returns the rules whose token yields the given proof. Digests are
// compared, so that the time taken does not even tell a token's length.
func (p *Policy) match(given string, proof func(secret string) string) (rules []Rule) {
	got := sha256.Sum256([]byte(given))
	for _, rule := range p.Rules {
		want := sha256.Sum256([]byte(proof(rule.secret())))
		if subtle.ConstantTimeCompare(got[:], want[:]) == 1 && rule.secret() != "" {
			rules = append(rules, rule)
		}
	}
	return rules
}

// admit returns a person as a caller, if any rule is for them.
func (p *Policy) admit(person Person) (*Caller, error) {
	caller := &Caller{Name: cmp.Or(person.Email, person.Subject)}
	for _, rule := range p.Rules {
		if rule.Email != "" && sameEmail(rule.Email, person.Email) || rule.Group != "" && slices.Contains(person.Groups, rule.Group) {
			caller.rules = append(caller.rules, rule)
		}
	}
	if len(caller.rules) == 0 {
		return nil, &Error{http.StatusForbidden, "no rule under access is for " + caller.Name + ", or for a group of theirs"}
	}
	return caller, nil
}

// sameEmail ignores the case of ASCII letters alone, since Unicode folds the Kelvin sign to a k.
func sameEmail(a, b string) bool { return len(a) == len(b) && strings.EqualFold(a, b) }

type guardKey struct{}

// NewContext returns the base context of a server whose web.Handler obeys g, in place
// of the tokens in its Config.
func NewContext(ctx context.Context, g *Guard) context.Context {
	return context.WithValue(ctx, guardKey{}, g)
}

// FromContext returns the guard of a request's server, or nil.
func FromContext(ctx context.Context) *Guard {
	g, _ := ctx.Value(guardKey{}).(*Guard)
	return g
}
