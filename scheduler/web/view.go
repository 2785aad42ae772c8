package web

import (
	"compress/gzip"
	"context"
	"encoding/json"
	"net/http"
	"strings"

	"github.com/solocron/solocron/internal/schedule"
	"github.com/solocron/solocron/scheduler"
)

// A view is what the dashboard polls for one part of a page. Its size does not
// grow with the number of jobs.
type view[T any] func(context.Context, *http.Request) (T, error)

const (
	jobsShown = 50
	// runsShown is how many runs of each job the list shows.
	runsShown     = 24
	locksShown    = 50
	failuresShown = 10
	nodesShown    = 200

	// These are filters that the dashboard offers beside the states.
	failing  = "failing"
	services = "services"
)

// compressed serves a view. Records are much alike, and shrink well.
func compressed[T any](load view[T]) endpoint {
	return func(ctx context.Context, w http.ResponseWriter, r *http.Request) error {
		answer, err := load(ctx, r)
		if err != nil {
			return err
		}
		if !strings.Contains(r.Header.Get("Accept-Encoding"), "gzip") {
			return writeJSON(w, http.StatusOK, answer)
		}
		w.Header().Set("Content-Encoding", "gzip")
		writeHeader(w, http.StatusOK, "application/json")
		zip, _ := gzip.NewWriterLevel(w, gzip.BestSpeed)
		_ = json.NewEncoder(zip).Encode(answer)
		_ = zip.Close()
		return nil
	}
}

// abilities is what the caller may do with a job.
type abilities struct {
	CanRun      bool `json:"can_run"`
	CanControl  bool `json:"can_control"`
	CanSchedule bool `json:"can_schedule"`
}

func abilitiesWith(ctx context.Context, name string) abilities {
	permit, job := permitOf(ctx), jobNamed(name)
	return abilities{permit.may(ActionRun, job), permit.may(ActionControl, job), permit.may(ActionSchedule, job)}
}

// describeSchedules puts each of a job's schedules in words.
func describeSchedules(job scheduler.JobStatus) []string {
	switch {
	case schedule.IsAlways(job.Schedule):
		return []string{schedule.AlwaysInWords}
	case len(job.Schedule) == 0 && len(job.Needs) > 0:
		return []string{"after " + strings.Join(job.Needs, ", ")}
	}
	words := append([]string{}, job.Schedule...)
	zone, err := schedule.LoadZone(job.Timezone)
	if err != nil {
		return words
	}
	for i, expr := range job.Schedule {
		if parsed, err := schedule.Parse(expr, zone, job.Name); err == nil {
			words[i] = parsed.Describe()
			if own := parsed.Zone().String(); own != zone.String() {
				words[i] += " in " + own
			}
			words[i] += schedule.DescribeExceptions(job.Except, schedule.Shift(job.Shift))
		}
	}
	return words
}
