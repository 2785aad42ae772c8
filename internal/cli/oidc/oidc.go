// Package oidc asks an OpenID Connect issuer who people are. It first calls the issuer
// when somebody needs it, so a replica starts, and its tokens work, while that is down.
package oidc

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"
	"golang.org/x/oauth2"
	"golang.org/x/sync/singleflight"

	"github.com/solocron/solocron/internal/access"
)

const (
	callTimeout = 5 * time.Second
	// readGap is the least time between two reads of the issuer's documents. Any token with an
	// unknown key causes one, and strangers must not be able to flood the issuer.
	readGap = 500 * time.Millisecond
)

// Options is what a config says of the issuer.
type Options struct {
	Issuer, ClientID, ClientSecret string
	// GroupsClaim names the claim that lists a person's groups.
	GroupsClaim string
}

// New returns the issuer. It does no I/O.
func New(options Options) access.Issuer {
	return &issuer{options: options, client: &http.Client{Timeout: callTimeout, Transport: &pacedReads{}}}
}

type issuer struct {
	options     Options
	client      *http.Client
	discovering singleflight.Group
	discovered  atomic.Pointer[provider]
}

// A provider is what discovery found.
type provider struct {
	endpoint oauth2.Endpoint
	scopes   []string
	verifier *oidc.IDTokenVerifier
}

func (i *issuer) Secret() string {
	return fmt.Sprintf("%q %q %q %q", i.options.Issuer, i.options.ClientID, i.options.GroupsClaim, i.options.ClientSecret)
}

func (i *issuer) provider() (*provider, error) {
	_, err, _ := i.discovering.Do("", func() (any, error) { return nil, i.discover() })
	if err != nil {
		return nil, errUnreachable
	}
	return i.discovered.Load(), nil
}

var errUnreachable = &access.Error{Code: http.StatusServiceUnavailable, Message: "the issuer of http.oidc cannot be used, and the replica's log says why; tokens still work"}

func (i *issuer) discover() error {
	if i.discovered.Load() != nil {
		return nil
	}
	found, err := oidc.NewProvider(oidc.ClientContext(context.Background(), i.client), i.options.Issuer)
	if err != nil {
		slog.Warn("cannot use the OIDC issuer", "error", fmt.Sprintf("%.300s", err))
		return err
	}
	p := &provider{
		endpoint: found.Endpoint(), scopes: []string{oidc.ScopeOpenID, "email", "profile"},
		verifier: found.Verifier(&oidc.Config{ClientID: i.options.ClientID}),
	}
	// Some issuers give groups only under this scope, and others refuse a scope that they do not know.
	var offers struct {
		Scopes []string `json:"scopes_supported"`
	}
	if found.Claims(&offers) == nil && slices.Contains(offers.Scopes, "groups") {
		p.scopes = append(p.scopes, "groups")
	}
	i.discovered.Store(p)
	return nil
}

func (i *issuer) oauth(login access.Login) (*oauth2.Config, error) {
	p, err := i.provider()
	if err != nil {
		return nil, err
	}
	return &oauth2.Config{ClientID: i.options.ClientID, ClientSecret: i.options.ClientSecret, Endpoint: p.endpoint, Scopes: p.scopes, RedirectURL: login.Callback}, nil
}

func (i *issuer) LoginURL(_ context.Context, login access.Login) (string, error) {
	config, err := i.oauth(login)
	if err != nil {
		return "", err
	}
	return config.AuthCodeURL(login.State, oidc.Nonce(login.Nonce), oauth2.S256ChallengeOption(login.Verifier)), nil
}

func (i *issuer) Redeem(ctx context.Context, login access.Login, code string) (access.Person, error) {
	config, err := i.oauth(login)
	if err != nil {
		return access.Person{}, err
	}
	tokens, err := config.Exchange(oidc.ClientContext(ctx, i.client), code, oauth2.VerifierOption(login.Verifier))
	if refusal, refused := errors.AsType[*oauth2.RetrieveError](err); refused {
		// The rest of the answer may repeat the client's secret.
		return access.Person{}, unauthorized("the issuer answered %d %.40q to the login's code; check http.oidc's client_id and client_secret", refusal.Response.StatusCode, refusal.ErrorCode)
	} else if err != nil {
		slog.Warn("cannot use the OIDC issuer", "error", fmt.Sprintf("%.300s", err))
		return access.Person{}, errUnreachable
	}
	raw, _ := tokens.Extra("id_token").(string)
	token, err := i.verify(ctx, raw)
	if err != nil {
		return access.Person{}, err
	}
	if token.Nonce != login.Nonce {
		return access.Person{}, unauthorized("the issuer's token is for another login")
	}
	return i.person(token)
}

func (i *issuer) Verify(ctx context.Context, raw string) (access.Person, error) {
	token, err := i.verify(ctx, raw)
	if err != nil {
		return access.Person{}, err
	}
	return i.person(token)
}

func (i *issuer) verify(ctx context.Context, raw string) (*oidc.IDToken, error) {
	p, err := i.provider()
	if err != nil {
		return nil, err
	}
	token, err := p.verifier.Verify(ctx, raw)
	if err != nil {
		return nil, unauthorized("the token is not accepted: %.200s", err)
	}
	return token, nil
}

func (i *issuer) person(token *oidc.IDToken) (access.Person, error) {
	var claims map[string]any
	if token.Claims(&claims) != nil || token.Subject == "" {
		return access.Person{}, unauthorized("the token names nobody")
	}
	person := access.Person{Subject: token.Subject}
	// Some issuers leave this claim out, and some write it as text.
	if verified := claims["email_verified"]; verified == nil || verified == true || verified == "true" {
		person.Email, _ = claims["email"].(string)
	}
	groups, isList := claims[i.options.GroupsClaim].([]any)
	if !isList {
		groups = []any{claims[i.options.GroupsClaim]}
	}
	for _, group := range groups {
		if name, ok := group.(string); ok {
			person.Groups = append(person.Groups, name)
		}
	}
	return person, nil
}

func unauthorized(format string, args ...any) error {
	return &access.Error{Code: http.StatusUnauthorized, Message: fmt.Sprintf(format, args...)}
}

// pacedReads keeps GETs readGap apart. No queue builds up, since discovery and the
// set of keys each have one request out at a time.
type pacedReads struct {
	mu   sync.Mutex
	next time.Time
}

func (p *pacedReads) RoundTrip(r *http.Request) (*http.Response, error) {
	if r.Method == http.MethodGet {
		p.mu.Lock()
		time.Sleep(time.Until(p.next))
		p.next = time.Now().Add(readGap)
		p.mu.Unlock()
	}
	return http.DefaultTransport.RoundTrip(r)
}
