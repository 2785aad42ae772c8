// Package draft holds jobs on their way from another scheduler, and writes them as a config.
//
// A reader drops nothing in silence. What it cannot carry is a note, and a job that
// would do something else is disabled. A note never quotes a command or a variable's
// value, which may hold secrets.
package draft

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"time"
	"unicode"

	"gopkg.in/yaml.v3"

	"github.com/solocron/solocron/internal/jobname"
	"github.com/solocron/solocron/internal/schedule"
)

// A Config is what a reader has made of its files.
type Config struct {
	Jobs []*Job
	// Notes are those that belong to no one job.
	Notes []Note
}

// A Place is where something is written. Line is 0 for a whole file, and File is empty for several.
type Place struct {
	File string
	Line int
}

// A Note tells of something that was not carried, or that will differ.
type Note struct {
	Place
	Text string
}

// Notef returns a note about a place.
func (p Place) Notef(format string, args ...any) Note { return Note{p, fmt.Sprintf(format, args...)} }

// Errorf returns an error that begins with the place.
func (p Place) Errorf(format string, args ...any) error {
	return errors.New(p.Notef(format, args...).String())
}

func (n Note) String() string {
	switch {
	case n.File == "":
		return n.Text
	case n.Line == 0:
		return n.File + ": " + n.Text
	}
	return fmt.Sprintf("%s:%d: %s", n.File, n.Line, n.Text)
}

// A Job has the settings that an import can give. All of its text is literal: none is a variable.
type Job struct {
	Place
	Name string
	// Qualifier sets the job apart if another has its name. It defaults to the file's name.
	Qualifier string
	// Identity names what the old scheduler has only one of, however many files define it. It may be empty.
	Identity string
	Notes    []Note
	Disabled bool
	// Invalid says that a config cannot hold the job, so it is written as a comment.
	Invalid bool

	Description string
	Schedule    []string
	Shared

	// A job has a Script or Args, unless it runs its container's image as it is.
	Script               string
	Args                 []string
	Stdin, User, EnvFile string
	Container            *Container
	Pod                  *Pod

	Overlap, CatchUp               string
	CatchUpWindow, Jitter, Timeout time.Duration
	StopGrace                      *time.Duration
	Retries                        int
	Mail                           Mail
}

// Shared is the settings that go under defaults if all jobs agree on them. Jobs may share one Env.
type Shared struct {
	Timezone, Shell, Dir string
	Env                  map[string]string
}

// A Container is where a job runs. It has an Image or else an Exec.
type Container struct {
	Image, Exec string
	Args        []string
}

// A Pod is where a job runs. Its nodes may be nil, and have no aliases.
type Pod struct {
	Namespace, Image          string
	Labels, Annotations, Spec *yaml.Node
}

// Mail says who is told of a job's failures. If To is empty, nobody is.
type Mail struct {
	To   string // This has one address on each line.
	From string
}

// UnknownProgram stands in a disabled job's command for what only its owner can know.
const UnknownProgram = "PUT-THE-PROGRAM-HERE"

// Notef adds a note to the job, unless that has just been said.
func (j *Job) Notef(at Place, format string, args ...any) {
	if note, n := at.Notef(format, args...), len(j.Notes); n == 0 || j.Notes[n-1] != note {
		j.Notes = append(j.Notes, note)
	}
}

// Disablef disables the job, with the reason.
func (j *Job) Disablef(at Place, format string, args ...any) {
	j.Disabled = true
	j.Notef(at, "disabled: "+format, args...)
}

// AddSchedule adds an expression if it has ticks, and otherwise says why not.
func (j *Job) AddSchedule(at Place, expr string) {
	switch _, err := schedule.Parse(expr, nil, j.Name); {
	case errors.Is(err, schedule.ErrNever):
		j.Notef(at, "the times %.80q never come, so they are left out", expr)
	case err != nil:
		j.Disablef(at, "the schedule %.80q is left out: %v", expr, err)
	default:
		j.Schedule = append(j.Schedule, expr)
	}
}

// AddRobfigSchedule adds an expression that was written for robfig/cron, as those of Kubernetes and Ofelia are.
func (j *Job) AddRobfigSchedule(at Place, expr string) {
	words := strings.Fields(expr)
	if strings.Contains(expr, "@every") {
		j.Notef(at, "@every counts from 1970, and not from the scheduler's start")
	} else if n := len(words); n >= 5 {
		day, weekday := words[n-3], words[n-1]
		stepped := func(field string) bool { return field[0] == '*' || field[0] == '?' }
		if !everyValue.MatchString(day) && !everyValue.MatchString(weekday) && (stepped(day) || stepped(weekday)) {
			words[n-3], words[n-1] = star.ReplaceAllString(day, "1-31"), star.ReplaceAllString(weekday, "0-6")
			j.Notef(at, "* is written as a range, so that the schedule still fires when either its day or its weekday matches")
		}
	}
	j.AddSchedule(at, strings.Join(words, " "))
}

var (
	everyValue = regexp.MustCompile(`^[*?](/1)?(,|$)`)
	star       = regexp.MustCompile(`^[*?]`)
)

// Name returns the name of a job that is nearest to a text. It leaves room for a qualifier.
func Name(text string) string {
	words := strings.FieldsFunc(text, func(r rune) bool { return !jobname.Allows(r) })
	name := strings.TrimLeftFunc(strings.Join(words, "-"), func(r rune) bool { return jobname.Check(string(r)) != nil })
	return cmp.Or(strings.TrimRightFunc(fmt.Sprintf("%.120s", name), unicode.IsPunct), "job")
}
