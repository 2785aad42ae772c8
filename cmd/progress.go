package cmd

import (
	"io"
	"time"

	"github.com/schollz/progressbar/v3"

	"github.com/solocron/solocron/internal/cli/table"
)

// newProgress returns a bar of so many bytes, or of an unknown number if that is -1. It shows only on a terminal.
func newProgress(w io.Writer, size int64) *progressbar.ProgressBar {
	return progressbar.NewOptions64(size,
		progressbar.OptionSetWriter(w), progressbar.OptionSetVisibility(table.IsTerminal(w)),
		progressbar.OptionShowBytes(true), progressbar.OptionThrottle(100*time.Millisecond), progressbar.OptionClearOnFinish(),
		progressbar.OptionSetSpinnerChangeInterval(0))
}
