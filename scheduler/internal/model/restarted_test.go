package model

import (
	"maps"
	"slices"
	"testing"
)

func TestEachMemberTakesThePlaceOfOne(t *testing.T) {
	const now = 100_000
	member := func(id, name string, started, seen Millis) Member {
		return Member{ID: id, MemberInfo: MemberInfo{Name: name, Started: started}, Joined: started, Seen: seen}
	}
	members := Members{
		member("crashed", "loop", 1, 10), member("crashed again", "loop", 20, 30), member("live", "loop", 40, now),
		member("restarted", "twins", 1, 10), member("dead", "twins", 2, 10), member("successor", "twins", 20, now),
		member("dead too", "peers", 1, 50), member("beside it", "peers", 2, now),
	}
	if got := slices.Sorted(maps.Keys(members.Restarted(now))); !slices.Equal(got, []string{"crashed", "crashed again", "restarted"}) {
		t.Errorf("restarted: %q", got)
	}
}
