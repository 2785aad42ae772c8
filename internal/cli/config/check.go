package config

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize/english"

	"github.com/solocron/solocron/internal/schedule"
	"github.com/solocron/solocron/scheduler"
)

// A Report is what Check found in a valid config.
type Report struct {
	Settings Settings
	Warnings []Problem
	Jobs     []Summary
	Memory   Memory
}

// A Summary is a job as it may be shown: with its defaults applied, and its
// variables as they are written.
type Summary struct {
	Name string
	// When is the schedule in words.
	When string
	// NextRun is nil if the job has no tick to come, or none that can be known.
	NextRun *time.Time

	written    jobSpec
	unexpanded map[string]string
}

// Check loads a config and sums up its jobs. It warns of more than Load does,
// since it looks at the files around the config too. With an error, the report
// may still have a warning that explains it.
func Check(path string, options Options, now time.Time) (Report, error) {
	data, err := ReadFile(path)
	if err != nil {
		return Report{}, err
	}
	report := Report{Warnings: warnOfIncluder(path)}
	options.keepTasks = true
	l := newLoader(options)
	l.now = now
	if err := l.load(path, data); err != nil {
		return report, err
	}
	l.warnOfSlips()
	l.warnOfEnvFiles()
	l.warnOfTLSFiles()
	l.warnOfPlaces()
	expanded := l.config
	report.Settings, report.Warnings = expanded.Settings, Problems(append(report.Warnings, expanded.Warnings...)).inOrder()

	// What is shown comes from a load that has never seen a secret.
	written := expanded
	if expanded.usedVariables {
		options.Expand = expandNothing
		blind := newLoader(options)
		blind.secretSize = l.secretSize
		if err := blind.load(path, data); err != nil {
			return Report{}, err
		}
		written = blind.config
	}
	byName := make(map[string]*scheduler.Job, len(expanded.Jobs))
	listed := map[string]bool{}
	for i, job := range expanded.Jobs {
		byName[job.Name], listed[job.Name] = &expanded.Jobs[i], job.Each.Keys != nil
	}
	for i, job := range written.Jobs {
		s := Summary{Name: job.Name, written: jobSpec{job.WithDefaults(), written.tasks[i]}, unexpanded: written.unexpanded[job.Name]}
		if actual := byName[job.Name]; actual != nil {
			set := l.schedules(actual)
			s.describe(*actual, set, listed, now)
			report.Memory.add(*actual, set, now)
		}
		report.Jobs = append(report.Jobs, s)
	}
	return report, nil
}

// describe is given the job with its variables expanded, its schedules, and the jobs that have a list of keys.
func (s *Summary) describe(job scheduler.Job, set schedule.Set, listed map[string]bool, now time.Time) {
	const mostDescribed = 20
	var phrases []string
	for i, expr := range s.written.Schedule {
		if i == mostDescribed {
			phrases = append(phrases, fmt.Sprintf("and %d more", len(s.written.Schedule)-i))
			break
		}
		if set == nil || expr != job.Schedule[i] || s.written.Timezone != job.WithDefaults().Timezone {
			phrases = append(phrases, expr+" ("+s.written.Timezone+")")
		} else {
			phrases = append(phrases, set[i].Describe()+" ("+set[i].Zone().String()+")")
		}
	}
	if len(phrases) > 0 {
		phrases[len(phrases)-1] += DescribeExceptions(s.written.Job)
	}
	switch s.When = strings.Join(phrases, "; "); {
	case job.Disabled:
		s.When = strings.TrimSuffix("disabled; "+s.When, "; ")
	case job.Each.Stored:
		s.When = "as each stored schedule says" + DescribeExceptions(s.written.Job)
	case schedule.IsAlways(s.written.Schedule):
		s.When = schedule.AlwaysInWords
	case len(phrases) == 0 && len(job.Needs) > 0:
		s.When = "each time" + describeNeeds(s.written.Job, listed)
	case len(phrases) == 0:
		s.When = "only when triggered"
	default:
		if next := set.Next(now); !next.IsZero() {
			s.NextRun = &next
		}
		if len(job.Needs) > 0 {
			s.When += ", once" + describeNeeds(s.written.Job, listed)
		}
	}
	if each := describeEach(s.written.Each); each != "" {
		s.When += ", " + each
		if slices.ContainsFunc(set, (*schedule.Schedule).DependsOnJob) {
			s.When += " (each with its own values of H and ~)"
		}
	}
	if pool := s.written.Pool; pool.Name != "" {
		s.When += ", in the pool " + pool.Name
	}
}

// describeNeeds says what a job waits for.
func describeNeeds(job scheduler.Job, listed map[string]bool) string {
	names := slices.Clone(job.Needs)
	for i, name := range names {
		if listed[name] && job.Each.Keys != nil {
			names[i] = name + " (of the same key)"
		} else if listed[name] {
			names[i] = name + " (every key)"
		}
	}
	return " " + english.WordSeries(names, "and") + " " + english.PluralWord(len(names), "has", "have") + " succeeded"
}

// MarshalJSON writes the job under the keys of a config file.
func (s Summary) MarshalJSON() ([]byte, error) {
	shown := showJob(s.written, s.unexpanded)
	shown["name"], shown["when"], shown["next_run"] = s.Name, s.When, s.NextRun
	return json.Marshal(shown)
}

func showJob(spec jobSpec, unexpanded map[string]string) jsonObject {
	task := spec.chosen
	shown := jsonObject{task.key.name: task.key.show(&spec)}
	showFields(shown, task.options, &spec)
	if spec.cleanup != nil {
		showFields(shown, commandKeys, &spec)
	}
	showFields(shown, settingKeys, &spec)
	for path, written := range unexpanded {
		shown.set(path, written)
	}
	return shown
}

// set replaces the value at a path such as "http.expect_status", if there is one.
func (o jsonObject) set(path, text string) {
	name, rest, _ := strings.Cut(path, ".")
	if inner, ok := o[name].(jsonObject); ok && rest != "" {
		inner.set(rest, text)
	} else if _, ok := o[name]; ok {
		o[name] = text
	}
}
