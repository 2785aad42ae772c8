package lease

import (
	"context"
	"strconv"
	"strings"
)

// placeMark begins the stored name of a place. It is a control character, which
// no name of a program's lock, a job's or a pool's begins with.
const placeMark = "\x1f"

// A Place is one of the locks that make up a program's semaphore.
type Place struct {
	Semaphore string
	Number    int // Places are numbered from 1.
}

// String returns the name that people see and give, such as "exports#2".
func (p Place) String() string { return p.Semaphore + "#" + strconv.Itoa(p.Number) }

// Lock returns the name under which the place is stored. places.lua builds it too.
func (p Place) Lock() string { return placeMark + p.String() }

// Queue returns the name under which callers wait for any place of the semaphore.
// It ends in no digit, so it is not the name of another semaphore's place.
func (p Place) Queue() string { return placeMark + p.Semaphore + "#" }

// ParsePlace is the inverse of Place.String.
func ParsePlace(name string) (p Place, ok bool) {
	cut := strings.LastIndexByte(name, '#')
	if cut < 0 {
		return Place{}, false
	}
	number, _ := strconv.Atoi(name[cut+1:])
	p = Place{name[:cut], number}
	return p, number > 0 && p.String() == name
}

// PlaceOf is the inverse of Place.Lock.
func PlaceOf(lock string) (p Place, ok bool) {
	if name, marked := strings.CutPrefix(lock, placeMark); marked {
		return ParsePlace(name)
	}
	return Place{}, false
}

// DisplayName returns the name that people see for a stored lock.
func DisplayName(lock string) string { return strings.TrimPrefix(lock, placeMark) }

// Find returns the holder of the lock that List shows under a name, or none if it
// is free. A plain lock comes before a place that looks the same.
func (s *Space) Find(ctx context.Context, name string) ([]Holder, error) {
	locks := []string{name}
	if place, ok := ParsePlace(name); ok {
		locks = append(locks, place.Lock())
	}
	holders, err := s.Holders(ctx, locks...)
	return holders[:min(len(holders), 1)], err
}

// WithinAll reports whether ctx is that of work under every place up to last.
func WithinAll(ctx context.Context, last Place) bool {
	held := 0
	for l := innermost(ctx); l != nil; l = l.outer {
		if p, ok := PlaceOf(l.Lock); ok && p.Semaphore == last.Semaphore && p.Number <= last.Number {
			held++
		}
	}
	return held >= last.Number
}
