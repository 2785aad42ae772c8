package crontab

import (
	"regexp"
	"strings"
	"unicode"

	"github.com/solocron/solocron/internal/cli/importer/draft"
	"github.com/solocron/solocron/internal/jobname"
)

// timeField matches any of the first three fields of a line's times, none of which takes names.
const timeField = `(?-i:[*?\d~H][*?\d,/~()HLWlw-]*|[Ll][Ww]?([,-][\d,/LWlw-]+)?)`

var (
	// notProse matches comments that describe no job: a disabled line, and the
	// column headings and diagrams that end the usual preambles.
	notProse    = regexp.MustCompile(`(?i)^(-?(` + timeField + `\s+){3}|-?@\w+\s|(export\s+)?\w+\s*=|m\s+h\s+dom\s)`)
	nameComment = regexp.MustCompile(`^name: ?(.+)`)
)

// A heading is the comments directly above a line.
type heading struct {
	comments []string
	name     string // This comes from a comment such as "# name: backup".
	nameLine int
}

func (p *parser) parseComment(line string) {
	blank := func(r rune) bool { return unicode.IsSpace(r) || unicode.IsControl(r) }
	text := strings.Join(strings.FieldsFunc(strings.ToValidUTF8(strings.Trim(line, "# \t"), "\uFFFD"), blank), " ")
	switch name := nameComment.FindStringSubmatch(text); {
	case name != nil && jobname.Check(name[1]) == nil:
		p.dropName()
		p.heading.name, p.heading.nameLine = name[1], p.line
	case name != nil:
		p.notef("this comment names no job: a name is one word of up to 128 letters, digits and . _ - :")
		p.heading.comments = append(p.heading.comments, text)
	case notProse.MatchString(text):
		p.endHeading()
	case strings.ContainsFunc(text, unicode.IsLetter):
		p.heading.comments = append(p.heading.comments, text)
	}
}

// endHeading forgets the comments that no job has taken.
func (p *parser) endHeading() {
	p.dropName()
	p.heading = heading{}
}

func (p *parser) dropName() {
	if p.heading.name != "" {
		p.notes = append(p.notes, draft.Place{File: p.file, Line: p.heading.nameLine}.Notef("this comment names no job: put it directly above a line that has times"))
	}
}
