package config

import (
	"strings"

	"github.com/solocron/solocron/jobs"
	"github.com/solocron/solocron/scheduler"
)

// warnOfSlips finds what is valid in each job, but probably not meant.
func (l *loader) warnOfSlips() {
	warnings := map[[2]string][]string{}
	for _, job := range l.config.Jobs {
		o := l.origins[job.Name]
		for i, expr := range job.Schedule {
			id := [2]string{expr, job.Timezone}
			if _, known := warnings[id]; !known {
				warnings[id] = nil
				if parsed := parseSchedule(job, i); parsed != nil {
					warnings[id] = parsed.Warnings()
				}
			}
			for _, warning := range warnings[id] {
				if d, n := o.find("schedule"); !hasVariable(n) {
					d.warnf(elements(n)[i], "%s", warning)
				}
			}
		}
		o.warnOfSlips(job)
	}
}

func (o origin) warnOfSlips(job scheduler.Job) {
	warn := func(setting, message string) {
		if d, n := o.find(setting); n != nil {
			d.warnf(n, "%s", message)
		}
	}
	own := func(setting string) bool { return lookup(o.node, setting) != nil }
	if job.Retries == 0 && own("backoff") {
		warn("backoff", "does nothing without retries")
	}
	if len(job.Notify) == 0 && own("notify_on") {
		warn("notify_on", "does nothing without notify")
	}
	if len(job.Notify) == 0 && own("expect_success_every") {
		warn("expect_success_every", "tells nobody without notify")
	}
	command, _ := job.Task.(jobs.Command)
	if strings.Contains(command.Script, `+\%`) {
		warn("command", `% needs no backslash here, unlike in a crontab`)
	}
	if len(command.Args) > 0 && own("shell") {
		warn("shell", "is not used, since the command is a list")
	}
	if len(command.Args) > 0 && strings.Contains(command.Args[0], " ") && lookup(o.node, "command").Content[0].Style == 0 {
		warn("command", "a list is run with no shell, so all of its first element is the program's name: part the arguments with commas, or write text")
	}
}
