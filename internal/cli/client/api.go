package client

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"iter"
	"net/http"
	"net/url"
	"strconv"
	"time"

	"github.com/solocron/solocron/internal/far"
	"github.com/solocron/solocron/internal/outline"
	"github.com/solocron/solocron/scheduler"
)

func jobPath(job string) string { return "/api/v1/jobs/" + url.PathEscape(job) }
func runPath(id string) string  { return "/api/v1/runs/" + url.PathEscape(id) }

// Status returns the cluster's status. If the replica cannot reach Redis, that
// is no error: the status has Redis.OK false.
func (c *Client) Status(ctx context.Context) (scheduler.Status, error) {
	status, err := get[scheduler.Status](ctx, c, "/status")
	if status.Replica != "" && !status.Redis.OK {
		return status, nil
	}
	if err == nil && status.Replica == "" {
		err = fmt.Errorf("%s does not answer as a solocron replica does", c.base.Redacted())
	}
	return status, err
}

// Outline returns the config that the replica runs.
func (c *Client) Outline(ctx context.Context) (*outline.Outline, error) {
	o, err := get[outline.Outline](ctx, c, "/api/v1/outline")
	if err == nil && o.Jobs == nil {
		err = fmt.Errorf("%s does not answer as a solocron replica does", c.base.Redacted())
	}
	return &o, err
}

// Job returns the status of one job.
func (c *Client) Job(ctx context.Context, name string) (scheduler.JobStatus, error) {
	return get[scheduler.JobStatus](ctx, c, jobPath(name))
}

type jobsPage struct {
	Jobs []scheduler.JobStatus `json:"jobs"`
	Next string                `json:"next_cursor"`
}

func (p jobsPage) extent() (int, string) { return len(p.Jobs), p.Next }

// Jobs returns every job whose name contains match and, unless state is empty, that is in that state.
func (c *Client) Jobs(ctx context.Context, match string, state scheduler.State) ([]scheduler.JobStatus, error) {
	jobs := []scheduler.JobStatus{}
	for page, err := range pages[jobsPage](ctx, c, "/api/v1/jobs", 0, map[string]string{"q": match, "state": string(state)}) {
		if err != nil {
			return nil, err
		}
		jobs = append(jobs, page.Jobs...)
	}
	return jobs, nil
}

// History is a job's records, newest first.
type History struct {
	Runs []scheduler.Run `json:"runs"`
	Next string          `json:"next_cursor"` // Next is empty if there are no more records.
}

func (h History) extent() (int, string) { return len(h.Runs), h.Next }

// Filter picks records from a history. The zero value picks all.
type Filter struct {
	Limit  int
	Since  time.Time
	Status scheduler.RunStatus
}

// History returns the newest of a job's records that pass the filter, or of all jobs' if job is empty.
func (c *Client) History(ctx context.Context, job string, f Filter) (History, error) {
	all := History{Runs: []scheduler.Run{}}
	for page, err := range c.HistoryPages(ctx, job, f) {
		if err != nil {
			return History{}, err
		}
		all = History{append(all.Runs, page.Runs...), page.Next}
	}
	return all, nil
}

// HistoryPages yields History's records a page at a time. An error comes last.
func (c *Client) HistoryPages(ctx context.Context, job string, f Filter) iter.Seq2[History, error] {
	path := "/api/v1/runs"
	if job != "" {
		path = jobPath(job) + "/runs"
	}
	return pages[History](ctx, c, path, f.Limit, map[string]string{"since": timestamp(f.Since), "status": string(f.Status)})
}

// Record returns one run, even one that is still queued.
func (c *Client) Record(ctx context.Context, id string) (scheduler.Run, error) {
	return get[scheduler.Run](ctx, c, runPath(id))
}

// Output copies a run's output to w: what there is, or with follow all that comes until the run ends.
func (c *Client) Output(ctx context.Context, id string, follow bool, w io.Writer) error {
	resp, err := c.send(ctx, http.MethodGet, runPath(id)+"/output?follow="+strconv.FormatBool(follow), nil)
	if err != nil {
		return err
	}
	defer resp.Body.Close()
	if resp.StatusCode != http.StatusOK {
		answer, _ := io.ReadAll(io.LimitReader(resp.Body, maxResponseSize))
		return c.responseError(resp, answer)
	}
	if _, err := io.Copy(w, resp.Body); err != nil {
		return fmt.Errorf("the output from %s broke off: %w", c.base.Redacted(), err)
	}
	return nil
}

// Triggered is the answer to a trigger.
type Triggered struct {
	RunID string `json:"run_id"`
}

// Trigger queues a run of the job.
func (c *Client) Trigger(ctx context.Context, job string, o scheduler.TriggerOptions) (Triggered, error) {
	// What is not given is left out, since a replica of the first release refuses the fields that it does not know.
	body, _ := json.Marshal(struct { // Strings always encode.
		At        string            `json:"at,omitempty"`
		NotBefore string            `json:"not_before,omitempty"`
		Params    map[string]string `json:"params,omitempty"`
	}{timestamp(o.At), timestamp(o.NotBefore), o.Params})
	return call[Triggered](ctx, c, http.MethodPost, jobPath(job)+"/trigger", body)
}

// Backfilled is the answer to a backfill.
type Backfilled struct {
	Ticks int `json:"ticks"`
}

// Backfill queues a run for each of the job's ticks from one time or date through another.
func (c *Client) Backfill(ctx context.Context, job, from, to string) (Backfilled, error) {
	return post[Backfilled](ctx, c, jobPath(job)+"/backfill", map[string]string{"from": from, "to": to})
}

// PreviewBackfill returns the ticks that Backfill would queue.
func (c *Client) PreviewBackfill(ctx context.Context, job, from, to string) (scheduler.Ticks, error) {
	return get[scheduler.Ticks](ctx, c, jobPath(job)+"/backfill?"+url.Values{"from": {from}, "to": {to}}.Encode())
}

// CancelBackfill stops and drops the runs of a job's backfills.
func (c *Client) CancelBackfill(ctx context.Context, job string) error {
	_, err := call[struct{}](ctx, c, http.MethodPost, jobPath(job)+"/cancel", []byte(`{"backfill": true}`))
	return err
}

// Pause pauses a job for d, or until it is resumed if d is zero.
func (c *Client) Pause(ctx context.Context, job string, d time.Duration, reason string) error {
	return c.postAction(ctx, jobPath(job)+"/pause", pauseFields(d, reason))
}

// PauseAll is Pause for the whole cluster.
func (c *Client) PauseAll(ctx context.Context, d time.Duration, reason string) error {
	return c.postAction(ctx, "/api/v1/pause", pauseFields(d, reason))
}

// An Outcome is the answer to a request that may find nothing to do.
type Outcome struct {
	Changed *bool `json:"changed"`
}

// Needless reports whether the replica says that there was nothing to do. One of the first release never does.
func (o Outcome) Needless() bool { return o.Changed != nil && !*o.Changed }

// Resume ends a job's own pause.
func (c *Client) Resume(ctx context.Context, job string) (Outcome, error) {
	return post[Outcome](ctx, c, jobPath(job)+"/resume", nil)
}

// ResumeAll ends the pause of the whole cluster.
func (c *Client) ResumeAll(ctx context.Context) (Outcome, error) {
	return post[Outcome](ctx, c, "/api/v1/resume", nil)
}

// Cancel stops a job's run and drops what it has queued.
// If runID is not empty, it cancels that run alone.
func (c *Client) Cancel(ctx context.Context, job, runID string) (Outcome, error) {
	return post[Outcome](ctx, c, jobPath(job)+"/cancel", map[string]string{"run_id": runID})
}

// ForgetReplica vouches that a silent replica is dead.
func (c *Client) ForgetReplica(ctx context.Context, nameOrID string) error {
	patient := *c
	patient.timeout += far.MaxAfterlife
	return patient.postAction(ctx, "/api/v1/replicas/"+url.PathEscape(nameOrID)+"/forget", nil)
}

func (c *Client) postAction(ctx context.Context, path string, fields map[string]string) error {
	_, err := post[struct{}](ctx, c, path, fields)
	return err
}

func pauseFields(d time.Duration, reason string) map[string]string {
	fields := map[string]string{"reason": reason}
	if d != 0 {
		fields["for"] = d.String()
	}
	return fields
}

func timestamp(t time.Time) string {
	if t.IsZero() {
		return ""
	}
	return t.UTC().Format(time.RFC3339Nano)
}
