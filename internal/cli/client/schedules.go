package client

import (
	"bytes"
	"context"
	"encoding/json"
	"iter"
	"net/http"
	"net/url"
	"slices"

	"github.com/solocron/solocron/scheduler"
)

func schedulesPath(job string) string     { return jobPath(job) + "/schedules" }
func schedulePath(job, key string) string { return schedulesPath(job) + "/" + url.PathEscape(key) }

// PutSchedule stores a schedule, and returns it as stored.
func (c *Client) PutSchedule(ctx context.Context, job string, s scheduler.Schedule) (scheduler.Schedule, error) {
	body, err := json.Marshal(s)
	if err != nil {
		return scheduler.Schedule{}, err
	}
	return call[scheduler.Schedule](ctx, c, http.MethodPut, schedulePath(job, s.Key), body)
}

// A Refusal says why one of several schedules was not stored.
type Refusal struct {
	Index int    `json:"index"`
	Error string `json:"error"`
}

// The bounds on one call of PutSchedules. The bytes leave room for what goes around the schedules.
const (
	MaxSchedules    = pageSize
	MaxScheduleSize = 1<<20 - 2*pageSize
)

// PutSchedules stores schedules that are given as JSON objects.
func (c *Client) PutSchedules(ctx context.Context, job string, schedules [][]byte) ([]Refusal, error) {
	body := slices.Concat([]byte(`{"schedules":[`), bytes.Join(schedules, []byte(",")), []byte("]}"))
	answer, err := call[struct {
		Refused []Refusal `json:"refused"`
	}](ctx, c, http.MethodPost, schedulesPath(job), body)
	return answer.Refused, err
}

// Schedule returns a stored schedule.
func (c *Client) Schedule(ctx context.Context, job, key string) (scheduler.Schedule, error) {
	return get[scheduler.Schedule](ctx, c, schedulePath(job, key))
}

// Schedules is a page of a job's stored schedules.
type Schedules struct {
	Schedules []scheduler.Schedule `json:"schedules"`
	Next      string               `json:"next_cursor"` // Next is empty if there are no more.
}

func (s Schedules) extent() (int, string) { return len(s.Schedules), s.Next }

// SchedulePages yields up to limit stored schedules from a cursor on, or all if that is zero. An error comes last.
func (c *Client) SchedulePages(ctx context.Context, job, cursor string, limit int) iter.Seq2[Schedules, error] {
	return pages[Schedules](ctx, c, schedulesPath(job), limit, map[string]string{"cursor": cursor})
}

// DeleteSchedule deletes a stored instance.
func (c *Client) DeleteSchedule(ctx context.Context, job, key string) error {
	_, err := call[struct{}](ctx, c, http.MethodDelete, schedulePath(job, key), nil)
	return err
}
