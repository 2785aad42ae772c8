package model

import (
	"slices"
	"time"
)

const (
	// Heartbeat is how often a member says that it is alive.
	Heartbeat = time.Second

	// SilentAfter is how long a member may go without a heartbeat before the
	// others pass it over.
	SilentAfter = 2*Heartbeat + Heartbeat/2
)

// MemberInfo is what a replica says of itself in each heartbeat.
type MemberInfo struct {
	Name    string `json:"name"`
	Version string `json:"version,omitempty"`
	// Format is the latest format that the replica knows.
	Format  int               `json:"format,omitempty"`
	Labels  map[string]string `json:"labels,omitempty"`
	Started Millis            `json:"started"`

	Running  int  `json:"running,omitempty"`
	Full     bool `json:"full,omitempty"`
	Draining bool `json:"draining,omitempty"`
	// SystemLimit names the operating system's limit, if that is why it is full.
	SystemLimit string `json:"system_limit,omitempty"`
	// ClockOffset is how many milliseconds its clock is ahead of Redis's.
	ClockOffset int64 `json:"clock_offset,omitempty"`

	ConfigHash string `json:"config_hash"`
	// ConfigSince is since when some member has had the jobs of ConfigHash.
	ConfigSince Millis `json:"config_since"`
	// DriftedUntil is the latest time at which some member may have had other jobs.
	DriftedUntil Millis `json:"drifted,omitempty"`
	// TTLs is nil for the first release.
	TTLs *TTLs `json:"ttls,omitempty"`
	// HasOldRuns says that it has a run whose lock, pool or TTL is from an earlier config.
	HasOldRuns  bool   `json:"strays,omitempty"`
	ConfigError string `json:"config_error,omitempty"`
	// Far says that its runs can outlive it: in a container, over SSH or in a pod.
	Far bool `json:"far,omitempty"`
	// Pools has the limit of each of its jobs' pools.
	Pools map[string]int `json:"pools,omitempty"`
	// Notifiers names those that it has. The first format does not tell.
	Notifiers []string `json:"notifiers,omitempty"`

	// Blockers is what holds work up that only this replica can know of.
	Blockers []Blocker `json:"blockers,omitempty"`
}

// Limit names what keeps the replica from starting more runs, if it is full.
func (m *MemberInfo) Limit() string {
	if m.SystemLimit == "" {
		return "max_running"
	}
	return "the system's limit (" + m.SystemLimit + ")"
}

// A Member is a replica as Redis lists it.
type Member struct {
	MemberInfo
	ID     string
	Joined Millis
	// Seen is the time of its last heartbeat.
	Seen Millis
	// LastLease is when it last took or renewed a lease.
	LastLease Millis
	// LongestTTL bounds the TTL of any lease that it could hold.
	LongestTTL time.Duration

	// Stored is its entry in Redis, which is put back unchanged after a loss.
	Stored string
}

// Silent reports whether the member's heartbeats have stopped.
func (m *Member) Silent(now Millis) bool { return now.Sub(m.Seen) > SilentAfter }

// Active reports whether the member has just sent a heartbeat, or taken or renewed a lease.
func (m *Member) Active(now Millis) bool { return now.Sub(max(m.Seen, m.LastLease)) <= SilentAfter }

// MissedRollCall reports whether the member has yet to answer the latest roll call.
func (m *Member) MissedRollCall(v View) bool { return m.Seen < v.RollCallStart() }

// Members is the replicas that Redis lists, silent ones too.
type Members []Member

// DifferFrom reports whether any member has other jobs than those of a config.
func (ms Members) DifferFrom(configHash string) bool {
	return slices.ContainsFunc(ms, func(m Member) bool { return m.ConfigHash != configHash })
}

// Restarted returns the ids of the silent members in whose place another of the same name has started.
// Names need not be unique, so this is only for people to see, and each member takes the place of only one.
func (ms Members) Restarted(now Millis) map[string]bool {
	restarted, successors := map[string]bool{}, map[string]bool{}
	for _, old := range ms {
		if !old.Silent(now) {
			continue
		}
		next := slices.IndexFunc(ms, func(m Member) bool {
			return m.Name == old.Name && m.Started > old.Started && m.Joined >= old.Seen && !successors[m.ID]
		})
		if next >= 0 {
			restarted[old.ID], successors[ms[next].ID] = true, true
		}
	}
	return restarted
}

// Drifting reports whether the members have different jobs.
func (ms Members) Drifting() bool { return len(ms) > 0 && ms.DifferFrom(ms[0].ConfigHash) }

// Format returns the latest format that this replica and all the members know.
func (ms Members) Format() int {
	format := Format
	for i := range ms {
		format = min(format, max(ms[i].Format, FirstFormat))
	}
	return format
}
