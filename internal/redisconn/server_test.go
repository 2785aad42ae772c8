package redisconn_test

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/redis/go-redis/v9/logging"

	"github.com/solocron/solocron/internal/embedded"
	"github.com/solocron/solocron/internal/lease"
	"github.com/solocron/solocron/internal/redisconn"
	"github.com/solocron/solocron/internal/test/redistest"
)

func TestMain(m *testing.M) {
	logging.Disable()
	m.Run()
}

// write is a write as the product makes them: inside a script.
func write(ctx context.Context, rdb redis.UniversalClient) error {
	return rdb.Eval(ctx, "return redis.call('INCR', KEYS[1])", []string{"k"}).Err()
}

func wantCause(t *testing.T, err error, want string) {
	t.Helper()
	got := redisconn.Explain(err)
	if got == nil || !strings.Contains(got.Error(), want) || !errors.Is(got, err) {
		t.Fatalf("got %v, want %q", got, want)
	}
	if again := redisconn.Explain(got); again.Error() != got.Error() {
		t.Errorf("explained twice: %v", again)
	}
}

func wantWarnings(t *testing.T, rdb redis.UniversalClient, ttl time.Duration, want ...string) {
	t.Helper()
	warnings, err := redisconn.Inspect(t.Context(), rdb, "k", redisconn.Needs{ShortestTTL: ttl})
	if err != nil || len(warnings) != len(want) {
		t.Fatalf("got %q, %v; want %q", warnings, err, want)
	}
	for i, warning := range warnings {
		if !strings.Contains(warning.Text, want[i]) || !slices.Contains(redisconn.WarningKinds(), warning.Kind) {
			t.Errorf("got %q, want %q", warning, want[i])
		}
	}
}

func TestFirstCommandAfterAnOutageWorks(t *testing.T) {
	t.Parallel()
	s := redistest.Start(t)
	rdb := redistest.Open(t, s.URL()+"?pool_size=2")
	s.Kill()
	for range 10 { // past the count at which go-redis's pool would stop dialing
		wantCause(t, write(t.Context(), rdb), "not running at that address: dial tcp "+s.Addr)
	}
	s.Restart()
	if err := write(t.Context(), rdb); err != nil {
		t.Fatal(err)
	}
}

func TestDeadlineEndsARead(t *testing.T) {
	t.Parallel()
	s := redistest.Start(t)
	rdb := redistest.Open(t, s.URL()+"?read_timeout=1h")
	s.Freeze()
	ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer cancel()
	wantCause(t, write(ctx, rdb), "did not answer in time")
}

func TestExplain(t *testing.T) {
	t.Parallel()
	if redisconn.Explain(nil) != nil || redisconn.Explain(redis.Nil).Error() != redis.Nil.Error() {
		t.Error("what is no fault must pass unchanged")
	}
	nobody := strings.Replace(redistest.FreeAddr(t), ":", " ", 1)
	for _, tt := range []struct{ config, url, want string }{
		{"requirepass right", "redis://:wrong@%", "wrong password"},
		{"requirepass right", "redis://%", "needs a password"},
		{"user u on >p +@all -eval ~*", "redis://u:p@%", "lacks a right"},
		{"user u on >p +@all -incr ~*", "redis://u:p@%", "lacks a right"},
		{"maxmemory 1", "redis://%", "out of memory"},
		{"replicaof " + nobody, "redis://%", "read-only Redis replica"},
		{"cluster-enabled yes", "redis://%", "Cluster is down"},
		{"", "redis+cluster://%", "not a cluster"},
		{"", "redis://%/99", "no database"},
	} {
		t.Run(tt.want, func(t *testing.T) {
			s := redistest.Start(t, tt.config)
			wantCause(t, write(t.Context(), redistest.Open(t, strings.Replace(tt.url, "%", s.Addr, 1))), tt.want)
		})
	}
}

func TestInspect(t *testing.T) {
	t.Parallel()
	s := redistest.Start(t, "appendonly yes", "user blind on >p +@all -info ~*")
	wantWarnings(t, s.Client(), time.Second)
	wantWarnings(t, redistest.Open(t, "redis://blind:p@"+s.Addr), 0, "forbids INFO")
	wantWarnings(t, redistest.Embedded(t).Client(), 0, "forgets")
	wantWarnings(t, s.StartReplica().Client(), 0, "persistence", "read-only")
	wantWarnings(t, redistest.Start(t, "maxmemory 1", "maxmemory-policy volatile-lru").Client(), 0, "volatile-lru", "90%", "persistence")
	s.Kill()
	if warnings, err := redisconn.Inspect(t.Context(), s.Client(), "k", redisconn.Needs{}); err == nil {
		t.Errorf("with Redis down: %q", warnings)
	}
}

func TestAFolderIsWarnedOfOnlyPastItsCapacity(t *testing.T) {
	t.Parallel()
	store, err := embedded.Open(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	defer store.Close()
	for over := range 2 {
		needs := redisconn.Needs{Disk: true, States: redisconn.EmbeddedCapacity + over}
		if warnings, err := redisconn.Inspect(t.Context(), store.Client(), "k", needs); err != nil || len(warnings) != over {
			t.Errorf("with %d states: %q, %v", needs.States, warnings, err)
		}
	}
}

func TestTLS(t *testing.T) {
	t.Parallel()
	s, stranger := redistest.StartTLS(t), redistest.StartTLS(t).Options().TLS
	for _, tt := range []struct {
		change func(*redisconn.Options)
		want   string
	}{
		{func(o *redisconn.Options) { o.TLS.CAFile = stranger.CAFile }, "unknown authority"},
		{func(o *redisconn.Options) { o.TLS.CertFile, o.TLS.KeyFile = "", "" }, "client certificate"},
		{func(o *redisconn.Options) { o.TLS.CertFile, o.TLS.KeyFile = stranger.CertFile, stranger.KeyFile }, "client certificate"},
		{func(o *redisconn.Options) { *o = redisconn.Options{URL: "redis://" + s.Addr} }, "expects TLS"},
		{func(o *redisconn.Options) { o.URL = "redis://" + s.Addr }, "start it with rediss"},
		{func(o *redisconn.Options) { o.TLS.KeyFile = "" }, "both cert_file and key_file"},
		{func(o *redisconn.Options) { o.TLS.KeyFile = stranger.KeyFile }, "does not match"},
		{func(o *redisconn.Options) { o.TLS.CAFile = o.TLS.KeyFile }, "no PEM certificate"},
		{func(o *redisconn.Options) { o.TLS.CAFile += ".gone" }, "ca_file: open"},
	} {
		o := s.Options()
		tt.change(&o)
		rdb, err := redisconn.Open(o)
		if err == nil {
			err = write(t.Context(), rdb)
			_ = rdb.Close()
		}
		wantCause(t, err, tt.want)
	}
	if err := write(t.Context(), redistest.OpenWith(t, s.Options())); err != nil {
		t.Error(err)
	}
}

func TestSentinel(t *testing.T) {
	t.Parallel()
	s := redistest.StartSentinel(t, 1, 2*time.Second, "appendonly yes", "requirepass p", "masterauth p")
	rdb := redistest.OpenWith(t, redisconn.Options{URL: s.URL(), Password: "p"})
	wantWarnings(t, rdb, 10*time.Second)
	wantWarnings(t, rdb, 3*time.Second, "about 4s to fail over")
	wantCause(t, write(t.Context(), redistest.Open(t, s.URL()+"x")), "no master of that master_name")
	s.Master.Kill()
	redistest.Eventually(t, "the client follows the failover", func() bool { return write(t.Context(), rdb) == nil })
	s.Replica.Kill()
	s.Sentinels[0].Kill()
	wantCause(t, write(t.Context(), redistest.Open(t, s.URL())), "no Sentinel answers")
}

func TestCluster(t *testing.T) {
	t.Parallel()
	c := redistest.StartCluster(t, "appendonly yes")
	rdb := redistest.Open(t, c.URL())
	master := c.MasterOf("k")
	wantWarnings(t, rdb, time.Second)
	master.Do("CONFIG", "SET", "maxmemory-policy", "allkeys-lru")
	wantWarnings(t, rdb, time.Second, "allkeys-lru")
	wantCause(t, write(t.Context(), c.MasterOf("b").Client()), "redis+cluster://")
	c.AddReplica(master)
	master.Kill()
	redistest.Eventually(t, "the client follows the failover", func() bool { return write(t.Context(), rdb) == nil })
}

func TestRotatedPasswordIsUsedForNewConnections(t *testing.T) {
	t.Parallel()
	s, file := redistest.Start(t, "user cron on >first +@all ~*"), filepath.Join(t.TempDir(), "password")
	rdb := redistest.OpenWith(t, redisconn.Options{URL: "redis://cron@" + s.Addr, Password: "first", PasswordFile: file})
	for _, step := range []struct{ password, text string }{{"first", "first"}, {"second", "second\n"}, {"second", ""}} {
		if err := os.WriteFile(file, []byte(step.text), 0o600); err != nil {
			t.Fatal(err)
		}
		s.Do("ACL", "SETUSER", "cron", "resetpass", ">"+step.password)
		s.Do("CLIENT", "KILL", "USER", "cron")
		if err := write(t.Context(), rdb); err != nil {
			t.Errorf("with %q in the file: %v", step.text, err)
		}
	}
}

func TestSentinelWithACertificateForEachHost(t *testing.T) {
	t.Parallel()
	o := redistest.StartTLS(t).StartTLSSentinel()
	wantCause(t, write(t.Context(), redistest.OpenWith(t, o)), "tls_verify_node_host=true")
	o.URL += "&tls_verify_node_host=true"
	if err := write(t.Context(), redistest.OpenWith(t, o)); err != nil {
		t.Error(err)
	}
}

func TestMovingSlotIsExplained(t *testing.T) {
	t.Parallel()
	c := redistest.StartCluster(t)
	rdb := redistest.Open(t, c.URL())
	script := lease.NewScript("call('HSET', META, 'a', 1) return {}")
	eval := func(waitReplicas int) error {
		space := lease.NewSpace(rdb, "test", waitReplicas)
		call := space.NewCall(0, 0)
		call.Confirm = time.Millisecond
		_, err := space.Eval(t.Context(), script, call)
		return err
	}
	if err := eval(0); err != nil {
		t.Fatal(err)
	}
	moveKeys, end := c.BeginMove("{test}")
	for _, next := range []func(){moveKeys, end} {
		wantCause(t, eval(0), "moving the namespace's slot")
		wantCause(t, eval(1), "moving the namespace's slot")
		next()
	}
	if err := eval(0); err != nil {
		t.Error(err)
	}
}
