package store

import (
	"context"
	"strings"

	"github.com/redis/go-redis/v9"
)

// A Hint is a published message that says to look at something now. It only
// saves time: a heartbeat or a renewal finds out all that it says.
type Hint struct {
	Kind HintKind
	// Name is the lock or the job.
	Name string
}

// A HintKind says what a hint is about.
type HintKind uint8

// The kinds of hint.
const (
	HintLock    HintKind = iota // a lock's holder is asked to stop
	HintMembers                 // the members or the pauses have changed
	HintJob                     // a job has work, or has been offered its lock
	HintPlace                   // a job has been called to a place in its pool
)

// Listen calls f with each hint, until ctx is done.
func (s *Store) Listen(ctx context.Context, f func(Hint)) {
	subscription := s.Client.Subscribe(ctx, s.Hints())
	defer context.AfterFunc(ctx, func() { subscription.Close() })()
	var options []redis.ChannelOption
	if s.InTest() { // Pings would be most of the cost of a day on a fake clock.
		options = append(options, redis.WithChannelHealthCheckInterval(0))
	}
	for message := range subscription.Channel(options...) {
		switch kind, subject, _ := strings.Cut(message.Payload, " "); kind {
		case "check":
			f(Hint{HintLock, subject})
		case "members":
			f(Hint{Kind: HintMembers})
		case "job":
			f(Hint{HintJob, subject})
		case "place":
			f(Hint{HintPlace, subject})
		case "offer": // the subject is "job:NAME; fence"
			job, _, _ := strings.Cut(strings.TrimPrefix(subject, "job:"), ";")
			f(Hint{HintJob, job})
		}
	}
}
