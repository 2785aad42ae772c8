package redistest

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"net"
	"os"
	"strconv"
	"testing"
	"time"

	"github.com/solocron/solocron/internal/redisconn"
)

// StartTLS starts a server that speaks only TLS, under a private CA, and demands
// a client certificate. Its Options has the files.
func StartTLS(t testing.TB, config ...string) *Server {
	t.Helper()
	s := newServer(t)
	s.ca = s.issue("ca", "", nil)
	s.launchTLS(s.ca, "127.0.0.1", config)
	return s
}

// StartTLSSentinel starts a Sentinel for a server from StartTLS, and returns the
// way to it. Its certificate is for localhost, while the server's is for 127.0.0.1.
func (s *Server) StartTLSSentinel() redisconn.Options {
	s.t.Helper()
	sentinel := newServer(s.t)
	sentinel.args = append(sentinel.args, "--sentinel")
	sentinel.launchTLS(s.ca, "localhost", []string{"tls-replication yes", "sentinel monitor main 127.0.0.1 " + s.port() + " 1"})
	options := sentinel.options
	options.URL = "rediss+sentinel://localhost:" + sentinel.port() + "?master_name=main"
	return options
}

func (s *Server) launchTLS(ca *identity, host string, config []string) {
	s.t.Helper()
	s.issue("server", host, ca)
	s.issue("client", "", ca)
	s.options.URL = "rediss://" + net.JoinHostPort(host, s.port())
	s.options.TLS.CAFile, s.options.TLS.CertFile, s.options.TLS.KeyFile = ca.file, s.path("client.crt"), s.path("client.key")
	s.launch(append([]string{
		"port 0", "tls-port " + s.port(),
		"tls-ca-cert-file " + strconv.Quote(ca.file), "tls-cert-file server.crt", "tls-key-file server.key",
	}, config...))
}

// Certificates is a private CA, with a certificate for 127.0.0.1 and one for a client.
type Certificates struct {
	CAFile         string
	Server, Client struct{ CertFile, KeyFile string }
}

// NewCertificates writes them, for a server other than Redis.
func NewCertificates(t testing.TB) (c Certificates) {
	t.Helper()
	s := newServer(t)
	ca := s.issue("ca", "", nil)
	c.CAFile = ca.file
	c.Server.CertFile, c.Server.KeyFile = s.issue("server", "127.0.0.1", ca).file, s.path("server.key")
	c.Client.CertFile, c.Client.KeyFile = s.issue("client", "", ca).file, s.path("client.key")
	return c
}

type identity struct {
	cert *x509.Certificate
	key  *ecdsa.PrivateKey
	file string
}

// issue writes name.crt and name.key. With no issuer it makes a CA.
func (s *Server) issue(name, host string, issuer *identity) *identity {
	s.t.Helper()
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	check(s.t, err)
	id := &identity{key: key, file: s.path(name + ".crt"), cert: &x509.Certificate{
		Subject:               pkix.Name{CommonName: name},
		NotBefore:             time.Now().Add(-24 * time.Hour),
		NotAfter:              time.Now().Add(24 * time.Hour),
		IsCA:                  issuer == nil,
		BasicConstraintsValid: true,
	}}
	if ip := net.ParseIP(host); ip != nil {
		id.cert.IPAddresses = []net.IP{ip}
	} else if host != "" {
		id.cert.DNSNames = []string{host}
	}
	if issuer == nil {
		issuer = id
	}
	certDER, err := x509.CreateCertificate(rand.Reader, id.cert, issuer.cert, key.Public(), issuer.key)
	check(s.t, err)
	keyDER, err := x509.MarshalPKCS8PrivateKey(key)
	check(s.t, err)
	check(s.t, os.WriteFile(id.file, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certDER}), 0o600))
	check(s.t, os.WriteFile(s.path(name+".key"), pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: keyDER}), 0o600))
	return id
}
