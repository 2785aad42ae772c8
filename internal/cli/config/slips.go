package config

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"

	"github.com/solocron/solocron/internal/cli/sudo"
	"github.com/solocron/solocron/internal/jobname"
	"github.com/solocron/solocron/internal/schedule"
	"github.com/solocron/solocron/jobs"
	"github.com/solocron/solocron/scheduler"
)

var (
	// bareVariable wants a whole word, so that a password with a $ in it passes.
	bareVariable = regexp.MustCompile(`(^|[\s/=:])\$[A-Z][A-Z0-9_]{2,}($|[\s/:&@])`)
	posixShell   = regexp.MustCompile(`(^|/)(a|ba|da|k|z)?sh$`)
	scriptOption = regexp.MustCompile(`^-[a-zA-Z]*c`)
)

func (d *decoder) warnOfBareVariable(n *yaml.Node) {
	if strings.Contains(n.Value, "$") && bareVariable.MatchString(n.Value) {
		d.warnf(n, "$NAME is plain text here: a variable is written ${NAME}")
	}
}

// warnOfSlips finds what is valid in each job, but probably not meant.
func (l *loader) warnOfSlips() {
	l.warnOfTimes()
	l.warnOfServicesLocks()
	l.warnOfDisabledNeeds()
	for _, job := range l.config.Jobs {
		l.origins[job.Name].warnOfSlips(job)
	}
}

// warnOfServicesLocks finds the jobs that would wait for a lock that is never released.
func (l *loader) warnOfServicesLocks() {
	services := map[string]string{}
	for _, job := range l.config.Jobs {
		if schedule.IsAlways(job.Schedule) && !job.Disabled {
			services[cmp.Or(job.Lock, job.Name)] = job.Name
		}
	}
	for _, job := range l.config.Jobs {
		if service := services[cmp.Or(job.Lock, job.Name)]; service != "" && service != job.Name {
			o := l.origins[job.Name]
			d, n := o.find("lock")
			d.warnf(cmp.Or(n, o.name), "%q has the lock of the service %q, and so waits for as long as that runs", job.Name, service)
		}
	}
}

// warnOfDisabledNeeds finds the jobs that would wait for a success that never comes.
func (l *loader) warnOfDisabledNeeds() {
	disabled := map[string]bool{}
	for _, job := range l.config.Jobs {
		disabled[job.Name] = job.Disabled
	}
	for _, job := range l.config.Jobs {
		for i, entry := range job.Needs {
			if bare, _ := jobname.Split(entry); disabled[bare] && !job.Disabled {
				d, list := l.origins[job.Name].find("needs")
				n := elements(list)[i]
				d.warnf(n, "%q is disabled, so this job runs only when triggered", n.Value)
			}
		}
	}
}

func (o origin) warnOfSlips(job scheduler.Job) {
	warn := func(setting, message string) {
		if d, n := o.find(setting); n != nil {
			d.warnf(n, "%s", message)
		}
	}
	own := func(setting string) bool { return lookup(o.node, setting) != nil }
	if job.Retries == 0 && job.Cleanup == nil && !schedule.IsAlways(job.Schedule) && own("backoff") {
		warn("backoff", "does nothing without retries")
	}
	if len(job.Notify) == 0 && own("notify_on") {
		warn("notify_on", "does nothing without notify")
	}
	if len(job.Notify) == 0 && own("expect_success_every") {
		warn("expect_success_every", "tells nobody without notify")
	}
	o.warnOfParams(job, warn)
	command, _ := job.Task.(jobs.Command)
	if strings.Contains(command.Script, `+\%`) {
		warn("command", `% needs no backslash here, unlike in a crontab`)
	}
	if command.User == "" && sudo.In(command.Script+strings.Join(command.Args, " ")) {
		warn("command", sudo.Warning)
	}
	if key := betterPlace(command); key != "" {
		warn("command", "the work at the far side lives on if this replica dies, and can overlap the next run: the key "+key+" prevents that")
	}
	if request, _ := job.Task.(jobs.HTTP); lacksContentType(request) {
		warn("http", "the body is JSON, but no header says so: add headers: {Content-Type: application/json}")
	}
	if hidesFailure(command) {
		warn("command", "only the last program of a pipeline can fail the run: to count the others, set shell: [bash, -o, pipefail, -c]")
	}
	switch shell := command.Shell; {
	case len(command.Args) > 0 && own("shell"):
		warn("shell", "is not used, since the command is a list")
	case len(shell) == 1 && strings.Contains(shell[0], " -"):
		warn("shell", "all of this is taken for the program's name: for options, write a list such as [bash, -e, -c]")
	case len(shell) > 1 && posixShell.MatchString(shell[0]) && !slices.ContainsFunc(shell, scriptOption.MatchString):
		warn("shell", "takes the command for a file's name: end the list with -c")
	}
	if len(command.Args) > 0 && strings.Contains(command.Args[0], " ") && lookup(o.node, "command").Content[0].Style == 0 {
		warn("command", "a list is run with no shell, so all of its first element is the program's name: part the arguments with commas, or write text")
	}
}
