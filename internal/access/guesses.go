package access

import (
	"errors"
	"log/slog"
	"maps"
	"net/http"
	"net/netip"
	"strconv"
	"sync"
	"time"
)

const (
	// An address may send maxGuesses wrong tokens in each guessWindow.
	maxGuesses  = 10
	guessWindow = time.Minute
	// maxGuessers bounds the memory. Further addresses share one count.
	maxGuessers = 10_000
)

// guesses counts wrong tokens by their sender's address.
type guesses struct {
	mu      sync.Mutex
	windows map[netip.Prefix]window
	swept   time.Time
}

type window struct {
	end   time.Time
	count int
}

func (g *guesses) add(from netip.Prefix, now time.Time) window {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.windows == nil {
		g.windows = map[netip.Prefix]window{}
	}
	if now.Sub(g.swept) > guessWindow {
		maps.DeleteFunc(g.windows, func(_ netip.Prefix, w window) bool { return !now.Before(w.end) })
		g.swept = now
	}
	if _, known := g.windows[from]; !known && len(g.windows) >= maxGuessers {
		from = netip.Prefix{}
	}
	w := g.windows[from]
	if !now.Before(w.end) {
		w = window{end: now.Add(guessWindow)}
	}
	w.count++
	g.windows[from] = w
	return w
}

// sender returns a request's address or, for IPv6, its /64, since one host has all of that.
func sender(r *http.Request) netip.Prefix {
	remote, _ := netip.ParseAddrPort(r.RemoteAddr)
	address := remote.Addr().Unmap()
	prefix, _ := address.Prefix(min(address.BitLen(), 64)) // Senders with no address share the zero value.
	return prefix
}

// Throttle returns the error to answer with, given that of Identify. Past a sender's share of
// wrong tokens that is a 429, and its connection is closed. Only a token that has been
// found wrong gets here, so no guesser can lock out a right one, even from behind the same proxy.
func (g *Guard) Throttle(w http.ResponseWriter, r *http.Request, err error) error {
	if refusal, ok := errors.AsType[*Error](err); !ok || refusal.Code != http.StatusUnauthorized || refusal == errNoToken {
		return err
	}
	now, from := time.Now(), sender(r)
	guessed := g.guesses.add(from, now)
	if guessed.count <= maxGuesses {
		return err
	}
	if guessed.count == maxGuesses+1 {
		slog.Warn("an address keeps sending wrong tokens", "from", from.String())
	}
	w.Header().Set("Retry-After", strconv.Itoa(int((guessed.end.Sub(now)+time.Second-1)/time.Second)))
	w.Header().Set("Connection", "close")
	return &Error{http.StatusTooManyRequests, err.Error() + ", and too many wrong ones have come from this address"}
}
