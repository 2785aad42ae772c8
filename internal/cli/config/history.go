package config

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"gopkg.in/yaml.v3"

	"github.com/solocron/solocron/internal/duration"
	"github.com/solocron/solocron/internal/schedule"
	"github.com/solocron/solocron/scheduler"
)

// A retention is the value of history: a count of records, or else a time.
type retention struct {
	count int
	time  time.Duration
}

var (
	retentionKind = parsed(schema{AnyOf: []schema{integer(1).schema, positiveSpan.schema}}, "a count such as 100, or a duration such as 400d", parseRetention)

	// historyKind sets both fields, so that a job's own value replaces an inherited one of either sort.
	historyKind = kind[scheduler.Job]{retentionKind.schema, func(d *decoder, n *yaml.Node, into *scheduler.Job) {
		r := retention{into.History, into.HistoryFor}
		retentionKind.read(d, n, &r)
		into.History, into.HistoryFor = r.count, r.time
	}, func(j scheduler.Job) jsonValue {
		if j.HistoryFor > 0 {
			return duration.Format(j.HistoryFor)
		}
		return j.History
	}}

	outputHistoryKind = kind[scheduler.Job]{integer(1).schema, func(d *decoder, n *yaml.Node, into *scheduler.Job) {
		integer(1).read(d, n, &into.OutputHistory)
	}, func(j scheduler.Job) jsonValue { return outputsKept(j) }}
)

func parseRetention(text string) (r retention, err error) {
	if strings.Trim(text, "+-0123456789") == "" {
		r.count, err = parseInteger(text, 1)
	} else if r.time, err = duration.Parse(text); err != nil || r.time == 0 {
		err = fmt.Errorf("%q is neither a count of records, such as 100, nor a duration, such as 400d", text)
	}
	return r, err
}

// outputsKept is given a job with its defaults.
func outputsKept(j scheduler.Job) int { return min(cmp.Or(j.OutputHistory, j.History), j.History) }

// These are the bytes that a record with no error and no params takes in Redis 7.
const recordSize, archivedSize = 300, 560

// A Memory estimates what a config's jobs will keep in Redis, once their histories are full.
// It leaves out stored instances, and counts one replica for each: replica.
type Memory struct {
	// Records and HistoryBytes count, for a duration, only the ticks of the schedules.
	Records      float64 `json:"records"`
	HistoryBytes float64 `json:"history_bytes"`
	// OutputBytes is the most, which is reached only if every run fills its output_limit.
	OutputBytes float64 `json:"max_output_bytes"`
}

func (m *Memory) add(job scheduler.Job, set schedule.Set, now time.Time) {
	if job.Each.Stored {
		return
	}
	job = job.WithDefaults()
	var archived int64
	if job.HistoryFor > 0 && !job.Disabled {
		archived, _ = set.Span(now, now.Add(job.HistoryFor))
	}
	instances := float64(max(len(job.Each.Keys), 1))
	m.Records += instances * float64(max(archived, int64(job.History)))
	m.HistoryBytes += instances * (float64(job.History)*recordSize + float64(archived)*archivedSize)
	m.OutputBytes += instances * float64(outputsKept(job)) * float64(max(job.OutputLimit, 0))
}
