//go:build unix

package reexec

import (
	"os"
	"os/signal"
	"syscall"
)

// runInit runs this binary with args, reaps whatever else is orphaned to PID 1,
// and returns the program's exit code.
func runInit(args []string) int {
	setName(InitName)
	signals, children := make(chan os.Signal, 16), make(chan os.Signal, 1)
	signal.Notify(signals, syscall.SIGHUP, syscall.SIGINT, syscall.SIGQUIT, syscall.SIGTERM, syscall.SIGUSR1, syscall.SIGUSR2)
	signal.Notify(children, syscall.SIGCHLD)

	self, err := Self()
	if err != nil {
		fail(err.Error())
	}
	// The program gets a group of its own, and the terminal if we have it. Sharing
	// ours, it would get each Ctrl-C twice: from the keyboard and from us.
	sys := &syscall.SysProcAttr{Setpgid: true}
	if tty, err := syscall.Open("/dev/tty", syscall.O_RDWR|syscall.O_CLOEXEC, 0); err == nil && syscall.Getpgrp() == 1 {
		sys.Foreground, sys.Ctty = true, tty
	}
	program, err := syscall.ForkExec(self, args, &syscall.ProcAttr{Env: os.Environ(), Files: []uintptr{0, 1, 2}, Sys: sys})
	if err != nil {
		fail(err.Error())
	}
	code := -1
	for code < 0 {
		select {
		case sig := <-signals:
			_ = syscall.Kill(program, sig.(syscall.Signal))
		case <-children:
			reap(func(pid int, status syscall.WaitStatus) {
				switch {
				case pid == program && status.Signaled():
					code = 128 + int(status.Signal())
				case pid == program:
					code = status.ExitStatus()
				}
			})
		}
	}
	return code
}
