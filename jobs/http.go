package jobs

import (
	"cmp"
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/solocron/solocron/internal/placeholder"
	"github.com/solocron/solocron/internal/retryafter"
	"github.com/solocron/solocron/internal/tlsfiles"
)

// HTTP is a task that sends one request. The request describes the run in the
// headers Solocron-Job, Solocron-Run-Id, Solocron-Scheduled, Solocron-Date,
// Solocron-Attempt, Solocron-Fence, Solocron-Replica, Solocron-Key (for an
// instance), Solocron-Parent-Job, -Run-Id and -Status (after other runs) and
// Idempotency-Key.
//
// {{NAME}} stands for a param, or for key, date, scheduled or run_id, in the strings
// of JSON and, if the run has a key or params, in the path and the query of URL. The
// value is escaped for its place.
//
// A run never sends its request twice, and follows no redirect: that could turn
// a POST into a GET, hand the headers to another host, or let a login page pass
// for success. The run lasts until the response ends, and the first MiB of the
// body is its output. Errors name the URL's host and nothing else of the request.
//
// A failed run's retry waits as long as the response's Retry-After header asks,
// up to an hour.
//
// It honours HTTP_PROXY, HTTPS_PROXY and NO_PROXY.
type HTTP struct {
	// URL starts with http:// or https://. Its user info is sent as basic authentication.
	URL string
	// Method defaults to GET, or to POST if there is a body.
	Method  string
	Headers map[string]string
	Body    string
	// JSON is a body that is sent as application/json, in place of Body.
	JSON json.RawMessage
	// ExpectStatus lists the statuses that mean success. It defaults to any 2xx.
	ExpectStatus []int
	// TLS is for an https:// URL. By default the system's authorities are trusted.
	TLS *TLS
}

// TLS names the PEM files of an [HTTP] request, which are read at each run.
type TLS struct {
	// CAFile has the certificate authorities to trust, in place of the system's.
	CAFile string
	// CertFile and KeyFile are the client's certificate and its key.
	CertFile, KeyFile string
}

const maxResponseOutput = 1 << 20

// httpTransport dials afresh for each request, and speaks HTTP/1.1 alone. When a
// reused connection breaks, or an HTTP/2 stream is reset, net/http sends the
// request again, though the server may have acted on the first.
var httpTransport = func() *http.Transport {
	t := &http.Transport{
		Proxy:               http.ProxyFromEnvironment,
		DisableKeepAlives:   true,
		TLSHandshakeTimeout: 30 * time.Second,
		Protocols:           new(http.Protocols),
	}
	t.Protocols.SetHTTP1(true)
	return t
}()

// token is the syntax of a method and of a header's name.
var token = regexp.MustCompile("^[-0-9A-Za-z!#$%&'*+.^_`|~]+$")

// Validate reports the first setting that could never work.
func (h HTTP) Validate() error {
	u, err := url.Parse(h.URL)
	switch {
	case h.URL == "":
		return errors.New("url is required")
	case err != nil && placeholder.InHost(h.URL):
		return errors.New("url may have a {{NAME}} only in its path and its query")
	case err != nil: // not wrapped, since it quotes the URL
		return errors.New("url is malformed: check its port, and percent-encode spaces, % and a password's punctuation")
	case u.Scheme != "http" && u.Scheme != "https":
		return errors.New("url must start with http:// or https://")
	case u.Hostname() == "":
		return errors.New("url has no host")
	case strings.Contains(u.RawQuery, " "):
		return errors.New("url has a space in its query: write it as %20")
	case h.Method != "" && !token.MatchString(h.Method):
		return fmt.Errorf("method %q is not an HTTP method", h.Method)
	case len(h.JSON) > 0 && h.Body != "":
		return errors.New("a request has either body or json")
	case len(h.JSON) > 0 && !json.Valid(h.JSON):
		return errors.New("json is not valid JSON")
	case h.TLS != nil && u.Scheme != "https":
		return errors.New("tls is set, but url does not start with https://")
	case h.TLS != nil && tlsfiles.Files(*h.TLS).Validate() != nil:
		return errors.New("tls needs both cert_file and key_file, or neither")
	}
	seen := make(map[string]bool, len(h.Headers))
	for _, name := range slices.Sorted(maps.Keys(h.Headers)) {
		key := http.CanonicalHeaderKey(name)
		switch {
		case !token.MatchString(name): // not quoted, since it may be a whole "Name: secret"
			return errors.New("headers: a name is empty, or has a space, a colon or another character that HTTP forbids")
		case seen[key]:
			return fmt.Errorf("headers: %s is set twice", key)
		case strings.ContainsFunc(strings.TrimSpace(h.Headers[name]), isControl):
			return fmt.Errorf("headers: the value of %s has a line break or another control character", key)
		}
		seen[key] = true
	}
	for _, status := range h.ExpectStatus {
		if status < 200 || status > 599 {
			return fmt.Errorf("expect_status: %d is not between 200 and 599", status)
		}
	}
	return nil
}

func isControl(r rune) bool { return r != '\t' && unicode.IsControl(r) }

// Run sends the request and reads the response to its end.
func (h HTTP) Run(ctx context.Context, run Run) error {
	req, err := h.request(ctx, run)
	if err != nil {
		return err
	}
	if err := h.exchange(req, cmp.Or(run.Output, io.Discard)); err != nil {
		return fmt.Errorf("%s %s://%s: %w", req.Method, req.URL.Scheme, req.URL.Host, err)
	}
	return nil
}

func (h HTTP) request(ctx context.Context, run Run) (*http.Request, error) {
	if err := h.Validate(); err != nil {
		return nil, err
	}
	target, body, err := h.fill(run)
	if err != nil {
		return nil, err
	}
	method := strings.ToUpper(h.Method)
	if method == "" && body != "" {
		method = http.MethodPost
	}
	req, err := http.NewRequestWithContext(ctx, method, target, strings.NewReader(body))
	if err != nil {
		return nil, errors.New("url is malformed once its placeholders are filled") // The error quotes the URL.
	}
	req.Header.Set("User-Agent", "solocron")
	if len(h.JSON) > 0 {
		req.Header.Set("Content-Type", "application/json")
	}
	if user := req.URL.User; user != nil {
		password, _ := user.Password()
		req.SetBasicAuth(user.Username(), password)
	}
	for name, value := range run.variables() {
		req.Header.Set(strings.ReplaceAll(name, "_", "-"), value)
	}
	if run.IdempotencyKey != "" {
		req.Header.Set("Idempotency-Key", run.IdempotencyKey)
	}
	for name, value := range h.Headers {
		req.Header.Set(name, strings.TrimSpace(value))
	}
	req.Host = cmp.Or(req.Header.Get("Host"), req.Host)
	return req, nil
}

// fill returns the URL and the body of a run's request.
func (h HTTP) fill(run Run) (target, body string, err error) {
	target, body = h.URL, h.Body
	if len(h.JSON) > 0 {
		body = placeholder.FillJSON(string(h.JSON), run.placeholders())
	}
	// Any other job's URL is sent as it is written, as in the first release.
	if run.Key != "" || run.Params != nil {
		target, err = placeholder.FillURL(h.URL, run.placeholders())
	}
	return target, body, err
}

// exchange goes straight to the transport: an http.Client would add redirects,
// and errors that quote the URL.
func (h HTTP) exchange(req *http.Request, output io.Writer) error {
	transport := httpTransport
	if h.TLS != nil {
		transport = transport.Clone()
		transport.TLSClientConfig = new(tls.Config)
		if err := tlsfiles.Files(*h.TLS).Configure(transport.TLSClientConfig); err != nil {
			return fmt.Errorf("tls.%w", err)
		}
	}
	resp, err := transport.RoundTrip(req)
	if err != nil {
		return withoutPeerBytes(err)
	}
	defer resp.Body.Close()
	wait := retryafter.Parse(resp.Header)
	return RetryAfter(wait, h.read(resp, output))
}

// read copies a response to the output, and judges it.
func (h HTTP) read(resp *http.Response, output io.Writer) (err error) {
	if resp.StatusCode == http.StatusSwitchingProtocols {
		// The body is a bare connection, and reading it would ignore the context.
		return h.checkStatus(resp.StatusCode)
	}
	if _, err = io.Copy(output, io.LimitReader(resp.Body, maxResponseOutput)); err == nil {
		// Hanging up would cancel a handler that streams while it works.
		var rest int64
		if rest, err = io.Copy(io.Discard, resp.Body); rest > 0 {
			fmt.Fprintf(output, "\n[... %d bytes cut ...]\n", rest)
		}
	}
	if err != nil {
		return fmt.Errorf("status %d, but the response broke off: %w", resp.StatusCode, withoutPeerBytes(err))
	}
	return h.checkStatus(resp.StatusCode)
}

// withoutPeerBytes replaces the errors in which net/http quotes a peer's bytes, since
// those may echo the request.
func withoutPeerBytes(err error) error {
	if message := err.Error(); strings.Contains(message, "malformed") && strings.Contains(message, `"`) {
		return errors.New("the answer is not valid HTTP")
	}
	return err
}

func (h HTTP) checkStatus(status int) error {
	if slices.Contains(h.ExpectStatus, status) || len(h.ExpectStatus) == 0 && status/100 == 2 {
		return nil
	}
	got := strings.TrimSpace(fmt.Sprintf("status %d %s", status, http.StatusText(status)))
	switch {
	case status/100 == 3:
		return fmt.Errorf("%s: redirects are not followed; use the final URL, or list %d in expect_status", got, status)
	case len(h.ExpectStatus) > 0:
		return fmt.Errorf("%s, expected %v", got, h.ExpectStatus)
	}
	return errors.New(got)
}
