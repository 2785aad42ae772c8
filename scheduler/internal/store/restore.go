package store

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"strconv"
	"strings"

	"github.com/redis/go-redis/v9"

	"github.com/solocron/solocron/internal/jobname"
	"github.com/solocron/solocron/internal/lease"
	"github.com/solocron/solocron/scheduler/internal/model"
)

var restoreScript = redis.NewScript(source("restore.lua"))

// addCommands has, for each type of key, the command that adds a chunk to it.
var addCommands = map[string]string{"string": "SET", "hash": "HSET", "list": "RPUSH", "set": "SADD", "zset": "ZADD"}

// ErrDisturbed is a restore that can no longer be sure of what it has written.
var ErrDisturbed = errors.New("a replica or another restore has written to the namespace, or Redis has lost a write")

// Check says why a chunk could not be restored, if it could not.
func (c Chunk) Check() error {
	n := len(c.Items)
	switch _, known := addCommands[c.Type]; {
	case !known || bound(c.Key) || derived(c.Key):
		return fmt.Errorf("a dump has no %.20s named %.140q", c.Type, c.Key)
	case n == 0 || n > maxChunkItems || c.Type == "string" && n > 1 || (c.Type == "hash" || c.Type == "zset") && n%2 == 1:
		return fmt.Errorf("a %s cannot have %d items here", c.Type, n)
	}
	for i := 1; i < n && c.Key == "states"; i += 2 {
		afterRev := c.Items[i][min(model.IDLength, len(c.Items[i])):]
		digits, _, _ := strings.Cut(afterRev, "{")
		if format, _ := strconv.Atoi(digits); format > model.Format {
			return fmt.Errorf("job %q: its state was written by a later release of solocron: upgrade", c.Items[i-1])
		}
	}
	return nil
}

// HasData reports whether the namespace has more than locks and members.
func (s *Store) HasData(ctx context.Context) (bool, error) {
	found := errors.New("found")
	err := s.eachKeys(ctx, func([]string) error { return found })
	if errors.Is(err, found) {
		return true, nil
	}
	return false, err
}

// A Restoration writes a namespace's data anew, in batches. Each batch leaves a mark, and
// counts only if it finds that of the batch before.
type Restoration struct {
	store *Store
	id    string
	sent  int
	// field is the one of meta that must have value for the next batch to count.
	field, value string

	batch lease.Call
	size  int
}

// BeginRestore stops all grants and deletes the namespace's data, unless a replica has
// written since a standing. Grants resume only when some restoration ends. The audit
// trail stays, and the dump's joins it, so that a restore hides nothing that was done.
func (s *Store) BeginRestore(ctx context.Context, since Standing) (*Restoration, error) {
	r := &Restoration{store: s, id: NewID(), field: "written", value: since.Meta["written"]}
	// These try the commands that the documented ACL lacks, before any write that stays.
	scratch := s.Key("restore")
	r.add("UNLINK", scratch)
	r.add("RPUSH", scratch, "")
	r.add("UNLINK", scratch)
	r.add("HSET", s.meta, "format", restoringFormat)
	if err := r.send(ctx); err != nil {
		return nil, err
	}
	err := s.eachKeys(ctx, func(keys []string) error {
		for _, key := range keys {
			if !strings.HasPrefix(s.Key(key), s.auditKey("")) {
				r.add("UNLINK", s.Key(key))
			}
		}
		return r.send(ctx)
	})
	return r, err
}

func (r *Restoration) add(command, key string, args ...string) {
	r.batch.Keys, r.batch.Args = append(r.batch.Keys, key), append(r.batch.Args, command, len(args))
	for _, arg := range args {
		r.batch.Args, r.size = append(r.batch.Args, arg), r.size+len(arg)
	}
}

// write is add for a batch that may be full.
func (r *Restoration) write(ctx context.Context, command, key string, args ...string) error {
	if r.add(command, key, args...); len(r.batch.Args) < maxChunkItems && r.size < chunkSize {
		return nil
	}
	return r.send(ctx)
}

func (r *Restoration) send(ctx context.Context) error {
	mark := r.id + " " + strconv.Itoa(r.sent)
	call := r.batch
	call.Keys, call.Args = append([]string{r.store.meta}, call.Keys...), append([]any{mark, r.field, r.value}, call.Args...)
	r.batch, r.size, r.sent, r.field, r.value = lease.Call{}, 0, r.sent+1, "restore", mark
	refusal, err := r.store.Eval(ctx, restoreScript, &call)
	if len(refusal) > 0 {
		return ErrDisturbed
	}
	return err
}

// Add writes a chunk that has passed its Check.
func (r *Restoration) Add(ctx context.Context, c Chunk) error {
	key := r.store.Key(c.Key)
	switch {
	case c.Type == "list" && !c.Continues: // A dump can have a key twice.
		r.add("UNLINK", key)
	case c.Type == "zset":
		for i := 0; i < len(c.Items); i += 2 {
			c.Items[i], c.Items[i+1] = c.Items[i+1], c.Items[i]
		}
	}
	if err := r.write(ctx, addCommands[c.Type], key, c.Items...); err != nil || c.Key != "states" {
		return err
	}
	return r.index(ctx, c.Items)
}

// index adds to the derived keys what follows from some states.
func (r *Restoration) index(ctx context.Context, states []string) error {
	type command struct{ name, key string }
	s, commands := r.store, map[command][]string{}
	collect := func(c command, args ...string) { commands[c] = append(commands[c], args...) }
	for i := 0; i < len(states); i += 2 {
		name := states[i]
		st, err := decodeState(name, states[i+1])
		if err != nil || strings.HasSuffix(name, postponedField("")) { // A damaged state is restored as it was.
			continue
		}
		if st.InLine() {
			collect(command{"ZADD", s.poolLines}, "0", st.Ticket.Pool+"\x00"+ticketText(name, st.Ticket.Since))
		}
		if st.Spec == nil && !st.Deleted {
			continue
		}
		job, key := jobname.Split(name)
		due, listed, busy := indexMoves(&model.Change{Each: model.EachStored, Old: &model.State{}, New: st})
		if due != "" && due != "-" { // One that waits for its pool is not due.
			collect(command{"ZADD", s.dueKey(job)}, due, key)
		}
		if listed != "" {
			collect(command{"ZADD", s.keysKey(job, model.EachStored)}, listed, key)
			collect(command{"SADD", s.stored}, job)
		}
		if busy != "" {
			collect(command{"SADD", s.busyKey(job)}, key)
		}
	}
	for c, args := range commands {
		if err := r.write(ctx, c.name, c.key, args...); err != nil {
			return err
		}
	}
	return nil
}

// End lets grants resume, and writes an entry to the audit trail. source is the dump's meta,
// as of the dump's end. Unless lostSince is zero, the source may have had writes from then
// on, in microseconds, that the dump lacks.
func (r *Restoration) End(ctx context.Context, source Meta, lostSince int64, entry model.AuditEntry) error {
	target, err := r.store.Standing(ctx)
	if err != nil {
		return err
	}
	meta := maps.Clone(source)
	set := func(field string, n int64) { meta[field] = strconv.FormatInt(n, 10) }
	drop := func(fields ...string) {
		for _, field := range fields {
			delete(meta, field)
		}
	}
	drop("server", "queued", "step_from", "step_to", "restore")
	set("format", 1)
	set("fence", max(source.number("fence"), target.Meta.number("fence")))
	if lostSince != 0 {
		// With no epoch, the first replica opens a roll call, and epoch.lua moves the horizon to then.
		drop("epoch", "roll", "gate", "closes", "quiet", "heard")
		set("written", lostSince)
		set("loss", lostSince)
		set("kept", lostSince/1000)
		set("horizon", max(source.number("horizon"), int64(target.Now)))
	}
	r.add("ZADD", r.store.auditKey(entry.Action), strconv.FormatInt(-int64(target.Now)*1000, 10), string(mustJSON(entry)))
	r.add("DEL", r.store.meta)
	for field, value := range meta {
		r.add("HSET", r.store.meta, field, value)
	}
	r.batch.Confirm = CallTimeout
	return r.send(ctx)
}
