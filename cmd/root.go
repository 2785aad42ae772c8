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
	addGroup(root, "Run jobs",
		a.runCommand(),
		a.checkCommand(),
		a.diffCommand(),
		a.initCommand(),
		a.schemaCommand(),
		a.notifyCommand(),
		a.demoCommand(),
	)
	addGroup(root, "See what happens",
		a.statusCommand(),
		a.historyCommand(),
		a.logsCommand(),
		a.auditCommand(),
	)
	addGroup(root, "Act on a job",
		a.triggerCommand(),
		a.backfillCommand(),
		a.pauseCommand(),
		a.resumeCommand(),
		a.cancelCommand(),
	)
	addGroup(root, "Work with schedules", a.nextCommand(), a.importCommand(), a.scheduleCommand())
	addGroup(root, "Work with locks", a.lockCommand())
	addGroup(root, "Look after a cluster", a.dumpCommand(), a.restoreCommand(), a.replicaCommand())
	const program = "About the program"
	addGroup(root, program, a.versionCommand())
	root.SetHelpCommandGroupID(program)
	root.SetCompletionCommandGroupID(program)
	return root
}

// addGroup adds commands that the help lists under one title.
func addGroup(root *cobra.Command, title string, commands ...*cobra.Command) {
	root.AddGroup(&cobra.Group{ID: title, Title: title + ":"})
	for _, command := range commands {
		command.GroupID = title
	}
	root.AddCommand(commands...)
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
