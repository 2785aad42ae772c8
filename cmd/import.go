package cmd

import (
	"bufio"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/solocron/solocron/internal/cli/importer"
	"github.com/solocron/solocron/internal/cli/table"
)

func (a *app) importCommand() *cobra.Command {
	opts := importer.Options{Stdin: a.stdin}
	c := &cobra.Command{
		Use:   "import FILE|DIR...",
		Short: "Print crontabs, CronJobs, systemd timers and Ofelia's jobs as one config",
		Long: `Print other schedulers' jobs as one config. FILE is - for standard input.

What is not carried, or will differ, is a comment on its job and a line on standard
error. A job that would do something else, or have fewer protections, is disabled.
If a file cannot be read, no config is printed. Nothing is executed.`,
		Example: `  crontab -l | solocron import - --timezone Europe/Berlin > config.yaml
  solocron import /etc/crontab /etc/cron.d /var/spool/cron /etc/systemd/system > config.yaml
  kubectl get cronjobs -A -o json | solocron import - > config.yaml
  docker compose config | solocron import - > config.yaml`,
		Args: cobra.MinimumNArgs(1),
	}
	c.Flags().StringVar((*string)(&opts.From), "from", "", "the `kind` of the files: crontab, kubernetes, systemd or ofelia (default: as each one's content tells)")
	c.Flags().BoolVar(&opts.System, "system", false, "each line of a crontab has a user column; /etc/crontab and /etc/cron.d need no flag")
	c.Flags().StringVar(&opts.Timezone, "timezone", "", "the `zone` of the scheduler that ran the jobs (default UTC)")
	c.RunE = func(_ *cobra.Command, paths []string) error {
		result, err := importer.Import(paths, opts)
		if err != nil {
			return usageError(err)
		}
		summary := bufio.NewWriter(a.stderr)
		for _, line := range result.Summary {
			fmt.Fprintln(summary, table.Clean(line))
		}
		if err := summary.Flush(); err != nil {
			return err
		}
		_, err = a.stdout.Write(result.Config)
		return err
	}
	return c
}
