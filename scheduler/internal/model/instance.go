package model

import (
	"maps"
	"slices"
)

// Each says how a job has instances. It is empty for a job that has none.
type Each string

// The ways to have instances.
const (
	// EachKey is an instance for each key that the config lists.
	EachKey Each = "key"
	// EachReplica is an instance for each replica's name, which runs only there.
	EachReplica Each = "replica"
	// EachStored is an instance for each schedule that is put through the API.
	EachStored Each = "stored"
)

// A Spec is what was put for a stored instance.
type Spec struct {
	Schedule []string          `json:"schedule"`
	Timezone string            `json:"timezone"`
	Params   map[string]string `json:"params,omitempty"`
	Start    Millis            `json:"start,omitempty"`
	End      Millis            `json:"end,omitempty"`
	// Changed is when a put last changed it.
	Changed Millis `json:"changed"`
}

// Same reports whether two specs, of which either may be nil, say the same.
func (s *Spec) Same(o *Spec) bool {
	return s != nil && o != nil && slices.Equal(s.Schedule, o.Schedule) && s.Timezone == o.Timezone &&
		maps.Equal(s.Params, o.Params) && s.Start == o.Start && s.End == o.End
}

// A Host is what an instance knows of the replica whose name it has.
type Host struct {
	// Since is when the instance came into being.
	Since Millis `json:"since"`
	// Away is since when no live replica has the name, or zero.
	Away Millis `json:"away,omitempty"`
	// Forgotten is a person's word that the replica is gone for good.
	Forgotten bool `json:"forgotten,omitempty"`
}
