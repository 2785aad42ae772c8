package store

import (
	"sync"

	"github.com/solocron/solocron/internal/lease"
	"github.com/solocron/solocron/scheduler/internal/model"
)

// A rowWriter writes the sections of a commit into its call.
type rowWriter struct {
	*Store
	encoder
	call lease.Call
	// rows counts those of the section that is being written.
	rows int
}

// rowWriters lets a commit use the memory of an earlier one.
var rowWriters = sync.Pool{New: func() any { return new(rowWriter) }}

// reset starts the writer's call afresh, and returns it.
func (w *rowWriter) reset(s *Store, watermark model.Watermark) *lease.Call {
	start := s.newCall(watermark, 0, 0)
	w.Store, w.buffer = s, w.buffer[:0]
	w.call = lease.Call{Keys: append(w.call.Keys[:0], start.Keys...), Args: append(w.call.Args[:0], start.Args...)}
	return &w.call
}

func (w *rowWriter) row(key string, args ...any) {
	if key != "" {
		w.call.Keys = append(w.call.Keys, key)
	}
	w.call.Args = append(w.call.Args, args...)
	w.rows++
}

func (w *rowWriter) writeSections(changes []*model.Change) {
	for _, section := range sections {
		count := len(w.call.Args)
		w.call.Args, w.rows = append(w.call.Args, 0), 0
		for _, c := range changes {
			section.add(w, c)
		}
		w.call.Args[count] = w.rows
	}
}
