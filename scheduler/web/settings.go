package web

import (
	"slices"
	"strconv"
	"strings"

	"github.com/solocron/solocron/internal/duration"
	"github.com/solocron/solocron/internal/jobsetting"
	"github.com/solocron/solocron/internal/schedule"
	"github.com/solocron/solocron/scheduler"
)

var jobSettings = jobsetting.ListOf[scheduler.Job]()

// settings lists the keys and values that a job's page shows. Of the first
// release's settings, these are the policies that decide whether a tick runs.
// A newer setting follows by itself once the job sets it, unless it is secret.
func settings(job scheduler.Job) [][2]string {
	var rows [][2]string
	add := func(name, value string, set bool) {
		if set {
			rows = append(rows, [2]string{name, value})
		}
	}
	var labels []string
	for key, value := range job.RunOn {
		labels = append(labels, key+"="+value)
	}
	slices.Sort(labels)
	service := schedule.IsAlways(job.Schedule)
	add("overlap", string(job.Overlap), !service)
	add("catch_up", string(job.CatchUp), !service)
	add("catch_up_window", duration.Format(job.CatchUpWindow), !service && job.CatchUp != scheduler.CatchUpNone)
	add("lock", job.Lock, job.Lock != job.Name && job.Lock != "")
	add("lock_ttl", duration.Format(job.LockTTL), true)
	add("timeout", duration.Format(job.Timeout), job.Timeout > 0)
	add("retries", strconv.Itoa(job.Retries), job.Retries > 0)
	add("backoff", duration.Format(max(job.Backoff, 0)), job.Retries > 0 || service)
	add("jitter", duration.Format(job.Jitter), job.Jitter > 0)
	add("run_on", strings.Join(labels, ", "), len(labels) > 0)
	add("then", strings.Join(job.Then, ", "), len(job.Then) > 0)
	add("expect_success_every", duration.Format(job.ExpectSuccessEvery), job.ExpectSuccessEvery > 0)
	add("history", duration.Format(job.HistoryFor), job.HistoryFor > 0)
	for _, setting := range jobSettings.Added(job) {
		add(setting.Key, setting.Text, !setting.Secret)
	}
	return rows
}
