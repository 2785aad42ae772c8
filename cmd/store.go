package cmd

import (
	"errors"
	"fmt"
	"strings"

	"github.com/redis/go-redis/v9"

	"github.com/solocron/solocron/internal/cli/config"
	"github.com/solocron/solocron/internal/embedded"
	"github.com/solocron/solocron/internal/redisconn"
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
