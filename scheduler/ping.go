package scheduler

import (
	"context"
	"io"
	"net/url"

	"github.com/solocron/solocron/internal/policy"
	"github.com/solocron/solocron/jobs"
)

// pingPaths is what each kind of ping adds to the URL's path.
var pingPaths = map[string]string{policy.Began: "start", policy.Passed: "", policy.Failed: "fail"}

// A pinger tells the dead man's switch at its URL of a job's runs.
type pinger string

func (p pinger) Notify(ctx context.Context, alert Alert) error {
	target, _ := url.Parse(string(p)) // the job was checked
	if path := pingPaths[string(alert.Kind)]; path != "" {
		target = target.JoinPath(path)
	}
	// An HTTP task keeps the URL's secrets out of its errors.
	return jobs.HTTP{URL: target.String()}.Run(ctx, jobs.Run{
		Job: alert.Job, Scheduled: alert.Time, IdempotencyKey: alert.ID, Output: io.Discard, ErrOutput: io.Discard,
	})
}
