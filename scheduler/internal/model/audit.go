package model

// An AuditEntry tells of one action in the audit trail.
type AuditEntry struct {
	// ID keeps apart entries that are otherwise equal. One that is written twice is kept once.
	ID     string      `json:"id"`
	Action AuditAction `json:"-"`
	// Micros is when Redis wrote it, in Unix microseconds.
	Micros int64 `json:"-"`

	By      string `json:"by,omitempty"`
	Replica string `json:"replica,omitempty"`
	// Job is a job or an instance. It is empty for what is the cluster's.
	Job    string `json:"job,omitempty"`
	Run    string `json:"run,omitempty"`
	Lock   string `json:"lock,omitempty"`
	Detail string `json:"detail,omitempty"`
}

// An AuditAction is a kind of entry. Each has a bound of its own, so that a flood of
// triggers cannot push a pause out of the trail.
type AuditAction string

// The actions.
const (
	AuditTrigger        AuditAction = "trigger"
	AuditBackfill       AuditAction = "backfill"
	AuditPause          AuditAction = "pause"
	AuditResume         AuditAction = "resume"
	AuditCancel         AuditAction = "cancel"
	AuditRevoke         AuditAction = "revoke"
	AuditForget         AuditAction = "forget"
	AuditRestore        AuditAction = "restore"
	AuditPutSchedule    AuditAction = "put_schedule"
	AuditDeleteSchedule AuditAction = "delete_schedule"
	AuditConfig         AuditAction = "config"
)

// AuditActions returns them all.
func AuditActions() []AuditAction {
	return []AuditAction{
		AuditTrigger, AuditBackfill, AuditPause, AuditResume, AuditCancel, AuditRevoke,
		AuditForget, AuditRestore, AuditPutSchedule, AuditDeleteSchedule, AuditConfig,
	}
}
