// Package admin answers people's questions about the cluster, and carries out
// their requests. It works on Redis directly, so it needs no running engine, and
// it serves the jobs of every replica, not only those of its own.
package admin

import (
	"log/slog"
	"sync/atomic"
	"time"

	"github.com/solocron/solocron/scheduler/internal/events"
	"github.com/solocron/solocron/scheduler/internal/jobset"
	"github.com/solocron/solocron/scheduler/internal/model"
	"github.com/solocron/solocron/scheduler/internal/store"
)

const (
	// MaxListed is the most jobs or records in one answer.
	MaxListed = 1000

	// controlTimeout bounds a request, which may have to wait out a roll call.
	controlTimeout = 5 * time.Second
)

// Config is what an Admin needs.
type Config struct {
	// Member is the id of its replica.
	Member string
	Store  *store.Store
	Jobs   *jobset.Set
	Events *events.Emitter
	Log    *slog.Logger
	// OnWrite is told of each change to a state before the caller is. It must not block.
	OnWrite func(model.Watermark)
}

// An Admin is safe for concurrent use.
type Admin struct {
	member  string
	store   *store.Store
	jobs    *jobset.Set
	events  *events.Emitter
	log     *slog.Logger
	onWrite func(model.Watermark)

	// catalogs caches the jobs of the cluster's other configs, by their hash.
	catalogs atomic.Pointer[map[string]catalog]
}

// New returns an Admin.
func New(c Config) *Admin {
	a := &Admin{member: c.Member, store: c.Store, jobs: c.Jobs, events: c.Events, log: c.Log, onWrite: c.OnWrite}
	a.catalogs.Store(&map[string]catalog{})
	return a
}
