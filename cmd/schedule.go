package cmd

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/solocron/solocron/internal/cli/client"
	"github.com/solocron/solocron/internal/cli/table"
	"github.com/solocron/solocron/internal/jobname"
	"github.com/solocron/solocron/scheduler"
)

func (a *app) scheduleCommand() *cobra.Command {
	c := &cobra.Command{
		Use:   "schedule",
		Short: "Put, get, list and delete the stored schedules of a job",
		Long:  "Act on the instances of a job with each: stored. An instance is named JOB@KEY, or JOB KEY.",
	}
	c.AddCommand(a.schedulePutCommand(), a.scheduleGetCommand(), a.scheduleListCommand(), a.scheduleDeleteCommand())
	return c
}

// oneInstance is the Args of a command that needs an instance.
func oneInstance(_ *cobra.Command, args []string) error {
	if job, key := splitInstance(args); job == "" || key == "" || strings.Contains(key, "@") {
		return errors.New("name one instance, as JOB@KEY")
	}
	return nil
}

func splitInstance(args []string) (job, key string) {
	job, key = jobname.Split(strings.Join(args, "@"))
	return job, key
}

func (a *app) schedulePutCommand() *cobra.Command {
	c := &cobra.Command{
		Use:   "put JOB@KEY --schedule EXPR | put [JOB] --file FILE",
		Short: "Create or replace a stored schedule, or many",
		Long: `Create or replace a stored schedule. To put the same again changes nothing.

--file reads JSON Lines: on each, an object with "key" and "schedule", and perhaps "timezone",
"params", "start", "end" and "job". A bad line is named, the rest are stored, and the command fails.`,
		Example: `  solocron schedule put digest@42 --schedule '0 9 * * *' --timezone Europe/Berlin -p email=a@example.com
  solocron schedule put remind@7 --schedule '@at 2030-01-31 09:00'
  solocron schedule put digest --file schedules.jsonl`,
	}
	var schedule scheduler.Schedule
	c.Flags().StringArrayVar(&schedule.Schedule, "schedule", nil, "a cron `expression`, or @at and a time; may be repeated")
	c.Flags().StringVar(&schedule.Timezone, "timezone", "", "the IANA `zone` that it is read in (default the job's)")
	schedule.Params = paramFlag(c)
	start, end := timeFlag(c, "start", "no tick comes before this RFC 3339 `time`"), timeFlag(c, "end", "no tick comes after this RFC 3339 `time`")
	file := c.Flags().StringP("file", "f", "", "a `file` of JSON Lines, or - for stdin")
	asJSON := jsonFlag(c)
	for _, name := range []string{"schedule", "timezone", "param", "start", "end"} {
		c.MarkFlagsMutuallyExclusive("file", name)
	}
	c.MarkFlagsOneRequired("schedule", "file")
	c.Args = func(c *cobra.Command, args []string) error {
		if *file == "" {
			return oneInstance(c, args)
		} else if _, key := splitInstance(args); key != "" {
			return errors.New("with --file, name at most the job: the keys are in the file")
		}
		return nil
	}
	return remote(c, func(api *client.Client, args []string) error {
		job, key := splitInstance(args)
		if *file != "" {
			return a.putFile(c, api, job, *file, *asJSON)
		}
		schedule.Key, schedule.Start, schedule.End = key, *start, *end
		stored, err := api.PutSchedule(c.Context(), job, schedule)
		if err != nil {
			return err
		}
		next := "it has no tick to come"
		if stored.NextRun != nil {
			next = "its next tick is at " + inOwnZone(stored, *stored.NextRun).Text
		}
		return report(c, *asJSON, stored, fmt.Sprintf("stored %s@%s; %s", job, key, next))
	})
}

func (a *app) scheduleGetCommand() *cobra.Command {
	c := &cobra.Command{
		Use:     "get JOB@KEY",
		Short:   "Show a stored schedule",
		Example: `  solocron schedule get digest@42`,
		Args:    oneInstance,
	}
	asJSON := jsonFlag(c)
	return remote(c, func(api *client.Client, args []string) error {
		job, key := splitInstance(args)
		stored, err := api.Schedule(c.Context(), job, key)
		switch {
		case err != nil:
			return err
		case *asJSON:
			return printJSON(a.stdout, stored)
		}
		return printSchedules(a.stdout, stored)
	})
}

func (a *app) scheduleListCommand() *cobra.Command {
	c := &cobra.Command{
		Use:   "list JOB",
		Short: "List a job's stored schedules, in the order of their keys",
		Example: `  solocron schedule list digest
  solocron schedule list digest --lines > schedules.jsonl   # all, as put --file reads them`,
		Args: oneJob,
	}
	asJSON := jsonFlag(c)
	asLines := c.Flags().Bool("lines", false, "print JSON Lines, as they come")
	limit := c.Flags().UintP("limit", "n", 100, "at most `N` schedules, or all with 0; all by default with --lines")
	cursor := c.Flags().String("after", "", "start after this `key`, which is the cursor of a page")
	c.MarkFlagsMutuallyExclusive("json", "lines")
	return remote(c, func(api *client.Client, args []string) error {
		if *asLines && !c.Flags().Changed("limit") {
			*limit = 0
		}
		all, lines := client.Schedules{Schedules: []scheduler.Schedule{}}, json.NewEncoder(a.stdout)
		for page, err := range api.SchedulePages(c.Context(), args[0], *cursor, int(*limit)) {
			if err != nil {
				return err
			}
			all.Next = page.Next
			for _, stored := range page.Schedules {
				if !*asLines {
					all.Schedules = append(all.Schedules, stored)
				} else if err := lines.Encode(stored); err != nil {
					return err
				}
			}
		}
		switch {
		case *asLines:
			return nil
		case *asJSON:
			return printJSON(a.stdout, all)
		case all.Next != "":
			defer fmt.Fprintln(a.stderr, table.Clean("There are more: --after "+all.Next+" lists the next, and --limit 0 all."))
		}
		return printSchedules(a.stdout, all.Schedules...)
	})
}

func (a *app) scheduleDeleteCommand() *cobra.Command {
	c := &cobra.Command{
		Use:     "delete JOB@KEY",
		Short:   "Delete a stored schedule, with its history, pause and queue",
		Long:    "Delete a stored schedule, with its history, pause and queue. A run in progress goes on;\n\"solocron cancel\" stops it.",
		Example: `  solocron schedule delete digest@42`,
		Args:    oneInstance,
	}
	asJSON := jsonFlag(c)
	return remote(c, func(api *client.Client, args []string) error {
		job, key := splitInstance(args)
		if err := api.DeleteSchedule(c.Context(), job, key); err != nil {
			return err
		}
		return report(c, *asJSON, map[string]bool{"ok": true}, "deleted "+job+"@"+key)
	})
}

func printSchedules(w io.Writer, schedules ...scheduler.Schedule) error {
	t := table.New("KEY", "SCHEDULE", "TIMEZONE", "NEXT TICK", "START", "END", "PARAMS")
	for _, s := range schedules {
		t.Add(table.Plain(s.Key), table.Plain(strings.Join(s.Schedule, "; ")), table.Plain(s.Timezone),
			inOwnZone(s, *cmp.Or(s.NextRun, &time.Time{})), inOwnZone(s, s.Start), inOwnZone(s, s.End), table.Plain(paramsText(s.Params)))
	}
	return t.Print(w)
}

func inOwnZone(s scheduler.Schedule, t time.Time) table.Cell {
	if t.IsZero() {
		return nothing
	}
	if zone, err := time.LoadLocation(s.Timezone); err == nil {
		t = t.In(zone)
	}
	return table.Plain(t.Format(time.RFC3339))
}
