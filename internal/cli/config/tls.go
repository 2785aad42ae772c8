package config

import (
	"crypto/tls"
	"strings"

	"gopkg.in/yaml.v3"

	"github.com/solocron/solocron/internal/redisconn"
	"github.com/solocron/solocron/internal/tlsfiles"
	"github.com/solocron/solocron/jobs"
)

var (
	serverTLSKeys = object(
		key("cert_file", "The server's certificate, followed by any intermediate ones.", filePath, func(f *tlsfiles.Files) *string { return &f.CertFile }),
		key("key_file", "Its key.", filePath, func(f *tlsfiles.Files) *string { return &f.KeyFile }),
	)

	serverTLSKind = kind[tlsfiles.Files]{serverTLSKeys.schema, func(d *decoder, n *yaml.Node, into *tlsfiles.Files) {
		before := len(d.problems)
		switch serverTLSKeys.read(d, n, into); {
		case isNull(n), len(d.problems) > before:
		case into.CertFile == "" || into.KeyFile == "":
			d.errorf(n, "needs both cert_file and key_file")
		case d.expands() && !d.SettingsOnly:
			// The files are watched, so that a reload which met a renewal half done is tried again.
			d.Reading(into.CertFile)
			d.Reading(into.KeyFile)
			_, err := into.Certificate()
			d.reject(n, "a certificate and its key", err)
		}
	}, serverTLSKeys.show}

	requestTLSKind = optional(object(
		key("ca_file", "A private certificate authority, in place of the system's.", filePath, func(t *jobs.TLS) *string { return &t.CAFile }),
		key("cert_file", "The client's certificate.", filePath, func(t *jobs.TLS) *string { return &t.CertFile }),
		key("key_file", "The client's key.", filePath, func(t *jobs.TLS) *string { return &t.KeyFile }),
	))
)

// checkTLS finds what would stop a replica from opening its Redis, short of reading the files.
func (d *decoder) checkTLS(n *yaml.Node, r Redis) {
	at := d.at("redis", "tls")
	url := strings.ToLower(strings.TrimSpace(r.URL))
	switch {
	case r.TLS == tlsfiles.Files{}:
	case r.TLS.Validate() != nil && (at.expands() || !hasVariable(n)):
		at.errorf(n, "%v", r.TLS.Validate())
	case d.Expand != nil && !d.Expand("redis.url"): // the file's URL may not be the one in use
	case redisconn.CheckURL(url) == nil && !redisconn.Embedded(url) && !strings.HasPrefix(url, "rediss"):
		at.errorf(n, "is set, but the URL does not use TLS: start it with rediss")
	}
}

// warnOfTLSFiles reads each request's PEM files as a run would. What it finds is no
// error, since the job may run on another replica.
func (l *loader) warnOfTLSFiles() {
	seen := map[jobs.TLS]bool{}
	for _, job := range l.config.Jobs {
		request, _ := job.Task.(jobs.HTTP)
		if request.TLS == nil || seen[*request.TLS] {
			continue
		}
		seen[*request.TLS] = true
		if d, n := l.origins[job.Name].find("http"); d.expands() {
			if err := tlsfiles.Files(*request.TLS).Configure(new(tls.Config)); err != nil && !hasVariable(lookup(n, "tls")) {
				d.warnf(lookup(n, "tls"), "%v; a run here would fail", err)
			} else if err != nil {
				d.warnf(lookup(n, "tls"), "the files of tls cannot be used; a run here would fail")
			}
		}
	}
}
