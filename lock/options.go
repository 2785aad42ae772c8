package lock

import (
	"fmt"
	"os"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/solocron/solocron/internal/lease"
)

const (
	defaultTTL   = 30 * time.Second
	minTTL       = 100 * time.Millisecond
	maxNameBytes = 512  // This bounds the name of a lock or a holder.
	maxLimit     = 1000 // Each request for a place reads all the places.
)

// An Option changes a setting. Given to New, it holds for all of the client's
// locks. All but WithNamespace and WithWaitReplicas can also be given to one call.
type Option func(*settings)

// WithTTL sets how long a lock stays held after its holder has died: 30
// seconds by default, and at least 100 ms. It does not limit a living holder.
func WithTTL(ttl time.Duration) Option { return func(s *settings) { s.ttl = ttl } }

// WithHolder sets the name that others see as the lock's holder: by default
// the host's name and the process's id. It gives no right to the lock.
func WithHolder(name string) Option { return func(s *settings) { s.holder = name } }

// WithLimit makes the lock a semaphore with n places, from 1 to 1,000. Each place
// is held, renewed and fenced as a lock is, and all share one fair queue. A limit
// of 1 is the plain lock. A higher one is a lock apart from the plain lock of that
// name, and so from any job.
//
// Callers who give different limits above 1 share the places and the queue, and each
// takes only a place up to its own limit. The highest limit then bounds the holders.
func WithLimit(n int) Option { return func(s *settings) { s.limit = n } }

// WithMinHold keeps a lock from others for at least d from the start of its lease.
// An earlier release returns at once, and Redis frees the lock when d is up, even
// if the program has exited. A holder that dies keeps it only for its TTL, and
// Revoke overrides the hold.
func WithMinHold(d time.Duration) Option { return func(s *settings) { s.minHold = d } }

// WithMaxWait bounds the wait of Acquire, Do or DoAll, but not the work. The error
// is then context.DeadlineExceeded, and also ErrHeld or, if Redis was failing to
// answer, ErrUnreachable. Redis has at least a second for its first answer, so even
// a wait of 0 gets a free lock.
func WithMaxWait(d time.Duration) Option {
	return func(s *settings) { s.maxWait, s.hasMaxWait = d, true }
}

// WithNamespace keeps a client's locks apart from those of other applications
// on one Redis. Jobs and programs share a lock only within a namespace. The
// default is "default".
func WithNamespace(namespace string) Option { return func(s *settings) { s.namespace = namespace } }

// WithWaitReplicas makes a grant or a renewal count only once n Redis
// replicas have confirmed it.
func WithWaitReplicas(n int) Option { return func(s *settings) { s.waitReplicas = n } }

type settings struct {
	namespace    string
	waitReplicas int
	ttl          time.Duration
	holder       string
	limit        int
	minHold      time.Duration
	maxWait      time.Duration
	hasMaxWait   bool
}

// waitUntil returns when a wait that starts now must end, or the zero time.
func (s settings) waitUntil() time.Time {
	if !s.hasMaxWait {
		return time.Time{}
	}
	return time.Now().Add(s.maxWait)
}

func defaults() settings {
	host, _ := os.Hostname() // The name is only a label, so it may be empty.
	return settings{namespace: lease.DefaultNamespace, ttl: defaultTTL, limit: 1, holder: fmt.Sprintf("%s:%d", host, os.Getpid())}
}

func (s settings) with(options []Option) settings {
	for _, option := range options {
		option(&s)
	}
	return s
}

func (s settings) check() error {
	switch {
	case s.ttl < minTTL:
		return invalid("the TTL is %v, and must be at least %v", s.ttl, minTTL)
	case s.limit < 1 || s.limit > maxLimit:
		return invalid("the limit is %d, and must be from 1 to %d", s.limit, maxLimit)
	case s.minHold < 0:
		return invalid("the minimum hold is %v, and must not be negative", s.minHold)
	case s.maxWait < 0:
		return invalid("the maximum wait is %v, and must not be negative", s.maxWait)
	case s.waitReplicas < 0:
		return invalid("the number of Redis replicas to wait for is %d, and must not be negative", s.waitReplicas)
	}
	if err := checkText("holder", s.holder); err != nil {
		return err
	}
	if err := lease.CheckNamespace(s.namespace); err != nil {
		return invalid("%w", err)
	}
	return nil
}

func checkText(what, text string) error {
	if text == "" || len(text) > maxNameBytes || !utf8.ValidString(text) || strings.ContainsFunc(text, unicode.IsControl) {
		return invalid("a %s's name must be 1 to %d bytes of UTF-8 with no control characters, not %.40q", what, maxNameBytes, text)
	}
	return nil
}

func invalid(format string, args ...any) error {
	return fmt.Errorf("%w: %w", ErrInvalid, fmt.Errorf(format, args...))
}
