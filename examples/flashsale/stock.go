package main

import (
	"context"
	_ "embed"
	"errors"

	"github.com/redis/go-redis/v9"
)

// noFence is what a seller without the lock passes.
const noFence = 0

var (
	errNoProduct = errors.New("no such product")
	errStale     = errors.New("refused: a newer holder of the lock has been at the stock")

	//go:embed stock.lua
	stockSource string
	stockScript = redis.NewScript(stockSource)
)

// stock stands for a database. It knows nothing of the lock but its fences.
type stock struct{ rdb *redis.Client }

type count struct {
	Total  int `json:"total" redis:"total"`
	Stock  int `json:"stock" redis:"stock"`
	Orders int `json:"orders" redis:"orders"`
}

func key(id string) string { return "flashsale:" + id }

// create adds a product, unless another server has.
func (s stock) create(ctx context.Context, id string, total int) error {
	_, err := s.rdb.TxPipelined(ctx, func(tx redis.Pipeliner) error {
		tx.HSetNX(ctx, key(id), "total", total)
		tx.HSetNX(ctx, key(id), "stock", total)
		return nil
	})
	return err
}

func (s stock) count(ctx context.Context, id string) (count, error) {
	var c count
	fields := s.rdb.HGetAll(ctx, key(id))
	if fields.Err() == nil && len(fields.Val()) == 0 {
		return c, errNoProduct
	}
	err := fields.Scan(&c)
	return c, err
}

// read returns how many are left, and shuts out every older fence.
func (s stock) read(ctx context.Context, id string, fence int64) (int, error) {
	return fenced(stockScript.Run(ctx, s.rdb, []string{key(id)}, fence))
}

// write sets how many are left, and counts an order.
func (s stock) write(ctx context.Context, id string, fence int64, left int) error {
	_, err := fenced(stockScript.Run(ctx, s.rdb, []string{key(id)}, fence, left))
	return err
}

func fenced(reply *redis.Cmd) (int, error) {
	left, err := reply.Int()
	switch {
	case errors.Is(err, redis.Nil):
		return 0, errNoProduct
	case err == nil && left < 0:
		return 0, errStale
	}
	return left, err
}
