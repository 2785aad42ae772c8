package cmd

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/spf13/cobra"

	"github.com/solocron/solocron/internal/cli/table"
	"github.com/solocron/solocron/internal/lease"
	"github.com/solocron/solocron/internal/redisconn"
	"github.com/solocron/solocron/lock"
	"github.com/solocron/solocron/scheduler"
)

func (a *app) lockCommand() *cobra.Command {
	c := &cobra.Command{
		Use:   "lock",
		Short: "Hold, list and revoke the locks that jobs and programs share",
		Long:  "Hold, list and revoke the locks that jobs and programs share. These commands\ntalk straight to Redis, and need no replica, except with embedded:PATH, which its replica serves.",
	}
	c.AddCommand(a.lockExecCommand(), a.lockListCommand(), a.lockRevokeCommand())
	return c
}

func (a *app) lockListCommand() *cobra.Command {
	c := &cobra.Command{
		Use:     "list",
		Short:   "List the locks that are held, and by whom",
		Example: `  solocron lock list --redis redis://localhost:6379`,
		Args:    cobra.NoArgs,
	}
	asJSON := jsonFlag(c)
	return withLocks(c, func(locks lockSpace, _ []string) error {
		holders, err := locks.List(c.Context())
		switch {
		case err != nil:
			return lockFailure(err)
		case *asJSON:
			list := make([]scheduler.Lock, len(holders))
			for i, holder := range holders {
				list[i] = lockReport(holder)
			}
			return printJSON(a.stdout, map[string][]scheduler.Lock{"locks": list})
		case len(holders) == 0:
			_, err := fmt.Fprintln(a.stderr, "no lock is held")
			return err
		}
		return lockTable(holders, time.Now()).Print(a.stdout)
	})
}

func (a *app) lockRevokeCommand() *cobra.Command {
	c := &cobra.Command{
		Use:   "revoke NAME",
		Short: "Take a lock away from its holder",
		Long: `Tell a lock's holder to stop, and refuse its renewals. The lock frees when the
holder has stopped, or else at its TTL. A job's run is recorded as canceled.
A lock with a limit is revoked place by place, as NAME#1, NAME#2 and so on.`,
		Example: `  solocron lock revoke backup --redis redis://localhost:6379`,
		Args:    cobra.ExactArgs(1),
	}
	asJSON := jsonFlag(c)
	return withLocks(c, func(locks lockSpace, args []string) error {
		holder, err := locks.Holder(c.Context(), args[0])
		if errors.Is(err, lock.ErrFree) {
			return suggestPlaces(c.Context(), locks, args[0], err)
		} else if err != nil {
			return lockFailure(err)
		}
		// The scheduler's revoke writes the audit trail. Only the replicas know its limit, so they trim it.
		s, err := scheduler.New(locks.rdb, scheduler.Config{Namespace: locks.namespace, AuditLimit: math.MaxInt32, Logger: slog.New(slog.DiscardHandler)})
		if err == nil {
			err = s.RevokeFence(asLocalUser(c.Context()), holder.Lock, holder.Fence)
		}
		if err != nil {
			return err
		}
		holder.Revoked = true
		return report(c, *asJSON, lockReport(holder), fmt.Sprintf("revoked %s from %s; it frees when the holder has stopped, at the latest %s",
			holder.Lock, holder, relative(holder.ExpiresAt, time.Now())))
	})
}

// suggestPlaces adds to the error for a free lock the held places of that name, if any.
func suggestPlaces(ctx context.Context, locks lockSpace, name string, free error) error {
	holders, _ := locks.List(ctx) // The error stands without the suggestion.
	var places []string
	for _, holder := range holders {
		if place, ok := lease.ParsePlace(holder.Lock); ok && place.Semaphore == name {
			places = append(places, holder.Lock)
		}
	}
	if len(places) == 0 {
		return free
	}
	return fmt.Errorf("%w, but places of that name are held; revoke one of %s", free, strings.Join(places, ", "))
}

// A lockSpace is a namespace's locks, and the Redis that has them.
type lockSpace struct {
	*lock.Client
	rdb       redis.UniversalClient
	namespace string
}

// withLocks gives c the flags that name a Redis, and makes it call run with the locks there.
func withLocks(c *cobra.Command, run func(locks lockSpace, args []string) error) *cobra.Command {
	redisFlags(c)
	c.RunE = func(_ *cobra.Command, args []string) error {
		rdb, settings, err := openRedis(c)
		if err != nil {
			return err
		}
		defer rdb.Close()
		locks := lock.New(rdb, lock.WithNamespace(settings.Namespace), lock.WithWaitReplicas(settings.WaitReplicas))
		defer locks.Close()
		return run(lockSpace{locks, rdb, settings.Namespace}, args)
	}
	return c
}

// lockFailure explains an error of the lock package, and gives it its exit code.
func lockFailure(err error) error {
	switch {
	case errors.Is(err, lock.ErrInvalid):
		return usageError(err)
	case errors.Is(err, lock.ErrHeld):
		return &exitError{exitBusy, err}
	case errors.Is(err, lock.ErrFree):
		return err
	}
	return redisconn.Explain(err)
}

// lockReport gives a lock the shape that it has in the HTTP API.
func lockReport(h lock.Holder) scheduler.Lock {
	return scheduler.Lock{
		Name: h.Lock, Holder: h.Name, RunID: h.RunID, Fence: h.Fence,
		AcquiredAt: h.AcquiredAt, ExpiresAt: h.ExpiresAt, Renewals: h.Renewals, Revoked: h.Revoked,
	}
}

func lockTable(holders []lock.Holder, now time.Time) *table.Table {
	t := table.New("LOCK", "HOLDER", "RUN", "ACQUIRED", "EXPIRES", "RENEWALS", "FENCE")
	for _, h := range holders {
		run, renewals := nothing, table.Plain(strconv.Itoa(h.Renewals))
		if h.RunID != "" {
			run = table.Plain(h.RunID)
		}
		if h.Revoked {
			renewals = table.Cell{Text: "revoked", Style: table.Red}
		}
		t.Add(table.Plain(h.Lock), table.Plain(h.Name), run, timeCell(&h.AcquiredAt, now), timeCell(&h.ExpiresAt, now),
			renewals, table.Plain(strconv.FormatInt(h.Fence, 10)))
	}
	return t
}
