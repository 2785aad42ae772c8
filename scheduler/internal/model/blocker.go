package model

import "slices"

// maxBlockerJobs is the most jobs that a blocker names.
const maxBlockerJobs = 20

// A Blocker is something that holds work up, described for people. It travels in
// heartbeats, so its text must hold no secret.
type Blocker struct {
	Kind  BlockerKind `json:"kind"`
	Since Millis      `json:"since"`
	// Until is when it ends by itself, or zero if it does not.
	Until Millis `json:"until,omitempty"`
	Cause string `json:"cause"`
	// Jobs is the jobs that it holds up. With AllJobs as its only entry it is every job.
	Jobs []string `json:"jobs,omitempty"`
	// MoreJobs counts those that Jobs leaves out.
	MoreJobs int `json:"more_jobs,omitempty"`
	// Replicas names the replicas that it concerns. That of a heartbeat is filled in by its reader.
	Replicas []string `json:"replicas,omitempty"`
	// Remedy is the way out.
	Remedy string `json:"remedy"`
}

// HoldsAll reports whether the blocker holds up every job.
func (b *Blocker) HoldsAll() bool { return slices.Contains(b.Jobs, AllJobs) }

// AddJobs counts jobs as held up, and names them while there is room.
func (b *Blocker) AddJobs(names ...string) {
	named := min(len(names), max(maxBlockerJobs-len(b.Jobs), 0))
	b.Jobs, b.MoreJobs = append(slices.Clip(b.Jobs), names[:named]...), b.MoreJobs+len(names)-named
}

// Bounded returns the blocker with no more than maxBlockerJobs named.
func (b Blocker) Bounded() Blocker {
	names := b.Jobs
	b.Jobs = nil
	b.AddJobs(names...)
	return b
}

// A BlockerKind is a sort of blocker. Its text is that of the exported kind.
type BlockerKind string

// The kinds of blocker.
const (
	BlockedByRollCall      BlockerKind = "roll_call"
	BlockedBySilentReplica BlockerKind = "silent_replica"
	BlockedByClock         BlockerKind = "clock"
	BlockedByLabels        BlockerKind = "labels"
	BlockedByFullReplicas  BlockerKind = "full_replicas"
	BlockedByNotifier      BlockerKind = "notifier"
	BlockedByFullRedis     BlockerKind = "full_redis"
	BlockedByRedis         BlockerKind = "redis"
	BlockedByRollout       BlockerKind = "rollout"
	BlockedByStuckRun      BlockerKind = "stuck_run"
	BlockedByCleanup       BlockerKind = "cleanup"
	BlockedByHost          BlockerKind = "host"
	BlockedByBacklog       BlockerKind = "backlog"
	BlockedByMissingJob    BlockerKind = "missing_job"
)
