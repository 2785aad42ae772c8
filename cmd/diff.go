package cmd

import (
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/solocron/solocron/internal/cli/config"
	"github.com/solocron/solocron/internal/cli/diff"
	"github.com/solocron/solocron/internal/outline"
	"github.com/solocron/solocron/scheduler"
)

func (a *app) diffCommand() *cobra.Command {
	c := &cobra.Command{
		Use:   "diff {OLD | --url URL} NEW",
		Short: "Say what a change to a config will do",
		Long: `Compare two configs, or the one that a replica runs with a new one. It lists the jobs
and settings that differ, how the ticks move, what becomes of running and queued work,
and what needs a restart. Variables are compared as they are written, and so need not
be set. No secret is shown.

It exits with 0 if nothing differs, 1 if something does, and 2 if it cannot tell.`,
		Example: `  solocron diff old/config.yaml config.yaml
  solocron diff --url https://cron.example.com config.yaml --json`,
		Args: func(c *cobra.Command, args []string) error {
			if len(args) == 2 && !c.Flags().Changed("url") || len(args) == 1 && urlSetting.value(c)+configSetting.value(c) != "" {
				return nil
			}
			return errors.New("name an old config and a new one, or else give --url and only the new one")
		},
	}
	replicaFlags(c)
	from := c.Flags().String("from", "", "compare the ticks after this RFC 3339 `time` (default now)")
	asJSON := jsonFlag(c)
	c.RunE = func(c *cobra.Command, args []string) error {
		report, err := a.compare(c, args, *from)
		if err == nil && *asJSON {
			err = printJSON(a.stdout, report)
		} else if err == nil {
			err = report.Print(a.stdout)
		}
		switch {
		case err != nil:
			return usageError(err) // Exit code 1 is taken, as it is in diff(1).
		case report.Different:
			return &exitError{code: exitFailure}
		}
		return nil
	}
	return c
}

func (a *app) compare(c *cobra.Command, paths []string, from string) (report diff.Report, err error) {
	now, err := nextRange(from, 1)
	if err != nil {
		return report, err
	}
	outlines := make([]*outline.Outline, len(paths))
	for i, path := range paths {
		if outlines[i], err = a.readOutline(path); err != nil {
			return report, err
		}
	}
	if len(paths) == 2 {
		return diff.Compare(outlines[0], outlines[1], nil, now), nil
	}
	report, err = compareWithReplica(c, outlines[0], now)
	return report, withAdvice(err)
}

// readOutline needs only the variables that say which files belong to the config.
func (a *app) readOutline(path string) (*outline.Outline, error) {
	loaded, err := config.Load(path, config.Options{Funcs: a.funcs, Expand: func(key string) bool { return key == "include" }})
	if _, invalid := errors.AsType[config.Problems](err); invalid {
		return nil, configError(err)
	} else if err != nil {
		return nil, err
	}
	return loaded.Source.Outline()
}

func compareWithReplica(c *cobra.Command, updated *outline.Outline, now time.Time) (report diff.Report, err error) {
	api, err := connect(c)
	if err != nil {
		return report, err
	}
	running, err := api.Outline(c.Context())
	if errors.Is(err, scheduler.ErrNotFound) {
		return report, errors.New("that replica cannot tell its config, being of the first release or a Go program: compare two files instead")
	} else if err != nil {
		return report, err
	}
	status, err := api.Status(c.Context())
	if err == nil && status.Redis.OK && len(status.Jobs) < status.JobsTotal {
		status.Jobs, err = api.Jobs(c.Context(), "", "")
	}
	if err != nil {
		return report, err
	}
	report = diff.Compare(running, updated, status.Jobs, now)
	if status.Drift {
		report.Notes = append(report.Notes, fmt.Sprintf("the replicas have different jobs, and this compares only with %s", status.Replica))
	}
	if !status.Redis.OK {
		report.Notes = append(report.Notes, "the replica cannot reach Redis, so it does not know what the jobs are doing")
	}
	return report, nil
}
