package scheduler

import (
	"github.com/solocron/solocron/internal/redisconn"
	"github.com/solocron/solocron/scheduler/internal/model"
)

// maxOwnBlockers bounds what one source adds to a heartbeat.
const maxOwnBlockers = 10

// ownBlockers returns what holds work up that only this replica can know of. Each
// heartbeat carries them to the others. What any replica can read from Redis is
// found in admin/blockers.go instead.
func (s *Scheduler) ownBlockers() []model.Blocker {
	// The engine's loop and the API both call a source, so it must be safe for
	// concurrent use, and must not block.
	sources := []func() []model.Blocker{
		s.redisBlockers,
		s.alerts.Blockers,
		s.runner.Blockers,
	}

	var blockers []model.Blocker
	for _, source := range sources {
		found := source()
		for _, b := range found[:min(len(found), maxOwnBlockers)] {
			blockers = append(blockers, b.Bounded())
		}
	}
	return blockers
}

// redisBlockers tells why this replica cannot use Redis. A full Redis refuses
// every replica. Other trouble names no jobs, since other replicas may be running them all.
func (s *Scheduler) redisBlockers() []model.Blocker {
	switch err := s.engine.RedisError(); {
	case err == nil:
		return nil
	case redisconn.OutOfMemory(err):
		return []model.Blocker{{
			Kind: model.BlockedByFullRedis, Since: s.engine.UnreadySince(), Jobs: []string{model.AllJobs},
			Cause:  "Redis is out of memory, so no run can start",
			Remedy: "raise maxmemory, or lower jobs' history and output_limit, which frees memory at once",
		}}
	case redisconn.Private(s.store.Client):
		return []model.Blocker{{
			Kind: model.BlockedByRedis, Since: s.engine.UnreadySince(),
			Cause:  "the replica cannot use its embedded store, and starts nothing: " + err.Error(),
			Remedy: "mend the store's folder or disk, as the cause says; the replica keeps trying",
		}}
	default:
		return []model.Blocker{{
			Kind: model.BlockedByRedis, Since: s.engine.UnreadySince(),
			Cause:  "a replica cannot use Redis, and starts nothing: " + err.Error(),
			Remedy: "mend Redis or the way to it; the replica keeps trying",
		}}
	}
}
