package cmd

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"os/signal"
	"strconv"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"github.com/solocron/solocron/internal/cli/table"
	"github.com/solocron/solocron/internal/deadline"
	"github.com/solocron/solocron/internal/duration"
	"github.com/solocron/solocron/internal/guardian"
	"github.com/solocron/solocron/internal/redisconn"
	"github.com/solocron/solocron/lock"
)

// These exit codes follow sysexits(3) and the shell.
const (
	exitLost          = 70
	exitBusy          = 75
	exitNotExecutable = 126
	exitNotFound      = 127
	exitSignaled      = 128
)

const (
	// lockStopGrace is cut short by the lease's own deadline, if that comes first.
	lockStopGrace = 10 * time.Second
	noLimit       = -1
)

// lockExec is the state of one invocation of "lock exec".
type lockExec struct {
	*app
	locks   *lock.Client
	options []lock.Option
	wait    time.Duration
	limit   int
	signals chan os.Signal

	interrupted bool // SIGINT ended the wait or the command.
}

func (a *app) lockExecCommand() *cobra.Command {
	c := &cobra.Command{
		Use:   "exec NAME -- COMMAND [ARGUMENT...]",
		Short: "Run a command while holding a lock, as flock does on one machine",
		Long: `Wait for a lock, run a command while renewing it, and release it. A job holds the
lock of its own name, so this keeps that job out too. The command gets stdin, signals,
and the lock's fence in SOLOCRON_FENCE. If the lock is lost, the command and all that
it started are dead before another can have the lock. What the command leaves in
the background has 10s to end, under the lock, and is then killed.

As a prefix to a line in several hosts' crontabs, it stops two runs from overlapping.
It does not stop a second run: a fast command is done before the next host asks.
--min-hold covers hosts that ask within that time of each other. For once a tick,
make the line a job; "solocron import" does that.

With --limit above 1, up to that many commands hold the lock at once, and each is told
its place in SOLOCRON_PLACE. That lock is apart from the plain one, and keeps no job out.

It exits as the command does; with 75 if the lock stays busy; with 70 if it is lost.`,
		Example: `  solocron lock exec backup --redis redis://localhost:6379 -- ./migrate.sh
  solocron lock exec report --wait 0s -- sh -c 'make-report > report.txt'
  solocron lock exec encoders --limit 3 -- ./encode film.mov`,
		Args: func(c *cobra.Command, args []string) error {
			if c.ArgsLenAtDash() != 1 || len(args) < 2 {
				return errors.New("give the lock's name, then --, then the command")
			}
			return nil
		},
	}
	x := lockExec{app: a, wait: noLimit, signals: make(chan os.Signal, 8)}
	c.Flags().Func("ttl", "the `duration` for which the lock stays held if this process dies (default 30s)", func(text string) error {
		ttl, err := duration.Parse(text)
		x.options = append(x.options, lock.WithTTL(ttl))
		return err
	})
	c.Flags().Func("wait", "give up after this `duration`; 0s tries once (default no limit)", func(text string) (err error) {
		x.wait, err = duration.Parse(text)
		return err
	})
	c.Flags().Func("holder", "the `name` that others see (default HOST:PID)", func(name string) error {
		x.options = append(x.options, lock.WithHolder(name))
		return nil
	})
	c.Flags().IntVar(&x.limit, "limit", 1, "the `number` of commands that may hold the lock at once")
	c.Flags().Func("min-hold", "keep the lock for at least this `duration`, even if the command ends sooner", func(text string) error {
		hold, err := duration.Parse(text)
		x.options = append(x.options, lock.WithMinHold(hold))
		return err
	})
	withLocks(c, func(locks lockSpace, args []string) error {
		x.locks, x.options = locks.Client, append(x.options, lock.WithLimit(x.limit))
		for _, sig := range forwardedSignals {
			// A signal that is ignored, as under nohup, stays so for the command to inherit.
			if !signal.Ignored(sig) {
				signal.Notify(x.signals, sig)
			}
		}
		defer signal.Stop(x.signals)
		lease, err := x.acquireUnlessSignaled(c.Context(), args[0])
		if err != nil {
			return err
		}
		return x.run(lease, args[1:])
	})
	run := c.RunE
	c.RunE = func(c *cobra.Command, args []string) error {
		err := run(c, args)
		if x.interrupted {
			dieOfInterrupt()
		}
		return err
	}
	return c
}

// acquireUnlessSignaled waits for the lock, and leaves the queue on a signal. A
// process that died in the queue would hold up the next waiter.
func (x *lockExec) acquireUnlessSignaled(ctx context.Context, name string) (*lock.Lease, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	var lease *lock.Lease
	var err error
	done := make(chan struct{})
	go func() {
		defer close(done)
		lease, err = x.acquire(ctx, name)
	}()
	select {
	case <-done:
		return lease, lockFailure(err)
	case sig := <-x.signals:
		cancel()
		<-done // If the lock was granted meanwhile, closing the client releases it.
		x.interrupted = sig == os.Interrupt
		return nil, &exitError{code: exitSignaled + int(sig.(syscall.Signal))}
	}
}

// acquire always tries once, so that even the shortest wait gets a free lock.
func (x *lockExec) acquire(ctx context.Context, name string) (*lock.Lease, error) {
	lease, err := x.locks.TryAcquire(ctx, name, x.options...)
	if !errors.Is(err, lock.ErrHeld) || x.wait == 0 {
		return lease, err
	}
	if held, ok := errors.AsType[*lock.HeldError](err); ok && x.limit == 1 && runsUnder(held.Holder) {
		return nil, fmt.Errorf("%w, which runs this command and so would wait for itself", err)
	}
	// The notice goes only to a terminal, since cron would mail it.
	if table.IsTerminal(x.stderr) {
		fmt.Fprintf(x.stderr, "solocron: %v; waiting\n", err)
	}
	if x.wait != noLimit {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, x.wait)
		defer cancel()
	}
	lease, waitErr := x.locks.Acquire(ctx, name, x.options...)
	if errors.Is(waitErr, context.DeadlineExceeded) && !errors.Is(waitErr, lock.ErrUnreachable) {
		return nil, fmt.Errorf("gave up after %s: %w", duration.Format(x.wait), err)
	}
	return lease, waitErr
}

// runsUnder reports whether this process descends from the holder's command: a
// job's, or that of another "lock exec".
func runsUnder(holder lock.Holder) bool {
	return os.Getenv("SOLOCRON_FENCE") == strconv.FormatInt(holder.Fence, 10) ||
		holder.RunID != "" && os.Getenv("SOLOCRON_RUN_ID") == holder.RunID
}

func (x *lockExec) run(lease *lock.Lease, args []string) error {
	command := guardian.Command{
		Args: args, Env: append(os.Environ(), "SOLOCRON_FENCE="+strconv.FormatInt(lease.Fence(), 10)),
		Stdin: x.stdin, Stdout: x.stdout, Stderr: x.stderr,
		StopGrace: lockStopGrace, Signals: x.signals, Interactive: true,
	}
	if x.limit > 1 {
		command.Env = append(command.Env, "SOLOCRON_PLACE="+strconv.Itoa(lease.Place()))
	}
	ctx := guardian.WithNotices(lease.Context(), x.stderr)
	err := guardian.Run(ctx, command)
	// A script with no "#!" line is given to a shell, as flock would do.
	if errors.Is(err, syscall.ENOEXEC) {
		command.Args = append([]string{"/bin/sh", "-c", `exec "$0" "$@"`}, args...)
		err = guardian.Run(ctx, command)
	}
	switch released := lease.Release(context.Background()); {
	case errors.Is(released, lock.ErrLost):
		return &exitError{exitLost, released}
	case errors.Is(err, deadline.ErrPassed):
		return &exitError{exitLost, fmt.Errorf("lock %q: %w: %w", lease.Name(), lock.ErrLost, deadline.ErrPassed)}
	case released != nil:
		fmt.Fprintln(x.stderr, "solocron: the lock will free at its TTL:", redisconn.Explain(released))
	}

	if exit, ok := errors.AsType[*guardian.ExitError](err); ok {
		x.interrupted = exit.Signal == "SIGINT"
		return &exitError{code: exit.Code}
	}
	if _, ok := errors.AsType[*exec.Error](err); !ok {
		return err
	}
	if errors.Is(err, exec.ErrNotFound) || errors.Is(err, fs.ErrNotExist) {
		return &exitError{exitNotFound, err}
	}
	return &exitError{exitNotExecutable, err}
}
