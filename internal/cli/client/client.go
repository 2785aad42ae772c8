// Package client calls a replica's HTTP API.
package client

import (
	"bytes"
	"cmp"
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/solocron/solocron/scheduler"
)

// maxResponseSize is far more than the longest page of the API.
const maxResponseSize = 64 << 20

// A Client talks to one replica, which answers for its whole cluster.
type Client struct {
	base  *url.URL
	token string
	// timeout bounds every call except the reading of a run's output.
	timeout time.Duration
	http    http.Client
}

// New returns a client of the replica at rawURL, which may have a path prefix.
// A bare host:port stands for http://host:port.
func New(rawURL, token string) (*Client, error) {
	if !strings.Contains(rawURL, "://") {
		rawURL = "http://" + rawURL
	}
	base, err := url.Parse(strings.TrimRight(rawURL, "/"))
	if err != nil || base.Host == "" || (base.Scheme != "http" && base.Scheme != "https") {
		return nil, errors.New("a replica's URL must look like http://host:7676")
	}
	// An address copied from the dashboard may have a query and a fragment.
	base.RawQuery, base.Fragment = "", ""
	base.Path, base.RawPath = strings.TrimRight(base.Path, "/"), ""
	return &Client{base: base, token: strings.TrimSpace(token), timeout: 15 * time.Second, http: http.Client{
		// Most redirects would turn a POST into a GET, which does nothing.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}}, nil
}

// UseTLS says which servers to trust, in place of those that the system does.
func (c *Client) UseTLS(config *tls.Config) {
	transport := http.DefaultTransport.(*http.Transport).Clone()
	transport.TLSClientConfig, c.http.Transport = config, transport
}

// Error is an error response from a replica.
type Error struct {
	Code    int    `json:"-"` // Code is the HTTP status.
	Message string `json:"error"`
}

func (e *Error) Error() string { return e.Message }

// Is makes the response match the scheduler's error that caused it.
func (e *Error) Is(target error) bool {
	return target == map[int]error{
		http.StatusNotFound:   scheduler.ErrNotFound,
		http.StatusConflict:   scheduler.ErrConflict,
		http.StatusBadRequest: scheduler.ErrInvalid,
	}[e.Code]
}

// send returns the replica's answer, whatever its status.
func (c *Client) send(ctx context.Context, method, path string, body []byte) (*http.Response, error) {
	req, err := http.NewRequestWithContext(ctx, method, c.base.String()+path, bytes.NewReader(body))
	if err != nil {
		return nil, c.unreachable(err)
	}
	if body != nil {
		req.Header.Set("Content-Type", "application/json")
	}
	if c.token != "" {
		req.Header.Set("Authorization", "Bearer "+c.token)
	}
	resp, err := c.http.Do(req)
	if err != nil {
		return nil, c.unreachable(err)
	}
	return resp, nil
}

// ErrUnreachable means that a call got no answer. A POST may still have taken
// effect.
var ErrUnreachable = errors.New("no answer")

func (c *Client) unreachable(err error) error {
	if u, ok := errors.AsType[*url.Error](err); ok {
		err = u.Err
	}
	return fmt.Errorf("%w from %s: %w", ErrUnreachable, c.base.Redacted(), err)
}

// call makes a request and decodes the response. It decodes an error response
// too, since that may hold more than the error, as /status does.
func call[T any](ctx context.Context, c *Client, method, path string, body []byte) (result T, err error) {
	ctx, cancel := context.WithTimeout(ctx, c.timeout)
	defer cancel()
	resp, err := c.send(ctx, method, path, body)
	if err != nil {
		return result, err
	}
	defer resp.Body.Close()
	answer, err := io.ReadAll(io.LimitReader(resp.Body, maxResponseSize))
	if err != nil {
		return result, c.unreachable(err)
	}
	err = json.Unmarshal(answer, &result)
	if resp.StatusCode/100 != 2 || err != nil {
		return result, c.responseError(resp, answer)
	}
	return result, nil
}

func (c *Client) responseError(resp *http.Response, answer []byte) error {
	apiErr := &Error{Code: resp.StatusCode}
	if json.Unmarshal(answer, apiErr) == nil && apiErr.Message != "" {
		return apiErr
	}
	if target, err := resp.Location(); err == nil && resp.StatusCode/100 == 3 {
		return fmt.Errorf("%s redirects to %s", c.base.Redacted(), target.Redacted())
	}
	if c.base.Scheme == "http" && bytes.Contains(answer, []byte("HTTPS server")) {
		return fmt.Errorf("%s speaks TLS: start its URL with https://", c.base.Redacted())
	}
	return fmt.Errorf("%s does not answer as a solocron replica does (%s, %s)",
		c.base.Redacted(), resp.Status, cmp.Or(resp.Header.Get("Content-Type"), "no content"))
}

func get[T any](ctx context.Context, c *Client, path string) (T, error) {
	return call[T](ctx, c, http.MethodGet, path, nil)
}

// post sends the fields that are not empty.
func post[T any](ctx context.Context, c *Client, path string, fields map[string]string) (T, error) {
	given := map[string]string{}
	for name, value := range fields {
		if value != "" {
			given[name] = value
		}
	}
	body, _ := json.Marshal(given) // A map of strings always encodes.
	return call[T](ctx, c, http.MethodPost, path, body)
}
