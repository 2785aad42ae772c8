package scheduler_test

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

	"github.com/solocron/solocron/internal/test/redistest"
	"github.com/solocron/solocron/jobs"
	"github.com/solocron/solocron/scheduler"
)

var customerParam = map[string]scheduler.Param{"customer": {Required: true, Pattern: `\d+`}}

func oneOff(key string, at time.Time) scheduler.Schedule {
	return scheduler.Schedule{Key: key, Schedule: []string{"@at " + at.UTC().Format(time.RFC3339)}}
}

func (r *replica) put(t *testing.T, job string, schedules ...scheduler.Schedule) {
	t.Helper()
	refusals, err := r.PutSchedules(t.Context(), job, schedules)
	must(t, errors.Join(append(refusals, err)...))
}

func TestParamsTravelThroughRetriesAndChains(t *testing.T) {
	t.Parallel()
	bill := &witness{t: t, work: func(_ context.Context, run jobs.Run) error {
		if run.Attempt == 1 {
			return errors.New("not yet")
		}
		return nil
	}}
	mail := &witness{t: t}
	params := map[string]scheduler.Param{"customer": customerParam["customer"], "mode": {Default: "full"}, "note": {}}
	r := cluster(t, 1,
		scheduler.Job{Name: "bill", Params: params, Retries: 1, Backoff: -1, Then: []string{"mail"}, Task: bill},
		scheduler.Job{Name: "mail", Params: customerParam, Task: mail})[0]

	_, err := r.TriggerWith(t.Context(), "bill", scheduler.TriggerOptions{Params: map[string]string{"customer": "4x"}})
	wantError(t, err, scheduler.ErrInvalid, `param "customer" must match`)
	id, err := r.TriggerWith(t.Context(), "bill", scheduler.TriggerOptions{Params: map[string]string{"customer": "42"}})
	must(t, err)
	run, err := r.Wait(t.Context(), id)
	if must(t, err); run.Status != scheduler.RunSucceeded || run.Attempt != 2 || fmt.Sprint(*run.Params) != "map[customer:42 mode:full]" {
		t.Errorf("the last attempt is %+v, with %v", run, run.Params)
	}
	if got := fmt.Sprint(*bill.seen()[1].Params, *mail.await(1)[0].Params); got != "map[customer:42 mode:full note:] map[customer:42]" {
		t.Errorf("the tasks were given %s", got)
	}
}

func TestARunFailsIfAReloadForbidsItsParams(t *testing.T) {
	t.Parallel()
	task, release := &witness{t: t}, make(chan struct{})
	bill := scheduler.Job{Name: "bill", Lock: "gate", Params: customerParam, Task: task}
	r := cluster(t, 1, bill, scheduler.Job{Name: "gate", Task: until(release)})[0]
	r.await(t, r.trigger(t, "gate"), scheduler.RunRunning)
	id, err := r.TriggerWith(t.Context(), "bill", scheduler.TriggerOptions{Params: map[string]string{"customer": "42"}})
	must(t, err)

	// Without its param, the task would bill everyone.
	bill.Params = nil
	must(t, r.Set(bill))
	close(release)
	if run := r.await(t, id, scheduler.RunFailed); !strings.Contains(run.Error, `unknown param "customer"`) || len(task.seen()) > 0 {
		t.Errorf("the run is %+v, and the task saw %v", run, task.seen())
	}
}

func TestListedInstances(t *testing.T) {
	t.Parallel()
	shards := scheduler.Each{Keys: []string{"us", "eu"}}
	var mu sync.Mutex
	var followed []string
	r := cluster(t, 1,
		scheduler.Job{Name: "start", Then: []string{"sync"}, Task: succeed},
		scheduler.Job{Name: "sync", Each: shards, Then: []string{"index"}, Task: succeed},
		scheduler.Job{Name: "index", Each: shards, Task: jobs.Func(func(ctx context.Context, run jobs.Run) error {
			mu.Lock()
			followed = append(followed, run.Job+" "+run.Key)
			mu.Unlock()
			return untilStopped(ctx, run)
		})})[0]

	r.trigger(t, "start")
	r.awaitHistory(t, "index", scheduler.RunRunning, 2)
	if job := r.awaitState(t, "index", scheduler.StateRunning); *job.Instances != 2 {
		t.Errorf("the job is %+v", job)
	}
	must(t, r.Cancel(t.Context(), "index"))
	r.awaitHistory(t, "index", scheduler.RunCanceled, 2)
	if slices.Sort(followed); !slices.Equal(followed, []string{"index eu", "index us"}) {
		t.Errorf("these followed: %v", followed)
	}

	_, err := r.Trigger(t.Context(), "sync", time.Time{})
	wantError(t, err, scheduler.ErrInvalid, "sync@KEY")
	_, err = r.Trigger(t.Context(), "sync@ap", time.Time{})
	wantError(t, err, scheduler.ErrNotFound, `no instance "ap"`)
	must(t, r.Pause(t.Context(), "sync", 0, ""))
	_, err = r.Trigger(t.Context(), "sync@eu", time.Time{})
	wantError(t, err, scheduler.ErrConflict, "paused")

	listed, _, err := r.Jobs(t.Context(), scheduler.Page{Match: "sync"})
	if must(t, err); len(listed) != 2 || listed[0].Name != "sync@eu" || listed[0].Key != "eu" || listed[1].State != scheduler.StatePaused {
		t.Errorf("the list is %+v", listed)
	}
}

func TestANewKeyOwesNoEarlierTicks(t *testing.T) {
	t.Parallel()
	job := scheduler.Job{Name: "sync", Each: scheduler.Each{Keys: []string{"eu"}}, Schedule: everySecond, CatchUp: scheduler.CatchUpAll, Task: succeed}
	r := cluster(t, 1, job)[0]
	last := r.awaitHistory(t, "sync@eu", scheduler.RunSucceeded, 2)[1]
	job.Each.Keys = []string{"eu", "us"}
	must(t, r.Set(job))
	if first := r.awaitHistory(t, "sync@us", scheduler.RunSucceeded, 1)[0]; !first.Scheduled.After(last.Scheduled) {
		t.Errorf("the new key ran the tick %v, from before it was added", first.Scheduled)
	}
}

func TestReplicasWhoseNamesDoNotSuitAreWarnedOf(t *testing.T) {
	t.Parallel()
	redistest.NeedRedis(t)
	url, job := redistest.URL(t), scheduler.Job{Name: "clean", Each: scheduler.Each{Replica: true}, Task: succeed}
	var r *replica
	for _, name := range []string{"twin", "twin", "no key"} {
		r = start(t, redistest.Open(t, url), scheduler.Config{Name: name}, job)
	}
	redistest.Eventually(t, "the status warns of both", func() bool {
		status, _ := r.Status(t.Context())
		warnings := strings.Join(status.Redis.Warnings, "\n")
		return strings.Contains(warnings, `several live replicas are named "twin"`) && strings.Contains(warnings, `replica "no key" runs no job`) &&
			len(status.Jobs) == 1 && status.Jobs[0].Name == "clean@twin"
	})
}

func TestStoredSchedulesOutliveTheirJobAndItsReplicas(t *testing.T) {
	t.Parallel()
	url, task := redistest.URL(t), &witness{t: t}
	digest := scheduler.Job{Name: "digest", Each: scheduler.Each{Stored: true}, Task: task}
	first := start(t, redistest.Open(t, url), scheduler.Config{}, digest)
	ready(t, first)
	hash := func(r *replica) string {
		status, err := r.Status(t.Context())
		must(t, err)
		return status.Replicas[0].ConfigHash
	}
	before := hash(first)
	first.put(t, "digest", scheduler.Schedule{Key: "other", Schedule: []string{"0 0 1 1 * *"}})
	if hash(first) != before {
		t.Error("a put changes the config's hash")
	}
	first.stop()
	due := time.Now()
	first.put(t, "digest", oneOff("42", due))

	second := start(t, redistest.Open(t, url), scheduler.Config{})
	redistest.Eventually(t, "the status tells of the missing job", func() bool {
		status, _ := second.Status(t.Context())
		return len(status.Blockers) == 1 && status.Blockers[0].Kind == scheduler.BlockedByMissingJob
	})
	must(t, second.DeleteSchedule(t.Context(), "digest", "other"))
	if left, _, err := second.Schedules(t.Context(), "digest", scheduler.Page{}); err != nil || len(left) != 1 || left[0].Key != "42" {
		t.Fatalf("the schedules are %+v: %v", left, err)
	}
	must(t, second.Add(digest))
	if run := task.await(1)[0]; run.Key != "42" || run.Scheduled.Unix() != due.Unix() {
		t.Errorf("the run is %+v", run)
	}
}

func TestADeleteLeavesNothingOfAnInstance(t *testing.T) {
	t.Parallel()
	redistest.NeedRedis(t)
	rdb, release := redistest.Client(t), make(chan struct{})
	task := jobs.Func(func(ctx context.Context, run jobs.Run) error {
		fmt.Fprintln(run.Output, "some output")
		if run.Attempt == 6 {
			_ = until(release)(ctx, run)
		}
		return errors.New("failed")
	})
	r := start(t, rdb, scheduler.Config{}, scheduler.Job{Name: "digest", Each: scheduler.Each{Stored: true}, Retries: 9, Backoff: -1, Task: task})
	ready(t, r)
	r.put(t, "digest", oneOff("customer-42", time.Now()))
	redistest.Eventually(t, "the sixth attempt runs", func() bool {
		runs, _, _ := r.History(t.Context(), "digest@customer-42", scheduler.HistoryQuery{Limit: 1})
		return len(runs) == 1 && runs[0].Attempt == 6
	})
	if n := rdb.HLen(t.Context(), "solocron:{default}:output:digest@customer-42").Val(); n < 3 || n > 4 {
		t.Errorf("the output of %d runs is kept, with a history of 3 and one live", n)
	}
	_, err := r.TriggerWith(t.Context(), "digest@customer-42", scheduler.TriggerOptions{NotBefore: time.Now().Add(time.Hour)})
	must(t, errors.Join(err, r.Pause(t.Context(), "digest@customer-42", time.Hour, ""), r.DeleteSchedule(t.Context(), "digest", "customer-42")))
	wantError(t, r.DeleteSchedule(t.Context(), "digest", "customer-42"), scheduler.ErrNotFound, "no instance")
	close(release)

	redistest.Eventually(t, "only the audit trail has the instance", func() bool {
		return !slices.ContainsFunc(rdb.Keys(t.Context(), "*").Val(), func(key string) bool {
			ctx := t.Context()
			content := fmt.Sprint(key, rdb.HGetAll(ctx, key).Val(), rdb.ZRange(ctx, key, 0, -1).Val(), rdb.SMembers(ctx, key).Val(), rdb.LRange(ctx, key, 0, -1).Val())
			return strings.Contains(content, "customer-42") && !strings.Contains(key, ":audit:")
		})
	})
}

func TestTheBareNameCoversAllStoredInstances(t *testing.T) {
	t.Parallel()
	const crowd = 150
	fail := jobs.Func(func(context.Context, jobs.Run) error { return errors.New("failed") })
	r := cluster(t, 1, scheduler.Job{Name: "digest", Each: scheduler.Each{Stored: true}, Retries: 1, Backoff: time.Hour, Task: fail})[0]
	var schedules []scheduler.Schedule
	for i := range crowd {
		schedules = append(schedules, oneOff(strconv.Itoa(i), time.Now()))
	}
	r.put(t, "digest", schedules...)
	r.awaitHistory(t, "digest", scheduler.RunFailed, crowd)
	must(t, r.Cancel(t.Context(), "digest"))

	// Many of the records were made in one millisecond, which a page must not trip over.
	seen := map[string]int{}
	for query := (scheduler.HistoryQuery{Limit: 7}); ; {
		runs, next, err := r.History(t.Context(), "digest", query)
		must(t, err)
		for _, run := range runs {
			seen[run.Key+" "+string(run.Status)]++
		}
		if query.Cursor = next; next == "" {
			break
		}
	}
	for i := range crowd {
		if key := strconv.Itoa(i); seen[key+" failed"] != 1 || seen[key+" canceled"] != 1 || len(seen) != 2*crowd {
			t.Fatalf("the pages have %v", seen)
		}
	}
}

func TestAPutWaitsForRedisReplicasEachTime(t *testing.T) {
	t.Parallel()
	redistest.NeedRedis(t)
	s, err := scheduler.New(redistest.Client(t), scheduler.Config{WaitReplicas: 1})
	must(t, errors.Join(err, s.Add(scheduler.Job{Name: "digest", Each: scheduler.Each{Stored: true}, Task: succeed})))
	for range 2 { // The second finds the schedule stored, but no more confirmed than before.
		_, err := s.PutSchedule(t.Context(), "digest", scheduler.Schedule{Key: "42", Schedule: []string{"@daily"}})
		if err == nil || errors.Is(err, scheduler.ErrInvalid) {
			t.Fatalf("a put that no Redis replica has gives %v", err)
		}
	}
}

func TestAReplicaWithoutTheJobTakesItsPuts(t *testing.T) {
	t.Parallel()
	redistest.NeedRedis(t)
	url, task := redistest.URL(t), &witness{t: t}
	has := start(t, redistest.Open(t, url), scheduler.Config{}, scheduler.Job{Name: "digest", Each: scheduler.Each{Stored: true}, Params: customerParam, Task: task})
	lacks := start(t, redistest.Open(t, url), scheduler.Config{})
	ready(t, has, lacks)
	lacks.awaitState(t, "digest", scheduler.StateIdle)

	schedule := oneOff("a", time.Now())
	_, err := lacks.PutSchedule(t.Context(), "digest", schedule)
	wantError(t, err, scheduler.ErrInvalid, `param "customer" is required`)
	schedule.Params = map[string]string{"customer": "42"}
	if lacks.put(t, "digest", schedule); task.await(1)[0].Param("customer") != "42" {
		t.Errorf("the run is %+v", task.seen())
	}
}

func TestSettingsThatDoNotSuitInstances(t *testing.T) {
	t.Parallel()
	stored, hosts, shards := scheduler.Each{Stored: true}, scheduler.Each{Replica: true}, scheduler.Each{Keys: []string{"eu", "us"}}
	for want, pair := range map[string][2]scheduler.Job{
		"only one of":               {{Each: scheduler.Each{Stored: true, Replica: true}}},
		"must list 1 to":            {{Each: scheduler.Each{Keys: []string{}}}},
		`lists "a" twice`:           {{Each: scheduler.Each{Keys: []string{"a", "a"}}}},
		"a key may hold":            {{Each: scheduler.Each{Keys: []string{"a@b"}}}},
		"put with its own":          {{Each: stored, Schedule: everySecond}},
		"every instance has its":    {{Each: stored, Lock: "db"}},
		"needs {{key}}":             {{Each: hosts, Ping: "https://example.com/a"}},
		"has no value for it":       {{Params: customerParam, Schedule: everySecond}},
		"{{who}} is none of":        {{Each: shards, Task: jobs.HTTP{URL: "https://example.com/{{who}}"}}},
		"{{key}} stands for":        {{Task: jobs.HTTP{URL: "https://example.com", JSON: []byte(`["{{key}}"]`)}}},
		"cannot follow a job":       {{Then: []string{"b"}}, {Each: stored}},
		"has other instances":       {{Then: []string{"b"}}, {Each: hosts}},
		"no instance to follow a@u": {{Each: shards, Then: []string{"b"}}, {Each: scheduler.Each{Keys: []string{"eu"}}}},
		`has no instance "ap"`:      {{Then: []string{"b@ap"}}, {Each: shards}},
		"requires the param":        {{Then: []string{"b"}}, {Params: customerParam}},
		"makes a cycle":             {{Each: shards, Then: []string{"b"}}, {Then: []string{"a@eu"}}},
	} {
		for i := range pair {
			if pair[i].Name = string(rune('a' + i)); pair[i].Task == nil {
				pair[i].Task = succeed
			}
		}
		if faults := scheduler.Validate(pair[:]); len(faults) != 1 || !strings.Contains(faults[0].Error(), want) {
			t.Errorf("the faults are %v, want %q", faults, want)
		}
	}
}

func TestWaitReadySaysWhyNot(t *testing.T) {
	t.Parallel()
	s, err := scheduler.New(redistest.Client(t), scheduler.Config{})
	must(t, err)
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	wantError(t, s.WaitReady(ctx), context.Canceled, "not running")
	_, err = s.Wait(t.Context(), "job-0123456789abc")
	wantError(t, err, scheduler.ErrNotFound, "no run")
}

func TestAListedKeyBecomesAStoredOne(t *testing.T) {
	t.Parallel()
	task := &witness{t: t}
	r := cluster(t, 1)[0]
	// The tick is the same under both, so the put does not change when the instance is due.
	schedule := []string{"@at " + time.Now().Add(3*time.Second).UTC().Format(time.RFC3339)}
	must(t, r.Add(scheduler.Job{Name: "sync", Each: scheduler.Each{Keys: []string{"eu"}}, Schedule: schedule, Overlap: scheduler.OverlapQueue, Task: task}))
	r.await(t, r.trigger(t, "sync@eu"), scheduler.RunSucceeded)

	must(t, r.Set(scheduler.Job{Name: "sync", Each: scheduler.Each{Stored: true}, Task: task}))
	r.put(t, "sync", scheduler.Schedule{Key: "eu", Schedule: schedule})
	if run := task.await(2)[1]; run.Key != "eu" {
		t.Errorf("the run is %+v", run)
	}
}

func TestInstancesShareALockThatHasTheirJobsName(t *testing.T) {
	t.Parallel()
	release := make(chan struct{})
	r := cluster(t, 1, scheduler.Job{Name: "backup", Lock: "backup", Each: scheduler.Each{Keys: []string{"a", "b"}}, Task: until(release)})[0]
	r.await(t, r.trigger(t, "backup@a"), scheduler.RunRunning)
	second := r.trigger(t, "backup@b")
	if status := r.awaitState(t, "backup@b", scheduler.StateWaiting); !strings.Contains(status.Reason, `the lock "backup"`) {
		t.Errorf("it waits %s", status.Reason)
	}
	close(release)
	r.await(t, second, scheduler.RunSucceeded)
}

func TestAOneOffFromBeforeRedisWasEmptyIsNotRun(t *testing.T) {
	t.Parallel()
	task := &witness{t: t}
	r := cluster(t, 1, scheduler.Job{Name: "remind", Each: scheduler.Each{Stored: true}, Task: task})[0]
	r.put(t, "remind", oneOff("1", time.Now().Add(-10*time.Minute)))
	if r.awaitHistory(t, "remind@1", scheduler.RunUnknown, 1); len(task.seen()) > 0 {
		t.Errorf("it ran: %v", task.seen())
	}
}

func TestAPutKeepsAListWithAOneOffThatIsOver(t *testing.T) {
	t.Parallel()
	r := cluster(t, 1, scheduler.Job{Name: "digest", Each: scheduler.Each{Stored: true}, Task: &witness{t: t}})[0]
	r.put(t, "digest", scheduler.Schedule{Key: "1", Schedule: []string{"@at 2020-01-01 09:00", "@daily"}})
	if got, err := r.Job(t.Context(), "digest@1"); err != nil || !got.NextRun.After(time.Now()) {
		t.Errorf("its next run is at %v: %v", got.NextRun, err)
	}
}

func TestAParamThatWouldBreakTheURLIsRefused(t *testing.T) {
	t.Parallel()
	r := cluster(t, 1, scheduler.Job{Name: "call", Params: map[string]scheduler.Param{"id": {}}, Task: jobs.HTTP{URL: "http://127.0.0.1:1/{{id}}/x"}})[0]
	_, err := r.TriggerWith(t.Context(), "call", scheduler.TriggerOptions{Params: map[string]string{"id": ".."}})
	wantError(t, err, scheduler.ErrInvalid, "id would make a part of the path")
}
