package web

import (
	"context"
	"io"
	"net/http"
	"path"
	"strings"
)

// loginView says which ways in the login page offers.
type loginView struct {
	Token  bool `json:"token"`
	Issuer bool `json:"issuer"`
}

func (h *handler) loginView(_ context.Context, r *http.Request) (loginView, error) {
	guard := h.gate.guardOf(r)
	return loginView{guard.HasTokens(), guard.HasIssuer()}, nil
}

func (h *handler) login(_ context.Context, w http.ResponseWriter, r *http.Request) error {
	var body struct {
		Token string `json:"token"`
	}
	if err := readBody(w, r, &body); err != nil {
		return err
	}
	return writeOK(w, h.gate.guardOf(r).Login(w, r, body.Token))
}

func (h *handler) logout(_ context.Context, w http.ResponseWriter, r *http.Request) error {
	h.gate.guardOf(r).Logout(w, r)
	return writeOK(w, nil)
}

func (h *handler) toIssuer(ctx context.Context, w http.ResponseWriter, r *http.Request) error {
	address, err := h.gate.guardOf(r).BeginLogin(ctx, w, h.callbackURL(r))
	return sendBrowser(w, address, err)
}

func (h *handler) fromIssuer(ctx context.Context, w http.ResponseWriter, r *http.Request) error {
	return sendBrowser(w, "./", h.gate.guardOf(r).FinishLogin(ctx, w, r, h.callbackURL(r)))
}

// callbackURL may trust the request's Host, since an issuer sends a browser only to an address that it has on file.
func (h *handler) callbackURL(r *http.Request) string {
	if h.externalURL != "" {
		return strings.TrimRight(h.externalURL, "/") + "/callback"
	}
	scheme := "http://"
	if r.TLS != nil {
		scheme = "https://"
	}
	requested, _, _ := strings.Cut(r.RequestURI, "?")
	return scheme + r.Host + path.Join(path.Dir(requested), "callback")
}

// sendBrowser redirects, or tells of an error as text, since a person reads it.
func sendBrowser(w http.ResponseWriter, address string, err error) error {
	if err != nil {
		writeHeader(w, statusCode(err), plainText)
		_, _ = io.WriteString(w, "The login has failed: "+err.Error()+".\n")
		return nil
	}
	w.Header().Set("Location", address)
	w.WriteHeader(http.StatusFound)
	return nil
}
