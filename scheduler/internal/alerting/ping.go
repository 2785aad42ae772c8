package alerting

import (
	"context"
	"io"
	"net/url"

	"github.com/solocron/solocron/internal/jobname"
	"github.com/solocron/solocron/jobs"
	"github.com/solocron/solocron/scheduler/internal/jobset"
	"github.com/solocron/solocron/scheduler/internal/model"
)

// pinger returns a notifier that tells a dead man's switch of a job's runs.
func pinger(address string) jobset.Notifier {
	return jobset.Notifier{Send: func(ctx context.Context, alert model.Alert, _ string) error {
		target, _ := url.Parse(address) // the job was checked
		switch alert.Kind {
		case model.PingStart:
			target = target.JoinPath("start")
		case model.PingFailure:
			target = target.JoinPath("fail")
		}
		// An HTTP task keeps the URL's secrets out of its errors.
		job, key := jobname.Split(alert.Job)
		return jobs.HTTP{URL: target.String()}.Run(ctx, jobs.Run{
			Job: job, Key: key, Scheduled: alert.Time.Time(), IdempotencyKey: alert.ID, Output: io.Discard, ErrOutput: io.Discard,
		})
	}}
}

// pingHost returns the server of a ping URL.
func pingHost(address string) string {
	target, _ := url.Parse(address)
	return target.Host
}
