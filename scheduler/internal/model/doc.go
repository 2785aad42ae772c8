// Package model is the scheduler's data: a job's state, its records, the change
// from one state to the next, and what a replica knows of the cluster.
//
// It is plain data, with no Redis, no clock and no randomness. The JSON names
// are those stored in Redis, so they never change.
package model

// Formats number what a release can do with the scheduler's data. Each member
// announces its own, and work that needs a later one waits until all have it.
// The format of locks is apart from these: see lease.lua.
const (
	// FirstFormat is that of the first release, which announces none.
	FirstFormat = 1
	// CleanupFormat is the first that knows of a job's cleanup.
	CleanupFormat = 2
	// InstanceFormat is the first that knows of params, instances and postponed runs.
	InstanceFormat = 2
	// CalendarFormat is the first that knows of calendars.
	CalendarFormat = 2
	// RelationFormat is the first that knows of needs, on_failure, pools, services and the meanings of exit codes.
	RelationFormat = 2
	// ArchiveFormat is the first that keeps records for a time.
	ArchiveFormat = 2
	// Format is this release's.
	Format = 2
)
