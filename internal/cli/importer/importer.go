// Package importer makes one config of other schedulers' files. It executes nothing.
package importer

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/solocron/solocron/internal/cli/config"
	"github.com/solocron/solocron/internal/cli/crontab"
	"github.com/solocron/solocron/internal/cli/importer/cronjob"
	"github.com/solocron/solocron/internal/cli/importer/draft"
	"github.com/solocron/solocron/internal/cli/importer/ofelia"
	"github.com/solocron/solocron/internal/cli/importer/systemd"
	"github.com/solocron/solocron/internal/schedule"
)

// Options says what the files themselves do not.
type Options struct {
	// From is the kind of every file that is named, and of those that are taken from a folder.
	// If it is empty, each file's content tells.
	From Kind
	// System says that crontabs have a user column, even those whose path does not say so.
	System bool
	// Timezone is that of the jobs that name none. It defaults to UTC.
	Timezone string
	// Stdin is read for the path "-".
	Stdin io.Reader
}

// A Result is a config that is valid.
type Result struct {
	Config []byte
	// Summary has a line for each note, and ends with the totals.
	Summary []string
}

// maxErrors is where an import gives up.
const maxErrors = 20

// Import reads files, and the files in folders. The error lists what cannot be read, each with its place.
func Import(paths []string, opts Options) (Result, error) {
	if _, err := schedule.LoadZone(opts.Timezone); err != nil {
		return Result{}, err
	}
	if opts.From != "" && !slices.Contains(kinds, opts.From) {
		return Result{}, fmt.Errorf("unknown kind %q: use one of %v", opts.From, kinds)
	}
	files, err := list(paths)
	if err != nil {
		return Result{}, err
	}
	b := newBatch(files, opts)
	var errs []error
	for _, f := range files {
		if err := b.read(f); err != nil {
			errs = append(errs, err)
		}
		if len(errs) == maxErrors || b.size > maxSize {
			break
		}
		if len(b.Jobs) > config.MaxJobs {
			return Result{}, draft.ErrTooLarge
		}
	}
	if len(errs) > 0 {
		return Result{}, errors.Join(errs...)
	}
	b.noteSkipped()
	if len(b.Jobs) == 0 && len(b.skipped) == len(files) {
		return Result{}, fmt.Errorf("found no crontab, CronJob, timer or file of Ofelia's in %s", strings.Join(paths, ", "))
	}
	disableCopies(b.Jobs)
	renameClashes(b.Jobs)
	data, err := b.render()
	return Result{data, b.summary()}, err
}

// A batch is the state of one call of Import.
type batch struct {
	Options
	draft.Config
	opener
	timers *systemd.Reader
	// told has the index of each note that is about a whole file, by its text.
	told    map[string]int
	skipped []string
}

func newBatch(files []file, opts Options) *batch {
	b := &batch{Options: opts, opener: opener{stdin: opts.Stdin, opened: map[string]int{}}, told: map[string]int{}}
	paths := make([]string, len(files))
	for i, f := range files {
		paths[i] = f.path
	}
	b.timers = systemd.NewReader(paths, b.open)
	return b
}

// read adds the jobs of one file.
func (b *batch) read(f file) (err error) {
	var text string
	kind := f.kindByPath()
	if kind != Systemd && !f.irregular { // That reader opens its own files, since others may override them.
		if text, err = b.open(f.path); err != nil {
			return err
		}
		kind = cmp.Or(kind, f.kindOf(text))
	}
	if f.named && kind != unitPart {
		kind = cmp.Or(b.From, kind, Crontab)
	}
	var found draft.Config
	switch name := f.name(); {
	case kind == "" || kind == unitPart || kind != cmp.Or(b.From, kind):
		b.skipped = append(b.skipped, f.path)
	case hasTooManyJobs(kind, text):
		return fmt.Errorf("%s: %w", name, draft.ErrTooLarge)
	case kind == Crontab:
		found, err = b.readCrontab(f, text)
	case kind == Kubernetes:
		found, err = cronjob.Read(name, text)
	case kind == Systemd:
		found, err = b.timers.Read(name, text)
	case isINI(text):
		found, err = ofelia.ReadINI(name, text)
	default:
		found, err = ofelia.ReadCompose(name, text)
	}
	b.add(found, kind)
	return err
}

func (b *batch) readCrontab(f file, text string) (draft.Config, error) {
	if !f.named && strings.TrimSpace(text) == "" {
		b.skipped = append(b.skipped, f.path)
		return draft.Config{}, nil
	}
	opts := crontab.Options{System: b.System || f.isSystemCrontab(), Timezone: b.Timezone}
	if opts.Owner = f.owner(); opts.Owner != "" {
		opts.System = false
	}
	found, err := crontab.Read(f.name(), text, opts)
	for _, j := range found.Jobs {
		if f.isIgnoredByCron() {
			j.Disablef(j.Place, "cron may not run this file, since its name has a dot or marks a backup")
		}
	}
	return found, err
}

// add takes in what a reader has found. A note that holds for several files is told once.
func (b *batch) add(found draft.Config, kind Kind) {
	for _, j := range found.Jobs {
		if j.Timezone = cmp.Or(j.Timezone, b.Timezone); j.Timezone == "" && kind != Crontab {
			found.Notes = append(found.Notes, draft.Place{File: j.File}.Notef("times that name no zone are in UTC, not the old scheduler's zone; give --timezone"))
		}
	}
	b.Jobs = append(b.Jobs, found.Jobs...)
	for _, note := range found.Notes {
		switch i, told := b.told[note.Text]; {
		case note.Line > 0 || kind != Systemd && len(found.Jobs) == 0:
			b.Notes = append(b.Notes, note)
		case !told:
			b.told[note.Text], b.Notes = len(b.Notes), append(b.Notes, note)
		case b.Notes[i].File != note.File && kind == Crontab:
			b.Notes[i].File = "crontabs"
		case b.Notes[i].File != note.File: // The other readers' notes name their kind themselves.
			b.Notes[i].File = ""
		}
	}
}

// noteSkipped names the files that gave nothing, other than those that a timer has drawn on.
func (b *batch) noteSkipped() {
	const mostUnits = 5
	var names, units []string
	for _, path := range b.skipped {
		switch {
		case b.opened[identify(path)] > 1:
		case strings.Contains(path, "systemd/"): // A machine has hundreds, which would hide the others.
			units = append(units, path)
		default:
			names = append(names, path)
		}
	}
	if more := len(units) - mostUnits; more > 0 {
		units = append(units[:mostUnits], fmt.Sprintf("and %d more of systemd's", more))
	}
	names = append(names, units...)
	if len(names) > 0 {
		b.Notes = append(b.Notes, draft.Note{Text: "no job was taken from these files: " + strings.Join(names, ", ")})
	}
}

// render writes the config, and has its loader judge it. A job that the loader refuses becomes a comment.
func (b *batch) render() ([]byte, error) {
	// The loader gives up after a thousand problems, so there may be several rounds.
	for round := 0; ; round++ {
		data, lines, err := b.Render()
		if err != nil {
			return nil, err
		}
		_, err = config.Parse("the imported config", data, config.Options{Expand: func(string) bool { return false }})
		problems, _ := errors.AsType[config.Problems](err)
		if len(problems) == 0 || round == 5 {
			return data, err
		}
		for _, p := range problems {
			i, _ := slices.BinarySearch(lines, p.Line+1)
			if i == 0 {
				return nil, err
			}
			j := b.Jobs[i-1]
			j.Invalid = true
			j.Disablef(j.Place, "it is written as a comment, since it is not valid: %s", strings.TrimLeft(strings.TrimPrefix(p.Key, "jobs."+j.Name)+": "+p.Message, ".: "))
		}
	}
}

func (b *batch) summary() (lines []string) {
	disabled := 0
	for _, j := range b.Jobs {
		for _, note := range j.Notes {
			lines = append(lines, note.Notef("%s: %s", j.Name, note.Text).String())
		}
		if j.Disabled {
			disabled++
		}
	}
	for _, note := range b.Notes {
		lines = append(lines, note.String())
	}
	return append(lines, fmt.Sprintf("jobs: %d imported, %d of them disabled", len(b.Jobs), disabled))
}
