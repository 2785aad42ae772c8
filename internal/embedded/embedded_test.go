package embedded_test

import (
	"errors"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"
	"go.uber.org/goleak"

	"github.com/solocron/solocron/internal/redisconn"
	"github.com/solocron/solocron/internal/test/redistest"
)

// victim, if it is set, is what this process does in place of the tests.
var victim func()

func TestMain(m *testing.M) {
	if victim != nil {
		victim()
	}
	goleak.VerifyTestMain(m)
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func TestShare(t *testing.T) {
	store := redistest.Embedded(t)
	url := must(store.Share())
	own, shared := store.Client(), redistest.Open(t, url)
	must(own.Set(t.Context(), "k", "v", 0).Result())
	if got := must(shared.Get(t.Context(), "k").Result()); got != "v" {
		t.Errorf("over the socket k = %q", got)
	}
	if redisconn.Mode(own) != "embedded" || redisconn.Mode(shared) != "embedded" || !redisconn.Private(own) || redisconn.Private(shared) {
		t.Error("both clients must be embedded, and only the store's own private")
	}
	dir := filepath.Dir(strings.TrimPrefix(url, "unix://"))
	if mode := must(os.Stat(dir)).Mode().Perm(); mode != 0o700 {
		t.Errorf("the socket's directory has mode %o", mode)
	}
	store.Close()
	if _, err := os.Stat(dir); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("the socket's directory outlived Close: %v", err)
	}
	if _, err := store.Share(); !errors.Is(err, net.ErrClosed) {
		t.Errorf("Share after Close: %v", err)
	}
}

func TestKeysExpireButNotEarly(t *testing.T) {
	rdb := redistest.Embedded(t).Client()
	const ttl = 300 * time.Millisecond
	must(rdb.Ping(t.Context()).Result())
	time.Sleep(ttl) // idle time must not be charged to the next key
	start := time.Now()
	must(rdb.Set(t.Context(), "k", "v", ttl).Result())
	redistest.Eventually(t, "the key expires", func() bool { return must(rdb.Exists(t.Context(), "k").Result()) == 0 })
	if lived := time.Since(start); lived < ttl*9/10 {
		t.Errorf("the key lived %v of its %v", lived, ttl)
	}
}

func TestScriptSurvivesInfo(t *testing.T) {
	const script = `local info = redis.pcall('INFO', 'server'); return type(info) == 'string' and 1 or 0`
	if got := must(redistest.Embedded(t).Client().Eval(t.Context(), script, nil).Int()); got != 0 {
		t.Error("INFO server answered")
	}
}

func TestLongPipeline(t *testing.T) {
	must(redistest.Embedded(t).Client().Pipelined(t.Context(), func(p redis.Pipeliner) error {
		for range 2000 {
			p.Echo(t.Context(), strings.Repeat("x", 500))
		}
		return nil
	}))
}

func TestDeafSubscriberIsDropped(t *testing.T) {
	rdb := redistest.Embedded(t).Client()
	sub := rdb.Subscribe(t.Context(), "c")
	defer sub.Close()
	must(sub.Receive(t.Context()))
	message := strings.Repeat("x", 4<<20)
	redistest.Eventually(t, "the subscriber is dropped", func() bool {
		return must(rdb.Publish(t.Context(), "c", message).Result()) == 0
	})
}

func TestMemoryStaysLevel(t *testing.T) {
	rdb := redistest.Embedded(t).Client()
	script := redis.NewScript(`redis.call('SET', KEYS[1], ARGV[1], 'PX', 5); return redis.call('PUBLISH', 'c', ARGV[1])`)
	const calls = 500
	objectsAfterRound := func() int64 {
		for i := range calls {
			must(script.Run(t.Context(), rdb, []string{"k"}, i).Result())
		}
		runtime.GC()
		runtime.GC() // the second empties sync.Pools
		var stats runtime.MemStats
		runtime.ReadMemStats(&stats)
		return int64(stats.HeapObjects)
	}
	first := objectsAfterRound()
	if kept := objectsAfterRound() - first; kept > calls/2 {
		t.Errorf("%d calls left %d objects behind", calls, kept)
	}
}
