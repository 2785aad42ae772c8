package config

import (
	"gopkg.in/yaml.v3"

	"github.com/solocron/solocron/jobs"
)

// commandKind is a script for the shell, or a list of arguments.
var commandKind = kind[jobs.Command]{
	listOf(verbatim).schema,
	func(d *decoder, n *yaml.Node, into *jobs.Command) {
		if n.Kind == yaml.SequenceNode {
			listOf(verbatim).read(d, n, &into.Args)
		} else {
			verbatim.read(d, n, &into.Script)
		}
	},
	func(c jobs.Command) jsonValue {
		if c.Args != nil {
			return c.Args
		}
		return c.Script
	},
}

var shellKind = listOf(text).shownAs(func(shell []string) jsonValue {
	if len(shell) == 0 {
		return []string{"/bin/sh"}
	}
	return shell
})

// envKind is a textMap whose values a shell's user may take for a shell's.
var envKind = kind[map[string]string]{textMap.schema, func(d *decoder, n *yaml.Node, into *map[string]string) {
	textMap.read(d, n, into)
	for name, value := range entries(n) {
		d.under(name.Value, func() { d.warnOfTilde(value) })
	}
}, textMap.show}

// commandKeys mean something only beside a command.
var commandKeys = append([]field[jobSpec]{
	key("shell", "A shell, or a list such as [bash, -euo, pipefail, -c]. Default: /bin/sh.", shellKind, func(j *jobSpec) *[]string { return &j.command.Shell }),
	key("dir", "The command's working directory. Default: the replica's.", dirKind, func(j *jobSpec) *jobSpec { return j }),
	key("env", "Variables for the command.", envKind, func(j *jobSpec) *map[string]string { return &j.command.Env }),
	key("secrets", "Variables for the command, whose values are shown as *** in its output.", secretsKind, func(j *jobSpec) *map[string]string { return &j.command.Secrets }),
	key("env_file", "A file of NAME=value lines, read at each run.", filePath, func(j *jobSpec) *string { return &j.command.EnvFile }),
	key("user", "Whom the command runs as. Default: the replica's user.", text, func(j *jobSpec) *string { return &j.command.User }),
	key("stdin", "The command's input.", verbatim, func(j *jobSpec) *string { return &j.command.Stdin }),
}, placeKeys...)

// dirKind keeps a dir both ways, since the command's place may not be known yet.
var dirKind = kind[jobSpec]{textSchema, func(d *decoder, n *yaml.Node, into *jobSpec) {
	var ok bool
	d.warnOfTilde(n)
	if into.farDir, ok = d.scalar(n); ok {
		into.command.Dir = d.resolve(into.farDir)
	} else {
		into.command.Dir = into.farDir
	}
}, func(j jobSpec) jsonValue { return j.settledCommand().Dir }}

// cleanupKind is a command that most jobs do not have.
var cleanupKind = optional(commandKind)

// settledCommand returns the job's command. A far one's dir is not relative to the config file.
func (t taskSpec) settledCommand() jobs.Command {
	command := t.command
	if placeOf(command) != nil {
		command.Dir = t.farDir
	}
	return command
}

func buildCommand(d *decoder, n *yaml.Node, spec *jobSpec) jobs.Task {
	return d.checkCommand(n, spec.settledCommand())
}

// buildCleanup gives a cleanup the place, the environment and the user of the job's command.
func buildCleanup(d *decoder, n *yaml.Node, spec *jobSpec) jobs.Task {
	command := spec.settledCommand()
	command.Script, command.Args, command.Stdin = spec.cleanup.Script, spec.cleanup.Args, ""
	return d.checkCommand(n, command)
}

// checkCommand checks all of a command but its place. n is nil if the job runs its image's own.
func (d *decoder) checkCommand(n *yaml.Node, command jobs.Command) jobs.Command {
	local := command
	local.Container, local.SSH, local.Kubernetes = nil, nil, nil
	if err := local.Validate(); err != nil && n != nil {
		d.errorf(n, "%v", err)
	}
	return command
}
