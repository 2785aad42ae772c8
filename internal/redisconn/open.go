// Package redisconn opens Redis clients that suit a lease: they honour context
// deadlines, fail fast, and work again the moment Redis is back. It also puts
// Redis's errors and risky settings into words.
//
// A client sends a command at most twice, so a lost reply can mean that it ran
// twice. Any further retry is the caller's.
package redisconn

import (
	"cmp"
	"crypto/tls"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/redis/go-redis/v9/maintnotifications"

	"github.com/solocron/solocron/internal/tlsfiles"
)

// Options says where Redis is and how to log in. Username and Password each
// override the URL's.
//
// No method of Options may name a type of go-redis. Each package that uses a config would
// then compile wrappers for all of redis.Client's methods, which takes seconds.
type Options struct {
	URL, Username, Password string
	// PasswordFile, if it is set, is where Password came from. It is read again
	// for each connection, so that the password can be rotated.
	PasswordFile string
	TLS          tlsfiles.Files
}

const (
	// Clients speak RESP2, since RESP3 would cost a check for push messages around
	// every command.
	protocol = 2
	// One resend covers a pooled connection that died while it was idle.
	resends = 1
	// For go-redis, zero is the default backoff and -1 is none.
	noBackoff = -1
)

// Open returns a client without talking to Redis: a *redis.ClusterClient for a
// cluster, and otherwise a *redis.Client. That of embedded:PATH works while another
// process serves the store.
func Open(o Options) (redis.UniversalClient, error) {
	if folder, ok := Folder(o.URL); ok {
		return openFolder(folder), nil
	}
	t, err := parse(o.URL)
	switch {
	case err != nil && CheckURL(o.URL) == nil:
		return nil, errors.New("the embedded store exists only inside its own process: give the URL of a Redis server, or keep the store in a folder with embedded:PATH")
	case err != nil:
		return nil, err
	case t.sentinel != nil:
		return openSentinel(o, t.sentinel)
	case t.cluster != nil:
		return openCluster(o, t.cluster)
	}
	if err := o.apply(&t.single.Username, &t.single.Password, t.single.TLSConfig); err != nil {
		return nil, err
	}
	t.single.CredentialsProvider = o.rotating(t.single.Username)
	t.single.MaxRetries = cmp.Or(t.single.MaxRetries, resends)
	return newClient(t.single), nil
}

func newClient(c *redis.Options) *redis.Client {
	c.Protocol = cmp.Or(c.Protocol, protocol)
	c.MinRetryBackoff = cmp.Or(c.MinRetryBackoff, noBackoff)
	c.ContextTimeoutEnabled, c.DisableIdentity = true, true
	c.MaintNotificationsConfig = &maintnotifications.Config{Mode: maintnotifications.ModeDisabled}
	rdb := redis.NewClient(c)
	rdb.AddHook(hook{})
	return rdb
}

func openSentinel(o Options, c *redis.FailoverOptions) (redis.UniversalClient, error) {
	if err := o.apply(&c.Username, &c.Password, c.TLSConfig); err != nil {
		return nil, err
	}
	// The URL's user info is the Sentinels' login. It serves for Redis too, unless
	// another is given.
	if c.Username == "" && c.Password == "" {
		c.Username, c.Password = c.SentinelUsername, c.SentinelPassword
	}
	c.CredentialsProvider = o.rotating(c.Username)
	c.Protocol = cmp.Or(c.Protocol, protocol)
	c.MaxRetries = cmp.Or(c.MaxRetries, resends)
	c.MinRetryBackoff = cmp.Or(c.MinRetryBackoff, noBackoff)
	c.DialerRetries = cmp.Or(c.DialerRetries, 1)
	// go-redis gives up on a silent Sentinel only if both tries time out within
	// one dial's 5 s. Otherwise it asks the same one for ever.
	c.ReadTimeout = cmp.Or(c.ReadTimeout, 2*time.Second)
	c.ContextTimeoutEnabled, c.DisableIdentity = true, true
	rdb := redis.NewFailoverClient(c)
	rdb.AddHook(hook{sentinels: c})
	return rdb, nil
}

func openCluster(o Options, c *redis.ClusterOptions) (redis.UniversalClient, error) {
	if err := o.apply(&c.Username, &c.Password, c.TLSConfig); err != nil {
		return nil, err
	}
	c.NewClient, c.CredentialsProvider = newClient, o.rotating(c.Username)
	c.Protocol = cmp.Or(c.Protocol, protocol)
	c.MinRetryBackoff = cmp.Or(c.MinRetryBackoff, noBackoff)
	// A dead master sends no redirection, so only a reload finds its successor.
	c.ClusterStateReloadInterval = time.Second
	c.ContextTimeoutEnabled, c.DisableIdentity = true, true
	return redis.NewClusterClient(c), nil
}

// apply overrides the URL's login and TLS settings with the options. config is
// nil without TLS.
func (o Options) apply(username, password *string, config *tls.Config) error {
	*username, *password = cmp.Or(o.Username, *username), cmp.Or(o.Password, *password)
	if config == nil && o.TLS != (tlsfiles.Files{}) {
		return errors.New("redis.tls is set, but the URL does not use TLS: start it with rediss")
	}
	if err := o.TLS.Validate(); err != nil {
		return fmt.Errorf("redis.tls %w", err)
	}
	if err := o.TLS.Configure(config); err != nil {
		return fmt.Errorf("redis.tls.%w", err)
	}
	return nil
}

// rotating returns the source of each new connection's login, or nil if that is fixed.
func (o Options) rotating(username string) func() (string, string) {
	if o.PasswordFile == "" || o.Password == "" {
		return nil
	}
	var latest atomic.Pointer[string]
	latest.Store(&o.Password)
	return func() (string, string) {
		// A file that is being replaced may be missing or empty for a moment.
		data, _ := os.ReadFile(o.PasswordFile)
		if password := SecretText(data); password != "" {
			latest.Store(&password)
		}
		return username, *latest.Load()
	}
}

// SecretText returns a file's text without the marks and line breaks that editors and echo add.
func SecretText(file []byte) string {
	return strings.TrimRight(strings.TrimPrefix(string(file), "\ufeff"), "\r\n")
}

// Mode is "standalone", "sentinel", "cluster" or "embedded". It works on any
// go-redis client and does no I/O.
func Mode(rdb redis.UniversalClient) string {
	switch c := rdb.(type) {
	case *redis.ClusterClient:
		return "cluster"
	case *redis.Client:
		switch addr := c.Options().Addr; {
		case addr == "FailoverClient":
			return "sentinel"
		case Private(c), filepath.Base(addr) == EmbeddedSocket:
			return "embedded"
		}
	}
	return "standalone"
}
