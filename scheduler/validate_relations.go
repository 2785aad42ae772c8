package scheduler

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/solocron/solocron/internal/jobname"
	"github.com/solocron/solocron/internal/schedule"
)

// Redis reads all the places of a pool for each grant, and a job's state has a success of each job that it needs.
const maxPoolLimit, maxNeeds = 1000, 256

// checkRelations finds the faults in how a job is tied to others, as far as the job alone shows them.
func checkRelations(j *Job, fault faultFunc) {
	checkOnce("then", j.Then, fault)
	checkOnce("on_failure", j.OnFailure, fault)
	checkOnce("needs", j.Needs, fault)
	if len(j.Needs) > 0 && (j.Each.Replica || j.Each.Stored) {
		fault("needs", 0, errors.New("is not for each: replica or each: stored, whose instances come and go; use a list of keys, or then"))
	}
	for _, name := range slices.Sorted(maps.Keys(j.Params)) {
		if len(j.Needs) > 0 && j.Params[name].Required {
			fault("needs", 0, fmt.Errorf("passes on no params, but %q is required: give it a default instead", name))
		}
	}
	if j.Pool != (Pool{}) {
		if err := jobname.Check(j.Pool.Name); err != nil {
			fault("pool", 0, fmt.Errorf("its name %w", err))
		} else if err := within(j.Pool.Limit, 1, maxPoolLimit); err != nil {
			fault("pool", 0, fmt.Errorf("its limit %w", err))
		}
	}
	checkExitCodes(j, fault)
	if schedule.IsAlways(j.Schedule) {
		checkService(j, fault)
	}
}

func checkOnce(setting string, names []string, fault faultFunc) {
	named := make(map[string]bool, len(names))
	for i, name := range names {
		if named[name] {
			fault(setting, i, fmt.Errorf("names %q twice", name))
		}
		named[name] = true
	}
}

func checkExitCodes(j *Job, fault faultFunc) {
	skips := make(map[int]bool, len(j.SkipExitCodes))
	for i, code := range j.SkipExitCodes {
		fault("skip_exit_codes", i, within(code, 1, 255))
		skips[code] = true
	}
	for i, code := range j.FinalExitCodes {
		if skips[code] {
			fault("final_exit_codes", i, fmt.Errorf("%d is in skip_exit_codes too", code))
		}
		fault("final_exit_codes", i, within(code, 1, 255))
	}
}

// checkService refuses the settings that a service would seem to follow, and would not.
func checkService(j *Job, fault faultFunc) {
	for _, setting := range []struct {
		key string
		set bool
	}{
		{"except", len(j.Except) > 0}, {"needs", len(j.Needs) > 0}, {"then", len(j.Then) > 0}, {"on_failure", len(j.OnFailure) > 0},
		{"ping", j.Ping != ""}, {"skip_exit_codes", len(j.SkipExitCodes) > 0}, {"final_exit_codes", len(j.FinalExitCodes) > 0},
	} {
		if setting.set {
			fault(setting.key, 0, errors.New("is not for @always: a service has no ticks, and is restarted however it ends"))
		}
	}
}
