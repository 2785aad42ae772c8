// Package policy decides what becomes of a job's due work. It is pure: from a
// job's settings, its state and the facts of the moment it makes a plan, which
// the store applies only if the state is still the same. It reads no clock, and
// derives the ids that it needs from a seed among the facts.
//
// Every plan keeps three invariants:
//
//   - The mark only moves forward, and each tick that it passes is either
//     queued or recorded, in the same change.
//   - An item leaves the queue only as the live run or as a record.
//   - There is at most one live run, and it ends only as a record.
package policy

import (
	"time"

	"github.com/solocron/solocron/internal/param"
	"github.com/solocron/solocron/internal/schedule"
	"github.com/solocron/solocron/scheduler/internal/model"
)

// Millis is a time on Redis's clock.
type Millis = model.Millis

// The values of Job.Overlap.
const (
	Skip    = "skip"
	Queue   = "queue"
	Replace = "replace"
)

// The values of Job.CatchUp.
const (
	Latest = "latest"
	All    = "all"
	None   = "none"
)

// Job is the settings that policy goes by.
type Job struct {
	// Name is the name under which the state, the pause and the history are kept.
	Name string
	// Each is set for a family and for its instances, and Key for an instance alone.
	Each model.Each
	Key  string
	// Spec is that of a stored instance, from which its Schedule was parsed.
	Spec   *model.Spec
	Params param.Set
	// Disabled is also true of a job that is not Present.
	Disabled bool
	Presence Presence
	// Format is the least format that every member must know before the job can
	// run. It is zero for a job whose settings the first release has too.
	Format int

	Schedule schedule.Set
	// Except has been applied to Schedule.
	Except schedule.Exceptions
	// Adoptions has one entry for each of Schedule.
	Adoptions []Adoption
	Jitter    time.Duration
	Zone      *time.Location
	// Service says that the job is kept running, and has no schedule.
	Service bool

	Lock string
	TTL  time.Duration
	Pool model.Pool

	Overlap, CatchUp string
	Window           time.Duration
	Retries          int
	Backoff          time.Duration
	Then, OnFailure  []string
	HasCleanup       bool
	// AlertAfter and RecoverAfter are how many results in a row change the job's health.
	AlertAfter, RecoverAfter int
	// Silence is how long the job may go without a success before it alerts.
	Silence time.Duration
	Pings   bool
	History int
}

// Presence says whether this replica has a job.
type Presence uint8

// The values of Job.Presence.
const (
	Present Presence = iota
	// Removed is a job that this replica had until now.
	Removed
	// Unclaimed is a job that was found overdue, and of which only the name is known.
	Unclaimed
)

// An Adoption says when this replica took up one of a job's schedules.
type Adoption struct {
	// ID names the schedule, and is equal on all replicas. What follows a / names its calendars.
	ID string
	// Added is by the local clock.
	Added time.Time
}

// Facts is what a replica knows at the moment of a decision.
type Facts struct {
	Now Millis
	// Local is Now by the local clock.
	Local time.Time
	// Seed is random, and new for each decision. The ids of new items come from it.
	Seed uint64

	View    model.View
	Pauses  model.Pauses
	Replica string
	// Format is the latest format that every member knows.
	Format int

	// HeldUntil is how long the job could be running on a replica that missed the roll call.
	HeldUntil Millis
	// ConfigSince is since when some replica has had the same jobs as this one, or zero.
	ConfigSince Millis
	// AgreedSince is since when every replica is known to have had them.
	AgreedSince Millis
	// Drifting says that another live replica has other jobs, or the same in another form.
	Drifting bool
	// Followers has what each entry of Job.Then and Job.OnFailure triggers, unless that is just
	// the job it names. An empty list means that no replica has any such thing.
	Followers map[string][]string
	// Needs has the jobs and instances that this one needs, and Dependents those that need it.
	Needs, Dependents []string
	// Reach returns the jobs that a backfill of a job runs with no other's help. It is set if Needs is.
	Reach func(job string) map[string]bool
	// Outdated says that this replica runs the job as a service, and has it in another form by now.
	Outdated bool
	// Joined is since when this replica is a member.
	Joined Millis
	// HostAway says that the job is an instance with the name of no live replica.
	HostAway bool

	// Able says whether this replica can start the job now. It is false for a disabled job.
	Able bool
	// Shortage says why no replica can, if none can.
	Shortage string
	// Claim names this replica's next claim of the job. If the state has a run
	// under it, that claim was applied but its run never started.
	Claim string

	Obstacle

	// Spare is a plan that nothing refers to any more, or nil. The new plan overwrites it, its New and its records.
	Spare *Plan
}

// An Obstacle is what is known of a lease that is in the way of a reap or a grant.
type Obstacle struct {
	// Alive is a run whose lease lasts, or lasted, until AliveUntil at least.
	Alive      string
	AliveUntil Millis
	// RetryLockAt is when to ask for the job's lock again, if it was just found held.
	RetryLockAt Millis
	// PoolFull says that the job's pool was just found to have no place for it.
	PoolFull bool
}

// A Plan is a change to a job's state, and what follows from it.
type Plan struct {
	// The change lacks its leases and alerts, which are not policy's to know.
	model.Change

	// Dirty is false if there is nothing to commit.
	Dirty bool
	// Start says to take the lock for New.Run, and to start it.
	Start bool
	// Unlock says to release the lock of this replica's run, or of its unstarted claim.
	Unlock bool

	// Outcomes is all that the plan records. Of a streak it has only the new ticks.
	Outcomes []model.Record
	Notices  []Notice

	// Wake is when there is next something to do, other than a tick.
	Wake Millis
	// Deferred says that something is due which this replica is not able to start.
	Deferred bool
}

// A Notice is an occasion to tell someone.
type Notice struct {
	Kind   model.AlertKind
	Reason string
	Record *model.Record
}
