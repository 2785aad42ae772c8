//go:build unix

package main

import (
	"context"
	"os"
	"path/filepath"
	"runtime/pprof"
	"syscall"
	"time"
)

func ms(d time.Duration) float64 { return d.Seconds() * 1e3 }
func us(d time.Duration) float64 { return d.Seconds() * 1e6 }

func processCPU() time.Duration {
	var usage syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage) // cannot fail with these arguments
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

func sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// await calls try until it succeeds, for a minute at most.
func await(ctx context.Context, try func() error) error {
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	for {
		if err := try(); err == nil || sleep(ctx, 10*time.Millisecond) != nil {
			return err
		}
	}
}

// profilePath names the profile of the run in progress, or none.
func (b *bench) profilePath(suffix string) string {
	if b.profiles == "" {
		return ""
	}
	return filepath.Join(b.profiles, b.label+suffix+".prof")
}

// profiled does work under the CPU profiler, unless path is empty.
func profiled(path string, work func() error) error {
	if path == "" {
		return work()
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	defer file.Close()
	if err := pprof.StartCPUProfile(file); err != nil {
		return err
	}
	defer pprof.StopCPUProfile()
	return work()
}
