package metrics

import (
	"context"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"golang.org/x/sync/singleflight"

	"github.com/solocron/solocron/scheduler"
)

// scrapeTimeout is half of Prometheus's default scrape timeout.
const scrapeTimeout = 5 * time.Second

var (
	redisUp  = desc("solocron_redis_up", "1 if Redis answered this scrape."+perReplica)
	complete = desc("solocron_scrape_complete", "1 if this scrape read every job and lock in time."+perReplica)

	redisWarnings = desc("solocron_redis_warnings", "Warnings about Redis and clocks; /status names them."+clusterWide)
	replicas      = desc("solocron_replicas", "Replicas that are live, draining or silent."+clusterWide, "state")
	drift         = desc("solocron_config_drift", "1 if live replicas have different jobs."+clusterWide)
	paused        = desc("solocron_paused", "1 while all jobs are paused."+clusterWide)
	locksHeld     = desc("solocron_locks_held", "Locks held, by runs and by programs."+clusterWide)

	poolLimit   = desc("solocron_pool_limit", "The places that a pool has."+clusterWide, "pool")
	poolRunning = desc("solocron_pool_running", "The places in a pool that runs hold."+clusterWide, "pool")

	blockers     = desc("solocron_blockers", "Things that hold work up; /status names them, with the way out."+clusterWide)
	blockedJobs  = desc("solocron_blocked_jobs", "The most jobs that a blocker of this kind holds up, while there is one."+clusterWide, "kind")
	blockedSince = desc("solocron_blocked_since_timestamp_seconds", "When the oldest blocker of this kind began."+clusterWide, "kind")

	jobState = desc("solocron_job_state", "1, for the state that the job is in."+clusterWide, jobLabel, "state")
	nextTick = desc("solocron_job_next_tick_timestamp_seconds", "The job's next tick."+clusterWide, jobLabel)
	lastOK   = desc("solocron_job_last_success_timestamp_seconds", "When the job last succeeded."+clusterWide, jobLabel)
	failing  = desc("solocron_job_failing",
		"1 if the job's latest run failed, timed out, was lost or was interrupted, with no retry to follow, or a service has not recovered."+clusterWide, jobLabel)
	lastTook = desc("solocron_job_last_duration_seconds", "How long the job's latest run took."+clusterWide, jobLabel)
	expected = desc("solocron_job_expect_success_every_seconds", "The job's expect_success_every, if it has one."+clusterWide, jobLabel)
	okDue    = desc("solocron_job_success_due_timestamp_seconds", "When the job's expect_success_every runs out."+clusterWide, jobLabel)
	lockedAt = desc("solocron_job_lock_acquired_timestamp_seconds", "Since when the job's lock is held, if it is."+clusterWide, jobLabel)
)

// cluster reads the gauges that all replicas share.
type cluster struct {
	s *scheduler.Scheduler
	// reading keeps to one read at a time, however many scrape, and however
	// long a Redis client that ignores deadlines makes that read last.
	reading singleflight.Group
}

func (*cluster) describe(ch chan<- *prometheus.Desc) {
	for _, d := range []*prometheus.Desc{
		redisUp, complete, redisWarnings, replicas, drift, paused, locksHeld, poolLimit, poolRunning, blockers, blockedJobs, blockedSince,
		jobState, nextTick, lastOK, failing, lastTook, expected, okDue, lockedAt,
	} {
		ch <- d
	}
}

// A snapshot is as much of the cluster as could be read.
type snapshot struct {
	metrics           []prometheus.Metric
	redisUp, complete bool
}

func (c *cluster) collect(ch chan<- prometheus.Metric) {
	var snap snapshot
	select {
	case result := <-c.reading.DoChan("", func() (any, error) { return c.read(), nil }):
		snap = result.Val.(snapshot)
	case <-time.After(scrapeTimeout):
	}
	ch <- gauge(redisUp, oneIf(snap.redisUp))
	ch <- gauge(complete, oneIf(snap.complete))
	for _, metric := range snap.metrics {
		ch <- metric
	}
}

func (c *cluster) read() (snap snapshot) {
	// Less than scrapeTimeout, so that a read that is cut short still reaches its scrape.
	ctx, cancel := context.WithTimeout(context.Background(), scrapeTimeout-time.Second)
	defer cancel()
	status, err := c.s.Status(ctx)
	if err != nil {
		return snap
	}
	snap.redisUp = true
	snap.addStatus(status)
	snap.addBlockers(status.Blockers)
	locks, err := c.s.Locks(ctx)
	if err != nil {
		return snap
	}
	snap.add(locksHeld, float64(len(locks)))

	jobs := status.Jobs
	if len(jobs) < status.JobsTotal {
		jobs, err = c.allJobs(ctx)
	}
	for _, job := range jobs {
		definition, _ := c.s.Definition(job.Name)
		snap.addJob(job, definition.ExpectSuccessEvery)
	}
	snap.complete = err == nil
	return snap
}

// allJobs returns, beside an error, the jobs that it had read by then.
func (c *cluster) allJobs(ctx context.Context) (all []scheduler.JobStatus, err error) {
	for page := (scheduler.Page{Limit: 1000}); ; {
		var jobs []scheduler.JobStatus
		jobs, page.Cursor, err = c.s.Jobs(ctx, page)
		all = append(all, jobs...)
		if err != nil || page.Cursor == "" {
			return all, err
		}
	}
}

func (s *snapshot) add(d *prometheus.Desc, value float64, labels ...string) {
	s.metrics = append(s.metrics, gauge(d, value, labels...))
}

func (s *snapshot) addStatus(status scheduler.Status) {
	s.add(redisWarnings, float64(len(status.Redis.Warnings)))
	s.add(drift, oneIf(status.Drift))
	s.add(paused, oneIf(status.Pause != nil))
	for _, pool := range status.Pools {
		s.add(poolLimit, float64(pool.Limit), pool.Name)
		s.add(poolRunning, float64(pool.Running), pool.Name)
	}
	var live, draining, silent float64
	for _, replica := range status.Replicas {
		switch {
		case replica.Silent:
			silent++
		case replica.Draining:
			draining++
		default:
			live++
		}
	}
	s.add(replicas, live, "live")
	s.add(replicas, draining, "draining")
	s.add(replicas, silent, "silent")
}

// addBlockers expects the oldest first.
func (s *snapshot) addBlockers(found []scheduler.Blocker) {
	s.add(blockers, float64(len(found)))
	jobs := map[scheduler.BlockerKind]int{}
	for _, b := range found {
		most, seen := jobs[b.Kind]
		if !seen {
			s.add(blockedSince, float64(b.Since.UnixMilli())/1000, string(b.Kind))
		}
		jobs[b.Kind] = max(most, b.JobsTotal)
	}
	for kind, most := range jobs {
		s.add(blockedJobs, float64(most), string(kind))
	}
}

func (s *snapshot) addJob(job scheduler.JobStatus, expectSuccessEvery time.Duration) {
	addTime := func(d *prometheus.Desc, t *time.Time) {
		if t != nil {
			s.add(d, float64(t.UnixMilli())/1000, job.Name)
		}
	}
	s.add(jobState, 1, job.Name, string(job.State))
	addTime(nextTick, job.NextRun)
	addTime(lastOK, job.LastSuccessAt)
	addTime(okDue, job.SuccessDue)
	if job.Lock != nil {
		addTime(lockedAt, &job.Lock.AcquiredAt)
	}
	if expectSuccessEvery > 0 {
		s.add(expected, expectSuccessEvery.Seconds(), job.Name)
	}
	if run := job.LastRun; run != nil {
		seconds, _ := runDuration(*run)
		s.add(lastTook, seconds, job.Name)
		s.add(failing, oneIf(job.Failing), job.Name)
	}
}
