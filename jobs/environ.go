package jobs

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/solocron/solocron/internal/account"
	"github.com/solocron/solocron/internal/envfile"
	"github.com/solocron/solocron/internal/param"
)

// environ lists a local command's variables, each after those that it overrides.
func (c Command) environ(who *account.Account, run Run) ([]string, error) {
	env := c.replicaEnviron()
	if who != nil {
		env = append(who.Environ(), "SHELL=/bin/sh", "PATH=/usr/bin:/bin")
	}
	if c.Dir != "" {
		dir, err := filepath.Abs(c.Dir)
		if err != nil {
			return nil, fmt.Errorf("dir %s: %w", c.Dir, err)
		}
		env = append(env, "PWD="+dir)
	}
	own, err := c.ownEnviron(run)
	return append(env, own...), err
}

// ownEnviron lists the variables that the command has wherever it runs.
func (c Command) ownEnviron(run Run) (env []string, err error) {
	file, err := envfile.Read(c.EnvFile)
	if err != nil {
		return nil, fmt.Errorf("env_file %s: %w", c.EnvFile, err)
	}
	for _, layer := range []map[string]string{file, c.Env, c.Secrets, run.variables()} {
		for name, value := range layer {
			env = append(env, name+"="+value)
		}
	}
	for name, value := range run.params() {
		env = append(env, param.Variable(name)+"="+value)
	}
	return env, nil
}

// replicaEnviron lists the replica's variables that a job may see.
func (c Command) replicaEnviron() []string {
	return slices.DeleteFunc(os.Environ(), func(v string) bool {
		name, _, _ := strings.Cut(v, "=")
		return strings.HasPrefix(name, "SOLOCRON_") || slices.Contains(c.Withhold, name)
	})
}
