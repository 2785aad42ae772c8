package model

import (
	"encoding/json"
	"slices"
	"time"

	"github.com/solocron/solocron/internal/runstatus"
)

// State is all that the cluster knows of a job, but for its history. A state
// shares its slices and pointees with the next, so those are never modified.
type State struct {
	// Rev changes with every write. It is empty if Redis has no state for the job.
	Rev string `json:"-"`
	// Format is the least format that a replica needs to act on the state. Zero
	// means that any can.
	Format int `json:"-"`
	// Unknown is what a later release stored and this one does not know, or nil.
	Unknown *Unknown `json:"-"`

	// Mark is the last tick that was settled: run, queued, or recorded as neither.
	Mark Millis `json:"mark,omitempty"`
	// Schedules says when each of the job's schedules came into use.
	Schedules []Stamp `json:"schedules,omitempty"`
	// Due is the job's place in the index of due times.
	Due Millis `json:"due,omitempty"`

	Run   *LiveRun `json:"run,omitempty"`
	Queue []Item   `json:"queue,omitempty"`
	// Inbox holds what other jobs have chained, until the job's next step queues it.
	Inbox []Item `json:"inbox,omitempty"`
	// Postponed holds the triggers whose time has not come, the earliest first.
	Postponed []Item `json:"-"`
	// Awaiting holds the ticks that wait for the jobs that this one needs, the earliest first.
	Awaiting []Item `json:"awaiting,omitempty"`
	// Reported holds those jobs' successes until the job's next step, and Unused from then until they are used.
	Reported []Success `json:"reported,omitempty"`
	Unused   []Success `json:"unused,omitempty"`
	// Cleanup is set while the job has a cleanup.
	Cleanup *Cleanup `json:"cleanup,omitempty"`
	// WaitsFor is the lock in whose queue the job has a place.
	WaitsFor string `json:"blocked,omitempty"`
	// Ticket is set once the next item has found its pool full.
	Ticket *Ticket `json:"ticket,omitempty"`
	// Called says that Redis has offered the job a place, and made it due, since the state was last written.
	Called bool `json:"-"`
	// Shortage is set while due work waits, and no replica can start it.
	Shortage *Shortage `json:"shortage,omitempty"`

	// Host is set for an instance that has a replica's name.
	Host *Host `json:"host,omitempty"`

	// These are set only for a stored instance. Its pause is here, since all others are read at once.
	Spec  *Spec  `json:"spec,omitempty"`
	Pause *Pause `json:"pause,omitempty"`
	// Parked says that it is not due until the pause of its job, or of all jobs, is over.
	Parked bool `json:"parked,omitempty"`
	// Deleted says that it stays only until its run and its cleanup have ended.
	Deleted bool `json:"deleted,omitempty"`

	// Absence is set by a replica that does not have the job, and cleared by one that does.
	Absence *Absence `json:"absence,omitempty"`
	// Window is the job's catch_up_window in milliseconds, for the replicas that do not have the job.
	Window int64 `json:"window,omitempty"`

	// Seq is that of the newest record, and EndedSeq that of the last run to end.
	Seq      int64 `json:"seq,omitempty"`
	EndedSeq int64 `json:"ended,omitempty"`
	// Streak is the newest record, while more ticks that do not run can join it.
	Streak *Record `json:"streak,omitempty"`
	// Missed is the newest other record of work that should have run, until a run succeeds. It is only for people to see.
	Missed *Record `json:"missed,omitempty"`

	// Success is when the job last succeeded, or else when it came into use.
	Success Millis `json:"success,omitempty"`
	// Failing and Silent say that an alert of that kind awaits its recovery.
	Failing bool `json:"failing,omitempty"`
	Silent  bool `json:"silent,omitempty"`
	// Contrary counts the latest runs that have ended against what Failing says.
	Contrary int `json:"contrary,omitempty"`

	// Reaped lists runs that were given up for dead, whose replica may yet know better.
	Reaped []Stamp `json:"reaped,omitempty"`
	// Requests lists the recent ones, so that one that is sent again is not taken twice.
	Requests []Stamp `json:"requests,omitempty"`
}

// Next returns the item that starts next, or nil.
func (s *State) Next() *Item {
	if owed := s.OwedCleanup(); owed != nil || len(s.Queue) == 0 {
		return owed
	}
	return &s.Queue[0]
}

// OwedCleanup returns the cleanup that must run next, or nil.
func (s *State) OwedCleanup() *Item {
	if s.Cleanup == nil {
		return nil
	}
	return s.Cleanup.Owed
}

// Busy reports whether the job has a run, or any work that waits.
func (s *State) Busy() bool {
	return s.Run != nil || s.Next() != nil || len(s.Inbox)+len(s.Postponed)+len(s.Awaiting) > 0 || slices.ContainsFunc(s.Unused, Success.Backfilled)
}

// Waiting returns all the items that wait, in about the order in which they will start.
func (s *State) Waiting() []Item { return slices.Concat(s.Queue, s.Inbox, s.Awaiting, s.Postponed) }

// InLine reports whether the job waits to be called to a place in its pool.
func (s *State) InLine() bool { return s.Ticket != nil && s.Ticket.InLine }

// TooNew reports whether only a later release may act on the state. Nothing but
// its Rev and Format has then been read.
func (s *State) TooNew() bool { return s.Format > Format }

// Unknown carries the parts of a stored state that this release cannot read
// through its commits, so that a later release finds them as it left them.
type Unknown struct {
	Fields map[string]Fields // of each object in it, by its id or else its place
	Lines  string            // appended by a later release's Lua
}

// Fields is the members of a JSON object, undecoded.
type Fields map[string]json.RawMessage

// Cleanup is how a job's cleanup stands.
type Cleanup struct {
	// Epoch is the latest in which Owed was known to be all that is owed.
	Epoch int64 `json:"epoch"`
	// Owed is the attempt that must run before anything else, or nil. Since is when the first was owed.
	Owed  *Item  `json:"owed,omitempty"`
	Since Millis `json:"since,omitempty"`
}

// A Shortage is a time in which no replica can start a job.
type Shortage struct {
	Since Millis `json:"since"`
	Cause string `json:"cause"`
}

// An Absence is a time in which no replica has a job.
type Absence struct {
	Since Millis `json:"since"`
	// Removed says that a running replica gave the job up. Otherwise the job was
	// found overdue, and its replicas may only be down.
	Removed bool `json:"removed,omitempty"`
}

// A Stamp is an id with a time.
type Stamp struct {
	ID string `json:"id"`
	At Millis `json:"at"`
	// Retry is the attempt that was queued after a reaped run.
	Retry string `json:"retry,omitempty"`
}

// An Item is an attempt that waits to start: at one tick, or at several in turn.
// All due work becomes an item, whatever its source, and shares one path from then on.
type Item struct {
	// ID is that of the run that the item will be.
	ID string `json:"id"`
	// Origin is the request or the run that it stems from. It is empty for the schedule.
	Origin string `json:"origin,omitempty"`

	Tick Millis `json:"tick"`
	// Through is the last tick if there are several, and More counts those after the first.
	Through Millis `json:"through,omitempty"`
	More    int64  `json:"more,omitempty"`
	// Total is how many ticks a backfill had at first. It is only for people to see.
	Total int64 `json:"total,omitempty"`

	Attempt int   `json:"attempt"`
	Cause   Cause `json:"cause"`
	// By is who asked for a trigger or a backfill.
	By string `json:"by,omitempty"`
	// Series says that a backfill, a catch-up or a failure has chained the item. It is
	// one of several that must all run, in order.
	Series bool `json:"series,omitempty"`
	// Root is set for a chained item: see Began.
	Root Root `json:"root,omitzero"`
	// Joins has a successful run of each job that this one needs, or of those so far while the item awaits the rest.
	Joins []string `json:"joins,omitempty"`
	// Failure is the status of the run that chained the item, unless that succeeded.
	Failure runstatus.Status `json:"failure,omitempty"`
	// OneOff says that the tick is a stored instance's @at, which runs however late.
	OneOff bool `json:"one_off,omitempty"`
	// Params is never modified.
	Params map[string]string `json:"params,omitempty"`
	// Ready is when it may start.
	Ready Millis `json:"ready"`
	// Epoch is the latest in which the item was known to stand as written.
	Epoch int64 `json:"epoch"`
}

// A Cause is the source of an item.
type Cause string

// The causes of an item.
const (
	BySchedule Cause = "schedule"
	ByCatchUp  Cause = "catch_up"
	ByHand     Cause = "manual"
	ByBackfill Cause = "backfill"
	ByChain    Cause = "chain"
	ByCleanup  Cause = "cleanup"
	ByService  Cause = "service"
)

// A LiveRun is a run that has been claimed, and not yet recorded as ended.
type LiveRun struct {
	Item
	Seq     int64  `json:"seq"`
	Replica string `json:"replica"`
	// Claim lets the claimant know its own claim after a lost reply.
	Claim   string `json:"claim"`
	Lock    string `json:"lock"`
	Fence   int64  `json:"fence,omitempty"`
	Started Millis `json:"started"`
	// Pool is that in which the run has a place, and Waited how long it waited for that.
	Pool   string        `json:"pool,omitempty"`
	Waited time.Duration `json:"waited,omitempty"`
	// Expires is a time until which the run's lease is certain to last.
	Expires Millis `json:"expires"`
	// Stop is why the run was asked to stop, if it was.
	Stop string `json:"stop,omitempty"`
}
