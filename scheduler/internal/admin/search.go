package admin

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/solocron/solocron/internal/jobname"
	"github.com/solocron/solocron/internal/lease"
	"github.com/solocron/solocron/internal/runstatus"
	"github.com/solocron/solocron/internal/scope"
	"github.com/solocron/solocron/scheduler/internal/model"
	"github.com/solocron/solocron/scheduler/internal/store"
)

// This file merges the records of several jobs, and of their archives. No index spans jobs,
// so a run costs nothing more, and the records of every release are found.

// jobsAtOnce is how many jobs' records one round trip reads.
const jobsAtOnce = 32

// A source is a job or an instance that may have matches.
type source struct {
	name string
	// newest is at least the Seq of its newest match.
	newest   int64
	archived bool
}

// AllHistory returns a page of the records of all jobs in scope and, unless it is the last, the next one's cursor.
func (a *Admin) AllHistory(ctx context.Context, q RecordQuery) (entries []Entry, next string, err error) {
	search, err := q.search()
	if err != nil {
		return nil, "", err
	}
	archives, err := store.Get(ctx, store.ReadTimeout, a.store.Archives)
	if err != nil {
		return nil, "", err
	}
	known, err := store.Get(ctx, store.ReadTimeout, a.store.Known)
	if err != nil {
		return nil, "", err
	}
	names := sortedSet(slices.Concat(known, a.jobs.Residents(), slices.Collect(maps.Keys(archives))))
	sources, err := a.sources(ctx, search, scope.Of(ctx).Filter(names), archives)
	if err != nil {
		return nil, "", err
	}
	stored, err := a.storedSources(ctx, search)
	if err != nil {
		return nil, "", err
	}
	return a.merge(ctx, search, q.Limit, append(sources, stored...))
}

// archivedHistory is History for a job of which some names have archives.
func (a *Admin) archivedHistory(ctx context.Context, name string, q RecordQuery, archives map[string]time.Duration) ([]Entry, string, error) {
	search, err := q.search()
	if err != nil {
		return nil, "", err
	}
	sources, err := a.sources(ctx, search, sortedSet(append(slices.Collect(maps.Keys(archives)), name)), archives)
	if err != nil {
		return nil, "", err
	}
	mentioned, err := a.mentionedSources(ctx, search, name)
	if err != nil {
		return nil, "", err
	}
	mentioned = slices.DeleteFunc(mentioned, func(s source) bool { return archives[s.name] != 0 })
	return a.merge(ctx, search, q.Limit, append(sources, mentioned...))
}

func (q RecordQuery) search() (store.Search, error) {
	search := store.Search{From: store.Newest, Since: q.Since, Status: q.Status}
	if q.Cursor == "" {
		return search, nil
	}
	number, id, _ := strings.Cut(q.Cursor, "@")
	seq, err := strconv.ParseInt(number, 10, 64)
	if err != nil || seq < 0 {
		return search, errBadCursor
	}
	search.From = store.Place{Seq: seq, ID: id}
	return search, nil
}

// sources returns those of the jobs that may have matches, as far as their states tell.
func (a *Admin) sources(ctx context.Context, q store.Search, names []string, archives map[string]time.Duration) (sources []source, err error) {
	for batch := range slices.Chunk(names, lease.BatchSize) {
		histories, err := a.Histories(ctx, 0, batch...)
		if err != nil {
			return nil, err
		}
		for i, h := range histories {
			s := source{name: batch[i], newest: h.State.Seq, archived: archives[batch[i]] != 0}
			switch {
			case s.archived && s.newest == 0: // The archive has outlived the state.
				s.newest = store.Newest.Seq
			case !s.archived && q.Status.IsFailure() && h.State.Cleanup == nil:
				// The last failure is kept apart, unless it was a cleanup's.
				s.newest = 0
			}
			for _, r := range h.Records {
				if !q.Status.IsFailure() || r.Status.Ended() && r.Status != runstatus.Succeeded {
					s.newest = max(s.newest, r.Seq)
				}
			}
			if s.newest != 0 {
				sources = append(sources, s)
			}
		}
	}
	return sources, nil
}

// storedSources returns the stored instances that their jobs' recent mentions point to.
func (a *Admin) storedSources(ctx context.Context, q store.Search) (sources []source, err error) {
	cluster, err := store.Get(ctx, store.ReadTimeout, a.store.Snapshot)
	if err != nil {
		return nil, err
	}
	for _, job := range scope.Of(ctx).Filter(sortedSet(cluster.StoredJobs)) {
		mentioned, err := a.mentionedSources(ctx, q, job)
		if err != nil {
			return nil, err
		}
		sources = append(sources, mentioned...)
	}
	return sources, nil
}

func (a *Admin) mentionedSources(ctx context.Context, q store.Search, job string) (sources []source, err error) {
	mentions, err := store.Get(ctx, store.ReadTimeout, func(ctx context.Context) ([]store.Mention, error) {
		return a.store.Mentions(ctx, job, store.MaxRecent)
	})
	newest := map[string]int64{}
	for _, m := range mentions {
		if m.Seq <= q.From.Seq && (q.Status == "" || m.Status == q.Status) {
			newest[m.Key] = max(newest[m.Key], m.Seq)
		}
	}
	for key, seq := range newest {
		sources = append(sources, source{name: jobname.Instance(job, key), newest: seq})
	}
	return sources, err
}

// merge reads the sources with the newest records first, and stops when the rest can have none for the page.
func (a *Admin) merge(ctx context.Context, q store.Search, limit int, sources []source) (entries []Entry, next string, err error) {
	slices.SortFunc(sources, func(a, b source) int { return cmp.Compare(b.newest, a.newest) })
	var page []model.Record // has one more than the limit, if there is a next page
	for batch := range slices.Chunk(sources, jobsAtOnce) {
		if batch[0].newest < q.Floor {
			break
		}
		search := q
		found, err := store.Get(ctx, 2*store.ReadTimeout, func(ctx context.Context) ([]model.Record, error) { return a.search(ctx, search, limit+1, batch) })
		if err != nil {
			return nil, "", err
		}
		page = append(page, found...)
		slices.SortStableFunc(page, func(a, b model.Record) int { return store.PlaceOf(&a).Compare(store.PlaceOf(&b)) })
		if page = slices.CompactFunc(page, func(a, b model.Record) bool { return a.ID == b.ID }); len(page) > limit {
			page, q.Floor = page[:limit+1], page[limit].Seq
		}
	}
	if len(page) > limit {
		page, next = page[:limit], strconv.FormatInt(page[limit].Seq, 10)+"@"+page[limit].ID
	}
	for _, r := range page {
		entries = append(entries, Entry{model.JobOf(r.ID), r})
	}
	return entries, next, nil
}

// search returns at least the first n matches of some sources. Those of the histories come first.
func (a *Admin) search(ctx context.Context, q store.Search, n int, sources []source) ([]model.Record, error) {
	var names, archived []string
	for _, s := range sources {
		if names = append(names, s.name); s.archived {
			archived = append(archived, s.name)
		}
	}
	recent, err := a.store.SearchHistories(ctx, q, names...)
	if err != nil {
		return nil, err
	}
	older, err := a.store.SearchArchives(ctx, q, n, archived...)
	return append(recent, older...), err
}
