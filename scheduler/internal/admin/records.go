package admin

import (
	"cmp"
	"context"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/solocron/solocron/internal/jobname"
	"github.com/solocron/solocron/internal/lease"
	"github.com/solocron/solocron/internal/runstatus"
	"github.com/solocron/solocron/scheduler/internal/model"
	"github.com/solocron/solocron/scheduler/internal/store"
)

// An Entry is a record, with the job or the instance that has it.
type Entry struct {
	Job string
	model.Record
}

// A RecordQuery selects records, newest first.
type RecordQuery struct {
	Limit  int
	Cursor string
	Since  time.Time
	Status runstatus.Status
}

// A position orders the records of a family, whose instances count theirs apart.
type position struct {
	seq int64
	key string
}

func (p position) compare(o position) int {
	return cmp.Or(cmp.Compare(o.seq, p.seq), cmp.Compare(p.key, o.key))
}

func (p position) cursor() string { return jobname.Instance(strconv.FormatInt(p.seq+1, 10), p.key) }

var errBadCursor = Refuse(ErrInvalid, "the cursor is not one that a page of history gave")

func parseCursor(cursor string) (position, error) {
	if cursor == "" {
		return position{seq: math.MaxInt64}, nil
	}
	number, key, _ := strings.Cut(cursor, "@")
	before, err := strconv.ParseInt(number, 10, 64)
	if err != nil {
		return position{}, errBadCursor
	}
	return position{max(before, 0) - 1, key}, nil
}

// History returns a page of the records of a job, of an instance, or of all of a job's
// instances and, unless it is the last, the next one's cursor.
func (a *Admin) History(ctx context.Context, name string, q RecordQuery) (entries []Entry, next string, err error) {
	archives, err := store.Get(ctx, store.ReadTimeout, a.store.Archives)
	if err != nil {
		return nil, "", err
	}
	maps.DeleteFunc(archives, func(other string, _ time.Duration) bool { return other != name && !strings.HasPrefix(other, name+"@") })
	if len(archives) > 0 {
		return a.archivedHistory(ctx, name, q, archives)
	}
	entries, next, known, err := a.readPage(ctx, name, q, store.MaxRecent)
	if err == nil && !known { // A job that has been removed keeps its history for a while.
		_, err = a.Job(ctx, name)
	}
	return entries, next, err
}

// Recent returns about the newest n records of a family.
func (a *Admin) Recent(ctx context.Context, name string, n int) ([]Entry, error) {
	entries, _, _, err := a.readPage(ctx, name, RecordQuery{Limit: n}, min(4*n, store.MaxRecent))
	return entries, err
}

// readPage looks in a job's own history, and at the last so many mentions of its instances.
func (a *Admin) readPage(ctx context.Context, name string, q RecordQuery, depth int) (entries []Entry, next string, known bool, err error) {
	from, err := parseCursor(q.Cursor)
	if err != nil {
		return nil, "", false, err
	}
	mentions, err := store.Get(ctx, store.ReadTimeout, func(ctx context.Context) ([]store.Mention, error) { return a.store.Mentions(ctx, name, depth) })
	if err != nil {
		return nil, "", false, err
	}
	records := recordCache{name: name, bySeq: map[string]map[int64][]model.Record{}}
	if err := records.read(ctx, a, []position{{}}); err != nil {
		return nil, "", false, err
	}
	var positions []position
	for seq := range records.bySeq[""] {
		positions = append(positions, position{seq: seq})
	}
	for _, m := range mentions {
		if q.Status == "" || m.Status == q.Status {
			positions = append(positions, position{m.Seq, m.Key})
		}
	}
	known = len(positions)+len(mentions) > 0
	positions = slices.DeleteFunc(positions, func(p position) bool { return p.compare(from) < 0 })
	slices.SortFunc(positions, position.compare)
	for batch := range slices.Chunk(slices.Compact(positions), min(q.Limit+1, lease.BatchSize)) {
		if err := records.read(ctx, a, batch); err != nil {
			return nil, "", false, err
		}
		for _, p := range batch {
			if len(entries) >= q.Limit && slices.ContainsFunc(records.bySeq[p.key][p.seq], q.matches) {
				return entries, p.cursor(), known, nil
			}
			for _, r := range records.bySeq[p.key][p.seq] {
				if q.matches(r) {
					entries = append(entries, Entry{jobname.Instance(name, p.key), r})
				}
			}
		}
	}
	return entries, "", known, nil
}

func (q RecordQuery) matches(r model.Record) bool {
	return store.Search{From: store.Newest, Since: q.Since, Status: q.Status}.Matches(&r)
}

// A recordCache has the histories that one page has needed, by key.
type recordCache struct {
	name  string
	bySeq map[string]map[int64][]model.Record
}

func (c *recordCache) read(ctx context.Context, a *Admin, positions []position) error {
	var keys, names []string
	for _, p := range positions {
		if c.bySeq[p.key] == nil {
			c.bySeq[p.key] = map[int64][]model.Record{}
			keys, names = append(keys, p.key), append(names, jobname.Instance(c.name, p.key))
		}
	}
	histories, err := a.Histories(ctx, store.AllRecords, names...)
	for i, history := range histories {
		for _, r := range history.Records {
			c.bySeq[keys[i]][r.Seq] = append(c.bySeq[keys[i]][r.Seq], r)
		}
	}
	return err
}
