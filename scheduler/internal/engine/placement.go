package engine

import (
	"slices"
	"strings"
	"time"

	"github.com/cespare/xxhash/v2"

	"github.com/solocron/solocron/scheduler/internal/jobset"
	"github.com/solocron/solocron/scheduler/internal/model"
)

// A placement shares jobs out among the live members that have the same jobs as
// this one. Replicas may disagree on it for a moment. That costs time, never safety.
type placement []candidate

type candidate struct {
	*model.Member
	hash uint64
	// admitted is when the member may first claim.
	admitted model.Millis
}

func newPlacement(members model.Members, configHash string, now model.Millis, joinTime time.Duration) placement {
	var p placement
	for i := range members {
		if m := &members[i]; m.ConfigHash == configHash && !m.Silent(now) && !m.Draining {
			p = append(p, candidate{m, xxhash.Sum64String(m.ID), m.Joined.Add(joinTime)})
		}
	}
	return p
}

// firstChoice names, by rendezvous hashing, the member that looks after a job: one
// that can start it or, failing that, one that can record why it does not start.
// Releases that run together must agree on it, or they race for every tick.
func (p placement) firstChoice(s *slot, now model.Millis) *model.Member {
	const hasLabels, hasRoom = 1 << 63, 1 << 62
	var best *model.Member
	var bestScore uint64
	for _, c := range p {
		if c.admitted > now {
			continue
		}
		score := mix(c.hash^s.hash) >> 2
		if s.job.RunsOn(c.Name, c.Labels) {
			score |= hasLabels
			if !c.Full {
				score |= hasRoom
			}
		}
		if best == nil || score > bestScore {
			best, bestScore = c.Member, score
		}
	}
	return best
}

// shortage says why no member can start a job, if none can.
func (p placement) shortage(job *jobset.Job) string {
	var limits []string
	for _, c := range p {
		if job.RunsOn(c.Name, c.Labels) {
			if !c.Full {
				return ""
			}
			limits = append(limits, c.Limit())
		}
	}
	switch {
	case len(limits) > 0:
		slices.Sort(limits)
		return "all that can run it are at " + strings.Join(slices.Compact(limits), " or ")
	case job.Each == model.EachReplica:
		return "replica " + job.Key + " is not running"
	case len(job.RunOn) > 0:
		return "none has the labels " + job.Labels()
	}
	return ""
}

// takers counts the members that could start a job now.
func (p placement) takers(job *jobset.Job) (n int) {
	for _, c := range p {
		if !c.Full && job.RunsOn(c.Name, c.Labels) {
			n++
		}
	}
	return n
}

// mix spreads the bits of x, so that no member wins more than its share.
func mix(x uint64) uint64 {
	x *= 0x9e3779b97f4a7c15
	x ^= x >> 32
	return x * 0x9e3779b97f4a7c15
}
