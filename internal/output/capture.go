// Package output keeps the start and the end of what a run writes, and splits
// it into lines for the log. Its memory is bounded whatever the run writes,
// and a run that writes nothing costs one allocation.
package output

import (
	"bytes"
	"io"
	"sync"
)

// A Capture collects the two streams of one run, interleaved as they arrive.
// It is safe for concurrent use.
type Capture struct {
	line           func(stream, text string)
	stdout, stderr stream

	// mu is never held across a call of line, so a slow log holds up no reader.
	mu               sync.Mutex
	startMax, endMax int
	start            []byte
	end              []byte // up to twice endMax, so that sliding it is rare
	total            int64
	closed           bool
}

// New returns a Capture that keeps up to limit bytes.
//
// Unless it is nil, line is called with each line of "stdout" or "stderr", as
// valid UTF-8 without its line ending. It runs inside Write and Close, which
// block if it does, and may run for both streams at once.
func New(limit int, line func(stream, text string)) *Capture {
	limit = max(limit, 0)
	c := &Capture{line: line, startMax: limit / 2, endMax: limit - limit/2}
	c.stdout.capture, c.stdout.name = c, "stdout"
	c.stderr.capture, c.stderr.name = c, "stderr"
	return c
}

// Stdout returns the run's standard output. Writing to it never fails.
func (c *Capture) Stdout() io.Writer { return &c.stdout }

// Stderr returns the run's standard error. Writing to it never fails.
func (c *Capture) Stderr() io.Writer { return &c.stderr }

// Close reports each stream's unfinished line, and drops all later writes.
func (c *Capture) Close() {
	c.mu.Lock()
	if !c.closed {
		c.rescue(&c.stdout)
		c.rescue(&c.stderr)
	}
	c.closed = true
	c.mu.Unlock()
	c.stdout.flush()
	c.stderr.flush()
}

// Size returns the number of bytes written so far, kept or not.
func (c *Capture) Size() int64 {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.total
}

// Snapshot returns a copy of what is kept.
func (c *Capture) Snapshot() Snapshot {
	c.mu.Lock()
	defer c.mu.Unlock()
	return Snapshot{Total: c.total, Start: bytes.Clone(c.start), End: bytes.Clone(last(c.end, c.endMax))}
}

// keep records p, and reports whether the capture was still open.
func (c *Capture) keep(from *stream, p []byte) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.closed {
		return false
	}
	c.add(p)
	if len(p) > 0 {
		from.lastWords, from.endedAt = append(from.lastWords[:0], last(p, maxLastWords)...), c.total
	}
	return true
}

// rescue repeats the end of s if the other stream's backlog pushed it out. A
// command's streams come through two pipes, so what it wrote last can arrive up
// to a pipeful before what it wrote earlier.
func (c *Capture) rescue(s *stream) {
	const pipeful = 128 << 10 // with the copy that is under way
	behind := c.total - s.endedAt
	pushedOut := s.endedAt > int64(c.startMax) && behind > int64(c.endMax-len(s.lastWords))
	if pushedOut && behind <= pipeful && c.endMax >= 4*maxLastWords {
		c.add(append([]byte("\n[... "+s.name+" ended with ...]\n"), s.lastWords...))
	}
}

func (c *Capture) add(p []byte) {
	c.total += int64(len(p))
	n := min(len(p), c.startMax-len(c.start))
	c.start = append(c.start, p[:n]...)
	p = last(p[n:], c.endMax)
	if (len(c.end)+len(p))/2 >= c.endMax {
		c.end = append(c.end[:0], last(c.end, c.endMax-len(p))...)
	}
	c.end = append(c.end, p...)
}

// last returns the final n bytes of p, or all of it.
func last(p []byte, n int) []byte { return p[max(len(p)-n, 0):] }
