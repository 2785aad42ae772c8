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

// A lane is a kind of work that slots wait for. The most urgent comes first.
type lane uint8

const (
	laneClaim  lane = iota + 1 // something is due
	laneFinish                 // a run has ended
	laneChore                  // the state may need bringing up to date
)

// An agenda is the slots that wait for a step, each once. The lanes take turns,
// so that ticks which come faster than calls cannot keep a run from being
// finished. A turn is all the claims that wait, or one batch of another lane.
type agenda struct {
	lanes [laneChore + 1][]*slot
	turn  lane
	left  int // entries of the turn
}

func (a *agenda) add(s *slot, l lane) {
	if s.lane == 0 || l < s.lane {
		s.lane, a.lanes[l] = l, append(a.lanes[l], s)
	}
}

// take returns up to n slots of one lane, or none if no lane has any.
func (a *agenda) take(n int) (batch []*slot) {
	for range len(a.lanes) {
		if a.left == 0 {
			a.turn = a.turn%laneChore + 1
			a.left = len(a.lanes[a.turn])
		}
		waiting := &a.lanes[a.turn]
		for ; a.left > 0 && len(batch) < n; a.left-- {
			s := (*waiting)[0]
			(*waiting)[0], *waiting = nil, (*waiting)[1:]
			if s.lane == a.turn { // else it has moved up
				s.lane, batch = 0, append(batch, s)
			}
		}
		if a.turn != laneClaim {
			a.left = 0
		}
		if len(batch) > 0 {
			return batch
		}
	}
	a.turn = 0 // after a rest, claims go first
	return nil
}
