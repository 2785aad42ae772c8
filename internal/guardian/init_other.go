//go:build !linux

package guardian

// BecomeInit does nothing: only on Linux is a program started as PID 1.
func BecomeInit() error { return nil }
