package scheduler

import (
	"container/heap"

	"github.com/solocron/solocron/internal/policy"
	"github.com/solocron/solocron/internal/store"
)

// A slot is what the engine keeps for one job.
type slot struct {
	job     *job
	hash    uint64 // of its name
	removed bool   // the slot stays only to see out a run

	state *store.State // as last seen; nil if it must be read
	run   *run         // until its end is recorded

	// A claim whose fate is unknown keeps its name and token, so that a later
	// step can know it for ours.
	claim, token string
	// unsure is the last plan, if Redis may have applied it without saying so.
	unsure *policy.Plan

	// What stood in the way of the last plan; each holds for one decision.
	lockBusy, aliveUntil store.Millis
	alive                string

	tick, wake store.Millis // the next tick's due time, and that of any other work
	timer      int          // one more than its place among the timers, or 0
	lane       lane         // where it waits for a step, or 0
	deferred   bool         // it waits for room to run
	damaged    bool         // its state could not be read, and the log has said so
	stepped    store.Millis
}

func (s *slot) next() store.Millis { return s.tick.Sooner(s.wake) }

// timers is a heap of slots by their next time.
type timers []*slot

func (t timers) Len() int           { return len(t) }
func (t timers) Less(i, j int) bool { return t[i].next() < t[j].next() }

func (t timers) Swap(i, j int) {
	t[i], t[j] = t[j], t[i]
	t[i].timer, t[j].timer = i+1, j+1
}

func (t *timers) Push(x any) {
	s := x.(*slot)
	*t = append(*t, s)
	s.timer = len(*t)
}

func (t *timers) Pop() any {
	last := len(*t) - 1
	s := (*t)[last]
	(*t)[last], *t, s.timer = nil, (*t)[:last], 0
	return s
}

// set changes a slot's times. Zero means none.
func (t *timers) set(s *slot, tick, wake store.Millis) {
	before := s.next()
	s.tick, s.wake = tick, wake
	switch {
	case s.next() == before:
	case s.timer == 0:
		heap.Push(t, s)
	case s.next() == 0:
		heap.Remove(t, s.timer-1)
	default:
		heap.Fix(t, s.timer-1)
	}
}

// A lane is a priority among the slots that wait for a step.
type lane uint8

const (
	laneClaim  lane = iota + 1 // something is due
	laneFinish                 // a run has ended
	laneChore                  // the state may need bringing up to date
)

// An agenda is the slots that wait for a step, each once.
type agenda [laneChore + 1][]*slot

func (a *agenda) add(s *slot, l lane) {
	if s.lane == 0 || l < s.lane {
		s.lane, a[l] = l, append(a[l], s)
	}
}

// take returns up to n slots from the most urgent lane that has any.
func (a *agenda) take(n int) []*slot {
	var batch []*slot
	for l := laneClaim; l <= laneChore && len(batch) == 0; l++ {
		for len(a[l]) > 0 && len(batch) < n {
			s := a[l][0]
			a[l][0], a[l] = nil, a[l][1:]
			if s.lane == l { // else it has moved up
				s.lane, batch = 0, append(batch, s)
			}
		}
	}
	return batch
}
