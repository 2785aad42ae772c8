package reexec

import (
	"errors"
	"os"
	"strconv"
	"syscall"
	"time"
	"unsafe"
)

// Package unix has these, but imports too much.
const (
	clockBoottime       = 7
	prSetChildSubreaper = 36
)

// Now reads CLOCK_BOOTTIME.
func Now() Instant {
	var ts syscall.Timespec
	if _, _, errno := syscall.RawSyscall(syscall.SYS_CLOCK_GETTIME, clockBoottime, uintptr(unsafe.Pointer(&ts)), 0); errno != 0 {
		return Never // with no clock, every deadline has passed
	}
	return Instant(ts.Nano())
}

// Self returns a path to this binary that outlives its replacement on disk.
func Self() (string, error) {
	// The numbers in another PID namespace's /proc would have us kill the wrong processes.
	if pid, _ := os.Readlink("/proc/self"); pid != strconv.Itoa(os.Getpid()) {
		return "", errors.New("/proc is not mounted for this PID namespace")
	}
	return "/proc/self/exe", nil
}

// setName replaces "exe" in ps and top.
func setName(name string) { _ = os.WriteFile("/proc/self/comm", []byte(name), 0) }

func adoptOrphans() error {
	if _, _, errno := syscall.RawSyscall(syscall.SYS_PRCTL, prSetChildSubreaper, 1, 0); errno != 0 {
		return errno
	}
	return nil
}

// hasStrays is never true: a subreaper with no children has no descendants.
func (*tree) hasStrays() bool { return false }

// signalAll sends sig once to each process of the tree.
func (t *tree) signalAll(sig syscall.Signal) {
	// A group is signalled atomically, so no fork slips through. It goes second,
	// since its deaths would move processes about while they are being listed, and
	// only if seen in use, since its number may otherwise be another's by now.
	inUse := false
	for _, pid := range descendants(childLister(), os.Getpid()) {
		if group, _ := syscall.Getpgid(pid); group == t.leader {
			inUse = true
		} else {
			_ = syscall.Kill(pid, sig)
		}
	}
	if inUse || !t.exited {
		_ = syscall.Kill(-t.leader, sig)
	}
}

// KillOrphans kills what can be traced of a command whose guardian has died:
// its leader (0 if not known), the guardian's session, and their descendants. It
// returns when they are dead.
func KillOrphans(guardian, leader int) {
	doomed := map[int]bool{leader: leader != 0}
	for nap := time.Millisecond; ; nap = min(2*nap, longestNap) {
		table := processTable()
		var roots []int
		for pid, p := range table {
			if doomed[pid] || p.session == guardian {
				roots = append(roots, pid)
			}
		}
		clear(doomed)
		for _, pid := range append(roots, descendants(childrenIn(table), roots...)...) {
			if !table[pid].dead {
				doomed[pid] = true
				_ = syscall.Kill(pid, syscall.SIGKILL)
			}
		}
		if len(doomed) == 0 {
			return
		}
		time.Sleep(nap)
	}
}
