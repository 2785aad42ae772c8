package web

import (
	"context"
	"errors"
	"net/http"

	"github.com/solocron/solocron/internal/scope"
	"github.com/solocron/solocron/scheduler"
	"github.com/solocron/solocron/scheduler/internal/model"
)

type jobView struct {
	scheduler.JobStatus
	abilities
	Words []string `json:"words"`
	// Settings holds pairs of a key and its value.
	Settings [][2]string `json:"settings"`
}

func (h *handler) jobView(ctx context.Context, r *http.Request) (jobView, error) {
	return h.describeJob(ctx, r.PathValue("job"))
}

func (h *handler) describeJob(ctx context.Context, name string) (jobView, error) {
	job, err := h.scheduler.Job(ctx, name)
	if err != nil {
		return jobView{}, err
	}
	view := jobView{job, abilitiesWith(ctx, name), describeSchedules(job), [][2]string{}}
	if definition, ok := h.scheduler.Definition(job.Name); ok {
		for _, related := range []*[]string{&definition.Then, &definition.OnFailure, &definition.Needs} {
			*related = scope.Of(ctx).Filter(*related)
		}
		view.Settings = settings(definition.WithDefaults())
	}
	return view, nil
}

type runView struct {
	Run scheduler.Run `json:"run"`
	// Job is that of the run, or its instance. It is nil if that has been removed.
	Job *jobView `json:"job"`
}

// runView finds a run only under the name of its job, or of its instance.
func (h *handler) runView(ctx context.Context, r *http.Request) (runView, error) {
	name, id := r.PathValue("job"), r.PathValue("id")
	if !hasRun(name, id) {
		return runView{}, refuse(http.StatusNotFound, "job %.140q has no such run", name)
	}
	run, err := h.scheduler.Record(ctx, id)
	if err != nil {
		return runView{}, err
	}
	job, err := h.describeJob(ctx, model.JobOf(id))
	if errors.Is(err, scheduler.ErrNotFound) {
		return runView{Run: run}, nil
	}
	return runView{run, &job}, err
}
