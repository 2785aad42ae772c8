// Package mask hides secrets in a stream, however its writes split them.
package mask

import (
	"bytes"
	"cmp"
	"io"
	"slices"
	"strings"
	"sync"
)

// Stars stands for a secret, or for several that touch.
const Stars = "***"

// minLine is the shortest line of a secret that is hidden by itself. A shorter one, such as a
// brace of JSON, says nothing, and is in much other output.
const minLine = 8

// Secrets is the texts to hide.
type Secrets [][]byte

// Of returns what to hide for some values: each without the space around it and,
// since a program may indent them or change their endings, each of its lines.
func Of(values []string) (secrets Secrets) {
	for _, value := range values {
		if value = strings.TrimSpace(value); value != "" {
			secrets = append(secrets, []byte(value))
		}
		for line := range strings.Lines(value) {
			if line = strings.TrimSpace(line); len(line) >= minLine && line != value {
				secrets = append(secrets, []byte(line))
			}
		}
	}
	return secrets
}

// Hide returns a whole text with the secrets hidden.
func (s Secrets) Hide(text string) string {
	var hidden strings.Builder
	w := s.Writer(&hidden)
	_, _ = io.WriteString(w, text) // A Builder takes everything.
	w.Flush()
	return hidden.String()
}

// Writer returns a writer that hides the secrets from out.
func (s Secrets) Writer(out io.Writer) *Writer { return &Writer{secrets: s, out: out} }

// A Writer holds back only what could be the start of a secret. It is safe for concurrent use.
type Writer struct {
	secrets Secrets
	out     io.Writer

	mu   sync.Mutex
	held []byte
	// covered is how much of held is part of a secret that began before it.
	covered int
	// inStars says that the last byte before held was hidden.
	inStars bool
}

func (w *Writer) Write(p []byte) (int, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.held = append(w.held, p...)
	return len(p), w.release(w.secrets.undecided(w.held))
}

// Flush writes what is held back, at the stream's end.
func (w *Writer) Flush() {
	w.mu.Lock()
	defer w.mu.Unlock()
	_ = w.release(len(w.held)) // Nobody is left to tell.
}

// release passes on the first n bytes that are held.
func (w *Writer) release(n int) error {
	var out []byte
	at := 0
	for _, s := range append([]span{{0, w.covered}}, w.secrets.find(w.held)...) {
		if s.start >= n {
			break
		}
		if s.start > at {
			out, w.inStars = append(out, w.held[at:s.start]...), false
		}
		if s.end > s.start && !w.inStars {
			out, w.inStars = append(out, Stars...), true
		}
		at = max(at, s.end)
	}
	if at < n {
		out, w.inStars = append(out, w.held[at:n]...), false
	}
	if n > 0 {
		w.held, w.covered = append(w.held[:0], w.held[n:]...), max(at-n, 0)
	}
	if len(out) == 0 {
		return nil
	}
	_, err := w.out.Write(out)
	return err
}

type span struct{ start, end int }

// find returns where the secrets are in data, by their starts. They may overlap.
func (s Secrets) find(data []byte) (found []span) {
	for _, secret := range s {
		for from := 0; ; {
			i := bytes.Index(data[from:], secret)
			if i < 0 {
				break
			}
			found = append(found, span{from + i, from + i + len(secret)})
			from += i + 1
		}
	}
	slices.SortFunc(found, func(a, b span) int { return cmp.Compare(a.start, b.start) })
	return found
}

// undecided returns where the longest end of data begins that later bytes could make a secret.
func (s Secrets) undecided(data []byte) int {
	first := len(data)
	for _, secret := range s {
		for i := max(len(data)-len(secret)+1, 0); i < first; i++ {
			if data[i] == secret[0] && bytes.HasPrefix(secret, data[i:]) {
				first = i
			}
		}
	}
	return first
}
