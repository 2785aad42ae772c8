package cmd

import (
	"cmp"
	"context"
	"log/slog"
	"os"
	"os/signal"
	"runtime/debug"
	"sync"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"github.com/solocron/solocron/internal/access"
	"github.com/solocron/solocron/internal/cli/config"
	"github.com/solocron/solocron/internal/cli/crontab"
	"github.com/solocron/solocron/internal/guardian"
	"github.com/solocron/solocron/internal/redisconn"
	"github.com/solocron/solocron/scheduler"
)

func (a *app) runCommand() *cobra.Command {
	c := &cobra.Command{
		Use:   "run",
		Short: "Run a replica",
		Long: `Run a replica. Replicas that share a Redis and a namespace share their jobs.

It reloads when its config changes, and on SIGHUP. On SIGTERM, SIGQUIT or Ctrl-C it
leaves new ticks to the others and waits for its runs; a second signal stops them.`,
		Example: `  solocron run                                    # the jobs of ./config.yaml
  solocron run -c jobs.yaml --redis redis://db:6379 --listen :7676
  solocron run --crontab my.crontab --redis embedded:data`,
		Args: noConfigArg,
	}
	// The token has no flag, since ps would show it to every user for as long as the
	// replica runs.
	flags := []setting{redisSetting, namespaceSetting, nameSetting, listenSetting, logLevelSetting, logFormatSetting}
	settingFlags(c, flags...)
	crontabFile := c.Flags().String("crontab", "", "run the jobs of a crontab `file` instead of a config")
	var cron crontab.Options
	c.Flags().BoolVar(&cron.System, "system", false, "the crontab has a user column, as /etc/crontab does")
	c.Flags().StringVar(&cron.Timezone, "timezone", "", "the `zone` of the crontab's schedules (default UTC)")
	c.MarkFlagsMutuallyExclusive("config", "crontab")

	c.RunE = func(c *cobra.Command, _ []string) error {
		given, err := findOverrides(c, append(flags, tokenSetting)...)
		if err != nil {
			return err
		}
		source := &configSource{path: cmp.Or(*crontabFile, configPath(c)), overrides: given, funcs: a.funcs}
		if *crontabFile != "" {
			source.crontab = &cron
		} else if cron != (crontab.Options{}) {
			return usageErrorf("--system and --timezone go with --crontab")
		}
		if err := guardian.BecomeInit(); err != nil {
			return err
		}
		return a.runReplica(c.Context(), source)
	}
	return c
}

func (a *app) runReplica(ctx context.Context, source *configSource) error {
	// A panic would exit with 2, which tells a service manager that the config is wrong
	// and that a restart is of no use. This way it ends the process by SIGABRT.
	debug.SetTraceback("crash")

	// Signals are caught before the load, which a large config makes long. A
	// caught SIGPIPE keeps the death of the log's reader from killing the replica.
	stops, hangups := make(chan os.Signal, 2), make(chan os.Signal, 1)
	signal.Notify(stops, syscall.SIGTERM, os.Interrupt, syscall.SIGQUIT) // Images of nginx and php-fpm stop with SIGQUIT.
	signal.Notify(hangups, syscall.SIGHUP)
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)

	loaded, warnings, err := source.load()
	if err != nil && source.crontab != nil {
		return usageError(err)
	} else if err != nil {
		return configError(err)
	}
	settings := loaded.Settings
	log := openLog(a.stderr, settings.Log)
	defer log.close()
	slog.SetDefault(log.Logger)

	rdb, closeStore, err := openStore(settings.Redis)
	if err != nil {
		return err
	}
	s, err := scheduler.New(rdb, schedulerConfig(settings, log.Logger))
	if err != nil {
		closeStore()
		return usageError(err)
	}
	defer func() {
		// A function that would not stop needs its lock renewed until the process exits.
		if s.Running() == 0 {
			closeStore()
		}
	}()
	if err := s.Replace(loaded.Jobs); err != nil {
		return usageError(err)
	}
	server := newServer(loaded, log.Logger)
	url, stopServing, err := server.start(s, settings.HTTP)
	if err != nil {
		return err
	}
	defer stopServing()

	log.Info("starting", "version", version(), "config", source.path, "jobs", len(loaded.Jobs),
		"redis", redisconn.Redact(settings.Redis.URL), "namespace", settings.Redis.Namespace, "http", url)
	for _, warning := range warnings {
		log.Warn(warning)
	}

	var background sync.WaitGroup
	defer background.Wait()
	alive, end := context.WithCancel(ctx)
	defer end()
	accepting, drain := context.WithCancel(alive)
	defer drain()
	background.Go(func() { (&reloader{source, s, server, log, settings, jobNames(loaded.Jobs)}).run(accepting, hangups) })
	background.Go(func() { stopOnSignals(alive, stops, log.Logger, drain, s.Interrupt) })
	defer log.Info("stopped")
	return s.Run(access.NewContext(accepting, server.guard)) // The audit trail notes changes to the rules.
}

// stopOnSignals calls drain at the first signal, and interrupt at the second.
func stopOnSignals(ctx context.Context, signals <-chan os.Signal, log *slog.Logger, drain, interrupt func()) {
	// A wrapper such as timeout(1) signals its child and then its whole group,
	// so one request to stop arrives twice.
	const duplicateWindow = 50 * time.Millisecond
	var first os.Signal
	var firstAt time.Time
	for {
		select {
		case received := <-signals:
			if first == nil {
				log.Info("shutting down; a second signal stops runs at once", "signal", received.String())
				drain()
				first, firstAt = received, time.Now()
			} else if received != first || time.Since(firstAt) > duplicateWindow {
				log.Info("stopping runs", "signal", received.String())
				interrupt()
				return
			}
		case <-ctx.Done():
			return
		}
	}
}

func schedulerConfig(settings config.Settings, log *slog.Logger) scheduler.Config {
	if redisconn.Embedded(settings.Redis.URL) {
		// The embedded store has no Redis replicas. Like the login and TLS, this setting
		// is meant for the Redis that the store stands in for.
		settings.Redis.WaitReplicas = 0
	}
	if _, ok := redisconn.Folder(settings.Redis.URL); ok {
		settings.Redis.Durable = true
	}
	return scheduler.Config{
		Name:         settings.Replica.Name,
		Namespace:    settings.Redis.Namespace,
		Labels:       settings.Replica.Labels,
		Version:      version(),
		MaxRunning:   settings.Replica.MaxRunning,
		Drain:        settings.Replica.Drain,
		WaitReplicas: settings.Redis.WaitReplicas,
		Durable:      settings.Redis.Durable,
		MuteWarnings: settings.Redis.MuteWarnings,
		AuditLimit:   settings.AuditLimit,
		Logger:       log,
		QuietOutput:  !settings.Log.Output,
	}
}
