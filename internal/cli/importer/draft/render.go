package draft

import (
	"bytes"
	"cmp"
	"fmt"
	"maps"
	"strings"
	"unicode"

	"gopkg.in/yaml.v3"

	"github.com/solocron/solocron/internal/cli/config"
)

const (
	// SMTPVariable names the mail server of an imported config, which defaults to DefaultSMTP.
	SMTPVariable = "SOLOCRON_SMTP_URL"
	// DefaultSMTP is the mail server that cron itself would use.
	DefaultSMTP = "smtp://localhost:25"
	// GuardianVariable names the guardian_image of an imported config.
	GuardianVariable = "SOLOCRON_GUARDIAN_IMAGE"

	header = `# Name the Redis that the replicas share here, with --redis or in SOLOCRON_REDIS:
# redis: {url: "redis://localhost:6379"}

`
)

// ErrTooLarge is the error for jobs that no config can hold.
var ErrTooLarge = fmt.Errorf("the config would pass the limit of %d MiB and %d jobs", config.MaxSize>>20, config.MaxJobs)

// Render writes the config, with its notes as comments. It names no Redis. The
// lines are those at which each job begins.
func (c *Config) Render() (data []byte, lines []int, err error) {
	if len(c.Jobs) > config.MaxJobs {
		return nil, nil, ErrTooLarge
	}
	var w writer
	w.write("", header)
	for _, note := range c.Notes {
		w.comment("", note.String())
	}
	if len(c.Notes) > 0 {
		w.write("", "\n")
	}
	defaults, top := sharedBy(c.Jobs), newMapping()
	notifiers, notifierNames := mailNotifiers(c.Jobs)
	top.add("notifiers", notifiers.Node)
	top.add("defaults", defaults.addTo(newMapping(), Shared{}).Node)
	if err := w.encode("", top); err != nil {
		return nil, nil, err
	}
	w.write("", c.jobsKey())
	for _, j := range c.Jobs {
		lines = append(lines, w.lines+1)
		for _, note := range j.Notes {
			w.comment("  ", note.Text)
		}
		indent, entry := "  ", newMapping()
		if j.Invalid {
			indent = "  # "
		}
		entry.add(j.Name, j.node(defaults, notifierNames[j.Mail]))
		if err := w.encode(indent, entry); err != nil {
			return nil, nil, j.Errorf("%v", err)
		}
		if w.out.Len() > config.MaxSize {
			return nil, nil, ErrTooLarge
		}
	}
	return w.out.Bytes(), lines, nil
}

// jobsKey says so if there are no jobs, since a config with an empty key counts as cut short.
func (c *Config) jobsKey() string {
	for _, j := range c.Jobs {
		if !j.Invalid {
			return "jobs:\n"
		}
	}
	return "jobs: {}\n"
}

// A writer takes a job at a time, so that the nodes of all are never in memory together.
type writer struct {
	out   bytes.Buffer
	lines int
}

func (w *writer) write(indent, text string) {
	for line := range strings.Lines(text) {
		if line != "\n" {
			w.out.WriteString(indent)
		}
		w.out.WriteString(line)
		w.lines++
	}
}

// comment keeps to one line, so that a file's name or a key cannot add to the config.
func (w *writer) comment(indent, text string) {
	w.write(indent, "# "+strings.Map(func(r rune) rune {
		if !unicode.IsPrint(r) {
			return ' '
		}
		return r
	}, text)+"\n")
}

func (w *writer) encode(indent string, m mapping) error {
	if len(m.Content) == 0 {
		return nil
	}
	var text strings.Builder
	encoder := yaml.NewEncoder(&text)
	encoder.SetIndent(2)
	err := cmp.Or(encoder.Encode(m.Node), encoder.Close())
	w.write(indent, text.String())
	return err
}

// mailNotifiers returns a notifier for each way in which the jobs send mail, and its name.
func mailNotifiers(jobs []*Job) (mapping, map[Mail]string) {
	notifiers, names := newMapping(), map[Mail]string{}
	for _, j := range jobs {
		if j.Mail.To == "" || names[j.Mail] != "" {
			continue
		}
		names[j.Mail] = fmt.Sprint("mail-", len(names)+1)
		email, notifier := newMapping(), newMapping()
		email.add("url", verbatim("${"+SMTPVariable+":-"+DefaultSMTP+"}"))
		email.add("from", verbatim(cmp.Or(escape(j.Mail.From), "${SOLOCRON_MAIL_FROM:-solocron@localhost}")))
		email.add("to", list(strings.Split(j.Mail.To, "\n"), literal))
		notifier.add("email", email.Node)
		notifiers.add(names[j.Mail], notifier.Node)
	}
	return notifiers, names
}

// sharedBy returns what is the same for all of the jobs.
func sharedBy(jobs []*Job) Shared {
	if len(jobs) == 0 {
		return Shared{}
	}
	ifEqual := func(a, b string) string {
		if a != b {
			return ""
		}
		return a
	}
	s := jobs[0].Shared
	s.Env = maps.Clone(s.Env)
	for _, j := range jobs[1:] {
		s.Timezone, s.Shell, s.Dir = ifEqual(s.Timezone, j.Timezone), ifEqual(s.Shell, j.Shell), ifEqual(s.Dir, j.Dir)
		maps.DeleteFunc(s.Env, func(name, value string) bool {
			own, has := j.Env[name]
			return !has || own != value
		})
	}
	return s
}
