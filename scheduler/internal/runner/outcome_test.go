package runner

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"testing"
	"time"

	"github.com/solocron/solocron/internal/deadline"
	"github.com/solocron/solocron/internal/far"
	"github.com/solocron/solocron/internal/guardian"
	"github.com/solocron/solocron/internal/lease"
	"github.com/solocron/solocron/internal/runstatus"
	"github.com/solocron/solocron/jobs"
	"github.com/solocron/solocron/scheduler/internal/model"
)

func TestOutcomeOf(t *testing.T) {
	exit, canceled := &jobs.ExitError{Code: 3}, context.Canceled
	stopped := func(status runstatus.Status, cause error) model.Outcome {
		return model.Outcome{Status: status, Error: cause.Error()}
	}
	for name, tt := range map[string]struct {
		err, cause error
		want       model.Outcome
	}{
		"a success despite a loss":  {nil, lease.ErrGone, model.Outcome{Status: runstatus.Succeeded, Exit: new(0)}},
		"a failure despite a loss":  {errors.New("boom"), lease.ErrGone, model.Outcome{Status: runstatus.Failed, Error: "boom"}},
		"an exit code":              {exit, nil, model.Outcome{Status: runstatus.Failed, Error: exit.Error(), Exit: new(3)}},
		"a signal, told by a shell": {&jobs.ExitError{Code: 137}, nil, model.Outcome{Status: runstatus.Failed, Error: "exit status 137", Exit: new(137), CutShort: true}},
		"an eviction":               {guardian.CutShort("evicted"), nil, model.Outcome{Status: runstatus.Failed, Error: "evicted", CutShort: true}},
		"a lost link":               {far.ErrLinkLost, nil, stopped(runstatus.Lost, far.ErrLinkLost)},
		"the task's own cancel":     {canceled, nil, stopped(runstatus.Failed, canceled)},
		"a timeout":                 {fmt.Errorf("get: %w", errTimedOut), errTimedOut, model.Outcome{Status: runstatus.TimedOut, Error: "stopped at its timeout of 5s"}},
		"a shutdown":                {canceled, jobs.ErrShutdown, stopped(runstatus.Interrupted, jobs.ErrShutdown)},
		"a kill during a shutdown":  {deadline.ErrPassed, jobs.ErrShutdown, stopped(runstatus.Interrupted, jobs.ErrShutdown)},
		"a request to stop":         {canceled, lease.ErrStopAsked, stopped(runstatus.Canceled, lease.ErrStopAsked)},
		"a revoked lock":            {lease.ErrRevoked, lease.ErrRevoked, stopped(runstatus.Canceled, lease.ErrRevoked)},
		"a lock that is gone":       {canceled, lease.ErrGone, stopped(runstatus.Lost, lease.ErrGone)},
		"a kill with no cause yet":  {deadline.ErrPassed, nil, stopped(runstatus.Lost, lease.ErrExpired)},
	} {
		if got := outcomeOf(tt.err, tt.cause, nil, 5*time.Second); !reflect.DeepEqual(got, tt.want) {
			t.Errorf("%s gives %+v, want %+v", name, got, tt.want)
		}
	}
}
