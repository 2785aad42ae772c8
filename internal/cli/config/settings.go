package config

import (
	"time"

	"github.com/solocron/solocron/internal/access"
	"github.com/solocron/solocron/internal/cli/oidc"
	"github.com/solocron/solocron/internal/redisconn"
	"github.com/solocron/solocron/internal/tlsfiles"
)

// Settings is all of a config but its jobs.
type Settings struct {
	Redis   Redis
	HTTP    HTTP
	Replica Replica
	Log     Log
	Access  []access.Rule
	// AuditLimit is zero for the default.
	AuditLimit int
}

// Redis says where the cluster keeps its state.
type Redis struct {
	// URL is empty if none is given, since there is no default.
	URL                string
	Namespace          string
	Username, Password string
	// PasswordFile is the file that Password came from, if all of it came from one.
	PasswordFile string
	WaitReplicas int
	Durable      bool
	TLS          tlsfiles.Files
	MuteWarnings []string
}

// Options returns what it takes to connect.
func (r Redis) Options() redisconn.Options {
	return redisconn.Options{URL: r.URL, Username: r.Username, Password: r.Password, PasswordFile: r.PasswordFile, TLS: r.TLS}
}

// HTTP describes a replica's server.
type HTTP struct {
	// Listen is host:port, or ListenOff.
	Listen           string
	Token, ReadToken string
	ExternalURL      string
	// Metrics is MetricsPrivate, or else they are open.
	Metrics string
	// TLS has no CAFile. It and OIDC are zero unless they are used.
	TLS  tlsfiles.Files
	OIDC oidc.Options
}

// UsesTLS reports whether the server speaks HTTPS.
func (h HTTP) UsesTLS() bool { return h.TLS.CertFile != "" }

// MetricsPrivate is the value of http.metrics under which a scrape needs the right to read.
const MetricsPrivate = "private"

// ListenOff is the address of a replica that serves no HTTP.
const ListenOff = "off"

// Replica describes one process of the cluster.
type Replica struct {
	Name       string
	Labels     map[string]string
	MaxRunning int
	// Drain is how long a shutdown waits for runs. If it is negative, it does not wait.
	Drain time.Duration
}

// Log says what a replica logs, and how.
type Log struct {
	// Level is debug, info, warn or error.
	Level string
	// Format is auto, text or json.
	Format string
	// Output says whether the lines that jobs write are logged too.
	Output bool
}

// DefaultSettings returns the settings of a file that has none.
func DefaultSettings() Settings {
	return Settings{
		Redis:   Redis{Namespace: "default"},
		HTTP:    HTTP{Listen: "127.0.0.1:7676"},
		Replica: Replica{MaxRunning: 256, Drain: 15 * time.Second},
		Log:     Log{Level: "info", Format: "auto", Output: true},
	}
}
