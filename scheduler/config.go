package scheduler

import (
	"cmp"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"os"
	"slices"
	"time"

	"github.com/solocron/solocron/internal/lease"
	"github.com/solocron/solocron/internal/redisconn"
)

// Config describes one replica. The zero value works.
type Config struct {
	// Name is shown as the holder of this replica's locks. It defaults to the
	// host name, and need not be unique.
	Name string
	// Namespace names the cluster: replicas with one namespace and one Redis share
	// their jobs' state. It defaults to "default".
	Namespace string
	// Labels are matched against each job's RunOn.
	Labels map[string]string
	// Version is shown in the status.
	Version string

	// MaxRunning is how many runs the replica executes at once. When it is full,
	// it leaves ticks to the others. Zero means no limit.
	MaxRunning int
	// Drain is how long a shutdown waits for runs to end before it stops them. It
	// defaults to 15 seconds, and a negative value means no wait.
	Drain time.Duration

	// WaitReplicas is how many Redis replicas must confirm a grant or a renewal.
	WaitReplicas int
	// Durable vouches that Redis has appendfsync always and never fails over. A
	// restart of Redis then puts no work in doubt, even if replicas died with it.
	Durable bool
	// MuteWarnings lists the kinds of warning about Redis's settings to leave out of
	// the log and the status, such as "persistence". docs/redis.md names them.
	MuteWarnings []string

	// AuditLimit is how many entries of each action the audit trail keeps. It defaults to 1,000.
	AuditLimit int

	// Middleware wraps the task of each of this replica's jobs. The first is the outermost.
	Middleware []Middleware

	// Logger defaults to slog.Default().
	Logger *slog.Logger
	// QuietOutput keeps jobs' output out of the log.
	QuietOutput bool

	// OnEvent is called from the scheduler's own goroutines and must not block. A
	// panic in it is logged, and the scheduler goes on.
	OnEvent func(Event)
}

// complete fills in the defaults, and checks the rest.
func (c Config) complete() (Config, error) {
	var err error
	if c.Name == "" {
		c.Name, err = os.Hostname()
	}
	c.Namespace = cmp.Or(c.Namespace, lease.DefaultNamespace)
	c.Labels, c.MuteWarnings, c.Middleware = maps.Clone(c.Labels), slices.Clone(c.MuteWarnings), slices.Clone(c.Middleware)
	c.Drain = cmp.Or(c.Drain, 15*time.Second)
	c.Logger = cmp.Or(c.Logger, slog.Default())
	if fault := notNegative(c.MaxRunning); fault != nil {
		err = errors.Join(err, fmt.Errorf("MaxRunning %w", fault))
	}
	if fault := notNegative(c.WaitReplicas); fault != nil {
		err = errors.Join(err, fmt.Errorf("WaitReplicas %w", fault))
	}
	if fault := notNegative(c.AuditLimit); fault != nil {
		err = errors.Join(err, fmt.Errorf("AuditLimit %w", fault))
	}
	if i := slices.IndexFunc(c.Middleware, func(m Middleware) bool { return m == nil }); i >= 0 {
		err = errors.Join(err, fmt.Errorf("middleware %d is nil", i))
	}
	for _, kind := range c.MuteWarnings {
		if fault := oneOf(kind, redisconn.WarningKinds()...); fault != nil {
			err = errors.Join(err, fmt.Errorf("MuteWarnings %w", fault))
		}
	}
	return c, errors.Join(err, lease.CheckNamespace(c.Namespace))
}
