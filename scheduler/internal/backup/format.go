// Package backup writes a namespace's data as JSON Lines, and puts it back.
//
// A dump is a header, a line for each chunk of a key, an ending with the namespace's
// meta, and the checksum of all those lines. It is not of one moment: each job's state is, and
// a restore derives the indexes from the states, and takes all since the dump's start for lost.
package backup

import (
	"bufio"
	"bytes"
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"hash"
	"io"
	"slices"
	"time"
	"unicode/utf8"

	"github.com/solocron/solocron/scheduler/internal/store"
)

const (
	// version rises with any change that an earlier release would misread.
	version = 1

	// maxLine has room for a state whose queue is full of the largest params.
	maxLine = 256 << 20
)

type header struct {
	Version   int       `json:"solocron_dump"`
	Namespace string    `json:"namespace"`
	Time      time.Time `json:"time"`
}

// A line is any but the first. It has a key, an ending or a checksum.
type line struct {
	Key       string `json:"key,omitempty"`
	Type      string `json:"type,omitempty"`
	Continues bool   `json:"continues,omitempty"`
	// Base64 says that each item is so encoded, since one of them is not UTF-8.
	Base64 bool     `json:"base64,omitempty"`
	Items  []string `json:"items,omitempty"`

	Ending *ending `json:"ending,omitempty"`
	SHA256 string  `json:"sha256,omitempty"`
}

type ending struct {
	Meta store.Meta `json:"meta"`
	// Since is the last write that the dump is sure to have, in Unix microseconds.
	Since int64 `json:"since,string"`
	// Stopped says that no replica used the namespace during the dump.
	Stopped bool `json:"stopped"`
}

// A writer writes a dump's lines, and sums them without their line breaks, which a copy may change.
type writer struct {
	out *bufio.Writer
	sum hash.Hash
}

func newWriter(w io.Writer) *writer { return &writer{bufio.NewWriterSize(w, 64<<10), sha256.New()} }

func write[T header | line](w *writer, v T) error {
	text, err := json.Marshal(v)
	if err != nil {
		return err
	}
	w.sum.Write(text)
	_, err = w.out.Write(append(text, '\n'))
	return err
}

func (w *writer) chunk(c store.Chunk) error {
	l := line{Key: c.Key, Type: c.Type, Continues: c.Continues, Items: c.Items}
	if l.Base64 = slices.ContainsFunc(c.Items, func(item string) bool { return !utf8.ValidString(item) }); l.Base64 {
		l.Items = make([]string, len(c.Items))
		for i, item := range c.Items {
			l.Items[i] = base64.StdEncoding.EncodeToString([]byte(item))
		}
	}
	return write(w, l)
}

func (w *writer) end(e ending) error {
	if err := write(w, line{Ending: &e}); err != nil {
		return err
	}
	if err := write(w, line{SHA256: hex.EncodeToString(w.sum.Sum(nil))}); err != nil {
		return err
	}
	return w.out.Flush()
}

// A BadDumpError says what is wrong with a dump.
type BadDumpError struct {
	Line int
	Err  error
}

func (e *BadDumpError) Error() string { return fmt.Sprintf("line %d of the dump: %v", e.Line, e.Err) }

// A reader reads the lines of a dump that are not blank.
type reader struct {
	lines  *bufio.Scanner
	number int
}

func (r *reader) next() (text []byte, ok bool) {
	for r.lines.Scan() {
		r.number++
		if text = bytes.TrimSpace(bytes.TrimPrefix(r.lines.Bytes(), []byte("\ufeff"))); len(text) > 0 {
			return text, true
		}
	}
	return nil, false
}

// fault returns err with its place, unless the true cause is that the dump could not be read.
func (r *reader) fault(err error) error {
	if readErr := r.lines.Err(); errors.Is(readErr, bufio.ErrTooLong) {
		return &BadDumpError{r.number + 1, errors.New("it is longer than any line of a dump")}
	} else if readErr != nil {
		return readErr
	}
	return &BadDumpError{max(r.number, 1), err}
}

// A summary is what a dump says of itself.
type summary struct {
	header
	ending
}

// read calls use with each chunk of a dump, and returns its summary if all of it is sound.
func read(dump io.Reader, use func(store.Chunk) error) (summary, error) {
	r, sum := &reader{lines: bufio.NewScanner(dump)}, sha256.New()
	r.lines.Buffer(make([]byte, 64<<10), maxLine)
	text, _ := r.next()
	var head header
	if err := head.parse(text); err != nil {
		return summary{}, r.fault(err)
	}
	var end *ending
	for {
		sum.Write(text)
		var l line
		if text, _ = r.next(); text == nil {
			return summary{}, r.fault(errors.New("the dump is cut short after this line"))
		} else if err := json.Unmarshal(text, &l); err != nil {
			return summary{}, r.fault(fmt.Errorf("it is damaged or cut short: %w", err))
		}
		switch {
		case end != nil && l.SHA256 != hex.EncodeToString(sum.Sum(nil)):
			return summary{}, r.fault(errors.New("the checksum is wrong, so some line was damaged or edited"))
		case end != nil:
			if _, more := r.next(); more || r.lines.Err() != nil {
				return summary{}, r.fault(errors.New("it comes after the dump's end"))
			}
			if err := end.Meta.CheckFormat(); err != nil {
				return summary{}, r.fault(err)
			}
			return summary{head, *end}, nil
		case l.Ending != nil && l.Ending.Meta != nil:
			end = l.Ending
		default:
			chunk, err := l.chunk()
			if err != nil {
				return summary{}, r.fault(err)
			}
			if err := use(chunk); err != nil {
				return summary{}, err
			}
		}
	}
}

func (h *header) parse(text []byte) error {
	switch err := json.Unmarshal(text, h); {
	case len(text) == 0:
		return errors.New("it is empty")
	case bytes.HasPrefix(text, []byte("\x1f\x8b")):
		return errors.New("it is compressed: pipe it through gunzip")
	case bytes.HasPrefix(text, []byte("\xff\xfe")), bytes.HasPrefix(text, []byte("\xfe\xff")):
		return errors.New("it has been turned into UTF-16: convert it back to UTF-8")
	case h.Version > version:
		return fmt.Errorf("it has version %d, and this release of solocron reads version %d: upgrade", h.Version, version)
	case err != nil || h.Version < 1:
		return errors.New("it is not the start of what solocron dump writes")
	}
	return nil
}

func (l *line) chunk() (store.Chunk, error) {
	for i := 0; l.Base64 && i < len(l.Items); i++ {
		item, err := base64.StdEncoding.DecodeString(l.Items[i])
		if err != nil {
			return store.Chunk{}, err
		}
		l.Items[i] = string(item)
	}
	c := store.Chunk{Key: l.Key, Type: l.Type, Items: l.Items, Continues: l.Continues}
	return c, c.Check()
}
