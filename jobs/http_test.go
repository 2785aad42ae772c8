package jobs_test

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/solocron/solocron/jobs"
)

// check runs task, and compares its output and a part of its error, which must
// never hold the word "secret".
func check(t *testing.T, task jobs.Task, want, wantErr string) {
	t.Helper()
	var out strings.Builder
	err := task.Run(t.Context(), jobs.Run{
		ID: "büro-1", Job: "büro", Attempt: 2, Fence: 1798200000000001, Replica: "web-1", IdempotencyKey: "key",
		Scheduled: time.Date(2030, time.March, 1, 2, 30, 0, 0, time.FixedZone("", 9*60*60)),
		Output:    &out,
	})
	message := fmt.Sprint(err)
	if out.String() != want || (err == nil) != (wantErr == "") || !strings.Contains(message, wantErr) || strings.Contains(message, "secret") {
		t.Errorf("%+v\n got %.300q, %v\nwant %.300q, %s", task, out.String(), err, want, wantErr)
	}
}

func serve(t *testing.T, handler http.HandlerFunc) (url string) {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return strings.Replace(server.URL, "//", "//me:secret@", 1)
}

func TestRequest(t *testing.T) {
	url := serve(t, func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		name, password, _ := r.BasicAuth()
		fmt.Fprint(w, r.Method, " ", r.Host, " ", string(body), " ", name, ":", password)
		for name := range strings.FieldsSeq("Job Run-Id Scheduled Date Attempt Fence Replica") {
			fmt.Fprint(w, " ", r.Header.Get("Solocron-"+name))
		}
		fmt.Fprint(w, " ", r.Header.Get("Idempotency-Key"))
	})
	const rest = " me:secret büro büro-1 2030-02-28T17:30:00Z 2030-03-01 2 1798200000000001 web-1 key"
	host := map[string]string{"host": "shop\n"}
	check(t, jobs.HTTP{URL: url, Headers: host}, "GET shop "+rest, "")
	check(t, jobs.HTTP{URL: url, Headers: host, Body: "b"}, "POST shop b"+rest, "")
	check(t, jobs.HTTP{URL: url, Headers: host, Body: "b", Method: "put"}, "PUT shop b"+rest, "")
}

func TestResponse(t *testing.T) {
	raw := map[string]string{
		"/fails":    "HTTP/1.1 503 secret\r\n\r\nbusy",
		"/moved":    "HTTP/1.1 302 Found\r\nLocation: /fails?secret\r\n\r\n",
		"/short":    "HTTP/1.1 200 OK\r\nContent-Length: 9\r\n\r\npart",
		"/echo":     "GET /secret HTTP/1.1\r\n\r\n",
		"/large":    "HTTP/1.1 200 OK\r\n\r\n" + strings.Repeat("x", 1<<20+5),
		"/hangs-up": "",
		"/upgrades": "HTTP/1.1 101 Switching Protocols\r\nConnection: Upgrade\r\nUpgrade: other\r\n\r\nunread",
	}
	url := serve(t, func(w http.ResponseWriter, r *http.Request) {
		conn, _, _ := http.NewResponseController(w).Hijack()
		defer conn.Close()
		fmt.Fprint(conn, raw[r.URL.Path])
	})
	for _, c := range []struct {
		path      string
		expect    []int
		want, err string
	}{
		{"/fails", nil, "busy", "status 503 Service Unavailable"},
		{"/fails", []int{503}, "busy", ""},
		{"/fails", []int{204}, "busy", "expected [204]"},
		{"/moved", nil, "", "redirects are not followed"},
		{"/moved", []int{302}, "", ""},
		{"/short", nil, "part", "the response broke off"},
		{"/echo", nil, "", "not valid HTTP"},
		{"/large", nil, strings.Repeat("x", 1<<20) + "\n[... 5 bytes cut ...]\n", ""},
		{"/hangs-up", nil, "", "GET http://127.0.0.1:"},
		{"/upgrades", nil, "", "status 101"},
	} {
		check(t, jobs.HTTP{URL: url + c.path + "?secret", ExpectStatus: c.expect}, c.want, c.err)
	}
}

func TestRequestIsNeverResent(t *testing.T) {
	var requests atomic.Int32
	task := jobs.HTTP{Body: "charge", URL: serve(t, func(_ http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		if requests.Add(1) == 2 {
			panic(http.ErrAbortHandler)
		}
	})}
	check(t, task, "", "")
	check(t, task, "", "EOF")
	if n := requests.Load(); n != 2 {
		t.Errorf("2 runs made %d requests", n)
	}
}

// net/http would resend a request whose HTTP/2 stream is reset.
func TestHTTP2IsNotOffered(t *testing.T) {
	offered := make(chan []string, 1)
	server := httptest.NewUnstartedServer(nil)
	server.TLS = &tls.Config{GetConfigForClient: func(hello *tls.ClientHelloInfo) (*tls.Config, error) {
		offered <- hello.SupportedProtos
		return nil, nil
	}}
	server.StartTLS()
	defer server.Close()
	check(t, jobs.HTTP{URL: server.URL}, "", "certificate")
	if protocols := <-offered; slices.Contains(protocols, "h2") {
		t.Errorf("offered %q", protocols)
	}
}

func TestRequestIsCanceled(t *testing.T) {
	ctx, cancel := context.WithCancelCause(t.Context())
	cause := errors.New("timed out")
	url := serve(t, func(_ http.ResponseWriter, r *http.Request) {
		cancel(cause)
		<-r.Context().Done()
	})
	if err := (jobs.HTTP{URL: url}).Run(ctx, jobs.Run{}); !errors.Is(err, cause) {
		t.Errorf("error is %v", err)
	}
}

func TestInvalidRequest(t *testing.T) {
	const url = "http://localhost/"
	for want, task := range map[string]jobs.HTTP{
		"required":      {},
		"malformed":     {URL: "http://me:secret/x@localhost"},
		"start with":    {URL: "localhost/secret"},
		"no host":       {URL: "http:///secret"},
		"%20":           {URL: url + "?a secret"},
		"method":        {URL: url, Method: "GET IT"},
		"a name":        {URL: url, Headers: map[string]string{"Key: secret": ""}},
		"line break":    {URL: url, Headers: map[string]string{"Key": "secret\r\nX: y"}},
		"set twice":     {URL: url, Headers: map[string]string{"Key": "", "key": ""}},
		"expect_status": {URL: url, ExpectStatus: []int{2}},
	} {
		if got := fmt.Sprint(task.Validate()); !strings.Contains(got, want) || strings.Contains(got, "secret") {
			t.Errorf("%+v: error is %q, want %q", task, got, want)
		}
	}
}
