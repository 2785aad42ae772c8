package notify

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/solocron/solocron/internal/placeholder"
	"github.com/solocron/solocron/internal/retryafter"
	"github.com/solocron/solocron/scheduler"
)

// WebhookOptions says where alerts are posted, and in what shape.
type WebhookOptions struct {
	URL string
	// Headers must be valid.
	Headers map[string]string
	// JSON is the body, whose strings must have passed CheckTemplate. By default it is the whole alert.
	JSON json.RawMessage
}

// Webhook returns a notifier that posts each alert as JSON. Its links start
// with externalURL, and are empty if that is.
func Webhook(options WebhookOptions, externalURL string) (scheduler.Notifier, error) {
	if err := checkHTTP(options.URL); err != nil {
		return nil, err
	}
	return &webhook{options, externalURL}, nil
}

type webhook struct {
	WebhookOptions
	externalURL string
}

func (w *webhook) Notify(ctx context.Context, alert scheduler.Alert) error {
	body, err := w.body(alert)
	if err != nil {
		return err
	}
	return post(ctx, w.URL, w.Headers, alert.ID, body)
}

func (w *webhook) body(alert scheduler.Alert) ([]byte, error) {
	if w.JSON != nil {
		return []byte(placeholder.FillJSON(string(w.JSON), placeholders(alert, w.externalURL))), nil
	}
	return json.Marshal(struct {
		scheduler.Alert
		Summary string `json:"summary"`
		URL     string `json:"url"`
	}{alert, summary(alert), link(w.externalURL, alert)})
}

func checkHTTP(rawURL string) error {
	u, err := url.Parse(rawURL)
	if err != nil || u.Hostname() == "" || (u.Scheme != "http" && u.Scheme != "https") {
		return errors.New("not an HTTP URL: it must look like https://host/path")
	}
	return nil
}

// post sends an alert. It follows no redirect, since most would turn it into a
// GET that succeeds and tells nobody. Its errors leave out the response's body,
// since error pages often repeat the URL, which may be a secret.
func post(ctx context.Context, target string, headers map[string]string, alertID string, body []byte) error {
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, target, bytes.NewReader(body))
	if err != nil {
		return withoutURL(err)
	}
	req.Header.Set("Content-Type", "application/json")
	req.Header.Set("User-Agent", "solocron")
	req.Header.Set("Idempotency-Key", alertID)
	for name, value := range headers {
		req.Header.Set(name, strings.TrimSpace(value))
	}
	req.Host = cmp.Or(req.Header.Get("Host"), req.Host)
	client := http.Client{
		Timeout:       timeout,
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
	resp, err := client.Do(req)
	if err != nil {
		return withoutURL(err)
	}
	defer resp.Body.Close()
	if resp.StatusCode/100 != 2 {
		return retryafter.Wrap(cmp.Or(retryafter.Parse(resp.Header), waitInBody(resp)), statusError(resp.StatusCode))
	}
	return nil
}

// A statusError is an answer other than 2xx.
type statusError int

func (e statusError) Error() string {
	return fmt.Sprintf("the server answered %d %s", int(e), http.StatusText(int(e)))
}

// waitInBody returns the pause that Discord or Telegram asks for in the JSON of a 429, or zero.
func waitInBody(resp *http.Response) time.Duration {
	type wish struct {
		Seconds float64 `json:"retry_after"`
	}
	var body struct {
		wish
		Parameters wish `json:"parameters"`
	}
	if resp.StatusCode != http.StatusTooManyRequests || json.NewDecoder(io.LimitReader(resp.Body, 4<<10)).Decode(&body) != nil {
		return 0
	}
	return time.Duration(min(max(body.Seconds, body.Parameters.Seconds), time.Hour.Seconds()) * float64(time.Second))
}

func withoutURL(err error) error {
	if u, ok := errors.AsType[*url.Error](err); ok {
		return u.Err
	}
	return err
}
