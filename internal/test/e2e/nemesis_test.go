//go:build linux

package e2e

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"sync"
	"testing"
	"time"

	"github.com/solocron/solocron/internal/test/fartest"
	"github.com/solocron/solocron/internal/test/ledger"
	"github.com/solocron/solocron/internal/test/redistest"
	"github.com/solocron/solocron/scheduler"
)

var (
	nemesisFaults   = flag.Int("nemesis.faults", 0, "inject at least this many faults, however long that takes")
	nemesisSeed     = flag.Uint64("nemesis.seed", 0, "the first cluster's seed; the others count up from it")
	nemesisClusters = flag.Int("nemesis.clusters", 3, "how many clusters to torment at once")
)

// A setup is a way to deploy. Each has faults of its own.
type setup struct {
	name string
	// fsync is Redis's appendfsync, or empty if it keeps nothing on disk.
	fsync string
	// mixed has released replicas beside today's, so only the first six promises hold.
	mixed bool
	// far has jobs in containers and over SSH too.
	far bool
}

var setups = []setup{
	{name: "volatile", far: true},
	{name: "fsync-always", fsync: "always"},
	{name: "mixed", mixed: true},
	{name: "fsync-everysec", fsync: "everysec", far: true},
	{name: "fsync-no", fsync: "no"},
}

// TestNemesis mixes every fault. A seed fixes the setup, the faults and their order,
// but not the timing of what they hit. It runs for 80 s under CI, and 10 s otherwise.
func TestNemesis(t *testing.T) {
	t.Parallel()
	length := 10 * time.Second
	if redistest.CI() {
		length = 80 * time.Second
	}
	var mu sync.Mutex
	kinds, total, runs := map[string]int{}, 0, 0
	t.Cleanup(func() {
		fmt.Printf("nemesis: %d faults, %d witnessed runs, failed: %t; %v\n", total, runs, t.Failed(), kinds)
	})
	var clusters sync.WaitGroup
	defer clusters.Wait()
	for i := range uint64(*nemesisClusters) {
		seed := *nemesisSeed + i
		setup := setups[seed%uint64(len(setups))]
		// Parallel subtests would queue behind the whole package, and end long after it.
		clusters.Go(func() {
			t.Run(fmt.Sprint(setup.name, ",seed=", seed), func(t *testing.T) {
				n := newNemesis(t, setup, seed, func(kind string) {
					mu.Lock()
					defer mu.Unlock()
					kinds[kind]++
					total++
				})
				end := time.Now().Add(length)
				for enough := false; !enough && !t.Failed(); {
					n.round()
					mu.Lock()
					enough = total >= *nemesisFaults && time.Now().After(end)
					mu.Unlock()
				}
				n.finish()
				mu.Lock()
				defer mu.Unlock()
				for _, job := range n.c.Jobs {
					runs += len(n.c.Starts(job.Name))
				}
			})
		})
	}
}

// targets run on the victims, and tick each second.
var targets = []Job{
	quick,
	{Name: "plain", Schedule: everySecond, LockTTL: shortTTL, Script: "sleep 0.4"},
	{Name: "tree", Schedule: everySecond, Overlap: "queue", LockTTL: shortTTL, StopGrace: time.Second,
		Script: "trap '' TERM; sleep 600 & setsid sleep 600 & sleep 3"},
	{Name: "flaky", Schedule: everySecond, LockTTL: shortTTL, Retries: 1, Backoff: time.Second, Script: `[ "$SOLOCRON_ATTEMPT" = 2 ]`},
	{Name: "sharer", Schedule: everySecond, Lock: "plain", LockTTL: shortTTL, Script: "sleep 0.2"},
}

// instances are targets too, unless the cluster has released replicas.
var instances = []Job{
	{Name: "shard@a", Each: []string{"a"}, Schedule: everySecond, LockTTL: shortTTL, Script: "sleep 0.4"},
	{Name: "digest@a", Each: "stored", Schedule: everySecond, Overlap: "queue", LockTTL: shortTTL, Retries: 1, Backoff: time.Second,
		Script: `sleep 1.2; [ "$SOLOCRON_ATTEMPT" = 2 ]`},
}

// related are targets too, unless the cluster has released replicas. They share a pool, and joiner needs both.
var related = []Job{
	{Name: "orders", Schedule: everySecond, Pool: "heavy", LockTTL: shortTTL, Script: "sleep 0.3"},
	{Name: "users", Schedule: everySecond, Pool: "heavy", LockTTL: shortTTL, Script: "sleep 0.3"},
}

var (
	joiner = Job{Name: "join", Needs: []string{"orders", "users"}, LockTTL: shortTTL,
		Script: `for parent in $SOLOCRON_PARENT_RUN_ID; do echo "$parent" >>joined; done`}
	service = Job{Name: "service", Schedule: "@always", LockTTL: shortTTL, StopGrace: time.Second, Script: "setsid sleep 600 & sleep 600"}
)

// onEachVictim has an instance on each of them.
var onEachVictim = Job{Name: "local", Each: "replica", Schedule: "*/2 * * * * *", LockTTL: shortTTL, Script: "sleep 0.4"}

// parent and child run on the victims too, for triggers and backfills.
var (
	parent = Job{Name: "parent", Schedule: "@daily", LockTTL: shortTTL, Retries: 1, Backoff: time.Second, Script: "sleep 0.5", Then: []string{"child"}}
	child  = Job{Name: "child", LockTTL: shortTTL, Script: "sleep 1"}
)

// bystander runs on a replica that no fault touches, unless it hits everything.
var bystander = Job{Name: "bystander", Schedule: everySecond, LockTTL: shortTTL, RunOn: map[string]string{"role": "spared"}}

// idler never runs, so that a wait for its TTL would stall the test.
var idler = Job{Name: "idler", LockTTL: 24 * time.Hour}

type nemesis struct {
	setup
	t       *testing.T
	c       *Cluster
	server  *redistest.Server
	victims []*Replica
	spared  *Replica
	rand    *rand.Rand
	count   func(kind string)
	targets []Job
	// farJobs run on the victims too, and farSide is the SSH server of one.
	farJobs []Job
	farSide *fartest.SSHD

	ledger     ledger.Ledger
	since      map[string]time.Time // by target: the first tick that its history must have
	upsets     []period             // when the bystander may be held up
	backfilled time.Time            // the latest tick that was backfilled
}

func newNemesis(t *testing.T, setup setup, seed uint64, count func(string)) *nemesis {
	n := &nemesis{setup: setup, t: t, rand: rand.New(rand.NewPCG(seed, 0)), count: count, since: map[string]time.Time{}}
	n.backfilled = time.Date(2000, time.January, 1, 0, 0, 0, 0, time.UTC)
	n.targets = targets
	jobs := []Job{parent, child}
	if !setup.mixed {
		n.targets, jobs = slices.Concat(targets, instances, related), append(jobs, onEachVictim, joiner, service)
	}
	jobs = append(jobs, n.targets...)
	for i := range jobs {
		jobs[i].RunOn = map[string]string{"role": "victim"}
	}
	jobs = append(jobs, bystander)
	for _, job := range jobs {
		n.ledger.Allow(job.Name, ledger.Unfit) // all replicas of its role may be down
	}
	if setup.fsync == "" {
		n.server = redistest.StartSkewable(t)
	} else {
		// Without a rewrite there is one file, whose end a power cut can drop.
		n.server = redistest.StartSkewable(t, "appendonly yes", "appendfsync "+setup.fsync, "auto-aof-rewrite-percentage 0")
		jobs = append(jobs, idler)
	}
	if setup.mixed {
		Released.Binary(t)
	}
	n.c = New(t, n.server.URL(), jobs...)
	n.c.Proxied, n.c.Redis.Durable, n.c.Webhook = true, setup.fsync == "always", serveWebhook(t, &n.ledger)

	if setup.far {
		n.addFarJobs()
	}

	for i := range 3 {
		n.victims = append(n.victims, n.start(strconv.Itoa(i), "victim", setup.mixed && i > 0))
	}
	n.spared = n.start("spared", "spared", false)
	n.upset(func() { n.resync(time.Time{}, n.targets...) })
	return n
}

// addFarJobs adds jobs that are nearly always running, with a tick queued that would meet any survivor.
func (n *nemesis) addFarJobs() {
	job := Job{Schedule: everySecond, Overlap: "queue", LockTTL: shortTTL, StopGrace: time.Second, RunOn: map[string]string{"role": "victim"},
		Script: "trap '' TERM; sleep 600 & setsid sleep 600 & sleep 6"}
	inContainer, onHost := inEngine(n.c, fartest.StartEngine(n.t), false).put(job), job
	n.farSide = fartest.StartSSHD(n.t)
	inContainer.Name, onHost.Name, onHost.SSH = "in-container", "over-ssh", &SSH{Host: fartest.Host, Args: n.farSide.Args, Solocron: Binary(n.t)}
	n.farJobs = []Job{inContainer, onHost}
	n.c.Jobs = append(n.c.Jobs, n.farJobs...)
	for _, job := range n.farJobs {
		n.ledger.Allow(job.Name, ledger.Unfit)
	}
}

func (n *nemesis) start(name, role string, released bool) *Replica {
	r := n.c.Add(name)
	r.Drain, r.Labels["role"] = time.Second, role
	if released {
		r.Version = Released
	}
	return r.Start()
}

func (n *nemesis) note(kind, victim string) {
	n.t.Logf("%s %s: %s", time.Now().UTC().Format("15:04:05.000"), victim, kind)
	n.count(kind)
}

func (n *nemesis) upTo(d time.Duration) time.Duration { return time.Duration(n.rand.Int64N(int64(d))) }

func pick[T any](n *nemesis, choices ...T) T { return choices[n.rand.IntN(len(choices))] }

func (n *nemesis) awaitReady() {
	for _, r := range n.c.Replicas {
		r.AwaitReady()
	}
}

// round lays faults over each other and over new work, heals them, and waits for the jobs to go on.
func (n *nemesis) round() {
	n.awaitReady()
	blow := n.pickBlow()
	if blow.audit {
		n.audit()
	}
	n.askForWork()
	n.putSchedules()
	restore := func() {}
	if n.rand.IntN(4) == 0 {
		restore = n.suspend()
	}
	strike := blow.prepare()

	var heals []func()
	for i, victim := range n.rand.Perm(len(n.victims)) {
		if i > 0 || n.rand.IntN(2) == 0 {
			time.Sleep(n.upTo(time.Second))
			heals = append(heals, n.harm(n.victims[victim]))
		}
	}
	if n.far && n.rand.IntN(2) == 0 {
		heals = append(heals, n.harmLink())
	}
	time.Sleep(n.upTo(time.Second))
	aftermath := strike()
	for _, heal := range heals {
		time.Sleep(n.upTo(shortTTL * 2 / 3))
		heal()
	}
	for _, r := range n.victims {
		if r.Exited() { // in a power cut
			r.Start()
		}
	}
	restore()
	aftermath()
	n.c.AwaitTick("plain", goOn(n.c, 0).Tick)
}

// putSchedules sends them again, as an application does that keeps its own table.
func (n *nemesis) putSchedules() {
	for _, job := range n.targets {
		if job.Each == "stored" {
			redistest.Eventually(n.t, job.Name+" is put", func() bool { return n.spared.PutSchedule(job) })
		}
	}
}

// askForWork triggers and backfills the parent, unless it is still busy.
func (n *nemesis) askForWork() {
	if n.spared.Job(parent.Name).State != scheduler.StateIdle {
		return
	}
	n.ledger.Triggered(pick(n, n.victims...).Trigger(parent.Name))
	from, to := n.backfilled.AddDate(0, 0, 1), n.backfilled.AddDate(0, 0, 2)
	n.spared.Post("/api/v1/jobs/parent/backfill", fmt.Sprintf(`{"from": %q, "to": %q}`, from.Format(time.RFC3339), to.Format(time.RFC3339)))
	n.ledger.Backfilled(parent.Name, from, to)
	n.backfilled = to
}
