package config

import (
	"bytes"
	"errors"
	"io"
	"regexp"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	encoding "golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
	"gopkg.in/yaml.v3"
)

// parse returns the top node of a file, with no alias left in it, or nil if the
// file is not YAML that can be walked.
func (d *decoder) parse(data []byte) *yaml.Node {
	start := &yaml.Node{Line: 1, Column: 1}
	if d.size += len(data); d.size > MaxSize {
		d.errorf(start, "%v", errTooLarge)
		return nil
	}
	data, _, err := transform.Bytes(encoding.BOMOverride(transform.Nop), data)
	if err != nil {
		d.errorf(start, "%v", err)
		return nil
	}
	marks, ok := d.scan(data)
	if !ok {
		return nil
	}
	source := &lineReader{rest: data}
	var root *yaml.Node
	for stream := yaml.NewDecoder(source); ; {
		var doc yaml.Node
		switch err := stream.Decode(&doc); {
		case errors.Is(err, io.EOF) && root == nil:
			d.errorf(start, `the file is empty; to have no jobs, write "jobs: {}"`)
			return nil
		case errors.Is(err, io.EOF):
			return d.flatten(root, marks)
		case err != nil:
			d.explainSyntax(err, data[:len(data)-len(source.rest)])
			return nil
		case isNull(doc.Content[0]):
		case root != nil:
			d.errorf(&doc, `a second document starts here: remove the "---", or move the rest to a file under "include"`)
			return nil
		default:
			root = doc.Content[0]
		}
	}
}

type position struct{ line, column int }

// scan finds what the YAML parser gives no place for: a character that it
// refuses, and each "!", which it drops from the start of a value.
func (d *decoder) scan(data []byte) (marks map[position]bool, ok bool) {
	marks = map[position]bool{}
	at := position{1, 1}
	for len(data) > 0 {
		r, size := utf8.DecodeRune(data)
		data = data[size:]
		switch {
		case r == utf8.RuneError && size == 1:
			d.errorf(&yaml.Node{Line: at.line, Column: at.column}, "this is not UTF-8: save the file as UTF-8")
			return nil, false
		case r == '\r' && bytes.HasPrefix(data, []byte("\n")):
		case r == '\n', r == '\r', r == '\u0085', r == '\u2028', r == '\u2029':
			at = position{at.line + 1, 0}
		case r != '\t' && unicode.IsControl(r):
			d.errorf(&yaml.Node{Line: at.line, Column: at.column}, "remove the control character %U, and save the file as UTF-8", r)
			return nil, false
		case r == '!' && (len(data) == 0 || data[0] <= ' '):
			marks[at] = true
		}
		at.column++
	}
	return marks, true
}

// lineReader hands over a line at a time, so that what is left tells where the
// parser stopped. Its errors name only the start of the enclosing block.
type lineReader struct{ rest []byte }

func (r *lineReader) Read(p []byte) (int, error) {
	if len(r.rest) == 0 {
		return 0, io.EOF
	}
	n := copy(p, r.rest)
	if end := bytes.IndexByte(p[:n], '\n'); end >= 0 {
		n = end + 1
	}
	r.rest = r.rest[n:]
	return n, nil
}

var syntaxError = regexp.MustCompile(`(?s)^yaml: (?:line (\d+): )?(.*)`)

// slips are the usual causes of a syntax error. Each pattern's group is the place.
var slips = []struct {
	pattern *regexp.Regexp
	advice  string
}{
	{regexp.MustCompile(`^ *(\t)`), "YAML is indented with spaces, not tabs"},
	{regexp.MustCompile(`^(?: *|[^"'#]*:)(\x{a0})`), "this is a no-break space: type a plain one"},
	{regexp.MustCompile("^(```)"), "remove this Markdown fence, and the one that closes it"},
	{regexp.MustCompile(`^[^"'#]*(?::\s|-\s|[\[,])\s*(\*[\s/])`), `a value that starts with * needs quotes, as in "*/5 * * * *"`},
	{regexp.MustCompile(`^[^"'#]*(?::\s|-\s|[\[,])\s*(@)`), `a value that starts with @ needs quotes, as in "@daily"`},
	{regexp.MustCompile(`^[^"'#]*:\s+[\[{][^"'#]*(\$\{)`), `inside [ ] or { }, a variable needs quotes, as in "${NAME}"`},
	{regexp.MustCompile(`^[^"'#]*:\s+([^"'\[{#\s][^#]*:(?:\s|$))`), `a value with ": " in it needs quotes around all of it`},
	{regexp.MustCompile(`^[^"'#]*:\s+(\[.*\]|"[^"]*"|'[^']*')\s*[^\s#,\]}]`), "this value goes on after its closing bracket or quote: put all of it in single quotes, or on the next line after |"},
	{regexp.MustCompile("^[^\"'#]*:\\s+([%`])"), "a value that starts with this character needs quotes"},
	{regexp.MustCompile(`^[^"'#]*:\s+"[^"]*(\\[^\\"nt])`), "in double quotes a backslash starts an escape: use single quotes"},
}

// explainSyntax reports the parser's error, given the text that it had read.
func (d *decoder) explainSyntax(err error, read []byte) {
	// The parser may have read this many lines past the fault.
	const lookahead = 4
	first, message := 1, err.Error()
	if parts := syntaxError.FindStringSubmatch(message); parts != nil {
		line, _ := strconv.Atoi(parts[1])
		first, message = max(line, 1), parts[2]
	}
	lines := strings.Split(strings.TrimSuffix(string(read), "\n"), "\n")
	// A no-break space after a colon makes text of its line, and the parser stumbles on the next.
	if first > 1 && first <= len(lines) && strings.Contains(lines[first-2], ":\u00a0") {
		first--
	}
	for number := max(first, len(lines)-lookahead); number <= len(lines); number++ {
		line := lines[number-1]
		for _, slip := range slips {
			if match := slip.pattern.FindStringSubmatchIndex(line); match != nil {
				d.errorf(&yaml.Node{Line: number, Column: utf8.RuneCountInString(line[:match[2]]) + 1}, "%s", slip.advice)
				return
			}
		}
	}
	where := "here and above"
	if len(lines) > first {
		where = "from here to line " + strconv.Itoa(len(lines))
	}
	d.errorf(&yaml.Node{Line: first, Column: 1}, "not valid YAML: %s; check the indentation, quotes and brackets %s", message, where)
}
