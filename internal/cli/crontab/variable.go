package crontab

import (
	"errors"
	"fmt"
	"maps"
	"net/mail"
	"regexp"
	"strings"

	"github.com/solocron/solocron/internal/cli/importer/draft"
	"github.com/solocron/solocron/internal/schedule"
)

// maxVariables keeps a file's cost linear, as each job may take a copy of them.
const maxVariables = 1000

// A scope holds the settings that a line gets from the variables above it.
type scope struct {
	draft.Shared
	mail  draft.Mail
	size  int  // This is the size of Env as YAML, in bytes.
	owned bool // No job shares this Env yet, so it can be changed in place.
}

const variableName = `([\pL_][\pL\d_.-]*)`

var assignment = regexp.MustCompile(`^(?:` + variableName + `|"` + variableName + `"|'` + variableName + `')\s*=\s*(.*?)\s*$`)

func (p *parser) parseVariable(line string) error {
	parts := assignment.FindStringSubmatch(line)
	if parts == nil {
		if word, _ := cutWord(line); word == "export" {
			return errors.New("a crontab has no export: write NAME=value")
		}
		return errors.New("expected five time fields and a command, NAME=value, or a # comment; a command cannot continue from the line above")
	}
	name, value := parts[1]+parts[2]+parts[3], parts[4]
	if value != "" && (value[0] == '"' || value[0] == '\'') {
		if len(value) < 2 || value[len(value)-1] != value[0] {
			return fmt.Errorf("the value of %s starts with a quote but does not end with it; a comment needs a line of its own", name)
		}
		value = value[1 : len(value)-1]
	} else if strings.Contains(value, " #") || strings.Contains(value, "\t#") {
		p.notef("as in cron, the # and what follows it are part of the value of %s", name)
	}
	if strings.HasSuffix(name, "PATH") && strings.Contains(value, "$") {
		p.notef("as in cron, the $ in the value of %s is not expanded", name)
	}
	if old, known := p.scope.Env[name]; len(p.jobs) > 0 && (!known || old != value) && !strings.HasPrefix(name, "MAIL") {
		p.notef("as in cron, this value of %s reaches only the lines below it; supercronic gives a variable's last value to every line", name)
	}
	if err := p.applySpecial(name, value); err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	return p.scope.set(name, value)
}

// set sets a variable. If jobs above share the map, it is copied first.
func (s *scope) set(name, value string) error {
	const punctuation = len("      : \n")
	old, known := s.Env[name]
	if !known {
		if len(s.Env) == maxVariables {
			return fmt.Errorf("more than %d variables", maxVariables)
		}
		s.size += len(name) + punctuation
	}
	s.size += len(value) - len(old)
	if !s.owned {
		env := map[string]string{}
		maps.Copy(env, s.Env)
		s.Env, s.owned = env, true
	}
	s.Env[name] = value
	return nil
}

// applySpecial heeds the variables that cron itself reads. Commands get them too.
func (p *parser) applySpecial(name, value string) (err error) {
	switch name {
	case "SHELL":
		p.scope.Shell = value
	case "HOME":
		p.scope.Dir = value
	case "CRON_TZ":
		if _, err = schedule.LoadZone(value); err == nil {
			p.scope.Timezone = value
		}
		if warning := schedule.ZoneWarning(value); warning != "" {
			p.notef("%s", warning)
		}
	case "TZ":
		p.notef("as in cron, TZ reaches the commands but does not move their times; CRON_TZ does")
	case "RANDOM_DELAY":
		p.notef("RANDOM_DELAY is not carried: set jitter")
	case "MAILFROM":
		p.scope.mail.From = p.addresses(name, []string{value})
	case "MAILTO":
		if p.scope.mail.To = p.addresses(name, strings.Split(value, ",")); p.scope.mail.To != "" {
			p.notef("MAILTO is told of failures, missed and skipped ticks and recoveries, not of every run with output; "+
				"mail goes by SMTP to $%s, or else %s", draft.SMTPVariable, draft.DefaultSMTP)
		}
	}
	return err
}

// addresses returns the entries of list that SMTP can deliver to, one on each
// line.
func (p *parser) addresses(variable string, list []string) string {
	var valid []string
	for i, text := range list {
		if text = strings.TrimSpace(text); text == "" {
			continue
		}
		local := !strings.Contains(text, "@")
		if local {
			text += "@localhost"
		}
		if _, err := mail.ParseAddress(text); err != nil {
			p.notef("entry %d of %s is not an email address, and is not carried", i+1, variable)
			continue
		}
		if local {
			p.notef("entry %d of %s has no domain, so it gets @localhost", i+1, variable)
		}
		valid = append(valid, text)
	}
	return strings.Join(valid, "\n")
}
