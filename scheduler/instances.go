package scheduler

import (
	"context"
	"strings"

	"github.com/solocron/solocron/internal/jobname"
	"github.com/solocron/solocron/scheduler/internal/model"
	"github.com/solocron/solocron/scheduler/internal/paging"
)

// Each says how a job has instances. Set one of its fields. An instance is named
// job@key, and has its own state, lock, pause and history.
type Each struct {
	// Keys gives an instance for each of them. A key has the characters of a job's name.
	Keys []string
	// Replica gives an instance for each replica that RunOn matches. Its key is the
	// replica's name, and it runs only there.
	Replica bool
	// Stored gives an instance for each schedule that [Scheduler.PutSchedule] stores.
	// The job has no Schedule of its own.
	Stored bool
}

// String returns the setting as a config file has it.
func (e Each) String() string {
	if kind := e.kind(); kind != model.EachKey {
		return string(kind)
	}
	return "[" + strings.Join(e.Keys, ", ") + "]"
}

func (e Each) kind() model.Each {
	switch {
	case e.Stored:
		return model.EachStored
	case e.Replica:
		return model.EachReplica
	case e.Keys != nil:
		return model.EachKey
	}
	return ""
}

// An InstanceQuery selects instances of a job, in the order of their keys.
type InstanceQuery struct {
	// Limit defaults to 100, and is at most 1,000.
	Limit int
	// Cursor is the Next or the Previous of a page.
	Cursor string
	// Prefix is the start of the key, in the same case.
	Prefix string
}

// An InstancePage is some of a job's instances. Its cursors are empty where there is no such page.
type InstancePage struct {
	Instances []JobStatus `json:"instances"`
	Next      string      `json:"next_cursor"`
	Previous  string      `json:"prev_cursor"`
}

// Instances returns a page of a job's instances, as fast among a million stored
// ones as among ten. It is ErrInvalid for a job without Each.
func (s *Scheduler) Instances(ctx context.Context, job string, q InstanceQuery) (InstancePage, error) {
	limit, err := pageLimit(q.Limit)
	if err != nil {
		return InstancePage{}, err
	}
	keys, err := s.admin.InstanceKeys(ctx, job, q.Prefix, paging.Parse(q.Cursor), limit)
	if err != nil {
		return InstancePage{}, err
	}
	names := make([]string, len(keys.Names))
	for i, key := range keys.Names {
		names[i] = jobname.Instance(job, key)
	}
	instances, err := s.JobsNamed(ctx, names)
	return InstancePage{instances, keys.Next, keys.Previous}, err
}

// A Param declares a text that travels with a run. It is recorded with the run and
// shown to whoever may read that, so it must hold no secret.
type Param struct {
	Description string `json:"description,omitzero"`
	// Required refuses a run that gives no value, or an empty one.
	Required bool   `json:"required,omitzero"`
	Default  string `json:"default,omitzero"`
	// Pattern is a regular expression that must match the whole value.
	Pattern string `json:"pattern,omitzero"`
	// Choices lists the values that are allowed. If it is empty, any is.
	Choices []string `json:"choices,omitzero"`
}
