// Package scheduler runs jobs on a cluster of replicas that share a Redis, each
// tick on one of them.
//
// # Limits
//
// A Go function that ignores its context, a remote handler, or a paused machine
// can go on working after its lock has passed to another: have the resource
// check the run's fence. Redis's clock must not step by more than a tenth of a
// lock's TTL, and two writable masters break every promise unless
// Config.WaitReplicas is set.
//
// # Promises
//
// Within those limits an attempt at a tick starts at most once and never early,
// a job never runs twice at once, and each due tick ends in a record of its run
// or of why there was none. That holds when Redis loses writes too: what may
// have run is then recorded as unknown, not run again. With no Redis nothing
// starts, and all resumes when it is back.
//
// There is no leader. Each replica keeps a timer for every job. The job's first
// choice among the replicas claims a tick when it comes, and any other takes
// over what is overdue.
package scheduler

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/solocron/solocron/internal/lease"
	"github.com/solocron/solocron/internal/redisconn"
	"github.com/solocron/solocron/internal/store"
)

const (
	heartbeat = time.Second

	// callTimeout bounds a round trip to Redis.
	callTimeout = time.Second

	// confirmTimeout bounds the wait for Redis's replicas, within a round trip.
	confirmTimeout = callTimeout / 4

	// lastWords is how long a shutdown waits for Redis to take its outcomes.
	lastWords = 3 * time.Second
)

// A Scheduler is one replica. Its methods are safe for concurrent use, and
// those that read or control the cluster work whether or not it runs.
type Scheduler struct {
	config  Config
	id      string
	created time.Time
	log     *slog.Logger
	store   *store.Store
	// settle is how long a roll call stays open, and a new member waits.
	settle time.Duration

	jobs      jobSet
	catalogs  catalogs
	runs      runSet
	clock     clock
	mail      mailbox
	observers observers

	started     atomic.Bool
	unready     atomic.Pointer[error]
	configError atomic.Pointer[string]
	warnings    atomic.Pointer[[]string] // of Redis's settings

	interrupted context.Context
	interrupt   context.CancelFunc
}

// New returns a replica with no jobs. It does not talk to Redis, and never closes rdb.
func New(rdb redis.UniversalClient, config Config) (*Scheduler, error) {
	config, err := config.complete()
	if rdb == nil {
		err = errors.Join(err, errors.New("the Redis client is nil"))
	}
	if err != nil {
		return nil, fmt.Errorf("scheduler: %w", err)
	}
	s := &Scheduler{config: config, id: store.NewID(), created: time.Now(), log: config.Logger.With("replica", config.Name)}
	if !redisconn.Private(rdb) {
		s.settle = 2 * heartbeat
	}
	s.store = store.New(lease.NewSpace(rdb, config.Namespace, config.WaitReplicas), s.settle)
	s.mail.bell = newBell()
	s.interrupted, s.interrupt = context.WithCancel(context.Background())
	s.setReady(errNotRunning)
	if config.OnEvent != nil {
		s.Observe(config.OnEvent)
	}
	return s, nil
}

func (c Config) complete() (Config, error) {
	var err error
	if c.Name == "" {
		c.Name, err = os.Hostname()
	}
	c.Namespace = cmp.Or(c.Namespace, lease.DefaultNamespace)
	c.Labels = maps.Clone(c.Labels)
	c.Drain = cmp.Or(c.Drain, 15*time.Second)
	c.Logger = cmp.Or(c.Logger, slog.Default())
	if fault := notNegative(c.MaxRunning); fault != nil {
		err = errors.Join(err, fmt.Errorf("MaxRunning %w", fault))
	}
	if fault := notNegative(c.WaitReplicas); fault != nil {
		err = errors.Join(err, fmt.Errorf("WaitReplicas %w", fault))
	}
	return c, errors.Join(err, lease.CheckNamespace(c.Namespace))
}

// Run takes part in the cluster until ctx is done, waiting for Redis whenever
// it is away. Then it leaves new ticks to the others, gives its runs
// Config.Drain to end, stops the rest, and returns nil. It can be called once.
//
// Runs see ctx's values, but not its end.
func (s *Scheduler) Run(ctx context.Context) error {
	if s.started.Swap(true) {
		return errors.New("scheduler: Run was called before")
	}
	life, end := context.WithCancel(context.WithoutCancel(ctx))
	defer end()

	e := newEngine(context.WithoutCancel(ctx), s)
	var helpers, loop sync.WaitGroup
	helpers.Go(func() { e.listen(life) })
	helpers.Go(func() { e.outputs.run(life) })
	helpers.Go(func() { e.courier.run(life) })
	helpers.Go(func() { e.janitor.run(life) })
	loop.Go(func() { e.run(life) })

	select {
	case <-ctx.Done():
	case <-s.interrupted.Done():
	}
	s.drain()

	giveUp := time.AfterFunc(lastWords, end)
	defer giveUp.Stop()
	s.mail.post(func(m *mail) { m.leave = true })
	loop.Wait()
	e.courier.finish(life)
	end()
	helpers.Wait()
	e.dog.Close(errInterrupted)
	s.setReady(errNotRunning)
	return nil
}

// drain returns when no task runs, or only ones that will not stop.
func (s *Scheduler) drain() {
	idle := s.runs.close()
	s.mail.post(func(m *mail) { m.announce = true })
	if n := s.runs.count(); n > 0 {
		s.log.Info("draining", "running", n, "drain", max(s.config.Drain, 0))
	}
	wait := func(limit time.Duration, hurry <-chan struct{}) {
		select {
		case <-idle:
		case <-hurry:
		case <-time.After(limit):
		}
	}
	wait(s.config.Drain, s.interrupted.Done())

	var grace time.Duration
	for _, r := range s.runs.all() {
		r.lease.Stop(errInterrupted)
		grace = max(grace, r.job.StopGrace)
	}
	wait(grace+time.Second, s.interrupted.Done())

	const hurried = 500 * time.Millisecond
	for _, r := range s.runs.all() {
		r.lease.Hurry(errInterrupted, hurried)
	}
	wait(hurried+2*time.Second, nil)

	for _, r := range s.runs.all() {
		s.log.Error("the task does not stop; its lock is left to expire", "job", r.job.Name, "run", r.live.ID)
	}
}

// Interrupt hurries a shutdown, or starts one: runs are stopped now, and
// commands are killed half a second later.
func (s *Scheduler) Interrupt() { s.interrupt() }

// Running returns how many runs this replica is executing.
func (s *Scheduler) Running() int { return s.runs.count() }
