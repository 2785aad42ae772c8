package cmd

import (
	"context"
	"fmt"
	"maps"
	"os"
	"slices"
	"sync"
	"time"

	"github.com/solocron/solocron/internal/cli/config"
	"github.com/solocron/solocron/scheduler"
)

// A reloader keeps a running replica's jobs in step with its files.
type reloader struct {
	source    *configSource
	scheduler *scheduler.Scheduler
	server    *server
	log       *queuedLog
	started   config.Settings
	names     map[string]bool // These are the names of the jobs in force.
}

// run reloads at each SIGHUP and each change to the files, until ctx is done.
func (r *reloader) run(ctx context.Context, hangups <-chan os.Signal) {
	for {
		waiting, wake := context.WithCancel(ctx)
		var watcher sync.WaitGroup
		watcher.Go(func() {
			r.source.files.Wait(waiting)
			wake()
		})
		select {
		case <-hangups:
		case <-waiting.Done():
		}
		wake()
		watcher.Wait()
		if ctx.Err() != nil {
			return
		}
		r.reload(ctx)
	}
}

func (r *reloader) reload(ctx context.Context) {
	loaded, warnings, err := r.source.load()
	if r.source.files.Changed() {
		// What was read may be half written, and the change will cause another reload.
		return
	}
	if err == nil {
		warnings = append(warnings, r.warnOfDropped(ctx, loaded.Jobs)...)
		err = r.scheduler.Replace(loaded.Jobs)
	}
	if err != nil {
		r.log.Error("reload failed; the old config stays", "error", err)
		r.scheduler.ReportConfigError(err)
		return
	}
	r.names = jobNames(loaded.Jobs)
	r.server.apply(loaded)
	r.log.setLevel(loaded.Log.Level)
	r.log.Info("config reloaded", "jobs", len(loaded.Jobs))
	for _, warning := range warnings {
		r.log.Warn(warning)
	}
	if keys := config.NeedRestart(r.started, loaded.Settings); len(keys) > 0 {
		r.log.Warn("these settings have changed, but need a restart", "settings", keys)
	}
}

func jobNames(jobs []scheduler.Job) map[string]bool {
	names := make(map[string]bool, len(jobs))
	for _, job := range jobs {
		names[job.Name] = true
	}
	return names
}

// warnOfDropped returns a warning for each paused or running job that is not
// among the next ones. It may only have been renamed, and a pause and a lock go
// by the name.
func (r *reloader) warnOfDropped(ctx context.Context, next []scheduler.Job) (warnings []string) {
	// A reload does not wait long for a Redis that is down.
	ctx, cancel := context.WithTimeout(ctx, 2*time.Second)
	defer cancel()
	advice := "if it was renamed, its new name has neither its pause nor its lock"
	kept := jobNames(next)
	for _, name := range slices.Sorted(maps.Keys(r.names)) {
		if kept[name] {
			continue
		}
		if r.source.crontab != nil {
			advice = fmt.Sprintf("a line whose command is edited becomes a new job, with neither its pause nor its lock; to keep them, put the comment '# name: %s' above it", name)
		}
		switch job, err := r.scheduler.Job(ctx, name); {
		case err != nil:
			return append(warnings, fmt.Sprintf("the reload drops %s, and cannot tell whether it or another dropped job is paused or running (%v): %s", name, err, advice))
		case job.State == scheduler.StateRunning, job.State == scheduler.StatePaused:
			warnings = append(warnings, fmt.Sprintf("the reload drops %s, which is %s: %s", name, job.State, advice))
		}
	}
	return warnings
}
