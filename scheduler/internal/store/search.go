package store

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/solocron/solocron/internal/runstatus"
	"github.com/solocron/solocron/scheduler/internal/model"
)

// A Place orders the records of all jobs, newest first.
type Place struct {
	Seq int64
	ID  string
}

// Newest is the place before every record.
var Newest = Place{Seq: maxSeq}

// PlaceOf returns a record's place.
func PlaceOf(r *model.Record) Place { return Place{r.Seq, r.ID} }

// Compare is negative if p comes first.
func (p Place) Compare(o Place) int {
	return cmp.Or(cmp.Compare(o.Seq, p.Seq), cmp.Compare(p.ID, o.ID))
}

// A Search selects records.
type Search struct {
	// From is the first place to look at, and Floor the lowest Seq.
	From  Place
	Floor int64
	// Since leaves out what had ended before it.
	Since  time.Time
	Status runstatus.Status
}

// Matches reports whether the search selects a record.
func (q Search) Matches(r *model.Record) bool {
	endedBefore := r.Finished != 0 && r.Finished.Time().Before(q.Since)
	return !endedBefore && (q.Status == "" || r.Status == q.Status) && r.Seq >= q.Floor && PlaceOf(r).Compare(q.From) >= 0
}

// sinceSeq returns the least Seq of a record that began at Since or later.
func (q Search) sinceSeq() int64 { return min(max(q.Since.UnixMilli(), 0), maxSeq/1000) * 1000 }

// SearchHistories returns the matches in the states and the histories of some jobs.
func (s *Store) SearchHistories(ctx context.Context, q Search, jobs ...string) (found []model.Record, err error) {
	// A transaction would hold Redis for all of the jobs' histories at once.
	histories, err := s.histories(ctx, s.Client.Pipeline(), AllRecords, jobs, q.sift)
	for _, h := range histories {
		found = append(found, slices.DeleteFunc(h.Records, func(r model.Record) bool { return !q.Matches(&r) })...)
	}
	return found, err
}

// sift drops stored records that plainly do not match, since to decode one takes ten times
// as long. A record and its correction have one Seq, so they stay or go together.
func (q Search) sift(stored []string) []string {
	wanted, status, since := map[int64]bool{}, `"status":"`+string(q.Status), q.sinceSeq()
	for _, text := range stored {
		seq := numberIn(text, `"seq":`)
		if seq < q.Floor || seq > q.From.Seq || !strings.Contains(text, status) {
			continue
		}
		if finished := numberIn(text, `"finished":`); finished == 0 || finished*1000 >= since {
			wanted[seq] = true
		}
	}
	return slices.DeleteFunc(stored, func(text string) bool { return !wanted[numberIn(text, `"seq":`)] })
}

// numberIn returns the number that follows the first instance of a key in JSON, or zero.
func numberIn(text, key string) int64 {
	_, rest, _ := strings.Cut(text, key)
	n, _ := strconv.ParseInt(rest[:max(strings.IndexAny(rest, ",}"), 0)], 10, 64)
	return n
}

// Known returns the jobs and the instances that some replica has had of late, other than stored ones.
func (s *Store) Known(ctx context.Context) (names []string, err error) {
	for {
		page, err := s.Client.ZRange(ctx, s.known, int64(len(names)), int64(len(names)+maxFields-1)).Result()
		if names = append(names, page...); len(page) < maxFields {
			return names, err
		}
	}
}
