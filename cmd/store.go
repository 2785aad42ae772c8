package cmd

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"os/user"
	"strconv"
	"strings"

	"github.com/redis/go-redis/v9"
	"github.com/redis/go-redis/v9/logging"
	"github.com/spf13/cobra"

	"github.com/solocron/solocron/internal/cli/config"
	"github.com/solocron/solocron/internal/embedded"
	"github.com/solocron/solocron/internal/redisconn"
	"github.com/solocron/solocron/scheduler"
)

// openStore returns a replica's client of Redis, or of an embedded store that it starts.
func openStore(settings config.Redis) (rdb redis.UniversalClient, closeStore func(), err error) {
	if folder, ok := redisconn.Folder(settings.URL); ok {
		return serveFolder(folder)
	}
	switch strings.TrimSpace(settings.URL) {
	case "":
		// Replicas that each fell back to a store of their own would each run every job.
		return nil, nil, usageErrorf("no Redis is named: set redis.url, --redis or SOLOCRON_REDIS to " +
			"redis://HOST:6379 for replicas that share jobs, or to embedded:PATH for this machine alone")
	case redisconn.EmbeddedURL:
		store, err := embedded.Start()
		if err != nil {
			return nil, nil, err
		}
		return store.Client(), store.Close, nil
	}
	rdb, err = redisconn.Open(settings.Options())
	if err != nil {
		return nil, nil, usageError(err)
	}
	return rdb, func() { _ = rdb.Close() }, nil
}

// serveFolder opens the store in a folder, and lets other commands reach it there.
func serveFolder(folder string) (rdb redis.UniversalClient, closeStore func(), err error) {
	store, err := embedded.Open(folder)
	if errors.Is(err, embedded.ErrInUse) {
		return nil, nil, fmt.Errorf("%w; it serves one replica, and several need a Redis", err)
	} else if err != nil {
		return nil, nil, err
	}
	if _, err := store.Share(); err != nil {
		store.Close()
		return nil, nil, err
	}
	return store.Client(), store.Close, nil
}

// redisFlags gives a command -c, --redis and --namespace, which openRedis reads.
func redisFlags(c *cobra.Command) { settingFlags(c, redisSetting, namespaceSetting) }

// openRedis returns a client for a command that goes straight to Redis, and its settings.
func openRedis(c *cobra.Command) (redis.UniversalClient, config.Redis, error) {
	settings, err := sectionSettings(c, "redis", redisSetting, namespaceSetting)
	if err != nil {
		return nil, settings.Redis, err
	} else if settings.Redis.URL == "" {
		return nil, settings.Redis, usageErrorf("no Redis is named: give --redis redis://HOST:6379, or set SOLOCRON_REDIS or redis.url")
	}
	logging.Disable() // go-redis would write to stderr, which "lock exec" shares with its command.
	rdb, err := redisconn.Open(settings.Redis.Options())
	if err != nil {
		return nil, settings.Redis, usageError(err)
	}
	return rdb, settings.Redis, nil
}

// asLocalUser names the actor of a command that goes straight to Redis, where nothing vouches for a name.
func asLocalUser(ctx context.Context) context.Context {
	name := strconv.Itoa(os.Getuid())
	if u, err := user.Current(); err == nil {
		name = u.Username
	}
	return scheduler.WithActor(ctx, "local user "+name)
}

// These say whether a command may make an embedded store's folder.
const mustExist, mayCreate = false, true

// openNamespace returns a scheduler that has no jobs, for a command with redisFlags. A
// folder's store is reached through its replica or, if none runs, is opened here.
func openNamespace(c *cobra.Command, create bool) (s *scheduler.Scheduler, closeStore func(), err error) {
	rdb, settings, err := openRedis(c)
	if err != nil {
		return nil, nil, err
	}
	closeStore = func() { _ = rdb.Close() }
	if folder, ok := redisconn.Folder(settings.URL); ok && errors.Is(rdb.Ping(c.Context()).Err(), redisconn.ErrNotServed) {
		closeStore()
		if !create && !embedded.Exists(folder) {
			return nil, nil, usageErrorf("there is no embedded store in %s", folder)
		}
		store, err := embedded.Open(folder)
		if err != nil {
			return nil, nil, err
		}
		rdb, closeStore = store.Client(), store.Close
	}
	config := schedulerConfig(config.Settings{Redis: settings}, slog.New(slog.DiscardHandler))
	if s, err = scheduler.New(rdb, config); err != nil {
		closeStore()
		return nil, nil, usageError(err)
	}
	return s, closeStore, nil
}
