package engine

import (
	"sync"

	"github.com/solocron/solocron/scheduler/internal/model"
	"github.com/solocron/solocron/scheduler/internal/runner"
)

// mail is all that other goroutines have told the loop since it last looked.
type mail struct {
	ended   []*runner.Result
	hinted  []string        // jobs that another replica says have work
	called  []string        // jobs for which a place in a pool is kept
	changed []string        // jobs that were added or removed
	wrote   model.Watermark // the latest write that was made for a caller

	replaced bool // any job may have changed
	beat     bool // send a heartbeat now
	announce bool // send one now, and have the others send one too
	leave    bool
}

// A mailbox collects mail without ever blocking its writers.
type mailbox struct {
	arrived chan struct{}

	mu   sync.Mutex
	mail mail
}

func (b *mailbox) post(write func(*mail)) {
	b.mu.Lock()
	write(&b.mail)
	b.mu.Unlock()
	select {
	case b.arrived <- struct{}{}:
	default:
	}
}

func (b *mailbox) collect() mail {
	b.mu.Lock()
	defer b.mu.Unlock()
	m := b.mail
	b.mail = mail{}
	return m
}
