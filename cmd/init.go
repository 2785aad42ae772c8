package cmd

import (
	"errors"
	"fmt"
	"io/fs"
	"os"

	"github.com/spf13/cobra"
)

const starterConfig = `redis:
  # This serves one machine, and keeps its data in a folder beside this file. For
  # replicas that share these jobs, name a Redis: redis://localhost:6379
  url: embedded:solocron-data

defaults:
  timezone: UTC

jobs:
  hello:
    schedule: "@every 3s"
    command: echo "hello from $SOLOCRON_REPLICA"

  nightly:
    schedule: "30 2 * * *" # minute, hour, day, month, weekday
    command: echo "your work for $SOLOCRON_DATE goes here"
    timeout: 1h
    retries: 2
`

func (a *app) initCommand() *cobra.Command {
	c := &cobra.Command{
		Use:     "init",
		Short:   "Write a starter config",
		Long:    "Write a starter config that runs at once. A file that exists is never overwritten.",
		Example: "  solocron init && solocron run\n  solocron init -c jobs.yaml",
		Args:    noConfigArg,
	}
	settingFlags(c)
	c.RunE = func(c *cobra.Command, _ []string) error {
		path := configPath(c)
		file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
		if errors.Is(err, fs.ErrExist) {
			return fmt.Errorf("%s already exists, and is left as it is; name another file with -c", path)
		} else if err != nil {
			return err
		}
		_, err = file.WriteString(starterConfig)
		if err := errors.Join(err, file.Close()); err != nil {
			return errors.Join(err, os.Remove(path))
		}
		next := "solocron run"
		if path != defaultConfigFile {
			next += " -c " + path
		}
		_, err = fmt.Fprintf(a.stdout, "Wrote %s. Start it with: %s\n", path, next)
		return err
	}
	return c
}
