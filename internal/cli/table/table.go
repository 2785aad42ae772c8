// Package table prints aligned columns for a terminal. Its cells may hold
// users' text, so no control character gets through.
package table

import (
	"io"
	"os"
	"strings"
	"unicode"

	"github.com/rivo/uniseg"
	"golang.org/x/term"
)

// A Style is a terminal's code for a colour or a weight. The zero value is plain.
type Style string

// The styles.
const (
	Faint  Style = "2"
	Red    Style = "31"
	Green  Style = "32"
	Yellow Style = "33"
	Cyan   Style = "36"
)

// A Cell is a text with its style.
type Cell struct {
	Text  string
	Style Style
}

// Plain returns a cell with no style.
func Plain(text string) Cell { return Cell{Text: text} }

// A Table collects rows until it is printed.
type Table struct{ rows [][]Cell }

// New returns a table with these column names.
func New(header ...string) *Table {
	row := make([]Cell, len(header))
	for i, name := range header {
		row[i] = Cell{name, Faint}
	}
	return &Table{rows: [][]Cell{row}}
}

// Add appends a row, with a cell for each column.
func (t *Table) Add(row ...Cell) {
	for i := range row {
		row[i].Text = Clean(row[i].Text)
	}
	t.rows = append(t.rows, row)
}

// Print writes the table, in colour if w is a terminal and NO_COLOR is not set.
func (t *Table) Print(w io.Writer) error {
	return t.print(w, IsTerminal(w) && os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb")
}

// print does not use text/tabwriter, which counts the bytes of a colour code
// as width, and a wide letter as one column.
func (t *Table) print(w io.Writer, colour bool) error {
	widths := make([]int, len(t.rows[0]))
	for _, row := range t.rows {
		for i, cell := range row {
			widths[i] = max(widths[i], uniseg.StringWidth(cell.Text))
		}
	}
	var out strings.Builder
	for _, row := range t.rows {
		padded := make([]string, len(row))
		for i, cell := range row {
			text := cell.Text
			if colour && cell.Style != "" && text != "" {
				text = "\x1b[" + string(cell.Style) + "m" + text + "\x1b[0m"
			}
			padded[i] = text + strings.Repeat(" ", widths[i]-uniseg.StringWidth(cell.Text))
		}
		out.WriteString(strings.TrimRight(strings.Join(padded, "  "), " ") + "\n")
	}
	_, err := io.WriteString(w, out.String())
	return err
}

// Clean returns text as one line that cannot move the cursor, restyle the
// terminal or reorder what follows.
func Clean(text string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case unicode.IsSpace(r):
			return ' '
		case unicode.In(r, unicode.Cc, unicode.Bidi_Control):
			return unicode.ReplacementChar
		}
		return r
	}, text)
}

// IsTerminal reports whether a reader or a writer is a terminal.
func IsTerminal(stream any) bool {
	file, ok := stream.(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}
