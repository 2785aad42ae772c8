// Package issuertest is an OpenID Connect issuer on loopback. It logs in whomever it
// is told to, and refuses a client that omits its secret, a state, a nonce or PKCE.
package issuertest

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"encoding/json"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/url"
	"sync"
	"testing"
	"time"

	"github.com/go-jose/go-jose/v4"
	"golang.org/x/oauth2"
)

// The one client that the issuer knows.
const (
	ClientID     = "solocron"
	ClientSecret = "the-client-secret"
)

// Claims are those of a token, over a valid one's issuer, audience, subject and expiry.
type Claims map[string]any

// An Issuer is safe for concurrent use.
type Issuer struct {
	URL string
	t   testing.TB

	mu     sync.Mutex
	key    jose.JSONWebKey
	next   Claims
	down   bool
	logins map[string]url.Values
}

// Start starts an issuer, until the test ends.
func Start(t testing.TB) *Issuer {
	i := &Issuer{t: t, logins: map[string]url.Values{}}
	i.RotateKey()
	server := httptest.NewServer(http.HandlerFunc(i.serve))
	t.Cleanup(server.Close)
	i.URL = server.URL
	return i
}

// RotateKey replaces the signing key.
func (i *Issuer) RotateKey() {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		i.t.Fatal(err)
	}
	i.mu.Lock()
	defer i.mu.Unlock()
	i.key = jose.JSONWebKey{Key: key, KeyID: rand.Text(), Algorithm: string(jose.ES256)}
}

// LogIn says whom later logins are of.
func (i *Issuer) LogIn(claims Claims) {
	i.mu.Lock()
	defer i.mu.Unlock()
	i.next = claims
}

// SetDown starts or ends an outage.
func (i *Issuer) SetDown(down bool) {
	i.mu.Lock()
	defer i.mu.Unlock()
	i.down = down
}

// Token returns a signed token.
func (i *Issuer) Token(claims Claims) string {
	i.mu.Lock()
	defer i.mu.Unlock()
	return i.sign("", claims)
}

func (i *Issuer) sign(nonce string, claims Claims) string {
	all := Claims{"iss": i.URL, "aud": ClientID, "sub": "someone", "exp": time.Now().Add(time.Hour).Unix(), "nonce": nonce}
	maps.Copy(all, claims)
	payload, _ := json.Marshal(all)
	// None of these can fail with the issuer's own key.
	signer, _ := jose.NewSigner(jose.SigningKey{Algorithm: jose.ES256, Key: i.key}, nil)
	signed, _ := signer.Sign(payload)
	token, _ := signed.CompactSerialize()
	return token
}

func (i *Issuer) serve(w http.ResponseWriter, r *http.Request) {
	i.mu.Lock()
	defer i.mu.Unlock()
	w.Header().Set("Content-Type", "application/json")
	answer := json.NewEncoder(w)
	switch query := r.URL.Query(); {
	case i.down:
		w.WriteHeader(http.StatusBadGateway)
	case r.URL.Path == "/.well-known/openid-configuration":
		_ = answer.Encode(Claims{
			"issuer": i.URL, "authorization_endpoint": i.URL + "/authorize", "token_endpoint": i.URL + "/token",
			"jwks_uri": i.URL + "/keys", "id_token_signing_alg_values_supported": []string{"ES256"},
		})
	case r.URL.Path == "/keys":
		_ = answer.Encode(jose.JSONWebKeySet{Keys: []jose.JSONWebKey{i.key.Public()}})
	case r.URL.Path == "/authorize" && query.Get("client_id") == ClientID && query.Get("state") != "" && query.Get("nonce") != "" && query.Get("code_challenge_method") == "S256":
		code := rand.Text()
		i.logins[code] = query
		http.Redirect(w, r, query.Get("redirect_uri")+"?"+url.Values{"code": {code}, "state": {query.Get("state")}}.Encode(), http.StatusFound)
	case r.URL.Path == "/token" && i.mayRedeem(r):
		_ = answer.Encode(Claims{"access_token": "opaque", "token_type": "Bearer", "id_token": i.sign(i.logins[r.FormValue("code")].Get("nonce"), i.next)})
		delete(i.logins, r.FormValue("code"))
	default:
		w.WriteHeader(http.StatusBadRequest)
		_ = answer.Encode(Claims{"error": "invalid_request"})
	}
}

func (i *Issuer) mayRedeem(r *http.Request) bool {
	id, secret, _ := r.BasicAuth()
	login := i.logins[r.FormValue("code")]
	return id == ClientID && secret == ClientSecret && login.Get("redirect_uri") == r.FormValue("redirect_uri") &&
		login.Get("code_challenge") == oauth2.S256ChallengeFromVerifier(r.FormValue("code_verifier"))
}
