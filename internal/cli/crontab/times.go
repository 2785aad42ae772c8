package crontab

import (
	"errors"
	"regexp"
	"strings"

	"github.com/solocron/solocron/internal/schedule"
)

var (
	// fieldPattern matches a word that belongs to a schedule, not a command.
	fieldPattern = regexp.MustCompile(`(?i)^([*?\d]|sun|mon|tue|wed|thu|fri|sat)([*?\d,/#L-]|sun|mon|tue|wed|thu|fri|sat)*$`)
	yearPattern  = regexp.MustCompile(`^\d{4}\b`)
)

// cutSchedule takes the times off a line, and returns them as a config has them.
func (p *parser) cutSchedule(line string) (expr, rest string, err error) {
	n := 5
	if first, _ := cutWord(line); strings.EqualFold(first, "@every") {
		n = 2
	} else if first[0] == '@' {
		n = 1
	}
	words := make([]string, n)
	for i := range words {
		words[i], line = cutWord(line)
	}
	expr = strings.Join(words, " ")

	sixth, afterSixth := cutWord(line)
	seventh, afterSeventh := cutWord(afterSixth)
	switch {
	case n < 5 || !fieldPattern.MatchString(sixth):
		return expr, line, nil
	case fieldPattern.MatchString(seventh):
		p.notef("seven time fields are read as supercronic reads them, with the second first and the year last")
		return expr + " " + sixth + " " + seventh, afterSeventh, nil
	case yearPattern.MatchString(sixth):
		p.notef("the sixth time field is read as the year, as supercronic reads it")
		return "0 " + expr + " " + sixth, afterSixth, nil
	}
	return "", "", errors.New("six time fields, where cron has five, and the extra one could be the second or the year: drop it, or write seven, with the second first and the year last")
}

func (p *parser) parseSchedule(j *job, expr string) (*schedule.Schedule, error) {
	zone, err := schedule.LoadZone(j.Timezone)
	if err != nil {
		return nil, err
	}
	return p.schedules.Parse(expr, zone, j.Name)
}

// reviewSchedule adds the notes on a job's latest schedule, which is well formed.
// It drops one that can never fire, a usual way to turn a line off. With H or ~
// that depends on the job's name, so the name must be final.
func (p *parser) reviewSchedule(j *job) {
	last := len(j.Schedule) - 1
	parsed, err := p.parseSchedule(j, j.Schedule[last])
	if err != nil {
		p.notef("these times never come, so the line has no schedule, and runs only when triggered")
		j.Schedule = j.Schedule[:last]
		return
	}
	if parsed.DependsOnJob() {
		p.notef("the job's name picks the value of ~ or H, so it is the same on every replica and after a restart")
	}
	for _, warning := range parsed.Warnings() {
		p.notef("%s", warning)
	}
}
