package scheduler_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/solocron/solocron/internal/test/redistest"
	"github.com/solocron/solocron/jobs"
	"github.com/solocron/solocron/lock"
	"github.com/solocron/solocron/scheduler"
)

// bystander returns a scheduler that does not run.
func bystander(t *testing.T, rdb redis.UniversalClient) *scheduler.Scheduler {
	t.Helper()
	s, err := scheduler.New(rdb, scheduler.Config{})
	must(t, err)
	return s
}

func dumpOf(t *testing.T, s *scheduler.Scheduler) []byte {
	t.Helper()
	var dump bytes.Buffer
	must(t, s.Dump(t.Context(), &dump))
	return dump.Bytes()
}

// wantFailure is wantError for an error of no kind.
func wantFailure(t *testing.T, err error, text string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), text) {
		t.Errorf("got error %v, want one saying %q", err, text)
	}
}

func putYearly(t *testing.T, r *replica, job string, n int) {
	t.Helper()
	schedules := make([]scheduler.Schedule, n)
	for i := range schedules {
		schedules[i] = scheduler.Schedule{Key: fmt.Sprint(i), Schedule: []string{"@yearly"}}
	}
	refusals, err := r.PutSchedules(t.Context(), job, schedules)
	must(t, errors.Join(append(refusals, err)...))
}

func TestAMoveCarriesEverythingOn(t *testing.T) {
	t.Parallel()
	const output, stored = "not text: \xff\x00", 600
	for name, connect := range map[string]func(*testing.T) (from, to redis.UniversalClient){
		"to a cluster": func(t *testing.T) (from, to redis.UniversalClient) {
			return redistest.Embedded(t).Client(), redistest.Open(t, redistest.StartCluster(t).URL())
		},
		"to one machine": func(t *testing.T) (from, to redis.UniversalClient) {
			return redistest.Client(t), redistest.Embedded(t).Client()
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			from, to := connect(t)
			tick, once := &witness{t: t}, &witness{t: t}
			set := []scheduler.Job{
				{Name: "tick", Schedule: everySecond, CatchUp: scheduler.CatchUpAll, Task: tick},
				{Name: "digest", Each: scheduler.Each{Stored: true}, Task: once},
				{Name: "print", Task: jobs.Func(func(_ context.Context, run jobs.Run) error {
					_, err := io.WriteString(run.Output, output)
					return err
				})},
			}
			// As a pattern, the source's name would match its neighbour's.
			must(t, from.Set(t.Context(), "solocron:{shop}:neighbour", "secret", 0).Err())
			old := start(t, from, scheduler.Config{Namespace: "sho[p]*", Drain: time.Minute}, set...)
			ready(t, old)
			printed := old.trigger(t, "print")
			old.await(t, printed, scheduler.RunSucceeded)
			must(t, old.Pause(t.Context(), "print", 0, ""))
			putYearly(t, old, "digest", stored)
			tick.await(1)
			old.stop()
			_, err := old.PutSchedule(t.Context(), "digest", scheduler.Schedule{Key: "now", Schedule: []string{"@at " + time.Now().Format(time.RFC3339)}})
			must(t, err)

			dump := dumpOf(t, old.Scheduler)
			if bytes.Contains(dump, []byte("secret")) {
				t.Error("the dump has another namespace's key")
			}
			must(t, bystander(t, to).Restore(t.Context(), bytes.NewReader(dump), scheduler.RestoreOptions{SourceStopped: true}))
			before := len(tick.seen())
			moved := start(t, to, scheduler.Config{}, set...)
			ticks := tick.await(before + 2)
			for i := 1; i < len(ticks); i++ {
				if ticks[i].Scheduled.Sub(ticks[i-1].Scheduled) != time.Second {
					t.Errorf("the tick after %v was %v", ticks[i-1].Scheduled, ticks[i].Scheduled)
				}
			}
			once.await(1)
			moved.awaitState(t, "print", scheduler.StatePaused)
			var got strings.Builder
			if must(t, moved.Output(t.Context(), printed, &got)); got.String() != output {
				t.Errorf("the output came back as %q", got.String())
			}
			if schedules, _, err := moved.Schedules(t.Context(), "digest", scheduler.Page{Limit: 1000}); len(schedules) != stored+1 {
				t.Errorf("%d schedules came back, %v", len(schedules), err)
			}
		})
	}
}

func TestARestoredBackupRunsNothingAgain(t *testing.T) {
	t.Parallel()
	tick, later := &witness{t: t}, &witness{t: t}
	set := []scheduler.Job{{Name: "tick", Schedule: everySecond, CatchUp: scheduler.CatchUpAll, Task: tick}, {Name: "later", Task: later}}
	source, rdb := start(t, redistest.Embedded(t).Client(), scheduler.Config{}, set...), redistest.Client(t)
	tick.await(1)
	postponed, err := source.TriggerWith(t.Context(), "later", scheduler.TriggerOptions{NotBefore: time.Now().Add(2 * time.Second)})
	must(t, err)
	dump, target := dumpOf(t, source.Scheduler), bystander(t, rdb)
	wantError(t, target.Restore(t.Context(), bytes.NewReader(dump), scheduler.RestoreOptions{SourceStopped: true}), scheduler.ErrInvalid, "was not stopped")
	must(t, target.Restore(t.Context(), bytes.NewReader(dump), scheduler.RestoreOptions{}))

	// The source goes on even after the restore, and the witnesses fail the test at any repeat.
	later.await(1)
	tick.await(len(tick.seen()) + 1)
	source.stop()
	restored := start(t, rdb, scheduler.Config{}, set...)
	tick.await(len(tick.seen()) + 2)
	restored.awaitHistory(t, "tick", scheduler.RunUnknown, 1)
	restored.await(t, postponed, scheduler.RunUnknown)
}

func TestAMoveCannotBeRepeatedOverLaterRuns(t *testing.T) {
	t.Parallel()
	tick := &witness{t: t}
	job := scheduler.Job{Name: "tick", Schedule: everySecond, CatchUp: scheduler.CatchUpAll, Task: tick}
	runOn := func(rdb redis.UniversalClient) *scheduler.Scheduler {
		before := len(tick.seen())
		r := start(t, rdb, scheduler.Config{Drain: time.Minute}, job)
		tick.await(before + 1)
		r.stop()
		return r.Scheduler
	}
	dump, to := dumpOf(t, runOn(redistest.Embedded(t).Client())), redistest.Embedded(t).Client()
	restore := func(sourceStopped bool) error {
		return bystander(t, to).Restore(t.Context(), bytes.NewReader(dump), scheduler.RestoreOptions{Replace: true, SourceStopped: sourceStopped})
	}
	must(t, restore(true))
	must(t, restore(true))
	runOn(to)
	wantError(t, restore(true), scheduler.ErrInvalid, "used this namespace since the dump")
	must(t, restore(false))
	runOn(to)
}

func TestAJoinAndAPoolsLineOutliveARestore(t *testing.T) {
	t.Parallel()
	pool := scheduler.Pool{Name: "heavy", Limit: 1}
	set := []scheduler.Job{
		{Name: "hog", Pool: pool, LockTTL: time.Second, Task: jobs.Func(untilStopped)},
		{Name: "digest", Pool: pool, Each: scheduler.Each{Stored: true}, Task: succeed},
		{Name: "orders", Task: succeed}, {Name: "users", Task: succeed},
		{Name: "report", Needs: []string{"orders", "users"}, Task: succeed},
	}
	from := redistest.Embedded(t).Client()
	source := start(t, from, scheduler.Config{}, set...)
	ready(t, source)
	source.await(t, source.trigger(t, "orders"), scheduler.RunSucceeded)
	source.await(t, source.trigger(t, "hog"), scheduler.RunRunning)
	_, err := source.PutSchedule(t.Context(), "digest", scheduler.Schedule{Key: "now", Schedule: []string{"@at " + time.Now().Add(time.Second).Format(time.RFC3339)}})
	must(t, err)
	const lines = "solocron:{default}:pool_lines"
	redistest.Eventually(t, "the instance is in line", func() bool { return from.Exists(t.Context(), lines).Val() == 1 })
	// A dump may read the line before the instance joins it, and the states after.
	must(t, from.Del(t.Context(), lines).Err())
	backup := dumpOf(t, source.Scheduler)
	source.stop()

	for want, dump := range map[scheduler.RunStatus][]byte{scheduler.RunUnknown: backup, scheduler.RunSucceeded: dumpOf(t, source.Scheduler)} {
		to := redistest.Embedded(t).Client()
		must(t, bystander(t, to).Restore(t.Context(), bytes.NewReader(dump), scheduler.RestoreOptions{SourceStopped: want == scheduler.RunSucceeded}))
		restored := start(t, to, scheduler.Config{}, set...)
		restored.awaitHistory(t, "digest@now", want, 1)
		restored.trigger(t, "users")
		restored.awaitHistory(t, "report", want, 1)
	}
}

// filledDump returns the dump of a stopped namespace that takes many batches to restore.
func filledDump(t *testing.T) []byte {
	r := start(t, redistest.Embedded(t).Client(), scheduler.Config{}, scheduler.Job{Name: "digest", Each: scheduler.Each{Stored: true}, Task: succeed})
	ready(t, r)
	putYearly(t, r, "digest", 1000)
	r.stop()
	return dumpOf(t, r.Scheduler)
}

// A tripwire is a dump that calls trip near its end, when it is read for the second time.
type tripwire struct {
	*bytes.Reader
	ends int
	trip func() error
}

func (w *tripwire) Read(p []byte) (int, error) {
	if w.Len() <= len(p) && w.Len() > 0 {
		if w.ends++; w.ends == 2 {
			if err := w.trip(); err != nil {
				return 0, err
			}
		}
	}
	return w.Reader.Read(p)
}

func TestAnInterruptedRestoreGrantsNothingAndCanBeRunAgain(t *testing.T) {
	t.Parallel()
	dump, rdb := filledDump(t), redistest.Client(t)
	const highFence = 4e15
	must(t, rdb.HSet(t.Context(), "solocron:{default}:meta", "fence", int64(highFence)).Err())
	target, locks := bystander(t, rdb), lock.New(rdb)
	defer locks.Close()
	err := target.Restore(t.Context(), &tripwire{Reader: bytes.NewReader(dump), trip: func() error { return io.ErrClosedPipe }}, scheduler.RestoreOptions{})
	wantError(t, err, io.ErrClosedPipe, "run again")

	_, err = locks.TryAcquire(t.Context(), "a")
	wantFailure(t, err, "restore of this namespace has not ended")
	wantError(t, target.Dump(t.Context(), io.Discard), scheduler.ErrConflict, "has not ended")
	early := start(t, rdb, scheduler.Config{}, scheduler.Job{Name: "digest", Each: scheduler.Each{Stored: true}, Task: succeed})
	redistest.Eventually(t, "the replica names the restore", func() bool { return strings.Contains(fmt.Sprint(early.Ready()), "restore") })

	// A second restore overtakes this one, which must then write no more.
	err = target.Restore(t.Context(), &tripwire{Reader: bytes.NewReader(dump), trip: func() error {
		return target.Restore(t.Context(), bytes.NewReader(dump), scheduler.RestoreOptions{})
	}}, scheduler.RestoreOptions{})
	wantError(t, err, scheduler.ErrConflict, "another restore")
	ready(t, early)
	if job, err := early.Job(t.Context(), "digest"); err != nil || *job.Instances != 1000 {
		t.Errorf("the job came back as %+v, %v", job, err)
	}
	held, err := locks.Acquire(t.Context(), "a")
	if must(t, err); held.Fence() <= highFence {
		t.Errorf("the fence fell to %d", held.Fence())
	}
}

func TestARestoreRefusesANamespaceInUse(t *testing.T) {
	t.Parallel()
	dump, rdb := filledDump(t), redistest.Client(t)
	r := start(t, rdb, scheduler.Config{Name: "alpha"}, scheduler.Job{Name: "old", Task: succeed})
	ready(t, r)
	id := r.trigger(t, "old")
	r.await(t, id, scheduler.RunSucceeded)
	wantError(t, r.Restore(t.Context(), bytes.NewReader(dump), scheduler.RestoreOptions{Replace: true}), scheduler.ErrConflict, "stop alpha")
	r.stop()
	wantError(t, r.Restore(t.Context(), bytes.NewReader(dump), scheduler.RestoreOptions{}), scheduler.ErrConflict, "not empty")
	r.await(t, id, scheduler.RunSucceeded)

	locks := lock.New(rdb)
	defer locks.Close()
	_, err := locks.Acquire(t.Context(), "program")
	must(t, err)
	must(t, r.Restore(scheduler.WithActor(t.Context(), "ops"), bytes.NewReader(dump), scheduler.RestoreOptions{Replace: true}))
	// The trail has the restore, the namespace's own trigger, and then the dump's puts.
	trail, _, err := r.Audit(t.Context(), scheduler.AuditQuery{})
	trail = slices.DeleteFunc(trail, func(e scheduler.AuditEntry) bool { return e.Action == scheduler.AuditConfig })
	if must(t, err); len(trail) < 3 || trail[0].Action != scheduler.AuditRestore || trail[0].By != "ops" ||
		!strings.Contains(trail[0].Detail, `namespace "default" as of`) || trail[1].RunID != id || trail[2].Action != scheduler.AuditPutSchedule {
		t.Errorf("the audit trail starts with %+v", trail[:min(3, len(trail))])
	}
	_, err = r.Record(t.Context(), id)
	wantError(t, err, scheduler.ErrNotFound, "")
	_, err = locks.TryAcquire(t.Context(), "program")
	wantError(t, err, lock.ErrHeld, "")
}

func TestABadDumpWritesNothing(t *testing.T) {
	t.Parallel()
	dump, rdb := string(filledDump(t)), redistest.Client(t)
	lines := strings.SplitAfter(dump, "\n")
	for want, bad := range map[string]string{
		"line 1 of the dump: it is empty": "",
		"gunzip":                          "\x1f\x8b\x08",
		"not the start":                   "jobs: {}\n",
		"version 2":                       strings.Replace(dump, `"solocron_dump":1`, `"solocron_dump":2`, 1),
		"damaged or cut short":            dump[:len(dump)/2],
		"cut short after this line":       strings.Join(lines[:len(lines)-2], ""),
		"checksum is wrong":               strings.Join(slices.Delete(slices.Clone(lines), 2, 3), ""),
		"damaged or edited":               strings.Replace(dump, "@yearly", "@hourly", 1),
		"after the dump's end":            dump + dump,
		"later release":                   strings.Replace(dump, `2{\"`, `99{\"`, 1),
		`no string named "lock:a"`:        lines[0] + `{"key":"lock:a","type":"string","items":["x"]}`,
	} {
		wantError(t, bystander(t, rdb).Restore(t.Context(), strings.NewReader(bad), scheduler.RestoreOptions{}), scheduler.ErrInvalid, want)
	}
	if keys := rdb.Keys(t.Context(), "*").Val(); len(keys) > 0 {
		t.Errorf("Redis has %q", keys)
	}
	wantError(t, bystander(t, rdb).Dump(t.Context(), io.Discard), scheduler.ErrNotFound, `"default"`)
	must(t, bystander(t, rdb).Restore(t.Context(), strings.NewReader("\ufeff"+strings.ReplaceAll(dump, "\n", "\r\n\r\n")), scheduler.RestoreOptions{}))
}

func TestDumpAndRestoreNameTheRightsThatTheyLack(t *testing.T) {
	t.Parallel()
	dump := filledDump(t)
	server := redistest.Start(t, "user a on >p ~* +@all -rpush -hscan")
	s := bystander(t, redistest.Open(t, "redis://a:p@"+server.Addr))
	wantFailure(t, s.Restore(t.Context(), bytes.NewReader(dump), scheduler.RestoreOptions{}), "+rpush")
	if keys := server.Client().Keys(t.Context(), "*").Val(); len(keys) > 0 {
		t.Errorf("Redis has %q", keys)
	}
	must(t, bystander(t, server.Client()).Restore(t.Context(), bytes.NewReader(dump), scheduler.RestoreOptions{}))
	wantFailure(t, s.Dump(t.Context(), io.Discard), "+hscan")
}

func TestAListComesBackWholeThoughItGrowsAndRepliesAreLost(t *testing.T) {
	t.Parallel()
	const key, meta = "solocron:{default}:list", "solocron:{default}:meta"
	source, target := redistest.Start(t), redistest.Start(t)
	want := make([]string, 3000)
	for i := range want {
		want[i] = fmt.Sprintf("%100d", i)
	}
	source.Do("HSET", meta, "format", 1)
	must(t, source.Client().RPush(t.Context(), key, want).Err())
	var dump bytes.Buffer
	must(t, bystander(t, source.Client()).Dump(t.Context(), writerFunc(func(p []byte) {
		source.Do("LPUSH", key, dump.Len(), -dump.Len())
		dump.Write(p)
	})))

	proxy := redistest.NewProxy(t, target.Addr)
	err := bystander(t, redistest.Open(t, proxy.URL())).Restore(t.Context(), &tripwire{Reader: bytes.NewReader(dump.Bytes()), trip: func() error {
		proxy.LoseReplies(1)
		return nil
	}}, scheduler.RestoreOptions{})
	if got := target.Client().LRange(t.Context(), key, 0, -1).Val(); err != nil || proxy.Lost() != 1 || !slices.Equal(got, want) {
		t.Errorf("%d of %d elements came back, with %d replies lost: %v", len(got), len(want), proxy.Lost(), err)
	}

	err = bystander(t, source.Client()).Dump(t.Context(), writerFunc(func([]byte) { source.Do("HINCRBY", meta, "epoch", 1) }))
	wantFailure(t, err, "run it again")
}
