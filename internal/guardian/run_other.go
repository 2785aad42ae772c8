//go:build !unix

package guardian

import (
	"context"
	"errors"
	"fmt"
	"runtime"
)

// Run runs nothing, since nothing here would stop a command that outlives its lock.
func Run(context.Context, Command) error {
	return fmt.Errorf("%w: commands run on Linux and macOS, not on %s", errors.ErrUnsupported, runtime.GOOS)
}
