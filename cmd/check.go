package cmd

import (
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"github.com/solocron/solocron/internal/cli/config"
	"github.com/solocron/solocron/internal/cli/table"
	"github.com/solocron/solocron/internal/redisconn"
)

// checkResult is what check prints with --json.
type checkResult struct {
	Valid    bool             `json:"valid"`
	Errors   []config.Problem `json:"errors"`
	Warnings []config.Problem `json:"warnings"`
	Jobs     []config.Summary `json:"jobs"`
	Memory   config.Memory    `json:"memory"`
}

func (a *app) checkCommand() *cobra.Command {
	c := &cobra.Command{
		Use:   "check",
		Short: "Validate a config, and say when each job runs",
		Long: `Validate a config, with no Redis. It lists each job with its schedule in words and
its next tick, warns of likely slips, and estimates the memory for history.
Variables are shown as they are written.`,
		Example: `  solocron check
  solocron check -c jobs.yaml --no-env   # in CI, which has no secrets
  solocron check --json                  # the jobs with their defaults applied`,
		Args: noConfigArg,
	}
	settingFlags(c)
	noEnv := c.Flags().Bool("no-env", false, "do not expand variables, and so need none")
	asJSON := jsonFlag(c)
	c.RunE = func(c *cobra.Command, _ []string) error {
		given, err := findOverrides(c, redisSetting, namespaceSetting, nameSetting, listenSetting, tokenSetting, logLevelSetting, logFormatSetting)
		if err != nil {
			return err
		}
		options := config.Options{Funcs: a.funcs, Expand: func(key string) bool { return !*noEnv && given.leaves(key) }}
		path := configPath(c)
		report, err := config.Check(path, options, time.Now())
		problems, invalid := errors.AsType[config.Problems](err)
		if *asJSON && (err == nil || invalid) {
			result := checkResult{!invalid, orEmpty(problems), orEmpty(report.Warnings), orEmpty(report.Jobs), report.Memory}
			if err := printJSON(a.stdout, result); err != nil {
				return err
			}
		}
		if !*asJSON {
			for _, warning := range report.Warnings {
				fmt.Fprintln(a.stderr, "warning:", table.Clean(warning.String()))
			}
		}
		if err != nil {
			return configError(err)
		}
		if *asJSON {
			return nil
		}
		if given.apply(&report.Settings); report.Settings.Redis.URL == "" {
			fmt.Fprintln(a.stderr, "note: redis.url is not set, so run will need --redis or SOLOCRON_REDIS")
		} else if redisconn.Embedded(report.Settings.Redis.URL) && report.Memory.Records > redisconn.EmbeddedRecords {
			fmt.Fprintf(a.stderr, "note: past %s records the embedded store is slow to start and to list: lower history, or use a Redis\n",
				humanize.Comma(redisconn.EmbeddedRecords))
		}
		return printChecked(a.stdout, path, report)
	}
	return c
}

func printChecked(w io.Writer, path string, report config.Report) error {
	jobs := report.Jobs
	t := table.New("JOB", "NEXT TICK", "SCHEDULE")
	for _, job := range jobs {
		next := "-"
		if job.NextRun != nil {
			next = job.NextRun.Format(time.RFC3339)
		}
		t.Add(table.Plain(job.Name), table.Plain(next), table.Plain(job.When))
	}
	if len(jobs) > 0 {
		if err := t.Print(w); err != nil {
			return err
		}
	}
	if m := report.Memory; m.Records > 0 {
		fmt.Fprintf(w, "History will grow to about %s for %s records, and output to at most %s.\n",
			humanize.SIWithDigits(m.HistoryBytes, 1, "B"), humanize.Commaf(m.Records), humanize.SIWithDigits(m.OutputBytes, 1, "B"))
	}
	_, err := fmt.Fprintf(w, "%s is valid: %s.\n", path, counted(len(jobs), "job"))
	return err
}
