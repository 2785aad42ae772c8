package runner

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/solocron/solocron/internal/output"
	"github.com/solocron/solocron/scheduler/internal/clock"
	"github.com/solocron/solocron/scheduler/internal/jobset"
	"github.com/solocron/solocron/scheduler/internal/model"
	"github.com/solocron/solocron/scheduler/internal/store"
)

const (
	// maxConnections is so few that output cannot take the connections that renewals need.
	maxConnections = 3

	// A piece's size adapts to the link, between these bounds, so that a call can end in time.
	minPiece, firstPiece, maxPiece = 4 << 10, 64 << 10, 1 << 20

	// turnTime is how long one run's output may keep the others' waiting.
	turnTime = time.Second

	// finishTime is how long a run's output may keep its record waiting.
	finishTime = 5 * time.Second

	// maxUnsaved is how many ended runs' output can wait for Redis to come back.
	maxUnsaved = 256
)

// An Uploader copies the output of a replica's runs to Redis.
type Uploader struct {
	store       *store.Store
	jobs        *jobset.Set
	connections chan struct{}
	// begun wakes Run, which rests while there is nothing to do.
	begun chan struct{}

	mu      sync.Mutex
	live    map[*upload]struct{}
	unsaved []*upload
	// sincePruned counts, by job, the outputs stored since it was last pruned.
	sincePruned map[string]int
	toPrune     []*jobset.Job
}

// An upload is one run's output on its way to Redis.
type upload struct {
	run     *Run
	capture *output.Capture

	mu        sync.Mutex
	saved     int64 // is the offset up to which Redis has the output
	pieceSize int
	// closing says that the run has ended, and that Redis has yet to get its last piece.
	closing bool
}

// NewUploader returns an Uploader, which does its periodic work in Run.
func NewUploader(s *store.Store, jobs *jobset.Set) *Uploader {
	return &Uploader{
		store: s, jobs: jobs, connections: make(chan struct{}, maxConnections), begun: make(chan struct{}, 1),
		live: map[*upload]struct{}{}, sincePruned: map[string]int{},
	}
}

// Run saves new output, and prunes old, until ctx is done.
func (u *Uploader) Run(ctx context.Context) {
	for clock.Sleep(ctx, store.OutputEvery) == nil {
		u.mu.Lock()
		live, unsaved, toPrune := slices.Collect(maps.Keys(u.live)), u.unsaved, u.toPrune
		u.unsaved, u.toPrune = nil, nil
		u.mu.Unlock()
		if len(live)+len(unsaved)+len(toPrune) == 0 {
			select {
			case <-u.begun:
			case <-ctx.Done():
			}
			continue
		}

		// After one failure the round makes no more calls, since Redis is likely to be away.
		var err error
		for _, up := range unsaved {
			if err == nil {
				err = u.save(ctx, up, turnTime)
			}
			u.keepIfUnsaved(up)
		}
		for _, up := range live {
			if err == nil {
				err = u.save(ctx, up, turnTime)
			}
		}
		// A pruning that is skipped is made up for by the job's next.
		for _, job := range toPrune {
			if err == nil {
				err = store.Do(ctx, store.ReadTimeout, func(ctx context.Context) error { return u.store.PruneOutput(ctx, job.Name, job.OutputHistory) })
			}
		}
	}
}

// begin starts to upload a run's output. It returns nil if the job keeps none.
func (u *Uploader) begin(run *Run, capture *output.Capture) *upload {
	if run.Job.OutputLimit < 0 {
		return nil
	}
	up := &upload{run: run, capture: capture, pieceSize: firstPiece}
	u.mu.Lock()
	defer u.mu.Unlock()
	u.live[up] = struct{}{}
	select {
	case u.begun <- struct{}{}:
	default:
	}
	return up
}

// finish sees to the last of a run's output. If that is small, it is returned,
// to be stored with the run's record.
func (u *Uploader) finish(ctx context.Context, up *upload) (small []byte) {
	if up == nil {
		return nil
	}
	size := up.capture.Size()
	switch {
	case size == 0:
	case size <= store.SmallOutput:
		up.mu.Lock()
		small, _ = up.capture.Snapshot().MarshalBinary() // it never fails
		up.saved = size
		up.mu.Unlock()
	default:
		up.mu.Lock()
		up.closing = true
		up.mu.Unlock()
		_ = u.save(context.WithoutCancel(ctx), up, finishTime) // later rounds send what is left
		u.keepIfUnsaved(up)
	}

	u.mu.Lock()
	defer u.mu.Unlock()
	delete(u.live, up)
	// The commit prunes the output of a stored instance, of which there can be too many to count here.
	if job := up.run.Job; size > 0 && job.Each != model.EachStored {
		if u.sincePruned[job.Name] == 0 {
			u.toPrune = append(u.toPrune, job)
		}
		u.sincePruned[job.Name] = (u.sincePruned[job.Name] + 1) % (cmp.Or(job.OutputHistory, job.History)/4 + 1)
	}
	return small
}

// keepIfUnsaved leaves the output of a run that has ended to the next round, unless Redis has it all.
func (u *Uploader) keepIfUnsaved(up *upload) {
	up.mu.Lock()
	unsaved := up.closing
	up.mu.Unlock()

	u.mu.Lock()
	defer u.mu.Unlock()
	if unsaved && len(u.unsaved) < maxUnsaved {
		u.unsaved = append(u.unsaved, up)
	}
}

// save sends what Redis lacks of the output so far, until a call fails or its time is up.
func (u *Uploader) save(ctx context.Context, up *upload, allowed time.Duration) error {
	began := time.Now()
	up.mu.Lock()
	defer up.mu.Unlock()
	for size := up.capture.Size(); (up.saved < size || up.closing) && time.Since(began) < allowed; {
		piece := up.capture.Since(up.saved, up.pieceSize)
		last := up.closing && piece.End() >= size
		sent := time.Now()
		saved, err := u.send(ctx, store.OutputUpdate{Piece: piece, Run: up.run.Live.ID, Limit: u.limitOf(up.run.Job), Saved: up.saved, Last: last})
		if err != nil {
			up.pieceSize = max(up.pieceSize/4, minPiece)
			return err
		}
		if len(piece.Data) == up.pieceSize && time.Since(sent) < store.CallTimeout/4 {
			up.pieceSize = min(2*up.pieceSize, maxPiece)
		}
		if up.saved = saved; last && saved == piece.End() {
			up.closing = false
		}
	}
	return nil
}

// limitOf heeds a limit that has been lowered since a run began. Output that
// waited for a full Redis would otherwise fill it again.
func (u *Uploader) limitOf(job *jobset.Job) int {
	if now := u.jobs.Get(job.Name); now != nil {
		return min(job.OutputLimit, max(now.OutputLimit, 0))
	}
	return job.OutputLimit
}

func (u *Uploader) send(ctx context.Context, update store.OutputUpdate) (saved int64, err error) {
	return store.Get(ctx, store.CallTimeout, func(ctx context.Context) (int64, error) {
		select {
		case u.connections <- struct{}{}:
			defer func() { <-u.connections }()
			return u.store.SaveOutput(ctx, update)
		case <-ctx.Done():
			return 0, ctx.Err()
		}
	})
}
