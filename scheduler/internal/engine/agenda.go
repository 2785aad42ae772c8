package engine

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
	left  int // is how many entries the turn has left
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
			if s.lane == a.turn { // or else it has moved to a more urgent lane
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

func (a *agenda) empty() bool {
	return len(a.lanes[laneClaim])+len(a.lanes[laneFinish])+len(a.lanes[laneChore]) == 0
}

func (a *agenda) addAll(slots []*slot, l lane) {
	for _, s := range slots {
		a.add(s, l)
	}
}
