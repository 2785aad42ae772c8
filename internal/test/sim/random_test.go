package sim

import (
	"flag"
	"runtime/debug"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/solocron/solocron/internal/test/ledger"
	"github.com/solocron/solocron/jobs"
	"github.com/solocron/solocron/scheduler"
)

// The race detector slows the Lua interpreter many times over, so it gets fewer seeds.
var defaultSeeds, scenarioSeeds = func() (uint64, uint64) {
	if info, ok := debug.ReadBuildInfo(); ok && slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"}) {
		return 12, 1
	}
	return 100, 3
}()

var (
	seeds     = flag.Uint64("seeds", defaultSeeds, "how many random stories to simulate")
	firstSeed = flag.Uint64("first", 0, "the first of their seeds")
)

func TestMain(m *testing.M) {
	// The Lua interpreter makes much garbage, and the heap stays small.
	debug.SetGCPercent(1000)
	m.Run()
}

func TestRandom(t *testing.T) {
	for seed := *firstSeed; seed < *firstSeed+*seeds; seed++ {
		verify(t, strconv.FormatUint(seed, 10), seed, randomStory)
	}
}

const longestTTL = 8 * second

// A nemesis makes trouble at random.
type nemesis struct {
	*world
	// spared is kept in touch with Redis around a loss, as the promises require.
	spared    *replica
	snapshots []snapshot
	// targets is the jobs that it asks things of.
	targets []job
	// gentle keeps it from giving a replica settings of its own, and from any harm to the spared one.
	gentle bool
}

func randomStory(w *world) {
	w.noHints.Store(w.dice.chance(0.2))
	w.cleans = w.dice.chance(0.3)
	w.begin(pick(w.dice, 1, 2, 3, 3), w.randomJobs()...)
	n := &nemesis{world: w, targets: slices.DeleteFunc(slices.Clone(w.jobs), job.isFamily), snapshots: []snapshot{w.snapshot()}}
	if w.dice.chance(0.2) {
		n.storm(15 * second)
		n.cleanRestarts()
		return
	}
	for range 2 {
		n.storm(w.dice.mostlyShort(8 * second))
		n.losses()
	}
}

func (w *world) randomJobs() []job {
	if w.app != nil {
		return asInstances(w.dice, randomJobs(w.dice))
	}
	if w.poolLimit > 0 {
		return withRelations(w.dice, randomJobs(w.dice), w.poolLimit)
	}
	return randomJobs(w.dice)
}

func randomJobs(d *dice) []job {
	work := func(longest time.Duration, failures float64) func(jobs.Run) (time.Duration, bool) {
		d := d.split()
		return func(jobs.Run) (time.Duration, bool) { return d.mostlyShort(longest), d.chance(failures) }
	}
	set := []job{
		{Job: scheduler.Job{Name: "quick"}, every: second, work: work(300*ms, 0)},
		{Job: scheduler.Job{Name: "slow", Retries: 1}, every: 2 * second, work: work(12*second, 0.2)},
		{Job: scheduler.Job{Name: "parent", Lock: "shared", Retries: 2, Then: []string{"child"}}, every: 3 * second, work: work(3*second, 0.4)},
		{Job: scheduler.Job{Name: "child", Lock: pick(d, "shared", ""), Retries: 1}, work: work(4*second, 0.2)},
	}
	for i := range set {
		j := &set[i]
		j.LockTTL, j.Backoff, j.Jitter = pick(d, 2*second, 4*second, longestTTL), pick(d, -1, 300*ms, second), pick(d, 0, 0, 700*ms)
		j.StopGrace = pick(d, 100*ms, 3*second)
		j.Overlap = pick(d, scheduler.OverlapSkip, scheduler.OverlapQueue, scheduler.OverlapReplace)
		j.CatchUp = pick(d, scheduler.CatchUpLatest, scheduler.CatchUpNone)
		if d.chance(0.3) {
			j.Overlap, j.CatchUp = scheduler.OverlapQueue, scheduler.CatchUpAll
		}
	}
	return set
}

// storm troubles the replicas for a time.
func (n *nemesis) storm(d time.Duration) {
	for d > 0 {
		gap := min(d, n.dice.mostlyShort(2500*ms))
		time.Sleep(gap)
		d -= gap
		n.strike()
	}
}

func (n *nemesis) strike() {
	live := n.live()
	if len(live) == 0 || len(live) < 4 && n.dice.chance(0.15) {
		n.join()
		return
	}
	r, job := pick(n.dice, live...), pick(n.dice, n.targets...)
	if n.app != nil {
		n.useSchedules(pick(n.dice, live...), job)
	}
	switch roll := n.dice.roll(); {
	case roll < 0.15:
		n.snapshots = append(n.snapshots, n.snapshot())
	case roll < 0.27:
		n.trigger(r, job.Name)
	case roll < 0.30:
		n.backfill(r, job)
	case roll < 0.34:
		n.pause(r, job.Name, n.dice.between(ms, 3*second))
	case roll < 0.36:
		n.cancel(r, job.Name)
	case roll < 0.38 && !n.gentle:
		n.reconfigure(r)
	case r == n.spared && n.gentle:
	case r == n.spared:
		r.link.set(echoing, second)
	case roll < 0.44:
		n.crash(r)
	case roll < 0.52:
		n.leave(r)
	default:
		n.impair(r, pick(n.dice, cut, dark, deaf, frozen, echoing, choked, flaky, flaky), n.dice.mostlyShort(12*second)+200*ms)
	}
}

// reconfigure reloads a replica with other settings. It raises no TTL, which is
// beyond the promises for a moment.
func (n *nemesis) reconfigure(r *replica) {
	n.note("== %s reloads with other settings", r.name)
	n.drifted, n.rescheduled = true, n.rescheduled || n.dice.chance(0.3)
	n.load(r, each(n.randomJobs(), func(j job) job {
		j.Lock, j.LockTTL, j.Jitter = pick(n.dice, j.Lock, "shared", j.Name+"2"), second, pick(n.dice, 0, 3*second)
		if j.Each.Stored || j.isFamily() || j.isService() {
			j.Lock = ""
		} else if strings.HasSuffix(j.Lock, "@a2") {
			j.Lock = strings.Replace(j.Lock, "@", "", 1)
		}
		if n.rescheduled {
			j.Disabled, j.every = n.dice.chance(0.3), pick(n.dice, j.every, 2*j.every)
			n.ledger.Allow(j.Name, ledger.Disabled)
		}
		return j
	})...)
}

// losses has Redis forget, up to three times in quick succession.
func (n *nemesis) losses() {
	if len(n.live()) == 0 {
		n.join()
	}
	n.spared, n.doubtful = pick(n.dice, n.live()...), true
	n.heal(n.spared)
	n.storm(n.dice.between(3*second, 4*second))
	for range pick(n.dice, 1, 1, 2, 2, 3) {
		// A failover loses only the last moments.
		recent := n.snapshot()
		n.storm(n.dice.mostlyShort(4 * second))

		switch downtime := n.dice.mostlyShort(5 * second); pick(n.dice, "nothing", "moments", "moments", "more", "all", "flush") {
		case "nothing":
			n.restart(downtime)
		case "moments":
			n.restore(recent, downtime)
		case "more":
			n.restore(pick(n.dice, n.snapshots...), downtime)
		case "all":
			n.wipe(downtime)
		case "flush":
			n.flush()
		}
		if n.dice.chance(0.3) {
			// The others return first.
			lag := n.dice.between(0, 1200*ms)
			n.impair(n.spared, cut, lag)
			n.storm(lag)
		}
	}
	n.storm(3 * second)
	n.spared = nil
}

// cleanRestarts restarts Redis with nothing lost, once every listed member can answer.
func (n *nemesis) cleanRestarts() {
	n.join()
	for _, r := range n.live() {
		n.heal(r)
	}
	if slices.ContainsFunc(n.replicas, func(r *replica) bool { return r.gone }) {
		time.Sleep(2*longestTTL + 2*maxDelay + 3*second)
	}
	time.Sleep(2 * second)
	for range pick(n.dice, 1, 2) {
		n.restart(n.dice.mostlyShort(10 * second))
		time.Sleep(n.dice.mostlyShort(4 * second))
	}
}
