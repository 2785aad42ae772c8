package lock

import (
	"context"
	"fmt"
	"time"

	"github.com/solocron/solocron/internal/lease"
)

// Holder describes a held lock. Its times are by Redis's clock.
type Holder struct {
	Lock       string // Lock is the lock's name. For place 2 of a semaphore it is NAME#2.
	Name       string // Name is the name given to WithHolder, or that of a replica.
	RunID      string // RunID names a job's run. It is empty if a program holds the lock.
	Fence      int64
	AcquiredAt time.Time
	ExpiresAt  time.Time // ExpiresAt moves with each renewal.
	Renewals   int
	Revoked    bool
}

// String returns the holder's name, and its run if it has one.
func (h Holder) String() string {
	if h.RunID != "" {
		return fmt.Sprintf("%s (run %s)", h.Name, h.RunID)
	}
	return h.Name
}

func publicHolder(h lease.Holder) Holder {
	return Holder{
		Lock: h.Lock, Name: h.Name, RunID: h.Run, Fence: h.Fence,
		AcquiredAt: h.Acquired, ExpiresAt: h.Expires, Renewals: h.Renewals, Revoked: h.Revoked,
	}
}

// Holder returns who holds the named lock. The error is ErrFree if nobody does.
//
// Each place of a semaphore is a lock of its own, under the name that List gives
// it: NAME#1, NAME#2 and so on. The bare NAME is the plain lock.
func (c *Client) Holder(ctx context.Context, name string) (Holder, error) {
	holder, err := c.find(ctx, name)
	return publicHolder(holder), err
}

func (c *Client) find(ctx context.Context, name string) (lease.Holder, error) {
	given := name
	if place, ok := lease.ParsePlace(name); ok && len(name) > maxNameBytes {
		given = place.Semaphore
	}
	if err := c.checkName(given); err != nil {
		return lease.Holder{}, err
	}
	holders, err := inspect(ctx, func() ([]lease.Holder, error) { return c.space.Find(ctx, name) })
	if err == nil && len(holders) == 0 {
		err = ErrFree
	}
	if err != nil {
		return lease.Holder{}, withLockName(name, err)
	}
	return holders[0], nil
}

// List returns the holders of all of the namespace's locks, jobs' too, in the
// order of the locks' names.
func (c *Client) List(ctx context.Context) ([]Holder, error) {
	if c.invalid != nil {
		return nil, c.invalid
	}
	found, err := inspect(ctx, func() ([]lease.Holder, error) { return c.space.List(ctx) })
	if err != nil {
		return nil, err
	}
	holders := make([]Holder, len(found))
	for i, h := range found {
		holders[i] = publicHolder(h)
	}
	return holders, nil
}

// Revoke ends the lease on the named lock, whoever has it, and returns who that
// was. The error is ErrFree if nobody did. A place is named as for Holder.
//
// The lock does not pass on while its holder may still be at work: it frees when
// the holder has stopped and released it, or at its TTL. If it was released
// already, and only WithMinHold keeps it, it frees at once.
func (c *Client) Revoke(ctx context.Context, name string) (Holder, error) {
	holder, err := c.find(ctx, name)
	if err != nil {
		return Holder{}, err
	}
	_, err = inspect(ctx, func() ([]lease.Holder, error) { return nil, c.space.Revoke(ctx, holder) })
	if err != nil {
		return Holder{}, withLockName(name, err)
	}
	holder.Revoked = true
	return publicHolder(holder), nil
}

// inspect makes a call that ends with ctx, whatever the Redis client's options.
func inspect(ctx context.Context, call func() ([]lease.Holder, error)) ([]lease.Holder, error) {
	found, err := lease.Await(ctx, call)
	if err != nil && ctx.Err() != nil {
		return nil, ctx.Err()
	}
	return found, classify(err)
}
