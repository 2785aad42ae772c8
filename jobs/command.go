package jobs

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"slices"
	"strings"
)

// Command is a task that runs a program.
type Command struct {
	Script string   // run by Shell
	Args   []string // or a program and its arguments, run as they are
	Shell  []string // /bin/sh -c; a shell given alone gets -c

	Dir      string            // the replica's
	Env      map[string]string // over EnvFile
	EnvFile  string            // NAME=value lines, read at each run
	User     string            // a name or a number; the replica's
	Stdin    string
	Withhold []string // names of the replica's variables that are not passed on
}

// Validate reports the first setting that could never work. It looks at no
// file or user, since those may exist only where and when the command runs.
func (c Command) Validate() error {
	switch {
	case c.Script != "" && len(c.Args) > 0:
		return errors.New("command is both a script and a list of arguments")
	case strings.TrimSpace(c.Script) == "" && len(c.Args) == 0:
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
	for _, name := range slices.Sorted(maps.Keys(c.Env)) {
		if name == "" || strings.ContainsAny(name, "=\x00") { // not quoted, since it may be a whole "NAME=secret"
			return errors.New(`env: a name is empty, or has "=" or a NUL byte`)
		}
		if hasNUL(c.Env[name]) {
			return fmt.Errorf("env: the value of %s has a NUL byte", name)
		}
	}
	return nil
}

func hasNUL(s string) bool { return strings.Contains(s, "\x00") }

func (c Command) argv() []string {
	switch {
	case len(c.Args) > 0:
		return c.Args
	case len(c.Shell) == 0:
		return []string{"/bin/sh", "-c", c.Script}
	case len(c.Shell) == 1:
		return []string{c.Shell[0], "-c", c.Script}
	}
	return append(slices.Clip(c.Shell), c.Script)
}

// Run runs the command.
func (c Command) Run(ctx context.Context, run Run) error {
	if err := c.Validate(); err != nil {
		return err
	}
	if c.User != "" || c.EnvFile != "" {
		return errors.ErrUnsupported
	}
	argv := c.argv()
	cmd := exec.CommandContext(ctx, argv[0], argv[1:]...)
	cmd.Dir, cmd.Env = c.Dir, os.Environ()
	for _, env := range []map[string]string{c.Env, run.facts()} {
		for name, value := range env {
			cmd.Env = append(cmd.Env, name+"="+value)
		}
	}
	cmd.Stdin, cmd.Stdout, cmd.Stderr = strings.NewReader(c.Stdin), run.Output, run.ErrOutput
	err := cmd.Run()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		return &ExitError{Code: exit.ExitCode()}
	}
	return err
}
