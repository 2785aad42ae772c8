package jobs_test

import (
	"crypto/tls"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/solocron/solocron/internal/test/redistest"
	"github.com/solocron/solocron/internal/tlsfiles"
	"github.com/solocron/solocron/jobs"
)

func TestHTTPWithAPrivateAuthority(t *testing.T) {
	files := redistest.NewCertificates(t)
	cert, certErr := tls.LoadX509KeyPair(files.Server.CertFile, files.Server.KeyFile)
	clients, rootsErr := tlsfiles.Roots(files.CAFile)
	if certErr != nil || rootsErr != nil {
		t.Fatal(certErr, rootsErr)
	}
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if len(r.TLS.VerifiedChains) == 0 {
			w.WriteHeader(http.StatusForbidden)
		}
	}))
	server.TLS = &tls.Config{Certificates: []tls.Certificate{cert}, ClientCAs: clients, ClientAuth: tls.VerifyClientCertIfGiven}
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	server.StartTLS()
	defer server.Close()

	for want, config := range map[string]*jobs.TLS{
		"":                         {CAFile: files.CAFile, CertFile: files.Client.CertFile, KeyFile: files.Client.KeyFile},
		"status 403":               {CAFile: files.CAFile},
		"failed to verify":         nil,
		"holds no PEM certificate": {CAFile: files.Client.KeyFile},
	} {
		err := jobs.HTTP{URL: server.URL, TLS: config}.Run(t.Context(), jobs.Run{})
		if (err == nil) != (want == "") || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
