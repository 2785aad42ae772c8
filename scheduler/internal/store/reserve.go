package store

import (
	"context"
	"time"

	"github.com/solocron/solocron/internal/jobname"
	"github.com/solocron/solocron/scheduler/internal/model"
)

// reservation is how late a stored instance can be if the replica that reserved it dies.
const reservation = 2 * CallTimeout

// A Want asks for the due instances of one job.
type Want struct {
	Job  string
	Most int
	// Takers is how many replicas share them.
	Takers int
	// Paused leaves out those that are parked.
	Paused bool
}

// Reserved is the answer to a Want.
type Reserved struct {
	Instances []Instance
	// Next is the earliest due time of the others, or zero.
	Next model.Millis
}

// An Instance is a key with its state.
type Instance struct {
	Key string
	Loaded
}

var reserveScript = epochScript(source("states.lua"), source("reserve.lua"))

// Reserve takes up to room stored instances that are due, and keeps them from other replicas for a moment.
func (s *Store) Reserve(ctx context.Context, w model.Watermark, room int, wants []Want) (model.View, []Reserved, error) {
	call := s.newCall(w, len(wants), 2+4*len(wants))
	call.Args = append(call.Args, int64(reservation/time.Millisecond), room)
	for _, want := range wants {
		least := parked
		if want.Paused {
			least = "0"
		}
		call.Keys = append(call.Keys, s.dueKey(want.Job))
		call.Args = append(call.Args, want.Job, least, want.Most, max(want.Takers, 1))
	}
	view, rows, err := s.eval(ctx, reserveScript, call)
	var found []Reserved
	for len(rows) > 0 {
		n, err := numbers(rows[:2]...)
		if err != nil {
			return view, nil, err
		}
		job, reserved := wants[len(found)].Job, Reserved{Next: model.Millis(n[0]), Instances: make([]Instance, n[1])}
		for i := range reserved.Instances {
			key := rows[2+2*i]
			reserved.Instances[i] = Instance{key, load(jobname.Instance(job, key), rows[3+2*i])}
		}
		found, rows = append(found, reserved), rows[2+2*n[1]:]
	}
	return view, found, err
}
