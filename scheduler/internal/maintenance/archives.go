package maintenance

import (
	"context"
	"errors"
	"time"

	"github.com/solocron/solocron/scheduler/internal/model"
)

// These are the pauses between rounds: with archives, with none but those that other replicas may start, and after a failure.
const archivePause, idlePause, retryPause = time.Hour, 24 * time.Hour, 5 * time.Second

// tendArchives deletes the records that have been kept for long enough, and adds those
// that an archive lacks. An archive whose job has gone, or now keeps a count of records,
// ages by the last duration that it had, so that no slip in a config empties it.
func (t *Trimmer) tendArchives(ctx context.Context) (pause time.Duration, err error) {
	archives, err := t.store.Archives(ctx)
	if err != nil {
		return 0, err
	}
	for _, name := range t.jobs.Residents() {
		if j := t.jobs.Get(name); j != nil && j.HistoryFor > 0 {
			archives[name] = j.HistoryFor
		}
	}
	if len(archives) == 0 {
		return idlePause, nil
	}
	cluster, err := t.store.Snapshot(ctx)
	if err != nil {
		return 0, err
	}
	// With the earlier of two clocks, one that is wrong deletes nothing.
	now := min(cluster.Now, model.At(time.Now()))

	// All deletions come first, since a full Redis refuses the rest.
	for name, keep := range archives {
		if err := t.store.TrimArchive(ctx, name, now.Add(-keep)); err != nil {
			return 0, err
		}
	}
	for name, keep := range archives {
		switch j := t.jobs.Get(name); {
		case j == nil:
			err = errors.Join(t.store.FillArchive(ctx, name, now.Add(-keep)), t.store.ForgetArchive(ctx, name))
		case j.HistoryFor == 0 || t.jobs.Resident(name) == nil:
			err = t.store.ForgetArchive(ctx, name)
		default:
			err = errors.Join(t.store.NoteArchive(ctx, name, keep), t.store.FillArchive(ctx, name, now.Add(-keep)))
		}
		if err != nil {
			return 0, err
		}
	}
	return archivePause, nil
}
