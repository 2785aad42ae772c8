package backup

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/solocron/solocron/scheduler/internal/model"
	"github.com/solocron/solocron/scheduler/internal/store"
)

// These are the reasons for which a restore does not begin.
var (
	ErrLive       = errors.New("the namespace has live replicas")
	ErrNotEmpty   = errors.New("the namespace is not empty")
	ErrNotStopped = errors.New("the source was not stopped: during the dump a replica was live, or one that had died could still hold a lease; stop them all, wait out the longest lock_ttl and dump again")
	ErrOutdated   = errors.New("replicas have used this namespace since the dump, and what they ran would run again: restore it without vouching that the source was stopped")
)

// Options is scheduler.RestoreOptions.
type Options struct{ Replace, SourceStopped bool }

// Restore reads a dump once to check it, and once more to write it. by is for the audit trail.
func Restore(ctx context.Context, s *store.Store, dump io.ReadSeeker, options Options, by string) error {
	start, err := dump.Seek(0, io.SeekCurrent)
	if err != nil {
		return err
	}
	// A large dump takes long to check, so the namespace is looked at both before and after.
	if _, err := vacancy(ctx, s, options); err != nil {
		return err
	}
	source, err := read(dump, func(store.Chunk) error { return ctx.Err() })
	if err != nil {
		return err
	} else if options.SourceStopped && !source.Stopped {
		return ErrNotStopped
	}
	if _, err := dump.Seek(start, io.SeekStart); err != nil {
		return err
	}
	standing, err := vacancy(ctx, s, options)
	if err != nil {
		return err
	} else if options.SourceStopped && standing.Meta.Written() > source.Meta.Written() {
		return ErrOutdated
	}

	restoration, err := s.BeginRestore(ctx, standing)
	if restoration == nil {
		return err
	}
	if err == nil {
		err = fill(ctx, restoration, dump, options.SourceStopped, by)
	}
	if err != nil {
		return fmt.Errorf("%w; nothing may run in the namespace until the restore is run again", err)
	}
	return nil
}

// fill writes a dump, and ends the restoration.
func fill(ctx context.Context, r *store.Restoration, dump io.Reader, sourceStopped bool, by string) error {
	source, err := read(dump, func(c store.Chunk) error { return r.Add(ctx, c) })
	if err != nil {
		return err
	}
	lostSince, detail := source.Since, fmt.Sprintf("namespace %q as of %s", source.Namespace, source.Time.UTC().Format(time.RFC3339))
	if sourceStopped && source.Stopped {
		lostSince, detail = 0, detail+", which was stopped"
	}
	return r.End(ctx, source.Meta, lostSince, model.AuditEntry{ID: store.NewID(), Action: model.AuditRestore, By: by, Detail: detail})
}

// vacancy returns the standing of a namespace that may be restored into.
func vacancy(ctx context.Context, s *store.Store, options Options) (store.Standing, error) {
	standing, err := s.Standing(ctx)
	if err != nil {
		return standing, err
	}
	var names []string
	for _, m := range standing.Members {
		if m.Active(standing.Now) {
			names = append(names, m.Name)
		}
	}
	if slices.Sort(names); len(names) > 0 {
		return standing, fmt.Errorf("%w: stop %s", ErrLive, strings.Join(names, ", "))
	}
	hasData, err := s.HasData(ctx)
	if hasData && !options.Replace && !standing.Meta.Restoring() {
		return standing, ErrNotEmpty
	}
	return standing, err
}
