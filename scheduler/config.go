package scheduler

import (
	"log/slog"
	"time"
)

// Config describes one replica. The zero value works.
type Config struct {
	Name      string            // need not be unique; the host name
	Namespace string            // replicas with one namespace form one cluster; "default"
	Labels    map[string]string // matched against Job.RunOn
	Version   string            // shown in the status

	MaxRunning int           // a full replica leaves ticks to the others; no limit
	Drain      time.Duration // how long a shutdown waits for runs; 15s, or none if negative

	// WaitReplicas is how many Redis replicas must confirm a grant or a renewal.
	WaitReplicas int

	Logger      *slog.Logger // slog.Default()
	QuietOutput bool         // keep jobs' output out of the log

	// OnEvent is called from the scheduler's own goroutines and must not block.
	OnEvent func(Event)
}
