package jobs

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/solocron/solocron/internal/account"
	"github.com/solocron/solocron/internal/guardian"
)

// Command is a task that runs a program, in a process group and away from any
// terminal. When the program exits, whatever it left running has [Run.StopGrace] to
// end by itself, and is then killed. The run's record names what was killed; outside a
// scheduler, a line on [Run.ErrOutput] does.
//
// Its environment is made of these, the later overriding the earlier:
//   - the replica's, less Withhold and every SOLOCRON_ variable; or, if User is
//     set, only HOME, LOGNAME, USER, SHELL and PATH=/usr/bin:/bin, as under cron;
//     or, in a container, over SSH or in a pod, the image's or the login's;
//   - EnvFile, then Env, then Secrets;
//   - SOLOCRON_JOB, SOLOCRON_RUN_ID, SOLOCRON_SCHEDULED (RFC 3339, UTC),
//     SOLOCRON_DATE (the tick's day in the job's zone), SOLOCRON_ATTEMPT,
//     SOLOCRON_FENCE and SOLOCRON_REPLICA; for an instance, SOLOCRON_KEY; after
//     other runs, SOLOCRON_PARENT_JOB, _RUN_ID and _STATUS; and for each param,
//     SOLOCRON_PARAM_ and its name in capitals.
type Command struct {
	// Script is text that Shell runs. A command has either Script or Args.
	Script string
	// Args is a program and its arguments. The program is found in the command's own PATH.
	Args []string
	// Shell defaults to /bin/sh -c. A shell that is given alone gets -c.
	Shell []string

	// Dir is the working directory. It defaults to the replica's.
	Dir string
	// User is a name or a number. It defaults to the replica's user, and any other needs root.
	User  string
	Stdin string

	Env map[string]string
	// Secrets are variables too. Their values are shown as *** in the command's output and
	// in its error, as long as they are printed as they are.
	Secrets map[string]string
	// EnvFile is a dotenv file of up to 1 MiB, which the replica reads at each
	// run. A "$" in it is just a character.
	EnvFile string
	// Withhold names variables of the replica's that are not passed on.
	Withhold []string

	// With one of these the command runs elsewhere than beside the replica, and a
	// guardian goes along. Shell, Dir and User are then the far side's.
	Container  *Container
	SSH        *SSH
	Kubernetes *Kubernetes
}

// Validate reports the first setting that could never work. It looks at no
// file or user, since those may exist only where and when the command runs.
func (c Command) Validate() error {
	switch {
	case c.Script != "" && len(c.Args) > 0:
		return errors.New("command is both a script and a list of arguments")
	case strings.TrimSpace(c.Script) == "" && len(c.Args) == 0 && !c.runsImage():
		return errors.New("command is empty")
	case len(c.Args) > 0 && c.Args[0] == "":
		return errors.New("command starts with an empty program name")
	case len(c.Shell) > 0 && c.Shell[0] == "":
		return errors.New("shell is empty")
	case slices.ContainsFunc(c.argv(), hasNUL):
		return errors.New("command has a NUL byte")
	case hasNUL(c.Dir):
		return errors.New("dir has a NUL byte")
	}
	return cmp.Or(validateVariables("env", c.Env), validateVariables("secrets", c.Secrets), c.validateTransport())
}

func validateVariables(setting string, variables map[string]string) error {
	for _, name := range slices.Sorted(maps.Keys(variables)) {
		if name == "" || strings.ContainsAny(name, "=\x00") { // not quoted, since it may be a whole "NAME=secret"
			return fmt.Errorf(`%s: a name is empty, or has "=" or a NUL byte`, setting)
		}
		if hasNUL(variables[name]) {
			return fmt.Errorf("%s: the value of %s has a NUL byte", setting, name)
		}
	}
	return nil
}

// runsImage reports whether the command is that of its container's image.
func (c Command) runsImage() bool {
	return c.Script == "" && len(c.Args) == 0 && c.Container != nil && c.Container.Image != ""
}

func hasNUL(s string) bool { return strings.Contains(s, "\x00") }

func (c Command) argv() []string {
	switch {
	case len(c.Args) > 0 || c.runsImage():
		return c.Args
	case len(c.Shell) == 0:
		return []string{"/bin/sh", "-c", c.Script}
	case len(c.Shell) == 1:
		return []string{c.Shell[0], "-c", c.Script}
	}
	return append(slices.Clip(c.Shell), c.Script)
}

// Run runs the command, and returns once it and all its descendants are dead.
// A status other than 0 is an [*ExitError]. A command that had to be stopped
// fails with the context's cause as well, even if it then exited with 0.
// A container, a session or a pod that fails to start gives no ExitError.
func (c Command) Run(ctx context.Context, run Run) error {
	if err := c.Validate(); err != nil {
		return err
	}
	ctx = guardian.WithNotices(ctx, run.ErrOutput)
	if len(c.Secrets) > 0 {
		return c.runMasked(ctx, run)
	}
	return c.run(ctx, run)
}

func (c Command) run(ctx context.Context, run Run) error {
	if t := c.transport(); t != nil {
		return publicError(c.runFar(ctx, t, run))
	}
	return publicError(c.runHere(ctx, run))
}

func (c Command) runHere(ctx context.Context, run Run) (err error) {
	var who *account.Account
	if c.User != "" {
		if who, err = account.Lookup(c.User); err != nil {
			return err
		}
	}
	env, err := c.environ(who, run)
	if err != nil {
		return err
	}
	cmd := guardian.Command{
		Args:      c.argv(),
		Env:       env,
		Dir:       c.Dir,
		Stdout:    run.Output,
		Stderr:    run.ErrOutput,
		StopGrace: run.StopGrace,
	}
	if who != nil {
		cmd.User = who.IDs
	}
	if c.Stdin != "" {
		cmd.Stdin = strings.NewReader(c.Stdin)
	}
	return guardian.Run(ctx, cmd)
}

// publicError makes the guardian's exit status one that callers can name.
func publicError(err error) error {
	exit, ok := errors.AsType[*guardian.ExitError](err)
	switch {
	case !ok:
		return err
		// The error is the exit status alone, so the command was not stopped.
	case errors.Is(exit, err):
		return (*ExitError)(exit)
	}
	return &stoppedError{err, (*ExitError)(exit)}
}

// A stoppedError is why a command was stopped, and how it then ended.
type stoppedError struct {
	error
	exit *ExitError
}

func (e *stoppedError) Unwrap() []error { return []error{e.error, e.exit} }
