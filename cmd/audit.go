package cmd

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/solocron/solocron/internal/cli/client"
	"github.com/solocron/solocron/internal/cli/table"
	"github.com/solocron/solocron/internal/jobname"
	"github.com/solocron/solocron/scheduler"
)

func (a *app) auditCommand() *cobra.Command {
	c := &cobra.Command{
		Use:   "audit [JOB]",
		Short: "List who did what, and when",
		Long:  "List the audit trail, newest first: each request that changed something, and each\nchange of the config. The bare name of a job covers all its instances.",
		Example: `  solocron audit billing --action pause
  solocron audit --by ann@example.com --since 7d`,
		Args: cobra.MaximumNArgs(1),
	}
	var q scheduler.AuditQuery
	asJSON := jsonFlag(c)
	limit := c.Flags().UintP("limit", "n", 0, fmt.Sprintf("at most `N` entries, or all with 0 (default %d; all with --since or --json)", screenful))
	sinceFlag(c, &q.Since, "entries")
	c.Flags().StringVar(&q.By, "by", "", "only the entries of the token or person with this `name`")
	action := choiceFlag(c, "action", "only entries of this action",
		scheduler.AuditTrigger, scheduler.AuditBackfill, scheduler.AuditPause, scheduler.AuditResume, scheduler.AuditCancel, scheduler.AuditRevoke,
		scheduler.AuditForget, scheduler.AuditRestore, scheduler.AuditPutSchedule, scheduler.AuditDeleteSchedule, scheduler.AuditConfig)
	return remote(c, func(api *client.Client, args []string) error {
		q.Job, q.Limit, q.Action = strings.Join(args, ""), int(*limit), *action
		if !c.Flags().Changed("limit") && q.Since.IsZero() && !*asJSON {
			q.Limit = screenful
		}
		trail, err := api.Audit(c.Context(), q)
		if err == nil && len(trail.Entries) == 0 && q.Job != "" {
			// A misspelt name must not read as a job that nobody has touched.
			_, err = api.History(c.Context(), q.Job, client.Filter{Limit: 1})
		}
		switch {
		case err != nil:
			return err
		case *asJSON:
			return printJSON(a.stdout, trail)
		case len(trail.Entries) == 0:
			_, err := fmt.Fprintln(a.stderr, "the audit trail has no such entry")
			return err
		}
		if err := auditTable(trail.Entries).Print(a.stdout); err != nil {
			return err
		}
		if trail.Next != "" {
			fmt.Fprintln(a.stderr, "There are older entries: --limit 0 lists all.")
		}
		return nil
	})
}

func auditTable(entries []scheduler.AuditEntry) *table.Table {
	t := table.New("TIME", "BY", "ACTION", "JOB", "REPLICA", "RUN", "DETAIL")
	cell := func(text string) table.Cell { return table.Plain(cmp.Or(text, "-")) }
	for _, e := range entries {
		job := jobname.Instance(e.Job, e.Key)
		t.Add(cell(e.Time.Format(time.RFC3339)), cell(e.By), cell(string(e.Action)), cell(job), cell(e.Replica), cell(e.RunID), table.Plain(e.Detail))
	}
	return t
}
