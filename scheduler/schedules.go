package scheduler

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/solocron/solocron/scheduler/internal/admin"
	"github.com/solocron/solocron/scheduler/internal/model"
)

// A Schedule is what is stored for one instance of a job whose Each is Stored.
type Schedule struct {
	// Key names the instance, and has the characters of a job's name.
	Key string `json:"key"`
	// Schedule holds 1 to 32 expressions. An @at among them runs however late.
	Schedule []string `json:"schedule"`
	// Timezone defaults to the one that the job has at the put.
	Timezone string            `json:"timezone"`
	Params   map[string]string `json:"params"`
	// Only the ticks from Start through End count. Either may be zero.
	Start time.Time `json:"start,omitzero"`
	End   time.Time `json:"end,omitzero"`

	// NextRun is nil if there are no more ticks. A put ignores it.
	NextRun *time.Time `json:"next_run"`
}

// PutSchedule creates or replaces an instance of a job, and returns it as stored.
// It returns once Redis has it, and its replicas under Config.WaitReplicas, and it is
// safe to repeat. A tick that has come due runs as it was, and the new ticks count from now.
//
// It is ErrInvalid if the schedule or a param is wrong, or if it would create an @at
// that is more than the job's CatchUpWindow in the past.
func (s *Scheduler) PutSchedule(ctx context.Context, job string, schedule Schedule) (Schedule, error) {
	stored, err := s.putSchedules(ctx, job, []Schedule{schedule})
	if err != nil {
		return Schedule{}, err
	} else if stored[0].Err != nil {
		return Schedule{}, stored[0].Err
	}
	return newSchedule(stored[0]), nil
}

// PutSchedules is PutSchedule for many, in order and much faster. refusals has an
// element for each, which is nil if it was stored. After an err, any may have been.
func (s *Scheduler) PutSchedules(ctx context.Context, job string, schedules []Schedule) (refusals []error, err error) {
	stored, err := s.putSchedules(ctx, job, schedules)
	for _, result := range stored {
		refusals = append(refusals, result.Err)
	}
	return refusals, err
}

func (s *Scheduler) putSchedules(ctx context.Context, job string, schedules []Schedule) ([]admin.Stored, error) {
	puts := make([]admin.Stored, len(schedules))
	for i, schedule := range schedules {
		// The call to Redis can outlive this one, so it gets lists and maps of its own.
		puts[i] = admin.Stored{Key: schedule.Key, Spec: &model.Spec{
			Schedule: slices.Clone(schedule.Schedule), Timezone: schedule.Timezone, Params: maps.Clone(schedule.Params),
			Start: model.At(schedule.Start), End: model.At(schedule.End),
		}}
		puts[i].Err = cmp.Or(checkTime("start", schedule.Start), checkTime("end", schedule.End))
	}
	return s.admin.PutSchedules(ctx, job, puts)
}

// checkTime refuses a time that could not be stored, or written in JSON.
func checkTime(field string, t time.Time) error {
	if !t.IsZero() && (t.UnixMilli() <= 0 || t.UTC().Year() > 9999) {
		return fmt.Errorf("%s: must be after the start of 1970, and before the year 10000", field)
	}
	return nil
}

// Schedule returns a stored schedule, or ErrNotFound.
func (s *Scheduler) Schedule(ctx context.Context, job, key string) (Schedule, error) {
	stored, err := s.admin.Schedule(ctx, job, key)
	if err != nil {
		return Schedule{}, err
	}
	return newSchedule(stored), nil
}

// Schedules returns a page of a job's stored schedules, in the order of their keys,
// and, unless it is the last, the next one's cursor. Of the page, only Limit and Cursor may be set.
func (s *Scheduler) Schedules(ctx context.Context, job string, page Page) (schedules []Schedule, next string, err error) {
	limit, err := pageLimit(page.Limit)
	if page.Match != "" || page.State != "" {
		err = errors.Join(err, admin.Refuse(ErrInvalid, "schedules cannot be selected by name or state"))
	}
	if err != nil {
		return nil, "", err
	}
	found, next, err := s.admin.Schedules(ctx, job, page.Cursor, limit)
	if err != nil {
		return nil, "", err
	}
	schedules = make([]Schedule, len(found))
	for i, stored := range found {
		schedules[i] = newSchedule(stored)
	}
	return schedules, next, nil
}

// DeleteSchedule deletes an instance with its history, pause and queue, or returns
// ErrNotFound. A run in progress goes on, and is not retried: Cancel stops it.
func (s *Scheduler) DeleteSchedule(ctx context.Context, job, key string) error {
	return s.admin.DeleteSchedule(ctx, job, key)
}

func newSchedule(stored admin.Stored) Schedule {
	spec := stored.Spec
	schedule := Schedule{
		Key: stored.Key, Schedule: spec.Schedule, Timezone: spec.Timezone, Params: map[string]string{},
		Start: spec.Start.TimeOrZero(), End: spec.End.TimeOrZero(), NextRun: timeOrNil(stored.NextDue),
	}
	maps.Copy(schedule.Params, spec.Params)
	return schedule
}
