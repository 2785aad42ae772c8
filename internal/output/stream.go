package output

import (
	"bytes"
	"strings"
	"sync"
)

// maxLine leaves room for a log record's other fields within the 16 KiB at
// which container runtimes split a line.
const maxLine = 8 << 10

const maxLastWords = 256

// A stream feeds a Capture, and reassembles its own lines.
type stream struct {
	capture *Capture
	name    string

	// Guarded by the capture's mutex.
	lastWords []byte // the end of the latest write
	endedAt   int64  // the capture's size after it

	mu      sync.Mutex
	pending []byte // the line so far, up to maxLine
	cut     int64  // bytes of the line beyond that
}

func (s *stream) Write(p []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !s.capture.keep(s, p) || s.capture.line == nil {
		return len(p), nil
	}
	for piece := range bytes.Lines(p) {
		piece, ended := bytes.CutSuffix(piece, []byte("\n"))
		n := min(len(piece), maxLine-len(s.pending))
		s.pending = append(s.pending, piece[:n]...)
		s.cut += int64(len(piece) - n)
		if ended {
			s.emit()
		}
	}
	return len(p), nil
}

func (s *stream) flush() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.pending) > 0 {
		s.emit()
	}
}

func (s *stream) emit() {
	line := strings.TrimSuffix(text(s.pending), "\r")
	if s.cut > 0 {
		line += " " + marker(s.cut)
	}
	s.pending, s.cut = s.pending[:0], 0
	s.capture.line(s.name, line)
}

func text(p []byte) string { return strings.ToValidUTF8(string(p), "\uFFFD") }
