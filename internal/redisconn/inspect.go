package redisconn

import (
	"context"
	"fmt"
	"log/slog"
	"strconv"
	"time"

	"github.com/redis/go-redis/v9"
)

// A Warning describes a risky setting. Its text stays the same while its cause
// does, so that it can be logged once.
type Warning struct{ Kind, Text string }

// The kinds of warning. Users' configs name them, so they never change.
const (
	warnEviction    = "eviction"
	warnMemory      = "memory"
	warnPersistence = "persistence"
	warnInfo        = "info"
	warnReadOnly    = "read_only"
	warnSentinel    = "sentinel"
	warnVersion     = "version"
	warnEmbedded    = "embedded"
	warnSchedules   = "stored_schedules"
	warnCapacity    = "capacity"
)

// Level returns how loudly to log the warning.
func (w Warning) Level() slog.Level {
	if w.Kind == warnSchedules {
		return slog.LevelError
	}
	return slog.LevelWarn
}

// Needs is what the jobs ask of Redis.
type Needs struct {
	// ShortestTTL is the shortest lock_ttl in use, or zero.
	ShortestTTL time.Duration
	// Disk says that Redis holds stored schedules, which no config can put back.
	Disk bool
	// States counts the jobs and instances in an embedded store.
	States int
}

// These are how many jobs and instances an embedded store is known to serve, and how many records.
const (
	EmbeddedCapacity = 10_000
	EmbeddedRecords  = 100_000
)

// diskWarning follows from the other warnings, and is muted apart from them.
func diskWarning(warnings []Warning) []Warning {
	for _, w := range warnings {
		cause := map[string]string{
			warnEmbedded:    "the embedded store forgets them on exit: use embedded:PATH, or a Redis with appendonly yes",
			warnPersistence: "Redis has no append-only file, so a restart loses them, or all since its last snapshot: set appendonly to yes",
		}[w.Kind]
		if cause != "" {
			return []Warning{{warnSchedules, "stored schedules are not safe, and no config can put them back: " + cause}}
		}
	}
	return nil
}

// WarningKinds lists the kinds of warning.
func WarningKinds() []string {
	return []string{warnEviction, warnMemory, warnPersistence, warnInfo, warnReadOnly, warnSentinel, warnVersion, warnEmbedded, warnSchedules, warnCapacity}
}

// Inspect looks for risky settings on the server that holds key.
func Inspect(ctx context.Context, rdb redis.UniversalClient, key string, needs Needs) ([]Warning, error) {
	warnings, err := inspect(ctx, rdb, key, needs.ShortestTTL)
	if needs.Disk {
		warnings = append(warnings, diskWarning(warnings)...)
	}
	if needs.States > EmbeddedCapacity {
		warnings = append(warnings, Warning{warnCapacity, fmt.Sprintf(
			"the embedded store has over %d jobs and instances, so runs may start late: move to a Redis with dump and restore", EmbeddedCapacity)})
	}
	return warnings, err
}

func inspect(ctx context.Context, rdb redis.UniversalClient, key string, shortestTTL time.Duration) (warnings []Warning, err error) {
	mode := Mode(rdb)
	if hasFolder(rdb) {
		return nil, nil
	}
	if mode == "embedded" {
		return []Warning{{warnEmbedded, "the embedded store serves this machine only, and forgets everything on exit"}}, nil
	}
	switch info, err := readInfo(ctx, rdb, key); {
	case err == nil:
		warnings = serverWarnings(info)
	case forbidden(err):
		warnings = []Warning{{warnInfo, "Redis forbids INFO: a failover or a restart from an old snapshot may go unnoticed, and its eviction policy cannot be checked"}}
	default:
		return nil, Explain(err)
	}
	if mode == "sentinel" && shortestTTL > 0 {
		// Running jobs outlast an outage of 0.4 TTL.
		if failover := failoverTime(ctx, rdb); failover > shortestTTL*2/5 {
			warnings = append(warnings, Warning{warnSentinel, fmt.Sprintf(
				"Sentinel needs about %v to fail over, which would stop a running job whose lock_ttl is %v: lower down-after-milliseconds, or raise lock_ttl to %v",
				failover, shortestTTL, failover*5/2)})
		}
	}
	return warnings, nil
}

func serverWarnings(info *redis.InfoCmd) (warnings []Warning) {
	warn := func(kind, text string) { warnings = append(warnings, Warning{kind, text}) }
	if info.Item("Server", "run_id") == "" {
		warn(warnInfo, "Redis's INFO has no run_id: a failover or a restart from an old snapshot may go unnoticed")
	}
	if policy := info.Item("Memory", "maxmemory_policy"); policy != "" && policy != "noeviction" {
		warn(warnEviction, "Redis's eviction policy is "+policy+", which can drop a held lock: set maxmemory-policy to noeviction")
	}
	used, _ := strconv.ParseFloat(info.Item("Memory", "used_memory"), 64)
	if limit, _ := strconv.ParseFloat(info.Item("Memory", "maxmemory"), 64); limit > 0 && used > 0.9*limit {
		warn(warnMemory, "Redis uses over 90% of its maxmemory: no job starts once it is out of memory")
	}
	if info.Item("Persistence", "aof_enabled") == "0" {
		warn(warnPersistence, "Redis has no append-only persistence: a restart loses history, and can repeat a tick if every replica restarts too; set appendonly to yes")
	}
	if role := info.Item("Replication", "role"); role == "slave" || role == "replica" {
		warn(warnReadOnly, "the server is a read-only Redis replica: use the master's address, or Sentinel")
	}
	version := info.Item("Server", "redis_version")
	var major, minor int
	if _, err := fmt.Sscanf(version, "%d.%d", &major, &minor); err == nil && (major < 6 || major == 6 && minor < 2) {
		warn(warnVersion, "Redis "+version+" is too old: solocron needs 6.2 or later")
	}
	return warnings
}

// failoverTime estimates how long the Sentinels take to replace a dead master.
// It is zero if they do not say, or if the client is not from Open.
func failoverTime(ctx context.Context, rdb redis.UniversalClient) time.Duration {
	const election = 2 * time.Second
	q := &sentinelQuery{StatusCmd: redis.NewStatusCmd(ctx, "ping")}
	if err := rdb.Process(ctx, q); err != nil || q.sentinels == nil {
		return 0
	}
	for _, addr := range q.sentinels.SentinelAddrs {
		sentinel := redis.NewSentinelClient(&redis.Options{
			Addr: addr, Username: q.sentinels.SentinelUsername, Password: q.sentinels.SentinelPassword,
			TLSConfig: q.sentinels.TLSConfig, Protocol: protocol, DisableIdentity: true, ContextTimeoutEnabled: true,
			MaxRetries: -1, DialerRetries: 1, DialTimeout: time.Second, ReadTimeout: time.Second,
		})
		master := sentinel.Master(ctx, q.sentinels.MasterName).Val()
		_ = sentinel.Close()
		if downAfter, err := time.ParseDuration(master["down-after-milliseconds"] + "ms"); err == nil {
			return downAfter + election
		}
	}
	return 0
}
