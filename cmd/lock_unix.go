//go:build unix

package cmd

import (
	"os"
	"os/signal"
	"syscall"
	"time"
)

// forwardedSignals are those that "lock exec" passes on to its command.
var forwardedSignals = []os.Signal{syscall.SIGHUP, syscall.SIGINT, syscall.SIGQUIT, syscall.SIGTERM, syscall.SIGUSR1, syscall.SIGUSR2}

// dieOfInterrupt ends the process by SIGINT, which nothing may be catching. A
// shell takes a mere exit code to mean that Ctrl-C was dealt with, and goes on
// with its loop or script. It returns if SIGINT cannot end this process.
func dieOfInterrupt() {
	if os.Getpid() != 1 && !signal.Ignored(os.Interrupt) && syscall.Kill(os.Getpid(), syscall.SIGINT) == nil {
		time.Sleep(time.Second) // another thread takes the signal
	}
}
