package store

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/solocron/solocron/internal/runstatus"
	"github.com/solocron/solocron/scheduler/internal/model"
)

// A job that keeps its records for a time has an archive beside its history: a hash of
// the records by id and, for each status, a sorted set of their listings, in which "AGE ID"
// puts the newest first. The sets are apart because the embedded store sorts all of one
// to read any of it. A correction replaces the record and leaves the old listing, so a
// listing counts only while it is still that of its record.

func (s *Store) archiveKey(job string) string { return s.Key("archive:" + job) }

func (s *Store) listingsKey(job string, status runstatus.Status) string {
	return s.Key("listings:" + string(status) + ":" + job)
}

// maxSeq is above any record's, and has 16 digits as they do.
const maxSeq = 9_999_999_999_999_999

func listing(p Place) string { return fmt.Sprintf("%016d %s", maxSeq-min(p.Seq, maxSeq), p.ID) }

func parseListing(text string) Place {
	age, id, _ := strings.Cut(text, " ")
	n, _ := strconv.ParseInt(age, 10, 64) // A damaged listing matches no record.
	return Place{maxSeq - n, id}
}

// olderThan returns the place between the records from a Seq on and the earlier ones.
func olderThan(seq int64) Place { return Place{seq, "\xff"} }

// archivedStatuses has those that an archive can hold.
var archivedStatuses = slices.DeleteFunc(runstatus.All(), func(s runstatus.Status) bool { return !s.Ended() })

// archives reports whether this replica puts a job's records in an archive.
func (s *Store) archives(job string) bool {
	return s.config.Archives != nil && s.config.Archives(job)
}

// historyLimit returns how many records a job's history keeps for now. Until its
// archive is filled, the history may have the only copy of those that a higher count kept.
func (s *Store) historyLimit(job string, limit int) int {
	if s.archives(job) {
		if _, filled := s.filled.Load(job); !filled {
			return MaxHistory
		}
	}
	return limit
}

// Archives returns for how long each job that has an archive keeps its records.
func (s *Store) Archives(ctx context.Context) (map[string]time.Duration, error) {
	stored, err := s.Client.HGetAll(ctx, s.Key("archives")).Result()
	archives := make(map[string]time.Duration, len(stored))
	for job, text := range stored {
		if keep, err := time.ParseDuration(text); err == nil {
			archives[job] = keep
		}
	}
	return archives, err
}

// NoteArchive notes for how long a job keeps its records, which then holds even if no replica has the job.
func (s *Store) NoteArchive(ctx context.Context, job string, keep time.Duration) error {
	return s.Client.HSet(ctx, s.Key("archives"), job, keep.String()).Err()
}

// ForgetArchive undoes NoteArchive, if the archive is empty.
func (s *Store) ForgetArchive(ctx context.Context, job string) error {
	keys := []string{s.archiveKey(job)}
	for _, status := range archivedStatuses {
		keys = append(keys, s.listingsKey(job, status))
	}
	if n, err := s.Client.Exists(ctx, keys...).Result(); n > 0 || err != nil {
		return err
	}
	return s.Client.HDel(ctx, s.Key("archives"), job).Err()
}

// Archived returns a record from its job's archive, or else the zero record.
func (s *Store) Archived(ctx context.Context, id string) (model.Record, error) {
	records, err := s.readArchived(ctx, []Place{{ID: id}})
	if err != nil {
		return model.Record{}, err
	}
	return records[0], nil
}

// readArchived returns the zero record for one that is missing.
func (s *Store) readArchived(ctx context.Context, places []Place) ([]model.Record, error) {
	pipe, replies := s.Client.Pipeline(), make([]*redis.SliceCmd, len(places))
	for i, p := range places {
		replies[i] = pipe.HMGet(ctx, s.archiveKey(model.JobOf(p.ID)), p.ID)
	}
	if _, err := pipe.Exec(ctx); err != nil {
		return nil, err
	}
	records := make([]model.Record, len(places))
	for i, reply := range replies {
		if text, ok := reply.Val()[0].(string); ok {
			if err := json.Unmarshal([]byte(text), &records[i]); err != nil {
				return nil, fmt.Errorf("the record of %s in Redis is damaged: %w", places[i].ID, err)
			}
		}
	}
	return records, nil
}

// SearchArchives returns the first n matches in the archives of some jobs.
func (s *Store) SearchArchives(ctx context.Context, q Search, n int, jobs ...string) (found []model.Record, err error) {
	for {
		places, err := s.listed(ctx, q, n, jobs)
		if err != nil {
			return nil, err
		}
		records, err := s.readArchived(ctx, places)
		if err != nil {
			return nil, err
		}
		for i, r := range records {
			if PlaceOf(&r) == places[i] && q.Matches(&r) {
				found = append(found, r)
			}
		}
		if len(places) < n || len(found) >= n {
			return found[:min(n, len(found))], nil
		}
		q.From = places[n-1]
		q.From.ID += "\x00"
	}
}

// listed returns the first n places that the jobs' listings have for a search.
func (s *Store) listed(ctx context.Context, q Search, n int, jobs []string) (places []Place, err error) {
	statuses := archivedStatuses
	if q.Status != "" {
		statuses = []runstatus.Status{q.Status}
	}
	pipe := s.Client.Pipeline()
	var replies []*redis.StringSliceCmd
	ask := func(from, to Place, count int) {
		span := &redis.ZRangeBy{Min: "[" + listing(from), Max: "(" + listing(to), Count: int64(count)}
		for _, job := range jobs {
			for _, status := range statuses {
				replies = append(replies, pipe.ZRangeByLex(ctx, s.listingsKey(job, status), span))
			}
		}
	}
	since := max(q.sinceSeq(), q.Floor)
	if ask(q.From, olderThan(since), n); since > q.Floor {
		// A job's last run to start before Since may have ended after it.
		ask(slices.MaxFunc([]Place{q.From, olderThan(since)}, Place.Compare), olderThan(q.Floor), 1)
	}
	if _, err := pipe.Exec(ctx); err != nil {
		return nil, err
	}
	for _, reply := range replies {
		for _, text := range reply.Val() {
			places = append(places, parseListing(text))
		}
	}
	slices.SortFunc(places, Place.Compare)
	places = slices.Compact(places)
	return places[:min(n, len(places))], nil
}

// FillArchive adds to a job's archive what only its history has: records from before it had an
// archive, and those that were written by a replica that did not have the job.
func (s *Store) FillArchive(ctx context.Context, job string, since model.Millis) error {
	stored, err := s.Client.LRange(ctx, s.historyKey(job), 0, -1).Result()
	if err != nil {
		return err
	}
	seen := map[string]bool{}
	for batch := range slices.Chunk(stored, maxFields) {
		listings, records := s.Client.Pipeline(), s.Client.Pipeline()
		for _, text := range batch {
			var r model.Record
			if json.Unmarshal([]byte(text), &r) != nil || seen[r.ID] || r.Seq < int64(since)*1000 {
				continue
			}
			seen[r.ID] = true
			listings.ZAdd(ctx, s.listingsKey(job, r.Status), redis.Z{Member: listing(PlaceOf(&r))})
			records.HSetNX(ctx, s.archiveKey(job), r.ID, text) // A commit may have just corrected it.
		}
		// The listings go first, since a record with none would never be deleted.
		if _, err := listings.Exec(ctx); err != nil {
			return err
		}
		if _, err := records.Exec(ctx); err != nil {
			return err
		}
	}
	s.filled.Store(job, true)
	return nil
}

// TrimArchive deletes the records from before a time, in a full Redis too.
func (s *Store) TrimArchive(ctx context.Context, job string, before model.Millis) error {
	span := &redis.ZRangeBy{Min: "(" + listing(olderThan(max(int64(before), 0)*1000)), Max: "+", Count: maxFields}
	for _, status := range archivedStatuses {
		for {
			listings, err := s.Client.ZRangeByLex(ctx, s.listingsKey(job, status), span).Result()
			if err != nil {
				return err
			} else if len(listings) == 0 {
				break
			}
			ids := make([]string, len(listings))
			for i, text := range listings {
				ids[i] = parseListing(text).ID
			}
			if err := s.Client.HDel(ctx, s.archiveKey(job), ids...).Err(); err != nil {
				return err
			}
			if err := s.Client.ZRem(ctx, s.listingsKey(job, status), listings).Err(); err != nil {
				return err
			}
		}
	}
	return nil
}
