package cmd

import (
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/spf13/cobra"

	"github.com/solocron/solocron/internal/cli/table"
	"github.com/solocron/solocron/scheduler"
)

func (a *app) restoreCommand() *cobra.Command {
	c := &cobra.Command{
		Use:   "restore [FILE]",
		Short: "Put a dump into a namespace that has no live replica",
		Long: `Put a dump from FILE, or from stdin, into a namespace that has no live replica. It checks
the whole dump before it writes. Nothing is granted in the namespace until it has ended,
so if it is interrupted, run it again.

The source may have run jobs since the dump. So whatever was due before the first
replica starts is recorded as unknown, and is not run again. For a move, stop every
replica, dump, and give --source-stopped: queues then go on, and ticks are caught up.`,
		Example: `  solocron restore -c config.yaml backup.jsonl
  solocron dump --redis embedded:solocron-data | solocron restore --redis redis://db:6379 --source-stopped`,
		Args: cobra.MaximumNArgs(1),
	}
	redisFlags(c)
	var options scheduler.RestoreOptions
	c.Flags().BoolVar(&options.Replace, "replace", false, "delete the data that the namespace has, all but its audit trail")
	c.Flags().BoolVar(&options.SourceStopped, "source-stopped", false, "vouch that no replica has run on the source since the dump")
	c.RunE = func(c *cobra.Command, args []string) error {
		dump, size, err := a.openDump(args)
		if err != nil {
			return err
		}
		defer dump.Close()
		s, closeStore, err := openNamespace(c, mayCreate)
		if err != nil {
			return err
		}
		defer closeStore()
		progress := newProgress(a.stderr, 2*size) // The dump is read twice.
		err = s.Restore(asLocalUser(c.Context()), struct {
			io.Reader
			io.Seeker
		}{io.TeeReader(dump, progress), dump}, options)
		_ = progress.Clear()
		switch {
		case errors.Is(err, scheduler.ErrConflict) && !options.Replace:
			return fmt.Errorf("%w; with no replica live, --replace deletes the namespace's data and restores the dump", err)
		case err != nil:
			return err
		case options.SourceStopped:
			fmt.Fprintln(a.stderr, "Restored. Start the replicas here, and never again on the source.")
		default:
			fmt.Fprintln(a.stderr, "Restored. Whatever is due from the dump until the first replica starts will be recorded as unknown, and not run.")
		}
		return nil
	}
	return c
}

// openDump returns a file that can be read twice. What comes through a pipe is first copied to one.
func (a *app) openDump(args []string) (dump *os.File, size int64, err error) {
	input := a.stdin
	if len(args) > 0 && args[0] != "-" {
		if dump, err = os.Open(args[0]); err != nil {
			return nil, 0, usageError(err)
		}
		if info, err := dump.Stat(); err == nil && info.Mode().IsRegular() && info.Size() > 0 {
			return dump, info.Size(), nil
		}
		defer dump.Close()
		input = dump
	} else if table.IsTerminal(input) {
		return nil, 0, usageErrorf("name a FILE, or send a dump to stdin")
	}
	spool, err := os.CreateTemp("", "solocron-dump")
	if err != nil {
		return nil, 0, err
	}
	_ = os.Remove(spool.Name()) // It then goes with the process, however that ends.
	if size, err = io.Copy(spool, input); err == nil {
		_, err = spool.Seek(0, io.SeekStart)
	}
	if err != nil {
		return nil, 0, errors.Join(err, spool.Close())
	}
	return spool, max(size, 1), nil
}
