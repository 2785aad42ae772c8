package lock

import (
	"fmt"
	"strings"
	"time"

	"github.com/solocron/solocron/internal/lease"
)

// rollCallPoll is how often a waiter asks during a roll call, whose end no
// message announces.
const rollCallPoll = 250 * time.Millisecond

// A busyReply is Redis's answer to an acquire that got nothing.
type busyReply struct {
	err   error         // This wraps ErrHeld, and says why the lock is busy.
	token string        // This is the holder's token, if there is a holder.
	fence int64         // Any later offer has a higher fence than this.
	pause time.Duration // It is worth asking again after this long.
}

func isBusy(reply string) bool { return strings.HasPrefix(reply, "busy ") }

// parseBusy reads a refusal, in the form that batch.lua describes. lock is the
// stored name of what the refusal is about.
func parseBusy(name, lock, reply string) (*busyReply, error) {
	b := &busyReply{pause: lease.PollEvery}
	var now, until int64
	var rollCall bool
	if _, err := fmt.Sscanf(reply, "busy %d %d %d %t", &b.fence, &now, &until, &rollCall); err != nil {
		return nil, err
	}
	if rollCall {
		b.pause = rollCallPoll
	}
	if until >= now { // Otherwise someone has taken the TTL off the key.
		b.pause = time.Duration(min(until-now+1, b.pause.Milliseconds())) * time.Millisecond
	}

	fields := strings.SplitN(reply, " ", 6)
	expires, value := fields[3], fields[5]
	if value == "" {
		b.err = withLockName(name, errRollCall)
		return b, nil
	}
	holder, err := lease.ParseHolder(lock, value, expires)
	if err != nil {
		return nil, err
	}
	b.err = &HeldError{publicHolder(holder)}
	if lock != name {
		b.err = fmt.Errorf("lock %q has no free place: %w", name, b.err)
	}
	b.token, _, _ = strings.Cut(value, " ")
	return b, nil
}
