package embedded

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"
	"go.etcd.io/bbolt"

	"github.com/solocron/solocron/internal/redisconn"
)

func check(t testing.TB, errs ...error) {
	t.Helper()
	if err := errors.Join(errs...); err != nil {
		t.Fatal(err)
	}
}

func open(t testing.TB, folder string) *Store {
	t.Helper()
	s, err := Open(folder)
	check(t, err)
	t.Cleanup(s.Close)
	return s
}

// crashCopy returns a folder with the file as it is now, which is all that a kill would leave.
func crashCopy(t *testing.T, folder string) string {
	t.Helper()
	data, err := os.ReadFile(filepath.Join(folder, fileName))
	copied := t.TempDir()
	check(t, err, os.WriteFile(filepath.Join(copied, fileName), data, 0o600))
	return copied
}

func contents(t *testing.T, rdb *redis.Client) map[string]string {
	t.Helper()
	all := map[string]string{}
	keys, err := rdb.Keys(t.Context(), "*").Result()
	check(t, err)
	for _, key := range keys {
		kind := rdb.Type(t.Context(), key).Val()
		value, err := rdb.Do(t.Context(), map[string][]any{
			typeString: {"GET", key}, typeHash: {"HGETALL", key}, typeList: {"LRANGE", key, 0, -1},
			typeSet: {"SMEMBERS", key}, typeSorted: {"ZRANGE", key, 0, -1, "WITHSCORES"},
		}[kind]...).Result()
		check(t, err)
		all[key] = fmt.Sprintf("%s %q %t", kind, value, rdb.PTTL(t.Context(), key).Val() > 0)
	}
	return all
}

func randomCommand(r *rand.Rand) []any {
	key := func() any { return string(rune('a' + r.IntN(8))) }
	word := func() any {
		return []string{"", "x", "y", "z", "0", "\x00\xff", strings.Repeat("long", 9000)}[r.IntN(7)]
	}
	n := func() any { return r.IntN(7) - 2 }
	commands := [][]any{
		{"SET", key(), word()}, {"SET", key(), word(), "NX", "PX", 1_000_000}, {"SET", key(), word(), "KEEPTTL"},
		{"DEL", key(), key()}, {"UNLINK", key()}, {"PEXPIRE", key(), 1_000_000}, {"PERSIST", key()}, {"RENAME", key(), key()},
		{"HSET", key(), word(), word(), word(), word()}, {"HSETNX", key(), word(), word()}, {"HINCRBY", key(), word(), n()}, {"HDEL", key(), word(), word()},
		{"SADD", key(), word(), word()}, {"SREM", key(), word()}, {"SMOVE", key(), key(), word()},
		{"ZADD", key(), n(), word(), 1.7e15 + 1, word()}, {"ZADD", key(), "NX", n(), word()}, {"ZADD", key(), "-inf", word()},
		{"ZREM", key(), word()}, {"ZREMRANGEBYRANK", key(), 0, 0}, {"ZINCRBY", key(), n(), word()},
		{"LPUSH", key(), word(), word()}, {"LPUSH", key(), word()}, {"RPUSH", key(), word()}, {"LTRIM", key(), 0, n()}, {"LTRIM", key(), 1, -1},
		{"LPOP", key()}, {"RPOP", key()}, {"LSET", key(), 0, word()},
	}
	return commands[r.IntN(len(commands))]
}

func TestTheFileHasEveryWriteBeforeItsReply(t *testing.T) {
	t.Parallel()
	const inScript = `for _, c in ipairs(cjson.decode(ARGV[1])) do redis.pcall(unpack(ARGV, c[1], c[2])) end return 1`
	r, folder := rand.New(rand.NewPCG(1, 2)), t.TempDir()
	store := open(t, folder)
	for round := range 120 {
		rdb := store.Client()
		pipe := rdb.Pipeline()
		if round%3 == 1 {
			pipe = rdb.TxPipeline()
		}
		args, spans := []any{nil}, []string{}
		for range 12 {
			command := randomCommand(r)
			spans, args = append(spans, fmt.Sprintf("[%d,%d]", len(args)+1, len(args)+len(command))), append(args, command...)
			pipe.Do(t.Context(), command...)
		}
		if args[0] = "[" + strings.Join(spans, ",") + "]"; round%3 == 2 {
			check(t, rdb.Eval(t.Context(), inScript, nil, args...).Err())
		} else {
			_, _ = pipe.Exec(t.Context()) // Many commands meet a key of another type.
		}
		copied := crashCopy(t, folder)
		reopened := open(t, copied)
		if got, want := contents(t, reopened.Client()), contents(t, rdb); !maps.Equal(got, want) {
			t.Fatalf("after %.20q\nthe file has %.200v\nand memory   %.200v", args, got, want)
		}
		// Every other round goes on from what was loaded.
		if round%2 == 0 {
			store, reopened, folder = reopened, store, copied
		}
		reopened.Close()
	}
}

func TestOpeningRenewsTTLsButRevivesNothing(t *testing.T) {
	t.Parallel()
	folder := t.TempDir()
	rdb := open(t, folder).Client()
	check(t, rdb.Set(t.Context(), "held", "v", time.Hour).Err(), rdb.Set(t.Context(), "expired", "v", time.Millisecond).Err())
	for rdb.PTTL(t.Context(), "held").Val() > time.Hour-time.Second {
		time.Sleep(50 * time.Millisecond)
	}
	copied := crashCopy(t, folder)
	opened := time.Now()
	rdb = open(t, copied).Client()
	if ttl := rdb.PTTL(t.Context(), "held").Val(); ttl < time.Hour-time.Since(opened)-time.Millisecond {
		t.Errorf("the TTL is %v, and not a whole hour", ttl)
	}
	if rdb.Exists(t.Context(), "expired").Val() != 0 {
		t.Error("a key that had expired is back")
	}
}

func TestTheClockNeverReadsEarlierThanTheLastWrite(t *testing.T) {
	t.Parallel()
	folder, future := t.TempDir(), time.Now().Add(time.Hour)
	store := open(t, folder)
	store.keys.mirror.clock.lastWrite = future
	check(t, store.Client().Set(t.Context(), "k", "v", 0).Err())
	store.Close()
	rdb := open(t, folder).Client()
	first := rdb.Time(t.Context()).Val()
	time.Sleep(time.Millisecond)
	if second := rdb.Time(t.Context()).Val(); first.Before(future) || !second.After(first) {
		t.Errorf("the clock read %v and then %v, after a write at %v", first, second, future)
	}
}

func TestAFolderHasOneStore(t *testing.T) {
	t.Parallel()
	folder := filepath.Join(t.TempDir(), strings.Repeat("deep ", 30), "data")
	guest, err := redisconn.Open(redisconn.Options{URL: redisconn.FolderURL(folder)})
	check(t, err)
	defer guest.Close()
	if err := guest.Ping(t.Context()).Err(); !errors.Is(err, redisconn.ErrNotServed) {
		t.Errorf("with no store, a guest got %v", err)
	}
	store := open(t, folder)
	_, err = store.Share()
	check(t, err)
	if _, err := Open(folder); !errors.Is(err, ErrInUse) {
		t.Errorf("a second Open got %v", err)
	}
	check(t, guest.Set(t.Context(), "k", "v", 0).Err())
	store.Close()
	if entries, _ := os.ReadDir(folder); len(entries) != 1 {
		t.Errorf("the folder has %v", entries)
	}
	if got := open(t, folder).Client().Get(t.Context(), "k").Val(); got != "v" {
		t.Errorf("the guest's write came back as %q", got)
	}
}

func TestAStoreWhoseFolderIsGoneFailsClosed(t *testing.T) {
	t.Parallel()
	folder, away := filepath.Join(t.TempDir(), "data"), filepath.Join(t.TempDir(), "away")
	rdb := open(t, folder).Client()
	refuses := func(when string) {
		if err := rdb.Set(t.Context(), "k", when, 0).Err(); err == nil || !strings.Contains(err.Error(), "deleted, moved or replaced") {
			t.Errorf("%s, a write got %v", when, err)
		}
	}
	check(t, os.Rename(folder, away))
	if rdb.Set(t.Context(), "k", "unsaved", 0).Err() == nil { // It is in doubt, so its connection is closed with no cause.
		t.Error("the first write was acknowledged")
	}
	refuses("with no folder")
	open(t, folder).Close()
	refuses("with another store's folder")
	check(t, os.RemoveAll(folder), os.Rename(away, folder), rdb.Set(t.Context(), "k", "back", 0).Err())
}

func TestTheFolderIsPrivate(t *testing.T) {
	t.Parallel()
	if runtime.GOOS == "windows" {
		t.Skip("Windows has no modes")
	}
	mode := func(path ...string) os.FileMode {
		info, err := os.Stat(filepath.Join(path...))
		check(t, err)
		return info.Mode().Perm()
	}
	empty, shared := t.TempDir(), t.TempDir()
	check(t, os.Chmod(empty, 0o755), os.Chmod(shared, 0o755), os.WriteFile(filepath.Join(shared, "index.html"), nil, 0o644))
	for _, folder := range []string{empty, filepath.Join(shared, "new")} {
		if open(t, folder); mode(folder) != 0o700 || mode(folder, fileName) != 0o600 {
			t.Errorf("%s has mode %o, and its file %o", folder, mode(folder), mode(folder, fileName))
		}
	}
	if _, err := Open(shared); err == nil || !strings.Contains(err.Error(), "other users") || mode(shared) != 0o755 {
		t.Errorf("a folder that is shared got %v, and has mode %o", err, mode(shared))
	}
}

// filledFile returns the bytes of a file with several levels of pages, and what is in it.
func filledFile(t *testing.T) ([]byte, map[string]string) {
	folder := t.TempDir()
	store := open(t, folder)
	for i := range 4 {
		_, err := store.Client().TxPipelined(t.Context(), func(pipe redis.Pipeliner) error {
			for n := range 30 {
				pipe.HSet(t.Context(), "hash", n, strings.Repeat("v", 40+i))
				pipe.LPush(t.Context(), "list", n)
			}
			return nil
		})
		check(t, err)
	}
	want := contents(t, store.Client())
	var used int64
	check(t, store.disk.file.db.View(func(tx *bbolt.Tx) error { used = tx.Size(); return nil }))
	data, err := os.ReadFile(filepath.Join(folder, fileName))
	check(t, err)
	return data[:used], want
}

// openBytes opens a file. If it is refused, the error must name it, and it must be unchanged.
func openBytes(t *testing.T, data []byte) (map[string]string, error) {
	t.Helper()
	path := filepath.Join(t.TempDir(), fileName)
	check(t, os.WriteFile(path, data, 0o600))
	store, err := Open(filepath.Dir(path))
	if err == nil {
		defer store.Close()
		return contents(t, store.Client()), nil
	}
	if after, _ := os.ReadFile(path); !bytes.Equal(after, data) || !strings.Contains(err.Error(), path) {
		t.Errorf("the file was changed, or is not named in: %v", err)
	}
	return nil, err
}

func TestADamagedFileIsRefused(t *testing.T) {
	t.Parallel()
	data, want := filledFile(t)
	page := os.Getpagesize()
	for name, damaged := range map[string][]byte{
		"empty": {}, "text": []byte("jobs: {}\n"), "zeros": make([]byte, len(data)),
		"a page short": data[:len(data)-page], "only headers": data[:2*page], "half a page": data[:page/2],
	} {
		if _, err := openBytes(t, damaged); err == nil || !strings.Contains(err.Error(), "is damaged") {
			t.Errorf("%s: %v", name, err)
		}
	}

	// A flipped bit may be in unused space, but must never change the data in silence.
	r, refused := rand.New(rand.NewPCG(3, 4)), 0
	for start := 0; start < len(data); start += page {
		for _, at := range []int{8, 10, 14, 16, 24, 64, r.IntN(page), r.IntN(page), r.IntN(page / 4)} {
			damaged := bytes.Clone(data)
			damaged[start+at] ^= 1 << r.IntN(8)
			if got, err := openBytes(t, damaged); err != nil {
				refused++
			} else if !maps.Equal(got, want) {
				t.Errorf("with byte %d of page %d damaged, the file opened with other data", at, start/page)
			}
		}
	}
	if refused == 0 {
		t.Error("no flip was refused")
	}
}

func TestANewerFileIsRefused(t *testing.T) {
	t.Parallel()
	folder := t.TempDir()
	check(t, open(t, folder).disk.file.db.Update(func(tx *bbolt.Tx) error {
		return putNumber(tx.Bucket(aboutBucket), formatKey, fileFormat+1)
	}))
	data, err := os.ReadFile(filepath.Join(folder, fileName))
	check(t, err)
	if _, err := openBytes(t, data); !errors.Is(err, errTooNew) {
		t.Error(err)
	}
}
