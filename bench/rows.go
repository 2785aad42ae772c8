//go:build unix

package main

import (
	"context"
	"time"

	"github.com/solocron/solocron/internal/redisconn"
	"github.com/solocron/solocron/internal/test/release"
)

// A row is one piece of work, those who do it, and what is asked of solocron.
type row struct {
	name, title string
	contenders  []contender
	targets     []target
	plotted     []metric
	once        bool // it takes too long to repeat
}

type contender struct {
	name string
	run  func(context.Context, *bench) (sample, error)
}

// A sample is what one run measured.
type sample map[metric]float64

// A metric is the name of a figure, with its unit.
type metric string

const (
	missed        metric = "ticks missed, %"
	twice         metric = "ticks run twice, %"
	lateMedian    metric = "median lateness, ms"
	lateP99       metric = "p99 lateness, ms"
	runMedian     metric = "a whole run at the median, ms"
	replicaCPU    metric = "CPU of the replicas, ms/s"
	redisCPU      metric = "CPU of Redis, ms/s"
	totalCPU      metric = "CPU in all, ms/s"
	redisPerRun   metric = "CPU of Redis, µs a run"
	replicaPerRun metric = "CPU of the replicas, µs a run"
	longest       metric = "longest script, ms"
	highestRate   metric = "highest rate, runs/s"

	ready      metric = "start-up until ready, ms"
	startCPU   metric = "start-up, ms of CPU"
	reloadCPU  metric = "reload, ms of CPU"
	heap       metric = "heap, MB"
	heapPerJob metric = "heap, bytes a job"
	idleCalls  metric = "idle Redis commands/s"
	statusTime metric = "/status, ms"

	metricsTime      metric = "/metrics, ms"
	redisPerSchedule metric = "Redis, bytes a schedule"
	historyPerRun    metric = "Redis, bytes more after a first run"
	putRate          metric = "puts/s"
	runRate          metric = "runs/s"
	burstTime        metric = "until the last has started, ms"
	bystanderLate    metric = "another job's worst lateness, ms"
	placeTaken       metric = "until a freed place is taken, median ms"

	fsyncTime     metric = "one fsync, ms"
	fileSize      metric = "file, MB"
	fileGrowth    metric = "file, end ÷ middle"
	heapGrowth    metric = "heap, end ÷ middle"
	dumpTime      metric = "dump, s"
	restoreTime   metric = "restore, s"
	schedulesLost metric = "schedules lost"
	longestCall   metric = "longest call, ms"

	redisPerRecord metric = "Redis, bytes a record"
	failedPage     metric = "a page of failures, ms"
	emptyPage      metric = "a search with no match, ms"

	buildCPU metric = "build, s of CPU"

	leasesLost metric = "leases lost"
	perCall    metric = "renewals a call"

	cycles         metric = "cycles/s"
	trips          metric = "round trips a cycle"
	clientPerCycle metric = "CPU of the client, µs a cycle"
	redisPerCycle  metric = "CPU of Redis, µs a cycle"
	handOver       metric = "from holder to holder, µs"
	releaseTime    metric = "a release's round trip, µs"
	worstWait      metric = "worst wait, ms"
	overlaps       metric = "overlaps"
)

// printOrder has every metric.
var printOrder = []metric{
	highestRate, missed, twice, lateMedian, lateP99, runMedian, replicaCPU, redisCPU, totalCPU, replicaPerRun, redisPerRun,
	ready, startCPU, reloadCPU, heap, heapPerJob, idleCalls, statusTime, metricsTime,
	redisPerSchedule, historyPerRun, putRate, runRate, burstTime, bystanderLate, placeTaken, leasesLost, perCall,
	fsyncTime, fileSize, fileGrowth, heapGrowth, dumpTime, restoreTime, schedulesLost, redisPerRecord, failedPage, emptyPage, longestCall,
	cycles, trips, clientPerCycle, redisPerCycle, handOver, releaseTime, worstWait, overlaps, longest, buildCPU,
}

const (
	solocron   = "solocron"
	released   = "release"
	gocron     = "gocron"
	fifo       = "in-process FIFO"
	bareClient = "bare client"
	noCancel   = "solocron, no cancel"
	withCancel = "redislock, cancel"
)

func rows() []row {
	const few, many, three, ten = "10000 jobs", "100000 jobs", "3 replicas", "10 replicas"
	const thousand, million, file, each, stored, tenth = "1000", "1000000", "a file", "a request each", "100000 stored", "10000 stored"
	const alone, full = "200 jobs", "among 10000 instances"
	const fewRecords, manyRecords folderRecords = 10_000, 100_000
	const hundredThousand, year = "100000", 365 * 24 * time.Hour
	sound := func(of string, more ...target) []target {
		return append([]target{atMost(0, missed, of), atMost(0, twice, of), atMost(5, longest, of)}, more...)
	}
	prompt := sound(solocron, atMost(.5, lateP99, solocron).over(gocron),
		atMost(1./3, replicaCPU, solocron).over(gocron), atMost(1./3, totalCPU, solocron).over(gocron))
	both := func(jobs int, delay time.Duration) []contender {
		return []contender{
			{solocron, cluster{solocron, 3, jobs, delay}.run}, {gocron, cluster{gocron, 3, jobs, delay}.run},
		}
	}
	return []row{{
		name: "ticks", title: "3 replicas, 1,000 jobs each second",
		contenders: both(1000, 0), targets: prompt, plotted: []metric{lateP99, totalCPU, twice},
	}, {
		name: "ticks-link", title: "3 replicas, 1,000 jobs each second, 2 ms from Redis",
		contenders: both(1000, 2*time.Millisecond), targets: prompt,
	}, {
		name: "ticks-10k", title: "3 replicas, 10,000 jobs each second",
		contenders: both(10_000, 0), targets: sound(solocron, atMost(.5, totalCPU, solocron).over(gocron)), plotted: []metric{totalCPU, missed},
	}, {
		name: "ticks-max", title: "3 replicas, the most jobs each second with none missed, doubled or a second late",
		contenders: []contender{{solocron, highestRateOf(solocron).run}, {released, highestRateOf(released).run}},
		targets:    []target{atLeast(1.5, highestRate, solocron).over(released)}, once: true,
	}, {
		name: "release", title: "3 replicas, 4,000 jobs each second, beside the released commit " + release.Commit[:7],
		contenders: []contender{{solocron, cluster{solocron, 3, 4000, 0}.run}, {released, cluster{released, 3, 4000, 0}.run}},
		targets: []target{
			atMost(.7, replicaPerRun, solocron).over(released), atMost(.6, redisPerRun, solocron).over(released),
			atMost(0, missed, solocron), atMost(0, twice, solocron),
		},
	}, {
		name: "replicas", title: "3 replicas and 10, 1,000 jobs each second",
		contenders: []contender{{three, cluster{solocron, 3, 1000, 0}.run}, {ten, cluster{solocron, 10, 1000, 0}.run}},
		targets:    sound(ten, atMost(1.5, redisCPU, ten).over(three)),
	}, {
		name: "scale", title: "one replica, 10,000 daily jobs and 100,000",
		contenders: []contender{{few, dailyJobs(10_000).run}, {many, dailyJobs(100_000).run}},
		targets: []target{
			atMost(12, startCPU, many).over(few), atMost(12, reloadCPU, many).over(few), atMost(12, heap, many).over(few),
			atMost(3000, heapPerJob, many), atMost(1.1, idleCalls, many).over(few), atMost(2, statusTime, many).over(few),
			atMost(5, longest, many),
		},
	}, {
		name: "stored", title: "3 replicas, 1,000 stored schedules and 1,000,000",
		contenders: []contender{{thousand, storedSchedules(1000).run}, {million, storedSchedules(1_000_000).run}},
		targets: []target{
			atMost(1000, redisPerSchedule, million), atMost(1.2, heap, million).over(thousand), atMost(1.2, ready, million).over(thousand),
			atMost(1.2, startCPU, million).over(thousand), atMost(1.2, idleCalls, million).over(thousand),
			atMost(1.2, statusTime, million).over(thousand), atMost(1.2, metricsTime, million).over(thousand),
		},
	}, {
		name: "put", title: "3 replicas, schedule put --file and a request for each schedule",
		contenders: []contender{{file, putting(putFile)}, {each, putting(putEach)}},
		targets:    []target{atLeast(10, putRate, file).over(each)},
	}, {
		name: "burst", title: "3 replicas, runs that are all due in one second",
		contenders: []contender{{stored, burst{100_000, true}.run}, {many, burst{100_000, false}.run}, {tenth, burst{10_000, true}.run}},
		targets: []target{
			atMost(0, missed, stored), atMost(0, twice, stored), atLeast(.5, runRate, stored).over(many),
			atMost(1000, bystanderLate, stored), atMost(12, burstTime, stored).over(tenth),
		},
	}, {
		name: "pool", title: "3 replicas, 1,000 runs that wait for a pool of 10, and no runs",
		contenders: []contender{{"waiting", crowd(poolPlaces).run}, {"idle", crowd(0).run}},
		targets: []target{
			atMost(1.5, idleCalls, "waiting").over("idle"), atMost(1.5, redisCPU, "waiting").over("idle"),
			atMost(50, placeTaken, "waiting"), atMost(0, overlaps, "waiting"), atMost(0, missed, "waiting"),
		},
	}, {
		name: "folder", title: "embedded:PATH, 200 jobs each second, alone and among stored schedules",
		contenders: []contender{{alone, folderLoad{200, 0}.run}, {full, folderLoad{200, redisconn.EmbeddedCapacity - 200}.run}},
		targets:    []target{atMost(0, missed, alone), atMost(0, twice, alone), atMost(0, missed, full), atMost(0, twice, full)},
	}, {
		name: "folder-soak", title: "embedded:PATH, 100,000 runs", once: true,
		contenders: []contender{{solocron, soakFolder}},
		targets:    []target{atMost(1.05, fileGrowth, solocron), atMost(1.05, heapGrowth, solocron), atLeast(200, runRate, solocron)},
	}, {
		name: "folder-start", title: "embedded:PATH, a start with 10,000 records and with 100,000",
		contenders: []contender{{fewRecords.name(), fewRecords.run}, {manyRecords.name(), manyRecords.run}},
		targets:    []target{atMost(3000, ready, manyRecords.name()), atMost(12, startCPU, manyRecords.name()).over(fewRecords.name())},
	}, {
		name: "dump", title: "a dump and a restore of 1,000,000 stored schedules", once: true,
		contenders: []contender{{solocron, dumpAndRestore}},
		targets:    []target{atMost(0, schedulesLost, solocron), atMost(5, longestCall, solocron)},
	}, {
		name: "history", title: "history --all among the records that 100 jobs keep for a year", once: true,
		contenders: []contender{{hundredThousand, longHistory{100, 1000, year}.run}, {million, longHistory{100, 10_000, year}.run}},
		targets:    []target{atMost(2, failedPage, million).over(hundredThousand), atMost(5, longestCall, million)},
	}, {
		name: "history-wide", title: "history --all among the records of jobs that keep 100 each", once: true,
		contenders: []contender{{hundredThousand, longHistory{1000, 100, 0}.run}, {million, longHistory{10_000, 100, 0}.run}},
		targets:    []target{atMost(2, failedPage, million).over(hundredThousand), atMost(5, longestCall, million)},
	}, {
		name: "leases", title: "10,000 leases held for two TTLs of 3 s",
		contenders: []contender{{solocron, holdLeases}},
		targets:    []target{atMost(0, leasesLost, solocron), atLeast(10, perCall, solocron), atMost(5, longest, solocron)},
	}, {
		name: "lock-many", title: "64 goroutines, a lock each",
		contenders: lockContenders(uncontended(64), lockers()), plotted: []metric{cycles},
		targets: []target{atLeast(2, cycles, solocron).over("redislock"), atMost(5, longest, solocron)},
	}, {
		name: "lock-one", title: "one goroutine, one lock",
		contenders: lockContenders(uncontended(1), append(lockers(), uncancelable(), cancelableRedislock())), plotted: []metric{cycles},
		targets: []target{
			atLeast(.75, cycles, noCancel).over("redislock"), atLeast(.75, cycles, solocron).over(withCancel), atMost(2.05, trips, solocron),
		},
	}, {
		name: "lock-shared", title: "64 clients, one lock, held 1 ms, 10 ms between tries",
		contenders: lockContenders(contended, append(lockers(), inProcess())), plotted: []metric{cycles, worstWait},
		targets: []target{
			atLeast(.8, cycles, solocron).over(fifo), atMost(2, worstWait, solocron).over(fifo), atMost(0, overlaps, solocron),
		},
	}, {
		name: "command", title: "from a tick to the start of its command",
		contenders: []contender{{solocron, commandJob}, {"bare exec", bareExec}},
		targets:    []target{atMost(10, lateMedian, solocron).less("bare exec")},
	}, {
		name: "build", title: "go build of the command with an empty build cache, beside the release", once: true,
		contenders: []contender{{solocron, coldBuild(solocron).run}, {released, coldBuild(released).run}},
		targets:    []target{atMost(1.25, buildCPU, solocron).over(released)},
	}, {
		name: "container", title: "true in a new container, given -image",
		contenders: farContenders(imageFlag, inContainer), targets: []target{atMost(300, runMedian, solocron).less(bareClient)},
	}, {
		name: "ssh", title: "true over SSH, given -ssh",
		contenders: farContenders(sshFlag, overSSH), targets: []target{atMost(300, runMedian, solocron).less(bareClient)},
	}}
}
