package scheduler

import (
	"context"
	"time"

	"github.com/solocron/solocron/internal/lease"
	"github.com/solocron/solocron/internal/redisconn"
)

// callRedis calls Redis, and returns after limit whatever the client's timeouts are.
func callRedis[T any](ctx context.Context, limit time.Duration, f func(context.Context) (T, error)) (T, error) {
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	result, err := lease.Await(ctx, func() (T, error) { return f(ctx) })
	return result, redisconn.Explain(err)
}

// tellRedis is callRedis for a call with no result.
func tellRedis(ctx context.Context, limit time.Duration, f func(context.Context) error) error {
	_, err := callRedis(ctx, limit, func(ctx context.Context) (struct{}, error) { return struct{}{}, f(ctx) })
	return err
}

// sleep waits for d, or returns ctx's error.
func sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
