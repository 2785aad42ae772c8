package jobs

import (
	"cmp"
	"context"
	"io"
	"maps"
	"slices"

	"github.com/solocron/solocron/internal/guardian"
	"github.com/solocron/solocron/internal/mask"
)

// runMasked hides the command's secrets in all that it can have a say in: its output,
// its error, and the names of its processes.
func (c Command) runMasked(ctx context.Context, run Run) error {
	secrets := mask.Of(slices.Collect(maps.Values(c.Secrets)))
	stdout, stderr := secrets.Writer(cmp.Or(run.Output, io.Discard)), secrets.Writer(cmp.Or(run.ErrOutput, io.Discard))
	defer stderr.Flush()
	defer stdout.Flush()
	run.Output, run.ErrOutput = stdout, stderr

	err := c.run(guardian.WithObserver(ctx, maskedObserver{guardian.ObserverOf(ctx), secrets}), run)
	if err != nil {
		if text := secrets.Hide(err.Error()); text != err.Error() {
			return &maskedError{text, err}
		}
	}
	return err
}

type maskedError struct {
	text  string
	cause error
}

func (e *maskedError) Error() string { return e.text }
func (e *maskedError) Unwrap() error { return e.cause }

type maskedObserver struct {
	guardian.Observer
	secrets mask.Secrets
}

func (o maskedObserver) Killed(processes string) { o.Observer.Killed(o.secrets.Hide(processes)) }
func (o maskedObserver) Stuck(processes string)  { o.Observer.Stuck(o.secrets.Hide(processes)) }
