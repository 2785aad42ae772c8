// Package engine is the loop at the heart of a replica. It keeps a timer for each
// job, claims ticks, records the ends of runs, sends heartbeats and answers roll
// calls. Read step.go first: it has a tick's whole path.
//
// One goroutine does all of that. It has one call to Redis out at a time, and
// drops a reply that comes after it has given up on the call, so it never hears
// of events out of order. Whatever comes due during a call rides in the next.
//
// That goroutine's state is a loop, which Run creates and nothing else can reach.
// Other goroutines have the Engine, through which they leave mail for it.
package engine

import (
	"context"
	"log/slog"
	"sync/atomic"
	"time"

	"github.com/solocron/solocron/internal/lease"
	"github.com/solocron/solocron/internal/redisconn"
	"github.com/solocron/solocron/jobs"
	"github.com/solocron/solocron/scheduler/internal/clock"
	"github.com/solocron/solocron/scheduler/internal/events"
	"github.com/solocron/solocron/scheduler/internal/jobset"
	"github.com/solocron/solocron/scheduler/internal/model"
	"github.com/solocron/solocron/scheduler/internal/runner"
	"github.com/solocron/solocron/scheduler/internal/store"
)

// Config is what an Engine needs.
type Config struct {
	// ID is unique to this run of the replica. Name need not be.
	ID, Name string
	Version  string
	Labels   map[string]string

	Store  *store.Store
	Jobs   *jobset.Set
	Runner *runner.Runner
	Clock  *clock.Clock
	Events *events.Emitter
	Log    *slog.Logger

	// These are called from the loop, and must not block.
	OnHeartbeat func(model.View, model.Members)
	OnAlertsDue func()
	OnJobChange func(name string)
	// Blockers returns those that go out with a heartbeat. Info calls it too.
	Blockers func() []model.Blocker
}

// An Engine is the handle on a replica's loop. It is safe for concurrent use.
type Engine struct {
	config   Config
	created  time.Time
	watchdog *lease.Watchdog
	mailbox  mailbox

	// The loop writes these two, for others to read.
	watermark atomic.Pointer[model.Watermark]
	readiness readiness

	configError atomic.Pointer[string]
}

// New returns an Engine that does not run yet.
func New(config Config) *Engine {
	e := &Engine{config: config, created: time.Now(), mailbox: mailbox{arrived: make(chan struct{}, 1)}}
	e.watchdog = lease.NewWatchdog(e.renew)
	e.watchdog.LossCause = jobs.ErrLost
	e.watermark.Store(&model.Watermark{})
	e.readiness.set(errNotRunning)
	return e
}

// Run works until the replica has left the cluster after Leave, or ctx is done.
// The contexts of its runs have ctx's values, but do not end with it.
func (e *Engine) Run(ctx context.Context) {
	e.readiness.set(errJoining)
	newLoop(context.WithoutCancel(ctx), e).run(ctx)
}

// Close follows Run. It ends the renewal of any lease that is left.
func (e *Engine) Close() {
	e.watchdog.Close(jobs.ErrShutdown)
	e.readiness.set(errNotRunning)
}

// Listen passes Redis's hints to the loop, until ctx is done.
func (e *Engine) Listen(ctx context.Context) {
	e.config.Store.Listen(ctx, func(hint store.Hint) {
		switch hint.Kind {
		case store.HintLock:
			e.watchdog.Check(hint.Name)
		case store.HintMembers:
			e.mailbox.post(func(m *mail) { m.beat = true })
		case store.HintJob:
			e.mailbox.post(func(m *mail) { m.hinted = append(m.hinted, hint.Name) })
		case store.HintPlace:
			e.mailbox.post(func(m *mail) { m.called = append(m.called, hint.Name) })
		}
	})
}

// JobChanged says that a job has been put in the set or removed from it, and which residents that may change.
func (e *Engine) JobChanged(name string, residents []string) {
	e.mailbox.post(func(m *mail) { m.changed = append(append(m.changed, residents...), name) })
}

// Wrote tells the loop of a write that this replica has acknowledged to a caller, so
// that a roll call notices if Redis loses it.
func (e *Engine) Wrote(w model.Watermark) {
	e.mailbox.post(func(m *mail) {
		if w.Seen > m.wrote.Seen {
			m.wrote = w
		}
	})
}

// JobsReplaced says that any job may have changed, and that the config is sound.
func (e *Engine) JobsReplaced() {
	e.configError.Store(nil)
	e.mailbox.post(func(m *mail) { m.replaced, m.announce = true, true })
}

// ConfigFailed tells the cluster, until JobsReplaced, that a newer config could not be loaded.
func (e *Engine) ConfigFailed(err error) {
	e.configError.Store(new(model.ErrorText(err)))
	e.mailbox.post(func(m *mail) { m.beat = true })
}

// Announce tells the other replicas now of a change in Info, such as a drain.
func (e *Engine) Announce() { e.mailbox.post(func(m *mail) { m.announce = true }) }

// Leave has the loop record the runs that are left, leave the cluster, and end.
func (e *Engine) Leave() { e.mailbox.post(func(m *mail) { m.leave = true }) }

// Info returns what this replica says of itself.
func (e *Engine) Info() model.MemberInfo {
	c, set := &e.config, e.config.Jobs.Summary()
	info := model.MemberInfo{
		Name: c.Name, Version: c.Version, Format: model.Format, Labels: c.Labels,
		Started: c.Clock.At(e.created), ClockOffset: c.Clock.Offset().Milliseconds(),
		Running: c.Runner.Count(), Full: c.Runner.Room() <= 0, SystemLimit: c.Runner.SystemLimit(), Draining: c.Runner.Draining(),
		ConfigHash: set.ConfigHash(), ConfigSince: c.Clock.At(set.Since), TTLs: c.Jobs.TTLs(), Notifiers: c.Jobs.Notifiers(),
		Far: set.Far, Pools: c.Jobs.Pools(), Blockers: c.Blockers(),
	}
	for _, run := range c.Runner.Runs() {
		info.Far = info.Far || run.IsFar()
		if j := c.Jobs.Get(run.Job.Name); j == nil || j.Lock != run.Job.Lock || j.Pool.Name != run.Job.Pool.Name || j.TTL < run.Job.TTL {
			info.HasOldRuns = true
			info.TTLs.Raise(run.Job.Name, run.Job.TTL)
			info.TTLs.Raise(run.Job.Lock, run.Job.TTL)
			if run.Live.Pool != "" {
				info.TTLs.Raise(model.PoolBound(run.Live.Pool), run.Job.TTL)
			}
		}
	}
	if text := e.configError.Load(); text != nil {
		info.ConfigError = *text
	}
	return info
}

// renew is the watchdog's call. It runs beside the loop, so that no burst of
// claims can hold it up.
func (e *Engine) renew(ctx context.Context, leases []*lease.Lease) ([]lease.Verdict, error) {
	watermark, sent := *e.watermark.Load(), time.Now()
	view, verdicts, err := e.config.Store.Renew(ctx, watermark, e.config.ID, leases)
	e.config.Events.Emit(events.Event{Kind: events.RedisCall, Duration: time.Since(sent), Err: redisconn.Explain(err)})
	if err == nil {
		e.config.Events.Emit(events.Event{Kind: events.Renewed, Leases: len(leases)})
	}
	if view.Epoch > watermark.Epoch {
		e.mailbox.post(func(m *mail) { m.beat = true })
	}
	return verdicts, err
}
