package jobset

import (
	"maps"
	"time"

	"github.com/solocron/solocron/scheduler/internal/model"
)

// TTLs returns the bounds on the leases of the set's jobs, which the caller may raise.
func (s *Set) TTLs() *model.TTLs {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.ttls == nil {
		s.ttls = &model.TTLs{Named: map[string]int64{}}
		for _, j := range s.byName {
			s.ttls.Raise(j.Name, j.TTL)
			s.ttls.Raise(j.Lock, j.TTL)
		}
		for name, use := range s.pools {
			s.ttls.Raise(model.PoolBound(name), use.longestTTL)
		}
		maps.DeleteFunc(s.ttls.Named, func(_ string, bound int64) bool { return bound <= s.ttls.Other })
	}
	return &model.TTLs{Named: maps.Clone(s.ttls.Named), Other: s.ttls.Other}
}

// HeldUntil returns when neither a job nor another of its pool can still be running on
// a member that missed the roll call, and the member that it waits for longest. That is
// nil if Redis no longer lists the member.
func (s *Set) HeldUntil(j *Job, view model.View, members model.Members) (model.Millis, *model.Member) {
	// Whatever a member last said, it may have taken up our own jobs since.
	_, own := s.UsersOf(j.Lock)
	_, ofPool := s.PoolOf(j)
	longest, hash := max(own, ofPool), s.Summary().ConfigHash()
	var awaited *model.Member
	for i := range members {
		m := &members[i]
		if !m.MissedRollCall(view) {
			continue
		}
		var ttl time.Duration
		switch {
		case m.ConfigHash == hash && !m.HasOldRuns:
		case m.TTLs == nil: // the first release gives only its longest
			ttl = m.LongestTTL
		default:
			ttl = max(m.TTLs.Of(j.Name), m.TTLs.Of(j.Lock))
			if j.Pool.Name != "" {
				ttl = max(ttl, m.TTLs.Of(model.PoolBound(j.Pool.Name)))
			}
		}
		if awaited == nil || ttl > longest {
			awaited, longest = m, max(longest, ttl)
		}
	}
	return min(view.SilentUntil, max(view.RollCallStart(), view.SilentRenewal).Add(longest)), awaited
}
