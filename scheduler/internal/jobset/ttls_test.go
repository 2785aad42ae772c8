package jobset

import (
	"strconv"
	"testing"
	"time"

	"github.com/solocron/solocron/scheduler/internal/model"
)

func TestTTLsBoundEveryJobInFewNames(t *testing.T) {
	var s Set
	const jobs = 3 * model.MaxNamedTTLs
	for i := range jobs {
		s.Put(newJob(strconv.Itoa(i), strconv.Itoa(i), time.Duration(i+1)*time.Second, 1))
	}
	ttls := s.TTLs()
	for _, name := range s.Names() {
		if ttls.Of(name) < s.Get(name).TTL {
			t.Errorf("the bound for %s is %v", name, ttls.Of(name))
		}
	}
	if want := (jobs - model.MaxNamedTTLs) * time.Second; len(ttls.Named) > model.MaxNamedTTLs || ttls.Of("other") != want {
		t.Errorf("%d are named, and the rest get %v, want %v", len(ttls.Named), ttls.Of("other"), want)
	}
}

func TestAJobIsHeldOnlyForWhatASilentMemberCouldHold(t *testing.T) {
	var s Set
	job := newJob("job", "lock", time.Minute, 1)
	s.Put(job)
	const opened model.Millis = 1_000_000
	view := model.View{Epoch: int64(opened) * 1000, SilentUntil: opened.Add(24 * time.Hour)}
	hourFor := func(name string) *model.TTLs { return &model.TTLs{Named: map[string]int64{name: 3600_000}} }

	for name, c := range map[string]struct {
		info model.MemberInfo
		want time.Duration
	}{
		"the same jobs":          {model.MemberInfo{ConfigHash: s.Summary().ConfigHash()}, time.Minute},
		"another job's long TTL": {model.MemberInfo{TTLs: hourFor("other")}, time.Minute},
		"the job's longer TTL":   {model.MemberInfo{TTLs: hourFor("job")}, time.Hour},
		"its lock's longer TTL":  {model.MemberInfo{TTLs: hourFor("lock")}, time.Hour},
		"the first release":      {model.MemberInfo{}, 24 * time.Hour},
	} {
		until, _ := s.HeldUntil(job, view, model.Members{{MemberInfo: c.info, LongestTTL: 24 * time.Hour}})
		if got := until.Sub(opened); got != c.want {
			t.Errorf("a member with %s holds the job for %v, want %v", name, got, c.want)
		}
	}
}
