package crontab

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/solocron/solocron/internal/cli/importer/draft"
	"github.com/solocron/solocron/internal/cli/sudo"
	"github.com/solocron/solocron/internal/schedule"
)

var (
	// jobStart matches the start of a line with times, and hardly that of a command
	// that has run on from the line above.
	jobStart = regexp.MustCompile(`^([\d*?@]|-([*@]|\d+[\s,/~-])|~([\d\s,]|/\d)|H([(/,]|\s+[^=\s]))`)
	// options matches those of cronie and OpenBSD, which come before the command.
	options = regexp.MustCompile(`^(-[nqs]+\s+)+`)
)

func (p *parser) parseLine(line string) error {
	if strings.ContainsRune(line, '\r') {
		return errors.New("a carriage return is inside the line: save the file with LF or CRLF line ends")
	}
	line = strings.TrimLeftFunc(line, unicode.IsSpace)
	if strings.HasPrefix(line, "#") {
		p.parseComment(line)
		return nil
	}
	defer p.endHeading()
	switch {
	case line == "":
		return nil
	case !utf8.ValidString(line) || strings.ContainsRune(line, 0):
		return errors.New("the line is not UTF-8 text: save the file as UTF-8")
	case jobStart.MatchString(line):
		return p.parseJob(line)
	}
	return p.parseVariable(line)
}

func (p *parser) parseJob(line string) error {
	j := &job{Description: strings.Join(p.heading.comments, " "), Name: p.heading.name, Place: draft.Place{File: p.file, Line: p.line}, Mail: p.scope.mail}
	p.heading = heading{}
	line, quiet := strings.CutPrefix(line, "-")
	if quiet {
		p.notef("the leading - keeps a line out of cron's log, and is not carried: every run is logged")
	}
	expr, rest, err := p.cutSchedule(line)
	if err != nil {
		return err
	}
	if strings.EqualFold(expr, "@reboot") {
		p.notef("@reboot is not carried, since a cluster has no one boot: start the command from systemd or the container's entrypoint")
		return nil
	}
	j.Shared, p.scope.owned = p.scope.Shared, false
	j.Timezone = cmp.Or(j.Timezone, p.opts.Timezone)
	j.Schedule = []string{expr}
	if _, err := p.parseSchedule(j, expr); err != nil && !errors.Is(err, schedule.ErrNever) {
		return fmt.Errorf("schedule: %w", err)
	}
	if j.User, rest, err = p.cutUser(rest); err != nil {
		return err
	}
	if given := options.FindString(rest); given != "" {
		rest = rest[len(given):]
		p.notef("cron's options -n, -q and -s are dropped: here no mail follows a success, every run is logged, and none overlaps another")
	}
	command, stdin, cut := splitPercent(rest)
	j.Script, j.Stdin = strings.TrimLeftFunc(command, unicode.IsSpace), stdin
	if !strings.HasSuffix(strings.TrimRight(j.Script, " \t"), `\`) {
		j.Script = strings.TrimRight(j.Script, " \t")
	}
	switch {
	case strings.TrimSpace(j.Script) == "":
		return errors.New("the command is missing")
	case j.Script[0] == '-':
		return errors.New("the command starts with an option that cron does not have: remove it")
	}
	if cut {
		p.notef(`as in cron, the first %% ends the command and the rest is its input; for a plain %%, as supercronic reads it, write \%%`)
	}
	if strings.Contains(j.Script, `\\`) {
		p.notef(`\\ reaches the shell as two backslashes, as in cronie and supercronic; Debian's cron passes one`)
	}
	if j.User == "" && sudo.In(j.Script) {
		p.notef("%s", sudo.Warning)
	}
	if err := p.add(j); err != nil {
		return err
	}
	p.byLine[p.line] = p.byName[j.Name]
	p.reviewSchedule(p.byName[j.Name])
	return nil
}

func cutWord(text string) (word, rest string) {
	end := strings.IndexFunc(text, unicode.IsSpace)
	if end < 0 {
		return text, ""
	}
	return text[:end], strings.TrimLeftFunc(text[end:], unicode.IsSpace)
}

// splitPercent applies cron's rule, which takes no heed of quotes: the first
// unescaped % ends the command, and each later one is a newline in its input.
func splitPercent(text string) (command, stdin string, cut bool) {
	command, stdin, cut = strings.Cut(percents.Replace(text), "\n")
	if stdin != "" && !strings.HasSuffix(stdin, "\n") {
		stdin += "\n"
	}
	return command, stdin, cut
}

var percents = strings.NewReplacer(`\\`, `\\`, `\%`, "%", "%", "\n")
