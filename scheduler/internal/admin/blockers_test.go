package admin

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/solocron/solocron/internal/lease"
	"github.com/solocron/solocron/internal/runstatus"
	"github.com/solocron/solocron/scheduler/internal/jobset"
	"github.com/solocron/solocron/scheduler/internal/model"
	"github.com/solocron/solocron/scheduler/internal/policy"
	"github.com/solocron/solocron/scheduler/internal/store"
)

const now model.Millis = 1_900_000_000_000

// at returns the time so many seconds from now.
func at(seconds int) model.Millis { return now.Add(time.Duration(seconds) * time.Second) }

// A scene is a cluster with the live replicas a and b, and the idle jobs brief and
// slow, whose leases last 30 seconds and an hour.
type scene struct {
	directory
	a, b    *model.Member
	states  map[string]*model.State
	holders map[string]*lease.Holder
	stocks  map[string]store.Stock
}

func newScene() *scene {
	s := &scene{states: map[string]*model.State{}, holders: map[string]*lease.Holder{}}
	s.Now, s.own = now, &jobset.Set{}
	for name, ttl := range map[string]time.Duration{"brief": 30 * time.Second, "slow": time.Hour} {
		s.own.Put(&jobset.Job{Job: policy.Job{Name: name, Lock: name, TTL: ttl}})
		s.states[name] = &model.State{Rev: "1"}
	}
	for _, name := range []string{"a", "b"} {
		s.Members = append(s.Members, model.Member{
			ID: "id-" + name, Joined: at(-900), Seen: now, LongestTTL: time.Hour,
			MemberInfo: model.MemberInfo{Name: name, Format: model.Format, ConfigHash: s.own.Summary().ConfigHash()},
		})
	}
	s.a, s.b = &s.Members[0], &s.Members[1]
	return s
}

func (s *scene) openRollCall(start int) { s.Epoch, s.RollCallEnd = int64(at(start))*1000, at(start+2) }

func (s *scene) queue(job string, ready int) { s.states[job].Queue = []model.Item{{Ready: at(ready)}} }

// fallBehind gives the job brief a stored schedule that is a minute late.
func (s *scene) fallBehind() {
	s.get("brief").Each = model.EachStored
	s.stocks = map[string]store.Stock{"brief": {Total: 1, Overdue: 1, Oldest: at(-60)}}
}

// summary gives each blocker as its kind, its span in seconds from now, its jobs and its replicas.
func (s *scene) summary() (lines []string) {
	var jobs []JobStatus
	for _, j := range s.getAll(s.names()) {
		status := s.describe(j, store.JobHistory{State: s.states[j.Name]}, s.holders[j.Name])
		status.stock = s.stocks[j.Name]
		jobs = append(jobs, status)
	}
	for _, b := range s.blockers(*s.a, jobs, nil) {
		span := fmt.Sprint(b.Since.Sub(now).Seconds(), "..")
		if b.Until != 0 {
			span += fmt.Sprint(b.Until.Sub(now).Seconds())
		}
		lines = append(lines, fmt.Sprint(b.Kind, " ", span, " ", b.Jobs, b.Replicas))
	}
	return lines
}

func TestBlockers(t *testing.T) {
	for name, c := range map[string]struct {
		arrange func(*scene)
		want    []string
	}{
		"a roll call is open": {func(s *scene) {
			s.openRollCall(-1)
			s.b.Seen, s.SilentUntil = at(-20), at(3599)
		}, []string{"roll_call -1..1 [*] []"}},
		"a replica has just missed a roll call": {func(s *scene) {
			s.openRollCall(-10)
			s.b.Seen, s.SilentUntil = at(-20), at(3590)
		}, []string{"silent_replica -20..3590 [brief slow] [b]"}},
		"a replica missed a roll call longer ago than one lease lasts": {func(s *scene) {
			s.openRollCall(-40)
			s.b.Seen, s.SilentUntil = at(-50), at(3560)
		}, []string{"silent_replica -50..3560 [slow] [b]"}},
		"the replica that missed a roll call is no longer listed": {func(s *scene) {
			s.openRollCall(-40)
			s.Members, s.SilentUntil = s.Members[:1], at(3560)
		}, []string{"silent_replica -40..3560 [slow] []"}},
		"a silent replica holds nothing": {func(s *scene) { s.b.Seen = at(-20) }, nil},
		"a silent replica's run holds a lock that another job shares": {func(s *scene) {
			s.b.Seen = at(-20)
			s.states["slow"].Run = &model.LiveRun{Item: model.Item{ID: "run"}, Claim: model.ClaimID(s.b.ID, "1")}
			s.holders["slow"] = &lease.Holder{Run: "run", Expires: at(3000).Time()}
			s.holders["brief"] = s.holders["slow"]
		}, []string{"silent_replica -20..3000 [brief slow] [b]"}},
		"a step of the clock is being corrected": {func(s *scene) {
			s.ClockStep = model.ClockStep{From: at(-10), To: at(86400)}
		}, []string{"clock -10..50 [] []"}},
		"the clock has stayed back": {func(s *scene) {
			s.Written, s.RollCallEnd = int64(at(600))*1000, at(-30)
		}, []string{"clock -30..600 [*] []"}},
		"only a draining replica has the labels": {func(s *scene) {
			s.b.Labels, s.b.Draining = map[string]string{"gpu": "yes"}, true
			s.get("brief").RunOn, s.get("slow").RunOn = s.b.Labels, s.b.Labels
			s.queue("brief", -5)
			s.queue("slow", 0)
			s.states["slow"].Streak = &model.Record{Status: runstatus.Missed, Tick: at(-70)}
		}, []string{"labels -70.. [brief slow] []"}},
		"every replica is full": {func(s *scene) {
			s.a.Full, s.b.Full = true, true
			s.queue("brief", -5)
			s.queue("slow", 5)
		}, []string{"full_replicas -5.. [brief] [a b]"}},
		"one replica has room": {func(s *scene) {
			s.a.Full = true
			s.queue("brief", -5)
		}, nil},
		"stored schedules are late": {(*scene).fallBehind, []string{"backlog -60.. [brief] []"}},
		"stored schedules are late for a roll call": {func(s *scene) {
			s.fallBehind()
			s.openRollCall(-1)
		}, []string{"roll_call -1..1 [*] []"}},
		"stored schedules wait for a replica that a restore has left unlisted": {func(s *scene) {
			s.fallBehind()
			s.openRollCall(-10)
			s.SilentUntil = at(3590)
		}, []string{"silent_replica -10..3590 [brief slow] []"}},
		"stored schedules are late after their own wait for a silent replica": {func(s *scene) {
			s.fallBehind()
			s.openRollCall(-40)
			s.SilentUntil = at(3560)
		}, []string{"backlog -60.. [brief] []", "silent_replica -40..3560 [slow] []"}},
		"a replica is too old for a job": {func(s *scene) {
			s.b.Format, s.a.ConfigSince, s.get("slow").Format = 0, at(-100), model.Format
		}, []string{"rollout -100.. [slow] [b]"}},
		"both replicas report the same": {func(s *scene) {
			s.a.Blockers = []model.Blocker{{Kind: model.BlockedByNotifier, Since: at(-5)}}
			s.b.Blockers = []model.Blocker{{Kind: model.BlockedByNotifier, Since: at(-9)}}
		}, []string{"notifier -9.. [] [a b]"}},
	} {
		t.Run(name, func(t *testing.T) {
			s := newScene()
			c.arrange(s)
			if got := s.summary(); !slices.Equal(got, c.want) {
				t.Errorf("got %q, want %q", got, c.want)
			}
		})
	}
}
