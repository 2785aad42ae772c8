package cmd

import (
	"context"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/solocron/solocron/jobs"
)

// app is what every command shares. Results go to stdout, logs and errors to stderr.
type app struct {
	stdin          io.Reader
	stdout, stderr io.Writer
	funcs          map[string]jobs.Func
}

func (a *app) rootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:   "solocron",
		Short: "A distributed cron: replicas share jobs through Redis, and each tick runs once",
		Example: `  solocron init     # write a starter config.yaml
  solocron run      # run its jobs
  solocron status   # see what ran, and who holds each lock`,
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.SetIn(a.stdin)
	root.SetOut(a.stdout)
	root.SetErr(a.stderr)
	root.AddCommand(
		// Running jobs.
		a.runCommand(),
		a.checkCommand(),
		a.diffCommand(),
		a.initCommand(),
		a.schemaCommand(),
		a.notifyCommand(),

		// Looking at a cluster, and acting on it.
		a.statusCommand(),
		a.historyCommand(),
		a.logsCommand(),
		a.auditCommand(),
		a.triggerCommand(),
		a.backfillCommand(),
		a.pauseCommand(),
		a.resumeCommand(),
		a.cancelCommand(),
		a.scheduleCommand(),
		a.replicaCommand(),

		// Schedules and crontabs.
		a.nextCommand(),
		a.importCommand(),

		// Locks.
		a.lockCommand(),

		// Backups and moves.
		a.dumpCommand(),
		a.restoreCommand(),

		// The program itself.
		a.demoCommand(),
		a.versionCommand(),
	)
	return root
}

// execute runs one command line and prints its error.
func (a *app) execute(ctx context.Context, args []string) error {
	root := a.rootCommand()
	started := false
	onStart(root, func() { started = true })
	root.SetArgs(args)
	command, err := root.ExecuteContextC(ctx)
	if err != nil && !started {
		err = usageErrorf("%s\nSee '%s --help'.", strings.TrimSpace(err.Error()), command.CommandPath())
	}
	if err != nil && err.Error() != "" {
		fmt.Fprintln(a.stderr, "solocron:", err)
	}
	return err
}

// onStart makes each command under parent call start as it begins its work.
// Cobra's errors have no type, so the only sign of wrong usage is that an error
// came before start was called.
func onStart(parent *cobra.Command, start func()) {
	for _, command := range parent.Commands() {
		onStart(command, start)
		if run := command.RunE; run != nil {
			command.RunE = func(c *cobra.Command, args []string) error {
				start()
				return run(c, args)
			}
		} else if !command.Runnable() {
			// Left alone, a group answers a mistyped subcommand with its help and success.
			command.Args = cobra.NoArgs
			command.RunE = func(c *cobra.Command, _ []string) error { return c.Help() }
		}
	}
}
