package config

import (
	"errors"
	"fmt"
	"net"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"gopkg.in/yaml.v3"

	"github.com/solocron/solocron/internal/access"
	"github.com/solocron/solocron/internal/cli/oidc"
	"github.com/solocron/solocron/internal/lease"
	"github.com/solocron/solocron/internal/redisconn"
	"github.com/solocron/solocron/internal/tlsfiles"
)

var (
	jobsKeys = []field[document]{
		key("defaults", "Settings for every job of this file, and of those that it includes.", later(defaultsKind.schema), func(f *document) **yaml.Node { return &f.defaults }),
		key("jobs", "The jobs, by name.", later(mapSchema(withOneTask(jobKind.schema))), func(f *document) **yaml.Node { return &f.jobs }),
	}

	mainFile     = object(slices.Concat(jobsKeys, mainKeys, strayJobKeys)...)
	includedFile = object(slices.Concat(jobsKeys, misplaced[document](mainKeys, "only the main file may have it"), strayJobKeys)...)
	strayJobKeys = misplaced[document](inheritedKeys, `it goes in a job, or under "defaults"`)

	mainKeys = []field[document]{
		key("redis", "Where the cluster keeps its state.", redisKind, func(f *document) *Redis { return &f.Redis }),
		key("http", "The API, the dashboard and the metrics.", httpKind, func(f *document) *HTTP { return &f.HTTP }),
		key("access", "Who may do what: a list of rules, each for a token, a group or a person.", listOf(ruleKind), func(f *document) *[]access.Rule { return &f.Access }),
		key("audit_limit", "How many entries of each action the audit trail keeps. Default: 1000.", integer(1), func(f *document) *int { return &f.AuditLimit }),
		key("replica", "This process.", replicaKind, func(f *document) *Replica { return &f.Replica }),
		key("log", "What goes to stderr.", logKind, func(f *document) *Log { return &f.Log }),
		key("include", "More files of jobs: paths or patterns, relative to this file.", later(listOf(text).schema), func(f *document) **yaml.Node { return &f.include }),
		key("pools", "How many runs may execute at once, by the name that jobs give as their pool.", later(mapSchema(poolLimit.schema)), func(f *document) **yaml.Node { return &f.pools }),
		key("calendars", "Days and windows that a job's except can name.", later(mapSchema(calendarKind.schema)), func(f *document) **yaml.Node { return &f.calendars }),
		key("notifiers", "Where alerts can go, by name.", later(mapSchema(withOneOf(notifierKind.schema, notifierKinds...))), func(f *document) **yaml.Node { return &f.notifiers }),
	}

	redisKind = object(
		key("url", "embedded:PATH, embedded, host:port, or a redis://, rediss://, unix://, redis+sentinel:// or redis+cluster:// URL.", redisURL, func(r *Redis) *string { return &r.URL }),
		key("namespace", "Replicas with one namespace form one cluster. Default: default.", required("a namespace", lease.CheckNamespace), func(r *Redis) *string { return &r.Namespace }),
		key("username", "Overrides the URL's.", text, func(r *Redis) *string { return &r.Username }),
		key("password", "Overrides the URL's, and needs no escaping. A ${file:PATH} is read again for each connection.", redisPassword, func(r *Redis) *Redis { return r }),
		key("wait_replicas", "How many Redis replicas must confirm a grant or a renewal. Default: 0.", integer(0), func(r *Redis) *int { return &r.WaitReplicas }),
		key("durable", "Vouches that Redis has appendfsync always and never fails over, so that queued work goes on after a power cut. Default: false.", boolean(true), func(r *Redis) *bool { return &r.Durable }),
		key("mute_warnings", "The kinds of warning about Redis's settings to leave out of the log and the status.", listOf(oneOf(redisconn.WarningKinds()...)), func(r *Redis) *[]string { return &r.MuteWarnings }),
		key("tls", "PEM files, for a rediss URL.", object(
			key("ca_file", "A private certificate authority.", filePath, func(r *Redis) *string { return &r.TLS.CAFile }),
			key("cert_file", "The client's certificate.", filePath, func(r *Redis) *string { return &r.TLS.CertFile }),
			key("key_file", "The client's key.", filePath, func(r *Redis) *string { return &r.TLS.KeyFile }),
		), func(r *Redis) *Redis { return r }),
	)

	anyRedisURL = checked("a Redis URL such as redis://host:6379", redisconn.CheckURL)
	redisURL    = kind[string]{textSchema, func(d *decoder, n *yaml.Node, into *string) {
		anyRedisURL.read(d, n, into)
		if folder, ok := redisconn.Folder(*into); ok {
			*into = redisconn.FolderURL(d.resolve(folder))
		}
	}, asIs[string]}

	wholeFile     = regexp.MustCompile(`^\$\{file:([^}]+)\}$`)
	redisPassword = kind[Redis]{textSchema, func(d *decoder, n *yaml.Node, into *Redis) {
		into.Password, _ = d.scalar(n)
		if match := wholeFile.FindStringSubmatch(n.Value); match != nil {
			into.PasswordFile = d.resolve(match[1])
		}
	}, func(r Redis) jsonValue { return r.Password }}

	httpKind = object(
		key("listen", "host:port, or off. Default: 127.0.0.1:7676.", required("host:port or off", CheckListen), func(h *HTTP) *string { return &h.Listen }),
		key("token", "The bearer token that allows everything.", text, func(h *HTTP) *string { return &h.Token }),
		key("read_token", "The bearer token that allows only reading.", text, func(h *HTTP) *string { return &h.ReadToken }),
		key("external_url", "Where people reach the dashboard through a proxy.", parsed(textSchema, "an http:// or https:// URL", parseExternalURL), func(h *HTTP) *string { return &h.ExternalURL }),
		key("metrics", "Whether /metrics needs the right to read. Default: public.", oneOf("public", MetricsPrivate), func(h *HTTP) *string { return &h.Metrics }),
		key("tls", "PEM files, with which the server speaks HTTPS. Renewed ones are taken up by themselves.", serverTLSKind, func(h *HTTP) *tlsfiles.Files { return &h.TLS }),
		key("oidc", "The OpenID Connect issuer by which people log in.", oidcKind, func(h *HTTP) *oidc.Options { return &h.OIDC }),
	)

	replicaKind = object(
		key("name", "Shown as a lock's holder; need not be unique. Default: the host name.", text, func(r *Replica) *string { return &r.Name }),
		key("labels", "Matched against each job's run_on.", textMap, func(r *Replica) *map[string]string { return &r.Labels }),
		key("max_running", "A replica with this many runs leaves ticks to the others; 0 is no limit. Default: 256.", integer(0), func(r *Replica) *int { return &r.MaxRunning }),
		key("drain", "How long a shutdown waits for runs. Default: 15s.", spanOrNone, func(r *Replica) *time.Duration { return &r.Drain }),
	)

	logKind = object(
		key("level", "Default: info.", oneOf(logLevels...), func(l *Log) *string { return &l.Level }),
		key("format", "Default: auto, which is text on a terminal and else JSON.", oneOf(logFormats...), func(l *Log) *string { return &l.Format }),
		key("output", "Whether jobs' output is logged too. Default: true.", boolean(true), func(l *Log) *bool { return &l.Output }),
	)

	logLevels  = []string{"debug", "info", "warn", "error"}
	logFormats = []string{"auto", "text", "json"}
)

// CheckLogLevel says what is wrong with a value for log.level.
func CheckLogLevel(level string) error { return checkOneOf(level, logLevels) }

// CheckLogFormat says what is wrong with a value for log.format.
func CheckLogFormat(format string) error { return checkOneOf(format, logFormats) }

// CheckListen says what is wrong with a value for http.listen.
func CheckListen(address string) error {
	_, port, _ := net.SplitHostPort(address)
	if _, err := strconv.ParseUint(port, 10, 16); err != nil && address != ListenOff {
		return fmt.Errorf("%q is not an address: write 127.0.0.1:7676 for this machine alone, :7676 for any, or off", address)
	}
	return nil
}

func parseExternalURL(s string) (string, error) {
	u, err := url.Parse(s)
	if s != "" && (err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https" || u.User != nil || strings.ContainsAny(s, "?#")) {
		return "", errors.New("must be an http:// or https:// URL with no login or query, such as https://ops.example.com/cron")
	}
	return s, nil
}
