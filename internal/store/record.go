package store

// The statuses of a record.
const (
	Queued      = "queued"
	Running     = "running"
	Succeeded   = "succeeded"
	Failed      = "failed"
	TimedOut    = "timed_out"
	Canceled    = "canceled"
	Interrupted = "interrupted"
	Lost        = "lost"
	Skipped     = "skipped"
	Missed      = "missed"
	Unknown     = "unknown"
)

// The causes of an item.
const (
	BySchedule = "schedule"
	ByCatchUp  = "catch_up"
	ByHand     = "manual"
	ByBackfill = "backfill"
	ByChain    = "chain"
)

// A Record is an entry in a job's history. A later one with the same ID corrects it.
type Record struct {
	ID       string `json:"id"`
	Seq      int64  `json:"seq"` // orders the history
	Tick     Millis `json:"tick"`
	Through  Millis `json:"through,omitempty"`
	More     int64  `json:"more,omitempty"` // ticks after the first
	Attempt  int    `json:"attempt"`
	Cause    string `json:"cause"`
	Status   string `json:"status"`
	Replica  string `json:"replica,omitempty"`
	Fence    int64  `json:"fence,omitempty"`
	Started  Millis `json:"started,omitempty"`
	Finished Millis `json:"finished,omitempty"`
	Exit     *int   `json:"exit,omitempty"`
	Error    string `json:"error,omitempty"`
	Retry    string `json:"retry,omitempty"`

	// Latest keeps the record beyond the history's limit, as the last of its kind.
	Latest bool `json:"-"`
}

// Record describes an item that has not started.
func (it Item) Record(status string) Record {
	return Record{ID: it.ID, Tick: it.Tick, Through: it.Through, More: it.More, Attempt: it.Attempt, Cause: it.Cause, Status: status}
}

// Record describes a run that has started.
func (l *Live) Record(status string) Record {
	r := l.Item.Record(status)
	r.Seq, r.Replica, r.Fence, r.Started = l.Seq, l.Replica, l.Fence, l.Started
	return r
}

// lastFields names the places of a job's last success, cancellation and failure.
func lastFields(job string) [3]string {
	return [3]string{lastField(job, Succeeded), lastField(job, Canceled), lastField(job, Failed)}
}

func lastField(job, status string) string {
	if status != Succeeded && status != Canceled {
		status = Failed
	}
	return status + ":" + job
}
