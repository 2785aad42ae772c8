//go:build unix

package cmd

import (
	"os"
	"syscall"
)

// forwardedSignals are those that "lock exec" passes on to its command.
var forwardedSignals = []os.Signal{syscall.SIGHUP, syscall.SIGINT, syscall.SIGQUIT, syscall.SIGTERM, syscall.SIGUSR1, syscall.SIGUSR2}
