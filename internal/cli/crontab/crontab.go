// Package crontab rewrites a crontab as a config that runs the same commands
// at the same times. No line is dropped in silence: each is carried, noted or
// an error. Notes and errors never quote a command or a variable's value,
// which may hold secrets.
package crontab

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/solocron/solocron/internal/cli/config"
	"github.com/solocron/solocron/internal/cli/importer/draft"
	"github.com/solocron/solocron/internal/schedule"
)

// maxErrors is where a file is probably not a crontab.
const maxErrors = 20

// Options says what a crontab itself does not.
type Options struct {
	System   bool   // Each line has a user column, as in /etc/crontab and /etc/cron.d.
	Owner    string // Owner is the user whose crontab it is, if that is known.
	Timezone string // Timezone applies to lines with no CRON_TZ above them, and defaults to UTC.
}

// Convert returns the crontab in data as a config, which names no Redis. The
// error lists the lines that cannot be read, as file:line: cause.
func Convert(file string, data []byte, opts Options) (yaml []byte, notes []draft.Note, err error) {
	text, _, err := transform.String(unicode.BOMOverride(transform.Nop), string(data))
	if err != nil {
		return nil, nil, fmt.Errorf("%s: %w", file, err)
	}
	p, err := parse(file, text, opts)
	if err != nil {
		return nil, nil, err
	}
	if yaml, _, err = (&draft.Config{Jobs: p.jobs}).Render(); err != nil {
		return nil, nil, fmt.Errorf("%s: %w", file, err)
	}
	return yaml, p.notes, nil
}

// Read returns a crontab's jobs, each with the notes on its own lines.
func Read(file, text string, opts Options) (draft.Config, error) {
	p, err := parse(file, text, opts)
	if err != nil {
		return draft.Config{}, err
	}
	config := draft.Config{Jobs: p.jobs}
	for _, note := range p.notes {
		if j := p.byLine[note.Line]; j != nil {
			j.Notes = append(j.Notes, note)
		} else {
			config.Notes = append(config.Notes, note)
		}
	}
	return config, nil
}

func parse(file, text string, opts Options) (*parser, error) {
	if _, err := schedule.LoadZone(opts.Timezone); err != nil {
		return nil, err
	}
	p := &parser{file: file, opts: opts, byName: map[string]*job{}, byCommand: map[string]*job{}, byLine: map[int]*job{}, copies: map[string]int{}}
	p.host = host{users: map[string]bool{}, programs: map[string]bool{}}
	if err := p.read(text); err != nil {
		return nil, err
	}
	for _, j := range p.jobs {
		j.User = cmp.Or(j.User, opts.Owner) // The owner is no part of a name, so that it is the same from crontab -l.
	}
	p.noteDifferences()
	return p, nil
}

type job = draft.Job

// A parser goes down a crontab line by line.
type parser struct {
	file string
	opts Options

	line    int
	heading heading
	scope   scope

	schedules schedule.Cache
	host      host
	doubted   bool // A note has said that Options.System may be wrong.

	jobs      []*job
	byName    map[string]*job
	byCommand map[string]*job // This has the latest job for each result of jobName.
	byLine    map[int]*job
	copies    map[string]int // This counts the jobs that got a number after each name.
	size      int            // This estimates the config's size so far, in bytes.
	notes     []draft.Note
}

func (p *parser) read(text string) error {
	if len(text) > config.MaxSize {
		return fmt.Errorf("%s: %w", p.file, draft.ErrTooLarge)
	}
	if strings.TrimSpace(text) == "" {
		// On a reload, an empty file is more likely half written than meant to remove
		// every job.
		return fmt.Errorf("%s: the file is empty; to have no jobs, leave a comment in it", p.file)
	}
	var errs []error
	for line := range strings.Lines(text) {
		p.line++
		if err := p.parseLine(strings.TrimRight(line, "\r\n")); err != nil {
			errs = append(errs, fmt.Errorf("%s:%d: %w", p.file, p.line, err))
		}
		if len(errs) == maxErrors {
			return errors.Join(append(errs, fmt.Errorf("%s: gave up after %d errors", p.file, maxErrors))...)
		}
		if p.size > config.MaxSize || len(p.jobs) > config.MaxJobs {
			return fmt.Errorf("%s:%d: %w", p.file, p.line, draft.ErrTooLarge)
		}
	}
	p.endHeading()
	return errors.Join(errs...)
}

func (p *parser) notef(format string, args ...any) {
	p.notes = append(p.notes, draft.Place{File: p.file, Line: p.line}.Notef(format, args...))
}

// noteDifferences adds the notes that apply to the whole file.
func (p *parser) noteDifferences() {
	p.line = 0
	if len(p.jobs) == 0 {
		p.notef("there are no jobs in it")
		return
	}
	p.notef("each tick runs once in the cluster, not once on each host; run_on ties a job to certain replicas")
	p.notef("a job never overlaps itself: a tick that finds it running is skipped, unless you set overlap")
	p.notef("after an outage the latest missed tick still runs, if under an hour old; cron's way is catch_up: none")
	if slices.ContainsFunc(p.jobs, func(j *job) bool { return j.Timezone == "" }) {
		p.notef("times are in UTC, not the host's zone; give --timezone, or put a CRON_TZ line at the top")
	}
	if warning := schedule.ZoneWarning(p.opts.Timezone); warning != "" {
		p.notef("%s", warning)
	}
	if p.opts.System || p.opts.Owner != "" {
		p.notef("commands start in the replica's directory, not the user's home; to run them as another user, the replica must be root")
	} else {
		p.notef("commands get the replica's user, directory and environment, not the crontab owner's")
	}
	p.notef("output goes to the log and is kept with each run; what a command leaves in the background is killed 10s after it exits, unless you raise stop_grace")
}
