package sim

import (
	"slices"
	"time"

	"github.com/solocron/solocron/internal/test/ledger"
	"github.com/solocron/solocron/scheduler"
)

const accounted = "nothing fails in silence"

// auditLedger waits until all work from before a time is done or recorded. A
// Redis that has lost data has lost some of that work, and the records of more.
func (w *world) auditLedger(before time.Time) {
	if w.lossy {
		return
	}
	for deadline := time.Now().Add(2 * recovery); ; time.Sleep(second) {
		open := w.ledger.Open(w.books(), before)
		if len(open) == 0 {
			return
		}
		if time.Now().After(deadline) {
			for _, entry := range open {
				w.violated(accounted, "%s", entry)
			}
			return
		}
	}
}

func (w *world) books() ledger.Books {
	books := ledger.Books{}
	for _, j := range w.jobs {
		// The work of a replica that is down waits for its return, and a delete takes records with it.
		records := slices.DeleteFunc(w.history(j.Name), func(r scheduler.Run) bool {
			return j.Name == "churn" || j.Each.Replica && !slices.ContainsFunc(w.live(), func(live *replica) bool { return live.name == r.Key })
		})
		books[j.Name] = ledger.Book{Records: records, Then: func(r scheduler.Run) []string { return w.followers(j, r) }}
	}
	return books
}

// observe notes when each run is recorded, which a fault can put long after its end.
func (w *world) observe(e scheduler.Event) {
	if e.Kind == scheduler.EventRecorded {
		now := w.server.now()
		w.mu.Lock()
		defer w.mu.Unlock()
		w.recorded[e.Run.ID] = now
	}
}

// followers leaves out a job that was suspended between the run's start and its
// record, since a config without it has no chain to it either.
func (w *world) followers(j job, r scheduler.Run) []string {
	w.mu.Lock()
	defer w.mu.Unlock()
	recorded, known := w.recorded[r.ID] // The reply may have been lost.
	return slices.DeleteFunc(slices.Clone(j.Then), func(child string) bool {
		return slices.ContainsFunc(w.suspended[child], func(p period) bool { return (!known || recorded.After(p.from)) && r.StartedAt.Before(p.to) })
	})
}
