package engine

import (
	"time"

	"github.com/solocron/solocron/scheduler/internal/model"
)

// On the store of a user's test, a replica dozes: the longer it has been idle, the less
// often it looks at Redis, so that a day on a fake clock costs a few calls. Its timers
// and its mail wake it as ever, and no other process could need its heartbeats.

// pace returns how long the loop may go without a look at Redis.
func (l *loop) pace() time.Duration {
	if !l.Store.InTest() {
		return model.Heartbeat
	}
	return max(model.Heartbeat, 7*min(time.Since(l.busyAt), 365*24*time.Hour))
}

// rouse notes that something has happened, and makes up for the looks that a doze has left out.
func (l *loop) rouse() {
	if !l.Store.InTest() {
		return
	}
	if l.pace() > model.Heartbeat {
		l.heartbeat.sendNow()
		l.rewindFeeds()
	}
	l.busyAt = time.Now()
}
