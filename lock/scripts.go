package lock

import (
	_ "embed"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/solocron/solocron/internal/lease"
)

var (
	//go:embed batch.lua
	batchSource string
	//go:embed lone.lua
	loneSource string
	//go:embed queue.lua
	queueSource string
	//go:embed places.lua
	placesSource string
	//go:embed keep.lua
	keepSource string

	plainScript  = &script{lua: lease.NewScriptWithShortcut(loneSource, batchSource), encode: encodePlain}
	placesScript = &script{lua: lease.NewScript(queueSource, placesSource), encode: encodePlaces, fit: fitPlaces, decode: decodePlace}
	keepScript   = &script{lua: lease.NewScript(queueSource, keepSource), encode: encodeKeep}
)

// A script is Lua that answers a batch of requests, with a string for each.
type script struct {
	lua    *redis.Script
	encode func(space *lease.Space, inbox *string, batch []*request) *lease.Call
	// fit, if set, returns how many of the requests one call has room for.
	fit func(requests []*request) int
	// decode, if set, takes the number of a place off an answer.
	decode func(answer string) (place int, reply string)
}

func encodePlain(space *lease.Space, inbox *string, batch []*request) *lease.Call {
	call := space.NewCall(len(batch), 2+4*len(batch))
	call.Args = append(call.Args, 0, inbox)
	releases := 0
	for _, r := range batch {
		g := r.grant
		call.Keys = append(call.Keys, space.LockKey(g.Lock))
		call.Args = append(call.Args, &g.Token)
		if r.verb == release {
			releases++
			continue
		}
		call.Args = append(call.Args, g.TTL.Milliseconds(), lease.NoRun+" "+g.Holder, r.verb == wait)
	}
	call.Args[0] = releases
	return call
}

// lastPlaces has the highest place that a batch needs of each of its semaphores.
type lastPlaces []lease.Place

// add makes room for a request, which is about the places up to the one that its
// grant names. It returns the index of the request's semaphore.
func (l *lastPlaces) add(r *request) int {
	last, _ := lease.PlaceOf(r.grant.Lock)
	i := slices.IndexFunc(*l, func(p lease.Place) bool { return p.Semaphore == last.Semaphore })
	if i < 0 {
		i, *l = len(*l), append(*l, last)
	}
	(*l)[i].Number = max((*l)[i].Number, last.Number)
	return i
}

func (l lastPlaces) keys() (n int) {
	for _, last := range l {
		n += last.Number
	}
	return n
}

// fitPlaces keeps a call to the keys of one semaphore of the greatest size.
func fitPlaces(requests []*request) int {
	var semaphores lastPlaces
	for i, r := range requests {
		if semaphores.add(r); semaphores.keys() > maxLimit {
			return i
		}
	}
	return len(requests)
}

func encodePlaces(space *lease.Space, inbox *string, batch []*request) *lease.Call {
	var semaphores lastPlaces
	var requests []any
	for _, r := range batch {
		g := r.grant
		requests = append(requests, semaphores.add(r)+1, int(r.verb), g.Token, g.TTL.Milliseconds(), lease.NoRun+" "+g.Holder)
	}
	call := space.NewCall(semaphores.keys(), 2+2*len(semaphores)+len(requests))
	call.Args = append(call.Args, inbox, len(semaphores))
	for _, last := range semaphores {
		call.Args = append(call.Args, last.Queue(), last.Number)
		for n := range last.Number {
			call.Keys = append(call.Keys, space.LockKey(lease.Place{Semaphore: last.Semaphore, Number: n + 1}.Lock()))
		}
	}
	call.Args = append(call.Args, requests...)
	return call
}

func decodePlace(answer string) (place int, reply string) {
	number, reply, _ := strings.Cut(answer, " ")
	place, _ = strconv.Atoi(number)
	return place, reply
}

func encodeKeep(space *lease.Space, _ *string, batch []*request) *lease.Call {
	call := space.NewCall(len(batch), 4*len(batch))
	for _, r := range batch {
		g, queue := r.grant, r.grant.Lock
		if place, ok := lease.PlaceOf(g.Lock); ok {
			queue = place.Queue()
		}
		call.Keys = append(call.Keys, space.LockKey(g.Lock))
		call.Args = append(call.Args, g.Lock, queue, g.Token, max(time.Until(g.KeepUntil), 0).Milliseconds()+1)
	}
	return call
}
