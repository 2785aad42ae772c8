package admin

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/solocron/solocron/internal/lease"
	"github.com/solocron/solocron/internal/scope"
	"github.com/solocron/solocron/scheduler/internal/model"
	"github.com/solocron/solocron/scheduler/internal/store"
)

// Holders returns the holder of every held lock, by the lock's name.
func (a *Admin) Holders(ctx context.Context) ([]lease.Holder, error) {
	holders, err := store.Get(ctx, store.ReadTimeout, a.store.List)
	return inScope(ctx, holders), err
}

// inScope drops the holders whose job the caller may not see. A program's lock is the cluster's.
func inScope(ctx context.Context, holders []lease.Holder) []lease.Holder {
	s := scope.Of(ctx)
	return slices.DeleteFunc(holders, func(h lease.Holder) bool { return !s.Has(model.JobOf(h.Run)) })
}

// Holder returns the holder of a lock, or ErrNotFound if it is free.
func (a *Admin) Holder(ctx context.Context, lock string) (lease.Holder, error) {
	holders, err := store.Get(ctx, store.ReadTimeout, func(ctx context.Context) ([]lease.Holder, error) { return a.store.Find(ctx, lock) })
	if err != nil {
		return lease.Holder{}, err
	} else if holders = inScope(ctx, holders); len(holders) == 0 {
		return lease.Holder{}, Refuse(ErrNotFound, fmt.Sprintf("nobody holds the lock %q", lock))
	}
	return holders[0], nil
}

// Revoke takes a lock from the holder that has a fence or, if that is zero, from whoever holds it.
func (a *Admin) Revoke(ctx context.Context, lock string, fence int64) error {
	holder, err := a.Holder(ctx, lock)
	if fence != 0 && (errors.Is(err, ErrNotFound) || err == nil && holder.Fence != fence) {
		return Refuse(ErrConflict, fmt.Sprintf("the lock %q is no longer held under fence %d", lock, fence))
	}
	if err == nil {
		entry := a.newEntry(ctx, model.AuditRevoke, model.JobOf(holder.Run), fmt.Sprintf("the lock %s, which %s held under fence %d", lock, holder.Name, holder.Fence))
		entry.Run, entry.Lock = holder.Run, lock
		err = store.Do(ctx, controlTimeout, func(ctx context.Context) error { return a.store.Revoke(ctx, holder, entry) })
	}
	if err == nil {
		a.logOf(ctx).Warn("lock revoked", "lock", lock, "holder", holder.Name, "fence", holder.Fence)
	}
	return err
}
