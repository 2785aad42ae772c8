package sim

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/solocron/solocron/internal/test/ledger"
	"github.com/solocron/solocron/jobs"
	"github.com/solocron/solocron/scheduler"
)

// In these stories a job named job@key is that instance, and is held to all that a job is.

func TestRandomInstances(t *testing.T) {
	for seed := *firstSeed; seed < *firstSeed+max(*seeds/2, 1); seed++ {
		verify(t, strconv.FormatUint(seed, 10), seed, func(w *world) {
			w.app = &app{}
			randomStory(w)
		})
	}
}

var (
	stored    = scheduler.Each{Stored: true}
	onEach    = scheduler.Each{Replica: true}
	withValue = map[string]scheduler.Param{"value": {Default: "0", Pattern: `\d+`}}
)

// asInstances makes instances of the random jobs, and adds jobs whose instances come and go.
func asInstances(d *dice, set []job) []job {
	for i := range set {
		j := &set[i]
		j.Name, j.Params, j.Each = j.Name+"@a", withValue, scheduler.Each{Keys: []string{"a"}}
		if j.Then != nil {
			j.Then = []string{"child@a"}
		} else if j.every > 0 {
			j.Each, j.Lock = stored, ""
		}
	}
	work := d.split()
	slow := func(jobs.Run) (time.Duration, bool) { return work.mostlyShort(4 * second), work.chance(0.2) }
	settings := scheduler.Job{LockTTL: 2 * second, Retries: 1, Backoff: 300 * ms}
	churn, remind, host := settings, settings, settings
	churn.Name, churn.Each, remind.Name, remind.Each, host.Name, host.Each = "churn", stored, "remind", stored, "host", onEach
	return append(set, job{Job: churn, work: slow}, job{Job: remind, work: slow}, job{Job: host, every: 2 * second, work: slow})
}

// isFamily reports whether a job has instances that the story does not name beforehand.
func (j job) isFamily() bool { return j.Each.String() != "" && !strings.Contains(j.Name, "@") }

func (j job) schedule() []string { return []string{fmt.Sprintf("*/%d * * * * *", j.every/second)} }

// An app keeps schedules in the cluster, and sends them again and again.
type app struct {
	mu        sync.Mutex
	reminders []time.Time // by key
	promised  []int       // the keys of the reminders that were acknowledged
}

// putAll stores the schedule of each named stored instance, and waits until that is done.
func (w *world) putAll() {
	for _, j := range w.jobs {
		for tries := 0; j.Each.Stored && !j.isFamily() && w.put(w.live()[0], j) != nil; tries++ {
			if time.Sleep(100 * ms); tries == 100 {
				w.violated("all resumes", "%s cannot be put", j.Name)
				return
			}
		}
	}
}

// put gives an instance the same ticks as ever, and a new param.
func (w *world) put(r *replica, j job) error {
	name, key, _ := strings.Cut(j.Name, "@")
	value := strconv.FormatInt(time.Now().UnixMilli(), 10)
	_, err := r.PutSchedule(context.Background(), name, scheduler.Schedule{Key: key, Schedule: j.schedule(), Params: map[string]string{"value": value}})
	return err
}

// useSchedules does one thing that an app does, and does not wait for the answer.
func (n *nemesis) useSchedules(r *replica, target job) {
	switch roll := n.dice.roll(); {
	case roll < 0.3 && target.Each.Stored:
		n.note("== %s puts %s", r.name, target.Name)
		n.tasks.Go(func() { _ = n.put(r, target) })
	case roll < 0.4:
		notBefore := n.server.now().Add(n.dice.mostlyShort(8 * second))
		n.note("== %s triggers %s for %s", r.name, target.Name, clock(notBefore))
		n.requests[target.Name] = append(n.requests[target.Name], n.server.now(), notBefore)
		n.tasks.Go(func() {
			if id, err := r.TriggerWith(context.Background(), target.Name, scheduler.TriggerOptions{NotBefore: notBefore}); err == nil {
				n.ledger.Triggered(id)
			}
		})
	case roll < 0.55:
		every := pick(n.dice, second, 2*second)
		n.note("== %s puts churn@a for each %v", r.name, every)
		n.tasks.Go(func() {
			_, _ = r.PutSchedule(context.Background(), "churn", scheduler.Schedule{Key: "a", Schedule: job{every: every}.schedule()})
		})
	case roll < 0.65:
		n.note("== %s deletes churn@a", r.name)
		n.tasks.Go(func() { _ = r.DeleteSchedule(context.Background(), "churn", "a") })
	default:
		n.app.reminders = append(n.app.reminders, n.server.now().Add(n.dice.between(-2*second, 4*second)).Truncate(second))
		n.remind(r, len(n.app.reminders)-1)
		n.remind(r, int(n.dice.roll()*float64(len(n.app.reminders))))
	}
}

// remind puts a one-off, perhaps for the second time.
func (w *world) remind(r *replica, key int) {
	at := w.app.reminders[key]
	w.note("== %s puts remind@%d for %s", r.name, key, clock(at))
	w.tasks.Go(func() {
		_, err := r.PutSchedule(context.Background(), "remind", scheduler.Schedule{Key: strconv.Itoa(key), Schedule: []string{"@at " + at.Format(time.RFC3339)}})
		if err == nil {
			w.app.mu.Lock()
			defer w.app.mu.Unlock()
			w.app.promised = append(w.app.promised, key)
		}
	})
}

// auditFamilies checks the instances that came and went.
func (w *world) auditFamilies(calm time.Time) {
	for _, j := range w.jobs {
		for _, r := range w.replicas {
			if j.Each.Replica && j.isFamily() {
				w.auditHost(j, r, calm)
			}
		}
	}
	if w.app == nil || w.lossy {
		return
	}
	w.app.mu.Lock()
	promised := slices.Clone(w.app.promised)
	w.app.mu.Unlock()
	for _, key := range promised {
		name := "remind@" + strconv.Itoa(key)
		for deadline := time.Now().Add(recovery); !slices.ContainsFunc(w.history(name), func(r scheduler.Run) bool { return r.Cause != scheduler.CauseCleanup }); time.Sleep(second) {
			if time.Now().After(deadline) {
				w.violated(accounted, "%s has no record", name)
				break
			}
		}
		for _, r := range w.history(name) {
			if r.Status == scheduler.RunMissed || r.Status == scheduler.RunSkipped {
				w.violated("a one-off runs however late", "%s is %s: %s", name, r.Status, r.Error)
			}
		}
	}
}

// auditHost holds a replica's instance to account from its first run on, whether or not the replica lives.
func (w *world) auditHost(j job, r *replica, calm time.Time) {
	j.Name += "@" + r.name
	for !r.gone && !w.caughtUp(j, calm) {
		if time.Sleep(100 * ms); w.server.now().Sub(calm) > 2*recovery {
			w.violated("all resumes", "%s has not run a new tick", j.Name)
			return
		}
	}
	seen := w.witness.seen(j.Name)
	for _, s := range seen {
		if s.Replica != r.name {
			w.violated("an instance runs on its own replica", "%v", &s)
		}
	}
	if len(seen) == 0 || w.lossy {
		return
	}
	time.Sleep(max(calm.Add(recovery).Sub(w.server.now()), 0)) // until the leases of the dead have run out
	since := w.since
	defer func() { w.since = since }()
	if seen[0].Scheduled.After(since) {
		w.since = seen[0].Scheduled
	}
	// If its job is enabled again while its replica is away, an instance counts ticks only from its next check.
	history := w.history(j.Name)
	if !r.gone || !slices.ContainsFunc(history, func(r scheduler.Run) bool { return r.Error == "the job was disabled" }) {
		w.auditTicks(j, calm, seen, history)
	}
}

func (w *world) history(name string) []scheduler.Run {
	records, _, err := w.live()[0].History(context.Background(), name, scheduler.HistoryQuery{Limit: 1000})
	if err != nil {
		w.fail("the history of %s: %v", name, err)
	}
	return records
}

// These stories each rest on one safeguard of instances.

// putMeetsADueTick replaces a schedule whose tick has come, while no replica can take that.
func putMeetsADueTick(w *world) {
	w.app = &app{}
	r := w.begin(1, job{Job: scheduler.Job{Name: "digest", Each: stored, RunOn: map[string]string{"fit": "yes"}, Params: withValue}})[0]
	tick := w.server.now().Add(2 * second).Truncate(second)
	put := func(at time.Time, value string) {
		must(r.PutSchedule(context.Background(), "digest", scheduler.Schedule{
			Key: "a", Schedule: []string{"@at " + at.Format(time.RFC3339)}, Params: map[string]string{"value": value},
		}))
	}
	put(tick, "1")
	time.Sleep(3 * second)
	put(tick.Add(time.Hour), "2")
	w.join("fit")
	time.Sleep(4 * second)
	if !w.ran("digest@a", func(run jobs.Run) bool { return run.Scheduled.Equal(tick) && run.Param("value") == "1" }) {
		w.violated(accounted, "the tick that was due did not run as it was put")
	}
}

// putIsForgottenAtOnce loses a put before its replica's next heartbeat.
func putIsForgottenAtOnce(w *world) {
	r := w.begin(1, job{Job: scheduler.Job{Name: "digest", Each: stored}})[0]
	time.Sleep(w.dice.between(0, second))
	before := w.snapshot()
	must(r.PutSchedule(context.Background(), "digest", scheduler.Schedule{Key: "a", Schedule: []string{"@daily"}}))
	w.restore(before, 0)
	time.Sleep(6 * second)
	if !slices.ContainsFunc(w.ledger.Alerts(), func(a scheduler.Alert) bool { return strings.Contains(a.Reason, "stored schedules since") }) {
		w.violated(accounted, "nobody was told that a put may be undone")
	}
}

// manyFailAtOnce has a crowd of instances fail, beside a job that must not notice.
func manyFailAtOnce(w *world) {
	const crowd = 40
	w.maxRunning = 8
	failing := job{Job: scheduler.Job{Name: "digest", Each: stored}, work: func(jobs.Run) (time.Duration, bool) { return 7 * second, true }}
	r := w.begin(1, failing, ticker())[0]
	schedules := make([]scheduler.Schedule, crowd)
	for i := range schedules {
		schedules[i] = scheduler.Schedule{Key: strconv.Itoa(i), Schedule: []string{"@at " + w.server.now().Format(time.RFC3339)}}
	}
	if err := errors.Join(must(r.PutSchedules(context.Background(), "digest", schedules))...); err != nil {
		w.fail("%v", err)
	}
	for range 12 {
		w.wantTicksWithin(4 * second)
	}
	time.Sleep(30 * second)
	pages, told := 0, 0
	for _, alert := range w.ledger.Alerts() {
		pages, told = pages+1, told+max(alert.Count, 1)
	}
	if pages > 6 || told != crowd {
		w.violated(contained, "%d alerts tell of %d failures, of %d", pages, told, crowd)
	}
}

// pauseHoldsARetry pauses the job of a stored instance that has a retry waiting, and no more ticks.
func pauseHoldsARetry(w *world) {
	once := func(run jobs.Run) (time.Duration, bool) { return ms, run.Attempt == 1 }
	r := w.begin(2, job{Job: scheduler.Job{Name: "digest", Each: stored, Retries: 1, Backoff: 3 * second}, work: once})[0]
	must(r.PutSchedule(context.Background(), "digest", scheduler.Schedule{Key: "a", Schedule: []string{"@at " + w.server.now().Format(time.RFC3339)}}))
	time.Sleep(second)
	w.pause(r, "digest", 0)
	time.Sleep(5 * second)
	if len(w.witness.seen("digest@a")) != 1 || r.Resume(context.Background(), "digest") != nil {
		w.fail("the pause does not hold the retry")
	}
	if time.Sleep(2 * second); len(w.witness.seen("digest@a")) != 2 {
		w.violated(accounted, "the retry still waits after the pause")
	}
}

// hostIsForgotten has a replica die, miss ticks, and be forgotten once it is no longer listed.
func hostIsForgotten(w *world) {
	replicas := w.begin(2, job{Job: scheduler.Job{Name: "host", Each: onEach, LockTTL: 2 * second}, every: 2 * second})
	dead, r := replicas[0], replicas[1]
	w.crash(dead)
	time.Sleep(10 * second)
	status := must(r.Status(context.Background()))
	if !slices.ContainsFunc(w.history("host"), func(r scheduler.Run) bool { return r.Key == dead.name && r.Status == scheduler.RunMissed }) ||
		!slices.ContainsFunc(status.Blockers, func(b scheduler.Blocker) bool { return b.Kind == scheduler.BlockedByHost }) {
		w.violated(accounted, "nothing tells of the ticks of a replica that is down")
	}
	w.forget(r, dead.name)
	time.Sleep(2 * second)
	if status := must(r.Status(context.Background())); status.JobsTotal != 1 || len(status.Blockers) > 0 {
		w.violated(contained, "the instance outlasts its replica: %+v", status)
	}
	w.ledger.Allow("host", ledger.Removed)
	w.jobs = nil
}
