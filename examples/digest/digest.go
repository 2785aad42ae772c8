package main

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/solocron/solocron/jobs"
	"github.com/solocron/solocron/scheduler"
)

const jobName = "digest"

// A digest is one customer's, for one day of their own calendar.
type digest struct {
	customer, email, day string
	// id is equal across retries, so that a mail service can refuse a second copy.
	id string
}

// digestJob is the one definition that all customers share.
func digestJob(send func(context.Context, digest) error) scheduler.Job {
	return scheduler.Job{
		Name:    jobName,
		Each:    scheduler.Each{Stored: true},
		Params:  map[string]scheduler.Param{"email": {Required: true, Pattern: `[^@\s]+@[^@\s]+`}},
		Timeout: time.Minute, Retries: 3, CatchUpWindow: 6 * time.Hour,
		Task: jobs.Func(func(ctx context.Context, run jobs.Run) error {
			// The tick is in the customer's zone.
			return send(ctx, digest{run.Key, run.Param("email"), run.Scheduled.Format(time.DateOnly), run.IdempotencyKey})
		}),
	}
}

// routes has no login. A real service would take the customer from its own.
func routes(cron *scheduler.Scheduler) http.Handler {
	mux := http.NewServeMux()
	handle := func(pattern string, serve func(r *http.Request, customer string) (string, error)) {
		mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
			answer, err := serve(r, r.PathValue("id"))
			if err != nil {
				http.Error(w, err.Error(), statusOf(err))
				return
			}
			w.Header().Set("Content-Type", "text/plain; charset=utf-8")
			fmt.Fprintln(w, answer)
		})
	}
	handle("PUT /customers/{id}/digest", func(r *http.Request, customer string) (string, error) {
		at, err := time.Parse("15:04", r.FormValue("at"))
		if err != nil {
			return "", fmt.Errorf("%w: at must be a time of day, such as 09:00", scheduler.ErrInvalid)
		}
		return describe(cron.PutSchedule(r.Context(), jobName, scheduler.Schedule{
			Key: customer, Schedule: []string{at.Format("4 15") + " * * *"},
			Timezone: r.FormValue("zone"), Params: map[string]string{"email": r.FormValue("email")},
		}))
	})
	handle("GET /customers/{id}/digest", func(r *http.Request, customer string) (string, error) {
		return describe(cron.Schedule(r.Context(), jobName, customer))
	})
	handle("DELETE /customers/{id}/digest", func(r *http.Request, customer string) (string, error) {
		return "no more digests", cron.DeleteSchedule(r.Context(), jobName, customer)
	})
	handle("POST /customers/{id}/digest", func(r *http.Request, customer string) (string, error) {
		id, err := cron.TriggerWith(r.Context(), jobName+"@"+customer, scheduler.TriggerOptions{})
		if err != nil {
			return "", err
		}
		run, err := cron.Wait(r.Context(), id)
		return string(run.Status), err
	})
	return mux
}

func describe(s scheduler.Schedule, err error) (string, error) {
	if err != nil {
		return "", err
	}
	zone, err := time.LoadLocation(s.Timezone)
	if err != nil {
		return "", err
	}
	return "the next digest is at " + s.NextRun.In(zone).Format("15:04 MST on Monday"), nil
}

func statusOf(err error) int {
	switch {
	case errors.Is(err, scheduler.ErrInvalid):
		return http.StatusBadRequest
	case errors.Is(err, scheduler.ErrNotFound):
		return http.StatusNotFound
	case errors.Is(err, scheduler.ErrConflict):
		return http.StatusConflict
	}
	return http.StatusServiceUnavailable
}
