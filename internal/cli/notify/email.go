package notify

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"strings"

	"github.com/wneessen/go-mail"

	"github.com/solocron/solocron/internal/delivery"
	"github.com/solocron/solocron/scheduler"
)

// EmailOptions says through which server, from whom and to whom mail goes.
type EmailOptions struct {
	// URL is smtp://[user:password@]host[:port][?tls=off|required], or smtps://
	// for a server that speaks TLS from the first byte.
	URL  string
	From string
	To   []string
}

// Email returns a notifier that sends each alert as plain text. Its links
// start with externalURL, and are left out if that is empty.
func Email(opts EmailOptions, externalURL string) (scheduler.Notifier, error) {
	server, err := parseSMTP(opts.URL)
	if err != nil {
		return nil, fmt.Errorf("url: %w", err)
	}
	e := &email{server: server, from: opts.From, to: opts.To, externalURL: externalURL}
	if _, err := e.envelope(); err != nil {
		return nil, err
	}
	return e, nil
}

type email struct {
	server      smtpServer
	from        string
	to          []string
	externalURL string
}

func (e *email) envelope() (*mail.Msg, error) {
	msg := mail.NewMsg()
	if err := msg.From(e.from); err != nil {
		return nil, fmt.Errorf("from: %q is not an email address", e.from)
	}
	if len(e.to) == 0 {
		return nil, errors.New("to: at least one address is needed")
	}
	for _, to := range e.to {
		if err := msg.AddTo(to); err != nil {
			return nil, fmt.Errorf("to: %q is not one email address", to)
		}
	}
	return msg, nil
}

// Terms gives a server all the time that it may take over a message.
func (*email) Terms() delivery.Terms { return delivery.Terms{Timeout: handoverTimeout + acceptTimeout} }

func (e *email) Notify(ctx context.Context, alert scheduler.Alert) error {
	msg, err := e.envelope()
	if err != nil {
		return err
	}
	body := summary(alert) + "\n\n" + details(alert)
	if page := link(e.externalURL, alert); page != "" {
		body += "\n" + page + "\n"
	}
	if alert.Output != "" {
		body += "\nThe end of its output:\n\n" + alert.Output
	}
	msg.Subject("[solocron] " + summary(alert))
	msg.SetBodyString(mail.TypeTextPlain, strings.ToValidUTF8(body, "\uFFFD"))
	msg.SetUserAgent("solocron")
	msg.SetGenHeader("Auto-Submitted", "auto-generated")
	// The Message-ID is the same on each attempt, so that a mailbox can drop a
	// repeat.
	id := sha256.Sum256([]byte(alert.Namespace + "\n" + alert.ID))
	msg.SetMessageIDWithValue(fmt.Sprintf("%x@solocron", id[:16]))
	return e.server.send(ctx, msg)
}
