package sim

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/solocron/solocron/jobs"
	"github.com/solocron/solocron/scheduler"
)

// These stories have pools, jobs that need others, and services.

const (
	withinLimit = "never more than a pool's limit"
	joinsOnce   = "a join fires once"
	keptRunning = "a service is kept running"
)

const needsWindow = 7 * second

var always = []string{"@always"}

func (j job) isService() bool { return slices.Equal(j.Schedule, always) }

func TestRandomRelations(t *testing.T) {
	for seed := *firstSeed; seed < *firstSeed+max(*seeds/2, 1); seed++ {
		verify(t, strconv.FormatUint(seed, 10), seed, func(w *world) {
			w.poolLimit = pick(w.dice, 1, 2, 2)
			randomStory(w)
		})
	}
}

// withRelations puts the random jobs in a pool, and adds jobs that depend on them.
func withRelations(d *dice, set []job, limit int) []job {
	for i := range set {
		if set[i].Pool = (scheduler.Pool{Name: "heavy", Limit: limit}); set[i].Name == "slow" {
			set[i].OnFailure = []string{"ticket"}
		}
	}
	work := d.split()
	brief := func(jobs.Run) (time.Duration, bool) { return work.mostlyShort(2 * second), work.chance(0.2) }
	long := func(jobs.Run) (time.Duration, bool) { return work.mostlyShort(10 * second), work.chance(0.5) }
	settings := scheduler.Job{LockTTL: 2 * second, Retries: 1, Backoff: 300 * ms}
	join, report, ticket, service := settings, settings, settings, settings
	join.Name, join.Needs, join.Overlap = "join", []string{"quick", "slow"}, pick(d, scheduler.OverlapSkip, scheduler.OverlapQueue)
	report.Name, report.Needs, report.CatchUpWindow = "report", []string{"quick", "child"}, needsWindow
	report.CatchUp = pick(d, scheduler.CatchUpLatest, scheduler.CatchUpAll)
	ticket.Name, service.Name, service.Schedule = "ticket", "service", always
	return append(set, job{Job: join, work: brief}, job{Job: report, every: 6 * second, work: brief}, job{Job: ticket, work: brief}, job{Job: service, work: long})
}

// checkPool holds a run that starts to the limit of its pool.
func (w *witness) checkPool(s *sighting) {
	others := slices.DeleteFunc(slices.Clone(w.runs), func(o *sighting) bool { return o.over || o.pool.Name != s.pool.Name })
	if s.pool.Name != "" && len(others) >= s.pool.Limit {
		w.world.violated(withinLimit, "%v starts beside %v", s, others)
	}
}

// checkParents holds a run that starts to the runs that it follows.
func (w *witness) checkParents(s *sighting) {
	if s.Parent == nil || s.Parent.Status != string(scheduler.RunSucceeded) {
		return
	}
	for _, id := range s.Parent.IDs {
		if !slices.ContainsFunc(w.runs, func(o *sighting) bool { return o.ID == id && o.whole && o.err == nil }) {
			w.world.violated(joinsOnce, "%v follows %s, which has not succeeded", s, id)
		}
		for _, o := range w.runs {
			if o.Job == s.Job && o.IdempotencyKey != s.IdempotencyKey && o.Parent != nil && slices.Contains(o.Parent.IDs, id) {
				w.world.violated(joinsOnce, "%v and %v both follow %s", s, o, id)
			}
		}
	}
}

// auditRelations checks that services and joins go on, and that each failure was followed.
func (w *world) auditRelations(calm time.Time) {
	for _, j := range w.jobs {
		switch {
		case j.isService():
			// Its last restart may have a long backoff.
			w.await(keptRunning, j.Name+" runs", 6*time.Minute, func() bool { return w.running(j.Name) != nil })
		case len(j.Needs) > 0 && w.poolLimit > 0:
			w.await("all resumes", j.Name+" runs again", recovery, func() bool {
				return w.ran(j.Name, func(run jobs.Run) bool { return run.Scheduled.After(calm) })
			})
		case len(j.OnFailure) > 0 && !w.lossy:
			w.auditFailures(j)
		}
	}
}

func (w *world) auditFailures(j job) {
	for _, r := range w.history(j.Name) {
		if r.Status != scheduler.RunFailed || r.RetryID != "" || r.Cause == scheduler.CauseCleanup {
			continue
		}
		w.await(accounted, "the failure of "+r.ID+" is followed", recovery, func() bool {
			return slices.ContainsFunc(w.history(j.OnFailure[0]), func(o scheduler.Run) bool { return o.Parent != nil && (*o.Parent)[0] == r.ID })
		})
	}
}

// await holds a promise broken unless something comes true in time.
func (w *world) await(promise, what string, limit time.Duration, done func() bool) {
	for deadline := time.Now().Add(limit); !done(); time.Sleep(min(limit/100, 100*ms)) {
		if time.Now().After(deadline) {
			w.violated(promise, "not within %v: %s", limit, what)
			return
		}
	}
}

// running returns the replica on which a job executes, or nil.
func (w *world) running(name string) *replica {
	for _, s := range w.witness.seen(name) {
		if !s.over {
			return w.replicas[slices.IndexFunc(w.replicas, func(r *replica) bool { return r.name == s.Replica })]
		}
	}
	return nil
}

// pooled has no schedule, and takes a place in a pool for a time.
func pooled(name string, limit int, ttl, length time.Duration) job {
	return job{Job: scheduler.Job{Name: name, LockTTL: ttl, Pool: scheduler.Pool{Name: "heavy", Limit: limit}}, work: lasting(length)}
}

func (w *world) wantRun(name string, within time.Duration) {
	w.await("all resumes", name+" starts", within, func() bool { return len(w.witness.seen(name)) > 0 })
}

// poolIsCrowded has runs outlast their TTL and their timeout's worth of waiting, and come in another order than their names'.
func poolIsCrowded(w *world) {
	const crowd, length = 6, 3 * second
	var set []job
	for i := range crowd {
		set = append(set, pooled(fmt.Sprint("job", crowd-i), 2, 2*second, length))
		set[i].Timeout = length + second
	}
	replicas := w.begin(3, set...)
	for _, j := range set {
		w.trigger(pick(w.dice, replicas...), j.Name)
		time.Sleep(300 * ms)
	}
	time.Sleep(crowd / 2 * length)
	for i, j := range set[2:] {
		seen, before := w.witness.seen(j.Name), w.witness.seen(set[i].Name)
		if len(seen) != 1 || len(before) != 1 || seen[0].at.Sub(before[0].at.Add(length)).Abs() > 100*ms {
			w.violated("first come, first served", "%s did not take the place of %s at once", j.Name, set[i].Name)
		} else if r := w.history(j.Name)[0]; r.Status != scheduler.RunSucceeded || r.WaitedSeconds < 2 {
			w.violated(accounted, "the record of a run that waited is %+v", r)
		}
	}
}

func storedInstancesShareAPool(w *world) {
	const crowd = 12
	j := pooled("digest", 2, 2*second, second)
	j.Each = stored
	r := w.begin(3, j)[0]
	schedules := make([]scheduler.Schedule, crowd)
	for i := range schedules {
		schedules[i] = scheduler.Schedule{Key: strconv.Itoa(i), Schedule: []string{"@at " + w.server.now().Add(second).Format(time.RFC3339)}}
	}
	if err := errors.Join(must(r.PutSchedules(context.Background(), "digest", schedules))...); err != nil {
		w.fail("%v", err)
	}
	time.Sleep((crowd/2 + 1) * second)
	for _, s := range schedules {
		w.wantRun("digest@"+s.Key, 100*ms)
	}
}

func poolHolderDies(w *world) {
	const ttl = 4 * second
	r := w.begin(3, pooled("first", 1, ttl, day), pooled("second", 1, ttl, ms))[0]
	w.trigger(r, "first")
	holder := w.nextRun("first")
	w.trigger(r, "second")
	time.Sleep(w.dice.between(second, 5*second))
	w.crash(holder)
	w.wantRun("second", ttl+second)
}

// eager ticks each second in a pool of one, with a short TTL.
func eager() job {
	j := pooled("eager", 1, second, ms)
	j.every = second
	return j
}

func poolHolderMissesTheRollCall(w *world) {
	w.trigger(w.begin(2, pooled("holder", 1, 10*second, 9*second), eager())[0], "holder")
	w.impair(w.nextRun("holder"), dark, 12*second)
	w.flush()
	time.Sleep(12 * second)
}

func placesAreForgotten(w *world) {
	w.trigger(w.begin(2, pooled("holder", 1, 30*second, 9*second), eager())[0], "holder")
	w.nextRun("holder")
	w.flush()
	time.Sleep(10 * second)
}

func firstInLineCannotStart(w *world) {
	picky := pooled("picky", 1, 2*second, ms)
	picky.RunOn = map[string]string{"fit": "yes"}
	r := w.begin(1, pooled("holder", 1, 2*second, 3*second), picky, pooled("last", 1, 2*second, ms))[0]
	fit := w.join("fit")
	time.Sleep(2500 * ms)
	for _, name := range []string{"holder", "picky", "last"} {
		w.trigger(r, name)
		time.Sleep(300 * ms)
	}
	w.crash(fit)
	w.wantRun("last", 8*second)
	w.join("fit")
	w.wantRun("picky", 4*second)
}

// replicasDifferOnALimit has all runs start on the replica that has the higher limit.
func replicasDifferOnALimit(w *world) {
	withLimit := func(limit int) []job {
		return each([]string{"a", "b"}, func(name string) job {
			j := pooled(name, limit, 2*second, 2*second)
			j.RunOn = map[string]string{"fit": "yes"}
			return j
		})
	}
	r := w.begin(1, withLimit(1)...)[0]
	w.load(w.join("fit"), withLimit(2)...)
	w.drifted = true
	time.Sleep(3 * second)
	w.trigger(r, "a")
	w.trigger(r, "b")
	if time.Sleep(1500 * ms); len(w.witness.seen("a"))+len(w.witness.seen("b")) != 1 {
		w.violated(withinLimit, "not just one run has started")
	}
}

func joined() []job {
	return each([]scheduler.Job{{Name: "orders"}, {Name: "users"}, {Name: "report", Needs: []string{"orders", "users"}}}, func(j scheduler.Job) job {
		j.LockTTL = 2 * second
		return job{Job: j}
	})
}

// runNow triggers a job, and leaves time for its run and for any that follow.
func (w *world) runNow(name string) {
	w.trigger(w.live()[0], name)
	time.Sleep(1500 * ms)
}

func replicasDieBetweenParents(w *world) {
	w.begin(2, joined()...)
	for _, parent := range []string{"orders", "users", "users"} {
		w.runNow(parent)
		for _, r := range w.live() {
			w.crash(r)
		}
		w.join()
		time.Sleep(3 * second)
	}
	if seen := w.witness.seen("report"); len(seen) != 1 {
		w.violated(joinsOnce, "it fired %d times", len(seen))
	}
}

func joinIsForgotten(w *world) {
	w.begin(2, joined()...)
	w.runNow("users")
	before := w.snapshot()
	w.runNow("orders")
	w.restore(before, 0)
	time.Sleep(4 * second)
	w.runNow("orders")
	if records := w.history("report"); len(records) != 1 || records[0].Status != scheduler.RunUnknown {
		w.violated(accounted, "the join that is in doubt has the records %+v", records)
	}
}

func consumer() job {
	return job{Job: scheduler.Job{Name: "consumer", Schedule: always, LockTTL: 4 * second, StopGrace: 100 * ms}}
}

func serviceIsHandedOver(w *world) {
	j := consumer()
	w.begin(4, j)
	runsElsewhere := func(old *replica, within time.Duration) {
		w.await(keptRunning, "it has left "+old.name, within, func() bool { return w.running(j.Name) != nil && w.running(j.Name) != old })
		time.Sleep(w.dice.between(0, 2*j.LockTTL))
	}
	runsElsewhere(&replica{}, second)
	for _, end := range []struct {
		by     func(*replica)
		within time.Duration
	}{{w.leave, j.StopGrace + second}, {w.crash, j.LockTTL + second}, {w.leave, j.StopGrace + second}} {
		if holder := w.running(j.Name); holder != nil {
			end.by(holder)
			runsElsewhere(holder, end.within)
		}
	}
}

// serviceIsDroppedInARollout has the holder reload with the job as one that is only triggered, and die.
func serviceIsDroppedInARollout(w *world) {
	j := consumer()
	w.begin(2, j)
	time.Sleep(second)
	holder, plain := w.running(j.Name), j
	plain.Schedule, w.drifted = nil, true
	w.load(holder, plain)
	time.Sleep(second)
	w.crash(holder)
	w.await(keptRunning, "it runs again", 3*second, func() bool { return w.running(j.Name) != nil })
}
