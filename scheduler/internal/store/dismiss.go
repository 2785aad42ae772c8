package store

import (
	"context"
	"errors"

	"github.com/solocron/solocron/scheduler/internal/model"
)

// ErrLive is a member that cannot be taken for dead, since it has just been heard from.
var ErrLive = errors.New("the member is alive")

var dismissScript = epochScript(source("audit.lua"), source("dismiss.lua"))

// Dismiss takes a silent member off the list, and ends any roll call's wait for it.
func (s *Store) Dismiss(ctx context.Context, id string, entry model.AuditEntry) error {
	call := s.newCall(model.Watermark{}, 0, 3)
	call.Args = append(call.Args, id, model.SilentAfter.Milliseconds(), s.Hints())
	s.appendAudit(call, entry)
	_, rows, err := s.eval(ctx, dismissScript, call)
	if len(rows) > 0 {
		return ErrLive
	}
	return err
}
