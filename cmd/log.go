package cmd

import (
	"context"
	"fmt"
	"io"
	"log/slog"
	"os"
	"time"

	"github.com/lmittmann/tint"

	"github.com/solocron/solocron/internal/cli/config"
	"github.com/solocron/solocron/internal/cli/logqueue"
	"github.com/solocron/solocron/internal/cli/table"
)

const (
	logQueueSize = 4 << 20
	logFlushTime = 2 * time.Second
)

// A queuedLog never holds up its callers, which renew leases, however slowly it is read.
type queuedLog struct {
	*slog.Logger
	level slog.LevelVar
	queue *logqueue.Writer
}

func openLog(stderr io.Writer, settings config.Log) *queuedLog {
	l := &queuedLog{}
	l.setLevel(settings.Level)
	terminal := table.IsTerminal(stderr)
	logTo := func(w io.Writer) *slog.Logger {
		if settings.Format == "json" || settings.Format == "auto" && !terminal {
			return slog.New(slog.NewJSONHandler(w, &slog.HandlerOptions{Level: &l.level, ReplaceAttr: formatDurationAttr}))
		}
		return slog.New(tint.NewTextHandler(w, &tint.Options{
			Level: &l.level, TimeFormat: time.DateTime, NoColor: !terminal || os.Getenv("NO_COLOR") != "",
		}))
	}
	direct := logTo(stderr)
	l.queue = logqueue.New(stderr, logQueueSize, func(lines int) {
		direct.Error("log lines were dropped: stderr is not read as fast as it is written", "lines", lines)
	})
	l.Logger = logTo(l.queue)
	return l
}

// formatDurationAttr writes "1.5s" where JSON would have a count of nanoseconds.
func formatDurationAttr(_ []string, a slog.Attr) slog.Attr {
	if a.Value.Kind() == slog.KindDuration {
		return slog.String(a.Key, a.Value.String())
	}
	return a
}

func (l *queuedLog) setLevel(name string) {
	_ = l.level.UnmarshalText([]byte(name)) // The name was checked with the rest of the config.
}

func (l *queuedLog) close() { l.queue.Close(logFlushTime) }

// redisClientLog logs go-redis's messages at debug level. They repeat with each
// retry, and the scheduler already logs an outage's start and end.
type redisClientLog struct{}

func (redisClientLog) Printf(ctx context.Context, format string, args ...any) {
	slog.DebugContext(ctx, "redis client", "message", fmt.Sprintf(format, args...))
}
