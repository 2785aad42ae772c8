package scheduler

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/solocron/solocron/internal/redisconn"
	"github.com/solocron/solocron/scheduler/internal/admin"
	"github.com/solocron/solocron/scheduler/internal/backup"
	"github.com/solocron/solocron/scheduler/internal/store"
)

// Dump writes the namespace's data as JSON Lines, in flat memory: states, pauses, stored
// schedules, history, output and the audit trail, but no locks. It is safe while the cluster
// runs. It is ErrNotFound if nothing has used the namespace.
func (s *Scheduler) Dump(ctx context.Context, w io.Writer) error {
	return backupError(backup.Dump(ctx, s.store, s.config.Namespace, w), "dump needs +scan +type +hscan +zscan")
}

// RestoreOptions says what the caller of Restore vouches for.
type RestoreOptions struct {
	// Replace allows the namespace to have data, all of which is deleted but its audit trail.
	Replace bool
	// SourceStopped says that no replica has run on the source since the dump, so queues go
	// on and ticks are caught up. Without it, whatever was due before the first replica's
	// start may have run there: it is recorded as unknown, and is not run again.
	// It is refused if the namespace itself has been used since the dump.
	SourceStopped bool
}

// Restore puts a dump into the namespace, which may have another name than its source. Call
// it before any replica's Run. It checks the whole dump before it writes, and from then until
// it has ended nothing is granted or renewed, so after an interruption it must be called again.
//
// It is ErrInvalid if the dump is damaged or does not allow SourceStopped, and ErrConflict
// if the namespace has live replicas, or has data that may not be replaced.
func (s *Scheduler) Restore(ctx context.Context, dump io.ReadSeeker, options RestoreOptions) error {
	return backupError(backup.Restore(ctx, s.store, dump, backup.Options(options), admin.Actor(ctx)), "restore needs +scan +rpush +unlink")
}

// backupError gives an error its kind. rights names the commands that a replica does without.
func backupError(err error, rights string) error {
	_, badDump := errors.AsType[*backup.BadDumpError](err)
	switch {
	case badDump, errors.Is(err, backup.ErrNotStopped), errors.Is(err, backup.ErrOutdated):
		return admin.Refuse(ErrInvalid, err.Error())
	case errors.Is(err, backup.ErrNotEmpty), errors.Is(err, backup.ErrLive), errors.Is(err, store.ErrRestoring), errors.Is(err, store.ErrDisturbed):
		return admin.Refuse(ErrConflict, err.Error())
	case errors.Is(err, backup.ErrUnused):
		return admin.Refuse(ErrNotFound, err.Error())
	case redisconn.Denied(err):
		return fmt.Errorf("%s: %w", rights, redisconn.Explain(err))
	}
	return redisconn.Explain(err)
}
