package scheduler

import (
	"context"
	"strings"
	"sync"
)

// mail is all that other goroutines have told the engine since it last looked.
type mail struct {
	ended    []*run   // their tasks have returned
	hinted   []string // jobs that another replica says have work
	changed  []string // jobs added or removed
	replaced bool     // any job may have changed
	beat     bool     // send a heartbeat now
	announce bool     // and have the others send one too
	leave    bool
}

type mailbox struct {
	bell bell
	mu   sync.Mutex
	mail mail
}

func (b *mailbox) post(write func(*mail)) {
	b.mu.Lock()
	write(&b.mail)
	b.mu.Unlock()
	b.bell.ring()
}

func (b *mailbox) collect() mail {
	b.mu.Lock()
	defer b.mu.Unlock()
	m := b.mail
	b.mail = mail{}
	return m
}

// A bell wakes one goroutine. Rings that it has not yet heard count as one.
type bell chan struct{}

func newBell() bell { return make(bell, 1) }

func (b bell) ring() {
	select {
	case b <- struct{}{}:
	default:
	}
}

// listen passes on Redis's hints. They only save time: heartbeats and renewals
// find out all that they say.
func (e *engine) listen(ctx context.Context) {
	subscription := e.store.Client.Subscribe(ctx, e.store.Hints())
	defer context.AfterFunc(ctx, func() { subscription.Close() })()
	for message := range subscription.Channel() {
		kind, subject, _ := strings.Cut(message.Payload, " ")
		switch kind {
		case "check":
			e.dog.Check(subject)
		case "members":
			e.mail.post(func(m *mail) { m.beat = true })
		case "offer": // "job:NAME; fence"
			subject, _, _ = strings.Cut(strings.TrimPrefix(subject, "job:"), ";")
			fallthrough
		case "job":
			e.mail.post(func(m *mail) { m.hinted = append(m.hinted, subject) })
		}
	}
}
