package scheduler

import (
	"strings"

	"github.com/solocron/solocron/scheduler/internal/model"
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
