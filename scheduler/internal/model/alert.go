package model

// An Alert waits in Redis for delivery to one notifier, or to a job's ping URL.
type Alert struct {
	ID string `json:"id"`
	// Notifier is empty for a ping.
	Notifier string    `json:"notifier,omitempty"`
	Kind     AlertKind `json:"kind"`
	Job      string    `json:"job,omitempty"`
	Time     Millis    `json:"time"`
	Reason   string    `json:"reason,omitempty"`
	Record   *Record   `json:"record,omitempty"`
	// By is the id of the member that raised it.
	By string `json:"by"`
	// Count, if it is set, is how many alerts of the job's instances this one, their latest, stands for.
	Count int `json:"count,omitempty"`
	// Reached names the recipients that have it, of a notifier that has several.
	Reached []string `json:"reached,omitempty"`
}

// A Refusal is a notifier's latest failed attempt.
type Refusal struct {
	At    Millis `json:"at"`
	Error string `json:"error"`
	// Until is the time before which the notifier asked for no other attempt.
	Until Millis `json:"until,omitempty"`
}

// An AlertKind is the occasion of an alert or a ping.
type AlertKind string

// The occasions of an alert.
const (
	AlertFailure  AlertKind = "failure"
	AlertMissed   AlertKind = "missed"
	AlertSkipped  AlertKind = "skipped"
	AlertSilence  AlertKind = "silence"
	AlertRecovery AlertKind = "recovery"
	AlertDataLoss AlertKind = "data_loss"
	// These two never reach the outbox.
	AlertOutage     AlertKind = "outage"
	AlertOutageOver AlertKind = "outage_over"
)

// The occasions of a ping.
const (
	PingStart   AlertKind = "began"
	PingSuccess AlertKind = "passed"
	PingFailure AlertKind = "failed"
)

// IsPing reports whether the occasion is a ping's.
func (k AlertKind) IsPing() bool { return k == PingStart || k == PingSuccess || k == PingFailure }
