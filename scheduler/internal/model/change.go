package model

import "time"

// A Change replaces a job's state, with effects that stand or fall with it.
type Change struct {
	Job string
	// Each is set if Job is an instance.
	Each Each
	// The commit gives New its revision, and New.Run its fence if there is a Grant.
	Old, New *State

	Reap    *Reap
	Release *Lease
	Restore *Lease // puts back a lease that Redis may have lost
	Grant   *Lease // takes the lock for New.Run
	Leave   string // gives up the job's place in this lock's queue
	Stop    bool   // asks New.Run to stop
	Hint    bool   // tells the job's first choice that there is work now

	Reindex bool // puts a stored instance that was reserved back at its due time
	Strayed bool // takes a stored instance out of the index of all other jobs
	Purge   bool // deletes the history and the output
	Remove  bool // deletes the state, in place of writing New

	Records []Record
	History int    // is how many records the job keeps
	Output  []byte // is that of the run which Release ends
	Alerts  []Alert
	Chains  []Chain
	Reports []Report
}

// A Lease is a run's hold on its lock, and on its place in a pool.
type Lease struct {
	Lock, Token string
	Run, Holder string
	Fence       int64
	TTL         time.Duration
	// Pool.Limit is read only for a Grant.
	Pool Pool
}

// A Reap frees the lock of a run that is taken to be over. It fails if Redis
// has something that speaks against its Proof.
type Reap struct {
	Run   *LiveRun
	Proof Proof
}

// A Proof is why a run is taken to be over. commit.lua knows these by their text.
type Proof string

// The proofs.
const (
	// LeaseEnded fails while the run's lease is alive, or if it outlasted the run's Expires.
	LeaseEnded Proof = "ended"
	// Orphaned is for a run that came back from a snapshot, and that nobody put
	// back. Its lease came back with it, and counts only if it was renewed since.
	Orphaned Proof = "orphaned"
	// ReplicaDead is a person's word, and never fails.
	ReplicaDead Proof = "dead"
)

// A Chain is an item for another job's inbox.
type Chain struct {
	Job  string
	Item Item
}

// A Report tells another job of a success that it needs.
type Report struct {
	Job     string
	Success Success
}
