package scheduler

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/solocron/solocron/internal/jobname"
	"github.com/solocron/solocron/internal/param"
	"github.com/solocron/solocron/internal/placeholder"
)

// maxKeys bounds a list of instances, each of which has a timer on every replica.
const maxKeys = 10_000

// checkEach finds the faults of a job's Each, and of the settings that do not suit it.
func checkEach(j *Job, fault faultFunc) {
	each := j.Each
	if each.kind() == "" {
		return
	}
	switch {
	case each.Stored && each.Replica || (each.Stored || each.Replica) && each.Keys != nil:
		fault("each", 0, errors.New("must be only one of replica, stored and a list of keys"))
	case each.Keys != nil && (len(each.Keys) == 0 || len(each.Keys) > maxKeys):
		fault("each", 0, fmt.Errorf("must list 1 to %d keys, not %d; each: stored has room for millions", maxKeys, len(each.Keys)))
		return
	}
	listed := make(map[string]bool, len(each.Keys))
	for i, key := range each.Keys {
		if err := jobname.Check(key); err != nil {
			fault("each", i, fmt.Errorf("a key %w", err))
		} else if listed[key] {
			fault("each", i, fmt.Errorf("lists %q twice", key))
		}
		listed[key] = true
	}

	if each.Stored && len(j.Schedule) > 0 {
		fault("schedule", 0, errors.New("under each: stored, every instance is put with its own"))
	}
	if each.Stored && j.Lock != "" {
		fault("lock", 0, errors.New("under each: stored, every instance has its own, so that none holds up the others"))
	}
	if each.Stored && j.HistoryFor != 0 {
		fault("history", 0, errors.New("under each: stored it is a count, such as 3, since there may be millions of instances"))
	}
	if each.Stored && j.OutputHistory != 0 && j.OutputHistory < j.History {
		fault("output_history", 0, errors.New("under each: stored, every record keeps its output: lower history or output_limit instead"))
	}
	if j.Ping != "" && !slices.Equal(slices.Compact(placeholder.Names(j.Ping)), []string{"key"}) {
		fault("ping", 0, errors.New("needs {{key}} in its path or query, and no other placeholder, or one instance's success would hide another's failure"))
	} else if j.Ping != "" && each.Stored {
		fault("ping", 0, errors.New("is not for each: stored; use expect_success_every"))
	}
}

// checkParams finds what would keep a job's runs from having the params that they need.
func checkParams(j *Job, fault faultFunc) {
	names := slices.Sorted(maps.Keys(j.Params))
	for i, name := range names {
		if j.Params[name].Required && len(j.Schedule) > 0 {
			fault("params", i, fmt.Errorf("param %q is required, but a tick of the schedule has no value for it: give it a default instead", name))
		}
	}
	known := slices.Concat(names, param.Builtins())
	for _, task := range []struct {
		setting string
		traits  taskTraits
	}{{"task", traitsOf(j.Task)}, {"cleanup", traitsOf(j.Cleanup)}} {
		used := placeholder.Names(task.traits.json)
		if len(j.Params) > 0 || j.Each.kind() != "" {
			used = append(used, placeholder.Names(task.traits.url)...)
		}
		for _, name := range used {
			if name == "key" && j.Each.kind() == "" {
				fault(task.setting, 0, &placeholder.Error{Name: name, Reason: "stands for nothing in a job without each"})
			} else if !slices.Contains(known, name) {
				fault(task.setting, 0, &placeholder.Error{Name: name, Reason: "is none of " + strings.Join(known, ", ")})
			}
		}
	}
}
