package lease

import (
	"cmp"
	"context"
	_ "embed"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"
)

// NoRun takes the place of the run's id in a lock that a program holds.
const NoRun = "-"

var (
	//go:embed inspect.lua
	inspectSource string
	inspectScript = NewScript(inspectSource)

	// RevokeLua defines revoke(), for a script that is given a RevokeCall.
	//go:embed revoke.lua
	RevokeLua    string
	revokeScript = NewScript(RevokeLua, "revoke() return {}")
)

// Holder is the content of a held lock, without its token.
type Holder struct {
	Lock string
	Name string
	// Run is the id of the run that holds the lock. It is empty for a program.
	Run      string
	Fence    int64
	Acquired time.Time
	Expires  time.Time
	Renewals int
	Revoked  bool

	// stored is the lock's name in Redis, if Lock is that of a Place as people see it.
	stored string
}

// ParseHolder reads a lock's value, and its expiry in Unix milliseconds.
func ParseHolder(lock, value, expires string) (Holder, error) {
	fields := strings.SplitN(value, " ", 7)
	if len(fields) != 7 {
		return Holder{}, fmt.Errorf("lock %q holds a value that solocron did not write", lock)
	}
	fence, fenceErr := strconv.ParseInt(fields[2], 10, 64)
	acquired, acquiredErr := strconv.ParseInt(fields[3], 10, 64)
	renewals, renewalsErr := strconv.Atoi(fields[4])
	expiry, expiryErr := strconv.ParseInt(expires, 10, 64)
	if err := errors.Join(fenceErr, acquiredErr, renewalsErr, expiryErr); err != nil {
		return Holder{}, fmt.Errorf("lock %q: %w", lock, err)
	}
	holder := Holder{
		Lock: lock, Name: fields[6], Fence: fence, Renewals: renewals, Revoked: Verdict(fields[1]) == Revoked,
		Acquired: time.UnixMilli(acquired).UTC(), Expires: time.UnixMilli(expiry).UTC(),
	}
	if place, ok := PlaceOf(lock); ok {
		holder.Lock, holder.stored = place.String(), lock
	}
	if fields[5] != NoRun {
		holder.Run = fields[5]
	}
	return holder, nil
}

// Holders returns the holders of those of the named locks that are held.
func (s *Space) Holders(ctx context.Context, names ...string) ([]Holder, error) {
	var holders []Holder
	for batch := range slices.Chunk(names, 4*BatchSize) {
		call := s.NewCall(len(batch), len(batch))
		for _, name := range batch {
			call.Keys = append(call.Keys, s.LockKey(name))
			call.Args = append(call.Args, name)
		}
		reply, err := s.Eval(ctx, inspectScript, call)
		if err != nil {
			return nil, err
		}
		for i, name := range batch {
			if reply[2*i] == "" {
				continue
			}
			holder, err := ParseHolder(name, reply[2*i], reply[2*i+1])
			if err != nil {
				return nil, err
			}
			holders = append(holders, holder)
		}
	}
	return holders, nil
}

// List returns the holders of all held locks, sorted by the lock's name.
func (s *Space) List(ctx context.Context) ([]Holder, error) {
	scan := s.Client.SScan(ctx, s.Key("held"), 0, "", 1000).Iterator()
	names := slices.Sorted(scan.Vals(ctx))
	if err := scan.Err(); err != nil {
		return nil, err
	}
	holders, err := s.Holders(ctx, slices.Compact(names)...)
	slices.SortStableFunc(holders, func(a, b Holder) int { return strings.Compare(a.Lock, b.Lock) })
	return holders, err
}

// Revoke forbids the renewal of a holder's lease, and tells the holder. The
// lock frees when the holder has stopped, or at its TTL.
func (s *Space) Revoke(ctx context.Context, holder Holder) error {
	_, err := s.Eval(ctx, revokeScript, s.RevokeCall(holder))
	return err
}

// RevokeCall returns the keys and the arguments that RevokeLua reads.
func (s *Space) RevokeCall(holder Holder) *Call {
	call, lock := s.NewCall(1, 3), cmp.Or(holder.stored, holder.Lock)
	call.Keys = append(call.Keys, s.LockKey(lock))
	call.Args = append(call.Args, lock, holder.Fence, s.Hints())
	return call
}

// Disowned returns the value of a key as it must be once every replica is known to have
// died. A run's lock stays held, since the run's processes may linger, but no longer
// names the run. So the run is lost as of its own lease, and not as of that lock's.
func Disowned(key, value string) string {
	_, name, _ := strings.Cut(key, "}:")
	fields := strings.SplitN(value, " ", 7)
	if !strings.HasPrefix(name, "lock:") || len(fields) != 7 {
		return value
	}
	fields[5] = NoRun
	return strings.Join(fields, " ")
}
