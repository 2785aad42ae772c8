package jobset

import (
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/solocron/solocron/scheduler/internal/policy"
)

func newJob(name, lock string, ttl time.Duration, fingerprint uint64) *Job {
	return &Job{Job: policy.Job{Name: name, Lock: lock, TTL: ttl}, Fingerprint: fingerprint}
}

func TestHashDependsOnTheJobsAndNotOnTheirOrder(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		a, b := newJob("a", "a", time.Second, 1), newJob("b", "b", time.Minute, 0x20)
		var s Set
		s.Put(b)
		s.Put(a)
		before := s.Summary()
		if before.ConfigHash() != "0000000000000021" || before.ShortestTTL != time.Second || before.LongestTTL != time.Minute {
			t.Errorf("the summary is %+v", before)
		}

		time.Sleep(time.Hour)
		s.Replace([]*Job{a, b})
		if s.Summary() != before || !slices.Equal(s.Names(), []string{"a", "b"}) {
			t.Errorf("the same jobs give %+v and %q, want %+v", s.Summary(), s.Names(), before)
		}
		s.Remove("b")
		want := Summary{hash: 1, Since: time.Now(), ShortestTTL: time.Second, LongestTTL: time.Second}
		if s.Summary() != want || !slices.Equal(s.Names(), []string{"a"}) || s.Get("b") != nil {
			t.Errorf("a removal gives %+v and %q, want %+v", s.Summary(), s.Names(), want)
		}
	})
}

func TestUsersOfALock(t *testing.T) {
	var s Set
	s.Replace([]*Job{newJob("db", "db", 1, 1), newJob("backup", "db", 3, 2), newJob("vacuum", "db", 2, 3), newJob("alone", "alone", 4, 4)})
	for lock, want := range map[string]lockUsers{
		"db":     {[]string{"backup", "db", "vacuum"}, 3},
		"alone":  {[]string{"alone"}, 4},
		"backup": {}, // the job of that name takes another lock
	} {
		names, ttl := s.UsersOf(lock)
		if !slices.Equal(slices.Sorted(slices.Values(names)), want.jobs) || ttl != want.longestTTL {
			t.Errorf("the users of %s are %q with %v, want %v", lock, names, ttl, want)
		}
	}
}

func TestReplaceKeepsTheAgeOfSchedulesThatWereInUse(t *testing.T) {
	for _, wasDisabled := range []bool{false, true} {
		synctest.Test(t, func(t *testing.T) {
			var s Set
			old := parsed(t, "UTC", "@daily", "@hourly")
			old.Disabled = wasDisabled
			s.Put(old)
			want := time.Now()
			if time.Sleep(time.Hour); wasDisabled {
				want = time.Now()
			}
			s.Replace([]*Job{parsed(t, "UTC", "@hourly", "@weekly")})
			if got := s.Get("job").Adoptions; !got[0].Added.Equal(want) || !got[1].Added.Equal(time.Now()) {
				t.Errorf("disabled %v: the adoptions are %v, want the first from %v and the second from now", wasDisabled, got, want)
			}
		})
	}
}
