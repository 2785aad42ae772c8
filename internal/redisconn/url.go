package redisconn

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"net"
	"net/url"
	"strconv"
	"strings"

	"github.com/redis/go-redis/v9"
)

const validForms = "embedded, embedded:PATH, host:port, or a URL that starts with redis://, rediss://, unix://, redis+sentinel:// or redis+cluster://"

// errUnescaped stands in for every parser's message that could quote part of a password.
var errUnescaped = errors.New("the Redis URL is malformed: check its host, port and options, and percent-encode any @ / ? # & % or space in its password, or give the password as redis.password")

// A target is a parsed URL. Exactly one field is set.
type target struct {
	single   *redis.Options
	sentinel *redis.FailoverOptions
	cluster  *redis.ClusterOptions
}

// CheckURL says what is wrong with a URL, without quoting its password.
func CheckURL(raw string) error {
	if folder, _ := Folder(raw); strings.HasPrefix(folder, "~") {
		return errors.New("a ~ in embedded:PATH is not expanded: write the folder out")
	}
	if Embedded(raw) {
		return nil
	}
	_, err := parse(raw)
	return err
}

// Redact returns the URL without its passwords. Of a bad URL it shows nothing,
// since there is no telling where its password ends.
func Redact(raw string) string {
	if CheckURL(raw) != nil {
		return "(invalid URL)"
	}
	raw = strings.TrimSpace(raw)
	u, err := url.Parse(raw)
	if err != nil || Embedded(raw) || !strings.Contains(raw, "://") {
		return raw // This is an embedded store or host:port, which has no password.
	}
	if _, ok := u.User.Password(); u.User != nil && !ok {
		u.User = url.User("xxxxx") // redis-cli reads a lone word as the password.
	}
	if q := u.Query(); q.Has("password") {
		q.Set("password", "xxxxx")
		u.RawQuery = q.Encode()
	}
	return u.Redacted()
}

func parse(raw string) (target, error) {
	raw = strings.TrimSpace(raw)
	if !strings.Contains(raw, "://") {
		if _, port, err := net.SplitHostPort(raw); (err != nil || port == "") && !strings.Contains(raw, ",") || strings.ContainsAny(raw, "@/?=") {
			return target{}, errors.New("the Redis URL must be " + validForms)
		}
		raw = "redis://" + raw
	}
	u, err := url.Parse(raw)
	if err != nil {
		if _, rest, _ := strings.Cut(raw, "://"); strings.Contains(rest, ",") && !strings.Contains(rest, "@") {
			return target{}, errManyHosts
		}
		return target{}, errUnescaped
	}
	query, err := url.ParseQuery(u.RawQuery)
	if err != nil || u.Fragment != "" || u.Scheme != "unix" && strings.Contains(u.Path, "@") {
		return target{}, errUnescaped
	}
	t, err := parseOptions(u, query)
	if err != nil {
		// go-redis's messages start with "redis: " and quote the option at fault, which
		// may be part of a password.
		text, fromGoRedis := strings.CutPrefix(err.Error(), "redis: ")
		if fromGoRedis && (query.Has("password") || strings.Contains(u.RawQuery, "@")) {
			return target{}, errUnescaped
		}
		if fromGoRedis {
			return target{}, errors.New("the Redis URL is malformed: " + text)
		}
	}
	return t, err
}

var errManyHosts = errors.New("the Redis URL names several hosts: use redis+sentinel:// or redis+cluster:// with one host, and add the others as ?addr=host:port&addr=host:port")

func parseOptions(u *url.URL, query url.Values) (t target, err error) {
	scheme, kind, _ := strings.Cut(u.Scheme, "+")
	if u.Scheme == "unix" {
		if u.Host != "" {
			return t, errors.New("a socket's URL needs an absolute path after unix://, as in unix:///run/redis.sock")
		}
		t.single, err = redis.ParseURL(u.String())
		return t, err
	}
	if scheme != "redis" && scheme != "rediss" || kind != "" && kind != "sentinel" && kind != "cluster" {
		return t, errors.New("the Redis URL must be " + validForms)
	}
	if err := checkHost(u); err != nil {
		return t, err
	}
	for _, option := range []string{"read_only", "replica_only", "route_by_latency", "route_randomly"} {
		if query.Has(option) {
			return t, fmt.Errorf("the Redis URL cannot have %s: locks are read and written on the master only", option)
		}
	}
	u.Scheme = scheme
	switch kind {
	case "sentinel":
		if query.Get("master_name") == "" {
			return t, errors.New("a Sentinel URL needs the master's name, as in redis+sentinel://host:26379?master_name=mymaster")
		}
		if u.Port() == "" {
			u.Host = net.JoinHostPort(u.Hostname(), "26379")
		}
		t.sentinel, err = parseSentinel(u, query)
	case "cluster":
		if db := strings.Trim(u.Path, "/"); db != "" && db != "0" {
			return t, errors.New("a Redis Cluster has only database 0: remove the URL's path, and keep applications apart with redis.namespace")
		}
		t.cluster, err = redis.ParseClusterURL(u.String())
	default:
		if query.Has("master_name") || query.Has("addr") {
			return t, fmt.Errorf("the Redis URL has master_name or addr, so it must start with %[1]s+sentinel:// or %[1]s+cluster://", scheme)
		}
		t.single, err = redis.ParseURL(u.String())
	}
	return t, err
}

// parseSentinel adds tls_verify_node_host, which go-redis has only for a Cluster.
func parseSentinel(u *url.URL, query url.Values) (*redis.FailoverOptions, error) {
	const option = "tls_verify_node_host"
	eachHost, err := strconv.ParseBool(cmp.Or(query.Get(option), "false"))
	if err != nil {
		return nil, errors.New("the Redis URL's " + option + " must be true or false")
	}
	rest := maps.Clone(query)
	rest.Del(option)
	u.RawQuery = rest.Encode()
	options, err := redis.ParseFailoverURL(u.String())
	if err == nil && eachHost && options.TLSConfig != nil {
		options.TLSConfig.ServerName = "" // The dialer then takes each address's host.
	}
	return options, err
}

func checkHost(u *url.URL) error {
	if strings.Contains(u.Host, ",") {
		return errManyHosts
	}
	// go-redis would assume localhost, where each replica might find a Redis of its own.
	if u.Hostname() == "" {
		return errors.New("the Redis URL has no host")
	}
	if port, err := strconv.ParseUint(u.Port(), 10, 16); u.Port() != "" && (err != nil || port == 0) {
		return errors.New("the Redis URL's port must be from 1 to 65535")
	}
	return nil
}
