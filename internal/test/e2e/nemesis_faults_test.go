//go:build linux

package e2e

import (
	"slices"
	"syscall"
	"time"

	"github.com/solocron/solocron/internal/test/ledger"
)

// harm does something to a replica, and returns what undoes it.
func (n *nemesis) harm(r *Replica) (heal func()) {
	restart := func() {
		r.Wait()
		if n.mixed {
			r.Version = pick(n, Today, Released)
		}
		r.Start()
	}
	type fault struct {
		kind       string
		harm, heal func()
	}
	f := pick(n,
		fault{"kill", r.Kill, restart},
		fault{"shutdown", func() { r.Signal(syscall.SIGTERM) }, restart},
		fault{"freeze", r.Freeze, r.Thaw},
		fault{"cut", r.Proxy.Cut, r.Proxy.Heal},
		fault{"blackhole", r.Proxy.Blackhole, r.Proxy.Heal},
		fault{"replies dropped", r.Proxy.DropReplies, r.Proxy.Heal},
		fault{"replies lost", func() { r.Proxy.LoseReplies(1 + n.rand.IntN(10)) }, r.Proxy.Heal},
		fault{"replies delayed", func() { r.Proxy.Delay(n.upTo(shortTTL / 2)) }, r.Proxy.Heal},
		fault{"clock step", func() { r.Skew(pick(n, -time.Hour, -1300*time.Millisecond, 20*time.Millisecond, 5*time.Minute)) }, func() {}},
	)
	n.note(f.kind, "replica "+r.Name)
	f.harm()
	return f.heal
}

// harmLink does something to the links of the job over SSH, and returns what undoes it.
func (n *nemesis) harmLink() (heal func()) {
	proxy := n.farSide.Proxy
	switch n.rand.IntN(3) {
	case 0:
		n.note("link cut", "sshd")
		proxy.Cut()
	case 1:
		n.note("link stalled", "sshd")
		proxy.Blackhole()
	default:
		n.note("link slow", "sshd")
		proxy.Delay(n.upTo(shortTTL / 2))
	}
	return proxy.Heal
}

// suspend removes or disables a job, whatever it is doing, and returns what brings it back.
func (n *nemesis) suspend() (restore func()) {
	job := pick(n, targets[2], targets[3], parent, child)
	n.accountFor(job)
	jobs := slices.Clone(n.c.Jobs)
	i := slices.IndexFunc(jobs, func(j Job) bool { return j.Name == job.Name })
	n.ledger.Allow(job.Name, ledger.Disabled)
	if job.Name == child.Name || n.rand.IntN(2) == 0 { // a config is not valid without its parent's child
		n.note("job disabled", job.Name)
		jobs[i].Enabled = new(false)
	} else {
		n.note("job removed", job.Name)
		n.ledger.Allow(job.Name, ledger.Removed, ledger.Absent)
		jobs = slices.Delete(jobs, i, i+1)
	}
	n.load(jobs)
	return func() {
		n.note("job back", job.Name)
		n.load(n.c.Jobs)
		if job.Schedule == everySecond {
			n.resync(time.Now(), job)
		}
	}
}

// load changes each replica's file, which it then reloads by itself.
func (n *nemesis) load(jobs []Job) {
	for _, r := range n.c.Replicas {
		r.Jobs = jobs
		r.WriteConfig()
	}
}

// A blow is a fault of Redis. It is prepared while all is well and struck while
// replicas are harmed. Its aftermath comes once they are healed.
type blow struct {
	// audit says that the blow may take records with it, which must be checked first.
	audit   bool
	prepare func() (strike func() (aftermath func()))
}

func (n *nemesis) pickBlow() blow {
	unprepared := func(strike func() func()) blow { return blow{prepare: func() func() func() { return strike }} }
	switch roll := n.rand.IntN(10); {
	case roll < 4 && n.fsync == "":
		return blow{audit: true, prepare: n.prepareLoss}
	case roll < 4:
		return unprepared(n.cutPower)
	case roll < 6 && !n.mixed:
		return unprepared(n.stepClock)
	default:
		return unprepared(n.disturbRedis)
	}
}

func nothing() {}

func (n *nemesis) prepareLoss() (strike func() func()) {
	lost := pick(n, losses...)
	forget := lost.prepare(n.c, n.server)
	return func() func() {
		n.upset(func() {
			n.note(lost.name, "Redis")
			n.server = forget()
			if n.rand.IntN(4) == 0 {
				time.Sleep(n.upTo(2 * time.Second))
				n.note("FLUSHALL in a roll call", "Redis")
				n.server.Do("FLUSHALL")
				lost.keepsPast = false
			}
		})
		if lost.keepsPast {
			return nothing
		}
		n.ledger.WriteOff()
		struck := time.Now()
		return func() { n.resync(struck, n.targets...) }
	}
}

// cutPower kills Redis and every replica together. Under everysec the last second
// of writes goes too. Under no, the machine's cache outlives the processes.
func (n *nemesis) cutPower() (aftermath func()) {
	dropUnsynced := nothing
	if n.fsync == "everysec" {
		dropUnsynced = n.server.MarkLog()
		time.Sleep(n.upTo(time.Second))
	}
	n.upset(func() {
		n.note("power cut under appendfsync "+n.fsync, "everything")
		n.server.Kill()
		for _, r := range n.c.Replicas {
			r.Kill()
		}
		dropUnsynced()
		time.Sleep(n.upTo(2 * shortTTL))
		n.server.Restart()
		n.spared.Start().AwaitReady()
	})
	return nothing
}

// stepClock steps Redis's clock, and back in the aftermath. As the promises
// require, a replica that runs notices each step before another starts.
func (n *nemesis) stepClock() (aftermath func()) {
	step := func(to time.Duration) {
		n.upset(func() {
			n.server.Skew(to)
			n.c.AwaitTick(bystander.Name, time.Now())
		})
	}
	by, kind := pick(n, 20*time.Second, 24*time.Hour, 40*24*time.Hour), "Redis's clock ahead"
	if n.rand.IntN(2) == 0 {
		by, kind = -by, "Redis's clock back"
	}
	n.note(kind, "Redis, by "+by.String())
	step(by)
	return func() {
		n.awaitReady()
		step(0)
	}
}

// disturbRedis may make Redis unusable for a while, and loses none of its data.
func (n *nemesis) disturbRedis() (aftermath func()) {
	pause := n.upTo(shortTTL * 4 / 3)
	switch n.rand.IntN(5) {
	case 0:
		n.note("Redis frozen", "Redis")
		n.upset(func() {
			n.server.Freeze()
			time.Sleep(pause)
			n.server.Thaw()
		})
	case 1:
		n.note("out of memory", "Redis")
		n.upset(func() {
			n.server.Do("CONFIG", "SET", "maxmemory", "1")
			time.Sleep(pause)
			n.server.Do("CONFIG", "SET", "maxmemory", "0")
		})
	case 2:
		n.note("scripts flushed", "Redis")
		n.server.Do("SCRIPT", "FLUSH")
	}
	return nothing
}
