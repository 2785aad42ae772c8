package cmd

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/solocron/solocron/internal/cli/client"
	"github.com/solocron/solocron/internal/cli/table"
	"github.com/solocron/solocron/internal/runstatus"
	"github.com/solocron/solocron/jobs"
	"github.com/solocron/solocron/scheduler"
)

// screenful is how many records a table shows unless it is asked for more.
const screenful = 20

func (a *app) historyCommand() *cobra.Command {
	c := &cobra.Command{
		Use:   "history JOB|--all",
		Short: "List a job's runs, and its ticks that did not run",
		Long:  "List a job's runs, newest first, and its ticks that did not run, with the reason.\nTicks are shown in the job's time zone. The bare name of a job covers all its instances.\nWith --all it lists those of every job, with ticks in UTC.",
		Example: `  solocron history backup
  solocron history backup --since 7d --status failed
  solocron history --all --since 365d --csv > runs.csv`,
	}
	all := jobOrAll(c, "list the records of every job")
	var filter client.Filter
	asJSON := jsonFlag(c)
	asCSV := c.Flags().Bool("csv", false, "print CSV")
	c.MarkFlagsMutuallyExclusive("json", "csv")
	limit := c.Flags().UintP("limit", "n", 0, fmt.Sprintf("at most `N` records, or all with 0 (default %d; all with --since, --json or --csv)", screenful))
	sinceFlag(c, &filter.Since, "records")
	status := choiceFlag(c, "status", "only records with this status", runstatus.Recorded()...)
	return remote(c, func(api *client.Client, args []string) error {
		filter.Limit, filter.Status = int(*limit), scheduler.RunStatus(*status)
		if !c.Flags().Changed("limit") && filter.Since.IsZero() && !*asJSON && !*asCSV {
			filter.Limit = screenful
		}
		var name string
		if !*all {
			name = args[0]
		}
		if *asCSV {
			return writeCSV(a.stdout, api.HistoryPages(c.Context(), name, filter))
		}
		history, err := api.History(c.Context(), name, filter)
		if err != nil {
			return err
		}
		if *asJSON {
			return printJSON(a.stdout, history)
		}
		zone := time.UTC
		if !*all {
			job, _ := api.Job(c.Context(), name) // A history can outlive its job.
			if own, err := time.LoadLocation(job.Timezone); err == nil {
				zone = own
			}
		}
		if err := historyTable(history.Runs, *all, zone, time.Now()).Print(a.stdout); err != nil {
			return err
		}
		if history.Next != "" {
			fmt.Fprintln(a.stderr, "There are older records: --limit 0 lists all.")
		}
		return nil
	})
}

func historyTable(runs []scheduler.Run, withJobs bool, zone *time.Location, now time.Time) *table.Table {
	headings := []string{"TICK", "STATUS", "STARTED", "TOOK", "REPLICA", "CAUSE", "ATTEMPT", "RUN", "REASON"}
	keyed := slices.ContainsFunc(runs, func(run scheduler.Run) bool { return run.Key != "" })
	if keyed {
		headings = slices.Insert(headings, 0, "KEY")
	}
	if withJobs {
		headings = slices.Insert(headings, 0, "JOB")
	}
	withParams := slices.ContainsFunc(runs, func(run scheduler.Run) bool { return run.Params != nil })
	if withParams {
		headings = slices.Insert(headings, len(headings)-1, "PARAMS")
	}
	t := table.New(headings...)
	for _, run := range runs {
		took, replica, attempt, id, reason := nothing, nothing, nothing, nothing, run.Error
		if run.StartedAt != nil {
			end := now
			if run.FinishedAt != nil {
				end = *run.FinishedAt
			}
			took = table.Plain(roughly(max(0, end.Sub(*run.StartedAt))))
			replica, attempt, id = table.Plain(run.Replica), table.Plain(strconv.Itoa(run.Attempt)), table.Plain(run.ID)
		}
		if run.Ticks > 1 && run.Through != nil {
			reason = fmt.Sprintf("%d ticks, through %s: %s", run.Ticks, run.Through.In(zone).Format(time.RFC3339), reason)
		}
		if waited := time.Duration(run.WaitedSeconds * float64(time.Second)); waited > 0 {
			reason = strings.TrimPrefix(reason+"; waited "+roughly(waited)+" for its pool", "; ")
		}
		var cells []table.Cell
		if withJobs {
			cells = append(cells, table.Plain(run.Job))
		}
		if keyed {
			cells = append(cells, table.Plain(cmp.Or(run.Key, "-")))
		}
		cells = append(cells, table.Plain(run.Scheduled.In(zone).Format(time.RFC3339)), statusCell(run.Status), timeCell(run.StartedAt, now),
			took, replica, table.Plain(strings.TrimSuffix(string(run.Cause)+" by "+run.By, " by ")), attempt, id)
		if withParams {
			cells = append(cells, table.Plain(cmp.Or(paramsText(*cmp.Or(run.Params, &jobs.Params{})), "-")))
		}
		t.Add(append(cells, table.Plain(reason))...)
	}
	return t
}
