// Package demo runs three replicas on one machine, kills the one that holds a
// lock, and tells what happens. All that it tells it has read from the API.
package demo

import (
	"context"
	_ "embed"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/solocron/solocron/internal/cli/client"
)

const (
	configName = "config.yaml"
	// While a file named holdName exists, the backup does not end. On a slow machine it could otherwise be over before the kill.
	holdName = "hold"
	// stepTimeout bounds the wait for each step of the demo.
	stepTimeout = time.Minute
)

//go:embed config.yaml
var config []byte

// Options says how to run the replicas.
type Options struct {
	Program string // Program is the path of the solocron binary.
	Redis   string // Redis is the URL of an empty store that processes can share.
	Listen  string // Listen is the dashboard's address.
}

type demo struct {
	Options
	out       io.Writer
	began     time.Time
	dir       string
	api       *client.Client
	replicas  map[string]*replica
	processes sync.WaitGroup
}

// Run tells the story on out, and keeps the replicas running until ctx is done.
// It leaves no process and no file behind.
func Run(ctx context.Context, opts Options, out io.Writer) (err error) {
	d := &demo{Options: opts, out: out, began: time.Now(), replicas: map[string]*replica{}}
	if d.api, err = client.New(opts.Listen, ""); err != nil {
		return err
	}
	if d.dir, err = os.MkdirTemp("", "solocron-demo-"); err != nil {
		return err
	}
	defer os.RemoveAll(d.dir)
	if err := os.WriteFile(filepath.Join(d.dir, configName), config, 0o600); err != nil {
		return err
	}
	defer d.processes.Wait()
	ctx, stop := context.WithCancel(ctx)
	defer stop()

	if err := d.runSteps(ctx); err != nil && ctx.Err() == nil {
		return err
	}
	<-ctx.Done()
	fmt.Fprintln(out, "\nStopping the replicas.")
	return nil
}

func (d *demo) say(format string, args ...any) {
	fmt.Fprintf(d.out, "%5.1fs  %s\n", time.Since(d.began).Seconds(), fmt.Sprintf(format, args...))
}

// await polls read until wanted accepts its result. It fails if a replica
// crashes, or after stepTimeout.
func await[T any](ctx context.Context, d *demo, what string, read func() (T, error), wanted func(T) bool) (T, error) {
	giveUp := time.After(stepTimeout)
	for {
		value, err := read()
		if err == nil && wanted(value) {
			return value, nil
		}
		if err := d.checkAlive(); err != nil {
			return value, err
		}
		select {
		case <-ctx.Done():
			return value, ctx.Err()
		case <-giveUp:
			return value, fmt.Errorf("waited %s in vain for %s", stepTimeout, what)
		case <-time.After(100 * time.Millisecond):
		}
	}
}
