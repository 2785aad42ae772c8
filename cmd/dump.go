package cmd

import (
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"path/filepath"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/solocron/solocron/internal/cli/table"
)

func (a *app) dumpCommand() *cobra.Command {
	c := &cobra.Command{
		Use:   "dump [FILE]",
		Short: "Write a namespace's data as JSON Lines",
		Long: `Write a namespace's states, pauses, stored schedules, history, output and audit trail to
FILE, or to stdout. It talks straight to Redis, only reads, and is safe while replicas
run. FILE is replaced only by a whole dump, and is private to its user.`,
		Example: `  solocron dump -c config.yaml backup.jsonl
  solocron dump --redis redis://db:6379 --namespace shop | gzip > shop.jsonl.gz`,
		Args: cobra.MaximumNArgs(1),
	}
	redisFlags(c)
	c.RunE = func(c *cobra.Command, args []string) error {
		s, closeStore, err := openNamespace(c, mustExist)
		if err != nil {
			return err
		}
		defer closeStore()
		ctx, stop := signal.NotifyContext(c.Context(), os.Interrupt, syscall.SIGTERM)
		defer stop()
		dump := func(w io.Writer) error {
			progress := newProgress(a.stderr, -1)
			defer func() { _ = progress.Clear() }()
			return s.Dump(ctx, io.MultiWriter(w, progress))
		}
		if len(args) == 0 || args[0] == "-" {
			if table.IsTerminal(a.stdout) {
				return usageErrorf("name a FILE, or send stdout to one")
			}
			return dump(a.stdout)
		}
		return replaceFile(args[0], dump)
	}
	return c
}

// replaceFile gives path what write writes, only once all of that is on disk.
func replaceFile(path string, write func(io.Writer) error) error {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		device, err := os.OpenFile(path, os.O_WRONLY, 0)
		if err != nil {
			return err
		}
		return errors.Join(write(device), device.Close())
	}
	draft, err := os.CreateTemp(filepath.Dir(path), "."+filepath.Base(path)+".")
	if err != nil {
		return fmt.Errorf("writing %s: %w", path, err)
	}
	defer os.Remove(draft.Name())
	if err = write(draft); err == nil {
		err = draft.Sync()
	}
	if err := errors.Join(err, draft.Close()); err != nil {
		return err
	}
	return os.Rename(draft.Name(), path)
}
