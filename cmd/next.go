package cmd

import (
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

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
		Use:   "next EXPR",
		Short: "Print the next ticks of a schedule",
		Example: `  solocron next '30 2 * * MON-FRI' --timezone Europe/Berlin
  solocron next '@every 90s' --from 2030-01-01T00:00:00Z -n 3`,
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) != 1 {
				return fmt.Errorf("expected one schedule in quotes, such as '0 9 * * *', but got %d arguments", len(args))
			}
			return nil
		},
	}
	timezone := c.Flags().String("timezone", "UTC", "the IANA `zone` that the schedule is read in")
	from := c.Flags().String("from", "", "print ticks after this RFC 3339 `time` (default now)")
	count := c.Flags().IntP("count", "n", 5, "how many ticks to print")
	job := c.Flags().String("job", "", "the job's `name`, which picks the values of H and ~")
	asJSON := jsonFlag(c)
	c.RunE = func(_ *cobra.Command, args []string) error {
		report, err := nextTicks(args[0], *job, *timezone, *from, *count)
		if err != nil {
			return usageError(err)
		}
		if *asJSON {
			return printJSON(a.stdout, report)
		}
		fmt.Fprintf(a.stderr, "%s (%s)\n", report.Description, report.Timezone)
		for _, warning := range report.Warnings {
			fmt.Fprintln(a.stderr, "warning:", warning)
		}
		var lines strings.Builder
		for _, tick := range report.Ticks {
			lines.WriteString(tick.Format(time.RFC3339 + "  Mon\n"))
		}
		_, err = fmt.Fprint(a.stdout, lines.String())
		return err
	}
	return c
}

func nextTicks(expr, job, timezone, from string, count int) (*nextReport, error) {
	if count < 1 || count > maxNextTicks {
		return nil, fmt.Errorf("-n must be from 1 to %d, not %d", maxNextTicks, count)
	}
	zone, err := schedule.LoadZone(timezone)
	if err != nil {
		return nil, err
	}
	s, err := schedule.Parse(expr, zone, job)
	if err != nil {
		return nil, fmt.Errorf("schedule %.80q: %w", expr, err)
	}
	tick := time.Now()
	if from != "" {
		if tick, err = time.Parse(time.RFC3339, from); err != nil {
			return nil, fmt.Errorf("--from %q is not an RFC 3339 time, such as 2030-01-31T09:00:00Z", from)
		}
	}
	report := &nextReport{
		Schedule: expr, Timezone: s.Zone().String(), Description: s.Describe(),
		Warnings: append([]string{}, s.Warnings()...), Ticks: []time.Time{},
	}
	if warning := schedule.ZoneWarning(timezone); warning != "" {
		report.Warnings = append(report.Warnings, warning)
	}
	if s.DependsOnJob() && job == "" {
		report.Warnings = append(report.Warnings, "a job's name picks the values of H and ~, so these ticks are an example: give --job")
	}
	for range count {
		if tick = s.Next(tick); tick.IsZero() {
			break
		}
		if tick.Year() > 9999 {
			return nil, fmt.Errorf("only %d ticks fall before the year 10000", len(report.Ticks))
		}
		report.Ticks = append(report.Ticks, tick)
	}
	if len(report.Ticks) == 0 {
		report.Warnings = append(report.Warnings, "all of its ticks are past")
	}
	return report, nil
}

func describeExceptions(calendars []string, shift scheduler.Shift) string {
	return schedule.DescribeExceptions(calendars, schedule.Shift(shift))
}
