// Package jsonl reads JSON Lines as editors and shells save them: with a byte order
// mark or none, with any line ending, and with blank lines.
package jsonl

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"iter"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// A Line is one line that is not blank.
type Line struct {
	Number int
	// Object is valid JSON unless there is a Fault.
	Object []byte
	Fault  error
}

// Read yields each line in turn, in flat memory. One of over limit bytes has a Fault, and
// the rest follow. An error is the reader's own, and comes last.
func Read(r io.Reader, limit int) iter.Seq2[Line, error] {
	return func(yield func(Line, error) bool) {
		reader := bufio.NewReaderSize(transform.NewReader(r, unicode.BOMOverride(transform.Nop)), limit)
		for number := 1; ; number++ {
			text, err := reader.ReadSlice('\n')
			line := Line{Number: number, Object: bytes.Clone(bytes.TrimSpace(text))}
			for ; errors.Is(err, bufio.ErrBufferFull); _, err = reader.ReadSlice('\n') {
				line.Fault = fmt.Errorf("the line is over %d KiB: write one JSON object on each", limit>>10)
			}
			if err != nil && !errors.Is(err, io.EOF) {
				yield(Line{}, err)
				return
			}
			if line.Fault == nil && len(line.Object) > 0 {
				line.Fault = check(line.Object)
			}
			if (line.Fault != nil || len(line.Object) > 0) && !yield(line, nil) || err != nil {
				return
			}
		}
	}
}

func check(text []byte) error {
	switch {
	case !utf8.Valid(text) || bytes.IndexByte(text, 0) >= 0:
		return errors.New("the line is not UTF-8: save the file in that encoding")
	case text[0] == '[':
		return errors.New("the line starts a JSON list: write one object on each line, as jq -c '.[]' does")
	case text[0] == '{' && json.Valid(text):
		return nil
	case bytes.Contains(text, []byte("}\r")):
		return errors.New("its lines end in a carriage return alone: save the file with LF or CRLF")
	case text[0] == '{':
		return fmt.Errorf("the line is not one whole JSON object: %w", json.Unmarshal(text, &struct{}{}))
	}
	return errors.New("the line is not a JSON object: write one whole object on each")
}
