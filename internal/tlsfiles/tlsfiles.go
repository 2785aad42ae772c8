// Package tlsfiles reads the PEM files of a TLS setting.
package tlsfiles

import (
	"bytes"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"os"
)

// Files names a certificate authority, and a certificate with its key. Each may be empty.
type Files struct{ CAFile, CertFile, KeyFile string }

// Validate finds what is wrong without reading a file.
func (f Files) Validate() error {
	if (f.CertFile == "") != (f.KeyFile == "") {
		return errors.New("needs both cert_file and key_file, or neither")
	}
	return nil
}

// Certificate reads the certificate and its key.
func (f Files) Certificate() (*tls.Certificate, error) {
	cert, err := tls.LoadX509KeyPair(f.CertFile, f.KeyFile)
	if err != nil {
		return nil, fmt.Errorf("cert_file and key_file: %w", err)
	}
	return &cert, nil
}

// Roots reads a file of certificate authorities.
func Roots(path string) (*x509.CertPool, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	roots := x509.NewCertPool()
	if !roots.AppendCertsFromPEM(data) {
		return nil, fmt.Errorf("%s holds no PEM certificate", path)
	}
	return roots, nil
}

// Configure gives a client the files, which must be valid. It reads the certificate for
// each connection, so that a renewed one needs no restart.
func (f Files) Configure(config *tls.Config) (err error) {
	if f.CAFile != "" {
		if config.RootCAs, err = Roots(f.CAFile); err != nil {
			return fmt.Errorf("ca_file: %w", err)
		}
	}
	if f.CertFile != "" {
		config.GetClientCertificate = func(*tls.CertificateRequestInfo) (*tls.Certificate, error) { return f.Certificate() }
		_, err = f.Certificate()
	}
	return err
}

// Pin returns the config of a client that trusts one server's certificate, at whatever address.
func Pin(certFile string) (*tls.Config, error) {
	data, err := os.ReadFile(certFile)
	if err != nil {
		return nil, err
	}
	block, rest := pem.Decode(data)
	for block != nil && block.Type != "CERTIFICATE" { // The file may have the key too.
		block, rest = pem.Decode(rest)
	}
	if block == nil {
		return nil, fmt.Errorf("%s holds no PEM certificate", certFile)
	}
	return &tls.Config{
		InsecureSkipVerify: true, // The check below is the stricter one.
		VerifyConnection: func(state tls.ConnectionState) error {
			if !bytes.Equal(state.PeerCertificates[0].Raw, block.Bytes) {
				return fmt.Errorf("the server's certificate is not that of %s", certFile)
			}
			return nil
		},
	}, nil
}
