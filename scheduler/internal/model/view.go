package model

import "time"

// A View is the state of the namespace as a whole, at one reply.
type View struct {
	Now Millis
	// Written is the time of the last write, in microseconds. It rises strictly.
	Written int64
	// Epoch is the Written at which the latest roll call opened.
	Epoch int64
	// Version changes with any of the fields below.
	Version int64

	// RollCallEnd is when the roll call closes. Nothing is decided before then.
	RollCallEnd Millis
	// SilentUntil is how long a member that has not answered it may hold a lease.
	SilentUntil Millis
	// SilentRenewal is when such a member last renewed one.
	SilentRenewal Millis

	// What was due up to Horizon may have run without a trace, and so may
	// whatever was queued or running in an epoch before LossEpoch.
	Horizon   Millis
	LossEpoch int64
	// Kept is the time of the last write that outlived that loss, or zero if none did.
	Kept Millis
	// Born is when Redis was last found empty, or zero if the first release found it so.
	Born Millis

	ClockStep ClockStep

	// PausesVersion changes with the pauses.
	PausesVersion int64
}

// RollCallStart returns when the latest roll call opened.
func (v View) RollCallStart() Millis { return Millis(v.Epoch / 1000) }

// A Watermark is the latest that a replica knows Redis to have held. A Redis
// that has less has forgotten something. The zero value knows nothing.
type Watermark struct {
	Epoch int64
	// Seen is the Written of the replica's latest reply.
	Seen int64
}

// Watermark returns what a replica knows once it has had the view.
func (v View) Watermark() Watermark { return Watermark{Epoch: v.Epoch, Seen: v.Written} }

// LossWarning tells people what the latest loss means for their jobs.
func (v View) LossWarning() string {
	return "Redis may have lost data: what was due up to " + v.Horizon.Time().Format(time.RFC3339) +
		" and has no record is recorded as unknown, and is not run again"
}

// StoredLossWarning tells people what the latest loss means for their stored schedules.
func (v View) StoredLossWarning() string {
	if v.Kept == 0 {
		return "Redis came back empty, so all stored schedules are gone: put them again"
	}
	return "Puts, deletes and pauses of stored schedules since " + v.Kept.Time().Format(time.RFC3339) + " may be undone: send them again"
}
