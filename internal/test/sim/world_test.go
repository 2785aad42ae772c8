package sim

import (
	"context"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/solocron/solocron/internal/test/ledger"
	"github.com/solocron/solocron/scheduler"
)

const (
	ms     = time.Millisecond
	second = time.Second

	// violation starts the report of a broken promise.
	violation = "VIOLATION"
)

// A world is one Redis, its replicas, and a witness of their runs. Its methods
// are for the test's own goroutine unless they say otherwise.
type world struct {
	dice    *dice
	server  *server
	witness *witness
	ledger  ledger.Ledger
	jobs    []job
	tasks   sync.WaitGroup

	durable    bool // replicas are told that Redis is
	cleans     bool // each job that has work has a cleanup, which is as slow and fails as often
	app        *app // is set if the jobs are instances
	maxRunning int
	// poolLimit is set if the random jobs share a pool, need each other, and have a service among them.
	poolLimit int

	noHints atomic.Bool // published messages are lost
	calm    atomic.Bool // runs succeed at once

	// What the history can be held to.
	since    time.Time              // it has each tick after this
	lossy    bool                   // Redis has lost writes
	emptied  bool                   // or all of its data, and so the stored schedules
	doubtful bool                   // or a replica may have missed a roll call
	drifted  bool                   // replicas have had different jobs
	joined   time.Time              // when the last one did
	requests map[string][]time.Time // when each job was triggered
	// suspended has the times in which a job was removed or disabled, and had no ticks.
	suspended map[string][]period

	rescheduled bool // replicas have had different schedules, or disabled jobs

	mu       sync.Mutex
	replicas []*replica
	recorded map[string]time.Time // by run
	trace    []string
	failures []string
}

// A replica is a real scheduler on a link of its own.
type replica struct {
	*scheduler.Scheduler
	name string
	link *link
	stop context.CancelFunc
	gone bool // it has crashed, or was told to leave
	// answered says that it has had an answer from Redis, and so knows Redis's time.
	answered atomic.Bool
}

// simulate plays a story in a new world, lets all faults end, and checks the
// history. It returns the failures and the trace, or "" if all was well. Any
// edits are made to the Lua that reaches Redis.
func simulate(t *testing.T, seed uint64, story func(*world), edits ...edit) (report string) {
	synctest.Test(t, func(*testing.T) {
		w := &world{dice: newDice(seed), requests: map[string][]time.Time{}, suspended: map[string][]period{}, recorded: map[string]time.Time{}}
		w.server = newServer(w.dice.between(-5*time.Minute, 5*time.Minute), w.publish, w.fail)
		w.server.edits, w.witness = edits, newWitness(w)
		story(w)
		w.audit()

		for _, r := range w.replicas {
			r.Interrupt()
		}
		w.tasks.Wait()
		time.Sleep(forever) // for the messages that are still on their way
		w.server.close()
		if len(w.failures) > 0 {
			report = strings.Join(w.failures[:min(len(w.failures), 5)], "\n") + "\n\n" + strings.Join(w.trace, "\n")
		}
	})
	return report
}

// verify runs a simulation as a parallel subtest.
func verify(t *testing.T, name string, seed uint64, story func(*world)) {
	t.Run(name, func(t *testing.T) {
		t.Parallel()
		if report := simulate(t, seed, story); report != "" {
			t.Error(report)
		}
	})
}

// note adds a line to the trace, from any goroutine.
func (w *world) note(format string, args ...any) string {
	line := clock(w.server.now()) + " " + fmt.Sprintf(format, args...)
	w.mu.Lock()
	defer w.mu.Unlock()
	w.trace = append(w.trace, line)
	return line
}

// fail fails the test, from any goroutine.
func (w *world) fail(format string, args ...any) {
	line := w.note(format, args...)
	w.mu.Lock()
	defer w.mu.Unlock()
	w.failures = append(w.failures, line)
}

func (w *world) violated(promise, format string, args ...any) {
	w.fail("%s of %q: %s", violation, promise, fmt.Sprintf(format, args...))
}

// Write takes a line of a replica's log.
func (w *world) Write(line []byte) (int, error) {
	_, text, _ := strings.Cut(strings.TrimSpace(string(line)), " msg=")
	w.note("        %s", text)
	return len(line), nil
}

func clock(t time.Time) string { return t.Format("04:05.000") }

func (w *world) publish(channel, message string) {
	if w.noHints.Load() {
		return
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, r := range w.replicas {
		r.link.hint(channel, message)
	}
}

// join starts a replica. A label lets it run the jobs that ask for that label.
func (w *world) join(labels ...string) *replica {
	r := &replica{name: fmt.Sprint("r", len(w.replicas)), link: &link{server: w.server, dice: w.dice.split()}}
	config := scheduler.Config{
		Name: r.name, Durable: w.durable, MaxRunning: w.maxRunning, Labels: map[string]string{}, Drain: pick(w.dice, -1, second, 5*second),
		Logger: slog.New(slog.NewTextHandler(w, &slog.HandlerOptions{Level: slog.LevelWarn})), OnEvent: w.observe,
	}
	for _, label := range labels {
		config.Labels[label] = "yes"
	}
	rdb := r.link.client()
	r.Scheduler = must(scheduler.New(rdb, config))
	r.Observe(func(e scheduler.Event) {
		if e.Kind == scheduler.EventRedisCall && e.Err == nil {
			r.answered.Store(true)
		}
	})
	if w.lossy && len(w.live()) == 0 {
		// Those who knew of the jobs may have gone before they could write their states again.
		w.since = w.server.now()
	}
	w.note("== %s joins", r.name)
	w.joined = w.server.now()
	w.load(r, w.jobs...)

	var ctx context.Context
	ctx, r.stop = context.WithCancel(context.Background())
	w.tasks.Go(func() {
		defer rdb.Close()
		if err := r.Run(ctx); err != nil {
			w.fail("%s: %v", r.name, err)
		}
	})
	w.mu.Lock()
	defer w.mu.Unlock()
	w.replicas = append(w.replicas, r)
	return r
}

func (w *world) load(r *replica, jobs ...job) {
	if err := r.Replace(each(jobs, w.define)); err != nil {
		panic(err)
	}
}

// shortenLeases reloads a replica with the least TTL for every job.
func (w *world) shortenLeases(r *replica) {
	w.note("== %s reloads with shorter leases", r.name)
	w.drifted = true
	w.load(r, each(w.jobs, func(j job) job {
		j.LockTTL = second
		return j
	})...)
}

// begin starts the first replicas, and waits until they have taken up the jobs.
func (w *world) begin(replicas int, jobs ...job) []*replica {
	w.jobs = jobs
	for range replicas {
		w.join()
	}
	time.Sleep(2500 * ms)
	w.putAll()
	w.since = w.server.now()
	return w.live()
}

func (w *world) live() []*replica {
	return slices.DeleteFunc(slices.Clone(w.replicas), func(r *replica) bool { return r.gone })
}

func (w *world) leave(r *replica) {
	w.note("== %s leaves", r.name)
	r.gone = true
	r.stop()
}

// crash kills a replica and its runs. Its goroutines wind down unheard.
func (w *world) crash(r *replica) {
	w.note("== %s crashes", r.name)
	r.gone = true
	r.link.set(cut, forever)
	w.witness.bury(r.name)
	r.Interrupt()
}

func (w *world) impair(r *replica, c condition, d time.Duration) {
	w.note("== %s is %s for %v", r.name, c, d.Round(ms))
	r.link.set(c, d)
}

func (w *world) heal(r *replica) {
	w.note("== %s is healthy", r.name)
	r.link.set(healthy, 0)
}

// A snapshot is Redis's data at one time.
type snapshot struct {
	data  keyspace
	taken time.Time
	since time.Time // the world's, then
}

func (w *world) snapshot() snapshot {
	return snapshot{w.server.snapshot(), w.server.now(), w.since}
}

// restart restarts Redis with nothing lost.
func (w *world) restart(downtime time.Duration) {
	w.note("== Redis stops for %v, and loses nothing", downtime.Round(ms))
	w.server.stop()
	time.Sleep(downtime)
	w.server.boot(w.server.snapshot())
}

// restore restarts Redis from a snapshot.
func (w *world) restore(s snapshot, downtime time.Duration) {
	w.note("== Redis stops for %v, and goes back to %s", downtime.Round(ms), clock(s.taken))
	w.server.stop()
	w.lossy, w.since = true, s.since
	time.Sleep(downtime)
	w.server.boot(s.data)
}

// wipe restarts Redis empty.
func (w *world) wipe(downtime time.Duration) {
	w.note("== Redis stops for %v, and loses everything", downtime.Round(ms))
	w.server.stop()
	w.lossy, w.emptied, w.since = true, true, w.server.now()
	time.Sleep(downtime)
	w.server.boot(keyspace{})
}

func (w *world) stepClock(by time.Duration) {
	w.note("== Redis's clock steps by %v", by)
	w.server.step.Add(int64(by))
}

func (w *world) flush() {
	w.note("== FLUSHALL")
	w.server.flush()
	w.lossy, w.emptied, w.since = true, true, w.server.now()
}

// trigger asks a replica for a run, and does not wait for the answer.
func (w *world) trigger(r *replica, job string) {
	w.note("== %s triggers %s", r.name, job)
	w.requests[job] = append(w.requests[job], w.server.now())
	w.tasks.Go(func() {
		if id, err := r.Trigger(context.Background(), job, time.Time{}); err == nil {
			w.ledger.Triggered(id)
		}
	})
}

// backfill asks a replica for three ticks from before the story began, and does not wait for the answer.
func (w *world) backfill(r *replica, j job) {
	w.note("== %s backfills %s", r.name, j.Name)
	from := w.since.Add(-w.dice.between(10*time.Minute, 50*time.Minute)).Truncate(time.Minute)
	ticks := []time.Time{from, from.Add(j.every), from.Add(2 * j.every)}
	w.tasks.Go(func() {
		if n, _ := r.Backfill(context.Background(), j.Name, from, ticks[2]); n == len(ticks) {
			w.ledger.Backfilled(j.Name, ticks...)
		}
	})
}

// pause asks a replica for a pause, which a fault may prevent.
func (w *world) pause(r *replica, job string, d time.Duration) {
	w.note("== %s pauses %s for %v", r.name, job, d.Round(ms))
	w.ledger.Allow(job, ledger.Paused)
	w.tasks.Go(func() { _ = r.Pause(context.Background(), job, d, "") })
}

// cancel asks a replica to cancel a job, which a fault may prevent.
func (w *world) cancel(r *replica, job string) {
	w.note("== %s cancels %s", r.name, job)
	w.ledger.Allow(job, ledger.Canceled)
	w.tasks.Go(func() { _ = r.Cancel(context.Background(), job) })
}
