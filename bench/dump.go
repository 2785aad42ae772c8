//go:build unix

package main

import (
	"context"
	"errors"
	"io"
	"os"
	"slices"
	"strconv"
	"time"

	"github.com/solocron/solocron/scheduler"
)

// dumpAndRestore moves 1,000,000 stored schedules to another namespace, and reads each back from there.
func dumpAndRestore(ctx context.Context, b *bench) (sample, error) {
	const n = 1_000_000
	_, storeErr := b.store(ctx, n, notSoon)
	source, sourceErr := scheduler.New(b.redis.admin, scheduler.Config{})
	target, targetErr := scheduler.New(b.redis.admin, scheduler.Config{Namespace: "restored"})
	file, fileErr := os.CreateTemp(b.scratch, "dump")
	if err := errors.Join(storeErr, sourceErr, targetErr, fileErr); err != nil {
		return nil, err
	}
	defer file.Close()

	// The longest script is that of the puts, which commit full batches of states as claims do.
	result := sample{}
	var err error
	if result[longest], err = b.redis.longestScript(ctx); err != nil {
		return nil, err
	}
	began := time.Now()
	if err := errors.Join(b.redis.admin.SlowLogReset(ctx).Err(), source.Dump(ctx, file)); err != nil {
		return nil, err
	}
	result[dumpTime], began = time.Since(began).Seconds(), time.Now()
	if _, err := file.Seek(0, io.SeekStart); err != nil {
		return nil, err
	}
	if err := target.Restore(ctx, file, scheduler.RestoreOptions{SourceStopped: true}); err != nil {
		return nil, err
	}
	result[restoreTime] = time.Since(began).Seconds()
	if result[longestCall], err = b.redis.longest(ctx, ""); err != nil {
		return nil, err
	}

	if err := errors.Join(source.Add(digest(doNothing)), target.Add(digest(doNothing))); err != nil {
		return nil, err
	}
	result[schedulesLost] = n
	for page := (scheduler.Page{Limit: 1000}); ; {
		want, next, wantErr := source.Schedules(ctx, "digest", page)
		got, _, gotErr := target.Schedules(ctx, "digest", page)
		for i := range min(len(got), len(want)) {
			if number, _ := strconv.Atoi(got[i].Key); got[i].Key == want[i].Key && slices.Equal(got[i].Schedule, want[i].Schedule) &&
				got[i].Params["email"] == notSoon(number).Params["email"] && got[i].NextRun != nil {
				result[schedulesLost]--
			}
		}
		if page.Cursor = next; next == "" || wantErr != nil || gotErr != nil {
			return result, errors.Join(wantErr, gotErr)
		}
	}
}
