package notify

import (
	"errors"
	"io"
	"net"
	"net/netip"
	"net/textproto"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/wneessen/go-mail/smtp"

	"github.com/solocron/solocron/internal/delivery"
)

func TestARefusedRecipientKeepsTheMailFromNobodyElse(t *testing.T) {
	const ops, left, busy = "ops@example.com", "left@example.com", "busy@example.com"
	for _, c := range []struct {
		to, reached, got []string
		err              string
		final            bool
	}{
		{to: []string{ops, left}, got: []string{ops}, err: "<left@example.com> (550", final: true},
		{to: []string{busy, left, ops}, got: []string{ops}, err: "<busy@example.com> (450"},
		{to: []string{left}, err: "<left@example.com> (550"},
		{to: []string{ops, busy}, reached: []string{"<" + ops + ">"}, err: "<busy@example.com> (450"},
		{to: []string{ops, "new@example.com"}, reached: []string{"<" + ops + ">"}, got: []string{"new@example.com"}},
		{to: []string{ops}, reached: []string{"<" + ops + ">"}},
	} {
		n, inbox := mailServer(t, "", "smtp://HOST")
		n.(*email).to = c.to
		err := n.Notify(delivery.WithReached(t.Context(), c.reached), failed())
		if (err == nil) != (c.err == "") || err != nil && !strings.Contains(err.Error(), c.err) {
			t.Errorf("%v: error %v, want %q", c.to, err, c.err)
		}
		var got letter
		if len(inbox) > 0 {
			got = <-inbox
		}
		if !slices.Equal(got.to, c.got) {
			t.Errorf("%v: the mail went to %v, want %v", c.to, got.to, c.got)
		}
		partial, ok := errors.AsType[*delivery.PartialError](err)
		if ok != (c.err != "" && c.got != nil) || ok && (partial.Final != c.final || !slices.Equal(partial.Reached, []string{"<" + ops + ">"})) {
			t.Errorf("%v: the partial delivery is %+v", c.to, partial)
		}
	}
}

func TestASlowAnswerToTheFinalDotIsAwaited(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		near, far := net.Pipe()
		defer near.Close()
		go func() {
			server := textproto.NewConn(far)
			defer server.Close()
			_ = server.PrintfLine("220 hello")
			for line, err := server.ReadLine(); err == nil; line, err = server.ReadLine() {
				if line == "DATA" {
					_ = server.PrintfLine("354 go on")
					_, _ = io.Copy(io.Discard, server.DotReader())
					time.Sleep(9 * time.Minute)
				}
				_ = server.PrintfLine("250 ok")
			}
		}()
		client, err := smtp.NewClient(near, "mail.example")
		if err != nil {
			t.Fatal(err)
		}
		_ = client.UpdateDeadline(handoverTimeout)
		slow := emailTo(t, "smtp://mail.example")
		msg, _ := slow.envelope()
		start := time.Now()
		if err := transact(client, msg, []string{"<a@example.com>"}); err != nil || time.Since(start) > delivery.TermsOf(slow).Timeout {
			t.Errorf("after %v: %v", time.Since(start), err)
		}
	})
}

func TestHelloGivesAFullName(t *testing.T) {
	for _, c := range []struct{ hostname, local, want string }{
		{"web-1.example.com", "192.0.2.7", "web-1.example.com"},
		{"3f9a1c", "192.0.2.7", "[192.0.2.7]"},
		{"", "::ffff:192.0.2.7", "[192.0.2.7]"},
		{"web-1", "fe80::1%eth0", "[IPv6:fe80::1]"},
	} {
		if got := helloName(c.hostname, netip.MustParseAddr(c.local)); got != c.want {
			t.Errorf("%q at %s says %q, want %q", c.hostname, c.local, got, c.want)
		}
	}
	n, inbox := mailServer(t, "", "smtp://HOST")
	if err := n.Notify(t.Context(), failed()); err != nil {
		t.Fatal(err)
	}
	if got := <-inbox; !strings.Contains(got.hello, ".") {
		t.Errorf("the server was greeted by %q", got.hello)
	}
}
