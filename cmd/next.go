package cmd

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/solocron/solocron/internal/cli/config"
	"github.com/solocron/solocron/internal/cli/table"
	"github.com/solocron/solocron/internal/jobname"
	"github.com/solocron/solocron/internal/schedule"
	"github.com/solocron/solocron/scheduler"
)

const maxNextTicks = 100_000

type nextReport struct {
	Schedule    string      `json:"schedule"`
	Timezone    string      `json:"timezone"`
	Description string      `json:"description"`
	Warnings    []string    `json:"warnings"`
	Ticks       []time.Time `json:"ticks"`
}

func (a *app) nextCommand() *cobra.Command {
	c := &cobra.Command{
		Use:   "next [EXPR]",
		Short: "Print the next ticks of a schedule, or of a job",
		Example: `  solocron next '30 2 * * MON-FRI' --timezone Europe/Berlin
  solocron next '@every 90s' --from 2030-01-01T00:00:00Z -n 3
  solocron next --job billing   # from the config, with its calendars applied`,
		Args: func(c *cobra.Command, args []string) error {
			switch ofJob := len(args) == 0 && c.Flags().Changed("job"); {
			case ofJob && c.Flags().Changed("timezone"):
				return errors.New("a job has its own zone: give --timezone only with an expression")
			case !ofJob && len(args) != 1:
				return fmt.Errorf("expected one schedule in quotes, such as '0 9 * * *', but got %d arguments; for a job of the config, give only --job", len(args))
			case !ofJob && c.Flags().Changed("config"):
				return errors.New("an expression is read without a config: for a job's ticks, give --job and no expression")
			}
			return nil
		},
	}
	settingFlags(c)
	timezone := c.Flags().String("timezone", "UTC", "the IANA `zone` that the expression is read in")
	from := c.Flags().String("from", "", "print ticks after this RFC 3339 `time` (default now)")
	count := c.Flags().IntP("count", "n", 5, "how many ticks to print")
	job := c.Flags().String("job", "", "the `name` of a job of the config; beside an expression, it only picks the values of H and ~")
	asJSON := jsonFlag(c)
	c.RunE = func(c *cobra.Command, args []string) error {
		after, err := nextRange(*from, *count)
		if err != nil {
			return usageError(err)
		}
		var report *nextReport
		if len(args) == 0 {
			report, err = a.nextOfJob(configPath(c), *job, after, *count)
		} else if report, err = nextOfExpression(args[0], *job, *timezone, after, *count); err != nil {
			err = usageError(err)
		}
		if err != nil {
			return err
		}
		return a.printNext(report, *asJSON)
	}
	return c
}

// nextRange checks --from and --count, and returns the time after which ticks are wanted.
func nextRange(from string, count int) (time.Time, error) {
	if count < 1 || count > maxNextTicks {
		return time.Time{}, fmt.Errorf("-n must be from 1 to %d, not %d", maxNextTicks, count)
	}
	if from == "" {
		return time.Now(), nil
	}
	after, err := time.Parse(time.RFC3339, from)
	if err != nil {
		return after, fmt.Errorf("--from %q is not an RFC 3339 time, such as 2030-01-31T09:00:00Z", from)
	}
	return after, nil
}

func nextOfExpression(expr, job, timezone string, after time.Time, count int) (*nextReport, error) {
	zone, err := schedule.LoadZone(timezone)
	if err != nil {
		return nil, err
	}
	s, err := schedule.Parse(expr, zone, job)
	if err != nil {
		return nil, fmt.Errorf("schedule %.80q: %w", expr, err)
	}
	report := &nextReport{Schedule: expr, Timezone: s.Zone().String(), Description: s.Describe(), Warnings: s.Warnings()}
	if warning := schedule.ZoneWarning(timezone); warning != "" {
		report.Warnings = append(report.Warnings, warning)
	}
	if s.DependsOnJob() && job == "" {
		report.Warnings = append(report.Warnings, "a job's name picks the values of H and ~, so these ticks are an example: give --job")
	}
	report.Ticks, err = scheduler.Job{Name: job, Schedule: []string{expr}, Timezone: timezone}.Next(after, count)
	return report, err
}

// timingKeys are the only keys whose variables a job's ticks depend on, so next needs no secret.
var timingKeys = regexp.MustCompile(`^include$|^calendars\.|^(defaults|jobs\..+)\.(schedule|timezone|except|shift|each)$`)

func (a *app) nextOfJob(path, name string, after time.Time, count int) (*nextReport, error) {
	loaded, err := config.Load(path, config.Options{Funcs: a.funcs, Expand: timingKeys.MatchString})
	if err != nil {
		return nil, configError(err)
	}
	job, err := scheduledJob(loaded.Jobs, name)
	if err != nil {
		return nil, usageError(fmt.Errorf("%s: %w", path, err))
	}
	report := &nextReport{Schedule: strings.Join(job.Schedule, "; ")}
	if report.Ticks, err = job.Next(after, count); err != nil {
		return nil, configError(err)
	}
	zone, _ := schedule.LoadZone(job.Timezone) // Next has read the zone and the expressions.
	var phrases []string
	for _, expr := range job.Schedule {
		s, _ := schedule.Parse(expr, zone, job.Name)
		phrase := s.Describe()
		if report.Timezone = cmp.Or(report.Timezone, s.Zone().String()); report.Timezone != s.Zone().String() {
			phrase += " in " + s.Zone().String()
		}
		phrases, report.Warnings = append(phrases, phrase), append(report.Warnings, s.Warnings()...)
		if s.DependsOnJob() && job.Each.String() != "" && !strings.Contains(name, "@") {
			report.Warnings = append(report.Warnings, "each instance's name picks its own values of H and ~: give --job "+name+"@KEY")
		}
	}
	report.Description = strings.Join(phrases, "; ") + config.DescribeExceptions(job)
	if job.Disabled {
		report.Warnings = append(report.Warnings, "the job is disabled, so none of these ticks will run")
	}
	return report, nil
}

// scheduledJob finds a job that has a schedule. An instance is its job under the instance's name.
func scheduledJob(jobs []scheduler.Job, name string) (scheduler.Job, error) {
	family, key, isInstance := strings.Cut(name, "@")
	names := make([]string, len(jobs))
	for i, job := range jobs {
		names[i] = job.Name
	}
	i := slices.Index(names, family)
	if i < 0 {
		return scheduler.Job{}, errors.New(jobname.Unknown(family, names))
	}
	job := jobs[i]
	switch job.Name = name; {
	case job.Each.Stored:
		return job, fmt.Errorf("the schedules of %q are stored in Redis: see solocron schedule list %[1]s", family)
	case isInstance && !job.Each.Replica && !slices.Contains(job.Each.Keys, key):
		return job, fmt.Errorf("the job %q has no instance %q", family, key)
	case schedule.IsAlways(job.Schedule):
		return job, fmt.Errorf("the job %q is a service, which is kept running and has no ticks", family)
	case len(job.Schedule) == 0 && len(job.Needs) > 0:
		return job, fmt.Errorf("the job %q has no schedule, and runs after the jobs that it needs", family)
	case len(job.Schedule) == 0:
		return job, fmt.Errorf("the job %q has no schedule, and runs only when triggered", family)
	}
	return job, nil
}

func (a *app) printNext(report *nextReport, asJSON bool) error {
	if n := slices.IndexFunc(report.Ticks, func(tick time.Time) bool { return tick.Year() > 9999 }); n >= 0 {
		return usageError(fmt.Errorf("only %d ticks fall before the year 10000", n))
	}
	if len(report.Ticks) == 0 {
		report.Warnings = append(report.Warnings, "all of its ticks are past")
	}
	if asJSON {
		report.Warnings, report.Ticks = orEmpty(report.Warnings), orEmpty(report.Ticks)
		return printJSON(a.stdout, report)
	}
	fmt.Fprintf(a.stderr, "%s (%s)\n", table.Clean(report.Description), report.Timezone)
	for _, warning := range report.Warnings {
		fmt.Fprintln(a.stderr, "warning:", warning)
	}
	var lines strings.Builder
	for _, tick := range report.Ticks {
		lines.WriteString(tick.Format(time.RFC3339 + "  Mon\n"))
	}
	_, err := fmt.Fprint(a.stdout, lines.String())
	return err
}
