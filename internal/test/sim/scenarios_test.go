package sim

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/solocron/solocron/jobs"
	"github.com/solocron/solocron/scheduler"
)

// scenarios are stories that chance would tell too rarely. Each depends on one
// safeguard, which no other makes up for.
var scenarios = map[string]func(*world){
	"a put meets a tick that is due":          putMeetsADueTick,
	"a put is forgotten at once":              putIsForgottenAtOnce,
	"many instances fail at once":             manyFailAtOnce,
	"a job's pause holds an instance's retry": pauseHoldsARetry,
	"a replica with an instance is forgotten": hostIsForgotten,

	"a pool is crowded":                          poolIsCrowded,
	"stored instances share a pool":              storedInstancesShareAPool,
	"a pool's holder dies":                       poolHolderDies,
	"a pool's holder misses the roll call":       poolHolderMissesTheRollCall,
	"Redis forgets a pool's places":              placesAreForgotten,
	"the first in line cannot start":             firstInLineCannotStart,
	"replicas differ on a pool's limit":          replicasDifferOnALimit,
	"replicas die between a join's parents":      replicasDieBetweenParents,
	"Redis forgets that a join has fired":        joinIsForgotten,
	"a service is handed over":                   serviceIsHandedOver,
	"a service is no service on a dying replica": serviceIsDroppedInARollout,

	"a restart loses nothing": func(w *world) {
		w.begin(2, ticker())
		w.restart(3 * second)
		time.Sleep(1500 * ms)
		w.restart(second)
	},
	"calls are lost, late and repeated": func(w *world) {
		for _, r := range w.begin(3, ticker()) {
			w.impair(r, flaky, 15*second)
		}
		time.Sleep(15 * second)
	},
	"a run outlasts its first lease": func(w *world) {
		j := holder()
		j.LockTTL = 2 * second
		w.begin(3, j)
		time.Sleep(10 * second)
	},
	"a holder is cut off": func(w *world) {
		j := holder()
		j.work = lasting(j.LockTTL + 2*second)
		w.begin(2, j)
		w.impair(w.nextRun("holder"), dark, 12*second)
		time.Sleep(12 * second)
	},
	"jobs share a lock": func(w *world) {
		other := holder()
		other.Name, other.Lock, other.work = "other", "holder", lasting(2*second)
		w.begin(2, holder(), other)
		time.Sleep(10 * second)
	},
	"a holder with a cleanup dies": func(w *world) {
		w.cleans = true
		w.begin(2, holder())
		w.crash(w.nextRun("holder"))
	},
	"a run that was cut short is forgotten": func(w *world) {
		w.cleans = true
		j := holder()
		j.every, j.work = 10*second, lasting(3*second)
		w.sleepUntilTick(j.every, second)
		w.begin(3, j)
		before := w.snapshot()
		w.crash(w.nextRun("holder"))
		w.restore(before, 0)
	},
	"an old snapshot": func(w *world) {
		w.begin(2, ticker())
		w.restore(w.forgettable(3*second), 0)
	},
	"a newcomer writes first to an old snapshot": func(w *world) {
		old := w.begin(1, ticker())[0]
		w.restore(w.forgettable(3*second), 0)
		w.impair(old, cut, 1200*ms)
		w.join()
		time.Sleep(3 * second)
	},
	"a restart comes before the proof of a loss": func(w *world) {
		old := w.begin(1, ticker())[0]
		w.restore(w.forgettable(3*second), 0)
		w.impair(old, cut, 1200*ms)
		w.join()
		time.Sleep(500 * ms)
		w.restart(0)
		time.Sleep(3 * second)
	},
	"a restart comes after the proof of a loss": func(w *world) {
		w.begin(1, ticker())
		w.restore(w.forgettable(3*second), 0)
		time.Sleep(1200 * ms)
		w.restart(0)
	},
	"the first to return knows of nobody else": func(w *world) {
		first := w.begin(1, ticker())[0]
		w.impair(first, cut, forever)
		time.Sleep(10 * ms)
		before := w.snapshot()
		other := w.join()
		time.Sleep(5 * second)
		w.restore(before, 0)
		w.heal(first)
		w.impair(other, cut, 1500*ms)
		time.Sleep(3 * second)
	},
	"an empty Redis looks like a first start": func(w *world) {
		old := w.begin(1, holder())[0]
		w.wipe(0)
		w.impair(old, cut, 1500*ms)
		w.join()
		time.Sleep(4 * second)
	},
	"the only one to know of a run dies": func(w *world) {
		j := ticker()
		j.every = 5 * second
		w.begin(2, j)
		time.Sleep(second)
		w.sleepUntilTick(j.every, -time.Microsecond)
		before := w.snapshot()
		w.crash(w.nextRun("ticker"))
		w.restore(before, 0)
	},
	"the clock is a day ahead for a moment":             clockStepsFor3s(day),
	"the clock is 40 days ahead for a moment":           clockStepsFor3s(40 * day),
	"the clock is a day behind for a moment":            clockStepsFor3s(-day),
	"the clock steps for good":                          clockStepsForGood,
	"a replica misses two epochs, and nothing is lost":  replicaMissesTwoEpochs,
	"a holder is cut off as the clock steps":            holderIsCutOffAsTheClockSteps,
	"a holder dies while the clock is ahead":            holderDiesWhileTheClockIsAhead,
	"a dead replica had a long TTL":                     deadReplicaHadALongTTL,
	"a dead holder is forgotten":                        deadHolderIsForgotten,
	"a forgotten replica was alone in knowing of a run": forgottenReplicaWasAloneInKnowingOfARun,
	"a power cut":                            powerCut(false),
	"a power cut on a durable Redis":         powerCut(true),
	"a durable Redis loses writes after all": durableRedisLosesWritesAfterAll,

	"the only replica of a job dies while the clock is ahead": func(w *world) {
		j, sharer := holder(), ticker()
		j.work, sharer.Lock = lasting(time.Minute), j.Name
		w.begin(1, j)
		w.drifted = true
		w.begin(1, sharer)
		w.stepClock(day)
		time.Sleep(longestTTL)
		w.crash(w.replicas[0])
		w.stepClock(-day)
	},

	"a holder misses the roll call":                      func(w *world) { silentHolder(w, 0, func() {}) },
	"a holder is silent long before the roll call":       func(w *world) { silentHolder(w, 4500*ms, func() {}) },
	"a holder misses a roll call that a restart reopens": func(w *world) { silentHolder(w, 0, func() { w.restart(0) }) },
	"a holder misses two losses":                         func(w *world) { silentHolder(w, 0, w.flush) },
	"a holder renews but cannot beat": func(w *world) {
		j := holder()
		j.LockTTL, j.work = 6*second, lasting(16*second)
		w.begin(2, j)
		r := w.nextRun("holder")
		w.impair(r, choked, forever)
		time.Sleep(10100 * ms)
		w.impair(r, dark, 8*second)
		w.flush()
		time.Sleep(8 * second)
	},
	"a silent holder has a longer lease than the config gives": func(w *world) {
		both := w.begin(2, holder())
		r := w.nextRun("holder")
		w.shortenLeases(both[0])
		w.shortenLeases(both[1])
		time.Sleep(1500 * ms)
		w.impair(r, dark, 10*second)
		w.flush()
		time.Sleep(10 * second)
	},
	"a holder renews but cannot answer, and the others name another lock": func(w *world) {
		j := holder()
		j.LockTTL = 2 * second
		w.begin(2, j)
		r := w.nextRun("holder")
		j.Lock, w.drifted = "another", true
		for _, other := range w.live() {
			if other != r {
				w.load(other, j)
			}
		}
		time.Sleep(1500 * ms)
		w.impair(r, choked, 8*second)
		w.flush()
		time.Sleep(8 * second)
	},
	"the first choice dies while a job is held back": func(w *world) {
		j := ticker()
		j.every, j.LockTTL = time.Minute, longestTTL
		w.sleepUntilTick(j.every, 55*second)
		all := w.begin(3, j, idler()) // Every job is looked at when the longest wait ends, so that is put far off.
		w.crash(all[0])
		w.flush()
		time.Sleep(4 * second)
		w.crash(all[1])
		w.nextRun("ticker")
	},
	"a newcomer takes a run and falls silent": func(w *world) {
		j := holder()
		j.RunOn = map[string]string{"able": "yes"}
		w.noHints.Store(true)
		w.begin(1, j)
		time.Sleep(w.dice.between(second, 2*second))
		w.join("able")
		w.impair(w.nextRun("holder"), dark, 12*second)
		w.flush()
		w.join("able")
		time.Sleep(12 * second)
	},
	// The grant is not dropped, and need not be: its run is put back before the check-in.
	"a grant arrives after a renewal has heard of a loss": func(w *world) {
		renewing, j := holder(), ticker()
		renewing.every, renewing.LockTTL, renewing.work = 0, 2*second, lasting(15*second)
		j.every, j.LockTTL, j.work = 5*second, longestTTL, lasting(4*second)
		r := w.begin(1, renewing, j)[0]
		w.trigger(r, "holder")
		w.nextRun("holder")
		w.sleepUntilTick(j.every, -ms)
		w.impair(r, slow, 100*ms)
		time.Sleep(100 * ms)
		w.impair(r, frozen, 850*ms) // only the claim's reply is sent meanwhile
		time.Sleep(60 * ms)
		w.heal(r)
		w.flush()
		w.join()
		time.Sleep(8 * second)
	},
	"a finish is forgotten after its retry has run": func(w *world) {
		j := job{Job: scheduler.Job{Name: "failing", Retries: 1, Backoff: -1}}
		j.work = func(jobs.Run) (time.Duration, bool) { return 100 * ms, true }
		w.trigger(w.begin(2, j)[0], "failing")
		r := w.nextRun("failing")
		before := w.snapshot()
		time.Sleep(99 * ms)
		w.impair(r, deaf, 3*second)
		time.Sleep(3 * second)
		w.restore(before, 0)
		time.Sleep(5 * second)
	},
	"a queued run is forgotten, and the next is put back twice": func(w *world) {
		j := job{Job: scheduler.Job{Name: "queue", Overlap: scheduler.OverlapQueue, LockTTL: longestTTL}, work: lasting(4 * second)}
		r := w.begin(1, j)[0]
		for range 3 {
			w.trigger(r, "queue")
			time.Sleep(100 * ms)
		}
		before := w.snapshot()
		w.nextRun("queue")
		w.nextRun("queue")
		w.restore(before, 0)
		time.Sleep(1500 * ms)
		w.restart(0)
		time.Sleep(6 * second)
	},
	"a trigger is sent again after its run is forgotten": func(w *world) {
		r := w.begin(1, job{Job: scheduler.Job{Name: "manual"}})[0]
		r.link.setTrap(`"cause":"manual"`)
		w.trigger(r, "manual")
		w.nextRun("manual")
		time.Sleep(100 * ms)
		w.flush()
		time.Sleep(6 * second)
	},
	"a newcomer is the first to see a job after a loss": func(w *world) {
		w.begin(1, ticker())
		w.server.stop()
		w.flush()
		time.Sleep(3 * second)
		for range 3 {
			w.join()
		}
		w.restart(0)
		time.Sleep(3 * second)
	},
	"each call of a check-in arrives twice": func(w *world) {
		j := ticker()
		j.LockTTL = longestTTL
		w.begin(2, holder(), j)
		w.impair(w.nextRun("holder"), echoing, longestTTL)
		w.flush()
		w.wantTicksWithin(5 * second)
	},
	"a newcomer with other jobs is held back after a loss": func(w *world) {
		j := ticker()
		j.CatchUp, j.LockTTL = scheduler.CatchUpLatest, longestTTL
		both := w.begin(2, j)
		w.crash(both[0])
		w.flush()
		time.Sleep(3 * second)
		w.leave(both[1])
		w.shortenLeases(w.join())
		w.nextRun("ticker")
	},
	"a pause outlives a loss": func(w *world) {
		w.pause(w.begin(2, ticker())[0], "ticker", 10*second)
		time.Sleep(1500 * ms)
		runs := len(w.witness.seen("ticker"))
		w.flush()
		time.Sleep(8 * second)
		if len(w.witness.seen("ticker")) > runs {
			w.violated("a pause holds", "ticker ran")
		}
	},
	"a tick comes during every call": func(w *world) {
		set := []job{{Job: scheduler.Job{Name: "parent", Then: []string{"child"}}}, {Job: scheduler.Job{Name: "child"}}}
		for i := range 20 {
			set = append(set, job{Job: scheduler.Job{Name: fmt.Sprint("tick", i), Jitter: second}, every: second})
		}
		r := w.begin(1, set...)[0]
		w.impair(r, slow, forever)
		w.trigger(r, "parent")
		w.nextRun("child")
	},
	"a tick is forgotten after its jitter has grown": func(w *world) {
		r := w.begin(1, punctual())[0]
		w.nextRun("punctual")
		w.load(r, jittered())
		time.Sleep(100 * ms)
		w.flush()
		w.nextRun("punctual")
	},
	"a tick is forgotten after the replica with less jitter has left": func(w *world) {
		both := w.begin(2, punctual())
		w.load(both[1], jittered())
		w.nextRun("punctual")
		w.leave(both[0])
		time.Sleep(100 * ms)
		w.jobs = []job{jittered()}
		w.join()
		time.Sleep(100 * ms)
		w.flush()
		w.nextRun("punctual")
	},
	"a retry comes due while only a replica without the job is in touch": func(w *world) {
		failing := job{Job: scheduler.Job{Name: "failing", Retries: 1, Backoff: 4 * second}}
		failing.work = func(jobs.Run) (time.Duration, bool) { return ms, true }
		w.begin(1)
		w.drifted = true
		owners := w.begin(2, failing)[1:]
		w.trigger(owners[0], "failing")
		first := w.nextRun("failing")
		time.Sleep(100 * ms)
		w.crash(first)
		for _, r := range owners {
			if r != first {
				w.impair(r, cut, 10*second)
			}
		}
		time.Sleep(10 * second)
		w.nextRun("failing")
		w.load(w.replicas[0], failing)
	},
	"runs outlive an empty restart": func(w *world) { runsOn(w, func() { w.wipe(3 * second) }) },
	"runs outlive an old snapshot":  func(w *world) { runsOn(w, func() { w.restore(w.forgettable(second), 3*second) }) },
	"runs outlive FLUSHALL":         func(w *world) { runsOn(w, w.flush) },
}

func TestScenarios(t *testing.T) {
	for name, story := range scenarios {
		for seed := range scenarioSeeds {
			verify(t, fmt.Sprint(name, "/", seed), seed, story)
		}
	}
}

// ticker runs each tick that it can, so any that Redis forgets would run again.
func ticker() job {
	return job{Job: scheduler.Job{Name: "ticker", CatchUp: scheduler.CatchUpAll, LockTTL: 2 * second}, every: second}
}

// holder nearly always holds its lock, and starts again as soon as it can.
func holder() job {
	j := scheduler.Job{Name: "holder", LockTTL: 10 * second, StopGrace: 3 * second}
	return job{Job: j, every: second, work: lasting(10 * second)}
}

func punctual() job {
	return job{Job: scheduler.Job{Name: "punctual", LockTTL: 2 * second}, every: 10 * second}
}

func jittered() job {
	j := punctual()
	j.Jitter = j.every
	return j
}

func lasting(d time.Duration) func(jobs.Run) (time.Duration, bool) {
	return func(jobs.Run) (time.Duration, bool) { return d, false }
}

// silentHolder cuts a holder off, empties Redis after a delay, and does
// something more once the other replica has answered the roll call.
func silentHolder(w *world, delay time.Duration, then func()) {
	w.begin(2, holder())
	w.impair(w.nextRun("holder"), dark, 12*second)
	time.Sleep(delay)
	w.flush()
	time.Sleep(1500 * ms)
	then()
	time.Sleep(10 * second)
}

// runsOn checks that a loss with an outage of under 0.4 TTL stops no run, and
// that ticks start again within four seconds.
func runsOn(w *world, lose func()) {
	w.begin(3, holder(), ticker())
	w.nextRun("holder")
	time.Sleep(w.dice.between(0, 3*second))
	lose()
	w.wantTicksWithin(4 * second)
	time.Sleep(8 * second)
	w.wantRunsUnharmed("holder")
}

// wantTicksWithin lets some time pass, in which ticker must start.
func (w *world) wantTicksWithin(d time.Duration) {
	ticks := len(w.witness.seen("ticker"))
	time.Sleep(d)
	if len(w.witness.seen("ticker")) == ticks {
		w.violated("all resumes", "no tick has started within %v", d)
	}
}

// forgettable takes a snapshot, and lets it grow old.
func (w *world) forgettable(age time.Duration) snapshot {
	defer time.Sleep(age)
	return w.snapshot()
}

// nextRun waits for a job's next run to start, and returns its replica.
func (w *world) nextRun(job string) *replica {
	before := len(w.witness.seen(job))
	for range recovery / ms {
		time.Sleep(ms)
		if seen := w.witness.seen(job); len(seen) > before {
			return w.replicas[slices.IndexFunc(w.replicas, func(r *replica) bool { return r.name == seen[before].Replica })]
		}
	}
	w.violated("all resumes", "%s does not start", job)
	return w.replicas[0]
}

func (w *world) sleepUntilTick(every, offset time.Duration) {
	now := w.server.now()
	time.Sleep(now.Truncate(every).Add(every + offset).Sub(now))
}
