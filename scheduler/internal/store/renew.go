package store

import (
	"context"
	"slices"
	"time"

	"github.com/solocron/solocron/internal/lease"
	"github.com/solocron/solocron/scheduler/internal/model"
)

var renewScript = epochScript(source("pools.lua"), source("renew.lua"))

// Renew renews the leases of runs, and puts back those that a loss has taken.
func (s *Store) Renew(ctx context.Context, w model.Watermark, member string, leases []*lease.Lease) (model.View, []lease.Verdict, error) {
	call := s.newCall(w, len(leases), 2+8*len(leases))
	call.Args = append(call.Args, member)
	s.usePools(call, slices.ContainsFunc(leases, func(l *lease.Lease) bool { return l.Pool != "" }))
	if deadline, ok := ctx.Deadline(); ok {
		call.Confirm = time.Until(deadline) / 2
	}
	for _, l := range leases {
		call.Keys = append(call.Keys, s.LockKey(l.Lock))
		call.Args = append(call.Args, l.Lock, l.Token, l.Fence, l.TTL.Milliseconds(), l.Run, l.Holder, l.Restored.Load(), l.Pool)
	}
	view, rows, err := s.eval(ctx, renewScript, call)
	verdicts := make([]lease.Verdict, len(rows))
	for i, row := range rows {
		verdicts[i] = lease.Verdict(row)
		leases[i].Restored.Store(view.Epoch)
	}
	return view, verdicts, err
}
