package backup

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/solocron/solocron/scheduler/internal/model"
	"github.com/solocron/solocron/scheduler/internal/store"
)

// ErrUnused is a namespace that has nothing to dump, most likely because it is the wrong one.
var ErrUnused = errors.New("nothing has ever used it")

// Dump writes a namespace's data. It only reads from Redis. After an error, what it
// has written lacks its last line, so no restore takes it.
func Dump(ctx context.Context, s *store.Store, namespace string, out io.Writer) error {
	before, err := s.Standing(ctx)
	switch {
	case err != nil:
		return err
	case len(before.Meta) == 0:
		return fmt.Errorf("namespace %q: %w", namespace, ErrUnused)
	case before.Meta.Restoring():
		return store.ErrRestoring
	}
	w := newWriter(out)
	if err := write(w, header{version, namespace, before.Now.Time()}); err != nil {
		return err
	}
	if err := s.Export(ctx, w.chunk); err != nil {
		return err
	}
	after, err := s.Standing(ctx)
	if err != nil {
		return err
	} else if !after.Follows(before) {
		return errors.New("the dump may lack data, since Redis restarted, failed over or was restored meanwhile: run it again")
	}
	mayRun := func(m model.Member) bool { return m.Active(before.Now) || before.Now < m.LastLease.Add(m.LongestTTL) }
	return w.end(ending{
		Meta: after.Meta, Since: cmp.Or(before.Meta.Written(), int64(before.Now)*1000),
		Stopped: after.Meta.Written() == before.Meta.Written() && !slices.ContainsFunc(before.Members, mayRun),
	})
}
