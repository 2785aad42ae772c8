package store

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/solocron/solocron/internal/lease"
	"github.com/solocron/solocron/internal/output"
	"github.com/solocron/solocron/scheduler/internal/model"
)

const (
	// OutputEvery is how often a live run's output reaches Redis, and a follower.
	OutputEvery = 200 * time.Millisecond

	// SmallOutput is the most output that goes with a run's record. More would hold up claims.
	SmallOutput = 4 << 10

	// outputPage is the most output that one call reads, so that a slow link can bear it.
	outputPage = 256 << 10

	// maxFields is the most fields or jobs that one plain command names.
	maxFields = 1000
)

var (
	saveOutputScript   = outputScript("output_save.lua")
	readOutputScript   = outputScript("output_read.lua")
	shrinkOutputScript = outputScript("output_shrink.lua")
)

func outputScript(file string) *redis.Script {
	return lease.NewScript(fmt.Sprintf("local SMALL_OUTPUT = %d\n", SmallOutput), source("output.lua"), source(file))
}

func (s *Store) evalOutput(ctx context.Context, script *redis.Script, job string, args ...any) ([]string, error) {
	call := s.NewCall(1, 0)
	call.Keys, call.Args = append(call.Keys, s.outputKey(job)), args
	return s.Eval(ctx, script, call)
}

// An OutputUpdate is the next piece of a run's output.
type OutputUpdate struct {
	output.Piece
	Run   string
	Limit int
	// Saved is the offset up to which Redis is believed to have the output.
	Saved int64
	// Last says that the run has ended, and that the piece ends its output.
	Last bool
}

// SaveOutput returns the offset up to which Redis has the output. If it had
// another than u.Saved, nothing is stored, and the caller must go on from there.
func (s *Store) SaveOutput(ctx context.Context, u OutputUpdate) (saved int64, err error) {
	rows, err := s.evalOutput(ctx, saveOutputScript, model.JobOf(u.Run), u.Run, u.Saved, u.Offset, u.Data, u.Limit, u.Last)
	if err != nil {
		return 0, err
	}
	return strconv.ParseInt(rows[0], 10, 64)
}

// ReadOutput returns the next kept bytes of a run's output from an offset on,
// and how many the run has written. A negative offset counts from the end.
func (s *Store) ReadOutput(ctx context.Context, run string, offset int64) (piece output.Piece, total int64, err error) {
	rows, err := s.evalOutput(ctx, readOutputScript, model.JobOf(run), run, offset, outputPage)
	if err != nil {
		return piece, 0, err
	}
	n, err := numbers(rows[:2]...)
	if err != nil {
		return piece, 0, err
	}
	return output.Piece{Offset: n[1], Data: []byte(rows[2])}, n[0], nil
}

// Output returns the last 16 KiB of a run's output, or what is kept of them.
func (s *Store) Output(ctx context.Context, run string) (end output.Snapshot, err error) {
	piece, total, err := s.ReadOutput(ctx, run, -16<<10)
	for ; err == nil; piece, _, err = s.ReadOutput(ctx, run, end.Total) {
		if piece.Offset != end.Total {
			end.End = nil
		}
		if end.Total, end.End = piece.End(), append(end.End, piece.Data...); end.Total >= total || len(piece.Data) == 0 {
			break
		}
	}
	return end, err
}

// PruneOutput deletes the output of a job's runs whose records have left its history, and
// of all but the newest so many that have ended, unless that is zero.
func (s *Store) PruneOutput(ctx context.Context, job string, most int) error {
	_, err := s.pruneOutput(ctx, job, most)
	return err
}

// pruneOutput returns the runs whose output is left.
func (s *Store) pruneOutput(ctx context.Context, job string, most int) (left []string, err error) {
	// Reading the fields first keeps a run that starts meanwhile from looking forgotten.
	fields, err := s.Client.HKeys(ctx, s.outputKey(job)).Result()
	if err != nil || len(fields) == 0 {
		return nil, err
	}
	histories, err := s.Histories(ctx, AllRecords, job)
	if err != nil || histories[0].State.TooNew() {
		return nil, err
	}
	recorded, ended := map[string]bool{}, 0
	for _, r := range histories[0].Records {
		if r.Started != 0 && r.Status.Ended() {
			ended++
		}
		recorded[r.ID] = most == 0 || ended <= most || !r.Status.Ended()
	}
	var forgotten []string
	for _, field := range fields {
		if run, _, _ := strings.Cut(field, " "); !recorded[run] {
			forgotten = append(forgotten, field)
		} else if field == run {
			left = append(left, run)
		}
	}
	for batch := range slices.Chunk(forgotten, maxFields) {
		if err := s.Client.HDel(ctx, s.outputKey(job), batch...).Err(); err != nil {
			return nil, err
		}
	}
	return left, nil
}

// shrinkOutput deletes the output of a job that its history or a limit has no room for.
func (s *Store) shrinkOutput(ctx context.Context, l Limits) error {
	job, limit := l.Job, l.Output
	if limit <= 0 {
		return s.Client.Del(ctx, s.outputKey(job)).Err()
	}
	runs, err := s.pruneOutput(ctx, job, l.Outputs)
	if err != nil {
		return err
	}
	for len(runs) > 0 {
		args := []any{limit}
		for _, run := range runs[:min(len(runs), lease.BatchSize)] {
			args = append(args, run)
		}
		rows, err := s.evalOutput(ctx, shrinkOutputScript, job, args...)
		if err != nil {
			return err
		}
		done, err := strconv.Atoi(rows[0])
		if err != nil {
			return err
		}
		runs = runs[done:]
	}
	return nil
}
