package admin

import (
	"context"
	"fmt"
	"strings"

	"github.com/solocron/solocron/scheduler/internal/model"
	"github.com/solocron/solocron/scheduler/internal/paging"
	"github.com/solocron/solocron/scheduler/internal/store"
)

// InstanceKeys returns a page of those of a job's keys that have a prefix. Its cost does not grow with the stored ones.
func (a *Admin) InstanceKeys(ctx context.Context, job, prefix string, at paging.Cursor, limit int) (paging.Page, error) {
	return store.Get(ctx, store.ReadTimeout, func(ctx context.Context) (paging.Page, error) {
		d, err := a.directory(ctx)
		if err != nil {
			return paging.Page{}, err
		}
		family, err := d.find(job)
		switch {
		case err != nil:
			return paging.Page{}, err
		case !family.IsFamily():
			return paging.Page{}, Refuse(ErrInvalid, fmt.Sprintf("%q is not a job with instances", job))
		case family.Each != model.EachStored:
			return paging.Of(d.keysOf(family), strings.Compare, func(key string) bool { return strings.HasPrefix(key, prefix) }, at, limit), nil
		}
		keys, err := a.store.KeysFrom(ctx, job, prefix, at, limit+1)
		return paging.From(at, keys, limit), err
	})
}
