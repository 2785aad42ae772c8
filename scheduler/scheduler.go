package scheduler

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/solocron/solocron/internal/capacity"
	"github.com/solocron/solocron/internal/lease"
	"github.com/solocron/solocron/internal/redisconn"
	"github.com/solocron/solocron/scheduler/internal/admin"
	"github.com/solocron/solocron/scheduler/internal/alerting"
	"github.com/solocron/solocron/scheduler/internal/clock"
	"github.com/solocron/solocron/scheduler/internal/engine"
	"github.com/solocron/solocron/scheduler/internal/events"
	"github.com/solocron/solocron/scheduler/internal/jobset"
	"github.com/solocron/solocron/scheduler/internal/maintenance"
	"github.com/solocron/solocron/scheduler/internal/model"
	"github.com/solocron/solocron/scheduler/internal/runner"
	"github.com/solocron/solocron/scheduler/internal/store"
)

// leaveTimeout is how long a shutdown waits for Redis to take its last records and alerts.
const leaveTimeout = 3 * time.Second

// A Scheduler is one replica. Its methods are safe for concurrent use, and
// those that read or control the cluster work whether or not it runs.
type Scheduler struct {
	config    Config
	id        string
	redisMode string

	definitions definitions
	jobs        jobset.Set
	clock       clock.Clock

	store     *store.Store
	events    *events.Emitter
	engine    *engine.Engine
	runner    *runner.Runner
	uploader  *runner.Uploader
	alerts    *alerting.Dispatcher
	outages   *alerting.OutageWatcher
	chores    *maintenance.Loop
	inspector *maintenance.Inspector
	clashes   *maintenance.ClashWatcher
	trimmer   *maintenance.Trimmer
	sweeper   *maintenance.Sweeper
	admin     *admin.Admin

	started     atomic.Bool
	interrupted context.Context
	interrupt   context.CancelFunc
}

// New returns a replica with no jobs. It does not talk to Redis, and never closes rdb.
// Any error is ErrInvalid.
func New(rdb redis.UniversalClient, config Config) (*Scheduler, error) {
	config, err := config.complete()
	if err = errors.Join(err, lease.CheckClient(rdb)); err != nil {
		return nil, admin.Refuse(ErrInvalid, "scheduler: "+err.Error())
	}
	s := &Scheduler{config: config, id: store.NewID(), redisMode: redisconn.Mode(rdb)}
	s.interrupted, s.interrupt = context.WithCancel(context.Background())
	s.wire(rdb)
	if config.OnEvent != nil {
		s.Observe(config.OnEvent)
	}
	return s, nil
}

// wire makes the replica's parts, and gives each what it uses.
func (s *Scheduler) wire(rdb redis.UniversalClient) {
	c := s.config
	log := c.Logger.With("replica", c.Name)
	rollCallTime := 2 * model.Heartbeat
	if redisconn.Private(rdb) { // there is no other replica to wait for
		rollCallTime = 0
	}
	db := store.New(lease.NewSpace(rdb, c.Namespace, c.WaitReplicas), store.Config{
		RollCallTime: rollCallTime, Durable: c.Durable, Clock: &s.clock, Archives: s.jobs.Archives, AuditLimit: c.AuditLimit,
	})

	s.store = db
	s.jobs.Replica, s.jobs.Labels = c.Name, c.Labels
	s.events = events.NewEmitter(log)
	alerts := alerting.Config{Member: s.id, Store: db, Jobs: &s.jobs, Clock: &s.clock, Events: s.events, Log: log}
	s.alerts = alerting.NewDispatcher(alerts)
	s.outages = alerting.NewOutageWatcher(alerts, c.Name, func() error { return s.engine.RedisError() })
	s.uploader = runner.NewUploader(db, &s.jobs)
	s.runner = runner.New(runner.Config{
		Namespace: c.Namespace, Replica: c.Name, MaxRunning: c.MaxRunning, System: capacity.Read().Runs(), QuietOutput: c.QuietOutput,
		Uploader: s.uploader, Clock: &s.clock, Events: s.events, Log: log,
	})

	s.inspector = maintenance.NewInspector(db, &s.jobs, c.MuteWarnings, log)
	s.clashes = maintenance.NewClashWatcher(db, log)
	s.trimmer = maintenance.NewTrimmer(db, &s.jobs)
	s.sweeper = maintenance.NewSweeper(c.Namespace, &s.jobs, log)
	retention := maintenance.NewRetention(db, &s.jobs, log)
	s.chores = maintenance.NewLoop(
		s.inspector,
		maintenance.NewClockWatcher(c.Name, &s.clock, log),
		maintenance.NewLossAnnouncer(s.id, db, &s.jobs, log),
		maintenance.NewStallWatcher(s.id, db, &s.jobs, log),
		maintenance.NewCatalogPublisher(db, &s.jobs),
		s.clashes,
		maintenance.NewConfigAuditor(db, &s.jobs),
		retention,
	)

	s.engine = engine.New(engine.Config{
		ID: s.id, Name: c.Name, Version: c.Version, Labels: c.Labels,
		Store: db, Jobs: &s.jobs, Runner: s.runner, Clock: &s.clock, Events: s.events, Log: log,
		OnHeartbeat: func(view model.View, members model.Members) {
			s.chores.Heartbeat(view, members)
			s.alerts.Heartbeat(members)
			s.outages.Heartbeat(view.Now, members)
		},
		OnAlertsDue: s.alerts.Wake, OnJobChange: retention.JobChanged,
		Blockers: s.ownBlockers,
	})
	s.admin = admin.New(admin.Config{Member: s.id, Store: db, Jobs: &s.jobs, Events: s.events, Log: log, OnWrite: s.engine.Wrote})
}

// Run takes part in the cluster until ctx is done, waiting for Redis whenever
// it is away. Then it leaves new ticks to the others, gives its runs
// Config.Drain to end, stops the rest, and returns nil. It can be called once.
//
// If a function ignores its context, Run returns an error that names its run. The
// lock is then renewed until the function returns or the program exits, so leave
// the Redis client open. For a command that cannot be killed, Run waits.
//
// Runs see ctx's values, but not its end.
func (s *Scheduler) Run(ctx context.Context) error {
	if s.started.Swap(true) {
		return admin.Refuse(ErrConflict, "scheduler: Run was called before")
	}
	stopped := make(chan struct{})
	go func() {
		defer close(stopped)
		s.serve(context.WithoutCancel(ctx))
	}()

	select {
	case <-ctx.Done():
	case <-s.interrupted.Done():
	}
	s.runner.Close()
	s.engine.Announce()
	if left := s.runner.Drain(s.config.Drain, s.interrupted.Done()); len(left) > 0 {
		return stillRunning(left)
	}
	<-stopped
	return nil
}

// serve runs the replica's goroutines until the runner has been closed and its last
// task has returned. Until then the replica stays a member, and keeps its locks.
func (s *Scheduler) serve(ctx context.Context) {
	life, end := context.WithCancel(ctx)
	defer end()

	var work, background sync.WaitGroup
	left := make(chan struct{})
	work.Go(func() {
		defer close(left)
		s.engine.Run(life)
	})
	work.Go(func() { s.alerts.Run(life, left) })
	background.Go(func() { s.engine.Listen(life) })
	background.Go(func() { s.uploader.Run(life) })
	background.Go(func() { s.chores.Run(life) })
	background.Go(func() { s.outages.Run(life) })
	background.Go(func() { s.trimmer.Run(life) })
	background.Go(func() { s.sweeper.Run(life) })

	<-s.runner.Idle()
	defer time.AfterFunc(leaveTimeout, end).Stop()
	s.engine.Leave()
	work.Wait()
	end()
	background.Wait()
	s.engine.Close()
}

func stillRunning(runs []*runner.Run) error {
	ids := make([]string, len(runs))
	for i, run := range runs {
		ids[i] = run.Live.ID
	}
	slices.Sort(ids)
	return fmt.Errorf("scheduler: still running, though told to stop: %s", strings.Join(ids, ", "))
}

// Interrupt hurries a shutdown, or starts one: runs are stopped now, and
// commands are killed half a second later.
func (s *Scheduler) Interrupt() { s.interrupt() }

// Running returns how many runs this replica is executing.
func (s *Scheduler) Running() int { return s.runner.Count() }

// Ready returns nil if this replica is able to take runs, or else why not.
func (s *Scheduler) Ready() error { return s.engine.Ready() }
