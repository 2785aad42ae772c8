package engine

import (
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/cespare/xxhash/v2"

	"github.com/solocron/solocron/scheduler/internal/jobset"
	"github.com/solocron/solocron/scheduler/internal/model"
)

const placedAt model.Millis = 1_000_000

func newMembers(ids ...string) (members model.Members) {
	for _, id := range ids {
		members = append(members, model.Member{ID: id, Joined: 1, Seen: placedAt, MemberInfo: model.MemberInfo{ConfigHash: "same"}})
	}
	return members
}

// place returns the first choice for each of 900 jobs, or "" where there is none.
func place(members model.Members, runOn map[string]string) []string {
	p, ids := newPlacement(members, "same", placedAt, 2*time.Second), make([]string, 900)
	for i := range ids {
		s := &slot{job: &jobset.Job{RunOn: runOn}, hash: xxhash.Sum64String(strconv.Itoa(i))}
		if m := p.firstChoice(s, placedAt); m != nil {
			ids[i] = m.ID
		}
	}
	return ids
}

func shares(ids []string) map[string]int {
	counts := map[string]int{}
	for _, id := range ids {
		counts[id]++
	}
	return counts
}

func TestJobsAreSharedEvenlyAndOnlyALeaversMove(t *testing.T) {
	before, after := place(newMembers("a", "b", "c"), nil), place(newMembers("b", "a"), nil)
	if n := shares(before); min(n["a"], n["b"], n["c"]) < 250 {
		t.Errorf("the shares are %v", n)
	}
	for i := range before {
		if before[i] != "c" && after[i] != before[i] {
			t.Fatalf("job %d moved from %s to %s", i, before[i], after[i])
		}
	}
}

func TestMembersThatCannotClaimAreNeverChosen(t *testing.T) {
	for name, change := range map[string]func(*model.Member){
		"silent":   func(m *model.Member) { m.Seen = placedAt.Add(-model.SilentAfter) - 1 },
		"draining": func(m *model.Member) { m.Draining = true },
		"drifting": func(m *model.Member) { m.ConfigHash = "other" },
		"new":      func(m *model.Member) { m.Joined = placedAt - 1999 },
	} {
		members := newMembers("a")
		change(&members[0])
		if n := shares(place(members, nil))["a"]; n != 0 {
			t.Errorf("a %s member has %d jobs", name, n)
		}
	}
}

func TestLabelsCountFirstAndThenRoom(t *testing.T) {
	gpu, members := map[string]string{"gpu": "yes"}, newMembers("plain", "full", "free")
	members[1].Labels, members[1].Full, members[2].Labels = gpu, true, gpu
	for i, best := range members {
		if n := shares(place(members[:i+1], gpu)); n[best.ID] != 900 {
			t.Errorf("the shares are %v, want all for %s", n, best.ID)
		}
	}
}

func TestShortageNamesItsCause(t *testing.T) {
	job, members := &jobset.Job{RunOn: map[string]string{"gpu": "yes"}}, newMembers("plain", "full", "free")
	members[1].Labels, members[1].Full, members[2].Labels = job.RunOn, true, job.RunOn
	for i, want := range []string{"none has the labels gpu=yes", "all that can run it are at max_running", ""} {
		if got := newPlacement(members[:i+1], "same", placedAt, 0).shortage(job); got != want {
			t.Errorf("with %d members the shortage is %q, want %q", i+1, got, want)
		}
	}
	members[2].Full, members[2].SystemLimit = true, "pids.max"
	if got := newPlacement(members, "same", placedAt, 0).shortage(job); !strings.HasSuffix(got, "at max_running or the system's limit (pids.max)") {
		t.Errorf("with two limits the shortage is %q", got)
	}
}
